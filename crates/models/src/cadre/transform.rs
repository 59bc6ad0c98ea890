//! Chooses the variables that are fitted as their logarithms or square roots.
//!
//! Where effects multiply, an additive model explains the misfit with further arrows, or with reversed ones. But skew
//! alone is no reason for a transform, since noise may have any shape. So a logarithm is judged by how well the variable
//! can be predicted on that scale, with the density of the errors left free. Zeros have no density, so a root is judged by
//! how nearly the variable is a linear function of the values around it.

use super::constants::{
    LEAST_SPREAD, ROOT_TOLERANCE, SKEW_LEFT, TRANSFORM_PREDICTORS, TRANSFORM_REACH, TRANSFORM_ROWS, TRANSFORM_VARIABLES,
};
use super::problem::rounded;
use super::search::Partial;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{moments, regress, standardised};
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::{Column, Series, Standardised, usable_columns};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Each transform is tangent to the identity at a typical value, so that weights keep the data's units there.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Transform {
    /// Below the lowest fitted value it goes on as a straight line, so that new data may be zero or negative.
    Logarithm { geometric_mean: f64, lowest: f64 },
    /// For counts and amounts that can be zero. A negative value in new data gets the negative root.
    SquareRoot { mean: f64 },
}

impl Transform {
    pub fn of(self, value: f64) -> f64 {
        match self {
            Transform::Logarithm { geometric_mean, lowest } => {
                let inside = if value < lowest { lowest } else { value };
                geometric_mean * (1.0 + (inside / geometric_mean).ln() + (value - inside) / lowest)
            }
            Transform::SquareRoot { mean } => mean * (2.0 * (value / mean).abs().sqrt().copysign(value) - 1.0),
        }
    }

    pub fn inverse(self, scaled: f64) -> f64 {
        match self {
            Transform::Logarithm { geometric_mean, lowest } => {
                let beyond = (scaled - self.of(lowest)) / geometric_mean;
                if beyond < 0.0 { lowest * (1.0 + beyond) } else { lowest * beyond.exp() }
            }
            Transform::SquareRoot { mean } => {
                let root = 0.5 * (scaled / mean + 1.0);
                mean * root * root.abs()
            }
        }
    }

    /// The transform that a column with these values could have.
    fn for_values(column: &Column, values: impl Iterator<Item = f64> + Clone) -> Option<Transform> {
        let present = values.filter(|value| !value.is_nan());
        let lowest = present.clone().fold(f64::INFINITY, f64::min);
        if lowest < 0.0 || column.sd < LEAST_SPREAD * column.mean {
            return None;
        }
        let transform = if lowest > 0.0 {
            let geometric_mean = (present.clone().map(f64::ln).sum::<f64>() / present.clone().count() as f64).exp();
            Transform::Logarithm { geometric_mean, lowest }
        } else {
            Transform::SquareRoot { mean: column.mean }
        };
        // Noise that grows with the level also favours a transform, even where effects add up. But the equations allow
        // for such noise, and such a variable is no more symmetric once it is transformed.
        let transformed = skewness(present.clone().map(|value| transform.of(value) / column.sd));
        (transformed.abs() < SKEW_LEFT * skewness(present.map(|value| value / column.sd))).then_some(transform)
    }
}

fn skewness(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    let [second, third] =
        [2, 3].map(|power| values.clone().map(|value| (value - mean).powi(power)).sum::<f64>() / count);
    third / second.powf(1.5)
}

