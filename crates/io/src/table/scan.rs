//! One pass over a table's data: every cell parsed, and what each column turned out to hold.

use super::layout::Layout;
use super::number::is_number;
use super::profile::Profile;
use super::rows::Row;
use super::stamp::is_date;
use super::thousands::Dots;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Warning;
use std::io::Read;

/// A row of the data.
pub(super) enum Entry<'a> {
    /// Nothing but delimiters.
    Blank,
    /// Its cells, and their values with NaN for all that are not numbers.
    Cells(&'a Row, &'a [f64]),
}

pub(super) fn scan(
    text: &mut dyn Read,
    layout: &Layout,
    warnings: &mut Vec<Warning>,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<Vec<Profile>> {
    let width = layout.names.len();
    // The header may end in a delimiter that the rows lack.
    let needed = layout.names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
    let misfit = |row: &Row| {
        Error::Input(format!("line {} has {} cells, and the table has {width} columns", row.line, row.cells.len()))
    };
    let (mut profiles, mut values, mut note) = (vec![Profile::EMPTY; width], vec![f64::NAN; width], None);
    let mut dots = Dots::new(width, layout.dialect.delimiter, layout.is_decimal_known);
    for row in layout.dialect.rows(text) {
        let row = row?;
        let label = row.cells.iter().find(|cell| !cell.is_empty()).unwrap_or_default();
        if row.start < layout.start || row.cells[0].starts_with("# ") || row.cells[0] == *"#" {
            continue;
        } else if row.is_blank() {
            visit(Entry::Blank)?;
        } else if layout.summary_labels.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':'))) {
            let message = format!("Rows labelled {label:?} were left out, first line {}.", row.line);
            warnings.extend(
                warnings
                    .iter()
                    .all(|earlier| earlier.code != "summary-row")
                    .then(|| Warning::new("summary-row", message)),
            );
        } else if row.cells.len() < needed && !row.cells.iter().any(|cell| is_number(cell) || is_date(cell)) {
            note.get_or_insert(row);
        } else if note.is_some()
            || row.cells.len() < needed
            || row.cells.iter().skip(width).any(|cell| !cell.is_empty())
        {
            // Notes may follow the table, but nothing may follow them.
            return Err(misfit(note.as_ref().unwrap_or(&row)));
        } else {
            for ((profile, value), cell) in
                profiles.iter_mut().zip(&mut values).zip(row.cells.iter().chain(std::iter::repeat("")))
            {
                *value = profile.add_cell(cell, layout.decimal, || format!("line {}", row.line));
            }
            dots.add(&row, &values);
            visit(Entry::Cells(&row, &values))?;
        }
    }
    dots.require_clear()?;
    Ok(profiles)
}
