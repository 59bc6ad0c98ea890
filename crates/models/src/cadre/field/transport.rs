//! From the weights of each cell's neighbours to its velocity, its mixing and its arrows.

use super::constants::{
    FALSE_DISCOVERY_RATE, MOST_MIXING, ONE_SIDED, PERIODS, PRIOR_ITERATIONS, PRIOR_WIDTHS, PROBABLE, STILL_CELLS,
};
use super::mesh::Cell;
use super::pooling::{Fits, Pooled};
use hindcause_series::Position;
use std::array::from_fn;

/// How anomalies move and spread at one cell of a grid.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Transport {
    /// The cell, as a position in the names of [`Model::graph`](crate::cadre::Model::graph).
    pub variable: usize,
    /// The middle of the cell.
    pub position: Position,
    /// Eastward and northward, in km a step.
    pub velocity: [f64; 2],
    /// The standard error of each part of the velocity.
    pub error: [f64; 2],
    /// The diffusivity, in km² a step. Measurement noise and time averages add to it.
    pub mixing: f64,
    /// The probability of so clear a velocity where nothing moves.
    pub p_value: f64,
    /// Whether the velocity differs from zero, with a false discovery rate of 5% among the cells of its field.
    pub significant: bool,
}

/// What the neighbours of one cell do to it.
pub(super) struct Stencil {
    /// On each side.
    pub weights: [f64; 4],
    /// For each side that has an arrow into the cell, its probability.
    pub arrows: [Option<f64>; 4],
    pub transport: Transport,
}

/// The flow along a row and along a column, in cells a step: the weight of the cell behind less that of the one ahead.
fn flow(weights: [f64; 4]) -> [f64; 2] {
    [weights[0] - weights[1], weights[2] - weights[3]]
}

/// Two numbers from all periods, and their standard errors by the jackknife.
fn jackknife(replicate: impl Fn(usize) -> [f64; 2]) -> [[f64; 2]; 2] {
    let (left_out, count): ([_; PERIODS], _) = (from_fn(&replicate), PERIODS as f64);
    let error = |part: usize| {
        let mean = left_out.iter().map(|own| own[part]).sum::<f64>() / count;
        ((count - 1.0) / count * left_out.iter().map(|own| (own[part] - mean).powi(2)).sum::<f64>()).sqrt()
    };
    [replicate(PERIODS), from_fn(error)]
}

/// For each axis, the evidence for a flow as the size of a standard normal variable. It is the weaker of two tests,
/// because each can be fooled alone. Measurement noise makes a cell lean on its less noisy neighbour, which only the
/// forward fit takes for a flow. A cell with a long memory lags behind one with a short memory under the same weather,
/// which only the comparison with the backward fit takes for one.
fn evidence(fits: &Fits) -> [f64; 2] {
    let ratios = |[value, error]: [[f64; 2]; 2]| [0, 1].map(|axis| value[axis] / (error[axis] + 1e-9));
    let forward = ratios(jackknife(|replicate| flow(fits.forward[replicate])));
    let flowing = ratios(jackknife(|replicate| flow(fits.flowing(replicate))));
    let freedom = (PERIODS - 1) as f64;
    from_fn(|axis| {
        let t = (forward[axis] * flowing[axis].signum()).min(flowing[axis].abs()).max(0.0);
        // Wallace's approximation takes Student's t to the normal variable with the same tail.
        (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0) * (freedom * (t * t / freedom).ln_1p()).sqrt()
    })
}

/// For each test, the probability that there is a flow and that it has the estimated sign. The prior is fitted to all
/// of them (Stephens 2017), so a still ocean needs far more evidence for an arrow than a swift one.
fn probabilities(evidence: &[f64]) -> Vec<f64> {
    let variances = PRIOR_WIDTHS.map(|width| 1.0 + width * width);
    let likelihoods =
        Vec::from_iter(evidence.iter().map(|z| variances.map(|own| (-0.5 * z * z / own).exp() / own.sqrt())));
    let posterior = |prior: &[f64; PRIOR_WIDTHS.len()], likelihood: &[f64; PRIOR_WIDTHS.len()]| {
        let joint: [f64; PRIOR_WIDTHS.len()] = from_fn(|at| prior[at] * likelihood[at]);
        let total: f64 = joint.iter().sum();
        joint.map(|own| own / total)
    };
    let mut prior = PRIOR_WIDTHS.map(|_| 1.0);
    for _ in 0..PRIOR_ITERATIONS {
        let mut counts = PRIOR_WIDTHS.map(|width| if width == 0.0 { STILL_CELLS } else { 0.0 });
        for likelihood in &likelihoods {
            counts.iter_mut().zip(posterior(&prior, likelihood)).for_each(|(count, share)| *count += share);
        }
        prior = counts;
    }
    let probability = |(z, likelihood): (&f64, _)| {
        let has_sign = |at: usize| 0.5 * libm::erfc(-z * PRIOR_WIDTHS[at] / (2.0 * variances[at]).sqrt());
        posterior(&prior, likelihood).iter().enumerate().skip(1).map(|(at, share)| share * has_sign(at)).sum()
    };
    evidence.iter().zip(&likelihoods).map(probability).collect()
}

