//! Parquet files, as the sheet that the same table would be if it were saved as CSV.

mod cells;
mod pandas;

use super::TableOptions;
use super::frame::Cell;
use super::sheet::Sheet;
use super::text::unreadable;
use crate::base::Result;
use pandas::Pandas;
use parquet::file::reader::{FileReader, SerializedFileReader};
use std::fs::File;

pub(super) const MAGIC: &[u8] = b"PAR1";

/// Where a column's cells come from.
enum Origin {
    /// This leaf of the schema.
    Leaf(usize),
    /// An index that pandas stores as just its start and its step.
    Range(f64, f64),
    /// A list or a record.
    Nested,
}

/// The decoder panics at some kinds of damage.
pub(super) fn read(file: File, options: &TableOptions) -> Result<Sheet> {
    std::panic::catch_unwind(|| decode(file, options)).unwrap_or_else(|_| Err(unreadable("its pages are damaged")))
}

fn decode(file: File, options: &TableOptions) -> Result<Sheet> {
    let reader = SerializedFileReader::new(file).map_err(unreadable)?;
    let pandas = Pandas::of(reader.metadata().file_metadata());
    let (names, origins): (Vec<_>, Vec<_>) = columns(&reader, &pandas).into_iter().unzip();
    let counts =
        reader.metadata().row_groups().iter().map(|group| usize::try_from(group.num_rows()).unwrap_or(usize::MAX));
    let rows = counts.fold(0, usize::saturating_add);
    let cells = origins.iter().map(|origin| match *origin {
        Origin::Leaf(leaf) => cells::read(&reader, leaf, &pandas),
        Origin::Range(start, step) => Ok((0..rows).map(|row| Cell::Number(start + step * row as f64)).collect()),
        Origin::Nested => Ok(vec![Cell::Text("[…]".into()); rows]),
    });
    Sheet::from_columns(names, rows, cells, options)
}

/// Their names and origins, with a pandas index first, as in a CSV file.
fn columns(reader: &impl FileReader, pandas: &Pandas) -> Vec<(String, Origin)> {
    let schema = reader.metadata().file_metadata().schema_descr();
    let mut leaves = Vec::from_iter(0..schema.num_columns());
    leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
    leaves.sort_by_key(|&leaf| !pandas.is_index(schema.get_column_root(leaf).name()));
    let stored = leaves.into_iter().map(|leaf| {
        let root = schema.get_column_root(leaf);
        let is_flat = root.is_primitive() && schema.column(leaf).max_rep_level() == 0;
        let name = if root.name().starts_with("__index_level_") { "" } else { root.name() };
        (name.to_owned(), if is_flat { Origin::Leaf(leaf) } else { Origin::Nested })
    });
    pandas
        .named_range()
        .map(|(name, start, step)| (name, Origin::Range(start, step)))
        .into_iter()
        .chain(stored)
        .collect()
}
