//! The mean correlation coefficient, of drivers and of noise terms.

use super::align::{complete_steps, require_same_rows};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{CausalGraph, Series};
use rayon::prelude::*;

/// The name of an estimate, the name of what it is matched with, and the size of their correlation.
pub(super) type Pair = (String, String, f64);

/// The best one-to-one match between estimated and true drivers.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct DriverMatch {
    /// The mean absolute Spearman correlation of the pairs. A missing or surplus driver counts as zero.
    pub mcc: f64,
    /// The name of the estimate, the name of the true driver, and their correlation.
    pub pairs: Vec<Pair>,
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
    let steps = complete_steps(found, truth)?;
    Error::require(steps.len() > 2, || "the estimate and the truth share too few complete rows".into())?;
    let [estimated, real] = [found, truth].map(|series| {
        let column = |variable| Vec::from_iter(steps.iter().map(|&step| series.row(step)[variable]));
        Vec::from_iter((0..series.names().len()).map(|variable| ranks(&column(variable))))
    });
    let pairs = best_pairs(found, truth, |i, j| pearson(&estimated[i], &real[j]))?;
    let count = estimated.len().max(real.len());
    Ok(DriverMatch { mcc: if count == 0 { 1.0 } else { total(&pairs) / count as f64 }, pairs })
}

/// The mean absolute Spearman correlation of each true noise term with the estimate of the same name, over the rows
/// that both have. One without an estimate counts as zero.
pub fn source_mcc(found: &Series, truth: &Series) -> Result<f64> {
    require_same_rows(found, truth)?;
    let correlation = |(real, name): (usize, &String)| {
        let estimated = found.names().iter().position(|other| other == name)?;
        let (a, b) = without_gaps(found.column(estimated).zip(truth.column(real)));
        Some(pearson(&ranks(&a), &ranks(&b)).abs())
    };
    let sum = truth.names().iter().enumerate().filter_map(correlation).fold(0.0, |sum, value| sum + value);
    Ok(sum / truth.names().len().max(1) as f64)
}

/// The one-to-one match of two sets of variables whose absolute correlations have the largest sum.
pub(super) fn best_pairs(
    found: &Series,
    truth: &Series,
    correlation: impl Fn(usize, usize) -> f64,
) -> Result<Vec<Pair>> {
    let (rows, columns) = (found.names().len(), truth.names().len());
    let similarity: Vec<f64> = (0..rows * columns).map(|at| correlation(at / columns, at % columns).abs()).collect();
    let (estimated, real) = lsap::solve(rows, columns, &similarity, true)
        .map_err(|cause| Error::Numerical(format!("cannot match the drivers: {cause:?}")))?;
    let pair =
        |(&i, &j): (&usize, &usize)| (found.names()[i].clone(), truth.names()[j].clone(), similarity[i * columns + j]);
    Ok(estimated.iter().zip(&real).map(pair).collect())
}

pub(super) fn total(pairs: &[Pair]) -> f64 {
    pairs.iter().fold(0.0, |sum, pair| sum + pair.2)
}

pub(super) fn without_gaps(rows: impl Iterator<Item = (f64, f64)>) -> (Vec<f64>, Vec<f64>) {
    rows.filter(|(a, b)| !a.is_nan() && !b.is_nan()).unzip()
}

/// For each variable, its correlation with each driver over the steps that both have; NaN where there is none.
pub fn loadings(drivers: &Series, series: &Series) -> Vec<Vec<f64>> {
    let of_variable = |variable| {
        let values = Vec::from_iter(series.column(variable));
        let pairs = (0..drivers.names().len()).map(|k| without_gaps(drivers.column(k).zip(values.iter().copied())));
        pairs.map(|(a, b)| correlation(&a, &b).unwrap_or(f64::NAN)).collect()
    };
    (0..series.names().len()).into_par_iter().map(of_variable).collect()
}

/// Zero where either side is constant, or too short to tell.
pub(super) fn pearson(a: &[f64], b: &[f64]) -> f64 {
    correlation(a, b).unwrap_or(0.0)
}

fn correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    let centred = |values: &[f64]| {
        // Counted from the first value and divided by the farthest, neither a large mean nor a large unit costs digits.
        let shifted = || values.iter().map(|value| value / 2.0 - values[0] / 2.0);
        let size = shifted().fold(0.0, |size, value| value.abs().max(size));
        let mean = shifted().map(|value| value / size).sum::<f64>() / values.len() as f64;
        Vec::from_iter(shifted().map(|value| value / size - mean))
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (centred(a), centred(b));
    let correlation = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
    (a.len() > 2 && correlation.is_finite()).then(|| correlation.clamp(-1.0, 1.0))
}

/// Twice the ranks, less one; ties share their mean rank.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value| sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
    values.iter().map(|value| rank(value) as f64).collect()
}
