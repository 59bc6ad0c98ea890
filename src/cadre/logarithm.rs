//! Chooses the variables that are fitted as logarithms.
//!
//! Where effects multiply, an additive model explains the misfit with further arrows, or with reversed ones. But skew
//! alone is no reason for a logarithm, since noise may have any shape. So each scale is judged by how well the variable
//! can be predicted on it, with the density of the errors left free.

use super::problem::rounded;
use super::search::Partial;
use crate::base::Result;
use crate::data::{Column, Series, Standardised, usable_columns};
use crate::linalg::dense::{moments, regress, standardised};
use faer::Mat;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// With a smaller standard deviation, as a share of the mean, a logarithm is nearly a straight line.
const LEAST_SPREAD: f64 = 0.2;
/// The rows that are used, and the most variables that are offered as each other's predictors.
const MOST_ROWS: usize = 4000;
const MOST_VARIABLES: usize = 100;
const MOST_PREDICTORS: usize = 8;

/// A logarithm that is scaled to touch the identity at the geometric mean, so that weights keep the data's units there.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Logarithm {
    geometric_mean: f64,
    /// Below the lowest fitted value it goes on as a straight line, so that new data may be zero or negative.
    lowest: f64,
}

impl Logarithm {
    pub fn of(self, value: f64) -> f64 {
        let inside = if value < self.lowest { self.lowest } else { value };
        self.geometric_mean * (1.0 + (inside / self.geometric_mean).ln() + (value - inside) / self.lowest)
    }

    pub fn inverse(self, scaled: f64) -> f64 {
        let beyond = (scaled - self.of(self.lowest)).min(0.0) / self.geometric_mean;
        if beyond < 0.0 {
            self.lowest * (1.0 + beyond)
        } else {
            self.geometric_mean * (scaled / self.geometric_mean - 1.0).exp()
        }
    }

    fn for_values(values: impl Iterator<Item = f64> + Clone) -> Option<Logarithm> {
        let present = values.filter(|value| !value.is_nan());
        let lowest = present.clone().fold(f64::INFINITY, f64::min);
        let geometric_mean = || (present.clone().map(f64::ln).sum::<f64>() / present.clone().count() as f64).exp();
        let logarithm = (lowest > 0.0).then(|| Logarithm { geometric_mean: geometric_mean(), lowest })?;
        // Noise that grows with the level also favours a logarithm, even where effects add up. But the equations allow
        // for such noise, and such a variable is no more symmetric as a logarithm.
        let relative = present.map(|value| value / logarithm.geometric_mean);
        (skewness(relative.clone().map(f64::ln)).abs() < skewness(relative)).then_some(logarithm)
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
pub(super) fn choose(series: &Series, in_time: bool) -> Result<BTreeMap<String, Logarithm>> {
    let Ok((columns, _)) = usable_columns(series) else { return Ok(BTreeMap::new()) };
    if columns.iter().all(|column| column.mean <= 0.0 || column.sd < LEAST_SPREAD * column.mean) {
        return Ok(BTreeMap::new());
    }
    let data = Standardised::new(series, &columns)?;
    let possible = |(column, &position): (&Column, &usize)| {
        Logarithm::for_values(series.column(position)).filter(|_| column.sd >= LEAST_SPREAD * column.mean)
    };
    let logarithms = Vec::from_iter(columns.iter().zip(&data.positions).map(possible));
    let (lags, variables) = (if in_time { 2 } else { 0 }, columns.len());
    let steps = data.usable_steps(lags);
    let steps = Vec::from_iter(steps.iter().copied().step_by(steps.len().div_ceil(MOST_ROWS).max(1)));
    if steps.len() < 2 * MOST_PREDICTORS {
        return Ok(BTreeMap::new());
    }
    // A column of the design in standard deviations, on either scale. The logarithm's mean log slope is zero, so
    // the two likelihoods compare without a Jacobian.
    let values = |(column, is_logged): (usize, bool)| {
        let (Column { mean, sd, .. }, logarithm) =
            (&columns[column % variables], logarithms[column % variables].filter(|_| is_logged));
        let scaled =
            move |value: f64| logarithm.map_or(value, |own| (own.of(mean + sd * value) - own.geometric_mean) / sd);
        data.lagged(column, &steps).map(move |value| rounded(scaled(value)))
    };
    let pays = |variable: usize| {
        let others = (0..variables).filter(|&other| other != variable && variables <= MOST_VARIABLES);
        let offered = (1..=lags)
            .map(|lag| lag * variables + variable)
            .chain(others.flat_map(|other| (0..=lags).map(move |lag| lag * variables + other)));
        let on_both_scales = |column: usize| {
            [(column, false), (column, true)]
                .into_iter()
                .take(1 + usize::from(logarithms[column % variables].is_some()))
        };
        let all = Vec::from_iter(offered.flat_map(on_both_scales).chain(on_both_scales(variable)));
        let mut design = Mat::zeros(steps.len(), all.len());
        for (at, &column) in all.iter().enumerate() {
            design.col_as_slice_mut(at).iter_mut().zip(values(column)).for_each(|(entry, value)| *entry = value);
        }
        let (standard, predictors) = (standardised(design.as_ref()), all.len() - 2);
        let covariance = moments(standard.as_ref(), standard.as_ref());
        let entropy_of = |target: usize| {
            let least = vec![2.0 * ((steps.len() * (predictors + 1)) as f64).ln() / steps.len() as f64; predictors];
            let mut partial = Partial::new(&covariance, &Vec::from_iter(0..predictors), target);
            let next = || partial.best(0..predictors, &least).inspect(|&best| partial.take(best));
            let chosen = Vec::from_iter(std::iter::from_fn(next).take(MOST_PREDICTORS));
            let (x, y) = (
                Mat::from_fn(steps.len(), chosen.len(), |row, at| standard[(row, chosen[at])]),
                design.subcols(target, 1),
            );
            Result::Ok((entropy((y - &x * regress(x.as_ref(), y, 1e-9)?).col_as_slice(0).to_vec()), chosen.len()))
        };
        let ((plain, _), (logged, used)) = (entropy_of(predictors)?, entropy_of(predictors + 1)?);
        // The difference must be two standard errors, each about one over the root of the rows.
        Result::Ok(used > 0 && plain - logged > 2.0 / (steps.len() as f64).sqrt())
    };
    let chosen = |variable: usize| {
        Ok(match logarithms[variable] {
            Some(logarithm) if pays(variable)? => Some((columns[variable].name.clone(), logarithm)),
            _ => None,
        })
    };
    Ok((0..variables).into_par_iter().map(chosen).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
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
