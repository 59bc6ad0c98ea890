//! `forecast` and `backtest`.

use super::console::{Console, to_stdout};
use super::input::Data;
use crate::task::{Output, Saved, Task};
use clap::Args;
use hindcause_engine::base::{Error, Result};
use hindcause_models::forecast::{Forecaster, Learned, Model, Split};
use hindcause_report::forecast::{score_lines, stage_trial};
use std::path::{Path, PathBuf};

#[derive(Args)]
struct Settings {
    /// The most rows that a forecast reads [default: chosen from the data]
    #[arg(long, value_name = "L")]
    lookback: Option<usize>,
    /// What corrects the linear path, where the validation rows show a gain
    #[arg(long, value_enum, default_value_t)]
    learned: Learned,
    /// Fit the linear path to the training rows only, and not again with the validation rows once all is chosen
    #[arg(long)]
    no_refit: bool,
}

#[derive(Args)]
pub(super) struct Forecast {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many steps ahead
    #[arg(long, value_name = "H", required_unless_present = "model")]
    horizon: Option<usize>,
    /// Forecast with this model.safetensors, or the one in this folder, without fitting
    #[arg(long, value_name = "MODEL", conflicts_with = "Settings")]
    model: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    data: Data,
}

#[derive(Args)]
pub(super) struct Backtest {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many steps ahead
    #[arg(long, value_name = "H")]
    horizon: usize,
    /// The row counts at which training, validation and test end; of several series, the counts of their times [default: 70%, 80% and all]
    #[arg(long, value_name = "A,B,C")]
    split: Option<Split>,
    /// Also write the bounds of the 90% intervals, as lower.npy and upper.npy
    #[arg(long)]
    intervals: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    data: Data,
}

impl Settings {
    fn task(&self, data: &Data, common: Forecaster) -> Result<Task<Forecaster>> {
        let Settings { lookback, learned, no_refit } = *self;
        Task::forecaster(Forecaster { lookback, learned, no_refit, ..common }, &data.input, data.origins())
    }
}

pub(super) fn forecast(arguments: &Forecast, common: Forecaster, console: &Console) -> Result<()> {
    let Forecast { out, horizon, settings, output, data, .. } = arguments;
    if let Some(path) = &arguments.model {
        return from_model(arguments, path, console);
    }
    let task = settings.task(data, Forecaster { horizon: horizon.unwrap_or_default(), ..common })?;
    let claim = task.claim(out, *output)?;
    let fit = console.with_bar(|progress| task.fit(progress))?;
    let forecast = fit.model.forecast(&task.loaded.data)?;
    task.write(claim, &fit, &forecast)?;
    console.tell(&task.warnings(&fit, Some(&forecast)), &task.about_fit(&fit).preparation)?;
    console.say(&format!("The forecast and its model are in {}.", out.display()))
}

fn from_model(Forecast { out, horizon, output, data, .. }: &Forecast, path: &Path, console: &Console) -> Result<()> {
    let (model, saved) = Saved::read(path, Model::from_bytes)?;
    Error::require(horizon.is_none_or(|horizon| horizon == model.horizon()), || {
        format!("the model's horizon is {}; leave out --horizon, or fit another", model.horizon())
    })?;
    let task = Task::for_forecast(&model, &data.input, data.origins())?;
    let claim = task.claim_forecast(out, &saved, *output)?;
    let forecast = model.forecast(&task.loaded.data)?;
    task.write_forecast(claim, &model, &forecast)?;
    console.tell(&task.forecast_warnings(&forecast), &task.about_forecast(&model).preparation)?;
    console.say(&format!("The forecast is in {}.", out.display()))
}

pub(super) fn backtest(arguments: &Backtest, common: Forecaster, console: &Console) -> Result<()> {
    let Backtest { ref out, horizon, split, intervals, ref settings, output, ref data } = *arguments;
    let task = settings.task(data, Forecaster { horizon, split, ..common })?;
    let mut claim = task.claim_backtest(out, output)?;
    let backtest = console.with_bar(|progress| {
        let trial = task.settings.trial(&task.loaded.data, progress.part(0.0, 0.9))?;
        stage_trial(&mut claim.folder, trial, intervals, progress.part(0.9, 1.0))
    })?;
    task.write_backtest(claim, &backtest, intervals)?;
    console.tell(&task.warnings(&backtest.fit, None), &task.about_fit(&backtest.fit).preparation)?;
    to_stdout(&score_lines(&backtest).join("\n"))?;
    console.say(&format!("The predictions and their scores are in {}.", out.display()))
}
