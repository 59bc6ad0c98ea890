//! The steps of a series as dimensions of a NetCDF file.

use super::dataset::Dataset;
use crate::data::{Calendar, Date, Series};
use crate::report::name_of;
use netcdf_writer::Result;

/// The dimensions that come before a variable's places, and the coordinates that are not named after one.
pub(super) struct Axis {
    pub dimensions: Vec<&'static str>,
    pub coordinates: Vec<&'static str>,
    /// The product of their lengths.
    pub length: usize,
}

/// Members that all have the same times get a dimension. Others follow one another in time, with a label at each step.
pub(super) fn define(dataset: &mut Dataset, series: &Series) -> Result<Axis> {
    let mut axis = Axis { dimensions: vec!["time"], coordinates: Vec::new(), length: series.steps() };
    let labels = Vec::from_iter((0..series.steps()).filter_map(|step| series.member(step)));
    let members = Vec::from_iter(labels.chunk_by(|a, b| a == b));
    let mut length = series.steps();
    let is_regular = members.first().is_some_and(|first| {
        members.iter().all(|member| member.len() == first.len())
            && (first.len()..length).all(|step| series.time(step) == series.time(step % first.len()))
    });
    if is_regular {
        length /= members.len();
        axis.dimensions.insert(0, "member");
        dataset.dimension("member", members.len())?;
        let labels = Vec::from_iter(members.iter().map(|member| member[0]));
        dataset.texts("member", "member", &labels, &[("standard_name", "realization")])?;
    }
    dataset.dimension("time", length)?;
    if !is_regular && !members.is_empty() {
        axis.coordinates.push("member");
        dataset.texts("member", "time", &labels, &[("long_name", "the series that a step belongs to")])?;
    }
    if let Some(dates) = series.dates() {
        define_dates(dataset, dates.calendar, &dates.steps[..length])?;
        return Ok(axis);
    }
    let labels = (0..length).map(|step| series.time(step));
    let numbers = labels.clone().map(|label| label.parse().ok().filter(|number: &f64| number.is_finite())).collect();
    let numbers: Vec<f64> = match numbers {
        Some(numbers) => numbers,
        None => {
            axis.coordinates.push("time_label");
            dataset.texts("time_label", "time", &Vec::from_iter(labels), &[])?;
            (0..length).map(|step| step as f64).collect()
        }
    };
    dataset.numbers("time", &["time"], &numbers, &[("long_name", "step"), ("axis", "T")])?;
    Ok(axis)
}

fn define_dates(dataset: &mut Dataset, calendar: Calendar, dates: &[Date]) -> Result<()> {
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
    let attributes = [("standard_name", "time"), ("axis", "T"), ("units", &units), ("calendar", &calendar)];
    dataset.numbers("time", &["time"], &values, &attributes).map(drop)
}
