//! The network with which models of format 3 correct their linear forecast. No fit makes one, but stored models must
//! give what they gave.

mod causes;
mod inputs;

pub(super) use causes::Causes;
pub(super) use inputs::Inputs;

use super::features::{Habits, Windows};
use faer::Mat;
use hindcause_engine::nn::{Activation, Mlp, Weights};

const NETWORK: &str = "network";
/// Each variable's own inputs to the network.
const IDENTITIES: &str = "identities";
const IDENTITY: usize = 16;

/// The network's corrections to the `linear` forecasts of a variable, as steps by origins.
pub(super) fn corrections(
    weights: &Weights,
    inputs: &Inputs,
    (variable, habits): (usize, &Habits),
    (origins, windows): (&[usize], &Windows),
    linear: &Mat<f64>,
) -> Mat<f64> {
    let (own, identities) = (inputs.at(variable, origins, windows, linear), &weights[IDENTITIES]);
    let identity = Mat::from_fn(IDENTITY, origins.len(), |row, _| identities.at([0, row, variable]) as f32);
    let values = Mlp::evaluate(weights, NETWORK, Activation::Leaky(0.0), faer::concat![[own], [identity]]);
    let between = inputs.steps.interpolation();
    Mat::from_fn(between.len(), origins.len(), |step, at| {
        let (bins, share) = between[step];
        let [first, second] = bins.map(|bin| f64::from(values[(bin, at)]));
        (first + share * (second - first)) * windows.scales[at].min(habits.wild)
    })
}

/// Whether the weights are those of a network with these numbers of inputs and outputs.
#[cfg(feature = "files")]
pub(super) fn weights_fit(weights: &Weights, [inputs, outputs]: [usize; 2], variables: usize) -> bool {
    const WIDTH: usize = 128;
    let has = |name: &str, rows, columns| weights.get(name).is_some_and(|own| own.shape == [1, rows, columns]);
    let mut layers = [(WIDTH, inputs + IDENTITY), (WIDTH, WIDTH), (outputs, WIDTH)].into_iter().enumerate();
    weights.len() == 2 * layers.len() + 1
        && has(IDENTITIES, IDENTITY, variables)
        && layers.all(|(layer, (rows, columns))| {
            has(&format!("{NETWORK}.w{layer}"), rows, columns) && has(&format!("{NETWORK}.b{layer}"), rows, 1)
        })
}
