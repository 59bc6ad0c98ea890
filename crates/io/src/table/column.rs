//! One column of a table, with what its cells show about it.

use super::TableOptions;
use super::coding::boolean;
use super::profile::Profile;
use super::stamp::{is_date, is_time_of_day};
use hindcause_engine::base::{Error, Result};
use std::collections::HashSet;

pub(super) struct Column<'a> {
    pub position: usize,
    pub is_first: bool,
    pub name: &'a str,
    pub profile: &'a Profile,
}

impl<'a> Column<'a> {
    /// Those of a table, except any that are dropped and the one that is `labelling` the series.
    pub fn all(
        names: &'a [String],
        profiles: &'a [Profile],
        options: &TableOptions,
        labelling: Option<usize>,
    ) -> Vec<Self> {
        let (dropped, first) = (HashSet::<&String>::from_iter(&options.drop), first_column(names, options));
        let columns = names.iter().zip(profiles).enumerate().filter(|&(position, (name, profile))| {
            // An unnamed empty column is only a delimiter at the end of each line.
            !dropped.contains(name)
                && labelling != Some(position)
                && (!name.is_empty() || profile.words + profile.numbers > 0)
        });
        columns
            .map(|(position, (name, profile))| Column { position, is_first: position == first, name, profile })
            .collect()
    }

    pub fn require_numbers(&self) -> Result<()> {
        let Some((place, word)) = &self.profile.first_word else { return Ok(()) };
        Err(Error::Input(format!(
            "{place}, column {:?}: {word:?} is not a number; empty the cell if the value is missing, or drop the column",
            self.name
        )))
    }

    pub fn holds_booleans(&self) -> bool {
        self.profile.has_few_words() && self.profile.vocabulary.words().iter().all(|(word, _)| boolean(word).is_some())
    }

    pub fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(self.name))
    }

    pub fn is_text(&self) -> bool {
        self.profile.words > self.profile.numbers
    }

    pub fn holds(&self, is_kind: fn(&str) -> bool) -> bool {
        self.is_text() && self.profile.first_word.as_ref().is_some_and(|(_, word)| is_kind(word))
    }

    /// Whether it may hold booleans or categories.
    pub(super) fn may_be_coded(&self) -> bool {
        self.profile.has_few_words() && !self.holds(is_date)
    }

    /// Its name as a variable.
    pub(super) fn label(&self) -> String {
        if self.name.is_empty() { format!("unnamed{}", self.position) } else { self.name.to_owned() }
    }

    /// Whether it says where a row is, and not what was measured.
    pub fn is_bookkeeping(&self) -> bool {
        let is_index = self.profile.counts_rows()
            || (self.is_named(&INDEX_NAMES) || self.is_named(&DATE_PARTS)) && self.profile.is_whole && !self.is_text();
        is_index || self.as_clock().contains(&true) || self.holds(is_time_of_day)
    }
}

/// Names of columns that count rows or hold parts of a date, in lower case.
pub(super) const INDEX_NAMES: [&str; 8] = ["", "index", "unnamed: 0", "rownames", "row", "step", "id", "#"];

pub(super) const DATE_PARTS: [&str; 6] = ["year", "quarter", "month", "day", "hour", "minute"];

/// The position of the first column, not counting the one that labels the series.
pub(super) fn first_column(names: &[String], options: &TableOptions) -> usize {
    usize::from(options.series.as_ref() == names.first())
}
