//! Says what a fit chose and why, and what the user should be wary of.

use super::joint::{Fitted, Kind, Member};
use super::linear::Linear;
use super::panel::Panel;
use super::plan::{FEW_TRIALS, Plan};
use super::{Forecaster, Learned, Model};
use crate::cadre::Choice;
use hindcause_series::{Series, Warning, list_names};

pub(super) fn choices(settings: &Forecaster, linear: &Linear, model: &Model, joint: &Fitted) -> Vec<Choice> {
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
    let (members, horizon) = (&model.joint.0, model.horizon());
    let described = members.iter().map(|member| {
        let (drivers, edges) = (member.system.drivers(), member.system.edges());
        let system = match member.kind {
            Kind::Patterns => format!("a linear inverse model of {drivers} patterns"),
            Kind::Autoregression => format!("a sparse autoregression with {edges} edges and {drivers} drivers"),
            Kind::Causal => format!("the equations of CaDRe with {edges} edges and {drivers} drivers"),
        };
        format!("{system} {}%", percent(member.share(horizon)))
    });
    let weight = match settings.learned {
        Learned::Own | Learned::None => "It was ruled out.".into(),
        _ if joint.saved == 0.0 => {
            "It brought no steady gain on the validation rows, so the linear path forecasts alone.".into()
        }
        _ => format!(
            "It can save {:.1}% of the squared error on the validation rows, and gets these mean shares: {}.",
            100.0 * joint.saved,
            Vec::from_iter(described).join("; ")
        ),
    };
    // The members are in the order of their kinds, so the last has the best equations that were fitted.
    let (latents, edges, found) = match members.last() {
        Some(Member { kind: Kind::Causal, system, .. }) => {
            (system.drivers(), system.edges(), "CaDRe found so many in the training rows.")
        }
        Some(Member { system, .. }) => (
            system.drivers(),
            system.edges(),
            "So many help to predict. They need not be causes, since CaDRe was not fitted.",
        ),
        None => (0, 0, "The forecast has no joint path."),
    };
    let share = members.iter().map(|member| member.share(horizon)).sum();
    vec![
        Choice { setting: "lookback", value: model.lookback(), reason: blend },
        Choice { setting: "latents", value: latents, reason: found.into() },
        Choice { setting: "edges", value: edges, reason: found.into() },
        Choice { setting: "learned_percent", value: percent(share), reason: weight },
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
                "These columns are constant or mostly empty in the training rows, so they are forecast by their latest values and not scored: {}.",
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
