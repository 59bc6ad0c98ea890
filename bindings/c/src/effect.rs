//! The effects of a change, under a fitted CaDRe model.

use super::cadre::hc_cadre;
use super::data::{hc_data, origins};
use super::notes::hc_notes;
use super::pointers::{create, need, text};
use super::pool::{self, hc_pool};
use super::series::hc_series;
use super::settings::hc_settings;
use super::status::hc_status;
use hindcause::base::Progress;
use hindcause::cadre::effects::{Effect, Responses};
use hindcause::data::Series;
use hindcause::task::Task;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A change to a variable or to a hidden driver.
#[repr(C)]
pub struct hc_change {
    /// Its name.
    pub cause: *const c_char,
    /// The response is followed for this many steps after the change.
    pub steps: usize,
    /// The cause is raised by this much at step 0, and then left alone.
    pub amount: f64,
    /// If true, the cause is instead held at `amount` at all steps, and that is compared with holding it at `against`.
    pub hold: bool,
    /// NaN stands for the mean of the cause.
    pub against: f64,
    /// The same seed gives the same intervals.
    pub seed: u64,
}

/// What `hc_cadre_effect` finds. Its series have a column for each variable that the model has, in the data's units. If
/// the cause is a driver, the drivers follow.
pub struct hc_effects {
    series: Vec<(&'static str, hc_series)>,
    notes: hc_notes,
}

/// The response of every variable to a change: `hindcause effect`. `settings` and `data` are as for `hc_cadre_apply`.
/// The data should be those of the fit, since the intervals take their width from them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_effect(
    model: Option<&hc_cadre>,
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    change: Option<&hc_change>,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_effects>>>>,
) -> hc_status {
    create(out, || {
        let &hc_change { cause, steps, amount, hold, against, seed } = need(change, "change")?;
        // SAFETY: the header's rules for pointers.
        let (model, origins, cause) =
            (&need(model, "model")?.model, unsafe { origins(data) }?, unsafe { text(cause, "cause") }?);
        let (by, against) = ((!hold).then_some(amount), (hold && !against.is_nan()).then_some(against));
        let effect = Effect { by, hold: hold.then_some(amount), against, seed, ..Effect::new(cause, steps) };
        let changes = hc_settings::input_of(settings);
        pool::run(pool, || {
            let loaded = Task::reusing(model.recipe(), model.columns(), &changes, origins)?.loaded;
            let found = effect.estimate(model, &loaded.data, Progress::SILENT)?;
            let notes =
                hc_notes::new(&loaded.record.steps, &[], &[&loaded.record.warnings[..], &found.warnings].concat());
            let names = found.response.names();
            let through = found.mediators.iter().flat_map(|mediator| mediator.through.iter().copied()).collect();
            let mediators = Series::new(names.to_vec(), through)?
                .with_time(found.mediators.iter().map(|mediator| names[mediator.variable].clone()).collect())?;
            let Responses {
                response,
                interval: [low, high],
                cumulative,
                cumulative_interval: [least, most],
                direct,
                ..
            } = found;
            let series = [
                ("response", response),
                ("low", low),
                ("high", high),
                ("cumulative", cumulative),
                ("cumulative_low", least),
                ("cumulative_high", most),
                ("direct", direct),
                ("mediators", mediators),
            ];
            Ok(hc_effects {
                series: series.map(|(name, own)| (name, hc_series::new(own, hc_notes::default()))).into(),
                notes,
            })
        })
    })
}

/// A column of `effects.csv` from "response" to "direct", with a row for each step from 0 on; or NULL for an unknown
/// name. "mediators" has a row for each mediator, labelled with its name: how much of each variable's last cumulative
/// response passes through it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_effects_series(effects: Option<&hc_effects>, name: *const c_char) -> Option<&hc_series> {
    // SAFETY: the header's rules for pointers.
    let name = unsafe { text(name, "name") }.ok()?;
    effects?.series.iter().find(|own| own.0 == name).map(|own| &own.1)
}

/// The steps of preparation and the warnings.
#[unsafe(no_mangle)]
pub extern "C" fn hc_effects_notes(effects: Option<&hc_effects>) -> Option<&hc_notes> {
    effects.map(|effects| &effects.notes)
}

/// Frees the effects and their series.
#[unsafe(no_mangle)]
pub extern "C" fn hc_effects_free(effects: Option<Box<hc_effects>>) {
    drop(effects);
}
