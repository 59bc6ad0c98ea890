//! Reads edges, drivers and noise terms from a fitted structure and its networks.

use super::infer::{Inference, infer};
use crate::base::Result;
use crate::cadre::estimate::Link;
use crate::cadre::gaps;
use crate::cadre::structure::{Scene, Structure};
use crate::data::{Edge, Standardised};
use crate::nn::Weights;
use faer::Mat;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// Drivers and gaps are estimated from each other this many times.
pub(super) const GAP_ROUNDS: usize = 4;

/// With weights on standardised variables. Where a weight varies, it is the mean over these steps.
pub(super) fn edges(
    structure: &Structure,
    directed: &BTreeSet<(usize, usize)>,
    scene: Scene,
    steps: &[usize],
) -> Vec<Edge> {
    let edge = |(parent, effect): (usize, usize)| {
        let equation = &structure.equations[effect];
        let steps = if equation.bends_of(parent).next().is_some() { steps } else { &steps[..1] };
        let weight = equation.slopes(parent, scene, steps).iter().sum::<f64>() / steps.len() as f64;
        let (cause, lag) = (parent % structure.variables(), parent / structure.variables());
        Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: directed.contains(&(parent, effect)) }
    };
    structure.links().map(edge).collect()
}

/// The posterior means, and the data with its gaps at their expected values.
fn expect<'a>(
    data: &'a Standardised,
    structure: &Structure,
    weights: &Weights,
) -> Result<(Inference, Cow<'a, Standardised>)> {
    let (mut data, mut inference) = (Cow::Borrowed(data), infer(data, structure, weights, None)?);
    for _ in 0..if data.gaps.is_empty() { 0 } else { GAP_ROUNDS } {
        gaps::draw(data.to_mut(), structure, inference.expectation(), None);
        inference = infer(&data, structure, weights, None)?;
    }
    Ok((inference, data))
}

/// The drivers and the noise terms of a series, each as steps by variables.
pub(in crate::cadre) fn apply(
    data: &Standardised,
    structure: &Structure,
    weights: &Weights,
) -> Result<(Mat<f64>, Mat<f64>)> {
    let (inference, data) = expect(data, structure, weights)?;
    let y = structure.residuals(inference.scene(&data)) - &inference.explained;
    Ok((
        inference.mean,
        Mat::from_fn(y.nrows(), y.ncols(), |step, i| y[(step, i)] * structure.equations[i].variance.sqrt()),
    ))
}

/// As steps by links.
pub(in crate::cadre) fn slopes(
    data: &Standardised,
    structure: &Structure,
    weights: &Weights,
    links: &[Link],
    steps: &[usize],
) -> Result<Mat<f64>> {
    let ((inference, data), mut slopes) = (expect(data, structure, weights)?, Mat::zeros(steps.len(), links.len()));
    for (at, &(parent, effect)) in links.iter().enumerate() {
        slopes.col_as_slice_mut(at).copy_from_slice(&structure.equations[effect].slopes(
            parent,
            inference.scene(&data),
            steps,
        ));
    }
    Ok(slopes)
}
