//! The page of a CaDRe fit.

use super::{Page, edges, settings};
use crate::figures::{self, Figure, Loadings};
use crate::transport::step_seconds;
use crate::words::{count, percent, significant, thousands};
use crate::{About, Run};
use hindcause_models::cadre::{Confidence, Fit, Transport};
use hindcause_series::{Date, Series, Warning};

/// An edge is called robust if this share of the replicates has it.
const ROBUST: f64 = 0.8;

/// `curves` shows the nonlinear edges, and `over_time` the weights that vary.
pub fn of_fit(
    run: &Run,
    series: &Series,
    fit: &Fit,
    [curves, over_time]: [Option<Figure>; 2],
    (about, warnings): (&About, &[Warning]),
) -> Page {
    let (graph, drivers, confidence) = (fit.model.graph(), &fit.hidden.drivers, fit.confidence.as_deref());
    let (loadings, is_timeless) =
        (Loadings::of(drivers, series), settings::has_independent_rows(&run.settings["model"]));
    let mut findings = vec![of_data(series, is_timeless)];
    findings.extend(of_transport(fit.model.transport(), step_seconds(series)));
    findings.extend((!is_timeless).then(|| of_drivers(drivers, &loadings)));
    findings.extend(edges::findings(graph));
    if graph.cross_edges().next().is_none() {
        let beyond = if is_timeless { "" } else { ", beyond what the drivers and its own past do" };
        findings.push(match fit.model.transport() {
            [] => format!("No edge between variables was found: none says anything about another{beyond}."),
            _ => "No single arrow between cells is probable.".into(),
        });
    }
    findings.extend(confidence.and_then(|confidence| of_bootstrap(&confidence[..graph.edges.len()])));

    let mut page = Page::new("Causal discovery with CaDRe", about, findings, warnings);
    let transport = |geography| figures::of_transport(&fit.model, geography, about.wind.as_ref(), step_seconds(series));
    page.figures("Transport", series.geography().and_then(transport));
    page.figures("Teleconnections", figures::of_teleconnections(fit.model.latent_graph(), drivers, &loadings, series));
    page.figures("Edges", figures::of_model(&fit.model, series.geography(), about.wind.as_ref()));
    let latent_graph = figures::of_latent_graph(fit.model.latent_graph());
    page.figures("Hidden drivers", figures::of_drivers(drivers, &loadings, series).into_iter().chain(latent_graph));
    page.figures("Nonlinear edges", curves);
    page.figures("Changing edges", over_time);
    page.figures("Confidence", confidence.and_then(|confidence| figures::of_confidence(graph, confidence)));
    page.figures("Training", figures::of_training(&fit.training));
    page.about(about, warnings);
    page.settings(run, &fit.choices);
    page.strongest_edges(graph, fit.model.probabilities(), confidence);
    page
}

pub(super) fn of_data(series: &Series, is_timeless: bool) -> String {
    let variables = count(series.names().len(), "variable");
    if is_timeless {
        let rows = count(series.steps(), "independent row");
        return format!("The data have {variables} and {rows}, so neither lags nor hidden drivers were sought.");
    }
    let mut sentence = format!("The data have {variables} over {}", count(series.steps(), "step"));
    if let Some(dates) = series.dates() {
        let seconds = |step: usize| dates.calendar.seconds(dates.steps[step]);
        let mut gaps = Vec::from_iter((1..series.steps()).map(|step| seconds(step) - seconds(step - 1)));
        gaps.sort_unstable();
        let gap = gaps.get(gaps.len() / 2).copied().unwrap_or(0);
        sentence.extend((gap > 0).then(|| format!(" of {}", duration(gap))));
        // The hour at which a day or a month is stamped says nothing.
        let shown = |date: &Date| if gap >= 86_400 { Date { second: 0, ..*date } } else { *date };
        let ends = dates.steps.iter().min().map(shown).zip(dates.steps.iter().max().map(shown));
        sentence.extend(ends.map(|(first, last)| format!(", from {first} to {last}").replace('T', " ")));
    }
    match series.ages().iter().filter(|&&age| age == 0).count() {
        1 => sentence + ".",
        members => format!("{sentence}, in {} separate series.", thousands(members)),
    }
}

/// In the largest unit that it is a whole number of. Months and years differ in length, so they need only be near.
fn duration(seconds: i64) -> String {
    let units = [
        ("year", 31_556_952.0, 0.02),
        ("month", 2_629_746.0, 0.03),
        ("day", 86_400.0, 0.0),
        ("hour", 3600.0, 0.0),
        ("minute", 60.0, 0.0),
    ];
    let whole = units.into_iter().find_map(|(unit, length, slack)| {
        let times = seconds as f64 / length;
        ((times - times.round()).abs() <= slack * times).then(|| count(times.round() as usize, unit))
    });
    whole.unwrap_or_else(|| count(seconds as usize, "second"))
}

/// Where and how fast anomalies move, if the model has a transport.
fn of_transport(cells: &[Transport], seconds: Option<f64>) -> Option<String> {
    cells.first()?;
    let sure = cells.iter().filter(|cell| cell.significant);
    let mut speeds = Vec::from_iter(sure.map(|cell| cell.velocity[0].hypot(cell.velocity[1])));
    speeds.sort_by(f64::total_cmp);
    let all = count(cells.len(), "cell");
    let Some(&km) = speeds.get(speeds.len() / 2) else {
        return Some(format!("The transport is significant in none of the {all}."));
    };
    let metric = seconds.map_or(String::new(), |seconds| format!(", or {} m/s", significant(1000.0 * km / seconds, 2)));
    Some(format!(
        "The transport is significant in {} of {all}. Anomalies there move at a median speed of {} km a step{metric}.",
        thousands(speeds.len()),
        significant(km, 2)
    ))
}

fn of_drivers(drivers: &Series, loadings: &[Loadings]) -> String {
    let shares = drivers.names().iter().zip(loadings).take(5);
    let shares = Vec::from_iter(shares.map(|(name, loadings)| format!("{name} {}", percent(loadings.explained()))));
    match loadings.len() {
        0 => "The model has no hidden drivers.".into(),
        all => format!(
            "The model has {}. The mean share of a variable's variance that each accounts for on its own: {}{}.",
            count(all, "hidden driver"),
            shares.join(", "),
            if all > shares.len() { ", and less for the others" } else { "" }
        ),
    }
}

fn of_bootstrap(fitted: &[Confidence]) -> Option<String> {
    let cross = || fitted.iter().filter(|found| found.edge.cause != found.edge.effect);
    let (all, robust) = (cross().count(), cross().filter(|found| found.frequency >= ROBUST).count());
    (all > 0).then(|| {
        format!(
            "Found again in at least {} of the resampled fits: {} of {}.",
            percent(ROBUST),
            thousands(robust),
            count(all, "edge")
        )
    })
}
