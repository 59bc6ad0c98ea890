//! Says what a fit chose and why, and what the user should be wary of.

use super::linear::Linear;
use super::panel::Panel;
use super::plan::Plan;
use super::{Forecaster, Learned, Model};
use crate::cadre::Choice;
use hindcause_series::{Series, Warning, list_names};

/// With fewer validation windows than this that do not overlap, choices and intervals are rough.
const FEW_TRIALS: f64 = 3.0;

/// `saved` is the share of the validation error that the learned path saves.
pub(super) fn choices(settings: &Forecaster, linear: &Linear, model: &Model, saved: f64) -> Vec<Choice> {
    let (lookbacks, percent) = (&model.layout.lookbacks, |share: f64| (100.0 * share).round() as usize);
    let rungs = lookbacks.iter().zip(&linear.shares).zip(&linear.strengths);
    let rungs = rungs.map(|((rows, &share), strength)| format!("{rows} rows {}% (penalty {strength})", percent(share)));
    let blend = format!(
        "{} Within it, the errors on later rows weigh regressions on: {}; persistence {}%; the mean {}%.",
        if settings.lookback.is_some() { "It was given." } else { "It is the longest that the training rows afford." },
        Vec::from_iter(rungs).join(", "),
        percent(linear.shares[lookbacks.len()]),
        percent(linear.shares[lookbacks.len() + 1]),
    );
    let found = if settings.learned == Learned::Causal {
        "CaDRe found so many in the training rows."
    } else {
        "They were ruled out."
    };
    let weight = match settings.learned {
        Learned::None => "It was ruled out.".into(),
        _ if model.weight == 0.0 => {
            "It brought no steady gain on the validation rows, so the linear path forecasts alone.".into()
        }
        _ => format!("At this weight it saves {:.1}% of the squared error on the validation rows.", 100.0 * saved),
    };
    vec![
        Choice { setting: "lookback", value: model.lookback(), reason: blend },
        Choice { setting: "latents", value: model.causes.encoder.len(), reason: found.into() },
        Choice { setting: "edges", value: model.causes.edges(), reason: found.into() },
        Choice { setting: "learned_percent", value: percent(model.weight), reason: weight },
    ]
}

pub(super) fn warnings(series: &Series, panel: &Panel, plan: &Plan, model: &Model) -> Vec<Warning> {
    let held = Vec::from_iter(model.held.iter().map(|held| &held.name));
    let slight = series.seams().iter().filter(|&&seam| panel.ahead(seam) > 0).count();
    let warnings = [
        (
            !held.is_empty(),
            "held-columns",
            format!(
                "These columns are constant or mostly empty in the training rows, so they are forecast by their latest value and not scored: {}.",
                list_names(&held)
            ),
        ),
        (
            panel.gaps() > 0,
            "missing-values",
            format!(
                "{} values of the fitted rows are missing. A forecast bridges the gaps that have ended by its origin, and holds the latest value through the others. Missing values are not scored.",
                panel.gaps()
            ),
        ),
        (
            slight > 0,
            "slight-breaks",
            format!(
                "At {slight} of the breaks in time, it slips by only a few steps, or pauses as it usually does. Forecasts do read across those."
            ),
        ),
        (
            plan.trials < FEW_TRIALS,
            "short-validation",
            format!(
                "The validation rows hold fewer than {FEW_TRIALS} horizons, so the choices and the intervals rest on little."
            ),
        ),
    ];
    warnings.into_iter().filter(|warning| warning.0).map(|(_, code, message)| Warning::new(code, message)).collect()
}
