//! The report: one HTML page that needs nothing else.

use super::figures::{Figure, escape};
use crate::cadre::Fit;
use crate::data::{CausalGraph, Warning};

const LISTED_EDGES: usize = 100;
const STYLE: &str = "body{font:15px/1.5 sans-serif;max-width:920px;margin:2em auto;padding:0 1em;color:#222}svg{max-width:100%;height:auto}\
    table{border-collapse:collapse}td,th{padding:.15em .8em;border-bottom:1px solid #ddd;text-align:left;vertical-align:top}";

pub(super) fn render(title: &str, fit: &Fit, warnings: &[Warning], figures: &[Figure]) -> String {
    let (title, graph) = (escape(title), fit.model.graph());
    let mut page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>CaDRe: {title}</title>\n<style>{STYLE}</style>\n<h1>CaDRe: {title}</h1>\n\
         <p>Rows: {}. Columns: {}. Hidden drivers: {}. Edges between variables: {}.</p>\n",
        fit.hidden.sources.steps(),
        graph.names.len(),
        fit.hidden.drivers.names().len(),
        graph.cross_edges().count(),
    );
    if !warnings.is_empty() {
        page += &format!(
            "<h2>Warnings</h2>\n{}",
            table(
                ["Code", "Meaning"],
                warnings.iter().map(|warning| [warning.code.to_owned(), warning.message.clone()])
            )
        );
    }
    for figure in figures {
        page += &format!("<h2>{}</h2>\n<p>{}</p>\n{}", figure.heading, figure.caption, figure.svg);
    }
    if graph.cross_edges().next().is_some() {
        page += &format!(
            "<h2>The strongest edges between variables</h2>\n<p>All edges are in edges.csv.</p>\n{}",
            strongest_edges(graph)
        );
    }
    let choices =
        fit.choices.iter().map(|choice| [choice.setting.to_owned(), choice.value.to_string(), choice.reason.clone()]);
    page + &format!("<h2>Choices</h2>\n{}</html>\n", table(["Setting", "Value", "Why"], choices))
}

fn strongest_edges(graph: &CausalGraph) -> String {
    let mut edges: Vec<_> = graph.cross_edges().collect();
    edges.sort_by(|a, b| b.standardised_weight.abs().total_cmp(&a.standardised_weight.abs()));
    let rows = edges.iter().take(LISTED_EDGES).map(|edge| {
        let [cause, effect] = [edge.cause, edge.effect].map(|variable| graph.names[variable].clone());
        let direction = if edge.oriented { "known" } else { "unknown" };
        [
            cause,
            effect,
            edge.lag.to_string(),
            format!("{:.3e}", edge.weight),
            format!("{:.2}", edge.standardised_weight),
            direction.to_owned(),
        ]
    });
    table(["Cause", "Effect", "Lag", "Weight", "In standard deviations", "Direction"], rows)
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows
        .map(|row| format!("<tr>{}</tr>\n", row.map(|cell| format!("<td>{}</td>", escape(&cell))).concat()))
        .collect();
    format!("<table>\n<tr>{}</tr>\n{rows}</table>\n", headings.map(|heading| format!("<th>{heading}</th>")).concat())
}
