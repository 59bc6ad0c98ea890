//! Reads drivers, noise terms and slopes from a series, with either estimator's networks.

use super::estimate::{Form, Link, Variation};
use super::structure::Kind;
use super::{paper, structured};
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_engine::linalg::dense::stacked;
use hindcause_engine::nn::Weights;
use hindcause_series::Standardised;
use rayon::prelude::*;
use std::ops::Range;

/// A long series is taken in parts of about this many values, so that memory does not grow with it.
const PART_VALUES: usize = 1 << 18;
/// The steps that a part reads on either side, beyond the lags: more than the networks reach, to settle gaps too.
const MARGIN: usize = 64;

/// The networks that a fit left always make a valid graph.
pub(super) fn blaming_the_model(error: Error) -> Error {
    match error {
        Error::Graph(cause) => Error::Input(format!("the model is damaged: {cause}")),
        other => other,
    }
}

impl Form {
    fn margin(&self) -> usize {
        match self {
            Form::Structured(structure) => MARGIN + structure.longest_lag(),
            Form::Paper(orders) => orders.reach(),
        }
    }

    /// The runs of steps that are taken at a time.
    pub fn parts(&self, data: &Standardised) -> Vec<Range<usize>> {
        let length = (PART_VALUES / data.variables()).max(16 * self.margin().max(MARGIN));
        (0..data.steps()).step_by(length).map(|start| start..data.steps().min(start + length)).collect()
    }

    /// The drivers and the noise terms of one part, each as steps by variables.
    pub fn apply(&self, weights: &Weights, data: &Standardised, steps: &Range<usize>) -> Result<[Mat<f64>; 2]> {
        let (part, first) = data.around(steps, self.margin());
        let found = match self {
            Form::Structured(structure) => structured::apply(&part, structure, weights),
            Form::Paper(orders) => paper::apply(&part, *orders, weights),
        };
        Ok(<[_; 2]>::from(found.map_err(blaming_the_model)?)
            .map(|all| all.subrows(steps.start - first, steps.len()).to_owned()))
    }

    /// The Jacobian of the structural equations at steps that rise, as steps by links.
    pub fn slopes(&self, weights: &Weights, data: &Standardised, links: &[Link], steps: &[usize]) -> Result<Mat<f64>> {
        let of_part = |part: &Range<usize>| {
            let [start, end] = [part.start, part.end].map(|bound| steps.partition_point(|&step| step < bound));
            if links.is_empty() || start == end {
                return Ok(Mat::zeros(end - start, links.len()));
            }
            let (part, first) = data.around(&(steps[start]..steps[end - 1] + 1), self.margin());
            let steps = Vec::from_iter(steps[start..end].iter().map(|step| step - first));
            match self {
                Form::Structured(structure) => structured::slopes(&part, structure, weights, links, &steps),
                Form::Paper(orders) => paper::slopes(&part, *orders, weights, links, &steps),
            }
        };
        Ok(stacked(&self.parts(data).par_iter().map(of_part).collect::<Result<Vec<_>>>().map_err(blaming_the_model)?))
    }

    pub fn variation(&self, (parent, effect): Link) -> Variation {
        let Form::Structured(structure) = self else { return Variation { parents: true, time: false, drivers: true } };
        let has = |wanted: fn(Kind) -> bool| {
            structure.equations[effect].basis_terms_of(parent).any(|basis_term| wanted(basis_term.kind))
        };
        Variation {
            parents: has(|kind| matches!(kind, Kind::Curve | Kind::Product(_))),
            time: has(|kind| kind == Kind::Drift),
            drivers: has(|kind| kind == Kind::Modulation),
        }
    }
}
