//! Inputs that have different variables, joined on time or by row.

use crate::table;
use hindcause_engine::base::{Error, Result};
use hindcause_series::calendar::DAY;
use hindcause_series::prepare::{Labelled, Record};
use hindcause_series::{Cadence, Calendar, Date, Series, Warning, list_names};

/// The cadence of all the parts that have one. `fix` is the advice if they differ.
pub(super) fn one_cadence(parts: &[Labelled], fix: &str) -> Result<Option<Cadence>> {
    let mut cadences = parts.iter().filter_map(|(label, series)| Some((label, Cadence::of(series)?)));
    let Some((first, cadence)) = cadences.next() else { return Ok(None) };
    match cadences.find(|(_, other)| *other != cadence) {
        Some((label, other)) => Err(Error::Input(format!("{first} is {cadence} and {label} is {other}; {fix}"))),
        None => Ok(Some(cadence)),
    }
}

/// Joins the parts that have no dates, row by row, to each other and to the first dated one of their length.
pub(super) fn join_undated(mut parts: Vec<Labelled>, record: &mut Record) -> Result<Vec<Labelled>> {
    let Some(undated) = parts.iter().position(|part| part.1.dates().is_none()).filter(|_| parts.len() > 1) else {
        return Ok(parts);
    };
    let (is_dated, rows) = (|at: usize| parts[at].1.dates().is_some(), parts[undated].1.steps());
    let dated = Vec::from_iter((0..parts.len()).filter(|&at| is_dated(at)));
    let timed = dated.iter().copied().min_by_key(|&at| parts[at].1.steps() != rows).unwrap_or(undated);
    let joined = Vec::from_iter((0..parts.len()).filter(|&at| at == timed || !is_dated(at)));
    let (host_label, host) = &parts[timed];
    for (label, series) in joined.iter().map(|&at| &parts[at]) {
        Error::require(series.steps() == host.steps(), || {
            format!(
                "{label} has no dates, so it is joined by row, but it has {} rows and {host_label} has {}; give it a column of dates, or cut them to one length",
                series.steps(),
                host.steps()
            )
        })?;
        let is_counted = |series: &Series| (0..series.steps()).all(|step| series.time(step) == step.to_string());
        if !is_counted(series)
            && !is_counted(host)
            && (0..host.steps()).any(|step| series.time(step) != host.time(step))
        {
            let message = format!("{label} and {host_label} were joined by row, although their times differ.");
            record.warnings.push(Warning::new("times-differ", message));
        }
    }
    let labels = list_names(&Vec::from_iter(joined.iter().map(|&at| &parts[at].0)));
    record.steps.push(format!("Joined {labels} row by row, for want of dates."));
    let series = Vec::from_iter(joined.iter().map(|&at| &parts[at].1));
    parts[joined[0]] = (host_label.clone(), Series::beside(&series, joined.partition_point(|&at| at < timed)));
    joined[1..].iter().rev().for_each(|&at| drop(parts.remove(at)));
    Ok(parts)
}

