//! The moves between sets of roots. Each refits only the rows that it touches, among the few columns that it involves.

use super::{CLASH_WEIGHT, Clashes, Scored};
use crate::slcd::fitter::Fitter;
use crate::slcd::layers::Layers;
use crate::slcd::row::Row;

/// Gains below this are rounding.
pub(super) const TOLERANCE: f64 = 1e-3;
const MAX_SWEEPS: usize = 30;

pub(super) struct Search<'a, 'b> {
    fitter: &'b mut Fitter<'a>,
    clashes: &'b Clashes,
    clash_weight: f64,
    /// The fitter's work at which the search gives up. Tables that fit the model need a fraction of it; on the others,
    /// where every row is dense and every move touches most of them, further moves would only refine a misfit.
    work_limit: usize,
    layers: Layers,
    children: Vec<Vec<usize>>,
    /// Whether anything near a column has changed since its moves were last tried.
    stirred: Vec<bool>,
    /// The new rows of the move being tried, and the columns that a row may use.
    trial: Vec<(usize, Row)>,
    allowed: Vec<usize>,
}

impl<'a, 'b> Search<'a, 'b> {
    fn all_roots(fitter: &'b mut Fitter<'a>, clashes: &'b Clashes, clash_weight: f64) -> Self {
        let n = fitter.scoring.columns();
        let (layers, children) = (Layers { rows: vec![Row::ROOT; n] }, vec![Vec::new(); n]);
        let work_limit = fitter.work + 100_000_000 + 200 * n * n;
        Search {
            fitter,
            clashes,
            clash_weight,
            work_limit,
            layers,
            children,
            stirred: vec![true; n],
            trial: Vec::new(),
            allowed: Vec::new(),
        }
    }

    /// `roots` are in order.
    pub fn new(fitter: &'b mut Fitter<'a>, clashes: &'b Clashes, roots: &[usize]) -> Self {
        let mut search = Search::all_roots(fitter, clashes, 0.0);
        for column in (0..search.stirred.len()).filter(|column| roots.binary_search(column).is_err()) {
            let row = search.fitter.search(column, roots, &[]);
            search.set(column, row);
        }
        search
    }

    /// Goes on from a solution that has settled under another fitter.
    pub fn resume(fitter: &'b mut Fitter<'a>, clashes: &'b Clashes, layers: &Layers) -> Self {
        let mut search = Search::all_roots(fitter, clashes, CLASH_WEIGHT);
        let roots = Vec::from_iter(layers.roots());
        for column in layers.dependents() {
            let row = search.fitter.search(column, &roots, layers.rows[column].parents());
            search.set(column, row);
        }
        search
    }

    /// Sweeps until no move helps.
    pub fn settle(mut self) -> Scored {
        self.sweep();
        if self.clash_weight == 0.0 && self.layers.roots().any(|root| self.clash(root) > 0.0) {
            self.clash_weight = CLASH_WEIGHT;
            self.stirred.fill(true);
            self.sweep();
        }
        self.finish()
    }

    pub fn finish(self) -> Scored {
        let clashes: f64 = self.layers.roots().map(|root| self.clash(root)).sum();
        let score = self.layers.rows.iter().map(|row| row.cost).sum::<f64>() + CLASH_WEIGHT * clashes / 2.0;
        (self.layers, score)
    }

    fn sweep(&mut self) {
        for _ in 0..MAX_SWEEPS {
            let stirred =
                Vec::from_iter((0..self.stirred.len()).filter(|&column| std::mem::take(&mut self.stirred[column])));
            let mut roots = Vec::from_iter(self.layers.roots());
            for &column in &stirred {
                if self.fitter.work > self.work_limit {
                    return;
                } else if self.try_moves(column, &roots) {
                    roots.clear();
                    roots.extend(self.layers.roots());
                }
            }
            if self.stirred.contains(&true) {
                continue;
            }
            // A new root can matter to a column that was nowhere near it, so only a sweep of them all is the last.
            let swapped = (0..self.stirred.len()).filter(|&column| self.swap_two(column)).count();
            if swapped == 0 && stirred.len() == self.stirred.len() {
                return;
            } else if swapped == 0 {
                self.stirred.fill(true);
            }
        }
    }

    fn try_moves(&mut self, column: usize, roots: &[usize]) -> bool {
        let row = self.layers.rows[column];
        if row.parents().is_empty() {
            self.allowed.clear();
            self.allowed.extend(roots.iter().filter(|&&root| root != column));
            let demoted = self.fitter.search(column, &self.allowed, &[]);
            return !demoted.parents().is_empty() && self.exchange(&[], &[column], demoted.parents(), &[]);
        }
        if row.variance > self.fitter.scoring.floor {
            let refitted = self.fitter.search(column, roots, row.parents());
            if refitted.cost < row.cost - TOLERANCE {
                self.set(column, refitted);
                return true;
            }
        }
        let swaps = |(parent, weight): (usize, f64)| {
            weight.abs() > 0.5 && self.exchange(&[column], &[parent], row.parents(), &[])
        };
        row.terms().take(2).any(swaps) || row.variance > 0.2 && self.promote(column)
    }

