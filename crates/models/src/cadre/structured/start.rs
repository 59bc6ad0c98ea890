//! Sets the networks to the linear model, so that training has only to add what is nonlinear.

use super::network::{self, Shapes};
use crate::cadre::linear::Dynamics;
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::{column_scales, lagged_rows, moments, regress, standardised, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use hindcause_engine::nn::{Array, Weights};

/// `z` is the linear model's estimate of the drivers, and `y` has the residuals of its structure.
pub(super) fn weights(
    y: MatRef<f64>,
    z: MatRef<f64>,
    shapes: Shapes,
    latent_lags: usize,
    rng: &mut Rng,
) -> Result<Weights> {
    let (k, context, z) = (shapes.latents, shapes.context(), standardised(z));
    let mut weights = network::initial_weights(y.ncols(), shapes, latent_lags, rng);
    rescale_inputs(&mut weights, y);
    let scaled = Mat::from_fn(y.nrows(), y.ncols(), |t, i| y[(t, i)] * weights["frame.scale"].at([0, i, 0]));
    let from = |first: usize| Vec::from_iter(first..y.nrows());
    let delayed = lagged_rows(z.as_ref(), &from(0), shapes.delay);
    let per_frame = regress(scaled.as_ref(), delayed.as_ref(), 1e-2)?;
    // The design has the latest step first, and the network the earliest.
    let frames = lagged_rows(scaled.times(&per_frame).as_ref(), &from(2 * context), 2 * context);
    let smoothing = regress(frames.as_ref(), z.subrows(context, frames.nrows()), 1e-3)?;
    let loadings = regress(delayed.as_ref(), y, 1e-3)?;
    let history = lagged_rows(z.as_ref(), &from(latent_lags), latent_lags);
    let slopes = regress(history.subcols(k, k * latent_lags), history.subcols(0, k), 1e-3)?;
    // Draws are noisier than these smoothed means.
    let noisier = with_ridge(moments(history.as_ref(), history.as_ref()), 0.02);
    let Dynamics(white) = Dynamics::fit(noisier.as_ref(), k, latent_lags)?;

    add(&mut weights, "frame.linear", |i, j| per_frame[(j, i)]);
    add(&mut weights, "posterior.linear", |i, j| {
        let (lag, number) = (2 * context - j / shapes.summary(), j % shapes.summary());
        if number < shapes.delayed() { smoothing[(lag * shapes.delayed() + number, i)] } else { 0.0 }
    });
    add(&mut weights, "decoder.linear", |i, j| loadings[(j, i)]);
    add(&mut weights, "prior.linear", |i, j| slopes[(j, i)]);
    add(&mut weights, "prior.mixing", |i, j| white[0][(i, j)] - f64::from(i == j));
    Ok(weights)
}

/// Moves the decoder by what its `features` explain of a `change` of the residuals.
pub(super) fn shift_decoder(weights: &mut Weights, features: MatRef<f64>, change: MatRef<f64>) -> Result<()> {
    let (shift, delayed) = (regress(features, change, 1e-3)?, weights["decoder.linear"].shape[2]);
    add(weights, "decoder.linear", |i, j| shift[(j, i)]);
    add(weights, "decoder.w1", |i, j| if i < change.ncols() { shift[(delayed + j, i)] } else { 0.0 });
    add(weights, "decoder.b1", |i, _| if i < change.ncols() { shift[(shift.nrows() - 1, i)] } else { 0.0 });
    Ok(())
}

pub(super) fn rescale_inputs(weights: &mut Weights, y: MatRef<f64>) {
    let scales = column_scales(y);
    weights
        .insert("frame.scale".into(), Array::from_fn([1, scales.len(), 1], |[_, i, _]| scales[i].1.max(1.0).recip()));
}

/// Adds to each entry of a weight of one group.
fn add(weights: &mut Weights, name: &str, change: impl Fn(usize, usize) -> f64) {
    let old = &weights[name];
    let new = Array::from_fn(old.shape, |index| old.at(index) + change(index[1], index[2]));
    weights.insert(name.to_owned(), new);
}
