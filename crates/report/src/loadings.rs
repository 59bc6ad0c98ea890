//! How each variable follows each hidden driver.

use faer::Mat;
use hindcause_engine::linalg::dense::{solve, with_ridge};
use hindcause_eval as eval;
use hindcause_series::Series;

/// One driver's correlation with each variable, over the steps at which both are known. NaN for a constant variable.
#[derive(Clone, Debug)]
pub struct Loadings(pub Vec<f64>);

impl Loadings {
    /// For each driver. Both series have the same steps.
    pub fn of(drivers: &Series, data: &Series) -> Vec<Loadings> {
        let by_variable = hindcause_eval::loadings(drivers, data);
        (0..drivers.names().len()).map(|driver| Loadings(by_variable.iter().map(|own| own[driver]).collect())).collect()
    }

    /// For each driver, the change of each variable, in its units, for one unit of that driver while the others stay
    /// as they are. A unit is a standard deviation in the fitted data. `all` are the loadings of `drivers` in `data`.
    pub fn patterns(all: &[Loadings], drivers: &Series, data: &Series) -> Vec<Vec<f64>> {
        let (count, variables, among) = (all.len(), data.names().len(), eval::loadings(drivers, drivers));
        // A driver that is constant, or repeats another, must not leave the others without a pattern.
        let among =
            with_ridge(Mat::from_fn(count, count, |a, b| if among[a][b].is_nan() { 0.0 } else { among[a][b] }), 1e-9);
        let shared = Mat::from_fn(count, variables, |driver, variable| all[driver].0[variable]);
        let slopes = solve(among.as_ref(), shared.as_ref()).unwrap_or_else(|_| Mat::full(count, variables, f64::NAN));
        let sizes = Vec::from_iter((0..variables).map(|variable| deviation(data.column(variable))));
        let pattern = |driver: usize| {
            let unit = deviation(drivers.column(driver));
            sizes.iter().enumerate().map(|(variable, size)| slopes[(driver, variable)] * size / unit).collect()
        };
        (0..count).map(pattern).collect()
    }

    /// The mean of the squared correlations.
    pub fn explained(&self) -> f64 {
        let known = || self.0.iter().filter(|loading| !loading.is_nan());
        known().map(|loading| loading * loading).sum::<f64>() / known().count().max(1) as f64
    }

    /// Those of these variables that have a loading, the largest in size first.
    pub(crate) fn ranked(&self, variables: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut ranked = Vec::from_iter(variables.filter(|&variable| !self.0[variable].is_nan()));
        ranked.sort_by(|&a, &b| self.0[b].abs().total_cmp(&self.0[a].abs()));
        ranked
    }
}

/// The standard deviation of the values that are known. It is found in units of the largest, so that no square overflows.
fn deviation(values: impl Iterator<Item = f64>) -> f64 {
    let known = Vec::from_iter(values.filter(|value| !value.is_nan()));
    let (count, unit) = (known.len() as f64, known.iter().fold(0.0, |largest, value| value.abs().max(largest)));
    let mean = known.iter().map(|value| value / unit).sum::<f64>() / count;
    unit * (known.iter().map(|value| (value / unit - mean).powi(2)).sum::<f64>() / count).sqrt()
}