/// By the columns' names.
pub(super) fn choose(series: &Series, in_time: bool) -> Result<BTreeMap<String, Transform>> {
    let Ok((columns, _)) = usable_columns(series) else { return Ok(BTreeMap::new()) };
    if columns.iter().all(|column| column.mean <= 0.0 || column.sd < LEAST_SPREAD * column.mean) {
        return Ok(BTreeMap::new());
    }
    let data = Standardised::new(series, &columns)?;
    let possible = |(column, &position): (&Column, &usize)| Transform::for_values(column, series.column(position));
    let transforms = Vec::from_iter(columns.iter().zip(&data.positions).map(possible));
    let (middle, variables) = (if in_time { TRANSFORM_REACH } else { 0 }, columns.len());
    let steps = data.usable_steps(2 * middle);
    let steps = Vec::from_iter(steps.iter().copied().step_by(steps.len().div_ceil(TRANSFORM_ROWS).max(1)));
    if steps.len() < 2 * TRANSFORM_PREDICTORS {
        return Ok(BTreeMap::new());
    }
    // A column of the design in standard deviations, on either scale.
    let values = |(column, is_transformed): (usize, bool)| {
        let (Column { mean, sd, .. }, transform) =
            (&columns[column % variables], transforms[column % variables].filter(|_| is_transformed));
        // A root would magnify the rounding error that standardising leaves in a zero.
        let scaled = move |value: f64| transform.map_or(value, |own| own.of(sd * rounded(value + mean / sd)) / sd);
        data.lagged(column, &steps).map(move |value| rounded(scaled(value)))
    };
    let of_group = |group: &[usize]| {
        let scales = |variable: usize| [false, true].into_iter().take(1 + usize::from(transforms[variable].is_some()));
        let at_lag =
            |lag| group.iter().flat_map(move |&own| scales(own).map(move |scale| (lag * variables + own, scale)));
        let all = Vec::from_iter((0..=2 * middle).flat_map(at_lag));
        let mut design = Mat::zeros(steps.len(), all.len());
        for (at, &column) in all.iter().enumerate() {
            design.col_as_slice_mut(at).iter_mut().zip(values(column)).for_each(|(entry, value)| *entry = value);
        }
        let standard = standardised(design.as_ref());
        let covariance = moments(standard.as_ref(), standard.as_ref());
        let pays = |&variable: &usize| {
            let (targets, mut predictors): (Vec<_>, Vec<_>) =
                (0..all.len()).partition(|&at| all[at].0 == middle * variables + variable);
            if matches!(transforms[variable], Some(Transform::SquareRoot { .. })) {
                let [plain, root] = [0, 1].map(|scale| select(&covariance, &predictors, targets[scale], steps.len()).1);
                return root < ROOT_TOLERANCE * plain;
            }
            predictors.retain(|&at| all[at].0 >= middle * variables);
            // The logarithm's mean log slope is zero, so the two likelihoods compare without a Jacobian.
            let entropy_of = |target: usize| {
                let (chosen, _) = select(&covariance, &predictors, target, steps.len());
                let x = Mat::from_fn(steps.len(), chosen.len(), |row, at| standard[(row, chosen[at])]);
                let y = design.subcols(target, 1);
                let errors = y - x.times(regress(x.as_ref(), y, 1e-9).ok()?);
                Some((entropy(errors.col_as_slice(0).to_vec()), chosen.len()))
            };
            // The difference must be two standard errors, each about one over the root of the rows.
            entropy_of(targets[0]).zip(entropy_of(targets[1])).is_some_and(|((plain, _), (logged, used))| {
                used > 0 && plain - logged > 2.0 / (steps.len() as f64).sqrt()
            })
        };
        let chosen = group.iter().copied().filter(|&variable| transforms[variable].is_some()).filter(pays);
        Vec::from_iter(chosen.filter_map(|variable| Some((columns[variable].name.clone(), transforms[variable]?))))
    };
    let groups = Vec::from_iter(0..variables);
    Ok(groups
        .par_chunks(if variables <= TRANSFORM_VARIABLES { variables } else { 1 })
        .flat_map_iter(of_group)
        .collect())
}

/// The predictors that forward selection takes, and the share of the target's variance that they leave.
fn select(correlations: &Mat<f64>, predictors: &[usize], target: usize, rows: usize) -> (Vec<usize>, f64) {
    let least = vec![2.0 * ((rows * (predictors.len() + 1)) as f64).ln() / rows as f64; predictors.len()];
    let (mut partial, mut chosen, mut left) = (Partial::new(correlations, predictors, target), Vec::new(), 1.0);
    while let Some(best) = partial.best(0..predictors.len(), &least).filter(|_| chosen.len() < TRANSFORM_PREDICTORS) {
        left *= 1.0 - partial.gain(best);
        partial.take(best);
        chosen.push(predictors[best]);
    }
    (chosen, left.max(f64::EPSILON))
}

/// Vasicek's estimate from the spacings of the sorted values, up to a constant. Ties give minus infinity.
fn entropy(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let (count, reach) = (values.len(), values.len().isqrt() / 2);
    let density = |at: usize| {
        let (low, high) = (at.saturating_sub(reach), (at + reach).min(count - 1));
        ((values[high] - values[low]) / (high - low) as f64).ln()
    };
    (0..count).map(density).sum::<f64>() / count as f64
}
