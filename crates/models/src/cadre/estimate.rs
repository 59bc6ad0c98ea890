//! What an estimator returns. Variables are standardised and in the problem's order, and
//! drivers are in the estimator's own units.

use super::field;
use super::search::Inflation;
use super::settings::Orders;
use super::structure::Structure;
use hindcause_engine::base::random::Rng;
use hindcause_engine::nn::Weights;
use hindcause_engine::train::Training;
use hindcause_series::Edge;

/// Which estimator's networks the weights are for.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    Structured(Structure),
    Paper(Orders),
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

/// The state of a fit from which its replicates start.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Warm {
    pub form: Form,
    pub weights: Weights,
    /// How many earlier steps a resampled one needs.
    pub lags: usize,
    pub latent_lags: usize,
    /// Its draws of any gaps.
    pub gaps: Vec<f64>,
    /// Each replicate takes one split of this.
    pub rng: Rng,
}

impl Warm {
    pub fn new(form: Form, weights: Weights, lags: usize, rng: Rng) -> Warm {
        Warm { form, weights, lags, latent_lags: 0, gaps: Vec::new(), rng }
    }
}

/// What tells how the problem of one start was posed.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Origin {
    pub start: usize,
    /// The longest lag, which the linear fits may extend.
    pub lags: usize,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Estimate {
    pub(super) form: Form,
    pub(super) weights: Weights,
    pub(super) edges: Vec<Edge>,
    /// Of each edge, if the estimator gives them.
    pub(super) probabilities: Vec<f64>,
    /// See [`Fit::corrections`](super::Fit::corrections).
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
    /// If the variables were fitted as a field.
    pub(super) field: Option<field::Summary>,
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
            field: None,
            origin: Origin::default(),
            merit: 0.0,
        }
    }
}
