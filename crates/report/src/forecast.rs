//! The files of a forecast and of a backtest.

use crate::cadre::MODEL;
use crate::folder::writing;
pub use crate::page::backtest::of_backtest as backtest_page;
pub use crate::page::forecast::of_forecast as forecast_page;
use crate::tables::{self, Digits};
use crate::words::{stated_percent, thousands};
use crate::{About, Folder, PAGE, export, figures, name_of, page};
use hindcause_engine::base::{Progress, Result};
use hindcause_models::forecast::{Backtest, Fit, Forecast, Method, Model, Predictions, Scores, Sink, Trial};
use hindcause_series::prepare::Preparation;
use hindcause_series::{Field, Geography, Series, Site, Warning};
use npyz::WriterBuilder;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io::{self, Write};

const FORECAST: [&str; 2] = ["forecast.csv", "forecast.nc"];
const PREDICTIONS: [&str; 3] = ["predictions.npy", "lower.npy", "upper.npy"];
const ORIGINS: &str = "origins.csv";
const SCORES: [&str; 2] = ["scores_by_step.csv", "scores_by_variable.csv"];

/// The names of the files that [`stage_forecast`] may write without a fit.
pub fn forecast_files(with_report: bool) -> Vec<String> {
    let report = figures::forecast::forecast_files().chain([PAGE]).filter(|_| with_report);
    FORECAST.into_iter().chain(report).map(str::to_owned).collect()
}

/// The names of the files that [`stage_forecast`] may write with a fit.
pub fn fit_files(with_report: bool) -> Vec<String> {
    forecast_files(with_report).into_iter().chain([MODEL.to_owned()]).collect()
}

/// The names of the files that [`stage_backtest`] may write.
pub fn backtest_files(with_report: bool) -> Vec<String> {
    let report = figures::forecast::BACKTEST_FILES.into_iter().chain([PAGE]).filter(|_| with_report);
    PREDICTIONS.into_iter().chain([ORIGINS]).chain(SCORES).chain(report).map(str::to_owned).collect()
}

/// The step of preparation that a fit took itself, if it took one.
pub fn describe_removal(removal: &Preparation, fit: &Fit) -> Option<String> {
    let what = match (removal.anomalies, removal.detrend) {
        (false, false) => return None,
        (true, false) => "mean cycle",
        (false, true) => "linear trend",
        (true, true) => "mean cycle and linear trend",
    };
    Some(format!(
        "Took out each variable's {what}, fitted to the {} training rows alone{}. This is undone in every forecast, so \
         all are in the data's own units.",
        thousands(fit.split.training),
        if removal.base.is_some() { ", and the cycle to those in the base period" } else { "" }
    ))
}

/// The same for a model that was fitted earlier.
pub fn describe_saved_removal(model: &Model) -> Option<String> {
    let sentence = "Took out the cycle or trend that the model fitted to its training rows. This is undone in the \
                    forecast, so it is in the data's own units.";
    model.baseline().map(|_| sentence.into())
}

/// The warnings from reading the data, as they hold for a forecast, and then the others.
pub fn all_warnings(reading: &[Warning], others: &[&[Warning]]) -> Vec<Warning> {
    let reworded = |warning: &Warning| match warning.message.rsplit_once("No lag crosses them") {
        Some((start, end)) if warning.code == "time-breaks" => Warning::new(
            warning.code,
            format!("{start}A forecast reads across slight slips of the clock, and across no other breaks{end}"),
        ),
        _ => warning.clone(),
    };
    reading.iter().map(reworded).chain(others.concat()).collect()
}

/// Writes the forecast of `series`, and the model of any fit. Returns their part of the summary.
pub fn stage_forecast(
    folder: &mut Folder,
    series: &Series,
    forecast: &Forecast,
    fit: Option<&Fit>,
    warnings: &[Warning],
    about: Option<&About>,
) -> Result<Value> {
    let all = side_by_side(forecast)?;
    folder.stage(FORECAST[0], |file| tables::write_series(file, &all, Digits::All))?;
    if all.geography().is_some() {
        folder.stage(FORECAST[1], |file| export::write_series(file, &all))?;
    }
    let mut details = fit.map_or(json!({}), describe);
    if let Some(fit) = fit {
        let model = fit.model.to_bytes()?;
        folder.stage(MODEL, |file| file.write_all(&model))?;
    }
    if let Some(about) = about {
        page::forecast::of_forecast(folder.run(), series, forecast, fit, (about, warnings)).stage(folder)?;
    }
    (details["warnings"], details["counts"]) =
        (json!(warnings), json!({ "rows": series.steps(), "columns": forecast.mean.names().len() }));
    Ok(details)
}

