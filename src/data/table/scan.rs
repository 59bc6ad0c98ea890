//! One pass over a table's data: every cell parsed, and what each column turned out to hold.

use super::layout::Layout;
use super::number::{is_customary_code, is_number};
use super::rows::Row;
use super::time;
use crate::base::{Error, Result};
use crate::data::Warning;
use std::io::Read;

/// What a spreadsheet calls a row that is computed from the others.
const SUMMARY_LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "mean", "average"];

/// What is known of a column after a pass. It takes no memory for each row.
#[derive(Clone)]
pub(super) struct Profile {
    pub numbers: usize,
    /// How many cells are neither numbers nor missing, and the first of them with its line.
    pub words: usize,
    pub first_word: Option<(u64, String)>,
    pub is_whole: bool,
    /// The least and the greatest number that is no customary code for a missing value.
    pub range: (f64, f64),
    first_step: f64,
    previous: f64,
    rises_evenly: bool,
    /// Whether it counts the rows of each series, in a table of several.
    counts_each_series: Option<bool>,
}

impl Profile {
    const EMPTY: Profile = Profile {
        numbers: 0,
        words: 0,
        first_word: None,
        is_whole: true,
        range: (f64::INFINITY, f64::NEG_INFINITY),
        first_step: f64::NAN,
        previous: f64::NAN,
        rises_evenly: true,
        counts_each_series: None,
    };

    fn add(&mut self, value: f64, row: usize) {
        let step = value - std::mem::replace(&mut self.previous, value);
        if row == 1 {
            self.first_step = step;
        }
        self.rises_evenly &= row == 0 || step > 0.0 && (step - self.first_step).abs() <= 1e-6 * step;
        self.is_whole = self.is_whole && value.fract() == 0.0;
        self.numbers += usize::from(!value.is_nan());
        if !is_customary_code(value) {
            self.range = (self.range.0.min(value), self.range.1.max(value));
        }
    }

    /// Looks at the column again, with the values of each series apart.
    pub fn split(&mut self, series: impl Iterator<Item = impl Iterator<Item = f64>>) {
        let mut profiles = series.map(|values| {
            let mut profile = Profile::EMPTY;
            values.enumerate().for_each(|(row, value)| profile.add(value, row));
            profile
        });
        let counts = profiles.try_fold(false, |counts, one| one.rises_evenly.then(|| counts || one.counts_rows()));
        self.counts_each_series = Some(counts == Some(true));
    }

    /// Whether it rises by the same amount in every row of the table, or of each series.
    pub fn counts_rows(&self) -> bool {
        self.rises_evenly && self.numbers > 2 || self.counts_each_series == Some(true)
    }

    /// Whether it does so within each series, as a clock would.
    pub fn counts_steps(&self) -> bool {
        self.counts_each_series.unwrap_or(self.counts_rows())
    }
}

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
    let (mut profiles, mut values, mut count, mut note) = (vec![Profile::EMPTY; width], vec![f64::NAN; width], 0, None);
    for row in layout.dialect.rows(text) {
        let row = row?;
        let label = row.cells.iter().find(|cell| !cell.is_empty()).unwrap_or_default();
        if row.start < layout.start || row.cells[0].starts_with("# ") || row.cells[0] == *"#" {
            continue;
        } else if row.is_blank() {
            visit(Entry::Blank)?;
        } else if SUMMARY_LABELS.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':'))) {
            let message = format!("Rows labelled {label:?} were left out, first line {}.", row.line);
            warnings.extend(
                warnings
                    .iter()
                    .all(|earlier| earlier.code != "summary-row")
                    .then(|| Warning::new("summary-row", message)),
            );
        } else if row.cells.len() < needed && !row.cells.iter().any(|cell| is_number(cell) || time::is_date(cell)) {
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
                *value = layout.decimal.parse(cell).filter(|value| !value.is_infinite()).unwrap_or_else(|| {
                    profile.words += 1;
                    profile.first_word.get_or_insert_with(|| (row.line, cell.chars().take(40).collect()));
                    f64::NAN
                });
                profile.add(*value, count);
            }
            count += 1;
            visit(Entry::Cells(&row, &values))?;
        }
    }
    Ok(profiles)
}
