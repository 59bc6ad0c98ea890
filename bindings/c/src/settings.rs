//! Settings, which are set by name so that new ones break no compiled program.

use super::pointers::{create, need, text};
use super::pool::{self, hc_pool};
use super::status::{Failure, Outcome, bad_input, c_text, guard, hc_status};
use hindcause::base::Progress;
use hindcause::base::settings::Settings;
use hindcause::cadre::Cadre;
use hindcause::data::input::Input;
use hindcause::data::table::Source;
use hindcause::data::{NamedEdge, read_rules};
use hindcause::forecast::Forecaster;
use hindcause::slcd::Slcd;
use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::ControlFlow;

/// In place of a lag, a step or a variable: no particular one.
pub const HC_ANY: isize = -1;

/// Told the current activity, and the share of the fit that is done, from 0 to 1. Any result but 0 cancels the fit.
///
/// It is called only on the thread that started the fit, and so never concurrently for one fit: with 0 at the start,
/// every 50 ms, and with 1 at the end. It may call the library. It must return: no longjmp and no exception.
pub type hc_progress = Option<unsafe extern "C" fn(context: *mut c_void, activity: *const c_char, share: f64) -> c_int>;

/// How to prepare data for one kind of model, and how to fit it.
pub struct hc_settings {
    command: Command,
    pub(crate) input: Input,
    progress: (hc_progress, *mut c_void),
}

#[allow(clippy::large_enum_variant, reason = "it lives in a box")]
enum Command {
    Cadre(Cadre),
    Slcd(Slcd),
    Forecast(Forecaster),
}

fn not_for(command: &str) -> Failure {
    bad_input(format!("this call needs settings that were made for {command:?}"))
}

impl hc_settings {
    pub(crate) fn cadre(&self) -> Outcome<&Cadre> {
        if let Command::Cadre(cadre) = &self.command { Ok(cadre) } else { Err(not_for("cadre")) }
    }

    pub(crate) fn slcd(&self) -> Outcome<&Slcd> {
        if let Command::Slcd(slcd) = &self.command { Ok(slcd) } else { Err(not_for("slcd")) }
    }

    pub(crate) fn forecaster(&self) -> Outcome<&Forecaster> {
        if let Command::Forecast(forecaster) = &self.command { Ok(forecaster) } else { Err(not_for("forecast")) }
    }

    pub(crate) fn input_of(settings: Option<&hc_settings>) -> Input {
        settings.map(|settings| settings.input.clone()).unwrap_or_default()
    }

    /// Runs a fit under the callback, if there is one.
    pub(crate) fn run<T: Send>(
        &self,
        pool: Option<&hc_pool>,
        fit: impl FnOnce(Progress) -> hindcause::Result<T> + Send,
    ) -> Outcome<T> {
        let (Some(callback), context) = self.progress else { return pool::run(pool, || fit(Progress::SILENT)) };
        // SAFETY: the caller gave the two together, and the text outlives the call.
        let observer = |activity: &str, share| match unsafe { callback(context, c_text(activity).as_ptr(), share) } {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        };
        pool::watch(pool, observer, fit)
    }
}

/// The defaults of a command: "cadre", "slcd" or "forecast", which serves for backtests too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_settings_new(
    command: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<hc_settings>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let command = match unsafe { text(command, "command") }? {
            "cadre" => Command::Cadre(Cadre::default()),
            "slcd" => Command::Slcd(Slcd::default()),
            "forecast" => Command::Forecast(Forecaster::new(0)),
            other => return Err(bad_input(format!("the command must be cadre, slcd or forecast, not {other:?}"))),
        };
        Ok(hc_settings { command, input: Input::default(), progress: (None, std::ptr::null_mut()) })
    })
}

/// Sets an option of that command's model or input, as on the command line: `--latent-lags 2` is "latent-lags" and "2".
/// A switch takes "true" or "false". An option that takes a list adds to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_settings_set(
    settings: Option<&mut hc_settings>,
    name: *const c_char,
    value: *const c_char,
) -> hc_status {
    guard(|| {
        let hc_settings { command, input, .. } = need(settings, "settings")?;
        // SAFETY: the header's rules for pointers.
        let (name, value) = unsafe { (text(name, "name")?, text(value, "value")?) };
        match command {
            _ if Input::setting(name).is_some() => Ok(input.set(name, value)?),
            Command::Cadre(cadre) if name == "knowledge" => {
                let rules = read_rules(Source::Path(value.as_ref()));
                let refusal = |cause| bad_input(format!("{name} cannot be {value:?}: {cause}"));
                rules.map(|rules| cadre.knowledge.add_rules(rules)).map_err(refusal)
            }
            Command::Cadre(cadre) => set(cadre, "cadre", name, value),
            Command::Slcd(slcd) => set(slcd, "slcd", name, value),
            Command::Forecast(forecaster) => set(forecaster, "forecast", name, value),
        }
    })
}

fn set<T: Settings + Clone>(settings: &mut T, command: &str, name: &str, value: &str) -> Outcome {
    T::setting(name).ok_or_else(|| bad_input(format!("{command} has no setting {name:?}")))?;
    Ok(settings.set(name, value)?)
}

/// Gives CaDRe a rule about two columns: "require", "forbid" or "forbid-link". With the lag `HC_ANY`, an edge is
/// forbidden at every lag, or required at lag 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_settings_add_rule(
    settings: Option<&mut hc_settings>,
    rule: *const c_char,
    cause: *const c_char,
    effect: *const c_char,
    lag: isize,
) -> hc_status {
    guard(|| {
        let Command::Cadre(cadre) = &mut need(settings, "settings")?.command else { return Err(not_for("cadre")) };
        // SAFETY: the header's rules for pointers.
        let (rule, cause, effect) = unsafe { (text(rule, "rule")?, text(cause, "cause")?, text(effect, "effect")?) };
        let list = match rule {
            "require" => &mut cadre.knowledge.required,
            "forbid" => &mut cadre.knowledge.forbidden,
            "forbid-link" => &mut cadre.knowledge.forbidden_links,
            _ => return Err(bad_input(format!("the rule must be require, forbid or forbid-link, not {rule:?}"))),
        };
        list.push(NamedEdge::new(cause, effect, particular(lag, "lag")?));
        Ok(())
    })
}

/// Nothing for `HC_ANY`.
pub(crate) fn particular(number: isize, what: &str) -> Outcome<Option<usize>> {
    let negative = |_| bad_input(format!("the {what} must be HC_ANY or from 0 on, not {number}"));
    (number != HC_ANY).then(|| number.try_into().map_err(negative)).transpose()
}

/// Has each fit with these settings call `callback`, with `context` as it is. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_settings_on_progress(
    settings: Option<&mut hc_settings>,
    callback: hc_progress,
    context: *mut c_void,
) -> hc_status {
    guard(|| need(settings, "settings").map(|settings| settings.progress = (callback, context)))
}

/// What was fitted with them does not need them.
#[unsafe(no_mangle)]
pub extern "C" fn hc_settings_free(settings: Option<Box<hc_settings>>) {
    drop(settings);
}
