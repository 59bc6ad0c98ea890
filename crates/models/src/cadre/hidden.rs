//! The drivers and the noise terms of a series, as they are reported.

use super::estimate::Form;
use faer::{Mat, MatRef};
use hindcause_engine::base::{Error, Result};
use hindcause_engine::linalg::dense::{column_scales, moments, stacked, standardised};
use hindcause_engine::nn::Weights;
use hindcause_series::{Column, Series, Standardised};
use rayon::prelude::*;
use std::ops::Range;

/// What a model finds in a series. Both have one row for each of its rows.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Hidden {
    /// `z0`, `z1`, …: the posterior means of the drivers.
    pub drivers: Series,
    /// The noise term of each column, in its units. Missing where the column or one of its parents is, and for a
    /// column that was set aside.
    pub sources: Series,
}

/// One reported driver: `(the estimator's driver - mean) / scale`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Driver {
    pub source: usize,
    mean: f64,
    pub scale: f64,
}

impl Driver {
    pub fn report(self, value: f64) -> f64 {
        (value - self.mean) / self.scale
    }

    /// The reverse of [`Driver::report`].
    pub fn on_axis(self, reported: f64) -> f64 {
        self.mean + self.scale * reported
    }
}

/// The estimator's own drivers, as steps by drivers, and [`Hidden::sources`].
pub(super) fn find(
    form: &Form,
    weights: &Weights,
    columns: &[Column],
    series: &Series,
    data: &Standardised,
) -> Result<(Mat<f64>, Series)> {
    let variables = columns.len();
    let is_known = |step: usize, column: usize| {
        let (lag, position) = (column / variables, data.positions[column % variables]);
        lag <= data.history[step] && !series.row(step - lag)[position].is_nan()
    };
    let has_parents = |step: usize, variable: usize| match form {
        Form::Structured(structure) => {
            structure.equations[variable].parents.iter().all(|&parent| is_known(step, parent))
        }
        Form::Paper(orders) => (1..=orders.lags).all(|lag| is_known(step, lag * variables + variable)),
    };
    let (parts, mut sources) = (form.parts(data), series.alongside(series.names().to_vec(), |_, _| f64::NAN));
    let of_part = |(steps, rows): (&Range<usize>, &mut [&mut [f64]])| {
        let [z, s] = form.apply(weights, data, steps)?;
        for (at, (step, row)) in steps.clone().zip(rows).enumerate() {
            for variable in (0..variables).filter(|&variable| is_known(step, variable) && has_parents(step, variable)) {
                let noise = s[(at, variable)] * columns[variable].sd;
                if !noise.is_finite() {
                    return Err(Error::overflow(format!("the noise of {:?} in row {step}", columns[variable].name)));
                }
                row[data.positions[variable]] = noise;
            }
        }
        Ok(z)
    };
    let mut rows = Vec::from_iter(sources.rows_mut());
    let z = parts.par_iter().zip(rows.par_chunks_mut(parts[0].len())).map(of_part).collect::<Result<Vec<_>>>()?;
    Ok((stacked(&z), sources))
}

/// The order, scale and sign of drivers are arbitrary. They are reported with mean 0 and variance 1, the one that
/// explains most of the data first, each rising with the variable that it follows most closely.
pub(super) fn present(z: MatRef<f64>, data: &Standardised) -> Vec<Driver> {
    let (scales, correlations) = (column_scales(z), moments(data.values.as_ref(), standardised(z).as_ref()));
    let mut order: Vec<usize> = (0..z.ncols()).collect();
    order.sort_by(|&a, &b| correlations.col(b).norm_l2().total_cmp(&correlations.col(a).norm_l2()));
    let driver = |source: usize| {
        let closest =
            correlations.col(source).iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(1.0);
        Driver { source, mean: scales[source].0, scale: scales[source].1.copysign(closest) }
    };
    order.into_iter().map(driver).collect()
}
