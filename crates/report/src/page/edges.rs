//! What every page says of its graph.

use super::Page;
use crate::figures::by_strength;
use crate::words::{count, percent, significant, strongest, thousands, two_places};
use hindcause_models::cadre::Confidence;
use hindcause_series::{CausalGraph, Edge};

const LISTED: usize = 40;

/// How many edges there are, of which kinds, and which is the strongest. Nothing if no edge joins two variables.
pub fn findings(graph: &CausalGraph) -> Vec<String> {
    let edges = by_strength(graph.cross_edges());
    let Some(first) = edges.first() else { return Vec::new() };
    let how_many = |is: fn(&&&Edge) -> bool| edges.iter().filter(is).count();
    let mut all = format!("The graph has {} between variables", count(edges.len(), "edge"));
    all += &match how_many(|edge| edge.lag > 0) {
        0 => ".".into(),
        lagged => {
            format!(": {} within one step, and {} with a lag.", thousands(edges.len() - lagged), thousands(lagged))
        }
    };
    all += &match how_many(|edge| !edge.oriented) {
        0 => String::new(),
        unknown => format!(" For {} of them the data show a link, but not its direction.", thousands(unknown)),
    };
    let [cause, effect] = [first.cause, first.effect].map(|variable| &graph.names[variable]);
    let later = if first.lag > 0 { format!(", {} later", count(first.lag, "step")) } else { String::new() };
    let (way, size) = (if first.weight < 0.0 { "falls" } else { "rises" }, two_places(first.standardised_weight.abs()));
    let which = match first.oriented {
        true => format!(
            "leads from {cause} to {effect}: when the first rises by one standard deviation, the second {way} by {size}{later}"
        ),
        false => format!(
            "links {cause} and {effect}, with a standardised weight of {}",
            two_places(first.standardised_weight)
        ),
    };
    vec![all, format!("The strongest edge {which}.")]
}

impl Page {
    /// `confidence`, if there is any, starts with the graph's edges in order.
    pub(super) fn strongest_edges(
        &mut self,
        graph: &CausalGraph,
        probabilities: Option<&[f64]>,
        confidence: Option<&[Confidence]>,
    ) {
        let (edges, has_lags) = (by_strength(graph.cross_edges()), graph.edges.iter().any(|edge| edge.lag > 0));
        let row = |&edge: &&Edge| {
            let mut cells = Vec::from([edge.cause, edge.effect].map(|variable| graph.names[variable].clone()));
            cells.extend(has_lags.then(|| edge.lag.to_string()));
            cells.extend([two_places(edge.standardised_weight), significant(edge.weight, 3)]);
            cells.push(if edge.oriented { "known" } else { "unknown" }.into());
            let place = graph.edges.iter().position(|own| own == edge);
            cells.extend(probabilities.zip(place).map(|(all, place)| percent(all[place])));
            if let Some(found) = confidence.and_then(|all| all.iter().find(|found| found.edge == *edge)) {
                let [low, high] = found.interval.map(|end| significant(end, 3));
                let interval = if found.interval[0].is_nan() { String::new() } else { format!("{low} to {high}") };
                cells.extend([percent(found.frequency), interval]);
            }
            cells
        };
        let mut columns = vec!["Cause", "Effect"];
        columns.extend(has_lags.then_some("Lag"));
        columns.extend(["Standardised", "Weight", "Direction"]);
        columns.extend(probabilities.map(|_| "Probability"));
        columns.extend(confidence.into_iter().flat_map(|_| ["Found again", "95% of weights"]));
        let lead = format!(
            "Listed: {}; all are in edges.csv. A weight is the change of the effect for one unit of the cause. \
             Standardised, both are in standard deviations.",
            strongest(edges.len().min(LISTED), edges.len(), "edge")
        );
        self.table("Strongest edges", &lead, &columns, edges.iter().take(LISTED).map(row));
    }
}
