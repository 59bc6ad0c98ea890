//! A series as a forecaster may see it: at any origin, only what was known by then.
//!
//! An origin is the first row that a forecast is for.

use super::cycles::Phases;
use super::root_transform::RootTransform;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_series::{Cadence, Column, Series, Standardised};
use std::borrow::Cow;

/// A break in time of at most this many steps, such as a repeated stamp or a change of clocks, is read across.
const SLIGHT_BREAK: f64 = 12.0;
const OPENING: usize = 8;

#[derive(Clone)]
pub(super) struct Panel {
    data: Standardised,
    /// For each variable and step, the steps since it last had a value; empty if it always has.
    waits: Vec<Vec<u32>>,
    /// For each step, where its unbroken run ends.
    run_ends: Vec<usize>,
    pub phases: Phases,
}

impl Panel {
    /// Breaks of up to `pause` steps, such as the nights between working hours, are read across as slight ones are.
    pub fn new(series: &Series, columns: &[Column], cadence: Option<Cadence>, pause: f64) -> Result<Panel> {
        let seams =
            Vec::from_iter(series.seams().iter().copied().filter(|&seam| !is_slight(series, seam, cadence, pause)));
        let series =
            if seams == series.seams() { Cow::Borrowed(series) } else { Cow::Owned(series.clone().with_seams(seams)?) };
        let (data, mut waits) = (Standardised::new(&series, columns)?, vec![Vec::new(); columns.len()]);
        for &(step, variable) in &data.gaps {
            let waits: &mut Vec<u32> = &mut waits[variable];
            waits.resize(data.steps(), 0);
            waits[step] = 1 + step.checked_sub(1).map_or(0, |before| waits[before]);
        }
        let end = |step: usize| series.seams().get(series.seams().partition_point(|&seam| seam <= step)).copied();
        let run_ends = (0..data.steps()).map(|step| end(step).unwrap_or(data.steps())).collect();
        Ok(Panel { data, waits, run_ends, phases: Phases::of(&series, cadence) })
    }

    /// The same with the values as they are.
    pub fn in_units(series: &Series, columns: &[Column], cadence: Option<Cadence>, pause: f64) -> Result<Panel> {
        let unscaled = columns.iter().map(|column| Column { name: column.name.clone(), mean: 0.0, sd: 1.0 });
        Panel::new(series, &Vec::from_iter(unscaled), cadence, pause)
    }

    /// The root transform that a variable needs, by these rows.
    pub fn root_transform(&self, variable: usize, column: &Column, rows: &[usize]) -> Option<RootTransform> {
        let (values, is_there) = (self.bridged(variable), |row: usize| !self.is_missing(variable, row));
        let rows = rows.iter().copied().filter(|&row| is_there(row));
        let steps = rows.clone().filter(|&row| self.data.history[row] > 0 && is_there(row - 1));
        RootTransform::of(
            column,
            &Vec::from_iter(rows.map(|row| values[row])),
            steps.map(|row| [values[row - 1], values[row]]),
        )
    }

    /// With each variable under its root transform, if it has one.
    pub fn transformed(mut self, root_transforms: &[Option<RootTransform>]) -> Panel {
        for (variable, root_transform) in root_transforms
            .iter()
            .enumerate()
            .filter_map(|(variable, root_transform)| Some((variable, (*root_transform)?)))
        {
            self.data
                .values
                .col_as_slice_mut(variable)
                .iter_mut()
                .for_each(|value| *value = root_transform.apply(*value));
        }
        self
    }

    /// Takes from each value of a variable an amount that depends on its [day](Phases::day).
    pub fn subtract_by_day(&mut self, variable: usize, amount: impl Fn(u16) -> f64) {
        let values = self.data.values.col_as_slice_mut(variable).iter_mut();
        values.enumerate().for_each(|(step, value)| *value -= amount(self.phases.day(step)));
    }

    pub fn steps(&self) -> usize {
        self.data.steps()
    }

    pub fn variables(&self) -> usize {
        self.data.variables()
    }

    pub fn gaps(&self) -> usize {
        self.data.gaps.len()
    }

    /// Where each variable is in the series.
    pub fn positions(&self) -> &[usize] {
        &self.data.positions
    }

    /// The rows of its own run that lie before an origin.
    pub fn known(&self, origin: usize) -> usize {
        self.data.history[origin - 1] + 1
    }

