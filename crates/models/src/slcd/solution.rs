//! What a solve returns, in the data's names and units.

use super::fitter::Scoring;
use super::layers::Layers;
use super::row::Row;
use super::smoothed::{self, Evaluation};
use super::verdict::{Judgement, Verdict};
use hindcause_series::{CausalGraph, Edge, Moments, StructuralMatrix, Warning, list_names};

/// `column = Σ weight · other + a constant`, with no direction implied.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    /// The column that it is solved for.
    pub column: usize,
    /// The others, with weights in the data's units.
    pub terms: Vec<(usize, f64)>,
    /// The share of that column's variance that is left.
    pub residual_share: f64,
}

/// Where a descent on the paper's objective ended, before any refit.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Descent {
    /// Its matrix.
    pub matrix: StructuralMatrix,
    /// Its objective and both constraints' residuals, on standardised columns.
    pub evaluation: Evaluation,
}

/// The result of a solve. Columns are positions in `graph.names`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Solution {
    /// Whether the model fits.
    pub verdict: Verdict,
    /// Why.
    pub reason: String,
    /// Each root's total effect on each dependent: a noiseless chain shows no middle layer. A misfit has no edges.
    pub graph: CausalGraph,
    /// Nothing for a misfit.
    pub matrix: Option<StructuralMatrix>,
    /// None for a misfit.
    pub roots: Vec<usize>,
    /// Each root that has dependents with no other parent, followed by them. Any of a class could be its root.
    pub classes: Vec<Vec<usize>>,
    /// For a misfit, the columns that break the model, the worst first.
    pub at_fault: Vec<usize>,
    /// The relations that leave under a ten-thousandth of a column's variance, whatever the verdict.
    pub identities: Vec<Identity>,
    /// From the solvers that descend on the paper's objective.
    pub descent: Option<Descent>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

/// The same, among the standardised columns that vary.
pub(super) struct Findings<'a> {
    pub moments: &'a Moments,
    pub varying: &'a [usize],
    pub scoring: Scoring<'a>,
    pub layers: Layers,
    pub judgement: Judgement,
    pub identities: Vec<(usize, Row)>,
    pub descent: Option<smoothed::Descent>,
}

impl Findings<'_> {
    fn in_units(&self, effect: usize, (cause, weight): (usize, f64)) -> (usize, f64) {
        (self.varying[cause], weight * self.moments.sd()[self.varying[effect]] / self.moments.sd()[self.varying[cause]])
    }

    /// A constant column gets a row of zeros.
    fn matrix<I: Iterator<Item = (usize, f64)>>(&self, terms: impl Fn(usize) -> I) -> StructuralMatrix {
        let mut rows = vec![Vec::new(); self.moments.names().len()];
        for (effect, &position) in self.varying.iter().enumerate() {
            rows[position] =
                terms(effect).filter(|term| term.1 != 0.0).map(|term| self.in_units(effect, term)).collect();
        }
        StructuralMatrix { names: self.moments.names().to_vec(), rows }
    }

    fn names(&self, columns: impl Iterator<Item = usize>) -> Vec<&String> {
        columns.map(|column| &self.moments.names()[self.varying[column]]).collect()
    }

    pub fn into_solution(self) -> Solution {
        let (layers, varying, fits) = (&self.layers, self.varying, self.judgement.verdict != Verdict::Misfit);
        let (mut edges, mut members) = (Vec::new(), vec![Vec::new(); varying.len()]);
        for effect in layers.dependents().filter(|_| fits) {
            let row = &layers.rows[effect];
            if let [only] = *row.parents() {
                members[only].push(varying[effect]);
            }
            edges.extend(row.terms().map(|term| {
                let (cause, weight) = self.in_units(effect, term);
                Edge {
                    cause,
                    effect: varying[effect],
                    lag: 0,
                    weight,
                    standardised_weight: term.1,
                    oriented: row.parents().len() > 1,
                }
            }));
        }
        let mut reason = self.judgement.reason.to_owned();
        if !fits {
            let at_fault = list_names(&self.names(self.judgement.at_fault.iter().copied()));
            reason += &format!(
                " So no edge is claimed. The columns at fault are {at_fault}. For graphs of more than two layers, try hindcause cadre --independent-rows."
            );
        }
        let identity = |(column, row): &(usize, Row)| Identity {
            column: varying[*column],
            terms: row.terms().map(|term| self.in_units(*column, term)).collect(),
            residual_share: row.variance,
        };
        let descent = |smoothed::Descent { matrix, evaluation }: &smoothed::Descent| Descent {
            matrix: self.matrix(|effect| matrix.row(effect).iter().copied().enumerate()),
            evaluation: *evaluation,
        };
        Solution {
            verdict: self.judgement.verdict,
            reason,
            graph: CausalGraph::new(self.moments.names().to_vec(), edges),
            matrix: fits.then(|| {
                self.matrix(|effect| layers.rows[effect].terms().chain(layers.is_root(effect).then_some((effect, 1.0))))
            }),
            roots: layers.roots().filter(|_| fits).map(|root| varying[root]).collect(),
            classes: members
                .iter()
                .zip(varying)
                .filter(|(members, _)| !members.is_empty())
                .map(|(members, &root)| [&[root], &members[..]].concat())
                .collect(),
            at_fault: self.judgement.at_fault.iter().map(|&column| varying[column]).collect(),
            identities: self.identities.iter().map(identity).collect(),
            descent: self.descent.as_ref().map(descent),
            warnings: self.warnings(fits),
        }
    }

    fn warnings(&self, fits: bool) -> Vec<Warning> {
        let (moments, left_out) = (self.moments, self.moments.incomplete_rows());
        let constant = Vec::from_iter(
            moments.names().iter().zip(moments.sd()).filter(|(_, sd)| **sd == 0.0).map(|(name, _)| name),
        );
        // A row that is exact at the limit has all its parents.
        let is_cut_short =
            |row: &Row| fits && row.parents().len() == self.scoring.tau && row.variance > self.scoring.floor;
        let crowded = self.names(self.layers.dependents().filter(|&column| is_cut_short(&self.layers.rows[column])));
        let gaps =
            || format!("{left_out} of {} rows have a missing value, and were left out.", left_out + moments.rows());
        let limit = || {
            format!(
                "These columns have the most parents allowed, {}, and may have more: {}.",
                self.scoring.tau,
                list_names(&crowded)
            )
        };
        let effective =
            |column: usize| self.scoring.rows as f64 / self.scoring.persistence.map_or(1.0, |own| own.within(column));
        let persistent =
            Vec::from_iter((0..self.varying.len()).filter(|&at| 2.0 * effective(at) < moments.rows() as f64));
        let persistence = || {
            format!(
                "These columns change slowly from row to row, so their {} rows are worth as few as {:.0} independent ones, and edges among them need that much more evidence: {}.",
                moments.rows(),
                persistent.iter().map(|&column| effective(column)).fold(f64::INFINITY, f64::min),
                list_names(&self.names(persistent.iter().copied()))
            )
        };
        let warnings = [
            Warning::set_aside("constant-columns", "constant", &constant),
            (left_out > 0).then(|| Warning::new("missing-values", gaps())),
            (persistent.len() > 1).then(|| Warning::new("persistent-columns", persistence())),
            (!crowded.is_empty()).then(|| Warning::new("parents-at-limit", limit())),
        ];
        warnings.into_iter().flatten().collect()
    }
}
