//! How figures show the probability of an edge.

use crate::svg::arrow::Pen;
use crate::svg::colour::GREY;
use crate::words::{self, percent};
use hindcause_series::{CausalGraph, Edge};
use std::collections::HashMap;

/// An edge with a lower probability is drawn faded, with this opacity.
const SURE: f64 = 0.9;
const FADED: f64 = 0.4;

/// By cause, effect and lag. It is empty for a graph that has none.
#[derive(Default)]
pub(super) struct Probabilities(HashMap<[usize; 3], f64>);

pub(super) fn faded(marks: &str) -> String {
    format!("<g opacity=\"{FADED}\">{marks}</g>")
}

impl Probabilities {
    pub fn new(graph: &CausalGraph, all: &[f64]) -> Self {
        Probabilities(
            graph.edges.iter().zip(all).map(|(edge, &own)| ([edge.cause, edge.effect, edge.lag], own)).collect(),
        )
    }

    fn of(&self, edge: &Edge) -> Option<f64> {
        self.0.get(&[edge.cause, edge.effect, edge.lag]).copied()
    }

    fn is_doubtful(&self, edge: &Edge) -> bool {
        self.of(edge).is_some_and(|own| own < SURE)
    }

    /// The edge in words, with its weight and any probability.
    pub fn title(&self, graph: &CausalGraph, edge: &Edge) -> String {
        let probability = self.of(edge).map(|own| format!(", probability {}", percent(own)));
        words::weighted_edge(graph, edge) + &probability.unwrap_or_default()
    }

    /// Fades the marks that stand for some edges, unless one of those is sure.
    pub fn shade(&self, edges: &[&Edge], marks: String) -> String {
        if edges.iter().all(|edge| self.is_doubtful(edge)) { faded(&marks) } else { marks }
    }

    /// The entry that a key needs for these edges, if any.
    pub fn key<'a>(&self, mut edges: impl Iterator<Item = &'a Edge>) -> Option<(String, String)> {
        let pen = Pen { colour: GREY, width: 2.0, has_head: true, is_dashed: false };
        let (symbol, meaning) = pen.sample(&format!("faded: probability under {}", percent(SURE)));
        edges.any(|edge| self.is_doubtful(edge)).then(|| (faded(&symbol), meaning))
    }
}
