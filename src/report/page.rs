//! A report: one HTML page that needs nothing else. Everything passed in is plain text.

use super::figures::{Figure, escape};
use crate::data::{CausalGraph, Warning};

const LISTED_EDGES: usize = 100;
const STYLE: &str = "body{font:15px/1.5 sans-serif;max-width:920px;margin:2em auto;padding:0 1em;color:#222}svg{max-width:100%;height:auto}\
    table{border-collapse:collapse}td,th{padding:.15em .8em;border-bottom:1px solid #ddd;text-align:left;vertical-align:top}";

pub(super) struct Page(String);

impl Page {
    pub fn new(title: &str, lead: &str, warnings: &[Warning]) -> Page {
        let (title, lead) = (escape(title), escape(lead));
        let mut page = Page(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n<p>{lead}</p>\n"
        ));
        page.table(
            "Warnings",
            ["Code", "Meaning"],
            warnings.iter().map(|warning| [warning.code.to_owned(), warning.message.clone()]),
        );
        page
    }

    pub fn figure(&mut self, figure: &Figure) {
        self.0 += &format!("<h2>{}</h2>\n<p>{}</p>\n{}", figure.heading, figure.caption, figure.svg);
    }

    /// Adds nothing if there are no rows.
    pub fn table<const N: usize>(
        &mut self,
        heading: &'static str,
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let row = |cells: [String; N]| {
            format!("<tr>{}</tr>\n", cells.map(|cell| format!("<td>{}</td>", escape(&cell))).concat())
        };
        let (columns, rows) = (
            columns.map(|column| format!("<th>{column}</th>")).concat(),
            rows.into_iter().map(row).collect::<String>(),
        );
        if !rows.is_empty() {
            self.0 += &format!("<h2>{heading}</h2>\n<table>\n<tr>{columns}</tr>\n{rows}</table>\n");
        }
    }

    pub fn finish(self) -> String {
        self.0 + "</html>\n"
    }
}

pub(super) fn strongest_edges(page: &mut Page, graph: &CausalGraph) {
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
    page.table(
        "The strongest edges (all are in edges.csv)",
        ["Cause", "Effect", "Lag", "Weight", "In standard deviations", "Direction"],
        rows,
    );
}