/// Joins dated parts at the times that all have. A single series goes with every member of an ensemble.
pub(super) fn join_dated(mut parts: Vec<Labelled>, record: &mut Record) -> Result<Series> {
    if parts.len() == 1 {
        return Ok(parts.remove(0).1);
    }
    let coarsest = parts.iter().filter_map(|part| Cadence::of(&part.1)).max_by_key(|cadence| cadence.seconds());
    let period = match coarsest.map(Cadence::seconds) {
        Some(..=3600) => "hour",
        Some(..=DAY) => "day",
        Some(seconds) if seconds > 93 * DAY => "year",
        Some(seconds) if seconds > 31 * DAY => "season",
        _ => "month",
    };
    let cadence =
        one_cadence(&parts, &format!("bring them to one frequency with --average, as in --average {period}"))?;
    let (labels, mut parts): (Vec<_>, Vec<_>) =
        parts.into_iter().map(|(label, series)| (label, series.into_members())).unzip();
    let largest = (0..parts.len()).rev().max_by_key(|&at| parts[at].len()).expect("there are parts");
    let members = Vec::from_iter(parts[largest].iter().map(|member| member.0.clone()));
    for (label, own) in labels.iter().zip(&mut parts).filter(|(_, own)| own.len() > 1) {
        Error::require(own.len() == members.len(), || {
            format!(
                "{} has {} members and {label} has {}, so they cannot be paired",
                labels[largest],
                members.len(),
                own.len()
            )
        })?;
        let place = |member: &(Option<String>, Series)| members.iter().position(|known| *known == member.0);
        if own.iter().all(|member| place(member).is_some()) {
            own.sort_by_cached_key(place);
        } else {
            record
                .steps
                .push(format!("Paired the members of {label} with those of {} in the order given.", labels[largest]));
        }
    }

    let (mut joined, mut cut) = (Vec::new(), vec![0; parts.len()]);
    for (at, member) in members.into_iter().enumerate() {
        let series = Vec::from_iter(parts.iter().map(|own| &own[at % own.len()].1));
        let common = at_common_times(&labels, &series, cadence)?;
        cut.iter_mut().zip(series).for_each(|(cut, series)| *cut += series.steps() - common.steps());
        joined.push((member.unwrap_or_default(), common));
    }
    let all = table::stack(joined)?;
    let cut = labels.iter().zip(cut).filter(|&(_, cut)| cut > 0).map(|(label, cut)| format!("{cut} steps of {label}"));
    let cut = Vec::from_iter(cut).join(", ");
    let left_out = if cut.is_empty() { cut } else { format!(", which leaves out {cut}") };
    record.steps.push(format!("Joined {} at their common times, {}{left_out}.", list_names(&labels), all.extent()));
    Ok(all)
}

fn at_common_times(labels: &[String], parts: &[&Series], cadence: Option<Cadence>) -> Result<Series> {
    let mut periods = Vec::new();
    for (label, series) in labels.iter().zip(parts) {
        let dates = series.dates().into_iter().flat_map(|dates| &dates.steps);
        let own = Vec::from_iter(dates.map(|&date| cadence.map_or(date, |cadence| cadence.period_of(date))));
        if let Some(step) = (1..own.len()).find(|&step| own[step] <= own[step - 1]) {
            return Err(Error::Input(format!(
                "time repeats or goes back at {:?} in {label}, so it cannot be joined on time; remove the repeats, average over them, or name the column that labels its runs with --series",
                series.time(step)
            )));
        }
        periods.push(own);
    }
    let in_all = periods[0].iter().filter(|period| periods[1..].iter().all(|own| own.binary_search(period).is_ok()));
    let common = Vec::from_iter(in_all.copied());
    Error::require(!common.is_empty(), || {
        let extents = labels.iter().zip(parts).map(|(label, series)| format!("{label} is {}", series.extent()));
        format!(
            "the inputs have different variables and no time in common: {}. Give files whose times overlap, with --average if only their stamps differ; files that continue each other must have the same variables",
            Vec::from_iter(extents).join(", and ")
        )
    })?;
    let rows =
        |own: &Vec<Date>| Vec::from_iter(common.iter().map(|period| own.partition_point(|earlier| earlier < period)));
    let cut = Vec::from_iter(parts.iter().zip(&periods).map(|(series, own)| series.at(&rows(own))));
    // A day that one of the calendars does not have is no break.
    let is_break = |&step: &usize| cut.iter().all(|series| !series.follows_on(step - 1, step));
    let seams = cut[0].seams().iter().copied().filter(is_break).collect();
    let mut joined = Series::beside(&Vec::from_iter(&cut), 0).with_seams(seams)?;
    if !matches!(cadence, Some(Cadence::Months(_))) {
        let calendars = parts.iter().filter_map(|series| Some(series.dates()?.calendar));
        let four_years =
            |calendar: &Calendar| calendar.seconds(Date::new(2004, 1, 1)) - calendar.seconds(Date::new(2000, 1, 1));
        joined = joined.in_calendar(calendars.min_by_key(four_years).unwrap_or_default());
    }
    Ok(joined)
}
