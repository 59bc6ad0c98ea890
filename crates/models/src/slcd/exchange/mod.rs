//! The default solver: a local search over sets of roots.
//!
//! The score is the sum of the rows' costs, plus a charge for each pair of roots that are correlated.

mod clashes;
mod moves;

use super::fitter::{Fitter, Scoring};
use super::layers::Layers;
use super::row::Row;
pub(super) use clashes::CLASH_WEIGHT;
pub(super) use clashes::Clashes;
pub(super) use clashes::Scored;
use hindcause_engine::base::random::Rng;
use moves::Search;

/// Up to this many columns, the search is run from several starts.
const FEW_COLUMNS: usize = 50;
const STARTS: usize = 4;

pub(super) fn solve(scoring: Scoring, clashes: &Clashes, rng: &mut Rng) -> Scored {
    // A root is correlated with its own children only, and a dependent with all its siblings too.
    let chance = 4.0 / scoring.rows as f64;
    let entanglement = |column| {
        scoring.correlation.col_as_slice(column).iter().map(|value| (value * value - chance).max(0.0)).sum::<f64>()
    };
    let keys = Vec::from_iter((0..scoring.columns()).map(entanglement));
    let (mut fitter, mut tried, mut best) = (Fitter::new(scoring), Vec::new(), None::<Scored>);
    for start in 0..if scoring.columns() <= FEW_COLUMNS { STARTS } else { 1 } {
        let mut order =
            Vec::from_iter(keys.iter().map(|key| if start == 0 { *key } else { key * rng.uniform(0.6, 1.4) }).zip(0..));
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let roots = first_roots(&mut fitter, order.into_iter().map(|(_, column)| column).collect());
        if !tried.contains(&roots) {
            let found = Search::new(&mut fitter, clashes, &roots).settle();
            tried.extend([roots, found.0.roots().collect()]);
            best = Some(best.filter(|best| best.1 <= found.1 + moves::TOLERANCE).unwrap_or(found));
        }
    }
    best.expect("the first start is always tried")
}

/// Improves another solver's roots with the same moves, or with `moves` off only fits the rows to them.
pub(super) fn from_roots(scoring: Scoring, clashes: &Clashes, roots: &[usize], moves: bool) -> Scored {
    let mut fitter = Fitter::new(scoring);
    let search = Search::new(&mut fitter, clashes, roots);
    if moves { search.settle() } else { search.finish() }
}

/// The search needs a heavy penalty, since it chooses among so many sets of roots. Once those are nearly right, a further
/// parent need only stand out among the pairs of a root and a dependent. With `moves` off, the roots stay as they are.
pub(super) fn admit_weak_parents(scoring: Scoring, clashes: &Clashes, layers: &Layers, moves: bool) -> Layers {
    let pairs = layers.roots().count() * layers.dependents().count();
    let mut fitter = Fitter::new(scoring).lenient((scoring.rows as f64).ln() + 1.1 * (pairs as f64).ln());
    let search = Search::resume(&mut fitter, clashes, layers);
    if moves { search.settle() } else { search.finish() }.0
}

/// Chooses roots in two passes over the columns. The first takes each column of which the roots so far explain almost
/// nothing, and the second each of which they explain less than half.
fn first_roots(fitter: &mut Fitter, mut waiting: Vec<usize>) -> Vec<usize> {
    let mut roots = Vec::new();
    for least_left in [0.9, 0.5] {
        waiting.retain(|&column| {
            let Row { variance, .. } = fitter.search(column, &roots, &[]);
            roots.extend((variance >= least_left).then_some(column));
            variance < least_left && (variance > fitter.scoring.floor)
        });
    }
    roots.sort_unstable();
    roots
}
