//! Both paths and the intervals, for one variable at a time.

use super::features::Windows;
use super::intervals::DEVIATIONS;
use super::learned::{self, Inputs};
use super::panel::Panel;
use super::{Model, linear};
use faer::{Mat, Scale};

/// Forecasts of the standardised and transformed values, as steps by origins, and what they were made from.
pub(super) struct Predicted {
    pub linear: Mat<f64>,
    pub whole: Mat<f64>,
    pub windows: Windows,
}

pub(super) struct Predictor<'a> {
    pub model: &'a Model,
    panel: &'a Panel,
    inputs: Inputs<'a>,
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model, panel: &'a Panel) -> Self {
        Predictor { model, panel, inputs: Inputs::new(panel, &model.layout, &model.causes) }
    }

    /// The standardised forecasts with their lower and upper bounds, and those of the linear path alone.
    pub fn outcome(&self, variable: usize, origins: &[usize]) -> ([Mat<f64>; 3], Mat<f64>) {
        let (model, Predicted { linear, whole, windows }) = (self.model, self.predict(variable, origins));
        let [lower, upper] = model.spreads[variable].bounds(&model.habits[variable], &whole, &windows);
        let Some(&Some(root_transform)) = model.root_transforms.get(variable) else {
            return ([whole, lower, upper], linear);
        };
        let bounds = [&lower, &upper].map(|bound| bound.map(|&value| root_transform.undo(value, 0.0)));
        let [whole, linear] = [whole, linear].map(|mean| {
            Mat::from_fn(mean.nrows(), mean.ncols(), |step, at| {
                let at = (step, at);
                root_transform.undo(mean[at], ((upper[at] - lower[at]) / DEVIATIONS).powi(2)).min(bounds[1][at])
            })
        });
        let [lower, upper] = bounds;
        ([whole, lower, upper], linear)
    }

    /// The origins must rise.
    pub fn predict(&self, variable: usize, origins: &[usize]) -> Predicted {
        let (model, habits) = (self.model, &self.model.habits[variable]);
        let windows = model.layout.windows(self.panel, variable, habits, origins);
        let linear = linear::forecast(&model.maps[variable], &windows);
        let mut whole = linear.clone();
        if model.weight > 0.0 {
            whole +=
                learned::corrections(&model.network, &self.inputs, (variable, habits), (origins, &windows), &linear)
                    * Scale(model.weight);
        }
        Predicted { linear: windows.limited(linear), whole: windows.limited(whole), windows }
    }
}
