//! Which steps of a file are read, in what order, and their dates.

use super::catalogue::{Catalogue, references};
use super::file::Variable;
use super::plan::Plan;
use super::units::{TimeUnit, calendar, moment};
use crate::base::{Error, Result};
use crate::data::{Calendar, Dates, Series, Span, Timeline, Warning};

pub(super) struct Steps {
    /// Along the time dimension, oldest first.
    pub indices: Vec<usize>,
    seams: Vec<usize>,
    dates: Option<Dates>,
}

/// Seconds since the start of the year 0, or the reason why there are none.
type Stamps = std::result::Result<(Calendar, Vec<f64>), String>;

impl Steps {
    pub fn undated(count: usize) -> Steps {
        Steps { indices: (0..count).collect(), seams: Vec::new(), dates: None }
    }

    pub fn new(catalogue: &Catalogue, plan: &Plan, span: Option<Span>, warnings: &mut Vec<Warning>) -> Result<Steps> {
        let stamps = match (plan.axes.clock, plan.time()) {
            (Some(clock), _) => stamps(clock, clock)?.map(|stamps| (clock, stamps)),
            (None, Some((name, _))) => Err(format!("the dimension {name:?} has no coordinate")),
            (None, None) => Err(format!("{:?} has no time dimension", plan.variable.path)),
        };
        let (clock, (calendar, mut seconds)) = match stamps {
            Ok(stamps) => stamps,
            Err(why) => {
                Error::require(span.is_none(), || format!("a time range needs dates, but {why}"))?;
                let message = format!("Steps are numbered from 0 and taken as evenly spaced, because {why}.");
                warnings.extend(plan.time().map(|_| Warning::new("time-not-understood", message)));
                return Ok(Steps::undated(plan.time().map_or(1, |(_, count)| count)));
            }
        };
        if let Some(middles) = middles(catalogue, plan.variable, clock, &seconds)? {
            seconds = middles;
            let message = format!(
                "The stamps in {:?} stand at the end of the intervals that were averaged, so each step is dated by its interval's middle.",
                clock.path
            );
            warnings.push(Warning::new("time-bounds", message));
        }

        let dates = Vec::from_iter(seconds.iter().map(|seconds| calendar.date(seconds.round() as i64)));
        let within =
            Vec::from_iter((0..dates.len()).filter(|&step| span.is_none_or(|span| span.contains(dates[step]))));
        Error::require(!within.is_empty(), || {
            let [first, last] = [Ord::min, Ord::max].map(|pick| dates.iter().copied().fold(dates[0], pick));
            format!("no step lies in the time range; the data run from {first} to {last}")
        })?;
        let timeline = Timeline::from_times(&Vec::from_iter(within.iter().map(|&step| seconds[step])));
        if !timeline.seams.is_empty() || !timeline.order.is_sorted() {
            timeline.warn(
                &clock.path,
                false,
                &Vec::from_iter(within.iter().map(|&step| dates[step].to_string())),
                warnings,
            );
        }
        let indices = Vec::from_iter(timeline.order.iter().map(|&at| within[at]));
        let dates = Dates { calendar, steps: indices.iter().map(|&step| dates[step]).collect() };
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

/// The times in a variable, which is the `clock` itself or its bounds. Bounds take the attributes that they lack from it.
fn stamps(variable: &Variable, clock: &Variable) -> Result<Stamps> {
    let text = |name: &str| [variable, clock].map(|own| own.text(name)).into_iter().find(|text| !text.is_empty());
    let (path, units) = (&variable.path, text("units").unwrap_or_default());
    let name = text("calendar").or(text("calendar_type")).unwrap_or_default();
    let Some(calendar) = calendar(name) else { return Ok(Err(format!("{path:?} has the unknown calendar {name:?}"))) };
    let (calendar, seconds): (_, Option<Vec<f64>>) = if variable.is_text() {
        let seconds = |text: &String| {
            let (day, after_midnight) = moment(text).filter(|(day, _)| text.len() > 6 && calendar.has(*day))?;
            Some(calendar.seconds(day) as f64 + after_midnight)
        };
        (calendar, variable.texts()?.iter().map(seconds).collect())
    } else if let Some(unit) = TimeUnit::parse(units, calendar) {
        (unit.calendar, variable.values()?.into_iter().map(|value| unit.seconds(value)).collect())
    } else if units.is_empty() {
        return Ok(Err(format!("{path:?} has no units")));
    } else {
        return Ok(Err(format!("the units of {path:?}, {units:?}, do not give dates")));
    };
    Ok(seconds
        .map(|seconds| (calendar, seconds))
        .ok_or_else(|| format!("some values of {path:?} are missing or no dates")))
}

/// The middles of the intervals, if every stamp stands at the end of its own. CESM stamps January's mean as 1 February.
fn middles(catalogue: &Catalogue, variable: &Variable, clock: &Variable, seconds: &[f64]) -> Result<Option<Vec<f64>>> {
    let is_bounds = |other: &&Variable| {
        let is_named = references(clock, "bounds").any(|name| name == other.name())
            || other.name().strip_prefix(clock.name()).is_some_and(|end| ["_bnds", "_bounds", "_bound"].contains(&end));
        let is_pairs =
            other.dimensions().split_last().is_some_and(|(last, rest)| last.size == 2 && rest == clock.dimensions());
        is_named && is_pairs && other.is_numeric()
    };
    let is_instant = variable.text("cell_methods").contains("time: point");
    let Some(bounds) = catalogue.around(clock).find(is_bounds).filter(|_| !is_instant) else { return Ok(None) };
    let Ok((_, ends)) = stamps(bounds, clock)? else { return Ok(None) };
    let pairs = ends.as_chunks::<2>().0;
    let at_ends = pairs.iter().zip(seconds).all(|([a, b], stamp)| (a.max(*b) - stamp).abs() <= 1e-3 * (b - a).abs());
    Ok((at_ends && pairs.iter().any(|[a, b]| a != b)).then(|| pairs.iter().map(|[a, b]| a.midpoint(*b)).collect()))
}
