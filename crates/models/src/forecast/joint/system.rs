//! Equations and hidden drivers, which run forward from any origin.

use super::drivers::{Drivers, components};
use super::sample::{Cycles, Sample};
use crate::cadre::Equations;
use crate::forecast::block::Block;
use crate::forecast::panel::Panel;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{column_scales, columns_in_parallel, take_rows};
use hindcause_series::Standardised;
use rayon::prelude::*;

/// So many origins run together on one thread.
const CHUNK: usize = 32;
/// Values stay within the fitted range, widened on each side by this share of it, so that no equation can run away.
const MARGIN: f64 = 0.5;
/// A forecast counts half when its variable starts this many standard deviations outside the fitted range.
const HALF_TRUSTED: f64 = 0.25;

/// One variable of the equations.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Variable {
    /// Its number in the panel.
    number: usize,
    mean: f64,
    sd: f64,
    /// Its least and greatest standardised value in the fit.
    range: [f64; 2],
    /// The mean of its residuals there.
    intercept: f64,
}

impl Variable {
    fn confined(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        value.max(low - MARGIN * (high - low)).min(high + MARGIN * (high - low))
    }
}

/// Equations with their centred residuals in a sample. Any number of drivers can be fitted to those.
pub(super) struct Residuals {
    equations: Equations,
    variables: Vec<Variable>,
    residuals: Standardised,
    components: Mat<f64>,
}

/// For each variable of some equations: its number in the panel, and its mean and standard deviation.
pub(super) type Scales = Vec<(usize, (f64, f64))>;

impl Sample {
    /// The variables in their own order.
    pub fn scales(&self) -> Scales {
        let bridged = Standardised::from_matrix(self.values.clone(), &self.seams).values;
        column_scales(bridged.as_ref()).into_iter().map(|(mean, sd)| (mean, sd.max(1e-6))).enumerate().collect()
    }

    pub fn standardised(&self, scales: &Scales) -> Standardised {
        let value = |row: usize, at: usize| {
            let (number, (mean, sd)) = scales[at];
            (self.values[(row, number)] - mean) / sd
        };
        Standardised::from_matrix(Mat::from_fn(self.values.nrows(), scales.len(), value), &self.seams)
    }
}

impl Residuals {
    /// For up to `drivers` hidden drivers.
    pub fn new(equations: Equations, scales: &Scales, sample: &Sample, drivers: usize) -> Result<Residuals> {
        let data = sample.standardised(scales);
        let (all, steps) = (Vec::from_iter(0..data.steps()), data.usable_steps(equations.longest_lag()));
        let (mut residuals, mut variables) = (Mat::zeros(data.steps(), scales.len()), Vec::new());
        columns_in_parallel(&mut residuals).for_each(|(at, own)| equations.residuals_into(at, &data, &all, own));
        for (at, &(number, (mean, sd))) in scales.iter().enumerate() {
            let (own, values) = (residuals.col_as_slice_mut(at), data.values.col(at));
            let intercept = steps.iter().map(|&step| own[step]).sum::<f64>() / steps.len().max(1) as f64;
            own.iter_mut().for_each(|residual| *residual -= intercept);
            let range = [values.min(), values.max()].map(Option::unwrap_or_default);
            variables.push(Variable { number, mean, sd, range, intercept });
        }
        let components = match drivers {
            0 => Mat::zeros(scales.len(), 0),
            _ => components(take_rows(residuals.as_ref(), &steps).as_ref(), drivers)?,
        };
        Ok(Residuals { equations, variables, residuals: data.alongside(residuals), components })
    }

    /// With up to so many drivers, which follow so many of their own lags.
    pub fn system(&self, drivers: usize, lags: usize) -> Result<System> {
        let filter = self.components.subcols(0, drivers.min(self.components.ncols())).to_owned();
        let steps = self.residuals.usable_steps(self.equations.longest_lag() + lags);
        let drivers = Drivers::fit(self.residuals.values.as_ref(), filter, &steps, lags)?;
        Ok(System { equations: self.equations.clone(), variables: self.variables.clone(), drivers })
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::forecast) struct System {
    pub(super) equations: Equations,
    variables: Vec<Variable>,
    drivers: Drivers,
}

/// What a system reads.
#[derive(Clone, Copy)]
pub(in crate::forecast) struct Past<'a> {
    pub panel: &'a Panel,
    pub cycles: &'a Cycles<'a>,
    pub lookback: usize,
    pub horizon: usize,
}

/// A system's forecasts of one variable.
#[derive(Clone)]
pub(in crate::forecast) struct Run {
    /// Steps by origins.
    pub values: Mat<f64>,
    /// From 0 to 1 for each origin. A system returns to the means that it was fitted with, which says little of a
    /// variable that has left its range.
    pub trust: Vec<f64>,
}

impl System {
    pub fn drivers(&self) -> usize {
        self.drivers.count()
    }

    pub fn edges(&self) -> usize {
        self.equations.edges()
    }

