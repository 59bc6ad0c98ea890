//! The settings of a run and the choices of its fit, in plain words.

use super::Page;
use crate::Run;
use crate::words::count;
use hindcause_models::cadre::Choice;
use serde_json::Value;

/// What a reader would call a [`Choice::setting`].
fn plain(setting: &str) -> String {
    let words = match setting {
        "latents" => "Hidden drivers",
        "lags" => "Longest lag",
        "latent_lags" => "Lags of the drivers",
        "max_distance" => "Longest edge in km",
        "driver_delay" => "Delay of the drivers",
        "lookback" => "Look-back in rows",
        "learned_percent" => "Share of the joint path in percent",
        other => &(other[..1].to_uppercase() + &other[1..].replace('_', " ")),
    };
    words.to_owned()
}

/// The setting, its value and its meaning, for each that the run has of those that a reader must know.
fn given(model: &Value) -> Vec<[String; 3]> {
    let knowledge = &model["knowledge"];
    let word = |value: &Value| value.as_str().map(str::to_owned);
    let length = |key: &str| knowledge[key].as_array().map_or(0, Vec::len);
    let some = |number: usize, noun: &str| (number > 0).then(|| count(number, noun));
    let rows = [
        (
            "Estimator",
            word(&model["estimator"]),
            if model["estimator"] == "paper" {
                "It optimises the published objective."
            } else {
                "It searches for the graph under the exact likelihood of the noise."
            },
        ),
        ("Solver", word(&model["solver"]), "This is how the roots and weights were sought."),
        ("Most parents", model["tau"].as_u64().map(|tau| tau.to_string()), "No column may depend on more roots."),
        (
            "Rows",
            has_independent_rows(model).then(|| "independent".into()),
            "They are separate samples, not steps in time.",
        ),
        (
            "Knowledge",
            some(length("required") + length("forbidden") + length("forbidden_links"), "rule"),
            "These edges were required or forbidden, whatever the data say.",
        ),
        ("Order", some(length("tiers"), "tier"), "No variable may act on one of an earlier tier."),
        (
            "Bootstrap",
            some(model["bootstrap"].as_u64().unwrap_or(0) as usize, "replicate"),
            "The fit was repeated on resampled data.",
        ),
        ("Seed", model["seed"].as_u64().map(|seed| seed.to_string()), "The same seed gives the same results."),
    ];
    rows.into_iter().filter_map(|(setting, value, meaning)| Some([setting.into(), value?, meaning.into()])).collect()
}

pub fn has_independent_rows(model: &Value) -> bool {
    model["independent_rows"] == true
}

impl Page {
    /// The model's settings are read from `settings.model` of the run, as in the summary.
    pub(super) fn settings(&mut self, run: &Run, choices: &[Choice]) {
        let chosen =
            choices.iter().map(|choice| [plain(choice.setting), choice.value.to_string(), choice.reason.clone()]);
        let rows = chosen.chain(given(&run.settings["model"]));
        self.list("Settings", &Vec::from_iter(rows.map(|[setting, value, why]| format!("{setting}: {value}. {why}"))));
    }
}
