//! The steps that a question is about.

use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Span, runs};
use std::ops::Range;

/// The steps, of one member or of all, that `period` names. It is the label of a step, a span of dates such as
/// `1997-06:1998-05`, or two labels with a colon between them. Either end of a range may be left open.
pub(super) fn steps_in(series: &Series, period: &str, member: Option<&str>) -> Result<Vec<usize>> {
    let own = Vec::from_iter((0..series.steps()).filter(|&step| member.is_none() || series.member(step) == member));
    Error::require(!own.is_empty(), || format!("the data have no series labelled {:?}", member.unwrap_or_default()))?;
    let (labels, ages) = (Vec::from_iter((0..series.steps()).map(|step| series.time(step))), series.ages());
    let kept = |is_kept: &dyn Fn(usize) -> bool| {
        Some(Vec::from_iter(own.iter().copied().filter(|&step| is_kept(step)))).filter(|steps| !steps.is_empty())
    };
    // A moment may be spelled with a `T` or a space before its time of day.
    let is_at = |step: usize, label: &str| {
        labels[step] == label
            || series.dates().is_some_and(|dates| format!("{:#}", dates.steps[step]) == label.replace(' ', "T"))
    };
    let by_dates = || {
        let (span, dates) = period.parse::<Span>().ok().zip(series.dates())?;
        kept(&|step| span.contains(dates.steps[step]))
    };
    let age_of = |label: &str, open: usize| match label {
        "" => Some(open),
        _ => own.iter().find(|&&step| is_at(step, label)).map(|&step| ages[step]),
    };
    // A label with a time of day has colons of its own.
    let by_labels = |(at, _): (usize, &str)| {
        let range = age_of(&period[..at], 0)?..=age_of(&period[at + 1..], usize::MAX)?;
        kept(&|step| range.contains(&ages[step]))
    };
    let found = kept(&|step| is_at(step, period)).or_else(by_dates);
    found.or_else(|| period.match_indices(':').find_map(by_labels)).ok_or_else(|| {
        let [first, last] = [own[0], own[own.len() - 1]].map(|step| &labels[step]);
        Error::Input(format!("no step lies at {period:?}; the data run from {first:?} to {last:?}"))
    })
}

/// For each unbroken run that has some of these steps, the range from the first of them to the last. It is widened by
/// `before` and `after`, as far as the run goes.
pub(super) fn stretches(series: &Series, steps: &[usize], [before, after]: [usize; 2]) -> Vec<Range<usize>> {
    let stretch = |run: Range<usize>| {
        let [start, end] = [run.start, run.end].map(|bound| steps.partition_point(|&step| step < bound));
        let (first, last) = steps[start..end].first().zip(steps[start..end].last())?;
        Some(first.saturating_sub(before).max(run.start)..(last + 1).saturating_add(after).min(run.end))
    };
    runs(series.seams(), series.steps()).filter_map(stretch).collect()
}
