//! Forecasts from the past alone: a linear path in closed form, and a learned one over CaDRe's drivers and graph.

mod backtest;
mod bins;
mod cycles;
mod explain;
mod features;
mod future;
mod hours;
mod instants;
mod intervals;
mod learned;
mod linear;
mod model;
mod panel;
mod plan;
mod predict;
mod predictor;
mod root_transform;
mod scores;
mod settings;
mod split;
#[cfg(feature = "files")]
mod store;
mod trial;
mod view;
mod written;

pub use backtest::{Backtest, Predictions};
pub use intervals::COVERAGE;
pub use model::Model;
pub use predict::Forecast;
pub use scores::{Method, Score, Scores};
pub use settings::Forecaster;
pub use settings::Learned;
pub use split::Split;
pub use trial::{Sink, Trial};

use crate::cadre::{Cadre, Choice};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_engine::train::Training;
use hindcause_series::prepare::{Baseline, Preparation, Record};
use hindcause_series::{Cadence, Series, Warning, usable_columns};
use hours::Hours;
use instants::Instants;
use intervals::{Errors, Spread};
use learned::{Causes, Trainer};
use model::Held;
use panel::{Panel, spread};
use plan::Plan;
use predictor::{Predicted, Predictor};
use rayon::prelude::*;

/// The windows of each part whose errors set a variable's intervals.
const CALIBRATION_WINDOWS: usize = 1000;

/// The result of a fit.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Fit {
    /// What forecasts.
    pub model: Model,
    /// The rows that served each purpose.
    pub split: Split,
    /// The look-back, the drivers, the edges and the weight of the learned path, each with its reason.
    pub choices: Vec<Choice>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
    /// The course of the network's training.
    pub training: Training,
}

/// The training and validation rows, made ready.
struct Problem {
    /// Less the baseline.
    series: Series,
    split: Split,
    panel: Panel,
    plan: Plan,
    /// All but its paths and intervals.
    model: Model,
    warnings: Vec<Warning>,
}

impl Forecaster {
    /// With everything else left to the data.
    pub fn new(horizon: usize) -> Forecaster {
        let (removal, learned, device) = Default::default();
        Forecaster { horizon, lookback: None, split: None, removal, learned, no_refit: false, seed: 0, device }
    }

    /// Fits a model, on the threads of the current rayon pool.
    pub fn fit(&self, series: &Series, progress: Progress) -> Result<Fit> {
        let instants = Instants::of(series);
        let split = self.split.unwrap_or(Split::for_forecast(instants.count(), self.horizon));
        split.check((instants.count(), series.member_ranges().len()), self.horizon, false)?;
        self.solve(&self.pose(series, &instants, split)?, progress)
    }

    /// No later step sees the test rows, since this one cuts them off.
    fn pose(&self, all: &Series, instants: &Instants, split: Split) -> Result<Problem> {
        self.device.check()?;
        let [training, series] = [split.training, split.validation].map(|end| all.at(&instants.rows(0..end)));
        let (baseline, mut warnings) = self.baseline(&training)?;
        let (training, series) = match &baseline {
            Some(baseline) => {
                (baseline.subtract(training, &mut Vec::new())?, baseline.subtract(series, &mut warnings)?)
            }
            None => (training, series),
        };
        let (columns, cadence) = (usable_columns(&training)?.0, Cadence::of(&training));
        let pause = Hours::longest_pause(&training, cadence);
        let (panel, held) = (Panel::new(&series, &columns, cadence, pause)?, Held::all(&series, &columns));
        let plan = Plan::new(self, &panel, instants.before(split.validation), split.training, cadence)?;
        let root_transform = |(variable, column)| panel.root_transform(variable, column, &plan.rows);
        let root_transforms: Vec<_> = columns.par_iter().enumerate().map(root_transform).collect();
        let panel = panel.transformed(&root_transforms);
        let [rows, origins] = [&plan.rows, &plan.training].map(|rows| plan.instants.sorted(rows));
        let habits = |variable| plan.layout.habits(&panel, variable, (&rows, &origins), cadence);
        let habits = (0..columns.len()).into_par_iter().map(habits).collect();
        let (layout, opening) = (plan.layout.clone(), panel.opening());
        let model = Model {
            columns,
            held,
            root_transforms,
            cadence,
            pause,
            opening,
            baseline,
            layout,
            habits,
            ..Model::default()
        };
        warnings.extend(explain::warnings(&series, &panel, &plan, &model));
        Ok(Problem { series, split, panel, plan, model, warnings })
    }

