//! The weights of the edges that change most over time.

use super::lines::TimeAxis;
use crate::svg::text::shorten;
use crate::svg::{Figure, Sheet};
use crate::words::{self, count};
use hindcause_series::{CausalGraph, Edge, Series};

pub(super) const FILE: &str = "edges_over_time.svg";
const MAX_PANELS: usize = 4;

/// `weights` is in the data's units, and has a column for each of `varying`: an edge, and what its weight depends on.
pub fn of_varying_weights(graph: &CausalGraph, varying: &[(Edge, String)], weights: &Series) -> Option<Figure> {
    let spread = |column: usize| {
        let known = weights
            .column(column)
            .map(|weight| varying[column].0.standardise(weight))
            .filter(|weight| weight.is_finite());
        let steps = known.clone().count().max(1) as f64;
        let mean = known.clone().sum::<f64>() / steps;
        (column, known.map(|weight| (weight - mean).powi(2)).sum::<f64>() / steps)
    };
    let mut ranked = Vec::from_iter((0..varying.len()).map(spread));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.first()?;

    let (mut sheet, time) = (Sheet::new(FILE, "Edges over time"), TimeAxis::of(weights));
    for &(column, _) in ranked.iter().take(MAX_PANELS) {
        let (edge, causes) = &varying[column];
        sheet.panel(&format!("{}: varies with {causes}", words::edge(graph, edge, |name| shorten(name, 200.0))));
        time.chart(&mut sheet, 110.0, "Weight", |step| edge.standardise(weights.row(step)[column]));
    }
    time.key(&mut sheet);
    let which = format!("These {MAX_PANELS} vary most, of {} that vary. ", count(ranked.len(), "edge"));
    sheet.note(&format!("{}Weights are in standard deviations.", if ranked.len() > MAX_PANELS { &which } else { "" }));
    Some(sheet.finish(
        "The weight of an edge at each step, for the edges whose weights vary most. The other figures show its mean. \
         All are in edges_over_time.csv.",
    ))
}
