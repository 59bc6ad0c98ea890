//! Forecasts.

use super::data::{hc_data, origins};
use super::notes::hc_notes;
use super::pointers::{array, cleared, create, fill, give, need};
use super::pool::{self, hc_pool};
use super::series::hc_series;
use super::settings::hc_settings;
use super::status::{guard, hc_status};
use hindcause::forecast::{Forecast, Model};
use hindcause::task::Task;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// A fitted forecaster.
pub struct hc_forecaster {
    model: Model,
    notes: hc_notes,
}

/// Fits a forecaster: `hindcause forecast`. The settings need a "horizon".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_forecaster_fit(
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_forecaster>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let (settings, origins) = (need(settings, "settings")?, unsafe { origins(data) }?);
        let (forecaster, input) = (settings.forecaster()?.clone(), &settings.input);
        settings.run(pool, |progress| {
            let task = Task::forecaster(forecaster, input, origins)?;
            let fit = task.fit(progress)?;
            let notes = hc_notes::new(&task.about_fit(&fit).preparation, &fit.choices, &task.warnings(&fit, None));
            Ok(hc_forecaster { model: fit.model, notes })
        })
    })
}

/// How many steps it forecasts.
#[unsafe(no_mangle)]
pub extern "C" fn hc_forecaster_horizon(model: Option<&hc_forecaster>) -> usize {
    model.map_or(0, |model| model.model.horizon())
}

/// How many rows a forecast reads.
#[unsafe(no_mangle)]
pub extern "C" fn hc_forecaster_lookback(model: Option<&hc_forecaster>) -> usize {
    model.map_or(0, |model| model.model.lookback())
}

/// The steps of preparation, choices and warnings of the fit. A loaded model has none.
#[unsafe(no_mangle)]
pub extern "C" fn hc_forecaster_notes(model: Option<&hc_forecaster>) -> Option<&hc_notes> {
    model.map(|model| &model.notes)
}

/// The steps after some data: the expected values, and the bounds of their intervals. Each may be NULL, if you do
/// not want it. `settings` and `data` are as for `hc_cadre_apply`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_forecaster_predict(
    model: Option<&hc_forecaster>,
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    mean: Option<&mut MaybeUninit<Option<Box<hc_series>>>>,
    lower: Option<&mut MaybeUninit<Option<Box<hc_series>>>>,
    upper: Option<&mut MaybeUninit<Option<Box<hc_series>>>>,
) -> hc_status {
    guard(|| {
        let outs = [mean, lower, upper].map(cleared);
        // SAFETY: the header's rules for pointers.
        let (model, origins) = (&need(model, "model")?.model, unsafe { origins(data) }?);
        let changes = hc_settings::input_of(settings);
        let (warnings, steps, Forecast { mean, lower, upper, .. }) = pool::run(pool, || {
            let task = Task::for_forecast(model, &changes, origins)?;
            let forecast = model.forecast(&task.loaded.data)?;
            Ok((task.forecast_warnings(&forecast), task.about_forecast(model).preparation, forecast))
        })?;
        give(outs, [mean, lower, upper], |series| hc_series::new(series, hc_notes::new(&steps, &[], &warnings)));
        Ok(())
    })
}

/// Copies the contents of a `model.safetensors` file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_forecaster_save(
    model: Option<&hc_forecaster>,
    bytes: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { fill(&need(model, "model")?.model.to_bytes()?, bytes.cast(), capacity, count) })
}

/// Takes what `hc_forecaster_save` or `hindcause forecast` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_forecaster_load(
    bytes: *const c_void,
    count: usize,
    out: Option<&mut MaybeUninit<Option<Box<hc_forecaster>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let model = Model::from_bytes(unsafe { array(bytes.cast(), count, "bytes") }?)?;
        Ok(hc_forecaster { model, notes: hc_notes::default() })
    })
}

/// Frees the forecaster.
#[unsafe(no_mangle)]
pub extern "C" fn hc_forecaster_free(model: Option<Box<hc_forecaster>>) {
    drop(model);
}