    /// A dependent column with a large residual may really be a root. Its children would be the columns whose residuals
    /// correlate with its own.
    fn promote(&mut self, column: usize) -> bool {
        let (scoring, row) = (self.fitter.scoring, self.layers.rows[column]);
        let covariances = self.layers.residual_covariances(scoring.correlation, column);
        let is_related = |&other: &usize| {
            let theirs = &self.layers.rows[other];
            let goes_with = self.layers.with_residual(&covariances, other).powi(2) * scoring.rows as f64
                > 9.0 * row.variance * theirs.variance.max(scoring.floor);
            other != column
                && (goes_with || theirs.parents().iter().filter(|parent| row.parents().contains(parent)).count() >= 2)
        };
        let related = Vec::from_iter(self.layers.dependents().filter(is_related));
        self.exchange(&[column], &[], &[], &related)
    }

    /// Two mixtures of the same two roots can stand in for them, and then no single swap helps.
    fn swap_two(&mut self, column: usize) -> bool {
        let row = self.layers.rows[column];
        let strongest = &row.parents()[..row.parents().len().min(3)];
        for (at, &first) in strongest.iter().enumerate() {
            for &second in &strongest[..at] {
                let shares_both =
                    |&&other: &&usize| other > column && self.layers.rows[other].parents().contains(&second);
                for other in Vec::from_iter(self.children[first].iter().filter(shares_both).take(3).copied()) {
                    let involved = [row.parents(), self.layers.rows[other].parents()].concat();
                    if self.exchange(&[column, other], &[first, second], &involved, &[]) {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// The penalty that a column would get as a root, for its correlations with the present roots.
    fn clash(&self, column: usize) -> f64 {
        self.clashes.0[column].iter().filter(|&&(other, _)| self.layers.is_root(other)).map(|(_, cost)| cost).sum()
    }

    /// Makes some dependents roots and some roots dependents, if that lowers the score. The demoted, their children and
    /// the `related` are refitted on their own parents, the promoted and the `involved`.
    fn exchange(&mut self, promoted: &[usize], demoted: &[usize], involved: &[usize], related: &[usize]) -> bool {
        if self.fitter.work > self.work_limit {
            return false;
        }
        // A move is abandoned once the rows that have been refitted lose this much, since the rest hardly ever make up
        // for it.
        let hopeless =
            12.0 * self.fitter.penalty + self.clash_weight * demoted.iter().map(|&root| self.clash(root)).sum::<f64>();
        let mut change: f64 = -promoted.iter().map(|&column| self.layers.rows[column].cost).sum::<f64>();
        self.trial.clear();
        self.trial.extend(promoted.iter().map(|&column| (column, Row::ROOT)));
        for &column in demoted.iter().chain(demoted.iter().flat_map(|&root| &self.children[root])).chain(related) {
            if self.trial.iter().all(|(done, _)| *done != column) {
                self.allowed.clear();
                for &parent in promoted.iter().chain(self.layers.rows[column].parents()).chain(involved) {
                    if !demoted.contains(&parent) && !self.allowed.contains(&parent) {
                        self.allowed.push(parent);
                    }
                }
                let row = self.fitter.choose(column, &self.allowed);
                change += row.cost - self.layers.rows[column].cost;
                self.trial.push((column, row));
                if self.trial.len() > 12 && related.is_empty() && change > hopeless {
                    return false;
                }
            }
        }
        let helps = change + if self.clash_weight > 0.0 { self.clash_weight * self.change_of_clashes() } else { 0.0 }
            < -TOLERANCE;
        if helps {
            (0..self.trial.len()).for_each(|at| self.set(self.trial[at].0, self.trial[at].1));
        }
        helps
    }

    /// A refit can leave any row without parents, so the trial decides who is a root.
    fn change_of_clashes(&self) -> f64 {
        let flips = || {
            self.trial
                .iter()
                .filter(|(column, row)| row.parents().is_empty() != self.layers.is_root(*column))
                .map(|(column, _)| *column)
        };
        let direction = |column: usize| if self.layers.is_root(column) { -1.0 } else { 1.0 };
        let between = |a: usize, b: usize| {
            self.clashes.0[a].binary_search_by_key(&b, |&(other, _)| other).map_or(0.0, |at| self.clashes.0[a][at].1)
        };
        flips()
            .map(|a| direction(a) * (self.clash(a) + 0.5 * flips().map(|b| direction(b) * between(a, b)).sum::<f64>()))
            .sum()
    }

    fn set(&mut self, column: usize, row: Row) {
        let old = std::mem::replace(&mut self.layers.rows[column], row);
        old.parents().iter().for_each(|&parent| self.children[parent].retain(|&child| child != column));
        row.parents().iter().for_each(|&parent| self.children[parent].push(column));
        self.stirred[column] = true;
        for &parent in old.parents().iter().chain(row.parents()) {
            self.children[parent].iter().chain([&parent]).for_each(|&near| self.stirred[near] = true);
        }
        if old.parents().is_empty() != row.parents().is_empty() {
            self.clashes.0[column].iter().for_each(|&(near, _)| self.stirred[near] = true);
        }
    }
}