/// The largest p-value that Benjamini and Hochberg's procedure calls significant, or zero.
fn significance_level(mut p_values: Vec<f64>) -> f64 {
    p_values.sort_by(f64::total_cmp);
    let step = FALSE_DISCOVERY_RATE / p_values.len() as f64;
    (0..p_values.len())
        .rev()
        .find(|&rank| p_values[rank] <= step * (rank + 1) as f64)
        .map_or(0.0, |rank| p_values[rank])
}

/// For the cells of one field. `positions` says where each variable is in the series.
pub(super) fn stencils(cells: &[Cell], pooled: &Pooled, positions: &[usize]) -> Vec<Stencil> {
    let evidence = Vec::from_iter(pooled.fits.iter().map(evidence));
    let probabilities = probabilities(evidence.as_flattened());
    // The sum of two squared normal variables has an exponential tail.
    let p_values = Vec::from_iter(evidence.iter().map(|[a, b]| (-0.5 * (a * a + b * b)).exp()));
    let level = significance_level(p_values.clone());
    let stencil = |(at, cell): (usize, &Cell)| {
        let (fits, mut weights, mut arrows) = (&pooled.fits[at], pooled.weights[at], [None; 4]);
        let [velocity, error] = jackknife(|replicate| {
            let [along_row, along_column] = flow(fits.flowing(replicate));
            from_fn(|part| along_row * cell.axes[0][part] + along_column * cell.axes[1][part])
        });
        for (axis, flow) in flow(fits.flowing(PERIODS)).into_iter().enumerate() {
            let probability = Some(probabilities[2 * at + axis]).filter(|&own| own >= PROBABLE);
            let [upstream, downstream] = [flow < 0.0, flow >= 0.0].map(|is_ahead| 2 * axis + usize::from(is_ahead));
            // A swift flow takes away downstream what it adds upstream. A negative effect has nothing on the other side.
            if probability.is_some() && -weights[downstream] > ONE_SIDED * weights[upstream].abs() {
                arrows[downstream] = probability;
                continue;
            }
            // A very smooth field hardly tests its mixing. Outside this range, a push at one cell could grow without end.
            let mixing = (weights[upstream] + weights[downstream]) / 2.0;
            for side in [upstream, downstream] {
                weights[side] += mixing.clamp(0.0, MOST_MIXING.max(flow.abs())) - mixing;
            }
            arrows[upstream] = probability.filter(|_| weights[upstream] > 0.0);
        }
        let spanned = Vec::from_iter((0..2).filter(|&axis| cell.axes[axis] != [0.0; 2]));
        let diffusivity = |&axis: &usize| {
            let [east, north] = cell.axes[axis];
            (weights[2 * axis] + weights[2 * axis + 1]).max(0.0) / 2.0 * (east * east + north * north)
                / spanned.len() as f64
        };
        let transport = Transport {
            variable: positions[cell.variable],
            position: cell.site.position,
            velocity,
            error,
            mixing: spanned.iter().map(diffusivity).sum(),
            p_value: p_values[at],
            significant: p_values[at] <= level,
        };
        Stencil { weights, arrows, transport }
    };
    cells.iter().enumerate().map(stencil).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_is_that_of_benjamini_and_hochberg() {
        // The bounds are 0.0125, 0.025, 0.0375 and 0.05. The third passes, which carries the second with it.
        assert_eq!(significance_level(vec![0.9, 0.03, 0.001, 0.035]), 0.035);
        assert_eq!(significance_level(vec![0.9, 0.03, 0.02, 0.5]), 0.0);
    }

    #[test]
    fn the_same_evidence_counts_for_more_among_other_flows() {
        let among = |others: f64| probabilities(&[vec![2.0], vec![others; 200]].concat())[0];
        assert!(among(0.5) < 0.05 && among(4.0) > 0.85, "{} {}", among(0.5), among(4.0));
    }
}
