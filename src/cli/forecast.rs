//! `forecast` and `backtest`.

use super::console::{Console, to_stdout};
use super::input::Data;
use super::options::Options;
use crate::task::{Output, Saved, Task};
use clap::Args;
use hindcause_engine::base::{Error, Result};
use hindcause_io::input::Origin;
use hindcause_models::forecast::{Forecaster, Model};
use hindcause_report::forecast::score_lines;
use hindcause_series::Series;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(
    mut_arg("horizon", |horizon| horizon.required(false).required_unless_present("model")),
    mut_arg("split", |split| split.hide(true).value_parser(|_: &str| Err::<OsString, _>("only a backtest has a split")))
)]
pub(super) struct Forecast {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Forecast with this model.safetensors, or the one in this folder, without fitting
    #[arg(long, value_name = "MODEL", conflicts_with_all = Options::<Forecaster>::names().filter(|&name| name != "horizon"))]
    model: Option<PathBuf>,
    /// Forecast a scenario: this table has future values of some columns, and the others follow through the causal equations
    #[arg(long, value_name = "FILE")]
    given: Option<PathBuf>,
    #[command(flatten)]
    settings: Options<Forecaster>,
    #[command(flatten)]
    output: Options<Output>,
    #[command(flatten)]
    data: Data,
}

#[derive(Args)]
pub(super) struct Backtest {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also write the bounds of the intervals, as lower.npy and upper.npy
    #[arg(long)]
    intervals: bool,
    #[command(flatten)]
    settings: Options<Forecaster>,
    #[command(flatten)]
    output: Options<Output>,
    #[command(flatten)]
    data: Data,
}

pub(super) fn forecast(arguments: &Forecast, common: Forecaster, console: &Console) -> Result<()> {
    let Forecast { out, settings, output, data, .. } = arguments;
    if let Some(path) = &arguments.model {
        return from_model(arguments, path, console);
    }
    let mut settings = settings.over(common);
    settings.scenarios |= arguments.given.is_some();
    let mut task = Task::forecaster(settings, &data.input, data.origins())?;
    let given = scenario(&mut task, &arguments.given)?;
    let claim = task.claim(out, **output)?;
    let fit = console.with_bar(|progress| task.fit(progress))?;
    let forecast = fit.model.forecast_given(&task.loaded.data, given.as_ref())?;
    task.write(claim, &fit, &forecast)?;
    console.tell(&task.warnings(&fit, Some(&forecast)), &task.about_fit(&fit).preparation)?;
    console.say(&format!("The forecast and its model are in {}.", out.display()))
}

fn scenario<S>(task: &mut Task<S>, path: &Option<PathBuf>) -> Result<Option<Series>> {
    path.clone().map(|path| task.read_scenario(vec![Origin::File(path)])).transpose()
}

fn from_model(
    Forecast { out, given, settings, output, data, .. }: &Forecast,
    path: &Path,
    console: &Console,
) -> Result<()> {
    let (model, saved) = Saved::read(path, Model::from_bytes)?;
    Error::require(!settings.has("horizon") || settings.horizon == model.horizon(), || {
        format!("the model's horizon is {}; leave out --horizon, or fit another", model.horizon())
    })?;
    let mut task = Task::for_forecast(&model, &data.input, data.origins())?;
    let given = scenario(&mut task, given)?;
    let claim = task.claim_forecast(out, &saved, **output)?;
    let forecast = model.forecast_given(&task.loaded.data, given.as_ref())?;
    task.write_forecast(claim, &model, &forecast)?;
    console.tell(&task.forecast_warnings(&forecast), &task.about_forecast(&model).preparation)?;
    console.say(&format!("The forecast is in {}.", out.display()))
}

pub(super) fn backtest(arguments: &Backtest, common: Forecaster, console: &Console) -> Result<()> {
    let Backtest { ref out, intervals, ref settings, ref output, ref data } = *arguments;
    let task = Task::forecaster(settings.over(common), &data.input, data.origins())?;
    let claim = task.claim_backtest(out, **output)?;
    let backtest = console.with_bar(|progress| task.backtest_into(claim, intervals, progress))?;
    console.tell(&task.warnings(&backtest.fit, None), &task.about_fit(&backtest.fit).preparation)?;
    to_stdout(&score_lines(&backtest).join("\n"))?;
    console.say(&format!("The predictions and their scores are in {}.", out.display()))
}
