//! Sorts a table's columns into variables, time, and what is set aside.

use super::layout::Layout;
use super::number::blank_customary_codes;
use super::scan::{RawColumn, scan};
use super::time::{self, Timeline};
use super::{Missing, TableOptions};
use crate::base::{Error, Result};
use crate::data::{Series, Warning, list_names};

/// Names of columns that count rows or hold parts of a date, in lower case.
const INDEX_NAMES: [&str; 8] = ["", "index", "unnamed: 0", "rownames", "row", "step", "id", "#"];
const DATE_PARTS: [&str; 5] = ["year", "month", "day", "hour", "minute"];

impl RawColumn<'_> {
    fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(self.name))
    }

    fn is_text(&self) -> bool {
        self.words > self.values.iter().filter(|value| !value.is_nan()).count()
    }

    /// Whether it rises by the same amount in every row.
    fn counts_rows(&self) -> bool {
        let [first, second, _, ..] = self.values[..] else { return false };
        second > first
            && self
                .values
                .windows(2)
                .all(|pair| (pair[1] - pair[0] - (second - first)).abs() <= 1e-6 * (second - first).abs())
    }

    fn holds_dates(&self) -> bool {
        self.is_text() && self.first_word.as_ref().is_some_and(|(_, word)| time::is_date(word))
    }

    /// Whether it says where a row is, and not what was measured.
    fn is_bookkeeping(&self) -> bool {
        let whole = || self.values.iter().all(|value| value.fract() == 0.0);
        self.holds_dates()
            || time::is_time_name(self.name)
            || self.counts_rows()
            || (self.is_named(&INDEX_NAMES) || self.is_named(&DATE_PARTS)) && whole()
    }
}

pub(super) fn read(text: &str, layout: &Layout, options: &TableOptions, warnings: &mut Vec<Warning>) -> Result<Series> {
    let is_in = |list: &[String], name: &str| list.iter().any(|listed| listed == name);
    if let Some(name) = options.columns.iter().chain(&options.drop).find(|name| !is_in(&layout.names, name)) {
        return Err(Error::Input(format!(
            "there is no column {name:?}; the columns are {}",
            list_names(&layout.names)
        )));
    }
    let (mut columns, blanks) = scan(text, layout, warnings)?;
    // An unnamed empty column is only a delimiter at the end of each line.
    columns.retain(|column| {
        !is_in(&options.drop, column.name)
            && (!column.name.is_empty() || column.words > 0 || column.values.iter().any(|value| !value.is_nan()))
    });
    join_date_and_time(&mut columns);
    let (bookkeeping, mut variables): (Vec<_>, Vec<_>) =
        columns.into_iter().partition(|column| column.is_bookkeeping() && !is_in(&options.columns, column.name));
    variables.retain(|column| options.columns.is_empty() || is_in(&options.columns, column.name));

    let mut set_aside = |code, why: &str, names: Vec<&str>| {
        warnings.extend(
            (!names.is_empty()).then(|| Warning::new(code, format!("Set aside as {why}: {}.", list_names(&names)))),
        )
    };
    let texts = variables.extract_if(.., |column| column.is_text() && options.columns.is_empty());
    set_aside("text-columns", "text", texts.map(|column| column.name).collect());
    let clock = bookkeeping
        .iter()
        .filter(|column| column.labels.is_some())
        .rev()
        .max_by_key(|column| (column.holds_dates(), time::is_time_name(column.name), column.counts_rows()));
    let clock = clock.filter(|column| column.holds_dates() || time::is_time_name(column.name) || column.counts_rows());
    let is_plainly_the_clock = |column: &RawColumn| {
        let plain = column.holds_dates() || time::is_time_name(column.name) || column.is_named(&INDEX_NAMES);
        plain && clock.is_some_and(|clock| std::ptr::eq(clock, column))
    };
    set_aside(
        "index-columns",
        "an index or a part of the time",
        bookkeeping.iter().filter(|column| !is_plainly_the_clock(column)).map(|column| column.name).collect(),
    );
    Error::require(!variables.is_empty(), || "no column holds measurements".into())?;
    if let Some((name, (line, word))) =
        variables.iter().find_map(|column| Some((column.name, column.first_word.as_ref()?)))
    {
        return Err(Error::Input(format!(
            "line {line}, column {name:?}: {word:?} is not a number; empty the cell if the value is missing, or drop the column"
        )));
    }
    blank_codes(&mut variables, options.missing, warnings);

    let timeline = match clock.and_then(|clock| Some((clock.name, clock.labels.as_ref()?))) {
        Some((name, labels)) => Timeline::new(name, labels, layout.decimal, warnings),
        None => Timeline::as_given(variables[0].values.len()),
    };
    let named = |(position, column): (usize, &RawColumn)| {
        if column.name.is_empty() { format!("unnamed{position}") } else { column.name.to_owned() }
    };
    // With a clock, a missing step shows as a jump in it, and a blank row is only padding. Without one, it is that step.
    let blanks_before = |row: usize| {
        if clock.is_some() {
            0
        } else {
            blanks.partition_point(|&at| at <= row) - blanks.partition_point(|&at| at < row)
        }
    };
    let rows = timeline.order.iter().flat_map(|&row| std::iter::repeat_n(None, blanks_before(row)).chain([Some(row)]));
    let values =
        rows.flat_map(|row| variables.iter().map(move |column| row.map_or(f64::NAN, |row| column.values[row])));
    let series =
        Series::new(variables.iter().enumerate().map(named).collect(), values.collect())?.with_seams(timeline.seams)?;
    match clock.and_then(|clock| clock.labels.as_ref()) {
        Some(labels) => series.with_time(timeline.order.iter().map(|&row| labels[row].clone()).collect()),
        None => Ok(series),
    }
}

/// Moves a column of times of day into the column of dates, if there are both.
fn join_date_and_time(columns: &mut Vec<RawColumn>) {
    let holds_times = |column: &RawColumn| {
        column.labels.as_ref().is_some_and(|labels| labels.iter().all(|label| time::is_time_of_day(label)))
    };
    let Some(position) = columns.iter().position(holds_times).filter(|_| columns.iter().any(RawColumn::holds_dates))
    else {
        return;
    };
    let times = columns.remove(position).labels.unwrap_or_default();
    let dates = columns.iter_mut().find(|column| column.holds_dates()).and_then(|column| column.labels.as_mut());
    dates.into_iter().flatten().zip(times).for_each(|(date, time)| *date = format!("{date} {time}"));
}

fn blank_codes(variables: &mut [RawColumn], missing: Missing, warnings: &mut Vec<Warning>) {
    let (mut total, mut names) = (0, Vec::new());
    for column in variables {
        match missing {
            Missing::None => {}
            Missing::Code(code) => {
                column.values.iter_mut().filter(|value| **value == code).for_each(|value| *value = f64::NAN)
            }
            Missing::Auto => {
                let count = blank_customary_codes(&mut column.values);
                total += count;
                names.extend((count > 0).then_some(column.name));
            }
        }
    }
    if total > 0 {
        let message = format!(
            "{total} values such as -9999, far outside the rest of their column, were taken as missing in {}. --missing none keeps them.",
            list_names(&names)
        );
        warnings.push(Warning::new("missing-codes", message));
    }
}
