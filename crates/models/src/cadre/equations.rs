//! Equations among standardised variables, as a forecast needs them: without drivers, and with nothing to report.

use super::constants::MAX_PARENTS;
use super::search::Partial;
use super::structure::{Equation, Scene, Structure};
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{lagged_rows, moments, solve, with_ridge};
use hindcause_series::Standardised;
use rayon::prelude::*;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Equations(pub(super) Structure);

impl Equations {
    /// No variable has any parent.
    pub fn empty(variables: usize) -> Equations {
        Equations::in_any_order(vec![Equation::linear(Vec::new(), Vec::new(), 1.0); variables])
    }

    /// A sparse vector autoregression, by forward selection. It takes a moment where a search for causes takes minutes,
    /// but its terms only predict. Each pays the penalty of BIC, and one of another variable pays for being picked too.
    pub fn autoregression(data: &Standardised, lags: usize) -> Result<Equations> {
        let (variables, steps) = (data.variables(), data.usable_steps(lags));
        let design = lagged_rows(data.values.as_ref(), &steps, lags);
        let (covariance, rows) = (with_ridge(moments(design.as_ref(), design.as_ref()), 1e-9), steps.len() as f64);
        let lagged = Vec::from_iter(variables..design.ncols());
        let equation = |effect: usize| {
            let rivals = |column: usize| if column % variables == effect { 1 } else { lagged.len() };
            let least = Vec::from_iter(lagged.iter().map(|&column| (rows * rivals(column) as f64).ln() / rows));
            let mut partial = Partial::new(&covariance, &lagged, effect);
            let next = || partial.best(0..lagged.len(), &least).inspect(|&best| partial.take(best));
            let parents = Vec::from_iter(std::iter::from_fn(next).take(MAX_PARENTS).map(|at| lagged[at]));
            let among = Mat::from_fn(parents.len(), parents.len(), |i, j| covariance[(parents[i], parents[j])]);
            let with_effect = Mat::from_fn(parents.len(), 1, |i, _| covariance[(parents[i], effect)]);
            let weights = solve(among.as_ref(), with_effect.as_ref())?.col_as_slice(0).to_vec();
            let explained: f64 = weights.iter().zip(with_effect.col_as_slice(0)).map(|(a, b)| a * b).sum();
            Ok(Equation::linear(parents, weights, (covariance[(effect, effect)] - explained).max(1e-6)))
        };
        Ok(Equations::in_any_order((0..variables).into_par_iter().map(equation).collect::<Result<_>>()?))
    }

    fn in_any_order(equations: Vec<Equation>) -> Equations {
        Equations(Structure { order: (0..equations.len()).collect(), equations })
    }

    /// Without the noise that variables share within a step, which is no effect of one on another.
    pub fn without_shared_noise(mut self) -> Equations {
        let variables = self.0.variables();
        for equation in &mut self.0.equations {
            equation.innovations.retain(|term| term.innovation.column >= variables);
        }
        self
    }

    /// The variables, each after its parents within a step.
    pub fn order(&self) -> &[usize] {
        &self.0.order
    }

    pub fn longest_lag(&self) -> usize {
        self.0.longest_lag()
    }

    /// How many terms read another variable.
    pub fn edges(&self) -> usize {
        self.0.links().filter(|&(parent, effect)| parent % self.0.variables() != effect).count()
    }

    /// The standard deviation of a variable's noise.
    pub fn noise(&self, variable: usize) -> f64 {
        self.0.equations[variable].variance.sqrt()
    }

    /// A variable less all the terms of its equation at some steps, in units of its [noise](Equations::noise).
    pub fn residuals_into(&self, variable: usize, data: &Standardised, steps: &[usize], residuals: &mut [f64]) {
        self.0.residuals_into(variable, Scene::without_drivers(data), steps, residuals);
    }

    /// Whether its parts fit together, which those from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_consistent(&self, variables: usize) -> bool {
        self.0.is_consistent(variables, 0)
    }
}