/// The means, the lower bounds, the upper and then any quantiles, each also a field of its own.
fn side_by_side(Forecast { mean, lower, upper, quantiles, .. }: &Forecast) -> Result<Series> {
    let (names, taken) = (mean.names(), HashSet::<_>::from_iter(mean.names()));
    let parts = Vec::from_iter([mean, lower, upper].into_iter().chain(quantiles.iter().map(|(_, part)| part)));
    let ends = |joint: &str| {
        let bounds = ["".to_owned(), format!("{joint}lower"), format!("{joint}upper")];
        Vec::from_iter(bounds.into_iter().chain(quantiles.iter().map(|(level, _)| format!("{joint}q{level}"))))
    };
    let is_free = |ends: &Vec<String>| {
        ends[1..].iter().all(|end| names.iter().all(|name| !taken.contains(&format!("{name}{end}"))))
    };
    let ends = (1..).map(|length| ends(&"_".repeat(length))).find(is_free).expect("some length is free");
    let all = ends.iter().flat_map(|end| names.iter().map(move |name| format!("{name}{end}")));
    let all = mean.alongside(all.collect(), |row, column| parts[column / names.len()].row(row)[column % names.len()]);
    let Some(Geography { fields, sites }) = mean.geography() else { return Ok(all) };
    let named = |field: &Field, end: &str| Field {
        name: format!("{}{end}", if field.name.is_empty() { "value" } else { &field.name }),
        ..field.clone()
    };
    let moved = |part: usize| {
        sites.iter().map(move |site| site.map(|site| Site { field: site.field + part * fields.len(), ..site }))
    };
    let sites = (0..ends.len()).flat_map(moved).collect();
    all.with_geography(Geography {
        fields: ends.iter().flat_map(|end| fields.iter().map(|field| named(field, end))).collect(),
        sites,
    })
}

fn describe(fit: &Fit) -> Value {
    json!({ "split": fit.split, "choices": fit.choices })
}

/// Scores a trial and writes its predictions in the same pass, which [`stage_backtest`] then need not compute again.
pub fn stage_trial(folder: &mut Folder, trial: Trial, with_intervals: bool, progress: Progress) -> Result<Backtest> {
    let arrays = Arrays::of(trial.unscored(), with_intervals);
    arrays.stage(folder, |sink| trial.score(Some(sink), with_intervals, progress))
}

/// Writes the predictions and the scores of a backtest on `series`, and returns its part of the summary.
pub fn stage_backtest(
    folder: &mut Folder,
    series: &Series,
    backtest: &Backtest,
    with_intervals: bool,
    warnings: &[Warning],
    about: Option<&About>,
) -> Result<Value> {
    let shape = [backtest.origins().len(), backtest.by_step.len(), series.names().len()];
    if !folder.has_staged(PREDICTIONS[0]) {
        let mut blocks = backtest.predictions_f64(backtest.origins(), with_intervals);
        Arrays::of(backtest, with_intervals).stage(folder, |sink| blocks.try_for_each(sink))?;
    }
    if series.member(0).is_some() {
        folder.stage(ORIGINS, |file| write_origins(file, series, backtest))?;
    }
    let steps = Vec::from_iter((1..=shape[1]).map(|step| step.to_string()));
    folder.stage(SCORES[0], |file| write_scores(file, "step", &steps, &backtest.by_step))?;
    folder.stage(SCORES[1], |file| write_scores(file, "variable", series.names(), &backtest.by_variable))?;
    if let Some(about) = about {
        page::backtest::of_backtest(folder.run(), series, backtest, (about, warnings)).stage(folder)?;
    }

    let (mut details, overall) = (describe(&backtest.fit), &backtest.overall);
    details["scores"] = Value::from_iter(Method::ALL.map(|method| (name_of(method), json!(overall.of(method)))));
    (details["scores"]["coverage"], details["scores"]["ridge"]["lookback"]) =
        (json!(overall.coverage()), json!(backtest.ridge_lookback));
    details["counts"] =
        json!({ "rows": series.steps(), "columns": shape[2], "origins": shape[0], "scored_values": overall.values() });
    details["warnings"] = json!(warnings);
    Ok(details)
}

