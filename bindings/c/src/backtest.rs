//! Backtests.

use super::data::{hc_data, origins};
use super::matrix::{Target, hc_output};
use super::notes::hc_notes;
use super::pointers::{create, need, require_below, text};
use super::pool::{self, hc_pool};
use super::settings::{hc_settings, particular};
use super::status::{bad_input, bad_size, guard, hc_status};
use hindcause::forecast::{Backtest, Method, Score};
use hindcause::task::Task;
use serde::Deserialize;
use serde::de::value::StrDeserializer;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A forecaster that has not seen the test rows, and how it does on them.
pub struct hc_backtest {
    backtest: Backtest,
    notes: hc_notes,
}

/// Mean errors over the values that are not missing; NaN if all are.
#[repr(C)]
pub struct hc_score {
    /// Squared, in deviations of the training rows.
    pub mse: f64,
    /// Absolute, likewise.
    pub mae: f64,
    /// Squared, in the data's units.
    pub mse_in_units: f64,
    /// Absolute, likewise.
    pub mae_in_units: f64,
    /// The share of the values that lay within the intervals. Only the method "model" has any; else NaN.
    pub coverage: f64,
    /// How many values were scored.
    pub values: usize,
}

/// Fits a forecaster to the training and validation rows, and scores it on every window of the test rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_backtest_run(
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_backtest>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let (settings, origins) = (need(settings, "settings")?, unsafe { origins(data) }?);
        let (forecaster, input) = (settings.forecaster()?.clone(), &settings.input);
        settings.run(pool, |progress| {
            let task = Task::forecaster(forecaster, input, origins)?;
            let backtest = task.settings.backtest(&task.loaded.data, progress)?;
            let fit = &backtest.fit;
            let notes = hc_notes::new(&task.about_fit(fit).preparation, &fit.choices, &task.warnings(fit, None));
            Ok(hc_backtest { backtest, notes })
        })
    })
}

/// The errors of a method: "model", "linear_path", "ridge", "persistence" or "climatology". They are those at one step
/// of the horizon or of one column, each counted from 0. Give `HC_ANY` for the other, or for both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_backtest_score(
    backtest: Option<&hc_backtest>,
    method: *const c_char,
    step: isize,
    column: isize,
    score: Option<&mut MaybeUninit<hc_score>>,
) -> hc_status {
    guard(|| {
        let Backtest { overall, by_step, by_variable, .. } = &need(backtest, "backtest")?.backtest;
        // SAFETY: the header's rules for pointers.
        let name = StrDeserializer::<serde::de::value::Error>::new(unsafe { text(method, "method") }?);
        let method = Method::deserialize(name).map_err(|cause| bad_input(cause.to_string()))?;
        let scores = match (particular(step, "step")?, particular(column, "column")?) {
            (None, None) => overall,
            (Some(step), None) => require_below(step, by_step.len(), "step").map(|()| &by_step[step])?,
            (None, Some(column)) => {
                require_below(column, by_variable.len(), "column").map(|()| &by_variable[column])?
            }
            _ => return Err(bad_input("scores are by step or by column, so one of the two must be HC_ANY".into())),
        };
        let Score { mse, mae, mse_in_units, mae_in_units } = scores.of(method);
        let coverage = if method == Method::Model { scores.coverage() } else { f64::NAN };
        need(score, "score")?.write(hc_score {
            mse,
            mae,
            mse_in_units,
            mae_in_units,
            coverage,
            values: scores.values(),
        });
        Ok(())
    })
}

/// The first row that a window forecasts, or 0 if there is no such window. Within one series, each window starts a row
/// after the one before.
#[unsafe(no_mangle)]
pub extern "C" fn hc_backtest_row(backtest: Option<&hc_backtest>, window: usize) -> usize {
    backtest.and_then(|own| Some(own.backtest.row(own.backtest.origins().nth(window)?))).unwrap_or(0)
}

/// The number of windows.
#[unsafe(no_mangle)]
pub extern "C" fn hc_backtest_windows(backtest: Option<&hc_backtest>) -> usize {
    backtest.map_or(0, |backtest| backtest.backtest.origins().len())
}

/// The forecasts of `count` windows from `first` on, and the bounds of their intervals. Each is a batch of matrices of
/// steps by columns, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_backtest_predictions(
    backtest: Option<&hc_backtest>,
    first: usize,
    count: usize,
    pool: Option<&hc_pool>,
    mean: Option<&hc_output>,
    lower: Option<&hc_output>,
    upper: Option<&hc_output>,
) -> hc_status {
    guard(|| {
        let backtest = &need(backtest, "backtest")?.backtest;
        let (origins, shape) = (backtest.origins(), [count, backtest.by_step.len(), backtest.by_variable.len()]);
        if first.saturating_add(count) > origins.len() {
            return Err(bad_size(format!(
                "there are not {count} windows from {first} on; there are {} in all",
                origins.len()
            )));
        }
        // SAFETY: the header's rules for pointers.
        let target = |matrix, what| unsafe { Target::optional(matrix, shape, what) };
        let targets = [target(mean, "mean")?, target(lower, "lower")?, target(upper, "upper")?];
        let (start, with_bounds) = (origins.start + first, lower.is_some() || upper.is_some());
        let blocks =
            pool::run(pool, || Ok(Vec::from_iter(backtest.predictions_f64(start..start + count, with_bounds))))?;
        for (part, target) in targets.iter().enumerate() {
            let values = || blocks.iter().flat_map(|block| [&block.mean, &block.lower, &block.upper][part]);
            target.iter().for_each(|target| target.write(values()));
        }
        Ok(())
    })
}

/// The steps of preparation, choices and warnings of the fit.
#[unsafe(no_mangle)]
pub extern "C" fn hc_backtest_notes(backtest: Option<&hc_backtest>) -> Option<&hc_notes> {
    backtest.map(|backtest| &backtest.notes)
}

/// Frees the backtest.
#[unsafe(no_mangle)]
pub extern "C" fn hc_backtest_free(backtest: Option<Box<hc_backtest>>) {
    drop(backtest);
}
