//! Fits and scores the row of one column, by stepwise regression on the correlation matrix.

use super::persistence::Persistence;
use super::row::{EXACT, Row};
use crate::regression::{ForwardSelection, sweep};
use faer::Mat;

pub(super) const MAX_TAKEN: usize = 24;

/// What rows are scored against.
#[derive(Clone, Copy)]
pub(super) struct Scoring<'a> {
    pub correlation: &'a Mat<f64>,
    pub rows: usize,
    /// Nothing if the rows are as good as independent.
    pub persistence: Option<&'a Persistence>,
    /// A row gains almost nothing by a variance below this.
    pub floor: f64,
    /// The most parents of a row.
    pub tau: usize,
}

impl Scoring<'_> {
    pub fn columns(&self) -> usize {
        self.correlation.nrows()
    }

    /// Twice the log likelihood by which two columns are correlated, counted in their effective rows.
    pub fn evidence(&self, a: usize, b: usize) -> f64 {
        let of = |correlation: f64| -(self.rows as f64) * (1.0 - correlation * correlation).max(1e-12).ln();
        let plain = of(self.correlation[(b, a)]);
        self.persistence.map_or(plain, |own| {
            let (a, b) = (own.column(a), own.column(b));
            own.relation(a, b).map_or_else(|| plain / own.between(a, b), |whitened| plain.max(of(whitened)))
        })
    }
}

/// Fits rows, without allocating unless the columns are persistent.
pub(super) struct Fitter<'a> {
    pub scoring: Scoring<'a>,
    /// What a parent must gain, in twice the log likelihood.
    pub penalty: f64,
    /// What the first parent must gain on top of that.
    surcharge: f64,
    /// The multiply-adds done so far, roughly.
    pub work: usize,
    taken: Vec<usize>,
    selection: ForwardSelection,
    /// The swept moments of those taken and, last, the target.
    swept: [f64; (MAX_TAKEN + 1) * (MAX_TAKEN + 1)],
}

impl<'a> Fitter<'a> {
    pub fn new(scoring: Scoring<'a>) -> Self {
        let penalty = (scoring.rows as f64).ln() + 4.0 * (scoring.columns() as f64).ln();
        Fitter {
            scoring,
            penalty,
            surcharge: 0.0,
            work: 0,
            taken: Vec::new(),
            selection: ForwardSelection::default(),
            swept: [0.0; _],
        }
    }

    /// Lowers the penalty for every parent but the first.
    pub fn lenient(self, penalty: f64) -> Self {
        Fitter { penalty: penalty.min(self.penalty), surcharge: (self.penalty - penalty).max(0.0), ..self }
    }

    fn cost(&self, variance: f64, parents: usize) -> f64 {
        let (freedom, floor) = (self.scoring.rows as f64 - 1.0, self.scoring.floor);
        // Below the floor a slight preference remains, so that a truly exact row beats a nearly exact one.
        let below_floor = if variance < floor { 2.0 * (variance / floor).max(0.01).ln() } else { 0.0 };
        freedom * (variance.max(floor) * freedom / (freedom - parents as f64)).ln()
            + self.surcharge
            + self.penalty * parents as f64
            + below_floor
    }

    /// Takes the seeds, which are among the candidates, and then the best candidate again and again; then prunes.
    pub fn search(&mut self, target: usize, candidates: &[usize], seeds: &[usize]) -> Row {
        let patience = if self.scoring.rows < 100 { 5 } else { 2 };
        self.grow(target, candidates, seeds, self.scoring.floor, patience);
        self.prune(target)
    }

    /// The same, but growing on until the fit is exact, so that pruning can choose among several ways to the floor.
    pub fn search_far(&mut self, target: usize, candidates: &[usize]) -> Row {
        self.grow(target, candidates, &[], EXACT, 5);
        self.prune(target)
    }

    /// The cheapest subset of a few columns.
    pub fn choose(&mut self, target: usize, allowed: &[usize]) -> Row {
        if allowed.len() > self.most_taken() {
            return self.search(target, allowed, &[]);
        }
        self.taken.clear();
        self.taken.extend_from_slice(allowed);
        self.prune(target)
    }

    fn most_taken(&self) -> usize {
        MAX_TAKEN.min(self.scoring.rows / 2)
    }

