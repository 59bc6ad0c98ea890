//! Notices numbers such as `1.234` whose dot may separate thousands.

use super::number::Decimal;
use super::rows::Row;
use super::stamp::is_date;
use hindcause_engine::base::{Error, Result};

/// What the cells of a table say of its dots, until one of them, such as `0.5`, can only have decimals.
pub(super) struct Dots {
    is_settled: bool,
    /// Whether the table has the semicolons or the dotted dates of the countries that write thousands with dots.
    is_continental: bool,
    /// For each column, the line and text of its first cell that reads in both ways.
    doubtful: Vec<Option<(u64, String)>>,
    /// For each column, whether it has whole numbers in the hundreds, as counts around a thousand would.
    has_hundreds: Vec<bool>,
}

impl Dots {
    pub fn new(width: usize, delimiter: u8, is_settled: bool) -> Dots {
        let is_continental = delimiter == b';' && width > 1;
        Dots { is_settled, is_continental, doubtful: vec![None; width], has_hundreds: vec![false; width] }
    }

    /// Takes a row, and its values as read with decimal points.
    pub fn add(&mut self, row: &Row, values: &[f64]) {
        for (column, (cell, value)) in row.cells.iter().zip(values).enumerate() {
            if self.is_settled {
                return;
            } else if !cell.contains('.') {
                self.has_hundreds[column] |= (100.0..999.0).contains(value);
            } else if value.is_nan() {
                self.is_continental = self.is_continental || cell.matches('.').count() == 2 && is_date(cell);
            } else if Decimal::Comma.parse(cell).is_some() {
                self.doubtful[column].get_or_insert_with(|| (row.line, cell.to_owned()));
            } else {
                self.is_settled = true;
            }
        }
    }

    /// Refuses a table that gives reason to doubt its dots, and nothing to settle it.
    pub fn require_clear(&self) -> Result<()> {
        let columns = self.doubtful.iter().zip(&self.has_hundreds);
        let mut doubts = columns.filter(|(_, has_hundreds)| self.is_continental || **has_hundreds);
        match doubts.find_map(|(cell, _)| cell.as_ref()).filter(|_| !self.is_settled) {
            Some((line, cell)) => Err(Error::Input(format!(
                "line {line}: the dot in {cell:?} could mark thousands or decimals; give --decimal comma for thousands, or --decimal point"
            ))),
            None => Ok(()),
        }
    }
}
