//! Causal graphs.

use super::pointers::{Names, fill, need};
use super::status::{guard, hc_status};
use hindcause::cadre::{Confidence, Variation};
use hindcause::data::{CausalGraph, Edge};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Variables, and the edges among them.
pub struct hc_graph {
    names: Names,
    edges: Vec<hc_edge>,
}

/// A direct effect of one variable on another, or on its own future: a row of `edges.csv`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct hc_edge {
    /// The number of a variable of the graph.
    pub cause: usize,
    /// The number of a variable of the graph.
    pub effect: usize,
    /// How many steps the effect comes later.
    pub lag: usize,
    /// The change of the effect for one unit of the cause, in the data's units. Where it varies, this is its mean.
    pub weight: f64,
    /// The same with both in standard deviations.
    pub standardised_weight: f64,
    /// The share of the bootstrap's replicates that have the edge. NaN without a bootstrap, and in a loaded model.
    pub frequency: f64,
    /// Where the middle 95% of its weights in those replicates begins, or NaN.
    pub weight_low: f64,
    /// Where it ends, or NaN.
    pub weight_high: f64,
    /// False where the data cannot tell the direction. Such a link appears once.
    pub oriented: bool,
    /// The weight depends on the values of the effect's parents.
    pub varies_with_parents: bool,
    /// The weight drifts in time.
    pub varies_with_time: bool,
    /// The weight depends on the drivers.
    pub varies_with_drivers: bool,
}

impl hc_graph {
    /// `confidence` is empty, or starts with an entry for each edge.
    pub(crate) fn new(graph: &CausalGraph, confidence: &[Confidence], variation: impl Fn(&Edge) -> Variation) -> Self {
        let convert = |(at, edge): (usize, &Edge)| {
            let (Edge { cause, effect, lag, weight, standardised_weight, oriented }, varies) = (*edge, variation(edge));
            let (frequency, [weight_low, weight_high]) =
                confidence.get(at).map_or((f64::NAN, [f64::NAN; 2]), |found| (found.frequency, found.interval));
            hc_edge {
                cause,
                effect,
                lag,
                weight,
                standardised_weight,
                frequency,
                weight_low,
                weight_high,
                oriented,
                varies_with_parents: varies.parents,
                varies_with_time: varies.time,
                varies_with_drivers: varies.drivers,
            }
        };
        hc_graph { names: Names::new(&graph.names), edges: graph.edges.iter().enumerate().map(convert).collect() }
    }

    /// With constant weights and no bootstrap.
    pub(crate) fn plain(graph: &CausalGraph) -> Self {
        hc_graph::new(graph, &[], |_| Variation::default())
    }
}

/// The number of variables.
#[unsafe(no_mangle)]
pub extern "C" fn hc_graph_variables(graph: Option<&hc_graph>) -> usize {
    graph.map_or(0, |graph| graph.names.count())
}

/// A variable's name, or NULL if there is no such variable.
#[unsafe(no_mangle)]
pub extern "C" fn hc_graph_name(graph: Option<&hc_graph>, variable: usize) -> *const c_char {
    Names::get(graph.map(|graph| &graph.names), variable)
}

/// Copies the edges, in order of lag, cause and effect.
///
/// As in every call with a `capacity`, `count` gets the number of entries, even if the buffer is too short for them.
/// Either the buffer or `count` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_graph_edges(
    graph: Option<&hc_graph>,
    edges: *mut hc_edge,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { fill(&need(graph, "graph")?.edges, edges, capacity, count) })
}
