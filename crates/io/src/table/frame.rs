//! Tables that come a column at a time: from memory, or from Parquet.

use super::TableOptions;
use super::number::Decimal;
use super::profile::Profile;
use super::sheet::{Sheet, needs_text};
use hindcause_engine::base::{Error, Result};
use hindcause_series::require_size;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A table in memory.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Their names and their cells. All have the same length.
    pub columns: Vec<(String, Cells)>,
    /// How many of the first columns only label the rows. They may tell the time or the series, and are no variables.
    pub index: usize,
}

/// One column of a [`Frame`].
#[derive(Clone, Debug)]
pub enum Cells {
    /// NaN marks a missing value.
    Numbers(Vec<f64>),
    /// As in a CSV file, so dates are among them.
    Texts(Vec<String>),
}

#[derive(Clone)]
pub(super) enum Cell {
    /// NaN for a null.
    Number(f64),
    Text(String),
}

impl Cell {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Cell::Number(value) if value.is_nan() => "".into(),
            Cell::Number(value) => value.to_string().into(),
            Cell::Text(text) => text.trim().into(),
        }
    }
}

impl Frame {
    pub(super) fn into_sheet(self, options: &TableOptions) -> Result<Sheet> {
        let rows = match self.columns.first() {
            Some((_, Cells::Numbers(numbers))) => numbers.len(),
            Some((_, Cells::Texts(texts))) => texts.len(),
            None => 0,
        };
        let (names, columns): (Vec<_>, Vec<_>) = self.columns.into_iter().unzip();
        let cells = columns.into_iter().map(|column| match column {
            Cells::Numbers(numbers) => Ok(numbers.into_iter().map(Cell::Number).collect()),
            Cells::Texts(texts) => Ok(texts.into_iter().map(Cell::Text).collect()),
        });
        Ok(Sheet { index: self.index, ..Sheet::from_columns(names, rows, cells, options)? })
    }
}

impl Sheet {
    /// The sheet that the same table would be if it were saved as CSV.
    pub fn from_columns(
        names: Vec<String>,
        rows: usize,
        columns: impl Iterator<Item = Result<Vec<Cell>>>,
        options: &TableOptions,
    ) -> Result<Sheet> {
        let width = names.len();
        Error::require(rows > 0 && width > 0, || "the table is empty".into())?;
        require_size(rows, width)?;
        let (mut values, mut profiles) = (vec![0.0; rows * width], vec![Profile::EMPTY; width]);
        let (needs_text, mut texts) = (needs_text(&names, options), BTreeMap::new());
        for (position, (cells, profile)) in columns.zip(&mut profiles).enumerate() {
            let cells = cells?;
            Error::require(cells.len() == rows, || {
                format!("the column {:?} is damaged: it has {} of the {rows} rows", names[position], cells.len())
            })?;
            for (row, cell) in cells.iter().enumerate() {
                values[row * width + position] = match *cell {
                    Cell::Number(value) if value.is_finite() => {
                        profile.add(value);
                        value
                    }
                    _ => profile.add_cell(&cell.text(), Decimal::Point, || format!("row {}", row + 1)),
                };
            }
            if needs_text(position, &cells[0].text()) {
                texts.insert(position, cells.iter().map(|cell| cell.text().into_owned()).collect());
            }
        }
        drop(needs_text);
        Ok(Sheet { names, profiles, cells: values, texts, blanks: Vec::new(), decimal: Decimal::Point, index: 0 })
    }
}
