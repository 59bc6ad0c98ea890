//! The default solver: a local search over sets of roots.
//!
//! The score is the sum of the rows' costs, plus a charge for each pair of roots that are correlated.

mod moves;

use super::layers::Layers;
use super::row::{Fitter, Row, Scoring};
use hindcause_engine::base::random::Rng;
use moves::Search;

/// Up to this many columns, the search is run from several starts.
const FEW_COLUMNS: usize = 50;
const STARTS: usize = 4;
/// How heavily correlated roots count, once the rows have settled without that.
pub(super) const CLASH_WEIGHT: f64 = 4.0;

/// For each column, the others that it is too correlated with for both to be roots, and what that would cost.
pub(super) struct Clashes(Vec<Vec<(usize, f64)>>);

impl Clashes {
    pub fn new(scoring: Scoring) -> Clashes {
        let (rows, allowance) = (scoring.rows as f64, 2.0 * (scoring.columns() as f64).ln() + 4.0);
        let least = -(-allowance / rows).exp_m1();
        let of_column = |column: usize| {
            let clashing =
                scoring.correlation.col_as_slice(column).iter().enumerate().filter(|&(other, value)| {
                    (value * value > least || scoring.persistence.is_some()) && other != column
                });
            let charged = clashing.map(|(other, _)| (other, scoring.evidence(other, column) - allowance));
            charged.filter(|&(_, charge)| charge > 0.0).collect()
        };
        Clashes((0..scoring.columns()).map(of_column).collect())
    }
}

/// A solution with its score, which is better when lower.
pub(super) type Scored = (Layers, f64);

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

/// Takes as a root, in order, each column that the roots so far leave nearly whole; then each that they leave half.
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
