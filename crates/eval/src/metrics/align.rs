//! Brings known series to the steps of the drivers.

use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::{Average, Preparation, Record, Season};
use hindcause_series::{Cadence, Series};
use std::collections::HashMap;
use std::hash::Hash;

const DAY: i64 = 86_400;

/// The drivers, and the variables of all the `known` tables over the same steps, with gaps where they have no value.
/// Whichever has shorter steps than the rest is first averaged, over the months of `season` if there is one.
/// Also gives the number of those steps that some table has.
pub(super) fn align(drivers: &Series, known: &[Series], season: Option<&Season>) -> Result<(Series, Series, usize)> {
    let cadence =
        Cadence::of(drivers).and_then(|own| known.iter().filter_map(Cadence::of).chain([own]).max_by_key(length));
    let coarsened = |series: &Series| match Cadence::of(series).zip(cadence).filter(|(own, all)| own != all) {
        Some((own, all)) => {
            let preparation =
                Preparation { season: season.cloned(), average: Some(average(own, all)?), ..Default::default() };
            preparation.apply(series.clone(), &mut Record::default()).map(|(series, _)| series)
        }
        None => Ok(series.clone()),
    };
    let (drivers, mut names, mut columns) = (coarsened(drivers)?, Vec::new(), Vec::new());
    let mut is_shared = vec![false; drivers.steps()];
    for table in known {
        let table = coarsened(table)?;
        let rows = rows(&drivers, &table, cadence)?;
        is_shared.iter_mut().zip(&rows).for_each(|(is_shared, row)| *is_shared |= row.is_some());
        for (variable, name) in table.names().iter().enumerate() {
            let column = Vec::from_iter(rows.iter().map(|row| row.map_or(f64::NAN, |row| table.row(row)[variable])));
            let values = column.iter().filter(|value| !value.is_nan()).count();
            Error::require(values > 2, || format!("{name:?} has {values} values at the drivers' times, and needs 3"))?;
            names.push(name.clone());
            columns.push(column);
        }
    }
    Error::require(!names.is_empty(), || "there are no known series".into())?;
    let known = drivers.alongside(names, |step, variable| columns[variable][step]);
    Ok((drivers, known, is_shared.into_iter().filter(|&is_shared| is_shared).count()))
}

/// Of a step, roughly, in seconds.
fn length(cadence: &Cadence) -> i64 {
    match *cadence {
        Cadence::Months(months) => months * 30 * DAY,
        Cadence::Seconds(seconds) => seconds,
    }
}

fn average(from: Cadence, to: Cadence) -> Result<Average> {
    match to {
        Cadence::Seconds(DAY) => Ok(Average::Day),
        Cadence::Months(1) => Ok(Average::Month),
        Cadence::Months(3) => Ok(Average::Season),
        Cadence::Months(12) => Ok(Average::Year),
        _ => Err(Error::Input(format!(
            "of the drivers and the known series, some are {from} and some {to}; bring them to one frequency"
        ))),
    }
}

/// For each step of the drivers, the row of the known table: by date, by label, or else by position.
fn rows(drivers: &Series, known: &Series, cadence: Option<Cadence>) -> Result<Vec<Option<usize>>> {
    let [ours, theirs] =
        [drivers, known].map(|series| Vec::from_iter((0..series.steps()).map(|step| series.time(step))));
    // Step numbers are what stands in for labels where a table has none.
    let is_numbered = |labels: &[String]| labels.iter().enumerate().all(|(step, label)| *label == step.to_string());
    if ours == theirs || ours.len() == theirs.len() && (is_numbered(&ours) || is_numbered(&theirs)) {
        return Ok((0..ours.len()).map(Some).collect());
    }
    Error::require(!is_numbered(&theirs), || {
        format!(
            "without time labels the known series need the drivers' {} rows, and they have {}",
            ours.len(),
            theirs.len()
        )
    })?;
    let periods = |series: &Series| {
        let (dates, cadence) = (series.dates()?, cadence?);
        Some(Vec::from_iter(dates.steps.iter().map(|&date| cadence.period_of(date))))
    };
    match periods(drivers).zip(periods(known)) {
        Some((ours, theirs)) => by_key((drivers, &ours), (known, &theirs)),
        None => by_key((drivers, &ours), (known, &theirs)),
    }
}

/// One known series goes with every member of the drivers; several go with the members of the same labels.
fn by_key<K: Hash + Eq>(
    (drivers, ours): (&Series, &[K]),
    (known, theirs): (&Series, &[K]),
) -> Result<Vec<Option<usize>>> {
    let mut rows = HashMap::new();
    for (row, key) in theirs.iter().enumerate() {
        Error::require(rows.insert((known.member(row), key), row).is_none(), || {
            format!("the time {:?} repeats, so rows cannot be matched by it", known.time(row))
        })?;
    }
    let row = |(step, key)| rows.get(&(known.member(0).and(drivers.member(step)), key)).copied();
    let rows = Vec::from_iter(ours.iter().enumerate().map(row));
    Error::require(rows.iter().any(Option::is_some), || {
        let [ours, theirs] = [drivers.time(0), known.time(0)];
        format!("no time label is shared: the drivers start at {ours:?} and the known series at {theirs:?}")
    })?;
    Ok(rows)
}

pub(super) fn require_same_rows(found: &Series, truth: &Series) -> Result<()> {
    Error::require(found.steps() == truth.steps(), || {
        format!("the estimate has {} rows and the truth has {}", found.steps(), truth.steps())
    })
}

/// The steps at which neither side has a gap.
pub(super) fn complete_steps(found: &Series, truth: &Series) -> Result<Vec<usize>> {
    require_same_rows(found, truth)?;
    let is_complete = |&step: &usize| found.row(step).iter().chain(truth.row(step)).all(|value| !value.is_nan());
    Ok((0..truth.steps()).filter(is_complete).collect())
}
