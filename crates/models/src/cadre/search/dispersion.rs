//! How much more a term's test statistic varies than the likelihood assumes.
//!
//! The likelihood treats the rows as independent and equally informative. That fails when two variables have their
//! extremes in the same few rows, or when their slope differs between periods. A term's penalty is then multiplied by
//! the overdispersion of its test statistic.

use crate::cadre::constants::{CHANCE_FACTOR, PERIODS, ROWS_PER_PERIOD};
use faer::Mat;
use hindcause_engine::linalg::dense::{moments, whitener, with_ridge};
use hindcause_engine::linalg::sequential::Times;

/// The period of each row, or nothing if there are too few for periods.
pub(super) fn periods(steps: &[usize]) -> Vec<u8> {
    let mut sorted = steps.to_vec();
    sorted.sort_unstable();
    let period = |step: &usize| (sorted.partition_point(|other| other < step) * PERIODS / steps.len()) as u8;
    steps.iter().filter(|_| steps.len() >= PERIODS * ROWS_PER_PERIOD).map(period).collect()
}

/// The mean of a column whose rows are multiplied by these factors. Without factors it is zero, since the columns of a
/// search are centred.
fn weighted_mean(values: &[f64], factors: &[f32]) -> f64 {
    let weights = factors.iter().map(|&factor| f64::from(factor * factor));
    weights.clone().zip(values).map(|(weight, value)| weight * value).sum::<f64>()
        / weights.sum::<f64>().max(f64::MIN_POSITIVE)
}

/// What a variable's past leaves unexplained, in rows that are weighted as its equation weights them.
pub(super) struct Dispersion<'a> {
    weights: Vec<f64>,
    noise: Vec<f64>,
    variance: f64,
    periods: &'a [u8],
}

impl<'a> Dispersion<'a> {
    /// Without `factors`, all rows weigh alike.
    pub fn new(innovation: &[f64], factors: &[f32], periods: &'a [u8]) -> Self {
        let weights =
            Vec::from_iter((0..innovation.len()).map(|row| factors.get(row).map_or(1.0, |&factor| f64::from(factor))));
        let mean = weighted_mean(innovation, factors);
        let noise = Vec::from_iter(innovation.iter().zip(&weights).map(|(value, weight)| (value - mean) * weight));
        let variance = noise.iter().map(|value| value * value).sum::<f64>() / noise.len() as f64;
        Dispersion { weights, noise, variance, periods }
    }

    /// White's heteroscedasticity-consistent estimate for several regressors together, from the leverage of each row.
    /// If the regressors vary in only about as many rows as there are regressors, those rows have the greatest possible
    /// leverage.
    pub fn of_all(&self, regressors: &Mat<f64>) -> f64 {
        let Ok(white) = whitener(with_ridge(moments(regressors.as_ref(), regressors.as_ref()), UNIT_RIDGE).as_ref())
        else {
            return 1.0;
        };
        let whitened = white.times(regressors.transpose());
        self.of_rows(whitened.col_iter().map(|row| row.iter().map(|value| value * value).sum()))
    }

    /// White's estimate, for a regressor with these squares.
    fn of_rows(&self, squares: impl Iterator<Item = f64>) -> f64 {
        let (mut alone, mut together) = (0.0, 0.0);
        for ((square, weight), noise) in squares.zip(&self.weights).zip(&self.noise) {
            alone += square * weight * weight;
            together += square * (weight * noise).powi(2);
        }
        (together / (alone * self.variance)).max(1.0)
    }

    /// The larger of that and the estimate from how much the slope differs between periods.
    pub fn of(&self, values: &[f64]) -> f64 {
        let mut sums = [[0.0; 2]; PERIODS];
        for (((value, weight), noise), &period) in values.iter().zip(&self.weights).zip(&self.noise).zip(self.periods) {
            let [squares, products] = &mut sums[usize::from(period)];
            *squares += (value * weight).powi(2);
            *products += value * weight * noise;
        }
        let [squares, products] = [0, 1].map(|which| sums.iter().map(|sums| sums[which]).sum::<f64>());
        let spread: f64 = sums.iter().map(|own| (own[1] - products / squares * own[0]).powi(2)).sum();
        let between = spread / (squares * self.variance) * PERIODS as f64 / (PERIODS - 1) as f64;
        // Without periods that is NaN, which `max` passes over.
        self.of_rows(values.iter().map(|value| value * value)).max(between / CHANCE_FACTOR)
    }
}

/// Keeps the weights of hidden units that nearly repeat each other small.
pub(super) const UNIT_RIDGE: f64 = 1e-5;

#[cfg(test)]
mod tests {
    use super::*;
    use hindcause_engine::base::random::Rng;

    #[test]
    fn it_is_one_for_steady_noise_and_large_for_evidence_from_few_rows_or_one_period() {
        let (rng, periods) = (&mut Rng::new(0), periods(&Vec::from_iter(0..4000)));
        let [x, noise] = [(); 2].map(|()| Vec::from_iter((0..4000).map(|_| rng.normal())));
        let of = |x: &[f64], y: &dyn Fn(usize) -> f64| {
            Dispersion::new(&Vec::from_iter((0..4000).map(y)), &[], &periods).of(x)
        };
        assert!(of(&x, &|row| noise[row] + 0.1 * x[row]) < 1.3);
        assert!(of(&x, &|row| noise[row] + if row < 400 { x[row] } else { 0.0 }) > 8.0);
        let spike = |row: usize| if row == 7 { 40.0 } else { 0.0 };
        assert!(of(&Vec::from_iter((0..4000).map(|row| x[row] + spike(row))), &|row| noise[row] + spike(row)) > 200.0);
    }
}
