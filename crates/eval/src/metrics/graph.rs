//! Scores of graphs.

use hindcause_series::CausalGraph;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// How a graph compares with the truth, on edges between different variables, by name and lag.
/// A link without a direction counts as both of its edges.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct GraphScore {
    /// The harmonic mean of precision and recall.
    pub f1: f64,
    /// The share of the edges found that are true; 1 if none was found.
    pub precision: f64,
    /// The true positive rate: the share of the true edges that were found; 1 if there are none.
    pub recall: f64,
    /// The structural Hamming distance: how many links must be added, removed or turned.
    pub shd: usize,
    /// The edges found.
    pub found: usize,
    /// The true edges.
    pub true_edges: usize,
}

/// Compares two graphs.
pub fn score_graph(found: &CausalGraph, truth: &CausalGraph) -> GraphScore {
    compare(&arrows(found), &arrows(truth))
}

/// A graph's score, and its distance on a scale that graphs of all sizes share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SizedScore {
    /// The counts and shares.
    pub score: GraphScore,
    /// The structural Hamming distance divided by the possible edges; `None` where none is possible.
    pub normalised_shd: Option<f64>,
}

/// Compares the edges at some lags of two graphs over this many variables. The possible edges are one for each pair within a
/// step, and two at each lag up to the truth's longest: the estimate has no say, or false lags would lower its distance.
pub fn score_sized(
    found: &CausalGraph,
    truth: &CausalGraph,
    variables: usize,
    lags: RangeInclusive<usize>,
) -> SizedScore {
    let [found, truth] = [found, truth]
        .map(|graph| BTreeSet::from_iter(arrows(graph).into_iter().filter(|arrow| lags.contains(&arrow.2))));
    let (first, score) = (*lags.start(), compare(&found, &truth));
    let longest = truth.iter().map(|arrow| arrow.2).max().unwrap_or(first);
    let per_pair = 2.0 * ((longest - first) as f64 + 1.0) - f64::from(first == 0);
    let possible = per_pair * (variables * variables.saturating_sub(1) / 2) as f64;
    SizedScore { score, normalised_shd: (possible > 0.0).then(|| score.shd as f64 / possible) }
}

/// Compares two graphs after merging each column that truly has a single parent with that parent, since the two are
/// interchangeable. Within such a class, each column counts once if any edge joins it to another.
pub fn score_classes(found: &CausalGraph, truth: &CausalGraph) -> GraphScore {
    fn merged<'a>(arrows: &BTreeSet<Arrow<'a>>, truth: &BTreeSet<Arrow<'a>>) -> BTreeSet<Arrow<'a>> {
        let leader = |name: &'a str| match Vec::from_iter(truth.iter().filter(|arrow| arrow.1 == name))[..] {
            [only] => only.0,
            _ => name,
        };
        let merge = |&(a, b, lag): &Arrow<'a>| {
            if leader(a) == leader(b) { [(a, a, lag), (b, b, lag)] } else { [(leader(a), leader(b), lag); 2] }
        };
        arrows.iter().flat_map(merge).collect()
    }
    let truth = arrows(truth);
    compare(&merged(&arrows(found), &truth), &merged(&truth, &truth))
}

/// A cause, an effect and a lag.
type Arrow<'a> = (&'a str, &'a str, usize);

fn compare<'a>(found: &BTreeSet<Arrow<'a>>, truth: &BTreeSet<Arrow<'a>>) -> GraphScore {
    let share = |part: usize, whole: usize| if whole == 0 { 1.0 } else { part as f64 / whole as f64 };
    let hits = found.intersection(truth).count();
    let wrong_links: BTreeSet<_> = found
        .symmetric_difference(truth)
        .map(|&(a, b, lag)| if lag == 0 { (a.min(b), a.max(b), 0) } else { (a, b, lag) })
        .collect();
    GraphScore {
        f1: share(2 * hits, found.len() + truth.len()),
        precision: share(hits, found.len()),
        recall: share(hits, truth.len()),
        shd: wrong_links.len(),
        found: found.len(),
        true_edges: truth.len(),
    }
}

fn arrows(graph: &CausalGraph) -> BTreeSet<Arrow<'_>> {
    let directions = graph.cross_edges().flat_map(|edge| {
        let (cause, effect) = (graph.names[edge.cause].as_str(), graph.names[edge.effect].as_str());
        [(cause, effect, edge.lag), (effect, cause, edge.lag)].into_iter().take(if edge.oriented { 1 } else { 2 })
    });
    directions.collect()
}
