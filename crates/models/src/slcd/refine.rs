//! Compares a noisy solution with others that allow for measurement noise on the roots.

use super::exchange::{self, Clashes};
use super::fitter::{Fitter, Scoring};
use super::layers::Layers;
use super::row::{EXACT, FEW_ROWS};
use super::verdict::{Judgement, Verdict, judge};
use hindcause_engine::base::random::Rng;

/// Returns the best of the solution and its rivals, with the verdict on it. With `afresh`, a rival is also searched for
/// from the start, and not only from this solution's roots.
pub(super) fn refine(
    scoring: Scoring,
    clashes: &Clashes,
    layers: Layers,
    afresh: Option<&mut Rng>,
) -> (Judgement, Layers) {
    let mut variances = Vec::from_iter(layers.dependents().map(|column| layers.rows[column].variance));
    variances.sort_by(f64::total_cmp);
    let Some(&noise) = variances.get(variances.len() * 9 / 10).filter(|&&noise| noise > EXACT) else {
        return (judge(scoring, &layers), layers);
    };
    let conclude = |layers: Layers, moves: bool| {
        let layers = if scoring.rows < FEW_ROWS {
            exchange::admit_weak_parents(scoring, clashes, &layers, moves)
        } else {
            layers
        };
        (judge(scoring, &layers), layers)
    };
    let (roots, first) = (Vec::from_iter(layers.roots()), conclude(layers, true));
    if first.0.verdict == Verdict::Noisy && scoring.rows >= FEW_ROWS {
        return first;
    }

    // With noise on the roots, a row gains by taking parents that only carry that noise, and wrong roots can win.
    // This search gives no credit for a residual variance below the level of the noise.
    let coarse = Scoring { floor: (3.0 * noise).min(0.3), ..scoring };
    let searches = [
        Some(exchange::from_roots(coarse, clashes, &roots, true)),
        afresh.map(|rng| exchange::solve(coarse, clashes, rng)),
    ];
    let other_roots = searches
        .into_iter()
        .flatten()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(layers, _)| Vec::from_iter(layers.roots()));
    // The ordinary moves would lead the rival back to those wrong roots.
    let rival = other_roots
        .filter(|other| !first.1.roots().eq(other.iter().copied()))
        .map(|other| conclude(exchange::from_roots(scoring, clashes, &other, false).0, false));
    let rank =
        |(judgement, layers): &(Judgement, Layers)| (judgement.verdict == Verdict::Misfit, intricacy(scoring, layers));
    rival.filter(|rival| rank(rival) < rank(&first)).unwrap_or(first)
}

/// Compares solutions without their residual variances, which noise on the roots distorts: by their edges, their roots,
/// and all correlation between those beyond what chance gives.
fn intricacy(scoring: Scoring, layers: &Layers) -> f64 {
    const EDGES_FOR_A_ROOT: usize = 6;
    let roots = Vec::from_iter(layers.roots());
    let pairs = roots.iter().enumerate().flat_map(|(at, &a)| roots[..at].iter().map(move |&b| (a, b)));
    let correlated: f64 = pairs.map(|(a, b)| scoring.evidence(a, b) - 1.0).sum();
    let edges = layers.rows.iter().map(|row| row.parents().len()).sum::<usize>() + EDGES_FOR_A_ROOT * roots.len();
    Fitter::new(scoring).penalty * edges as f64 + exchange::CLASH_WEIGHT * correlated
}
