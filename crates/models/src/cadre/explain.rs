//! Says what a fit chose and why, and what the user should be wary of.

use super::choice::Choice;
use super::constants::{CLOSE_ODDS, MAX_CHOSEN_LATENTS, MAX_PARENTS};
use super::estimate::{Estimate, Form, Variation};
use super::field::Summary;
use super::model::Model;
use super::problem::Problem;
use super::settings::{Cadre, Estimator};
use hindcause_series::{Edge, Reach, Series, Warning, list_names};

const GIVEN: &str = "It was given.";

pub(super) fn choices(
    settings: &Cadre,
    series: &Series,
    problem: &Problem,
    merits: &[f64],
    estimate: &Estimate,
    model: &Model,
) -> Vec<Choice> {
    let listed = |scores: &mut dyn Iterator<Item = (usize, f64)>| {
        Vec::from_iter(scores.map(|(tried, score)| format!("{tried}: {score:.3}"))).join(", ")
    };
    let mut for_latents = format!(
        "It has the highest penalised log likelihood a step. In the linear model: {}.",
        listed(&mut estimate.linear_scores.iter().copied())
    );
    if estimate.scores.len() > 1 {
        for_latents += &format!(
            " In the nonlinear model, which settles close calls: {}.",
            listed(&mut estimate.scores.iter().copied())
        );
    }
    let (latents, field) = (model.latent_graph().names.len(), estimate.field.as_ref());
    let for_latents = field.map_or(for_latents, Summary::reason_for_drivers);
    let [for_lags, for_latent_lags] = match settings.estimator {
        Estimator::Paper => [
            "Unless given, the paper estimator has only the lags that required edges need.".into(),
            "Unless given, the paper estimator has one.".into(),
        ],
        Estimator::Structured if latents == 0 => [longest_of(problem), "There are no drivers.".into()],
        Estimator::Structured if field.is_some() => [
            longest_of(problem),
            format!("It is the longest lag of an edge among the drivers, of up to {}.", problem.latent_lags.end()),
        ],
        Estimator::Structured => [
            longest_of(problem),
            format!("It predicts the drivers best for its cost, of up to {}.", problem.latent_lags.end()),
        ],
    };
    let for_delay = match settings.estimator {
        Estimator::Paper => "The paper estimator has none.".into(),
        Estimator::Structured if latents == 0 => "There are no drivers.".into(),
        Estimator::Structured if field.is_some() => {
            "A cell's last value holds the drivers of that step, so its equation has those too.".into()
        }
        Estimator::Structured => format!(
            "It is the longest time after which a variable needs the drivers, of up to {} steps. Delays are tried where lagged edges or very predictable drivers hint at them.",
            problem.delays.end()
        ),
    };
    let form_choice = |setting, is_ruled_out: bool, has: fn(Variation) -> bool, what: &str| Choice {
        setting,
        value: model.graph().edges.iter().filter(|edge| has(model.variation(edge))).count(),
        reason: match settings.estimator {
            _ if is_ruled_out => "They were ruled out.".into(),
            Estimator::Paper => "Every edge of the paper estimator is an entry of a network's Jacobian.".into(),
            Estimator::Structured if field.is_some() => "A field is given only linear, constant edges.".into(),
            Estimator::Structured if problem.rank.is_degenerate_field() => {
                "A rank-deficient table is given only linear, constant edges.".into()
            }
            Estimator::Structured => format!("So many edges explain enough more of their effect to pay for {what}."),
        },
    };
    let independent = "The rows were declared independent.";
    let choice = |setting, given: Option<usize>, found, reason| Choice {
        setting,
        value: given.unwrap_or(found),
        reason: if given.is_some() {
            GIVEN.into()
        } else if settings.independent_rows {
            independent.into()
        } else {
            reason
        },
    };
    let mut choices = vec![
        choice("latents", settings.latents, latents, for_latents),
        choice("lags", settings.lags, estimate.edges.iter().map(|edge| edge.lag).max().unwrap_or(0), for_lags),
        choice("latent_lags", settings.latent_lags, estimate.latent_lags, for_latent_lags),
        choice("driver_delay", settings.driver_delay, estimate.delay, for_delay),
        form_choice(
            "nonlinear_edges",
            settings.linear_edges,
            |variation| variation.parents,
            "a curve, or for a product with another parent",
        ),
        form_choice(
            "varying_edges",
            settings.constant_edges,
            |variation| variation.time || variation.drivers,
            "a weight that moves with time or with the drivers",
        ),
    ];
    let shared = match &estimate.form {
        Form::Structured(structure) => structure.shared_noise().count(),
        Form::Paper(_) => 0,
    };
    choices.extend((shared > 0).then(|| Choice {
        setting: "correlated_innovations",
        value: shared,
        reason: "So many pairs move together within a step, but neither inherits what the past predicts of the other, as an effect would. They are links without a direction.".into(),
    }));
    choices.extend(field.and_then(Summary::pooling));
    choices.extend(model.adjustment.choices(series));
    choices.extend(problem.constraints.reach().map(|Reach { km, is_given }| {
        let reason = if is_given {
            GIVEN
        } else {
            "On a grid, edges are sought among the cells around each, so that farther ties are left to the drivers."
        };
        Choice { setting: "max_distance", value: km.ceil() as usize, reason: reason.into() }
    }));
    choices.extend((problem.data.steps() < series.steps()).then(|| Choice {
        setting: "fitted_rows",
        value: problem.data.steps(),
        reason: format!(
            "They are stretches from throughout the {} rows, to all of which the model is then applied.",
            series.steps()
        ),
    }));
    choices.extend((!merits.is_empty()).then(|| Choice {
        setting: "start",
        value: estimate.origin.start,
        reason: format!("It has the highest score a step: {}.", listed(&mut merits.iter().copied().enumerate())),
    }));
    choices
}

