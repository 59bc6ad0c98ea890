//! Reads edges, drivers and noise terms from a fitted structure and its networks.

use super::infer::{Inference, infer};
use crate::cadre::constants::GAP_ROUNDS;
use crate::cadre::estimate::Link;
use crate::cadre::gaps;
use crate::cadre::structure::{Scene, Structure};
use faer::{Col, Mat};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::nn::Weights;
use hindcause_series::{Edge, Standardised};
use std::borrow::Cow;
use std::collections::BTreeSet;

/// With weights on standardised variables. Where a weight varies, it is the mean over these steps.
pub(super) fn edges(
    structure: &Structure,
    directed: &BTreeSet<(usize, usize)>,
    scene: Scene,
    steps: &[usize],
) -> Vec<Edge> {
    let edge = |(parent, effect): (usize, usize)| {
        let equation = &structure.equations[effect];
        let steps = if equation.basis_terms_of(parent).next().is_some() { steps } else { &steps[..1] };
        let weight = equation.slopes(parent, scene, steps).iter().sum::<f64>() / steps.len() as f64;
        let (cause, lag) = (parent % structure.variables(), parent / structure.variables());
        Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: directed.contains(&(parent, effect)) }
    };
    // Where an equation reads both a value and its innovation, the value's edge stands for the two.
    let by_innovation = structure.equations.iter().enumerate().flat_map(|(effect, equation)| {
        let terms = equation.innovations.iter().filter(|term| !equation.parents.contains(&term.innovation.column));
        terms.map(move |term| {
            let (column, weight) = (term.innovation.column, term.weight);
            let (cause, lag) = (column % structure.variables(), column / structure.variables());
            Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: lag > 0 }
        })
    });
    structure.links().map(edge).chain(by_innovation).collect()
}

/// The data with its gaps at their expected values, and what the networks say about them. The drivers are drawn if
/// there is an `rng`.
pub(in crate::cadre) fn completed<'a>(
    data: &'a Standardised,
    structure: &Structure,
    weights: &Weights,
    rng: Option<Rng>,
) -> Result<(Inference, Cow<'a, Standardised>)> {
    let (mut data, mut inference) = (Cow::Borrowed(data), infer(data, structure, weights, None)?);
    for _ in 0..if data.gaps.is_empty() { 0 } else { GAP_ROUNDS } {
        gaps::draw(data.to_mut(), structure, inference.expectation(), None);
        inference = infer(&data, structure, weights, None)?;
    }
    if rng.is_some() {
        inference = infer(&data, structure, weights, rng)?;
    }
    Ok((inference, data))
}

/// The drivers and the noise terms of a series, each as steps by variables.
pub(in crate::cadre) fn apply(
    data: &Standardised,
    structure: &Structure,
    weights: &Weights,
) -> Result<(Mat<f64>, Mat<f64>)> {
    let (inference, data) = completed(data, structure, weights, None)?;
    let sd = Col::from_fn(data.variables(), |variable| structure.equations[variable].variance.sqrt());
    let mut noise = (structure.residuals(inference.scene(&data)) - &inference.explained) * sd.as_diagonal();
    if structure.shared_noise().next().is_some() {
        add_shared_noise(&mut noise, &data, structure, &inference.explained * sd.as_diagonal());
    }
    Ok((inference.mean, noise))
}

/// A noise term includes what it shares with others, but not what the drivers put into their innovations. `driven`
/// starts as the drivers' part in each equation, and becomes their part in each innovation.
fn add_shared_noise(noise: &mut Mat<f64>, data: &Standardised, structure: &Structure, mut driven: Mat<f64>) {
    let steps = Vec::from_iter(0..data.steps());
    for &variable in &structure.order {
        let equation = &structure.equations[variable];
        for shared in equation.innovations.iter().filter(|term| term.innovation.column < data.variables()) {
            for (column, weight) in shared.terms() {
                let values = data.lagged(column, &steps);
                noise.col_mut(variable).iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            }
            let other = shared.innovation.column;
            steps.iter().for_each(|&step| noise[(step, variable)] -= shared.weight * driven[(step, other)]);
        }
        for (cause, negated) in structure.residual_terms(variable).skip(1).filter(|term| term.0 < data.variables()) {
            steps.iter().for_each(|&step| driven[(step, variable)] -= negated * driven[(step, cause)]);
        }
    }
}

/// As steps by links.
pub(in crate::cadre) fn slopes(
    data: &Standardised,
    structure: &Structure,
    weights: &Weights,
    links: &[Link],
    steps: &[usize],
) -> Result<Mat<f64>> {
    let ((inference, data), mut slopes) =
        (completed(data, structure, weights, None)?, Mat::zeros(steps.len(), links.len()));
    for (at, &(parent, effect)) in links.iter().enumerate() {
        slopes.col_as_slice_mut(at).copy_from_slice(&structure.equations[effect].slopes(
            parent,
            inference.scene(&data),
            steps,
        ));
    }
    Ok(slopes)
}
