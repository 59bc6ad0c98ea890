//! The structural equations among the observed variables.
//!
//! Parents are numbered as columns of a lagged design: column `lag * variables + v` is variable `v`, `lag` steps ago.

mod basis_term;
mod innovation;

pub(super) use basis_term::{BasisTerm, Kind, Scene};
pub(super) use innovation::{Innovation, InnovationTerm};

use faer::Mat;
use hindcause_engine::linalg::dense::columns_in_parallel;
use hindcause_series::Constraints;
use rayon::prelude::*;

/// One variable as a function of its parents.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Equation {
    /// Columns of the design.
    pub parents: Vec<usize>,
    pub weights: Vec<f64>,
    /// What it has beyond constant weights.
    #[serde(rename = "bends")]
    pub basis_terms: Vec<BasisTerm>,
    /// The innovations that it follows.
    #[serde(default)]
    pub innovations: Vec<InnovationTerm>,
    /// The variance that the parents and the drivers leave.
    pub variance: f64,
}

impl Equation {
    /// With constant weights, and noise of its own.
    pub fn linear(parents: Vec<usize>, weights: Vec<f64>, variance: f64) -> Equation {
        Equation { parents, weights, basis_terms: Vec::new(), innovations: Vec::new(), variance }
    }

    /// The columns whose innovations it follows.
    pub fn followed(&self) -> impl Iterator<Item = usize> + Clone {
        self.innovations.iter().map(|term| term.innovation.column)
    }

    /// Those terms, as weights on columns of the design. A column can occur more than once.
    pub fn innovation_weights(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.innovations.iter().flat_map(InnovationTerm::terms)
    }

    /// The weight of a column's innovation, if it follows that.
    pub fn innovation_weight(&self, column: usize) -> Option<f64> {
        self.innovations.iter().find(|term| term.innovation.column == column).map(|term| term.weight)
    }

    /// Whether it has a term for a column's value or for its innovation.
    pub fn has_term(&self, column: usize) -> bool {
        self.parents.contains(&column) || self.innovation_weight(column).is_some()
    }

