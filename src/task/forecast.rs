//! Forecasting with a new model or a saved one, and backtesting.

use super::{Claim, Output, Saved, Task};
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_io::input::{Input, Origin};
use hindcause_io::table::Source;
use hindcause_models::forecast::{Backtest, Fit, Forecast, Forecaster, Model};
use hindcause_report::{About, Page, forecast as files};
use hindcause_series::prepare::Preparation;
use hindcause_series::{Series, Warning, list_names};
use serde_json::json;
use std::path::Path;

impl<S> Task<S> {
    /// Reads the future values of a scenario, which from now on count among the task's inputs.
    pub fn read_scenario(&mut self, origins: Vec<Origin>) -> Result<Series> {
        let load = |origins| Input::load_any_of(self.loaded.data.names().to_vec(), origins);
        let Task { loaded, files, title, .. } = Task::new((), &Input::default(), origins, load)?;
        self.files.extend(files);
        self.loaded.sha256 = Source::Bytes((self.loaded.sha256.clone() + &loaded.sha256).as_bytes()).sha256()?;
        self.loaded.record.steps.push(format!(
            "This is a scenario: {title} gives the future values of {}, and the other variables follow through the causal \
             equations.",
            list_names(loaded.data.names())
        ));
        if !loaded.unused.is_empty() {
            let others = list_names(&loaded.unused);
            self.loaded
                .record
                .steps
                .push(format!("The other columns of {title} are none of the data's variables: {others}."));
        }
        Ok(loaded.data)
    }
}

impl Task<Forecaster> {
    /// Reads the data with their cycle and trend, which the forecaster takes out by its training rows alone.
    pub fn forecaster(settings: Forecaster, input: &Input, origins: Vec<Origin>) -> Result<Task<Forecaster>> {
        let (preparation, removal) = input.preparation.split_for_forecast()?;
        let load = |origins| Input { preparation, ..input.clone() }.load_quantities(origins);
        Task::new(Forecaster { removal, ..settings }, input, origins, load)
    }

    /// The model keeps the recipe of the data.
    pub fn fit(&self, progress: Progress) -> Result<Fit> {
        let fit = self.settings.fit(&self.loaded.data, progress)?;
        Ok(Fit { model: fit.model.with_recipe(self.loaded.recipe.clone()), ..fit })
    }

    /// Those from reading the data, those of the fit, and those of any forecast.
    pub fn warnings(&self, fit: &Fit, forecast: Option<&Forecast>) -> Vec<Warning> {
        let last = forecast.map_or(&[][..], |forecast| &forecast.warnings);
        files::all_warnings(&self.loaded.record.warnings, &[&fit.warnings, last])
    }

    /// What a report says of the data, with the steps of preparation that the fit took itself.
    pub fn about_fit(&self, fit: &Fit) -> About {
        self.about(files::describe_removal(&self.settings.removal, fit))
    }

    /// The report on a forecast, with its figures.
    pub fn page(&self, fit: &Fit, forecast: &Forecast) -> Page {
        let (run, warnings) = (self.run("forecast", json!(self.settings)), self.warnings(fit, Some(forecast)));
        files::forecast_page(&run, &self.loaded.data, forecast, Some(fit), (&self.about_fit(fit), &warnings))
    }

    /// Checks that a folder can take a forecast and its model.
    pub fn claim(&self, path: &Path, output: Output) -> Result<Claim> {
        Claim::new(path, self.run("forecast", json!(self.settings)), output, files::fit_files)
    }

    /// Fills the folder.
    pub fn write(&self, claim: Claim, fit: &Fit, forecast: &Forecast) -> Result<()> {
        let (series, warnings) = (&self.loaded.data, self.warnings(fit, Some(forecast)));
        claim.fill(&self.about_fit(fit), |folder, about| {
            files::stage_forecast(folder, series, forecast, Some(fit), &warnings, about)
        })
    }

    /// The report on a backtest, with its figures.
    pub fn backtest_page(&self, backtest: &Backtest) -> Page {
        let (run, warnings) = (self.run("backtest", json!(self.settings)), self.warnings(&backtest.fit, None));
        files::backtest_page(&run, &self.loaded.data, backtest, (&self.about_fit(&backtest.fit), &warnings))
    }

    /// Checks that a folder can take a backtest.
    pub fn claim_backtest(&self, path: &Path, output: Output) -> Result<Claim> {
        Claim::new(path, self.run("backtest", json!(self.settings)), output, files::backtest_files)
    }

    /// Runs a backtest and fills the folder. The predictions are written while they are scored, and so computed once.
    pub fn backtest_into(&self, mut claim: Claim, with_intervals: bool, progress: Progress) -> Result<Backtest> {
        let trial = self.settings.trial(&self.loaded.data, progress.part(0.0, 0.9))?;
        let backtest = files::stage_trial(&mut claim.folder, trial, with_intervals, progress.part(0.9, 1.0))?;
        self.write_backtest(claim, &backtest, with_intervals)?;
        Ok(backtest)
    }

    /// Fills the folder.
    pub fn write_backtest(&self, claim: Claim, backtest: &Backtest, with_intervals: bool) -> Result<()> {
        let (series, warnings) = (&self.loaded.data, self.warnings(&backtest.fit, None));
        claim.fill(&self.about_fit(&backtest.fit), |folder, about| {
            files::stage_backtest(folder, series, backtest, with_intervals, &warnings, about)
        })
    }
}

impl Task<()> {
    /// Reads new data for a fitted forecaster.
    pub fn for_forecast(model: &Model, changes: &Input, origins: Vec<Origin>) -> Result<Self> {
        Error::require(changes.preparation.split_for_forecast()?.1 == Preparation::default(), || {
            "the model takes out the cycle and trend that it was fitted with, and no others; leave out the options for that"
                .into()
        })?;
        Task::reusing(model.recipe(), model.columns(), changes, origins)
    }

    /// Those from reading the data, and then those of the forecast.
    pub fn forecast_warnings(&self, forecast: &Forecast) -> Vec<Warning> {
        files::all_warnings(&self.loaded.record.warnings, &[&forecast.warnings])
    }

    /// What a report says of the data, with the steps of preparation that the model takes itself.
    pub fn about_forecast(&self, model: &Model) -> About {
        self.about(files::describe_saved_removal(model))
    }

    /// The report on a forecast, with its figures.
    pub fn forecast_page(&self, model: &Model, forecast: &Forecast) -> Page {
        let (run, warnings) = (self.run("forecast", json!({})), self.forecast_warnings(forecast));
        files::forecast_page(&run, &self.loaded.data, forecast, None, (&self.about_forecast(model), &warnings))
    }

    /// Checks that a folder can take a forecast.
    pub fn claim_forecast(&self, path: &Path, saved: &Saved, output: Output) -> Result<Claim> {
        Claim::new(path, saved.run(self, "forecast", json!({})), output, files::forecast_files)
    }

    /// Fills the folder.
    pub fn write_forecast(&self, claim: Claim, model: &Model, forecast: &Forecast) -> Result<()> {
        let (series, warnings) = (&self.loaded.data, self.forecast_warnings(forecast));
        claim.fill(&self.about_forecast(model), |folder, about| {
            files::stage_forecast(folder, series, forecast, None, &warnings, about)
        })
    }
}
