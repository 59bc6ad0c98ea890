//! The likelihood of a residual, row by row. Beyond its variance in each regime, a residual may have a scale for each
//! period, a scale that depends on the predicted value, and a non-Gaussian distribution. All three identify directions:
//! regressing a cause on its effect mixes two noise terms, which weakens each of them.

use crate::cadre::constants::{LEVELS, MAX_SCALE_PERIODS, MIN_SHARE, SCALE_PENALTY, SCALE_PERIOD};
use std::ops::Range;

pub(super) struct NoiseModel {
    regimes: Vec<Range<usize>>,
    /// For each row; empty if the rows are not in time.
    periods: Vec<u8>,
    /// The logarithm of the share that a standard normal puts on each point of the histogram.
    gaussian: Vec<f64>,
}

/// Squashes a standardised value to a position among this many evenly spaced points.
fn position(value: f32, points: usize) -> f32 {
    (value / (4.0 + value * value).sqrt() + 1.0) * (0.4999 * (points - 1) as f32)
}

/// Shares a weight between the two nearest points.
fn add(counts: &mut [f64], position: f32, weight: f64) {
    let (below, share) = (position as usize, f64::from(position - (position as u32) as f32));
    counts[below] += weight * (1.0 - share);
    counts[below + 1] += weight * share;
}

/// Several partial sums let the loop be vectorised.
fn mean_square(values: &[f32]) -> f64 {
    let ((chunks, rest), mut sums) = (values.as_chunks::<16>(), [0.0f32; 16]);
    chunks.iter().for_each(|chunk| sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum += value * value));
    let total = sums.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>();
    f64::from(total) / values.len() as f64
}

/// A residual divided by its scale.
pub(super) struct Scaled {
    pub values: Vec<f32>,
    /// The negative log likelihood were they Gaussian, up to a constant.
    cost: f64,
    /// For each row, the factor that periods and levels contributed; empty if neither was used.
    pub factors: Vec<f32>,
}

impl Scaled {
    /// Gives the rows of each label a scale of their own, if the gain in likelihood exceeds the penalty.
    fn rescale(&mut self, labels: &[u8]) {
        let mut sums = [(0.0f32, 0.0f32); 256];
        for (&label, value) in labels.iter().zip(&self.values) {
            let (count, squares) = sums[usize::from(label)];
            sums[usize::from(label)] = (count + 1.0, squares + value * value);
        }
        let (mut gain, mut factors) = (-SCALE_PENALTY[1] * labels.len() as f64, [1.0; 256]);
        for (&(count, squares), factor) in sums.iter().zip(&mut factors).filter(|(sums, _)| sums.0 > 0.0) {
            let (count, squares) = (f64::from(count), f64::from(squares));
            let variance = ((squares + 2.0) / (count + 2.0)).max(MIN_SHARE);
            gain += 0.5 * (squares - squares / variance - count * variance.ln()) - SCALE_PENALTY[0];
            *factor = variance.sqrt().recip() as f32;
        }
        if gain > 0.0 {
            self.cost -= gain;
            self.factors.resize(labels.len(), 1.0);
            for values in [&mut self.values, &mut self.factors] {
                values.iter_mut().zip(labels).for_each(|(value, &label)| *value *= factors[usize::from(label)]);
            }
        }
    }
}

impl NoiseModel {
    /// For rows sorted by regime. `steps` has the step of each, if they are in time.
    pub fn new(regimes: Vec<Range<usize>>, steps: Option<&[usize]>) -> NoiseModel {
        const SPACING: f64 = 0.01;
        let (rows, steps) = (regimes.last().map_or(0, |last| last.end), steps.unwrap_or_default());
        let mut shares = vec![1e-12; ((1.5 * (rows as f64).cbrt()) as usize).clamp(6, 48)];
        for value in (-800..=800).map(|at| f64::from(at) * SPACING) {
            let at = position(value as f32, shares.len());
            add(&mut shares, at, SPACING * (-0.5 * value * value).exp() / std::f64::consts::TAU.sqrt());
        }
        let (count, end) =
            ((rows / SCALE_PERIOD).clamp(1, MAX_SCALE_PERIODS), steps.iter().max().map_or(1, |last| last + 1));
        let periods = steps.iter().map(|step| (step * count / end) as u8).collect();
        NoiseModel { regimes, periods, gaussian: shares.iter().map(|share| share.ln()).collect() }
    }

