//! Parquet files, as the sheet that the same table would be as a frame.

mod arrow;
mod cells;
mod index;
mod metadata;
mod pandas;
mod period;

use super::frame::Cell;
use super::sheet::Sheet;
use super::text::unreadable;
use super::{Raw, TableOptions};
use arrow::Arrow;
use cells::Meaning;
use hindcause_engine::base::Result;
use hindcause_series::require_size;
use index::Level;
use pandas::{Index, Pandas};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) const MAGIC: &[u8] = b"PAR1";

pub(super) fn read(file: impl ChunkReader + 'static, options: &TableOptions) -> Result<Raw> {
    // The decoder panics at some kinds of damage.
    let decoded = catch_unwind(AssertUnwindSafe(|| decode(file, options)));
    let (sheet, options) = decoded.unwrap_or_else(|_| Err(unreadable("its pages are damaged")))?;
    sheet.into_table(&options, Vec::new())
}

/// Also gives the options with any column of labels that the index has.
fn decode(file: impl ChunkReader + 'static, options: &TableOptions) -> Result<(Sheet, TableOptions)> {
    let reader = SerializedFileReader::new(file).map_err(unreadable)?;
    let about = reader.metadata().file_metadata();
    let (pandas, schema) = (Pandas::of(about), about.schema_descr());
    let arrow = Arrow::of(about).ok_or_else(|| unreadable("its Arrow schema is damaged"))?;
    let counts =
        reader.metadata().row_groups().iter().map(|group| usize::try_from(group.num_rows()).unwrap_or(usize::MAX));
    let rows = counts.fold(0, usize::saturating_add);
    // A list or a record has several leaves, and is one column.
    let mut leaves = Vec::from_iter(0..schema.num_columns());
    leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
    require_size(rows, leaves.len().max(1))?;
    let field = |leaf: usize| schema.get_column_root(leaf).name();
    // Its cells, and whether they are times.
    let column = |leaf: usize| {
        if !schema.get_column_root(leaf).is_primitive() || schema.column(leaf).max_rep_level() > 0 {
            return Result::Ok((vec![Cell::Text("[…]".into()); rows], false));
        }
        let meaning = Meaning::of(&schema.column(leaf), &arrow, &pandas)?;
        Ok((cells::read(&reader, leaf, &meaning)?, meaning.is_time()))
    };

    let mut levels = Vec::new();
    for (name, index) in pandas.index() {
        let (cells, is_time) = match index {
            Index::Range { start, step } => {
                ((0..rows).map(|row| Cell::Number(start + step * row as f64)).collect(), false)
            }
            Index::Stored(stored) => match leaves.iter().position(|&leaf| field(leaf) == stored) {
                Some(at) => column(leaves.remove(at))?,
                None => continue,
            },
        };
        levels.push(Level { name, is_time, cells });
    }
    let names = Vec::from_iter(leaves.iter().map(|&leaf| pandas.column_name(field(leaf))));
    let (index, labelling) = index::columns(levels, &names, options.series.is_some() || !options.wide.is_empty());
    let options = TableOptions { series: labelling.or(options.series.clone()), ..options.clone() };
    let (first_names, first): (Vec<_>, Vec<_>) = index.into_iter().unzip();
    let index = first.len();
    let cells = first.into_iter().map(Ok).chain(leaves.iter().map(|&leaf| Ok(column(leaf)?.0)));
    let sheet = Sheet::from_columns([first_names, names].concat(), rows, cells, &options)?;
    Ok((Sheet { index, ..sheet }, options))
}