    /// Every column of the design that it reads.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.parents.iter().copied().chain(self.innovation_weights().map(|term| term.0))
    }

    /// Leaves out every term of a column. The other weights are then no longer the best.
    pub fn remove(&mut self, column: usize) {
        if let Some(at) = self.parents.iter().position(|&own| own == column) {
            self.parents.remove(at);
            self.weights.remove(at);
        }
        self.basis_terms.retain(|basis_term| !basis_term.kind.parents(basis_term.parent).contains(&column));
        self.innovations.retain(|term| term.innovation.column != column);
    }

    /// The same equation over another design, in which each column has the number that `renumber` gives.
    pub fn renumbered(&self, renumber: impl Fn(usize) -> usize) -> Equation {
        let mut equation = self.clone();
        let mut columns = Vec::from_iter(&mut equation.parents);
        for BasisTerm { parent, kind, .. } in &mut equation.basis_terms {
            columns.push(parent);
            columns.extend(if let Kind::Product(other) = kind { Some(other) } else { None });
        }
        for InnovationTerm { innovation: Innovation { column, past }, .. } in &mut equation.innovations {
            columns.extend(past.iter_mut().map(|term| &mut term.0).chain([column]));
        }
        columns.into_iter().for_each(|column| *column = renumber(*column));
        equation
    }

    /// The linear part of a column's effect.
    pub fn weight(&self, column: usize) -> f64 {
        self.parents.iter().position(|&own| own == column).map_or(0.0, |at| self.weights[at])
    }

    pub fn basis_terms_of(&self, parent: usize) -> impl Iterator<Item = &BasisTerm> {
        self.basis_terms.iter().filter(move |basis_term| basis_term.kind.parents(basis_term.parent).contains(&parent))
    }

    /// The derivative in one parent at each of these steps.
    pub fn slopes(&self, parent: usize, scene: Scene, steps: &[usize]) -> Vec<f64> {
        let mut slopes = vec![0.0; steps.len()];
        self.slopes_into(parent, scene, steps, &mut slopes);
        slopes
    }

    pub fn slopes_into(&self, parent: usize, scene: Scene, steps: &[usize], slopes: &mut [f64]) {
        slopes.fill(self.weight(parent));
        self.basis_terms_of(parent).for_each(|basis_term| basis_term.add_slopes(parent, scene, steps, slopes));
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Structure {
    /// Causes first.
    pub order: Vec<usize>,
    pub equations: Vec<Equation>,
}

impl Structure {
    /// With just the required edges, whose weights are zero.
    pub fn required(variables: usize, constraints: &Constraints) -> Structure {
        let equation = |effect: usize| {
            let mut parents =
                Vec::from_iter(constraints.required(effect).iter().map(|&(cause, lag)| lag * variables + cause));
            parents.sort_unstable();
            let weights = vec![0.0; parents.len()];
            Equation::linear(parents, weights, 1.0)
        };
        Structure::ordered((0..variables).map(equation).collect()).expect("constraints require no cycle")
    }

    /// With an order in which same-step parents come first, unless they form a cycle.
    pub fn ordered(equations: Vec<Equation>) -> Option<Structure> {
        let variables = equations.len();
        let (mut order, mut placed) = (Vec::new(), vec![false; variables]);
        while order.len() < variables {
            let before = order.len();
            for (variable, equation) in equations.iter().enumerate() {
                if !placed[variable] && equation.parents.iter().all(|&parent| parent >= variables || placed[parent]) {
                    placed[variable] = true;
                    order.push(variable);
                }
            }
            if order.len() == before {
                return None;
            }
        }
        Some(Structure { order, equations })
    }

    /// Whether its parts fit together, which those from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_consistent(&self, variables: usize, latents: usize) -> bool {
        let is_whole = |Equation { parents, weights, basis_terms, variance, .. }: &Equation| {
            weights.len() == parents.len()
                && *variance > 0.0
                && basis_terms
                    .iter()
                    .flat_map(|basis_term| basis_term.kind.parents(basis_term.parent))
                    .all(|own| parents.contains(&own))
        };
        let mut sorted = self.order.clone();
        sorted.sort_unstable();
        sorted.into_iter().eq(0..variables)
            && self.equations.len() == variables
            && self.equations.iter().all(is_whole)
            && self.longest_lag() < super::constants::MAX_MOMENTS.isqrt()
            && self.basis_terms().all(|(basis_term, _)| basis_term.weights.len() == basis_term.kind.width(latents))
    }

    pub fn variables(&self) -> usize {
        self.order.len()
    }

    /// Each parent with its child.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> {
        let equations = self.equations.iter().enumerate();
        equations.flat_map(|(effect, equation)| equation.parents.iter().map(move |&parent| (parent, effect)))
    }

    /// Each column whose innovation an equation follows, with that equation's variable.
    pub fn innovation_links(&self) -> impl Iterator<Item = (usize, usize)> {
        let equations = self.equations.iter().enumerate();
        equations.flat_map(|(effect, equation)| equation.followed().map(move |column| (column, effect)))
    }

    /// The pairs of variables whose innovations are correlated.
    pub fn shared_noise(&self) -> impl Iterator<Item = (usize, usize)> {
        self.innovation_links().filter(|&(column, _)| column < self.variables())
    }

    /// Each basis term with the variable whose equation it is in.
    pub fn basis_terms(&self) -> impl Iterator<Item = (&BasisTerm, usize)> {
        let equations = self.equations.iter().enumerate();
        equations.flat_map(|(effect, equation)| equation.basis_terms.iter().map(move |basis_term| (basis_term, effect)))
    }

    /// The order in which `effect` has moved to just before `cause`, and with it any of its ancestors between them.
    pub fn order_reversing(&self, cause: usize, effect: usize) -> Vec<usize> {
        let [first, last] =
            [cause, effect].map(|variable| self.order.iter().take_while(|&&own| own != variable).count());
        let mut moved = vec![effect];
        for &between in self.order[first + 1..last].iter().rev() {
            if moved.iter().any(|&later| self.equations[later].columns().any(|column| column == between)) {
                moved.insert(0, between);
            }
        }
        let rest = self.order[first..].iter().filter(|variable| !moved.contains(variable));
        self.order[..first].iter().chain(&moved).chain(rest).copied().collect()
    }

    pub fn longest_lag(&self) -> usize {
        self.equations.iter().flat_map(Equation::columns).map(|column| column / self.variables()).max().unwrap_or(0)
    }

    /// Each column of the design with its coefficient in `variable` minus its parents' linear effects and its
    /// innovation terms. A column can occur more than once.
    pub fn residual_terms(&self, variable: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let equation = &self.equations[variable];
        let terms =
            equation.parents.iter().copied().zip(equation.weights.iter().copied()).chain(equation.innovation_weights());
        [(variable, 1.0)].into_iter().chain(terms.map(|(column, weight)| (column, -weight)))
    }

    /// Whether all but a fiftieth of its equations have the same terms as the other's.
    pub fn is_like(&self, other: &Structure) -> bool {
        let basis_terms = |equation: &Equation| {
            Vec::from_iter(equation.basis_terms.iter().map(|basis_term| (basis_term.parent, basis_term.kind)))
        };
        let differ = |(a, b): &(&Equation, &Equation)| {
            a.parents != b.parents || basis_terms(a) != basis_terms(b) || a.followed().ne(b.followed())
        };
        self.equations.iter().zip(&other.equations).filter(differ).count() <= self.variables() / 50
    }

    /// Each variable less all the terms of its equation, in units of its noise, as steps by variables. A scene without
    /// drivers leaves in what they modulate.
    pub fn residuals(&self, scene: Scene) -> Mat<f64> {
        let (data, all) = (scene.data, Vec::from_iter(0..scene.data.steps()));
        let mut y = Mat::zeros(data.steps(), data.variables());
        columns_in_parallel(&mut y).for_each(|(variable, sums)| self.residuals_into(variable, scene, &all, sums));
        y
    }

    /// The same for one variable at some steps.
    pub fn residuals_into(&self, variable: usize, scene: Scene, steps: &[usize], sums: &mut [f64]) {
        let (equation, data) = (&self.equations[variable], scene.data);
        let scale = equation.variance.sqrt().recip();
        sums.fill(0.0);
        for (column, weight) in self.residual_terms(variable) {
            sums.iter_mut().zip(data.lagged(column, steps)).for_each(|(sum, value)| *sum += weight * scale * value);
        }
        equation.basis_terms.iter().for_each(|basis_term| basis_term.add_effects(-scale, scene, steps, sums));
    }

    /// The log determinant of the map from a step of the data to its residuals.
    pub fn log_jacobian(&self) -> f64 {
        -0.5 * self.equations.iter().map(|equation| equation.variance.ln()).sum::<f64>()
    }
}