    pub fn regimes(&self) -> &[Range<usize>] {
        &self.regimes
    }

    /// `floor` is added to the variance in each regime.
    pub fn scale(&self, observed: &[f64], predicted: &[f64], floor: f64) -> Scaled {
        let values =
            observed.iter().zip(predicted).map(|(observed, predicted)| (observed - predicted) as f32).collect();
        let mut scaled = Scaled { values, cost: 0.0, factors: Vec::new() };
        for regime in &self.regimes {
            let variance = mean_square(&scaled.values[regime.clone()]) + floor;
            scaled.values[regime.clone()].iter_mut().for_each(|value| *value *= variance.sqrt().recip() as f32);
            scaled.cost += 0.5 * regime.len() as f64 * variance.ln();
        }
        let predicted = Vec::from_iter(predicted.iter().map(|&value| value as f32));
        let unit = (mean_square(&predicted) + 1e-12).sqrt().recip() as f32;
        scaled.rescale(&Vec::from_iter(predicted.iter().map(|value| position(value * unit, LEVELS + 1) as u8)));
        scaled.rescale(&self.periods);
        scaled
    }

    /// The negative log likelihood, up to a constant. A non-Gaussian distribution is credited only with what it gains
    /// beyond chance, so for Gaussian noise this is exactly the Gaussian cost.
    pub fn cost(&self, Scaled { mut values, cost, .. }: Scaled) -> f64 {
        let (points, rows, square) = (self.gaussian.len(), values.len() as f64, mean_square(&values).max(1e-12));
        let unit = square.sqrt().recip() as f32;
        values.iter_mut().for_each(|value| *value = position(*value * unit, points));
        let mut counts = vec![0.0; points];
        values.iter().for_each(|&at| add(&mut counts, at, 1.0));
        let filled = counts.iter().zip(&self.gaussian).filter(|(count, _)| **count > 0.0);
        let gain: f64 = filled.map(|(count, gaussian)| count * ((count / rows).ln() - gaussian)).sum();
        cost - (gain - 0.5 * points as f64).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hindcause_engine::base::random::Rng;

    #[test]
    fn shape_and_changing_scale_lower_the_cost_by_about_their_information() {
        let (mut rng, steps) = (Rng::new(0), Vec::from_iter(0..10_000));
        let (model, levels) =
            (NoiseModel::new(std::iter::once(0..10_000).collect(), Some(&steps)), [(); 10_000].map(|()| rng.normal()));
        let mut gain = |noise: &dyn Fn(usize, &mut Rng) -> f64| {
            let noise = Vec::from_iter(steps.iter().map(|&step| noise(step, &mut rng)));
            let observed = Vec::from_iter(noise.iter().zip(&levels).map(|(noise, level)| noise + level));
            0.5 * (noise.iter().map(|value| value * value).sum::<f64>() / 1e4).ln()
                - model.cost(model.scale(&observed, &levels, 0.0)) / 1e4
        };
        assert!(gain(&|_, rng| rng.normal()).abs() < 1e-6);
        // The negentropy of a uniform is 0.176, and two equally common scales in the ratio 3 gain 0.255.
        assert!((0.11..0.176).contains(&gain(&|_, rng| rng.uniform(-1.0, 1.0))));
        assert!((0.18..0.255).contains(&gain(&|step, rng| rng.normal() * if step < 5000 { 1.0 } else { 3.0 })));
        assert!((0.18..0.255).contains(&gain(&|step, rng| rng.normal() * if levels[step] < 0.0 { 1.0 } else { 3.0 })));
    }
}
