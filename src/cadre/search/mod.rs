//! Finds a sparse linear structural model by searching over causal orders.
//!
//! Variables are numbered as columns of a lagged design: column `lag * variables + v` is variable `v`, `lag` steps ago.
//! An order fixes which same-step columns may be a variable's parents, so every result is acyclic.

mod evidence;
mod family;
mod order;
mod orient;
mod regimes;
mod select;

pub(super) use evidence::Evidence;
pub(super) use family::MAX_PARENTS;
pub(super) use orient::edges;
pub(super) use regimes::regimes;

use crate::base::random::Rng;
use family::Family;
use rayon::prelude::*;

/// One variable as a function of its parents.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Equation {
    /// Columns of the design.
    pub parents: Vec<usize>,
    pub weights: Vec<f64>,
    /// The variance that the parents and the drivers leave.
    pub variance: f64,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Structure {
    /// Causes first.
    pub order: Vec<usize>,
    pub equations: Vec<Equation>,
}

impl Structure {
    pub fn empty(variables: usize) -> Structure {
        let equation = Equation { parents: Vec::new(), weights: Vec::new(), variance: 1.0 };
        Structure { order: (0..variables).collect(), equations: vec![equation; variables] }
    }

    pub fn parent_count(&self) -> usize {
        self.equations.iter().map(|equation| equation.parents.len()).sum()
    }

    pub fn longest_lag(&self) -> usize {
        self.equations.iter().flat_map(|equation| &equation.parents).max().map_or(0, |column| column / self.order.len())
    }

    /// Each column of the design with its coefficient in `variable` minus its parents' effects.
    pub fn residual_terms(&self, variable: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let Equation { parents, weights, .. } = &self.equations[variable];
        [(variable, 1.0)].into_iter().chain(parents.iter().zip(weights).map(|(&parent, &weight)| (parent, -weight)))
    }

    pub fn has_parents_of(&self, other: &Structure) -> bool {
        self.equations.iter().zip(&other.equations).all(|(a, b)| a.parents == b.parents)
    }

    /// The same parents, with the weights that this evidence gives them.
    pub fn refit(&self, evidence: &Evidence) -> Structure {
        let equation =
            |(variable, old): (usize, &Equation)| Family::new(evidence, variable, old.parents.clone()).full_equation();
        Structure { order: self.order.clone(), equations: self.equations.iter().enumerate().map(equation).collect() }
    }

    /// The best structure found from this one, trying `shakes` perturbations of the order for each variable.
    pub fn search(&self, evidence: &Evidence, shakes: usize, rng: &mut Rng) -> Structure {
        let variables = self.order.len();
        let family = |variable| {
            Family::new(
                evidence,
                variable,
                select::candidates(evidence, variables, variable, &self.equations[variable].parents),
            )
        };
        order::search((0..variables).into_par_iter().map(family).collect(), self.order.clone(), shakes * variables, rng)
    }
}