    fn baseline(&self, training: &Series) -> Result<(Option<Baseline>, Vec<Warning>)> {
        let Preparation { anomalies, base, period, detrend, .. } = self.removal;
        let removal = Preparation { anomalies, base, period, detrend, ..Preparation::default() };
        let mut record = Record::default();
        let blame = |cause| Error::Input(format!("in the {} training rows: {cause}", training.steps()));
        let (_, baseline) = removal.apply(training.clone(), &mut record).map_err(blame)?;
        // The rows that follow are warned about together with these.
        record.warnings.retain(|warning| warning.code != "no-baseline");
        Ok((baseline, record.warnings))
    }

    fn solve(&self, problem: &Problem, progress: Progress) -> Result<Fit> {
        let (Problem { series, split, panel, plan, .. }, rng) = (problem, &mut Rng::new(self.seed));
        let (mut model, mut warnings) = (problem.model.clone(), problem.warnings.clone());
        // CaDRe spends much of its time on one thread, so the two run side by side.
        let (linear, causes) = rayon::join(
            || linear::fit(panel, plan, &model.habits, progress.part(0.0, 0.3).doing("fitting the linear path")),
            || {
                let (cadre, finding) =
                    (Cadre { seed: self.seed, device: self.device, ..Cadre::default() }, progress.part(0.0, 0.7));
                let find =
                    || Causes::find(series, panel, &model.columns, &plan.instants.sorted(&plan.rows), cadre, finding);
                (self.learned == Learned::Causal && panel.variables() > 1).then(find).transpose()
            },
        );
        let mut linear = linear?;
        model.causes = match causes {
            Err(Error::Input(cause)) => {
                let message = format!(
                    "The forecast uses no drivers and no graph, since CaDRe cannot fit the training rows: {cause}."
                );
                warnings.push(Warning::new("no-causal-model", message));
                Causes::default()
            }
            causes => causes?.unwrap_or_default(),
        };
        model.maps = std::mem::take(&mut linear.trained);

        let (mut training, mut saved) = (Training::default(), 0.0);
        if self.learned != Learned::None {
            let trainer = Trainer { panel, plan, habits: &model.habits, maps: &model.maps, causes: &model.causes };
            let network;
            (network, training) =
                trainer.train(self.device, rng, progress.part(0.7, 0.95).doing("training the learned path"))?;
            [model.weight, saved] = trainer.judge(&network);
            model.network = network;
        }
        let choices = explain::choices(self, &linear, &model, saved);
        if model.weight == 0.0 {
            (model.causes, model.network) = Default::default();
        }
        model.spreads = calibrate(&model, panel, plan);
        model.maps = linear.refitted.unwrap_or(model.maps);
        progress.report(1.0)?;
        Ok(Fit { model, split: *split, choices, warnings, training })
    }
}

/// The validation errors are out of sample, and the training errors cover far more conditions. Both count alike.
fn calibrate(model: &Model, panel: &Panel, plan: &Plan) -> Vec<Spread> {
    let predictor = Predictor::new(model, panel);
    let parts = [&plan.training, &plan.validation].map(|origins| spread(origins, CALIBRATION_WINDOWS));
    let of_variable = |variable: usize| {
        let errors = |origins: &Vec<usize>| {
            let Predicted { whole, windows, .. } = predictor.predict(variable, origins);
            Errors { errors: panel.actual(variable, origins, plan.layout.horizon) - whole, scales: windows.scales }
        };
        Spread::fit(&parts.each_ref().map(errors), &model.habits[variable])
    };
    (0..panel.variables()).into_par_iter().map(of_variable).collect()
}