    /// The forecasts of each variable of the panel. `held` is empty, or has values at which variables are held: for each
    /// variable either an empty matrix, or steps by origins with NaN where it is free.
    pub fn run(&self, past: Past, block: Block, held: &[Mat<f64>]) -> Vec<Run> {
        let origins = block.origins.len();
        let chunks = (0..origins.div_ceil(CHUNK)).into_par_iter().map(|chunk| chunk * CHUNK);
        let chunks: Vec<_> =
            chunks.map(|first| self.run_chunk(past, block, first..origins.min(first + CHUNK), held)).collect();
        let joined = |variable: usize| Run {
            values: Mat::from_fn(past.horizon, origins, |step, at| {
                chunks[at / CHUNK][variable].values[(step, at % CHUNK)]
            }),
            trust: chunks.iter().flat_map(|chunk| &chunk[variable].trust).copied().collect(),
        };
        (0..self.variables.len()).into_par_iter().map(joined).collect()
    }

    /// The rows of one origin, first those that are known and then those that are forecast, follow those of another.
    fn run_chunk(&self, past: Past, block: Block, chunk: std::ops::Range<usize>, held: &[Mat<f64>]) -> Vec<Run> {
        let known = (self.equations.longest_lag() + self.drivers.lags()).max(1);
        let (origins, length) = (&block.origins[chunk.clone()], known + past.horizon);
        let (mut data, trust) = self.history(past, origins, known);
        let rows_at = |row: usize| Vec::from_iter((0..origins.len()).map(|at| at * length + row));
        let mut state = self.drivers.state(origins.len(), |lag| {
            let (rows, mut all) = (rows_at(known - lag), Mat::zeros(origins.len(), self.variables.len()));
            for (index, variable) in self.variables.iter().enumerate() {
                self.equations.residuals_into(index, &data, &rows, all.col_as_slice_mut(index));
                all.col_as_slice_mut(index).iter_mut().for_each(|residual| *residual -= variable.intercept);
            }
            all
        });

        let mut runs = Vec::from_iter(
            trust.into_iter().map(|trust| Run { values: Mat::zeros(past.horizon, origins.len()), trust }),
        );
        let mut residuals = vec![0.0; origins.len()];
        for step in 0..past.horizon {
            let (rows, driven) = (rows_at(known + step), self.drivers.advance(&mut state));
            let usual = past.cycles.at(block.phases, &Vec::from_iter(chunk.clone().map(|at| block.row(step, at))));
            for &index in self.equations.order() {
                let (variable, noise) = (&self.variables[index], self.equations.noise(index));
                let (number, held) = (variable.number, held.get(variable.number).filter(|held| held.nrows() > 0));
                // The value is still zero, so its residual is minus the terms of its equation.
                self.equations.residuals_into(index, &data, &rows, &mut residuals);
                for (at, (&row, residual)) in rows.iter().zip(&residuals).enumerate() {
                    let level = variable.mean + usual[(at, number)];
                    let given = held.map(|held| held[(step, chunk.start + at)]).filter(|given| !given.is_nan());
                    let value = given.map_or_else(
                        || variable.confined(noise * (variable.intercept + driven[(at, index)] - residual)),
                        |given| (given - level) / variable.sd,
                    );
                    data.values[(row, index)] = value;
                    runs[number].values[(step, at)] = level + variable.sd * value;
                }
            }
        }
        runs
    }

    /// The standardised values before each origin, with zeros for its steps; and the trust in each of the panel's
    /// variables. The oldest row that a forecast may read stands in for any before it.
    fn history(&self, past: Past, origins: &[usize], known: usize) -> (Standardised, Vec<Vec<f64>>) {
        let (Past { panel, cycles, .. }, length) = (past, known + past.horizon);
        let lag_within = |origin: usize, lag: usize| lag.min(past.lookback.min(panel.known(origin)) - 1);
        let rows = origins.iter().flat_map(|&origin| (0..known).map(move |lag| origin - 1 - lag_within(origin, lag)));
        let usual = cycles.at(&panel.phases, &Vec::from_iter(rows));
        let mut values = Mat::zeros(origins.len() * length, self.variables.len());
        let (mut window, mut trust) = (vec![0.0; known], vec![Vec::new(); self.variables.len()]);
        for (index, variable) in self.variables.iter().enumerate() {
            for (at, &origin) in origins.iter().enumerate() {
                panel.window(variable.number, origin, &mut window);
                let standardised = |lag: usize| {
                    let departure = window[lag_within(origin, lag)] - usual[(at * known + lag, variable.number)];
                    (departure - variable.mean) / variable.sd
                };
                for lag in 0..known {
                    values[(at * length + known - 1 - lag, index)] = variable.confined(standardised(lag));
                }
                let outside = (variable.range[0] - standardised(0)).max(standardised(0) - variable.range[1]).max(0.0);
                trust[variable.number].push(1.0 / (1.0 + (outside / HALF_TRUSTED).powi(2)));
            }
        }
        (Standardised::from_matrix(values, &[]), trust)
    }

    /// Whether its parts fit together, which those from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_consistent(&self, variables: usize) -> bool {
        let mut numbers = Vec::from_iter(self.variables.iter().map(|variable| variable.number));
        numbers.sort_unstable();
        numbers.into_iter().eq(0..variables)
            && self.equations.is_consistent(variables)
            && self.drivers.is_consistent(variables)
    }
}
