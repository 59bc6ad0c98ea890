//! What the drivers put into the equations of the columns.

use super::{Paths, System};
use crate::cadre::estimate::Form;
use crate::cadre::readout::blaming_the_model;
use crate::cadre::structured;
use faer::Mat;
use hindcause_engine::base::Result;

/// At each row of some paths.
pub(in crate::cadre) struct Driven {
    /// The drivers' whole part in the mean of each column,
    pub means: Mat<f64>,
    /// what that has beyond the linear terms of the system's equations,
    pub beyond_linear: Mat<f64>,
    /// and the variance that they give its noise, up to a constant factor.
    pub variances: Mat<f64>,
    pub bounded_drivers: Mat<f64>,
}

impl System<'_> {
    /// For the values that the drivers have along these paths.
    pub fn driven(&self, paths: &Paths) -> Result<Driven> {
        let rows = Vec::from_iter(0..paths.data.steps());
        let mut linear = Mat::zeros(rows.len(), self.observed);
        for (variable, equation) in self.structure.equations[..self.observed].iter().enumerate() {
            let terms = equation.parents.iter().zip(&equation.weights).filter(|term| self.is_driver(*term.0));
            for (&column, weight) in terms {
                let sums = linear.col_as_slice_mut(variable).iter_mut();
                sums.zip(paths.data.lagged(column, &rows)).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        if self.observed == self.variables() || matches!(self.model.form, Form::Paper(_)) {
            let [beyond_linear, variances] = [0.0, 1.0].map(|value| Mat::full(rows.len(), self.observed, value));
            return Ok(Driven {
                means: linear,
                beyond_linear,
                variances,
                bounded_drivers: paths.bounded_drivers.clone(),
            });
        }
        let on_axes = self.model.on_axes(paths.data.values.get(.., self.observed..));
        let decoded =
            structured::decode(&self.model.weights, &paths.data.alongside(on_axes)).map_err(blaming_the_model)?;
        let means = self.fitted.with_shared_part(decoded.explained * self.fitted.noise_scales().as_diagonal());
        Ok(Driven {
            beyond_linear: &means - linear,
            means,
            variances: decoded.variances,
            bounded_drivers: decoded.bounded_drivers,
        })
    }
}
