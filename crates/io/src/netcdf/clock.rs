//! The time of each step of a variable: which coordinates tell it, and what their stamps mean.

use super::catalogue::Catalogue;
use super::file::Variable;
use super::names::{is_among, references};
use super::plan::Plan;
use super::units::{TimeUnit, calendar, explicit_calendar, holds_dates, moment, seconds_in};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Calendar, Warning};

const REFERENCE_NAMES: [&str; 6] =
    ["forecast_reference_time", "reftime", "ref_time", "reference_time", "init_time", "initial_time"];

/// The times of the steps, in the order of the file.
pub(super) struct Stamps {
    /// The variable that has them.
    pub source: String,
    pub calendar: Calendar,
    /// Since the start of the year 0, with NaN for a step that has no date.
    pub seconds: Vec<f64>,
}

/// Stamps, or the reason why there are none.
pub(super) type Dated = std::result::Result<Stamps, String>;

/// Those of variables that share their time dimension.
pub(super) fn stamps(catalogue: &Catalogue, plans: &[Plan], warnings: &mut Vec<Warning>) -> Result<Dated> {
    let plan = &plans[0];
    let Some(clock) = clock_of(catalogue, plan) else {
        return Ok(Err(match plan.time() {
            Some((name, _)) => format!("the dimension {name:?} has no coordinate"),
            None => format!("{:?} has no time dimension", plan.variable.path),
        }));
    };
    let mut stamps = match decode(clock, clock)? {
        Ok(stamps) => stamps,
        Err(why) => return Ok(Err(why)),
    };
    if is_reference_time(clock) {
        stamps.seconds = plan.at_steps(clock, &stamps.seconds);
        add_lead(catalogue, plan, &mut stamps, warnings)?;
    } else {
        centre(catalogue, plans, clock, &mut stamps, warnings)?;
        stamps.seconds = plan.at_steps(clock, &stamps.seconds);
    }
    Ok(Ok(stamps))
}

fn is_reference_time(variable: &Variable) -> bool {
    is_among(variable.text("standard_name"), &REFERENCE_NAMES) || is_among(variable.name(), &REFERENCE_NAMES)
}

/// A forecast is dated by the time for which it is valid, or else by the time from which its lead counts.
fn clock_of<'c>(catalogue: &'c Catalogue, plan: &Plan<'c>) -> Option<&'c Variable<'c>> {
    let own = plan.axes.clock;
    let is_valid_time = |other: &&Variable| other.text("standard_name") == "time" || other.name() == "valid_time";
    let dated = || catalogue.nearest(plan.variable).filter(|other| holds_dates(other) && plan.is_pinned(other));
    let valid = || dated().filter(|other| plan.runs_with_time(other) && !is_reference_time(other)).find(is_valid_time);
    match own {
        Some(own) if holds_dates(own) && is_valid_time(&own) && !is_reference_time(own) => Some(own),
        Some(own) if is_lead(own) => valid().or_else(|| dated().find(|other| is_reference_time(other))).or(Some(own)),
        _ => valid().or(own),
    }
}

fn is_lead(variable: &Variable) -> bool {
    variable.is_numeric() && variable.text("standard_name") == "forecast_period"
}

/// Turns reference times into valid ones, if each step has one lead.
fn add_lead(catalogue: &Catalogue, plan: &Plan, stamps: &mut Stamps, warnings: &mut Vec<Warning>) -> Result<()> {
    let mut leads = catalogue.nearest(plan.variable).filter(|other| is_lead(other) && plan.is_pinned(other));
    match leads.find_map(|lead| Some((lead, seconds_in(&lead.text("units").to_ascii_lowercase())?))) {
        Some((lead, each)) => {
            let leads = plan.at_steps(lead, &lead.values()?);
            let valid = |(stamp, lead): (&f64, f64)| TimeUnit::within_reach(stamp + each * lead).unwrap_or(f64::NAN);
            stamps.seconds = stamps.seconds.iter().zip(leads).map(valid).collect();
        }
        None => {
            let message = format!(
                "Steps are dated by {:?}, the start of each forecast, because they have no single valid time or lead.",
                stamps.source
            );
            warnings.push(Warning::new("reference-time", message));
        }
    }
    Ok(())
}

