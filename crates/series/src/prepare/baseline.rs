//! The cycle and the trend of each variable: fitted to some data, and subtracted from any.

use super::Preparation;
use super::cycle::{Clock, Cycle};
use super::regression::regress;
use crate::{Series, Warning, list_names};
use hindcause_engine::base::{Error, Result};
use std::collections::BTreeMap;

/// What is left of a value is rounding error if it is below this share of the baseline's size.
const ROUNDING: f64 = 1e-13;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Curve {
    /// For each step of the clock.
    slope: f64,
    /// The terms of one slot of the cycle after another. A slot that had too few values has none.
    terms: Vec<Option<f64>>,
}

/// The mean cycle and the linear trend of each variable, by name.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Baseline {
    clock: Clock,
    cycle: Cycle,
    curves: BTreeMap<String, Curve>,
}

impl Baseline {
    /// Fits what `preparation` asks to remove from `series`: the trend, by least squares together with the cycle, and
    /// the cycle around that trend. If `base` is not empty, the cycle comes from those series instead, which hold the
    /// same variables between them. All members share one baseline.
    pub fn fit(series: &Series, base: &[Series], preparation: &Preparation) -> Result<Baseline> {
        let base = if base.is_empty() { std::slice::from_ref(series) } else { base };
        Error::require(series.steps() > 1 && base[0].steps() > 0, || {
            "--anomalies and --detrend need more than one row".into()
        })?;
        let clock = Clock::of(series);
        let cycle = match preparation.period {
            _ if !preparation.anomalies => Cycle::Flat,
            Some(period) => Cycle::Steps(period),
            None => Cycle::of(&base[0], clock)?,
        };
        let times = clock.times(series)?;
        if preparation.base.is_none() {
            require_repeats(series, &times, cycle)?;
        }
        Error::require(cycle.slots() <= base[0].steps() || preparation.period.is_none(), || {
            "the base period is shorter than one cycle".into()
        })?;

        let mut trends = vec![[0.0; 2]; series.names().len()];
        if preparation.detrend {
            regress(series, &times, cycle, |_, variable, fit| {
                trends[variable] = [0, 1].map(|at| trends[variable][at] + fit.trend[at])
            })?;
        }
        // Two steps of time leave a square of a half; less is rounding error.
        let curve = |[product, square]: [f64; 2]| Curve {
            slope: if square > 0.1 { product / square } else { 0.0 },
            terms: vec![None; cycle.slots() * cycle.terms()],
        };
        let mut curves = BTreeMap::from_iter(series.names().iter().cloned().zip(trends.into_iter().map(curve)));
        for part in base {
            cycle.require_covered(series, part)?;
            regress(part, &clock.times(part)?, cycle, |slot, variable, fit| {
                if let Some(Curve { slope, terms }) = curves.get_mut(&part.names()[variable]) {
                    for (at, term) in terms[slot * cycle.terms()..][..cycle.terms()].iter_mut().enumerate() {
                        *term = Some(fit.of_values[at] - *slope * fit.of_time[at]);
                    }
                }
            })?;
        }
        let is_finite = |curve: &Curve| curve.terms.iter().flatten().all(|term| term.is_finite());
        match curves.iter().find(|(_, curve)| !is_finite(curve)) {
            Some((name, _)) => Err(Error::Input(format!("the values of {name:?} are too large to add up"))),
            None => Ok(Baseline { clock, cycle, curves }),
        }
    }

    /// Takes it from a series with any of the fitted variables, at any times. A value whose place in the cycle has no
    /// baseline becomes missing, with a warning.
    pub fn subtract(&self, mut series: Series, warnings: &mut Vec<Warning>) -> Result<Series> {
        let (times, terms) = (self.clock.times(&series)?, self.cycle.terms());
        let curve = |name: &String| {
            let curve = self.curves.get(name).filter(|curve| curve.terms.len() == self.cycle.slots() * terms);
            let curve = curve.ok_or_else(|| Error::Input(format!("no cycle or trend was fitted for {name:?}")))?;
            Ok((curve, curve.terms.iter().flatten().fold(0.0, |largest, term| term.abs().max(largest))))
        };
        let curves = series.names().iter().map(curve).collect::<Result<Vec<_>>>()?;
        let timing = series.alongside(Vec::new(), |_, _| 0.0);
        let (mut factors, mut has_lost) = (vec![0.0; terms], vec![false; curves.len()]);
        for ((step, row), time) in series.rows_mut().enumerate().zip(times) {
            let slot = self.cycle.place(&timing, step, time, &mut factors);
            for ((value, (curve, size)), has_lost) in row.iter_mut().zip(&curves).zip(&mut has_lost) {
                let cycle = curve.terms[slot * terms..].iter().zip(&factors);
                let cycle: f64 = cycle.map(|(term, factor)| term.unwrap_or(f64::NAN) * factor).sum();
                *has_lost |= cycle.is_nan() && !value.is_nan();
                let left = *value - cycle - curve.slope * time;
                *value = if left.abs() <= ROUNDING * (size + value.abs()) { 0.0 } else { left };
            }
        }
        let lost = Vec::from_iter(series.names().iter().zip(has_lost).filter_map(|(name, lost)| lost.then_some(name)));
        if !lost.is_empty() {
            let message = format!(
                "The base period has too few values for some or all of the cycle of {}, so their anomalies are missing there.",
                list_names(&lost)
            );
            warnings.push(Warning::new("no-baseline", message));
        }
        Ok(series)
    }

    /// Its own values, for the variables and at the times of a series.
    pub fn at(&self, series: &Series) -> Result<Series> {
        let mut values = self.subtract(series.alongside(series.names().to_vec(), |_, _| 0.0), &mut Vec::new())?;
        values.rows_mut().flatten().for_each(|value| *value = -*value);
        Ok(values)
    }

    /// Whether time is told by the numbers of the rows, for want of dates.
    pub fn counts_rows(&self) -> bool {
        matches!(self.clock, Clock::Numbers { .. })
    }

    /// A warning if it counts rows, and later data may not have been numbered on.
    #[doc(hidden)]
    pub fn doubt_numbering(&self, series: &Series) -> Option<Warning> {
        let message = "The fit's cycle or trend goes by the numbers of the rows, and these data were taken to start at 0. If they come later, number them in a column named time.";
        (self.counts_rows() && series.time(0) == "0").then(|| Warning::new("rows-counted", message.into()))
    }

    pub(super) fn describe_cycle(&self) -> String {
        self.cycle.describe()
    }
}

/// A cycle that the data go through only once would leave nothing of them.
fn require_repeats(series: &Series, times: &[f64], cycle: Cycle) -> Result<()> {
    let mut factors = vec![0.0; cycle.terms()];
    let mut slots =
        Vec::from_iter((0..series.steps()).map(|step| cycle.place(series, step, times[step], &mut factors)));
    slots.sort_unstable();
    slots.dedup();
    let needed = 2 * slots.len() * cycle.terms();
    Error::require(series.steps() >= needed, || {
        format!("anomalies need at least two whole cycles, or {needed} rows, and the data have {}", series.steps())
    })
}
