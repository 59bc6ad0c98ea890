//! Limited-memory BFGS in buffers of its own, since the libraries that have it allocate in every iteration.

use faer::ColRef;
use hindcause_engine::linalg::sequential;

const MEMORY: usize = 6;

/// One past step: how far it went, how the gradient changed, and the inverse of their product.
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    inverse_curvature: f64,
}

pub(super) struct Lbfgs {
    /// The newest first.
    pairs: Vec<Pair>,
    gradient: Vec<f64>,
    direction: Vec<f64>,
    trial: Vec<f64>,
    trial_gradient: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    sequential::dot(ColRef::from_slice(a), ColRef::from_slice(b))
}

fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}

impl Lbfgs {
    pub fn new(length: usize) -> Lbfgs {
        let zeros = || vec![0.0; length];
        let pairs = (0..MEMORY).map(|_| Pair { step: zeros(), change: zeros(), inverse_curvature: 0.0 }).collect();
        Lbfgs { pairs, gradient: zeros(), direction: zeros(), trial: zeros(), trial_gradient: zeros() }
    }

    /// Moves `x` downhill, until the value stops falling or the iterations run out. `function` writes the gradient.
    pub fn minimise(&mut self, x: &mut [f64], iterations: usize, mut function: impl FnMut(&[f64], &mut [f64]) -> f64) {
        let (mut value, mut remembered) = (function(x, &mut self.gradient), 0);
        for _ in 0..iterations {
            self.choose_direction(remembered);
            let (slope, mut length) = (dot(&self.gradient, &self.direction), 1.0);
            let reached = loop {
                if slope.is_nan() || slope >= 0.0 || length < 1e-12 {
                    return;
                }
                self.trial.copy_from_slice(x);
                add_scaled(&mut self.trial, length, &self.direction);
                let reached = function(&self.trial, &mut self.trial_gradient);
                if reached <= value + 1e-4 * length * slope {
                    break reached;
                }
                // The minimum of the parabola through what is known, within bounds. `max` also discards a NaN.
                length *= (-0.5 * length * slope / (reached - value - length * slope)).max(0.1).clamp(0.1, 0.5);
            };

            self.pairs.rotate_right(1);
            let Pair { step, change, inverse_curvature } = &mut self.pairs[0];
            step.iter_mut().zip(&self.direction).for_each(|(step, direction)| *step = length * direction);
            change.copy_from_slice(&self.trial_gradient);
            add_scaled(change, -1.0, &self.gradient);
            *inverse_curvature = dot(step, change).recip();
            // Where the function curves down, what was remembered misleads.
            remembered =
                if inverse_curvature.is_finite() && *inverse_curvature > 0.0 { MEMORY.min(remembered + 1) } else { 0 };
            x.copy_from_slice(&self.trial);
            std::mem::swap(&mut self.gradient, &mut self.trial_gradient);
            if std::mem::replace(&mut value, reached) - reached <= 2e-9 * reached.abs().max(1.0) {
                return;
            }
        }
    }

    fn choose_direction(&mut self, remembered: usize) {
        let (pairs, direction, mut weights) = (&self.pairs[..remembered], &mut self.direction, [0.0; MEMORY]);
        direction.iter_mut().zip(&self.gradient).for_each(|(direction, slope)| *direction = -slope);
        for (pair, weight) in pairs.iter().zip(&mut weights) {
            *weight = pair.inverse_curvature * dot(&pair.step, direction);
            add_scaled(direction, -*weight, &pair.change);
        }
        let scale = match pairs.first() {
            Some(newest) => (newest.inverse_curvature * dot(&newest.change, &newest.change)).recip(),
            None => dot(direction, direction).sqrt().recip(),
        };
        direction.iter_mut().for_each(|value| *value *= scale);
        for (pair, weight) in pairs.iter().zip(weights).rev() {
            let correction = weight - pair.inverse_curvature * dot(&pair.change, direction);
            add_scaled(direction, correction, &pair.step);
        }
    }
}