/// All the times in a variable, which is the `clock` itself or its bounds. Bounds take the attributes that they lack from it.
fn decode(variable: &Variable, clock: &Variable) -> Result<Dated> {
    let text = |name: &str| [variable, clock].map(|own| own.text(name)).into_iter().find(|text| !text.is_empty());
    let (path, units) = (&variable.path, text("units").unwrap_or_default());
    let name = text("calendar").or(text("calendar_type")).unwrap_or_default();
    let calendar = match clock.attribute("month_lengths") {
        Some(_) => explicit_calendar(clock)
            .ok_or_else(|| format!("the month_lengths of {path:?} are those of no known calendar")),
        None => calendar(name).ok_or_else(|| format!("{path:?} has the unknown calendar {name:?}")),
    };
    let mut calendar = match calendar {
        Ok(calendar) => calendar,
        Err(why) => return Ok(Err(why)),
    };
    let seconds = if variable.is_text() {
        let seconds = |text: &String| {
            let (day, after_midnight) = moment(text).filter(|(day, _)| text.len() > 6 && calendar.has(*day))?;
            Some(calendar.seconds(day) as f64 + after_midnight)
        };
        variable.texts()?.iter().map(|text| seconds(text).unwrap_or(f64::NAN)).collect()
    } else {
        let values = variable.values()?;
        let unit =
            TimeUnit::parse(units, calendar).or_else(|| TimeUnit::implied(clock.name(), units, calendar, &values));
        let Some(unit) = unit else {
            return Ok(Err(match units {
                "" => format!("{path:?} has no units"),
                _ => format!("the units of {path:?}, {units:?}, do not give dates"),
            }));
        };
        calendar = unit.calendar;
        unit.seconds(&values)
    };
    Ok(if seconds.iter().all(|stamp: &f64| stamp.is_nan()) {
        Err(format!("the values of {path:?} are missing or no dates"))
    } else {
        Ok(Stamps { source: path.clone(), calendar, seconds })
    })
}

/// Moves the stamps to the middles of their intervals, if each stands at the end of its own and the variables are
/// means over those. CESM stamps January's mean as 1 February.
fn centre(
    catalogue: &Catalogue,
    plans: &[Plan],
    clock: &Variable,
    stamps: &mut Stamps,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let (instants, means): (Vec<_>, Vec<_>) = plans.iter().partition(|plan| is_instant(plan, clock));
    let Some(mean) = means.first() else { return Ok(()) };
    let is_bounds = |other: &&Variable| {
        let is_named = references(clock, "bounds").any(|name| name == other.name())
            || other.name().strip_prefix(clock.name()).is_some_and(|end| ["_bnds", "_bounds", "_bound"].contains(&end));
        let is_pairs =
            other.dimensions().split_last().is_some_and(|(last, rest)| last.size == 2 && rest == clock.dimensions());
        is_named && is_pairs && other.is_numeric()
    };
    let (source, named) = (&stamps.source, clock.text("bounds"));
    let Some(bounds) = catalogue.around(clock).find(is_bounds) else {
        let message = format!(
            "{source:?} names the bounds {named:?}, which the data lack, so its stamps are taken as they are. If they stand at the ends of the intervals that were averaged, each step is dated too late; give a file or a Dataset that has the bounds."
        );
        warnings.extend((!named.is_empty()).then(|| Warning::new("time-bounds-absent", message)));
        return Ok(());
    };
    let Ok(ends) = decode(bounds, clock)? else { return Ok(()) };
    let intervals = ends.seconds.as_chunks::<2>().0.iter().zip(&stamps.seconds);
    let known = intervals.clone().filter(|&([a, b], stamp)| !(a + b + stamp).is_nan());
    let at_ends = known.clone().all(|([a, b], stamp)| (a.max(*b) - stamp).abs() <= 1e-3 * (b - a).abs());
    if !at_ends || known.clone().all(|([a, b], _)| a == b) {
        return Ok(());
    }
    if let Some(instant) = instants.first() {
        return Err(Error::Input(format!(
            "{:?} is a mean over the interval before each stamp and {:?} is a value at the stamp, so they have different times; choose one kind with --var, or prepare a table of each and give both",
            mean.variable.path, instant.variable.path
        )));
    }
    let message = format!(
        "The stamps in {source:?} stand at the end of the intervals that were averaged, so each step is dated by its interval's middle."
    );
    warnings.push(Warning::new("time-bounds", message));
    stamps.seconds = intervals.map(|([a, b], _)| a.midpoint(*b)).collect();
    Ok(())
}

/// Whether `cell_methods` gives time a method, and none but `point`. Several names may share one, as in `time: lat: point`.
fn is_instant(plan: &Plan, clock: &Variable) -> bool {
    let names = ["time", clock.name(), plan.time().map_or("time", |(name, _)| name)];
    let without_comments = String::from_iter(plan.variable.text("cell_methods").split(['(', ')']).step_by(2));
    let (text, mut is_of_time, mut methods) = (without_comments.replace(':', ": "), false, Vec::new());
    for word in text.split_whitespace() {
        match word.strip_suffix(':') {
            Some(name) => is_of_time |= is_among(name, &names),
            None => methods.extend(std::mem::take(&mut is_of_time).then_some(word)),
        }
    }
    !methods.is_empty() && methods.iter().all(|method| is_among(method, &["point", "instantaneous"]))
}