    /// The rows from an origin on that follow on from the row before it.
    pub fn ahead(&self, origin: usize) -> usize {
        self.run_ends[origin - 1] - origin
    }

    /// A variable with its gaps bridged, which uses later values. It is for the targets of a fit.
    pub fn bridged(&self, variable: usize) -> &[f64] {
        self.data.values.col_as_slice(variable)
    }

    pub fn is_missing(&self, variable: usize, step: usize) -> bool {
        self.wait(variable, step) > 0
    }

    fn wait(&self, variable: usize, step: usize) -> usize {
        self.waits[variable].get(step).map_or(0, |&wait| wait as usize)
    }

    /// The latest value by this step, or the mean if its run has had none.
    pub fn latest(&self, variable: usize, step: usize) -> f64 {
        let wait = self.wait(variable, step);
        if wait > self.data.history[step] { 0.0 } else { self.bridged(variable)[step - wait] }
    }

    /// The values before an origin, latest first. A gap is bridged only if it has ended by then. The mean of the rest
    /// stands in for rows before the start of the run.
    pub fn window(&self, variable: usize, origin: usize, window: &mut [f64]) {
        let (known, before) = window.split_at_mut(self.known(origin).min(window.len()));
        known.iter_mut().zip(self.bridged(variable)[..origin].iter().rev()).for_each(|(lag, &value)| *lag = value);
        let open = self.wait(variable, origin - 1).min(known.len());
        known[..open].fill(self.latest(variable, origin - 1));
        if !before.is_empty() {
            before.fill(known.iter().sum::<f64>() / known.len() as f64);
        }
    }

    /// What came after each origin, as steps by origins. It is NaN where a value is missing or lies past a break.
    pub fn actual(&self, variable: usize, origins: &[usize], horizon: usize) -> Mat<f64> {
        let mut actual = Mat::full(horizon, origins.len(), f64::NAN);
        for (at, &origin) in origins.iter().enumerate() {
            let steps = actual.col_as_slice_mut(at).iter_mut().zip(origin..origin + self.ahead(origin));
            steps
                .filter(|&(_, step)| !self.is_missing(variable, step))
                .for_each(|(value, step)| *value = self.bridged(variable)[step]);
        }
        actual
    }

    /// The origins that know at least `known` rows, and whose next `horizon` rows are unbroken.
    pub fn origins(&self, known: usize, horizon: usize) -> impl Iterator<Item = usize> {
        (1..self.steps()).filter(move |&origin| self.known(origin) >= known && self.ahead(origin) >= horizon)
    }

    /// The first few values, by which data that start with the same rows can be told.
    pub fn opening(&self) -> Vec<f64> {
        (0..self.steps().min(OPENING)).map(|step| self.latest(0, step)).collect()
    }
}

fn is_slight(series: &Series, seam: usize, cadence: Option<Cadence>, pause: f64) -> bool {
    let steps = match series.dates().zip(cadence) {
        Some((dates, cadence)) => {
            let [before, after] = [seam - 1, seam].map(|step| dates.steps[step]);
            match cadence {
                // A month counts as six steps, so that the rest of the year around a season is no slip.
                Cadence::Months(step) => 6.0 * (after.months() - before.months() - step) as f64 / step as f64,
                Cadence::Seconds(step) => {
                    (dates.calendar.seconds(after) - dates.calendar.seconds(before)) as f64 / step as f64 - 1.0
                }
            }
        }
        None => {
            let number = |back: usize| {
                seam.checked_sub(back).and_then(|step| series.time(step).parse().ok()).unwrap_or(f64::NAN)
            };
            // Without a jump in the labels, the seam was set for a reason that is not known here.
            Some((number(0) - number(1)) / (number(1) - number(2)) - 1.0)
                .filter(|&steps| steps != 0.0)
                .unwrap_or(f64::NAN)
        }
    };
    (-SLIGHT_BREAK..=SLIGHT_BREAK.max(pause)).contains(&steps) && series.member(seam - 1) == series.member(seam)
}

/// At most `most` of the origins, evenly spread. The jitter keeps them from falling in step with a cycle.
pub(super) fn spread(origins: &[usize], most: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    if origins.len() <= most {
        return origins.to_vec();
    }
    let place = |at: usize| (at as f64 + (at as f64 * GOLDEN).fract()) * origins.len() as f64 / most as f64;
    (0..most).map(|at| origins[place(at) as usize]).collect()
}
