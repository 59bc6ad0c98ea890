//! What an estimator returns, and what its model finds in a series. Variables are standardised and in the problem's
//! order; drivers are in the estimator's own units.

use super::search::Inflation;
use super::structure::{Kind, Structure};
use super::{paper, structured};
use crate::base::Result;
use crate::data::{Edge, Standardised};
use crate::nn::Weights;
use crate::train::Training;
use faer::Mat;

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

impl Form {
    /// The drivers and the noise terms, each as steps by variables.
    pub fn apply(&self, weights: &Weights, data: &Standardised) -> Result<(Mat<f64>, Mat<f64>)> {
        match self {
            Form::Structured(structure) => structured::apply(data, structure, weights),
            Form::Paper(orders) => paper::apply(data, *orders, weights),
        }
    }

    /// The Jacobian of the structural equations, as steps by links.
    pub fn slopes(&self, weights: &Weights, data: &Standardised, links: &[Link], steps: &[usize]) -> Result<Mat<f64>> {
        match self {
            _ if links.is_empty() => Ok(Mat::zeros(steps.len(), 0)),
            Form::Structured(structure) => structured::slopes(data, structure, weights, links, steps),
            Form::Paper(orders) => paper::slopes(data, *orders, weights, links, steps),
        }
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

pub(super) struct Estimate {
    pub form: Form,
    pub weights: Weights,
    pub edges: Vec<Edge>,
    /// Terms of the equations that are not reported as edges.
    pub corrections: Vec<Edge>,
    /// The edges of each bootstrap replicate.
    pub replicates: Vec<Vec<Edge>>,
    pub latent_edges: Vec<Edge>,
    pub latent_lags: usize,
    pub delay: usize,
    pub inflation: Inflation,
    pub training: Training,
    /// The nonlinear model's score for each number of drivers that it tried.
    pub scores: Vec<(usize, f64)>,
}

impl Estimate {
    pub fn new(form: Form) -> Estimate {
        Estimate {
            form,
            weights: Weights::new(),
            edges: Vec::new(),
            corrections: Vec::new(),
            replicates: Vec::new(),
            latent_edges: Vec::new(),
            latent_lags: 0,
            delay: 0,
            inflation: Inflation::NONE,
            training: Training::default(),
            scores: Vec::new(),
        }
    }
}
