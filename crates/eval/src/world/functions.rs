//! Small functions that the parts of a simulation share.

use hindcause_engine::base::random::Rng;
use hindcause_series::Edge;

pub(super) fn leaky_slope(value: f64) -> f64 {
    if value > 0.0 { 1.0 } else { 0.5 }
}

pub(super) fn leaky(value: f64) -> f64 {
    leaky_slope(value) * value
}

pub(super) fn random_sign(rng: &mut Rng) -> f64 {
    [1.0, -1.0][rng.below(2)]
}

pub(super) fn edge(cause: usize, effect: usize, lag: usize, weight: f64) -> Edge {
    Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: true }
}
