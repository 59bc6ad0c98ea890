//! A graph with all that its exports say of it.

use hindcause_models::cadre::Confidence;
use hindcause_series::{CausalGraph, Edge, Position};
use std::collections::HashSet;

/// What every export says of its edges.
pub(super) const CONVENTION: &str = "An edge runs from cause to effect, which comes lag steps later. \
    A link whose direction is unknown appears once, with oriented false.";

/// A number that each edge has, or NaN.
pub(super) struct Measure {
    pub name: &'static str,
    pub meaning: &'static str,
    pub values: Vec<f64>,
}

pub(super) struct Drawing<'a> {
    pub graph: &'a CausalGraph,
    pub measures: Vec<Measure>,
    /// For each variable, or empty.
    positions: Vec<Option<Position>>,
}

impl<'a> Drawing<'a> {
    pub fn new(graph: &'a CausalGraph, positions: Vec<Option<Position>>, confidence: Option<&[Confidence]>) -> Self {
        let measure = |name, meaning, value: fn(&Edge) -> f64| Measure {
            name,
            meaning,
            values: graph.edges.iter().map(value).collect(),
        };
        let mut measures = vec![
            measure("weight", "change of the effect for one unit of the cause", |edge| edge.weight),
            measure("standardised_weight", "weight with both in standard deviations", |edge| edge.standardised_weight),
        ];
        if let Some(confidence) = confidence {
            let measure = |name, meaning, value: fn(&Confidence) -> f64| Measure {
                name,
                meaning,
                values: confidence[..graph.edges.len()].iter().map(value).collect(),
            };
            measures.extend([
                measure("frequency", "share of bootstrap replicates that have the edge", |edge| edge.frequency),
                measure("weight_low", "2.5th percentile of the weight in the replicates", |edge| edge.interval[0]),
                measure("weight_high", "97.5th percentile of the weight in the replicates", |edge| edge.interval[1]),
            ]);
        }
        Drawing { graph, measures, positions }
    }

    pub fn position(&self, variable: usize) -> Option<Position> {
        self.positions.get(variable).copied().flatten()
    }

    pub fn positions(&self) -> impl Iterator<Item = Position> {
        self.positions.iter().flatten().copied()
    }

    /// The measures that an edge has.
    pub fn measures_of(&self, edge: usize) -> impl Iterator<Item = (&'static str, f64)> {
        self.measures
            .iter()
            .map(move |measure| (measure.name, measure.values[edge]))
            .filter(|(_, value)| value.is_finite())
    }

    /// The names, still distinct, with a visible sign for each character that XML cannot hold.
    pub fn printable_names(&self) -> Vec<String> {
        let visible = |c: char| match c {
            '\t' | '\n' | '\r' => c,
            '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).expect("Unicode has a picture of each"),
            '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
            _ => c,
        };
        let mut taken = HashSet::<String>::from_iter(self.graph.names.iter().cloned());
        let printable = |name: &String| {
            let mut shown = String::from_iter(name.chars().map(visible));
            while shown != *name && !taken.insert(shown.clone()) {
                shown.push('\'');
            }
            shown
        };
        self.graph.names.iter().map(printable).collect()
    }
}
