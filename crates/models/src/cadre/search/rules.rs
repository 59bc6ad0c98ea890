//! What a search may choose among.

use crate::cadre::discrete::Discrete;
use faer::MatRef;
use hindcause_series::Constraints;

/// What a search may choose among.
#[derive(Clone, Copy)]
pub(in crate::cadre) struct Rules<'a> {
    pub variables: usize,
    pub constraints: &'a Constraints,
    pub discrete: &'a Discrete,
    /// The regressors of the trends and cycles that were taken out of the series, with a row for each step.
    pub deterministic: MatRef<'a, f64>,
    /// Those of the constraints, which are slow to count.
    pub most_neighbours: usize,
    /// The longest lag that any fit of these data may use.
    pub lags: usize,
    /// Up to this lag, every column is screened for a nonlinear or varying effect. Beyond it, only parents are.
    pub screened_lags: usize,
    /// Whether weights may depend on the parents,
    pub nonlinear: bool,
    /// and on time and the drivers.
    pub varying: bool,
    /// Whether the rows are steps in time.
    pub in_time: bool,
}

impl Rules<'_> {
    /// The perturbations of the causal order that a thorough search tries.
    pub fn perturbations(&self) -> usize {
        self.variables * 10
    }

    pub fn allows(&self, column: usize, effect: usize) -> bool {
        self.constraints.allows(column % self.variables, effect, column / self.variables)
    }

    /// Whether every required same-step edge runs forward in this order.
    pub fn admits(&self, order: &[usize]) -> bool {
        (0..order.len()).all(|at| order[at..].iter().all(|&later| !self.requires(later, order[at])))
    }

    pub(super) fn requires(&self, column: usize, effect: usize) -> bool {
        self.constraints.required(effect).contains(&(column % self.variables, column / self.variables))
    }
}
