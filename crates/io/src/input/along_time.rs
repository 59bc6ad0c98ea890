//! Inputs that have the same variables: one series if each follows another in time, and else separate members.

use crate::{Timeline, table};
use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::{Labelled, Record};
use hindcause_series::{Cadence, Calendar, Date, Series, Warning, list_names};
use std::collections::HashMap;

/// Files may share one step, or one in this many of the shorter's, as those of a restarted model do.
const SMALL_OVERLAP: usize = 10;

pub(super) fn combine(mut parts: Vec<Labelled>, record: &mut Record) -> Result<Labelled> {
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    require_same_units(&parts)?;
    let (files, name) = (parts.len(), format!("{} and {} more", parts[0].0, parts.len() - 1));
    let listed = list_names(&Vec::from_iter(parts.iter().map(|part| &part.0)));
    let are_dated = parts.iter().all(|part| part.1.dates().is_some());
    let cadence = super::across::one_cadence(&parts, "average each with `hindcause prepare --average` first")?;
    let calendar = are_dated.then(|| common_calendar(&parts)).flatten();
    if are_dated && calendar.is_none() {
        let message = format!("No one calendar has all the dates of {listed}, so their dates are not used.");
        record.warnings.push(Warning::new("calendars-differ", message));
    }

    // Each member of an ensemble goes on in the next file.
    let (mut pieces, mut chains) = (Vec::new(), Vec::<(Option<String>, Vec<usize>)>::new());
    let mut numbers = HashMap::new();
    for (file, series) in parts {
        let series = if let Some(calendar) = calendar { series.in_calendar(calendar) } else { series };
        for (member, series) in series.into_members() {
            let chain = *numbers.entry(member.clone()).or_insert(chains.len());
            chains.extend((chain == chains.len()).then(|| (member.clone(), Vec::new())));
            chains[chain].1.push(pieces.len());
            pieces.push((member.map_or(file.clone(), |member| format!("{file}/{member}")), series));
        }
    }
    let plan = |(_, chain): &(_, Vec<usize>)| (chain.len() == files).then(|| plan(&pieces, chain, cadence)).flatten();
    let Some(plans) = calendar.and_then(|_| chains.iter().map(plan).collect::<Option<Vec<_>>>()) else {
        record.steps.push(format!("Took {listed} as separate series of the same variables."));
        return Ok((name, table::stack(pieces)?));
    };

    if let Some(&(piece, _)) = plans.iter().flatten().find(|(_, repeated)| *repeated > 0) {
        let message = format!(
            "Steps that a file shares with the one before it were taken from that one: {}, first in {:?}.",
            plans.iter().flatten().map(|(_, repeated)| repeated).sum::<usize>(),
            pieces[piece].0
        );
        record.warnings.push(Warning::new("files-overlap", message));
    }
    let mut pieces = Vec::from_iter(pieces.into_iter().map(|piece| Some(piece.1)));
    let mut members = Vec::new();
    for ((member, _), plan) in chains.into_iter().zip(plans) {
        let ordered = plan.into_iter().filter_map(|(piece, repeated)| Some((pieces[piece].take()?, repeated)));
        members.push((member.unwrap_or_default(), concatenate(ordered, &mut record.warnings)?));
    }
    record.steps.push(format!("Put {listed} one after another in time."));
    Ok((name, table::stack(members)?))
}

/// Dated series in order, each with the number of its first steps to leave out.
fn concatenate(mut ordered: impl Iterator<Item = (Series, usize)>, warnings: &mut Vec<Warning>) -> Result<Series> {
    let (mut all, mut starts) = (ordered.next().expect("there are several files").0, Vec::new());
    for (later, repeated) in ordered {
        starts.push(all.steps());
        all.extend(later, repeated);
    }
    let mut seams = breaks(all.dates().map(|dates| dates.calendar).unwrap_or_default(), dates(&all));
    seams.retain(|&step| !all.follows_on(step - 1, step));
    let jumps = Vec::from_iter(starts.into_iter().filter(|start| seams.binary_search(start).is_ok()));
    if let Some(&first) = jumps.first().filter(|_| warnings.iter().all(|warning| warning.code != "files-apart")) {
        let (count, before, after) = (jumps.len(), all.time(first - 1), all.time(first));
        let message = format!(
            "Time jumps between files in {count} places, first from {before:?} to {after:?}. No lag crosses them."
        );
        warnings.push(Warning::new("files-apart", message));
    }
    all.with_seams(seams)
}

