//! Sorts a table's columns into variables, time, and what is set aside.

use super::number::is_customary_code;
use super::scan::Profile;
use super::{Missing, TableOptions, time};
use crate::base::{Error, Result};
use crate::data::{Warning, list_names};

/// Names of columns that count rows or hold parts of a date, in lower case.
const INDEX_NAMES: [&str; 8] = ["", "index", "unnamed: 0", "rownames", "row", "step", "id", "#"];
const DATE_PARTS: [&str; 5] = ["year", "month", "day", "hour", "minute"];

struct Column<'a> {
    position: usize,
    is_first: bool,
    name: &'a str,
    profile: &'a Profile,
}

impl Column<'_> {
    fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(self.name))
    }

    fn is_text(&self) -> bool {
        self.profile.words > self.profile.numbers
    }

    fn holds(&self, is_kind: fn(&str) -> bool) -> bool {
        self.is_text() && self.profile.first_word.as_ref().is_some_and(|(_, word)| is_kind(word))
    }

    /// Its claims to be the clock, the strongest first.
    fn as_clock(&self) -> [bool; 3] {
        [self.holds(time::is_date), time::is_time_name(self.name), self.is_first && self.profile.counts_steps()]
    }

    /// Whether it says where a row is, and not what was measured.
    fn is_bookkeeping(&self) -> bool {
        let is_index = self.profile.counts_rows()
            || (self.is_named(&INDEX_NAMES) || self.is_named(&DATE_PARTS)) && self.profile.is_whole;
        is_index || self.as_clock().contains(&true) || self.holds(time::is_time_of_day)
    }
}

/// The position of the first column, not counting the one that labels the series.
pub(super) fn first_column(names: &[String], options: &TableOptions) -> usize {
    usize::from(options.series.as_ref() == names.first())
}

pub(super) struct Variable {
    pub position: usize,
    pub name: String,
    /// Its cells that hold a number.
    pub numbers: usize,
    range: (f64, f64),
    codes_found: usize,
}

/// What each column is for.
pub(super) struct Roles {
    pub variables: Vec<Variable>,
    /// The column that tells the time, and then any that adds the time of day.
    pub clock: Vec<usize>,
    missing: Missing,
}

impl Roles {
    pub fn new(
        names: &[String],
        profiles: &[Profile],
        options: &TableOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<Roles> {
        let is_in = |list: &[String], column: &Column| list.iter().any(|listed| listed == column.name);
        let first = first_column(names, options);
        let columns = names.iter().zip(profiles).enumerate().map(|(position, (name, profile))| Column {
            position,
            is_first: position == first,
            name,
            profile,
        });
        // An unnamed empty column is only a delimiter at the end of each line.
        let columns = columns.filter(|column| {
            !is_in(&options.drop, column)
                && !is_in(options.series.as_slice(), column)
                && (!column.name.is_empty() || column.profile.words + column.profile.numbers > 0)
        });
        let (mut bookkeeping, mut variables): (Vec<_>, Vec<_>) =
            columns.partition(|column| column.is_bookkeeping() && !is_in(&options.columns, column));
        variables.retain(|column| options.columns.is_empty() || is_in(&options.columns, column));
        let texts: Vec<_> = variables.extract_if(.., |column| column.is_text() && options.columns.is_empty()).collect();

        let main = bookkeeping
            .iter()
            .rev()
            .max_by_key(|column| column.as_clock())
            .filter(|column| column.as_clock().contains(&true));
        let time_of_day = bookkeeping
            .iter()
            .find(|column| column.holds(time::is_time_of_day) && main.is_some_and(|main| main.holds(time::is_date)));
        let clock: Vec<usize> = main.into_iter().chain(time_of_day).map(|column| column.position).collect();
        // A counter under an ordinary name might have been meant as a variable, so it is named even when it is the clock.
        bookkeeping.retain(|column| {
            !clock.contains(&column.position)
                || column.as_clock() == [false, false, true] && !column.is_named(&INDEX_NAMES)
        });
        for (code, why, columns) in
            [("text-columns", "text", texts), ("index-columns", "an index or a part of the time", bookkeeping)]
        {
            warnings.extend(Warning::set_aside(code, why, &Vec::from_iter(columns.iter().map(|column| column.name))));
        }

        Error::require(!variables.is_empty(), || "no column holds measurements".into())?;
        if let Some((name, (line, word))) =
            variables.iter().find_map(|column| Some((column.name, column.profile.first_word.as_ref()?)))
        {
            return Err(Error::Input(format!(
                "line {line}, column {name:?}: {word:?} is not a number; empty the cell if the value is missing, or drop the column"
            )));
        }
        let variable = |Column { position, name, profile, .. }: Column| {
            let name = if name.is_empty() { format!("unnamed{position}") } else { name.to_owned() };
            Variable { position, name, numbers: profile.numbers, range: profile.range, codes_found: 0 }
        };
        Ok(Roles { variables: variables.into_iter().map(variable).collect(), clock, missing: options.missing })
    }

    pub fn names(&self) -> Vec<String> {
        self.variables.iter().map(|variable| variable.name.clone()).collect()
    }

    /// Of all the columns' names, those that are no variable's.
    pub fn unused(&self, names: &[String]) -> Vec<String> {
        let is_used = |position| self.variables.binary_search_by_key(&position, |variable| variable.position).is_ok();
        (0..names.len()).filter(|&position| !is_used(position)).map(|position| names[position].clone()).collect()
    }

    /// The variables' values in a whole row, with codes for a missing value as NaN. A customary code counts where it
    /// lies farther from the rest of its column than that column's whole range.
    pub fn pick<'a>(&'a mut self, row: &'a [f64]) -> impl Iterator<Item = f64> {
        let missing = self.missing;
        self.variables.iter_mut().map(move |variable| {
            let (value, (low, high)) = (row[variable.position], variable.range);
            let is_code = match missing {
                Missing::None => false,
                Missing::Code(code) => value == code,
                Missing::Auto => {
                    low <= high
                        && (value < low - (high - low) || value > high + (high - low))
                        && is_customary_code(value)
                }
            };
            variable.codes_found += usize::from(is_code);
            if is_code { f64::NAN } else { value }
        })
    }

    /// About the codes that [`Roles::pick`] has found without being told of them.
    pub fn codes_warning(&self) -> Option<Warning> {
        let (names, counts): (Vec<_>, Vec<_>) = self
            .variables
            .iter()
            .filter(|variable| variable.codes_found > 0)
            .map(|variable| (&variable.name, variable.codes_found))
            .unzip();
        let total: usize = counts.iter().sum();
        let message = format!(
            "{total} values such as -9999, far outside the rest of their column, were taken as missing in {}. --missing none keeps them.",
            list_names(&names)
        );
        (total > 0 && self.missing == Missing::Auto).then(|| Warning::new("missing-codes", message))
    }
}
