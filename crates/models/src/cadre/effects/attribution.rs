//! Splitting a variable's departure from its mean into the shocks and drivers that it came from.
//!
//! This is the historical decomposition of a structural autoregression. It runs backward from the departure, so its
//! cost does not depend on the number of sources. A basis term passes credit to its parent by the slope of its secant from
//! the parent's mean, which keeps the sum exact.

use super::UNSTABLE;
use super::period::{steps_in, stretches};
use crate::cadre::model::Model;
use crate::cadre::system::{Paths, System};
use faer::Mat;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning};

/// By default, shocks are traced back this many steps.
const LOOKBACK: usize = 500;

/// A question about why a variable had some value.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct Attribution {
    /// The variable whose departure is explained.
    #[setting(value = "NAME", required)]
    pub variable: String,
    /// When: a date or the label of a row, or a period such as 1997-12:1998-02 for its mean.
    #[setting(value = "TIME", signed, required)]
    pub at: String,
    /// Trace shocks back this many steps.
    #[setting(value = "H", default = "500")]
    pub steps: Option<usize>,
    /// Of several series, take only the one with this label.
    #[setting(value = "LABEL")]
    pub in_series: Option<String>,
}

/// Where a part of a departure came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A hidden driver, by any path.
    Driver,
    /// The shocks of another variable, by any path.
    Shock,
    /// The variable's own shocks.
    Own,
    /// Its trend, cycles and level shifts.
    Calendar,
    /// The state before the steps that were traced, and the offset that nonlinear edges have at their parents' means.
    Baseline,
}

/// One part of a departure.
#[derive(Clone, Debug)]
pub struct Contribution {
    /// What kind of source it has.
    pub source: Source,
    /// The driver or the variable. It is empty for the calendar and the baseline.
    pub name: String,
    /// In the units of the variable that is explained.
    pub amount: f64,
}

/// The answer to an [`Attribution`], in the variable's units.
#[derive(Clone, Debug)]
pub struct Contributions {
    /// The variable's value, or its mean over the period.
    pub value: f64,
    /// Its mean in the fitted data. For a variable with a transform, the mean is taken on that scale.
    pub usual: f64,
    /// They add up to `value - usual`, and the largest in size comes first.
    pub parts: Vec<Contribution>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

impl Attribution {
    /// For `variable` at a time, or over a period.
    pub fn new(variable: &str, at: &str) -> Attribution {
        Attribution { variable: variable.to_owned(), at: at.to_owned(), ..Attribution::default() }
    }

