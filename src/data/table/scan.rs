//! Parses every cell of a table, column by column.

use super::layout::Layout;
use super::number::is_number;
use super::time;
use crate::base::{Error, Result};
use crate::data::Warning;

/// What a spreadsheet calls a row that is computed from the others.
const SUMMARY_LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "mean", "average"];

pub(super) struct RawColumn<'a> {
    pub name: &'a str,
    pub values: Vec<f64>,
    /// How many cells are neither numbers nor missing, and the first of them with its line.
    pub words: usize,
    pub first_word: Option<(u64, String)>,
    /// Every cell, if the column may hold time.
    pub labels: Option<Vec<String>>,
}

/// Also returns, for each row of nothing but delimiters, how many other rows come before it.
pub(super) fn scan<'a>(
    text: &str,
    layout: &'a Layout,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<RawColumn<'a>>, Vec<usize>)> {
    let mut columns: Vec<_> = layout
        .names
        .iter()
        .map(|name| RawColumn { name, values: Vec::new(), words: 0, first_word: None, labels: None })
        .collect();
    let mut rows = layout.data_rows(text).peekable();
    for (position, (column, cell)) in columns.iter_mut().zip(rows.peek().iter().flat_map(|row| &row.cells)).enumerate()
    {
        column.labels =
            (position == 0 || time::is_time_name(column.name) || time::is_date(cell) || time::is_time_of_day(cell))
                .then(Vec::new);
    }
    // The header may end in a delimiter that the rows lack.
    let needed = layout.names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
    let mut short: Option<(u64, usize)> = None;
    let mut blanks = Vec::new();
    for row in rows {
        if row.is_blank() {
            blanks.push(columns[0].values.len());
            continue;
        }
        let label = row.cells.iter().find(|cell| !cell.is_empty()).unwrap_or_default();
        if SUMMARY_LABELS.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':'))) {
            warnings.push(Warning::new(
                "summary-row",
                format!("Line {} was left out, since it is labelled {label:?}.", row.line),
            ));
            continue;
        }
        let length = row.cells.len();
        let is_note = length < needed && !row.cells.iter().any(|cell| is_number(cell) || time::is_date(cell));
        // Notes may follow the table, but nothing may follow them.
        let misfit = if is_note {
            None
        } else {
            short.or((length < needed || row.cells.iter().skip(columns.len()).any(|cell| !cell.is_empty()))
                .then_some((row.line, length)))
        };
        if let Some((line, length)) = misfit {
            return Err(Error::Input(format!(
                "line {line} has {length} cells, and the table has {} columns",
                columns.len()
            )));
        }
        if is_note {
            short = short.or(Some((row.line, length)));
            continue;
        }
        for (column, cell) in columns.iter_mut().zip(row.cells.iter().chain(std::iter::repeat(""))) {
            let value = layout.decimal.parse(cell).filter(|value| !value.is_infinite());
            if value.is_none() {
                column.words += 1;
                column.first_word.get_or_insert_with(|| (row.line, cell.chars().take(40).collect()));
            }
            column.values.push(value.unwrap_or(f64::NAN));
            column.labels.iter_mut().for_each(|labels| labels.push(cell.to_owned()));
        }
    }
    Ok((columns, blanks))
}
