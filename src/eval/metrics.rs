use crate::base::{Error, Result};
use crate::data::{CausalGraph, Series};
use crate::linalg::dense::{moments, standardised};
use faer::Mat;
use std::collections::BTreeSet;

/// How a graph compares with the truth, on edges between different variables, by name and lag.
/// A link without a direction counts as both of its edges.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct GraphScore {
    /// The harmonic mean of precision and recall.
    pub f1: f64,
    /// The share of the edges found that are true; 1 if none was found.
    pub precision: f64,
    /// The share of the true edges that were found; 1 if there are none.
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

/// The best one-to-one match between estimated and true drivers.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct DriverMatch {
    /// The mean absolute Spearman correlation of the pairs. A missing or surplus driver counts as zero.
    pub mcc: f64,
    /// The name of the estimate, the name of the true driver, and their correlation.
    pub pairs: Vec<(String, String, f64)>,
}

impl DriverMatch {
    /// A graph among the estimated drivers, under the names of the true ones.
    pub fn rename(&self, graph: &CausalGraph) -> CausalGraph {
        let matched = |name: &String| {
            self.pairs
                .iter()
                .find(|pair| pair.0 == *name)
                .map_or_else(|| format!("unmatched {name}"), |pair| pair.1.clone())
        };
        CausalGraph { names: graph.names.iter().map(matched).collect(), edges: graph.edges.clone() }
    }
}

/// Matches drivers over the steps at which neither side has a gap.
pub fn match_drivers(found: &Series, truth: &Series) -> Result<DriverMatch> {
    Error::require(found.steps() == truth.steps(), || {
        format!("the estimate has {} rows and the truth has {}", found.steps(), truth.steps())
    })?;
    let steps: Vec<usize> = (0..truth.steps())
        .filter(|&step| found.row(step).iter().chain(truth.row(step)).all(|value| !value.is_nan()))
        .collect();
    Error::require(steps.len() > 2, || "the estimate and the truth share too few complete rows".into())?;
    let correlations = moments(ranks(found, &steps).as_ref(), ranks(truth, &steps).as_ref());
    let (rows, columns) = (correlations.nrows(), correlations.ncols());
    let similarity: Vec<f64> = (0..rows * columns).map(|at| correlations[(at / columns, at % columns)].abs()).collect();
    let (estimated, real) = lsap::solve(rows, columns, &similarity, true)
        .map_err(|cause| Error::Numerical(format!("cannot match the drivers: {cause:?}")))?;
    let pair =
        |(&i, &j): (&usize, &usize)| (found.names()[i].clone(), truth.names()[j].clone(), similarity[i * columns + j]);
    let pairs: Vec<_> = estimated.iter().zip(&real).map(pair).collect();
    let mcc = if rows + columns == 0 {
        1.0
    } else {
        pairs.iter().fold(0.0, |sum, pair| sum + pair.2) / rows.max(columns) as f64
    };
    Ok(DriverMatch { mcc, pairs })
}

/// Standardised ranks; ties share their mean rank.
fn ranks(series: &Series, steps: &[usize]) -> Mat<f64> {
    let mut ranks = Mat::zeros(steps.len(), series.names().len());
    for variable in 0..ranks.ncols() {
        let values: Vec<f64> = steps.iter().map(|&step| series.row(step)[variable]).collect();
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        for (rank, value) in ranks.col_as_slice_mut(variable).iter_mut().zip(&values) {
            *rank =
                (sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value)) as f64;
        }
    }
    standardised(ranks.as_ref())
}
