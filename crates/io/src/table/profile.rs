//! What a column turns out to hold.

use super::coding::{MAX_CATEGORIES, is_none};
use super::missing::Extent;
use super::number::Decimal;
use super::pace::Pace;
use super::stamp;
use super::vocabulary::Vocabulary;

/// What is known of a column after a pass. It takes no memory for each row.
#[derive(Clone)]
pub(super) struct Profile {
    pub numbers: usize,
    /// How many cells are neither numbers nor missing, and the first of them after its place, such as `line 3`.
    pub words: usize,
    pub first_word: Option<(String, String)>,
    pub vocabulary: Vocabulary,
    /// The place of the first empty cell.
    pub first_empty: Option<String>,
    pub is_whole: bool,
    /// Whether every number could be a date such as 202401 or 20240131.
    pub is_packed_date: bool,
    /// How often a number differs from the one before.
    pub changes: usize,
    pub extent: Extent,
    pub pace: Pace,
    rows: usize,
    first_step: f64,
    previous: f64,
    rises_evenly: bool,
    /// Whether it counts the rows of each series, in a table of several.
    counts_each_series: Option<bool>,
}

impl Profile {
    pub const EMPTY: Profile = Profile {
        numbers: 0,
        words: 0,
        first_word: None,
        vocabulary: Vocabulary::EMPTY,
        first_empty: None,
        is_whole: true,
        is_packed_date: true,
        changes: 0,
        extent: Extent::EMPTY,
        pace: Pace::EMPTY,
        rows: 0,
        first_step: f64::NAN,
        previous: f64::NAN,
        rises_evenly: true,
        counts_each_series: None,
    };

    /// Takes the next row's number, or NaN.
    pub fn add(&mut self, value: f64) {
        let step = value - std::mem::replace(&mut self.previous, value);
        if self.rows == 1 {
            self.first_step = step;
        }
        self.rises_evenly &= self.rows == 0 || step > 0.0 && (step - self.first_step).abs() <= 1e-6 * step;
        self.is_whole = self.is_whole && (value.fract() == 0.0 || value.is_nan());
        self.is_packed_date = self.is_packed_date && stamp::packed(value).is_some_and(|date| date.year < 2400);
        self.changes += usize::from(step.abs() > 0.0);
        self.numbers += usize::from(!value.is_nan());
        self.extent.add(value);
        self.pace.add(value);
        self.rows += 1;
    }

    /// Takes the next row's cell, and gives its value: unless it is a number, a NaN of its [`Vocabulary`].
    pub fn add_cell(&mut self, cell: &str, decimal: Decimal, place: impl Fn() -> String) -> f64 {
        if cell.is_empty() {
            self.first_empty.get_or_insert_with(&place);
        }
        let value = match decimal.parse(cell).filter(|value| !value.is_infinite()) {
            Some(value) if !value.is_nan() => value,
            Some(_) if is_none(cell) => self.vocabulary.add(cell),
            Some(_) => Vocabulary::NO_WORD,
            None => {
                self.words += 1;
                self.first_word.get_or_insert_with(|| (place(), cell.chars().take(40).collect()));
                self.vocabulary.add(cell)
            }
        };
        self.add(value);
        value
    }

    /// Whether it has a few different words, and no number.
    pub fn has_few_words(&self) -> bool {
        self.numbers == 0 && (1..=MAX_CATEGORIES).contains(&self.vocabulary.size())
    }

    /// Looks at the column again, with the values of each series apart.
    pub fn split(&mut self, series: impl Iterator<Item = impl Iterator<Item = f64>>) {
        let mut profiles = series.map(|values| {
            let mut profile = Profile::EMPTY;
            values.for_each(|value| profile.add(value));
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

    /// Whether it has nothing but whole numbers from `low` to `high`, and some.
    pub fn is_whole_within(&self, low: f64, high: f64) -> bool {
        self.is_whole && self.is_within(low, high)
    }

    /// The same for any numbers.
    pub fn is_within(&self, low: f64, high: f64) -> bool {
        self.words == 0 && self.numbers > 0 && low <= self.extent.low && self.extent.high <= high
    }
}