fn dates(series: &Series) -> &[Date] {
    series.dates().map_or(&[], |dates| &dates.steps)
}

fn breaks(calendar: Calendar, dates: &[Date]) -> Vec<usize> {
    Timeline::breaks(&Vec::from_iter(dates.iter().map(|&date| calendar.seconds(date) as f64)))
}

/// Of the parts' calendars, the one that has all their dates with the fewest breaks. A table's is only a guess.
fn common_calendar(parts: &[Labelled]) -> Option<Calendar> {
    let mut all = Vec::from_iter(parts.iter().flat_map(|part| dates(&part.1)).copied());
    all.sort_unstable();
    all.dedup();
    let mut calendars = Vec::from_iter(parts.iter().filter_map(|part| Some(part.1.dates()?.calendar)));
    calendars.sort_by_key(|&calendar| calendar as u8);
    calendars.dedup();
    calendars.retain(|calendar| all.iter().all(|&date| date.day <= 28 || calendar.has(date)));
    calendars.into_iter().min_by_key(|&calendar| breaks(calendar, &all).len())
}

/// The pieces of a chain in order of time, each with the number of its first steps that the one before has too.
/// There is none if they overlap as separate runs do.
fn plan(pieces: &[Labelled], chain: &[usize], cadence: Option<Cadence>) -> Option<Vec<(usize, usize)>> {
    let periods =
        |piece: usize| dates(&pieces[piece].1).iter().map(move |&date| cadence.map_or(date, |own| own.period_of(date)));
    let mut plan = Vec::from_iter(chain.iter().map(|&piece| (piece, 0)));
    plan.sort_by_cached_key(|&(piece, _)| periods(piece).min());
    for at in 1..plan.len() {
        let (before, piece) = (plan[at - 1].0, plan[at].0);
        let (last, earlier, later) = (periods(before).max()?, &pieces[before].1, &pieces[piece].1);
        let repeated = periods(piece).take_while(|&period| period <= last).count();
        let shorter = earlier.steps().min(later.steps());
        let goes_on = repeated < shorter && periods(piece).skip(repeated).all(|period| period > last);
        if !goes_on || repeated > (shorter / SMALL_OVERLAP).max(1) && !repeats(earlier, later, repeated) {
            return None;
        }
        plan[at].1 = repeated;
    }
    Some(plan)
}

/// Whether `later` starts with the last `steps` rows of `earlier`, as two downloads of one record may.
fn repeats(earlier: &Series, later: &Series, steps: usize) -> bool {
    let start = later.at(&Vec::from_iter(0..steps)).ordered_like(earlier);
    let is_same = |(a, b): (&f64, &f64)| a == b || a.is_nan() && b.is_nan();
    (0..steps).all(|step| start.row(step).iter().zip(earlier.row(earlier.steps() - steps + step)).all(is_same))
}

fn require_same_units(parts: &[Labelled]) -> Result<()> {
    let mut seen = HashMap::new();
    for (file, series) in parts {
        for field in series.geography().iter().flat_map(|own| &own.fields).filter(|field| !field.units.is_empty()) {
            let (first, units) = *seen.entry(&field.name).or_insert((file, &field.units));
            Error::require(plain_units(units) == plain_units(&field.units), || {
                format!(
                    "{:?} is in {units:?} in {first} and in {:?} in {file}; convert one of them",
                    field.name, field.units
                )
            })?;
        }
    }
    Ok(())
}

/// One spelling for the likes of `degC` and `degrees_Celsius`, or `m/s` and `m s**-1`.
fn plain_units(units: &str) -> String {
    let mut plain = units.to_lowercase().replace([' ', '_', '*', '^', '°'], "");
    for (long, short) in
        [("degrees", ""), ("degree", ""), ("deg", ""), ("celsius", "c"), ("kelvin", "k"), ("/s", "s-1"), ("/m2", "m-2")]
    {
        plain = plain.replace(long, short);
    }
    plain
}
