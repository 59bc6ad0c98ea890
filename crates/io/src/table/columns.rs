//! Sorts a table's columns into variables, time, and what is set aside.

use super::clock::Clock;
use super::coding::TextColumn;
use super::column::{Column, DATE_PARTS, INDEX_NAMES};
use super::missing::Extent;
use super::profile::Profile;
use super::vocabulary::Vocabulary;
use super::{Missing, SERIES, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::Warning;
use std::collections::HashSet;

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
