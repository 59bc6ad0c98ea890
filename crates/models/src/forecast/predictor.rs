//! Both paths, the intervals and the limits, for the variables of one block of origins.

use super::block::Block;
use super::features::Windows;
use super::intervals::DEVIATIONS;
use super::joint::{Cycles, Past, Run};
use super::learned::{self, Inputs};
use super::limits::Record;
use super::panel::Panel;
use super::{Model, linear};
use faer::{Mat, Scale};

/// Forecasts of the standardised and transformed values, as steps by origins, and what they were made from.
pub(super) struct Predicted {
    pub linear: Mat<f64>,
    pub whole: Mat<f64>,
    pub windows: Windows,
}

/// Forecasts of one variable in the data's units, as steps by origins.
pub(super) struct Outcome {
    /// The means, the lower and the upper bounds, and then any quantiles.
    pub parts: Vec<Mat<f64>>,
    /// The means of the linear path alone.
    pub linear: Mat<f64>,
}

pub(super) struct Predictor<'a> {
    pub model: &'a Model,
    /// The values as both paths read them, and in the data's units.
    panel: &'a Panel,
    in_units: &'a Panel,
    cycles: Cycles<'a>,
    inputs: Inputs<'a>,
}

/// A predictor whose joint path has run from the origins of a block.
pub(super) struct Ahead<'a> {
    predictor: &'a Predictor<'a>,
    pub block: Block<'a>,
    runs: Vec<Vec<Run>>,
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model, panel: &'a Panel, in_units: &'a Panel) -> Self {
        let (cycles, inputs) =
            (Cycles::new(&model.layout.harmonics, &model.habits), Inputs::new(panel, &model.layout, &model.causes));
        Predictor { model, panel, in_units, cycles, inputs }
    }

    pub fn past(&self) -> Past<'_> {
        Past { panel: self.panel, cycles: &self.cycles, lookback: self.model.lookback(), horizon: self.model.horizon() }
    }

    pub fn record(&self, variable: usize) -> Record<'a> {
        Record { panel: self.in_units, variable, lookback: self.model.lookback() }
    }

    pub fn ahead<'b>(&'b self, block: Block<'b>) -> Ahead<'b> {
        Ahead { predictor: self, block, runs: self.model.joint.run(self.past(), block) }
    }
}

impl Ahead<'_> {
    pub fn predict(&self, variable: usize) -> Predicted {
        let (Predictor { model, panel, inputs, .. }, origins) = (self.predictor, self.block.origins);
        let habits = &model.habits[variable];
        let windows = model.layout.windows(panel, variable, habits, origins);
        let linear = linear::forecast(&model.maps[variable], &windows);
        let mut whole = model.joint.blended(&self.runs, variable, &linear);
        if model.weight > 0.0 {
            whole += learned::corrections(&model.network, inputs, (variable, habits), (origins, &windows), &linear)
                * Scale(model.weight);
        }
        Predicted { linear: windows.limited(linear), whole: windows.limited(whole), windows }
    }

    pub fn outcome(&self, variable: usize) -> Outcome {
        self.finish(variable, self.predict(variable))
    }

    /// Adds the intervals, and undoes all that was done to the data.
    pub fn finish(&self, variable: usize, Predicted { linear, whole, windows }: Predicted) -> Outcome {
        let (model, block) = (self.predictor.model, self.block);
        let mut quantiles = model.spreads[variable].quantiles(&model.habits[variable], &whole, &windows, block);
        let (low, high) = (&quantiles[0], &quantiles[1]);
        let [whole, linear] = [whole, linear].map(|mean| {
            self.in_units(variable, &mean, |place| (((high[place] - low[place]) / DEVIATIONS).powi(2), high[place]))
        });
        if quantiles.len() > 2 {
            quantiles.drain(..2);
        }
        let quantiles = quantiles.iter().map(|own| self.in_units(variable, own, |_| (0.0, f64::INFINITY)));
        let (mut parts, mut linear) = (Vec::from_iter([whole].into_iter().chain(quantiles)), [linear]);
        if let [mean, _, upper, ..] = &mut parts[..] {
            // Undoing a root raises the mean, which can take it past a narrow interval.
            faer::zip!(upper, mean)
                .for_each(|faer::unzip!(upper, mean)| *upper = if *mean > *upper { *mean } else { *upper });
        }
        if let Some(limits) = model.limits.get(variable) {
            limits.apply(self.predictor.record(variable), block.origins, &mut parts);
            limits.apply(self.predictor.record(variable), block.origins, &mut linear);
        }
        let [linear] = linear;
        Outcome { parts, linear }
    }

    /// `spread` gives the variance around each value, and a value that it must not pass. Only a root needs them.
    fn in_units(&self, variable: usize, values: &Mat<f64>, spread: impl Fn((usize, usize)) -> (f64, f64)) -> Mat<f64> {
        let (Predictor { model, panel, .. }, block) = (self.predictor, self.block);
        let (column, position) = (&model.columns[variable], panel.positions()[variable]);
        let root = model.root_transforms.get(variable).copied().flatten();
        Mat::from_fn(values.nrows(), values.ncols(), |step, at| {
            let peak = self.peak(variable, step, at);
            let standardised = root.map_or(values[(step, at)] + peak, |root| {
                let (variance, highest) = spread((step, at));
                root.undo(values[(step, at)] + peak, variance).min(root.undo(highest + peak, 0.0))
            });
            column.mean + column.sd * standardised + block.offset(position, step, at)
        })
    }

    /// A value in the data's units as both paths would read it.
    pub fn as_read(&self, variable: usize, (step, at): (usize, usize), value: f64) -> f64 {
        let Predictor { model, panel, .. } = self.predictor;
        let standardised =
            model.columns[variable].standardise(value - self.block.offset(panel.positions()[variable], step, at));
        let root = model.root_transforms.get(variable).copied().flatten();
        root.map_or(standardised, |root| root.apply(standardised)) - self.peak(variable, step, at)
    }

    fn peak(&self, variable: usize, step: usize, at: usize) -> f64 {
        let peaks = self.predictor.model.peaks.get(variable).filter(|peaks| !peaks.is_empty());
        peaks.map_or(0.0, |peaks| peaks.on(self.block.phases.day(self.block.row(step, at))))
    }
}
