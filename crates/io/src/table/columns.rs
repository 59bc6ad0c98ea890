//! Sorts a table's columns into variables, time, and what is set aside.

use super::clock::Clock;
use super::coding::{TextColumn, boolean};
use super::missing::Extent;
use super::profile::Profile;
use super::stamp::{is_date, is_time_of_day};
use super::vocabulary::Vocabulary;
use super::{Missing, SERIES, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::Warning;
use std::collections::HashSet;

/// Names of columns that count rows or hold parts of a date, in lower case.
const INDEX_NAMES: [&str; 8] = ["", "index", "unnamed: 0", "rownames", "row", "step", "id", "#"];
const DATE_PARTS: [&str; 6] = ["year", "quarter", "month", "day", "hour", "minute"];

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
    fn may_be_coded(&self) -> bool {
        self.profile.has_few_words() && !self.holds(is_date)
    }

    /// Its name as a variable.
    fn label(&self) -> String {
        if self.name.is_empty() { format!("unnamed{}", self.position) } else { self.name.to_owned() }
    }

    /// Whether it says where a row is, and not what was measured.
    pub fn is_bookkeeping(&self) -> bool {
        let is_index = self.profile.counts_rows()
            || (self.is_named(&INDEX_NAMES) || self.is_named(&DATE_PARTS)) && self.profile.is_whole && !self.is_text();
        is_index || self.as_clock().contains(&true) || self.holds(is_time_of_day)
    }
}

/// The position of the first column, not counting the one that labels the series.
pub(super) fn first_column(names: &[String], options: &TableOptions) -> usize {
    usize::from(options.series.as_ref() == names.first())
}

/// The position of the column that may label the series: the one asked for, or else the one that our own tables end in.
pub(super) fn labelling_candidate(names: &[String], options: &TableOptions) -> Option<usize> {
    let asked = names.iter().position(|name| Some(name) == options.series.as_ref());
    let is_listed = options.columns.iter().chain(&options.drop).any(|name| name == SERIES);
    let is_ours = matches!(names, [first, _, .., last] if first == "time" && last == SERIES);
    asked.or((is_ours && !is_listed).then(|| names.len() - 1))
}

/// The position of the column that does label the series.
pub(super) fn labelling(names: &[String], profiles: &[Profile], options: &TableOptions) -> Result<Option<usize>> {
    let holds_labels =
        |profile: &Profile| profile.words > 0 || profile.is_whole && 2 * profile.changes < profile.numbers;
    let position = labelling_candidate(names, options)
        .filter(|&position| options.series.as_ref() == Some(&names[position]) || holds_labels(&profiles[position]));
    match position.and_then(|position| profiles[position].first_empty.as_ref()) {
        Some(place) => Err(Error::Input(format!("{place} does not say which series it belongs to"))),
        None => Ok(position),
    }
}

pub(super) struct Variable {
    pub position: usize,
    pub name: String,
    /// Its cells that hold a value.
    pub filled: usize,
    /// Whether its values are the positions of words.
    is_text: bool,
    extent: Extent,
    codes_found: usize,
}

/// What each column is for.
pub(super) struct Roles {
    pub variables: Vec<Variable>,
    /// Those with a few words are among the variables, until they are coded or set aside.
    pub texts: Vec<TextColumn>,
    pub clock: Clock,
    missing: Missing,
}

impl Roles {
    /// Names in the options that this table lacks may be those of another, and are passed over. The first
    /// `index` columns serve as the clock or not at all.
    pub fn new(
        names: &[String],
        profiles: &[Profile],
        index: usize,
        options: &TableOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<Roles> {
        let chosen = HashSet::<&str>::from_iter(options.columns.iter().map(String::as_str));
        let columns = Column::all(names, profiles, options, labelling(names, profiles, options)?);
        let is_chosen = |column: &Column| {
            chosen.contains(column.name)
                || column.profile.numbers <= column.profile.words && options.chooses_text(column.name)
        };
        let is_choosing = columns.iter().any(is_chosen);
        let clock = Clock::find(&Vec::from_iter(columns.iter().filter(|column| !is_chosen(column))));
        let (mut bookkeeping, mut variables): (Vec<_>, Vec<_>) = columns
            .into_iter()
            .filter(|column| column.position >= index)
            .partition(|column| clock.uses(column.position) || column.is_bookkeeping() && !is_chosen(column));
        variables.retain(|column| !is_choosing || is_chosen(column));
        let is_coded = |column: &Column| {
            column.may_be_coded() && (is_choosing || !column.is_named(&INDEX_NAMES) && !column.is_named(&DATE_PARTS))
        };
        let text = |column: &Column| {
            let words = if is_coded(column) { column.profile.vocabulary.words() } else { Vec::new() };
            TextColumn { name: column.label(), words }
        };
        let texts = variables.iter().filter(|column| column.is_text() || is_coded(column)).map(text).collect();
        variables.retain(|column| !column.is_text() || is_coded(column) || is_choosing);

        // A counter under an ordinary name might have been meant as a variable, so it is named even when it is the clock.
        bookkeeping.retain(|column| {
            !clock.uses(column.position)
                || clock.parts.len() == 1
                    && column.as_clock() == [false, false, false, true]
                    && !column.is_named(&INDEX_NAMES)
        });
        let bookkeeping = Vec::from_iter(bookkeeping.iter().map(|column| column.name));
        warnings.extend(Warning::set_aside("index-columns", "an index or a part of the time", &bookkeeping));

        Error::require(!variables.is_empty(), || "no column holds measurements".into())?;
        variables.iter().filter(|column| !is_coded(column)).try_for_each(Column::require_numbers)?;
        let all = variables.iter().map(|column| column.profile.extent).fold(Extent::EMPTY, Extent::with);
        let variable = |column: &Column| Variable {
            position: column.position,
            name: column.label(),
            filled: column.profile.numbers + column.profile.words,
            is_text: is_coded(column),
            extent: column.profile.extent.or(all),
            codes_found: 0,
        };
        Ok(Roles { variables: variables.iter().map(variable).collect(), texts, clock, missing: options.missing })
    }

    pub fn names(&self) -> Vec<String> {
        self.variables.iter().map(|variable| variable.name.clone()).collect()
    }

    /// Of all the columns' names, those that are no variable's.
    pub fn unused(&self, names: &[String]) -> Vec<String> {
        let is_used = |position| self.variables.binary_search_by_key(&position, |variable| variable.position).is_ok();
        (0..names.len()).filter(|&position| !is_used(position)).map(|position| names[position].clone()).collect()
    }

    /// The variables' values in a whole row, with codes for a missing value as NaN, and each word as its position.
    pub fn pick<'a>(&'a mut self, row: &'a [f64]) -> impl Iterator<Item = f64> {
        let missing = self.missing;
        self.variables.iter_mut().map(move |variable| {
            let value = row[variable.position];
            if variable.is_text {
                return Vocabulary::position(value).map_or(f64::NAN, |position| position as f64);
            }
            let is_code = missing.is_code(value, variable.extent);
            variable.codes_found += usize::from(is_code);
            if is_code || value.is_nan() { f64::NAN } else { value }
        })
    }

    /// About the codes that [`Roles::pick`] has found without being told of them.
    pub fn codes_warning(&self) -> Option<Warning> {
        self.missing.warning(self.variables.iter().map(|variable| (&variable.name, variable.codes_found)))
    }
}
