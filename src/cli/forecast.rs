//! `forecast` and `backtest`.

use super::console::{Console, to_stdout};
use super::input::{Data, Output, commit};
use super::saved::Saved;
use crate::base::{Error, Result};
use crate::data::input::{Input, Loaded};
use crate::data::prepare::Preparation;
use crate::data::{Series, Warning};
use crate::forecast::{Forecaster, Learned, Model, Split};
use crate::report::{Folder, forecast as files};
use clap::Args;
use serde_json::{Value, json};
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
    /// Reads the data with their cycle and trend, which the forecaster takes out by its training rows alone.
    fn read(&self, data: &Data, common: Forecaster) -> Result<(Forecaster, Loaded<Series>)> {
        let (preparation, removal) = data.input.preparation.split_for_forecast()?;
        let Settings { lookback, learned, no_refit } = *self;
        let loaded = Input { preparation, ..data.input.clone() }.read(&data.paths)?;
        Ok((Forecaster { lookback, learned, no_refit, removal, ..common }, loaded))
    }
}

pub(super) fn forecast(arguments: &Forecast, common: Forecaster, console: &Console) -> Result<()> {
    let Forecast { out, horizon, settings, output, data, .. } = arguments;
    if let Some(path) = &arguments.model {
        return from_model(arguments, path, console);
    }
    let (settings, mut loaded) = settings.read(data, Forecaster { horizon: horizon.unwrap_or_default(), ..common })?;
    let run = data.run("forecast", json!(settings), &loaded.sha256);
    let mut folder = Folder::claim(out, run, &files::fit_files(!output.no_report), output.overwrite)?;
    let mut fit = console.with_bar(|progress| settings.fit(&loaded.data, progress))?;
    fit.model = fit.model.with_recipe(loaded.recipe.clone());
    let forecast = fit.model.forecast(&loaded.data)?;

    loaded.record.steps.extend(files::describe_removal(&settings.removal, &fit));
    let warnings = files::all_warnings(&loaded.record.warnings, &[&fit.warnings, &forecast.warnings]);
    let about = data.about(&loaded, output);
    let details = files::stage_forecast(&mut folder, &loaded.data, &forecast, Some(&fit), &warnings, about.as_ref())?;
    finish(folder, details, &loaded, &warnings, console)?;
    console.say(&format!("The forecast and its model are in {}.", out.display()))
}

fn from_model(Forecast { out, horizon, output, data, .. }: &Forecast, path: &Path, console: &Console) -> Result<()> {
    let (model, saved) = Saved::read(path, Model::from_bytes)?;
    Error::require(horizon.is_none_or(|horizon| horizon == model.horizon()), || {
        format!("the model's horizon is {}; leave out --horizon, or fit another", model.horizon())
    })?;
    Error::require(data.input.preparation.split_for_forecast()?.1 == Preparation::default(), || {
        "the model takes out the cycle and trend that it was fitted with, and no others; leave out the options for that"
            .into()
    })?;
    let mut loaded = model.recipe().read(&data.paths, model.columns().map(str::to_owned).collect(), &data.input)?;
    let run = saved.run(data, "forecast", json!({}), &loaded.sha256);
    let mut folder = Folder::claim(out, run, &files::forecast_files(!output.no_report), output.overwrite)?;
    let forecast = model.forecast(&loaded.data)?;

    loaded.record.steps.extend(files::describe_saved_removal(&model));
    let warnings = files::all_warnings(&loaded.record.warnings, &[&forecast.warnings]);
    let about = data.about(&loaded, output);
    let details = files::stage_forecast(&mut folder, &loaded.data, &forecast, None, &warnings, about.as_ref())?;
    finish(folder, details, &loaded, &warnings, console)?;
    console.say(&format!("The forecast is in {}.", out.display()))
}

pub(super) fn backtest(arguments: &Backtest, common: Forecaster, console: &Console) -> Result<()> {
    let Backtest { ref out, horizon, split, intervals, ref settings, ref output, ref data } = *arguments;
    let (settings, mut loaded) = settings.read(data, Forecaster { horizon, split, ..common })?;
    let run = data.run("backtest", json!(settings), &loaded.sha256);
    let mut folder = Folder::claim(out, run, &files::backtest_files(!output.no_report), output.overwrite)?;
    let backtest = console.with_bar(|progress| {
        let trial = settings.trial(&loaded.data, progress.part(0.0, 0.9))?;
        files::stage_trial(&mut folder, trial, intervals, progress.part(0.9, 1.0))
    })?;

    loaded.record.steps.extend(files::describe_removal(&settings.removal, &backtest.fit));
    let warnings = files::all_warnings(&loaded.record.warnings, &[&backtest.fit.warnings]);
    let about = data.about(&loaded, output);
    let details = files::stage_backtest(&mut folder, &loaded.data, &backtest, intervals, &warnings, about.as_ref())?;
    finish(folder, details, &loaded, &warnings, console)?;
    to_stdout(&files::score_lines(&backtest).join("\n"))?;
    console.say(&format!("The predictions and their scores are in {}.", out.display()))
}

/// Commits the folder, and then prints the warnings and the steps of preparation.
fn finish(
    folder: Folder,
    details: Value,
    loaded: &Loaded<Series>,
    warnings: &[Warning],
    console: &Console,
) -> Result<()> {
    commit(folder, details, loaded)?;
    console.warn(warnings);
    loaded.record.steps.iter().try_for_each(|step| console.say(step))
}
