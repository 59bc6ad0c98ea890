//! The steps of a series as dimensions of a NetCDF file.

use super::dataset::Dataset;
use crate::name_of;
use hindcause_series::{Calendar, Date, Series};
use netcdf_writer::Result;
use std::ops::Range;

/// Members get a dimension only if that takes at most this many rows for each step that they have.
const MAX_PADDING: usize = 4;

/// The dimensions that come before a variable's places, and the coordinates that are not named after one.
pub(super) struct Axis {
    pub dimensions: Vec<&'static str>,
    pub coordinates: Vec<&'static str>,
    /// What each place along them holds, the last dimension running fastest. A member has nothing at a time that it lacks.
    pub rows: Vec<Option<usize>>,
}

/// How the steps of a series lie along `member` and `time`. The coordinate `time` always rises, as CF demands.
pub(super) struct Steps<'a> {
    series: &'a Series,
    /// The number that each step has for its time, if all have one: its label, or the seconds of its date.
    times: Option<Vec<f64>>,
    /// For each place along `time`, a step that has that time.
    along_time: Vec<usize>,
    has_members: bool,
    rows: Vec<Option<usize>>,
}

impl<'a> Steps<'a> {
    /// Members get a dimension if they have the same times, or overlap in time. Otherwise they follow one another.
    pub fn of(series: &'a Series) -> Steps<'a> {
        let (all, members) = (Vec::from_iter(0..series.steps()), series.member_ranges());
        let time = |&step: &usize| match series.dates() {
            Some(dates) => Some(dates.calendar.seconds(dates.steps[step]) as f64),
            None => series.time(step).parse().ok().filter(|number: &f64| number.is_finite()),
        };
        let (times, rows) = (all.iter().map(time).collect(), all.iter().copied().map(Some).collect());
        let mut steps = Steps { series, times, along_time: all, has_members: false, rows };
        let length = members[0].len();
        if series.member(0).is_none() || steps.rise(&steps.along_time) {
            return steps;
        }
        if members.iter().all(|member| member.len() == length)
            && (length..series.steps()).all(|step| series.time(step) == series.time(step % length))
        {
            steps.along_time.truncate(length);
            steps.has_members = true;
        } else if let Some(times) = &steps.times
            && members.iter().all(|member| steps.rise(&steps.along_time[member.clone()]))
        {
            let mut union = steps.along_time.clone();
            union.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            union.dedup_by(|a, b| times[*a] == times[*b]);
            if members.len() * union.len() <= MAX_PADDING * series.steps() {
                let find = |member: &Range<usize>, step: usize| {
                    let own = &times[member.clone()];
                    let at = own.partition_point(|&time| time < times[step]);
                    (own.get(at) == Some(&times[step])).then_some(member.start + at)
                };
                steps.rows =
                    members.iter().flat_map(|member| union.iter().map(move |&step| find(member, step))).collect();
                (steps.along_time, steps.has_members) = (union, true);
            }
        }
        steps
    }

    /// How many an array over them has.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    fn rise(&self, steps: &[usize]) -> bool {
        self.times.as_ref().is_some_and(|times| steps.is_sorted_by(|&a, &b| times[a] < times[b]))
    }

    /// Times that do not rise stand beside a coordinate that counts the steps.
    pub fn define(&self, dataset: &mut Dataset) -> Result<Axis> {
        let Steps { series, along_time, .. } = self;
        let mut axis = Axis { dimensions: vec!["time"], coordinates: Vec::new(), rows: self.rows.clone() };
        if self.has_members {
            let labels = Vec::from_iter(series.member_ranges().into_iter().filter_map(|own| series.member(own.start)));
            axis.dimensions.insert(0, "member");
            dataset.dimension("member", labels.len())?;
            dataset.texts("member", "member", &labels, &[("standard_name", "realization")])?;
        }
        dataset.dimension("time", along_time.len())?;
        if !self.has_members && series.member(0).is_some() {
            let labels = Vec::from_iter(along_time.iter().filter_map(|&step| series.member(step)));
            axis.coordinates.push("member");
            dataset.texts("member", "time", &labels, &[("long_name", "the series that a step belongs to")])?;
        }
        let rising = self.times.as_ref().filter(|_| self.rise(along_time));
        if let Some(dates) = series.dates() {
            let (name, own) = (rising.map_or("date", |_| "time"), along_time.iter().map(|&step| dates.steps[step]));
            define_dates(dataset, name, dates.calendar, &Vec::from_iter(own))?;
            if rising.is_some() {
                return Ok(axis);
            }
            axis.coordinates.push(name);
        } else if rising.is_none() {
            axis.coordinates.push("time_label");
            dataset.texts(
                "time_label",
                "time",
                &Vec::from_iter(along_time.iter().map(|&step| series.time(step))),
                &[],
            )?;
        }
        let number = |(at, &step): (usize, &usize)| rising.map_or(at as f64, |times| times[step]);
        let numbers = Vec::from_iter(along_time.iter().enumerate().map(number));
        dataset.numbers("time", &["time"], &numbers, &[("long_name", "step"), ("axis", "T")])?;
        Ok(axis)
    }
}

fn define_dates(dataset: &mut Dataset, name: &str, calendar: Calendar, dates: &[Date]) -> Result<()> {
    // Libraries disagree on what a reference year before 1 means.
    let epoch = Date::new(dates.iter().map(|date| date.year).min().unwrap_or(1).max(1), 1, 1);
    let seconds = Vec::from_iter(dates.iter().map(|&date| calendar.seconds(date) - calendar.seconds(epoch)));
    // Whole numbers decode without rounding.
    let (unit, size) = [("days", 86_400), ("hours", 3600)]
        .into_iter()
        .find(|(_, size)| seconds.iter().all(|second| second % size == 0))
        .unwrap_or(("seconds", 1));
    let values = Vec::from_iter(seconds.iter().map(|second| (second / size) as f64));
    let (units, calendar) = (format!("{unit} since {epoch} 00:00:00"), name_of(calendar));
    let axis = if name == "time" { "T" } else { "" };
    let attributes = [("standard_name", "time"), ("axis", axis), ("units", &units), ("calendar", &calendar)];
    dataset.numbers(name, &["time"], &values, &attributes).map(drop)
}
