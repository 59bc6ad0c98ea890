//! Linear identities among the columns. They have no direction, and hold whatever the verdict.

use super::fitter::{Fitter, Scoring};
use super::layers::Layers;
use super::row::Row;
use rayon::prelude::*;

/// An identity leaves less than this share of a column's variance.
const MAX_LEFT: f64 = 1e-4;

/// The rows of an exact solution are all the identities there are.
pub(super) fn of_solution(layers: &Layers) -> Vec<(usize, Row)> {
    layers.rows.iter().copied().enumerate().filter(|(_, row)| row.variance < MAX_LEFT).collect()
}

/// Tries each column on all the others, since an identity need not involve the solution's roots. Of those found, the shortest are
/// kept that do not follow from each other.
pub(super) fn search(scoring: Scoring, layers: &Layers) -> Vec<(usize, Row)> {
    let n = scoring.columns();
    let on_others = |fitter: &mut Fitter, column: usize| {
        (column, fitter.search_far(column, &Vec::from_iter((0..n).filter(|&other| other != column))))
    };
    let mut found: Vec<_> = (0..n)
        .into_par_iter()
        .with_min_len(32)
        .map_init(|| Fitter::new(Scoring { floor: MAX_LEFT, persistence: None, ..scoring }), on_others)
        .collect();
    found.retain(|(_, row)| row.variance < MAX_LEFT);
    found.extend(of_solution(layers));
    // The shortest first, then the most exact by orders of magnitude, then the one solved for the total, whose
    // weights are the smallest.
    found.sort_by_key(|(_, row)| {
        let largest = row.terms().next().map_or(0.0, |(_, weight)| weight.abs());
        (
            row.parents().len(),
            (row.variance / largest.max(1.0).powi(2)).max(1e-12).log10().round() as i32,
            (1e6 * largest) as u64,
        )
    });

    let mut basis: Vec<Vec<f64>> = Vec::new();
    found.retain(|&(column, row)| {
        let mut coefficients = vec![0.0; n];
        row.terms().chain([(column, -1.0)]).for_each(|(at, weight)| coefficients[at] = weight);
        let length = |vector: &[f64]| vector.iter().map(|value| value * value).sum::<f64>().sqrt();
        let whole = length(&coefficients);
        for earlier in &basis {
            let along: f64 = earlier.iter().zip(&coefficients).map(|(a, b)| a * b).sum();
            coefficients.iter_mut().zip(earlier).for_each(|(value, part)| *value -= along * part);
        }
        // Identities are only this exact, so a small remainder is no new one.
        let rest = length(&coefficients);
        basis.extend((rest > 0.05 * whole).then(|| coefficients.iter().map(|value| value / rest).collect()));
        rest > 0.05 * whole
    });
    found.into_iter().map(|(column, row)| row.solved_for_largest(column)).collect()
}