/// The form of the `.npy` files.
#[derive(Clone, Copy)]
struct Arrays {
    shape: [u64; 3],
    files: usize,
    needs_f64: bool,
}

impl Arrays {
    fn of(backtest: &Backtest, with_intervals: bool) -> Arrays {
        let shape = [backtest.origins().len(), backtest.by_step.len(), backtest.by_variable.len()];
        let files = if with_intervals { 3 } else { 1 };
        Arrays { shape: shape.map(|length| length as u64), files, needs_f64: backtest.needs_f64() }
    }

    /// Writes what `fill` hands to its sink.
    fn stage<T>(self, folder: &mut Folder, fill: impl FnOnce(Sink) -> Result<T>) -> Result<T> {
        if self.needs_f64 {
            self.stage_as(folder, |value| value, fill)
        } else {
            self.stage_as(folder, |value| value as f32, fill)
        }
    }

    fn stage_as<N: npyz::AutoSerialize, T>(
        self,
        folder: &mut Folder,
        number: impl Fn(f64) -> N,
        fill: impl FnOnce(Sink) -> Result<T>,
    ) -> Result<T> {
        folder.stage_together(&PREDICTIONS[..self.files], |files| {
            let mut arrays = Vec::new();
            for (file, path) in &files {
                let options = npyz::WriteOptions::new().default_dtype().shape(&self.shape);
                let array = options.writer(io::BufWriter::with_capacity(1 << 20, *file)).begin_nd();
                arrays.push((array.map_err(writing(path))?, path));
            }
            let outcome = fill(&mut |Predictions { mean, lower, upper }| {
                let mut parts = arrays.iter_mut().zip([mean, lower, upper]);
                parts.try_for_each(|((array, path), part)| {
                    array.extend(part.into_iter().map(&number)).map_err(writing(path))
                })
            })?;
            arrays.into_iter().try_for_each(|(array, path)| array.finish().map_err(writing(path)))?;
            Ok(outcome)
        })
    }
}

/// For each window of the arrays, its member and the time of its first step.
fn write_origins(file: &mut dyn Write, series: &Series, backtest: &Backtest) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(file);
    table.write_record(["origin", "series", "time"])?;
    for (at, row) in backtest.origins().map(|origin| backtest.row(origin)).enumerate() {
        let cells = [&at.to_string(), series.member(row).unwrap_or_default(), &series.time(row)]
            .map(|cell| tables::as_text(cell).into_owned());
        table.write_record(cells)?;
    }
    table.flush()
}

/// A row for each label and method.
fn write_scores(file: &mut dyn Write, heading: &str, labels: &[String], scores: &[Scores]) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(file);
    table.write_record([heading, "method", "mse", "mae", "mse_in_units", "mae_in_units", "coverage"])?;
    for (label, scores) in labels.iter().zip(scores).filter(|(_, scores)| scores.values() > 0) {
        for method in Method::ALL {
            let (score, coverage) =
                (scores.of(method), if method == Method::Model { scores.coverage() } else { f64::NAN });
            let numbers = [score.mse, score.mae, score.mse_in_units, score.mae_in_units, coverage]
                .map(|number| Digits::All.text(number));
            table.write_record([tables::as_text(label).into_owned(), name_of(method)].into_iter().chain(numbers))?;
        }
    }
    table.flush()
}

/// The overall scores, as a small table.
pub fn score_lines(backtest: &Backtest) -> Vec<String> {
    let (overall, windows) = (&backtest.overall, backtest.origins().len());
    if overall.values() == 0 {
        return vec![page::backtest::UNSCORED.into()];
    }
    let line =
        |method| format!("{:<12} {:>9.4} {:>9.4}", name_of(method), overall.of(method).mse, overall.of(method).mae);
    let heading = format!("{:<12} {:>9} {:>9}  in training deviations, over {windows} windows", "", "MSE", "MAE");
    let coverage = format!(
        "The {} intervals hold {:.1}% of the values.",
        stated_percent(backtest.fit.model.coverage()),
        100.0 * overall.coverage()
    );
    [heading].into_iter().chain(Method::ALL.map(line)).chain([coverage]).collect()
}
