//! From Jacobians at every step to edges.

use faer::Mat;
use hindcause_series::{Ancestry, Constraints, Edge};

/// The mean of a Jacobian over time, and of its absolute value. Its rows are effects, and its columns all causes at
/// lag 0, then all at lag 1, and so on.
pub(super) struct Summary {
    signed: Mat<f64>,
    size: Mat<f64>,
    pub steps: f64,
}

impl Summary {
    pub fn new(n: usize, lags: usize) -> Summary {
        let zeros = Mat::zeros(n, n * (lags + 1));
        Summary { signed: zeros.clone(), size: zeros, steps: 0.0 }
    }

    /// Steps at which the decoder's Jacobian is singular have no graph, and are left out.
    pub fn add(&mut self, jacobian: &[f32], sign_of_row: impl Fn(usize) -> f32) {
        let n = self.size.ncols();
        if jacobian.iter().all(|value| value.is_finite()) {
            self.steps += 1.0;
            for (at, value) in jacobian.iter().enumerate() {
                self.signed[(at / n, at % n)] += f64::from(value * sign_of_row(at / n));
                self.size[(at / n, at % n)] += f64::from(value.abs());
            }
        }
    }

    pub fn mean_size(&self, cause: usize, effect: usize, lag: usize) -> f64 {
        self.size[(effect, lag * self.size.nrows() + cause)] / self.steps
    }

    /// Eq. A46: an allowed entry is an edge when its size exceeds the threshold, or when it is required. A same-step
    /// pair that passes in both directions is one link without a direction. Weights are the means, divided by `unit`
    /// of the effect.
    pub fn edges(&self, constraints: &Constraints, threshold: f64, unit: impl Fn(usize) -> f64) -> Vec<Edge> {
        let (n, width) = self.size.shape();
        let is_required = |cause, effect, lag| constraints.required(effect).contains(&(cause, lag));
        let passes = |cause, effect, lag| {
            constraints.allows(cause, effect, lag)
                && (self.mean_size(cause, effect, lag) > threshold || is_required(cause, effect, lag))
        };
        let edge = |(effect, column): (usize, usize)| {
            let (cause, lag, weight) =
                (column % n, column / n, self.signed[(effect, column)] / self.steps / unit(effect));
            let oriented = lag > 0 || !passes(effect, cause, 0);
            passes(cause, effect, lag).then_some(Edge {
                cause,
                effect,
                lag,
                weight,
                standardised_weight: weight,
                oriented,
            })
        };
        let mut edges = Vec::from_iter((0..n * width).map(|at| (at / width, at % width)).filter_map(edge));

        // The strongest go in first, so a cycle loses its weakest edge. Links go in last, each in the stronger of its
        // directions that closes no cycle; the other would then close one.
        let rank = |edge: &Edge| (is_required(edge.cause, edge.effect, edge.lag), edge.oriented);
        let size = |edge: &Edge| self.mean_size(edge.cause, edge.effect, edge.lag) / unit(edge.effect);
        edges.sort_by(|a, b| rank(b).cmp(&rank(a)).then(size(b).total_cmp(&size(a))));
        let mut ancestry = Ancestry::new(n);
        edges.retain(|edge| edge.lag > 0 || ancestry.try_add(edge.cause, edge.effect));
        edges
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hindcause_series::{Knowledge, NamedEdge};

    fn edges(jacobians: &[[f32; 9]], knowledge: Knowledge) -> Vec<(usize, usize, f64, bool)> {
        let mut summary = Summary::new(3, 0);
        jacobians.iter().for_each(|jacobian| summary.add(jacobian, |_| 1.0));
        let edges = summary.edges(
            &Constraints::new(&knowledge, &["0", "1", "2"].map(String::from), None).unwrap(),
            0.15,
            |_| 1.0,
        );
        edges.iter().map(|edge| (edge.cause, edge.effect, edge.weight, edge.oriented)).collect()
    }

    #[test]
    fn edges_are_entries_whose_mean_size_passes_the_threshold() {
        let jacobians = [
            [0.0, 0.25, 0.0, 0.5, 0.0, 0.0, 0.125, -0.5, 0.0],
            [0.0, 0.25, 0.0, 1.0, 0.0, 0.0, 0.125, 0.25, 0.0],
            [f32::NAN; 9],
        ];
        assert_eq!(edges(&jacobians, Knowledge::default()), [(1, 2, -0.125, true), (0, 1, 0.75, false)]);
        let forbidding = Knowledge { forbidden: vec![NamedEdge::new("0", "1", None)], ..Default::default() };
        assert_eq!(edges(&jacobians, forbidding), [(1, 2, -0.125, true), (1, 0, 0.25, true)]);
    }

    #[test]
    fn a_cycle_loses_its_weakest_edge_that_is_not_required() {
        let cycle = [[0.0, 0.0, 0.25, 1.0, 0.0, 0.0, 0.0, 0.5, 0.0]];
        assert_eq!(edges(&cycle, Knowledge::default()), [(0, 1, 1.0, true), (1, 2, 0.5, true)]);
        let requiring = Knowledge { required: vec![NamedEdge::new("2", "0", None)], ..Default::default() };
        assert_eq!(edges(&cycle, requiring), [(2, 0, 0.25, true), (0, 1, 1.0, true)]);
    }
}
