//! Which steps of a file are read, in what order, and their dates.

use super::catalogue::Catalogue;
use super::clock::{self, Stamps};
use super::plan::Plan;
use crate::Timeline;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Dates, Series, Span, Warning};

pub(super) struct Steps {
    /// Along the time dimension, oldest first.
    pub indices: Vec<usize>,
    seams: Vec<usize>,
    dates: Option<Dates>,
}

impl Steps {
    pub fn undated(count: usize) -> Steps {
        Steps { indices: (0..count).collect(), seams: Vec::new(), dates: None }
    }

    /// Those of variables that share their time dimension.
    pub fn new(
        catalogue: &Catalogue,
        plans: &[Plan],
        span: Option<Span>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Steps> {
        let Stamps { source, calendar, seconds } = match clock::stamps(catalogue, plans, warnings)? {
            Ok(stamps) => stamps,
            Err(why) => {
                Error::require(span.is_none(), || format!("a time range needs dates, but {why}"))?;
                let message = format!("Steps are numbered from 0 and taken as evenly spaced, because {why}.");
                warnings.extend(plans[0].time().map(|_| Warning::new("time-not-understood", message)));
                return Ok(Steps::undated(plans[0].time().map_or(1, |(_, count)| count)));
            }
        };
        let (mut within, undated): (Vec<_>, Vec<_>) = (0..seconds.len()).partition(|&step| !seconds[step].is_nan());
        if let Some(first) = undated.first() {
            let message = format!(
                "{} steps have no date in {source:?} and are left out; the first is step {first}, counted from 0.",
                undated.len()
            );
            warnings.push(Warning::new("time-missing", message));
        }
        let date = |step: &usize| calendar.date(seconds[*step].round() as i64);
        let (first, last) = (within.iter().map(date).min(), within.iter().map(date).max());
        let (first, last) = first.zip(last).ok_or_else(|| Error::Input(format!("no step has a date in {source:?}")))?;
        within.retain(|step| span.is_none_or(|span| span.contains(date(step))));
        Error::require(!within.is_empty(), || {
            format!("no step lies in the time range; the data run from {first} to {last}")
        })?;

        let timeline = Timeline::from_times(&Vec::from_iter(within.iter().map(|&step| seconds[step])));
        if !timeline.seams.is_empty() || !timeline.order.is_sorted() {
            timeline.warn(&source, false, &Vec::from_iter(within.iter().map(|step| date(step).to_string())), warnings);
        }
        let indices = Vec::from_iter(timeline.order.iter().map(|&at| within[at]));
        let dates = Dates { calendar, steps: indices.iter().map(date).collect() };
        Ok(Steps { indices, seams: timeline.seams, dates: Some(dates) })
    }

    /// Gives a series with these steps its seams and dates.
    pub fn mark(&self, series: Series) -> Result<Series> {
        let series = series.with_seams(self.seams.clone())?;
        match &self.dates {
            Some(dates) => series.with_dates(dates.clone()),
            None => Ok(series),
        }
    }
}