    /// Splits the departure in `series`, which may be the fitted one or new data.
    pub fn split(&self, model: &Model, series: &Series) -> Result<Contributions> {
        let mut period = steps_in(series, &self.at, self.in_series.as_deref())?;
        let system = &System::for_effects(model, series, None)?;
        let target = system.named(&self.variable)?;
        Error::require(!system.is_driver(target), || {
            format!("{:?} is a hidden driver, and only the departure of a column can be split", self.variable)
        })?;
        let recorded = |step: usize| series.row(step)[system.record.positions[target]];
        period.retain(|&step| !recorded(step).is_nan());
        Error::require(!period.is_empty(), || format!("{:?} has no value at {:?}", self.variable, self.at))?;

        let stretches = stretches(series, &period, [self.steps.unwrap_or(LOOKBACK), 0]);
        let length = stretches.iter().map(ExactSizeIterator::len).max().unwrap_or(0);
        let paths = Paths::new(system, &Vec::from_iter(stretches.iter().map(|own| own.start)), length);
        // What one standard deviation of each variable at each row adds to the departure.
        let (mut credits, mut calendar) = (Mat::zeros(paths.origins.len(), system.observed), 0.0);
        let (usual, sd) = (system.usual(target), system.sd(target));
        for (stretch, first) in stretches.into_iter().zip(paths.rows_at(0)) {
            for (step, row) in stretch.zip(first..).filter(|(step, _)| period.binary_search(step).is_ok()) {
                // The parts add up on the fitted scale, and all get the same factor from that to the data's units.
                let scaled = system.calendar[(step, target)] + sd * system.record.values[(step, target)];
                let factor = if scaled.abs() > 1e-9 * sd { (recorded(step) - usual) / scaled } else { 1.0 };
                credits[(row, target)] = sd * factor / period.len() as f64;
                calendar += system.calendar[(step, target)] * factor / period.len() as f64;
            }
        }
        let mut baseline = trace_back(system, &paths, &mut credits)?;

        let credited = |inputs: &Mat<f64>, variable: usize| {
            credits.col(variable).iter().zip(inputs.col(variable).iter()).map(|(a, b)| a * b).sum::<f64>()
        };
        let driven = system.driven(&paths)?;
        let shocks = system.structure.inputs(paths.scene()).subcols(0, system.observed) - &driven.beyond_linear;
        let part = |source, name: &str, amount| Contribution { source, name: name.to_owned(), amount };
        let shock = |variable: usize| {
            part(
                if variable == target { Source::Own } else { Source::Shock },
                system.name(variable),
                credited(&shocks, variable),
            )
        };
        let mut parts = Vec::from_iter(system.in_given_order().into_iter().take(system.observed).map(shock));

        let of_means = |means: &Mat<f64>| (0..system.observed).map(|variable| credited(means, variable)).sum::<f64>();
        let without = |drivers: std::ops::Range<usize>| {
            let mut quiet = paths.clone();
            quiet.data.values.get_mut(.., drivers).fill(0.0);
            system.driven(&quiet).map(|driven| of_means(&driven.means))
        };
        let drivers = system.observed..system.variables();
        let (with_all, with_none) = (of_means(&driven.means), without(drivers.clone())?);
        let alone = drivers.clone().map(|own| Ok(with_all - without(own..own + 1)?)).collect::<Result<Vec<_>>>()?;
        // What the drivers do only together is shared equally among them.
        let together = (with_all - with_none - alone.iter().sum::<f64>()) / alone.len() as f64;
        parts.extend(drivers.zip(alone).map(|(own, alone)| part(Source::Driver, system.name(own), alone + together)));
        baseline += with_none;

        parts.extend([part(Source::Calendar, "", calendar), part(Source::Baseline, "", baseline)]);
        parts.sort_by(|a, b| b.amount.abs().total_cmp(&a.amount.abs()));
        let value = period.iter().map(|&step| recorded(step)).sum::<f64>() / period.len() as f64;
        Ok(Contributions { value, usual, parts, warnings: system.warnings(length)? })
    }
}

/// Passes the credit of each value on to its parents among the columns, from the last step to the first. Each entry of
/// `credits` then is the credit of that equation's input. Returns what goes to no input.
fn trace_back(system: &System, paths: &Paths, credits: &mut Mat<f64>) -> Result<f64> {
    let (structure, variables) = (&system.structure, system.variables());
    let (limit, mut baseline) = (UNSTABLE * credits.norm_l1(), 0.0);
    let mut at_means = paths.clone();
    at_means.data.values.fill(0.0);
    for step in (0..paths.length).rev() {
        for row in paths.rows_at(step) {
            for &variable in structure.order.iter().rev().filter(|&&own| own < system.observed) {
                let (credit, equation) = (credits[(row, variable)], &structure.equations[variable]);
                if credit == 0.0 {
                    continue;
                }
                Error::require(credit.abs() * equation.variance.sqrt() <= limit, || {
                    let (name, back) = (system.name(variable), paths.length - 1 - step);
                    format!(
                        "the model is unstable over the steps asked for: the weight of a shock of {name:?} runs away {back} steps back; ask for fewer steps"
                    )
                })?;
                let value = |column: usize| paths.data.values[(row - column / variables, column % variables)];
                let mut slopes =
                    Vec::from_iter(structure.residual_terms(variable).skip(1).map(|(own, weight)| (own, -weight)));
                for basis_term in &equation.basis_terms {
                    let (mut rise, mut offset) = ([0.0], [0.0]);
                    basis_term.add_effects(1.0, paths.scene(), &[row], &mut rise);
                    basis_term.add_effects(1.0, at_means.scene(), &[row], &mut offset);
                    baseline += credit * offset[0];
                    let parents =
                        basis_term.kind.parents(basis_term.parent).into_iter().filter(|&own| value(own) != 0.0);
                    slopes.extend(parents.map(|own| (own, 0.5 * (rise[0] - offset[0]) / value(own))));
                }
                for (column, slope) in slopes.into_iter().filter(|term| !system.is_driver(term.0)) {
                    match column / variables {
                        lag if lag <= step => credits[(row - lag, column % variables)] += credit * slope,
                        _ => baseline += credit * slope * value(column),
                    }
                }
            }
        }
    }
    Ok(baseline)
}
