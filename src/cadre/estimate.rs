//! What an estimator returns, and what its model finds in a series. Variables are standardised and in the problem's
//! order; drivers are in the estimator's own units.

use super::bootstrap::Warm;
use super::search::Inflation;
use super::starts::Origin;
use super::structure::{Kind, Structure};
use super::{paper, structured};
use crate::base::{Error, Result};
use crate::data::{Edge, Standardised};
use crate::linalg::dense::stacked;
use crate::nn::Weights;
use crate::train::Training;
use faer::Mat;
use rayon::prelude::*;
use std::ops::Range;

/// A long series is taken in parts of about this many values, so that memory does not grow with it.
const PART_VALUES: usize = 1 << 18;
/// The steps that a part reads on either side, beyond the lags: more than the networks reach, to settle gaps too.
const MARGIN: usize = 64;

/// Which estimator's networks the weights are for.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    Structured(Structure),
    Paper(paper::Orders),
}

/// What the weight of an edge depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variation {
    /// On the values of the effect's parents: the edge is nonlinear.
    pub parents: bool,
    /// On time.
    pub time: bool,
    /// On the drivers.
    pub drivers: bool,
}

/// An edge as the column of its cause in the lagged design, and its effect.
pub(super) type Link = (usize, usize);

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
        let has = |wanted: fn(Kind) -> bool| structure.equations[effect].bends_of(parent).any(|bend| wanted(bend.kind));
        Variation {
            parents: has(|kind| matches!(kind, Kind::Curve | Kind::Product(_))),
            time: has(|kind| kind == Kind::Drift),
            drivers: has(|kind| kind == Kind::Modulation),
        }
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Estimate {
    pub(super) form: Form,
    pub(super) weights: Weights,
    pub(super) edges: Vec<Edge>,
    /// Of each edge, if the estimator gives them.
    pub(super) probabilities: Vec<f64>,
    /// Terms of the equations that are not reported as edges.
    pub(super) corrections: Vec<Edge>,
    /// For a bootstrap.
    pub(super) warm: Option<Warm>,
    pub(super) latent_edges: Vec<Edge>,
    pub(super) latent_lags: usize,
    pub(super) delay: usize,
    pub(super) inflation: Inflation,
    pub(super) training: Training,
    /// The nonlinear model's score for each number of drivers that it tried.
    pub(super) scores: Vec<(usize, f64)>,
    /// The linear model's.
    pub(super) linear_scores: Vec<(usize, f64)>,
    pub(super) origin: Origin,
    /// Of several starts, the one with the highest is kept.
    pub(super) merit: f64,
}

impl Estimate {
    pub(super) fn new(form: Form) -> Estimate {
        Estimate {
            form,
            weights: Weights::new(),
            edges: Vec::new(),
            probabilities: Vec::new(),
            corrections: Vec::new(),
            warm: None,
            latent_edges: Vec::new(),
            latent_lags: 0,
            delay: 0,
            inflation: Inflation::NONE,
            training: Training::default(),
            scores: Vec::new(),
            linear_scores: Vec::new(),
            origin: Origin::default(),
            merit: 0.0,
        }
    }
}
