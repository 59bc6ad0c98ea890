//! Answers in a few sentences.

use super::{Answer, by_size};
use crate::words::{self, count, percent, significant, thousands};
use hindcause_models::cadre::effects::{
    Attribution, COVERAGE, Comparison, Contributions, EdgeDifference, Effect, Replay, Responses, WhatIf,
};
use hindcause_series::Series;

/// So many variables, parts or edges get a sentence.
const TOLD: usize = 5;

fn number(value: f64) -> String {
    significant(value, 3)
}

impl Answer {
    /// What was found, with what matters most first.
    pub fn findings(&self) -> Vec<String> {
        match self {
            Answer::Effect(question, found) => of_effect(question, found),
            Answer::WhatIf(question, found) => of_what_if(question, found),
            Answer::Attribution(question, found) => of_attribution(question, found),
            Answer::Comparison(found) => of_comparison(found),
        }
    }

    /// What is done to the cause, as in `x is raised by 1 at step 0`.
    pub(crate) fn change(Effect { cause, by, hold, against, .. }: &Effect) -> String {
        match (*hold, by.unwrap_or(1.0)) {
            (Some(value), _) => {
                format!("{cause} is held at {} instead of {}", number(value), against.map_or("its mean".into(), number))
            }
            (None, by) => {
                format!("{cause} is {} by {} at step 0", if by < 0.0 { "lowered" } else { "raised" }, number(by.abs()))
            }
        }
    }
}

/// As in `0.3 (0.2 to 0.4)`.
fn bounded(centre: &Series, bounds: Option<&[Series; 2]>, step: usize, at: usize) -> String {
    // A bound that is zero but for rounding is shown as zero.
    let shown = |value: f64| number(if value.abs() < 1e-12 * centre.row(step)[at].abs() { 0.0 } else { value });
    let bounds = bounds.map(|bounds| bounds.each_ref().map(|bound| shown(bound.row(step)[at])));
    number(centre.row(step)[at]) + &bounds.map_or(String::new(), |[low, high]| format!(" ({low} to {high})"))
}

fn peak(changes: &Series, at: usize) -> usize {
    (0..changes.steps())
        .rev()
        .max_by(|&a, &b| changes.row(a)[at].abs().total_cmp(&changes.row(b)[at].abs()))
        .unwrap_or(0)
}

fn of_effect(question: &Effect, found: &Responses) -> Vec<String> {
    let (names, last) = (found.response.names(), question.steps);
    let others = Vec::from_iter(by_size(&found.response, &found.sd).into_iter().filter(|&at| at != found.cause));
    let mut findings = vec![match others.len() {
        0 => format!("When {}, no other variable responds in the fitted model.", Answer::change(question)),
        all => format!(
            "When {}, the model has a response in {}. Brackets hold {} intervals.",
            Answer::change(question),
            count(all, "other variable"),
            percent(COVERAGE)
        ),
    }];
    for &at in others.iter().take(TOLD) {
        let (step, total) = (peak(&found.response, at), found.totals()[at]);
        let mut sentence = format!(
            "{} changes most at step {step}, by {}. Summed over steps 0 to {last} it changes by {}",
            names[at],
            bounded(&found.response, Some(&found.interval), step, at),
            bounded(&found.cumulative, Some(&found.cumulative_interval), last, at),
        );
        sentence += &format!(", of which {} is direct", number(found.direct.column(at).sum()));
        let mediator = found.mediators.iter().max_by(|a, b| a.through[at].abs().total_cmp(&b.through[at].abs()));
        if let Some(mediator) = mediator.filter(|own| own.through[at].abs() > 0.01 * total.abs()) {
            sentence += &format!(" and {} passes through {}", number(mediator.through[at]), names[mediator.variable]);
        }
        findings.push(
            sentence + if found.direction_unknown[at] { ". This depends on a link of unknown direction." } else { "." },
        );
    }
    findings
}

fn of_what_if(WhatIf { cause, during, by, to, .. }: &WhatIf, found: &Replay) -> Vec<String> {
    let change = match (by, to) {
        (Some(by), _) => format!("{} {}", number(by.abs()), if *by < 0.0 { "lower" } else { "higher" }),
        (_, Some(to)) => number(*to),
        _ => "at its normal".into(),
    };
    let others = Vec::from_iter(by_size(&found.difference, &found.sd).into_iter().filter(|&at| at != found.cause));
    let differing = count(others.len(), "other variable");
    let mut findings = vec![format!("Had {cause} been {change} during {during}, {differing} would have differed.")];
    findings.extend(others.into_iter().take(TOLD).map(|at| {
        let step = peak(&found.difference, at);
        let (name, time) = (&found.observed.names()[at], found.observed.time(step));
        format!("{name} differs most at {time}, by {}.", bounded(&found.difference, found.interval.as_ref(), step, at))
    }));
    findings
}

fn of_attribution(Attribution { variable, at, .. }: &Attribution, found: &Contributions) -> Vec<String> {
    let departure = found.value - found.usual;
    let mut findings = vec![format!(
        "At {at}, {variable} was {}, which is {} {} its mean.",
        significant(found.value, 4),
        number(departure.abs()),
        if departure < 0.0 { "below" } else { "above" }
    )];
    let largest = found.parts[0].amount.abs();
    let parts = found.parts.iter().take(TOLD).filter(|part| part.amount.abs() > 0.01 * largest);
    findings
        .extend(parts.map(|part| format!("{} came from {}.", number(part.amount), words::source(part, str::to_owned))));
    findings
}

fn of_comparison(Comparison { sides: [first, second], rows, p_value, edges, tested, .. }: &Comparison) -> Vec<String> {
    let verdict = if *p_value <= Comparison::LEVEL { "differs" } else { "does not differ by more than chance" };
    let changed = Vec::from_iter(edges.iter().filter(|edge| edge.has_changed()));
    let mut findings = vec![
        format!(
            "The network {verdict} between {first} ({}) and {second} ({}): p = {}.",
            count(rows[0], "row"),
            count(rows[1], "row"),
            significant(*p_value, 2)
        ),
        format!(
            "Changed at a false discovery rate of {}: {}, of {} that the model has or could have.",
            percent(Comparison::LEVEL),
            count(changed.len(), "edge"),
            thousands(*tested)
        ),
    ];
    findings.extend(changed.into_iter().take(TOLD).map(|edge: &EdgeDifference| {
        let [from, to] = edge.weights.map(number);
        format!("{}: from {from} to {to} (q = {}).", words::compared(edge, str::to_owned), significant(edge.q_value, 2))
    }));
    findings
}
