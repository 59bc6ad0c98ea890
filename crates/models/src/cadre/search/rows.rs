//! The rows that a search reads, with their weights.

use super::Rules;
use super::noise::NoiseModel;
use super::penalties::Floor;
use crate::cadre::structure::{Scene, Structure};
use faer::Mat;
use hindcause_engine::linalg::dense::{add_product, columns_in_parallel, moments, regress, take_rows};
use rayon::prelude::*;
use std::sync::OnceLock;

/// A sample, sorted by regime.
pub(super) struct Rows<'a> {
    pub scene: Scene<'a>,
    pub steps: Vec<usize>,
    pub design: Mat<f64>,
    /// The values of each column's innovation, once they have been needed.
    pub(super) innovations: Vec<OnceLock<Vec<f64>>>,
    pub noise_floor: f64,
    pub noise: NoiseModel,
    /// For each variable, the factor by which each row is multiplied to make the noise homoscedastic. It is empty if
    /// the regimes already do that.
    pub regression_weights: Vec<Vec<f32>>,
    pub(super) white_features: Mat<f64>,
    /// A constant, and the regressors of the trends and cycles that were taken out of the series.
    pub(super) deterministic: Mat<f64>,
    /// Of each row, if they are in time and there are enough.
    pub(super) periods: Vec<u8>,
}

impl Rows<'_> {
    pub(super) fn floor(&self, rules: Rules) -> Floor {
        Floor::of(rules, self.scene.bounded_drivers.ncols() > 0)
    }

    /// Multiplies each row of some columns by a variable's weight for it. The columns are free of a mean, trends and cycles
    /// only while all rows weigh alike, so those are taken out again. Any column could otherwise gain by standing in for them.
    pub fn weigh(&self, variable: usize, columns: &mut Mat<f64>) {
        let factors = &self.regression_weights[variable];
        if factors.is_empty() {
            return;
        }
        let mut known = self.deterministic.clone();
        for mut column in columns.col_iter_mut().chain(known.col_iter_mut()) {
            column.as_mut().iter_mut().zip(factors).for_each(|(value, &factor)| *value *= f64::from(factor));
        }
        if let Ok(slopes) = regress(known.as_ref(), columns.as_ref(), 1e-9) {
            add_product(columns.as_mut(), known.as_ref(), slopes.as_ref(), -1.0);
        }
    }

    /// What the drivers leave of some columns.
    pub fn given_drivers(&self, mut columns: Mat<f64>) -> Mat<f64> {
        let slopes = moments(self.white_features.as_ref(), columns.as_ref());
        add_product(columns.as_mut(), self.white_features.as_ref(), slopes.as_ref(), -1.0);
        columns
    }

    /// The residuals of a structure divided by their scales, and each one's [`Rows::regression_weights`].
    pub(super) fn scaled_noise(&self, structure: &Structure) -> (Mat<f64>, Vec<Vec<f32>>) {
        let mut noise = self.given_drivers(take_rows(structure.residuals(self.scene).as_ref(), &self.steps));
        let regression_weights = columns_in_parallel(&mut noise).map(|(variable, noise)| {
            let (observed, equation) = (self.design.col_as_slice(variable), &structure.equations[variable]);
            let predicted =
                observed.iter().zip(&*noise).map(|(observed, noise)| observed - noise * equation.variance.sqrt());
            let scaled = self.noise.scale(observed, &Vec::from_iter(predicted), self.noise_floor);
            noise.iter_mut().zip(scaled.values).for_each(|(noise, value)| *noise = f64::from(value));
            scaled.factors
        });
        let regression_weights = regression_weights.collect();
        (noise, regression_weights)
    }
}