fn longest_of(problem: &Problem) -> String {
    let mut reason = format!("It is the longest lag at which an edge earned its place, of up to {}.", problem.lags);
    if problem.furthest_lag > problem.lags && !problem.rank.is_degenerate_field() {
        reason += &format!(" Up to lag {}, the noise hinted at no longer one.", problem.furthest_lag);
    }
    reason
}

/// Another number of drivers whose score is within [`CLOSE_ODDS`] of this one's, in the last model that compared them.
fn close_rival(estimate: &Estimate, latents: usize, steps: usize) -> Option<usize> {
    let scores = if estimate.scores.len() > 1 { &estimate.scores } else { &estimate.linear_scores };
    let (_, own) = scores.iter().find(|tried| tried.0 == latents)?;
    let is_close = |&&(tried, score): &&(usize, f64)| tried != latents && (own - score) * (steps as f64) < CLOSE_ODDS;
    scores.iter().find(is_close).map(|rival| rival.0)
}

pub(super) fn warnings(
    settings: &Cadre,
    series: &Series,
    problem: &Problem,
    estimate: &Estimate,
    model: &Model,
) -> Vec<Warning> {
    let (data, rank, graph) = (&problem.data, &problem.rank, model.graph());
    let (variables, latents) = (data.variables(), model.latent_graph().names.len());
    let named = |chosen: &dyn Fn(usize) -> bool| {
        let mut chosen: Vec<usize> = (0..variables).filter(|&variable| chosen(variable)).collect();
        chosen.sort_by_key(|&variable| data.positions[variable]);
        chosen.into_iter().map(|variable| &problem.columns[variable].name).collect::<Vec<_>>()
    };
    let mut warnings = Vec::new();
    let mut warn = |applies: bool, code, message| warnings.extend(applies.then(|| Warning::new(code, message)));

    let missing =
        (0..series.steps()).map(|step| data.positions.iter().filter(|&&at| series.row(step)[at].is_nan()).count());
    let (rows, gaps) = (series.steps(), missing.clone().sum::<usize>());
    let treatment = match settings.estimator {
        Estimator::Structured if problem.mesh.is_some() => "They are left out of their own cells' equations",
        Estimator::Structured => "They are integrated out of the likelihood",
        Estimator::Paper => "For training they are drawn once, given the values around them",
    };
    let emptier = match missing.filter(|missing| 2 * missing > variables).count() {
        0 => String::new(),
        count => format!(" Rows that lack more than half their values do not count at all: {count}."),
    };
    warn(
        gaps > 0,
        "missing-values",
        format!("{gaps} of {} values are missing. {treatment}, and have no noise terms.{emptier}", rows * variables),
    );
    let describe = |edge: &Edge| {
        format!("{} -> {} (lag {})", problem.columns[edge.cause].name, problem.columns[edge.effect].name, edge.lag)
    };
    warn(
        !estimate.corrections.is_empty(),
        "cancelling-terms",
        format!(
            "These lagged terms only made up for something that the model misses, and have no effect of their own, so they were taken out of it: {}.",
            list_names(&Vec::from_iter(estimate.corrections.iter().map(describe)))
        ),
    );
    warn(
        rank.is_degenerate_field(),
        "rank-deficient",
        format!(
            "The field is rank-deficient: its {variables} variables span only {} dimensions, so a graph over all of them is not identifiable. The drivers were fitted first; read the edges as one description among many.",
            rank.rank
        ),
    );
    warn(
        !rank.is_full() && !rank.is_degenerate_field(),
        "dependent-columns",
        format!(
            "These columns are linear combinations of each other, so the data cannot tell which of them an edge belongs to: {}.",
            list_names(&named(&|variable| rank.dependent[variable]))
        ),
    );
    warn(
        variables > 1 && (2 * latents > variables || variables <= 3 && problem.latents.end() > problem.latents.start()),
        "drivers-not-separable",
        format!("With {variables} variables, the data can hardly separate hidden drivers from edges. Neither is sure."),
    );
    let rival = close_rival(estimate, latents, data.steps());
    warn(
        rival.is_some(),
        "drivers-close-call",
        format!(
            "The number of drivers is a close call: {} of them fit about as well as {latents}. Give that number to see whether the edges depend on it.",
            rival.unwrap_or(0)
        ),
    );
    warn(
        settings.latents.is_none() && latents == MAX_CHOSEN_LATENTS,
        "latents-at-limit",
        format!(
            "The choice of drivers stopped at its limit of {MAX_CHOSEN_LATENTS}. There may be more; give their number to fit them."
        ),
    );
    warn(
        !problem.constraints.unplaced().is_empty(),
        "unplaced-columns",
        format!(
            "These columns have no coordinates, so their edges may reach any distance: {}.",
            list_names(&named(&|variable| problem.constraints.unplaced().binary_search(&variable).is_ok()))
        ),
    );
    let lopsided = named(&|variable| data.values.col(variable).norm_max().powi(2) > 0.5 * data.steps() as f64);
    warn(
        !lopsided.is_empty(),
        "extreme-values",
        format!(
            "One value makes up most of the variance of {}. If it is an error, remove it: it hides the column's edges.",
            list_names(&lopsided)
        ),
    );
    let mut parents = vec![0; variables];
    estimate.edges.iter().for_each(|edge| parents[edge.effect] += 1);
    let crowded = named(&|variable| parents[variable] == MAX_PARENTS);
    warn(
        settings.estimator == Estimator::Structured && !crowded.is_empty(),
        "parents-at-limit",
        format!(
            "These variables have the most parents that are searched for, {MAX_PARENTS}, and may have more: {}.",
            list_names(&crowded)
        ),
    );
    let unoriented = graph.edges.iter().filter(|edge| !edge.oriented).count();
    warn(
        unoriented > 0,
        "unoriented-edges",
        format!("For {unoriented} of the links the data do not show a direction; they are marked oriented = false."),
    );
    warn(
        graph.cross_edges().next().is_none(),
        "no-edges",
        match settings.estimator {
            Estimator::Structured if problem.mesh.is_some() => {
                "No arrow between cells is probable: the drivers, shared weather and mixing explain what they have in common.".into()
            }
            Estimator::Structured => format!(
                "No variable says anything about another beyond what the drivers and its own past do, so there are no edges between variables. Lags up to {} were searched, and a partial correlation of {:.2} would have shown nine times in ten.",
                problem.lags,
                problem.rules().detectable_correlation(data.usable_steps(problem.lags).len(), latents > 0)
            ),
            Estimator::Paper => {
                "No entry of the graph passes the threshold, so there are no edges between variables.".into()
            }
        },
    );
    warn(
        estimate.training.skipped > 0,
        "skipped-steps",
        format!(
            "{} of {} training steps were skipped, because a matrix was singular or the loss was not finite.",
            estimate.training.skipped, estimate.training.steps
        ),
    );
    warnings
}