    /// Orthogonal least squares.
    fn grow(&mut self, target: usize, candidates: &[usize], seeds: &[usize], enough: f64, patience: usize) {
        let (correlation, count) = (self.scoring.correlation, candidates.len());
        self.taken.clear();
        let correlations = |column: usize| {
            let all = correlation.col_as_slice(column);
            candidates.iter().map(move |&candidate| all[candidate]).chain([all[target]])
        };
        self.selection.start(std::iter::repeat_n(1.0, count + 1), correlations(target));

        let (mut left, mut least_cost, mut idle, mut seeds) = (1.0, 0.0, 0, seeds.iter());
        while self.taken.len() < self.most_taken() && left > enough && idle < patience {
            let seed = seeds.find_map(|seed| {
                candidates
                    .iter()
                    .position(|candidate| candidate == seed)
                    .filter(|&at| self.selection.variances[at] > EXACT)
            });
            let Some(next) = seed.or_else(|| self.best_candidate()) else { break };
            self.selection.take(next, correlations(candidates[next]));
            left = self.selection.unexplained();
            self.taken.push(candidates[next]);
            self.work += count * (self.taken.len() + 8) / 2;
            let cost = self.cost(left, self.taken.len());
            (least_cost, idle) =
                if cost < least_cost || seed.is_some() { (cost.min(least_cost), 0) } else { (least_cost, idle + 1) };
        }
    }

    fn best_candidate(&self) -> Option<usize> {
        let (mut best, mut gain) = (None, 0.0);
        let ForwardSelection { variances, with_target, .. } = &self.selection;
        for (at, (shared, &variance)) in with_target.iter().zip(&variances[..variances.len() - 1]).enumerate() {
            if shared * shared > gain * variance && variance > EXACT {
                (best, gain) = (Some(at), shared * shared / variance);
            }
        }
        best
    }

    /// Drops the least useful of those taken one by one, and returns the cheapest row on that path.
    fn prune(&mut self, target: usize) -> Row {
        let (last, correlation) = (self.taken.len(), self.scoring.correlation);
        let size = last + 1;
        self.taken.push(target);
        self.work += size.pow(3) + 100;
        for (row, &a) in self.swept.chunks_exact_mut(size).zip(&self.taken) {
            let column = correlation.col_as_slice(a);
            row.iter_mut().zip(&self.taken).for_each(|(entry, &b)| *entry = column[b]);
        }
        let mut members: u32 = 0;
        for member in 0..last {
            if self.swept[member * (size + 1)] > EXACT {
                sweep(&mut self.swept[..size * size], size, member);
                members |= 1 << member;
            }
        }

        let mut best = Row::ROOT;
        while members != 0 {
            let (count, variance) = (members.count_ones() as usize, self.swept[size * size - 1].max(0.0));
            let remaining = (0..last).filter(|member| members >> member & 1 == 1);
            // A parent must earn its penalty in effective rows, which is that penalty times the inflation in all rows.
            let mut inflations = [1.0; MAX_TAKEN];
            if let Some(persistence) = self.scoring.persistence.filter(|_| variance > EXACT) {
                let terms = remaining.clone().map(|member| (self.taken[member], self.swept[member * size + last]));
                let residual = persistence.residual(target, terms);
                remaining.clone().for_each(|at| inflations[at] = persistence.of_parent(self.taken[at], &residual));
            }
            let excess: f64 = remaining.clone().map(|member| inflations[member] - 1.0).sum();
            let cost = self.cost(variance, count) + self.penalty * excess;
            if cost < best.cost && count <= self.scoring.tau {
                (best.count, best.variance, best.cost) = (count, variance, cost);
                for (slot, member) in remaining.clone().enumerate() {
                    (best.parents[slot], best.weights[slot]) = (self.taken[member], self.swept[member * size + last]);
                }
            }
            let loss = |member: usize| self.swept[member * size + last].powi(2) / self.swept[member * (size + 1)];
            let worth = |member: usize| (member, loss(member) / inflations[member]);
            let Some((weakest, _)) = remaining.map(worth).min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            // Dropping parents can only raise the residual variance. So if one parent with this variance would not beat
            // the best row, no smaller set will.
            if count == 1 || self.cost(variance + loss(weakest), 1) > best.cost {
                break;
            }
            sweep(&mut self.swept[..size * size], size, weakest);
            members &= !(1 << weakest);
        }
        for sorted in 1..best.count {
            for at in (0..sorted).rev() {
                if best.weights[at].abs() < best.weights[at + 1].abs() {
                    best.parents.swap(at, at + 1);
                    best.weights.swap(at, at + 1);
                }
            }
        }
        best
    }
}
