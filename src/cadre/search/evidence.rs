use super::Structure;
use crate::linalg::dense::{moments, take_rows, with_ridge};
use faer::{Mat, MatRef};
use std::ops::Range;

/// The share of a variable's unexplained variance that a parent must explain, however long the series. Below it,
/// small faults of the model would pass for edges.
const MIN_EFFECT: f64 = 0.01;

/// What the data say about the columns of a lagged design, once the drivers' effects have been taken out.
pub(in crate::cadre) struct Evidence {
    pub(super) covariance: Mat<f64>,
    pub(super) samples: f64,
    /// The log likelihood that a parent must add.
    pub(super) penalty: f64,
    by_regime: Option<ByRegime>,
}

struct ByRegime {
    /// Sorted by regime.
    residuals: Mat<f64>,
    rows: Vec<Range<usize>>,
    noise_floor: f64,
}

impl Evidence {
    /// Noise of constant variance. This cannot tell Markov-equivalent graphs apart.
    pub fn pooled(covariance: Mat<f64>, samples: usize, variables: usize) -> Evidence {
        let (n, possible_edges) = (samples as f64, (variables * covariance.nrows()) as f64);
        // The second bound keeps the expected number of chance edges in the whole graph below a tenth.
        let penalty = n.ln().max(possible_edges.ln() + 1.0).max(0.5 * n * MIN_EFFECT);
        Evidence { covariance, samples: n, penalty, by_regime: None }
    }

    /// Noise whose variance differs between regimes, which makes directions knowable. `regimes` labels each row.
    pub fn by_regime(residuals: MatRef<f64>, regimes: &[usize], variables: usize, noise_floor: f64) -> Evidence {
        let mut sorted: Vec<usize> = (0..regimes.len()).collect();
        sorted.sort_by_key(|&row| regimes[row]);
        let mut rows: Vec<Range<usize>> = Vec::new();
        for regime in sorted.chunk_by(|&a, &b| regimes[a] == regimes[b]) {
            let start = rows.last().map_or(0, |earlier| earlier.end);
            rows.push(start..start + regime.len());
        }
        let pooled = Evidence::pooled(with_ridge(moments(residuals, residuals), noise_floor), regimes.len(), variables);
        Evidence {
            by_regime: (rows.len() > 1).then(|| ByRegime {
                residuals: take_rows(residuals, &sorted),
                rows,
                noise_floor,
            }),
            ..pooled
        }
    }

    /// What a model must gain in log likelihood, for each step, to earn its edges and drivers. A driver acts on every
    /// variable, but its loadings count half: they need not each stand out as an edge must.
    pub fn complexity(&self, structure: &Structure, latents: usize) -> f64 {
        let loadings = latents * (structure.order.len() + latents);
        (structure.parent_count() as f64 + 0.5 * loadings as f64) * self.penalty / self.samples
    }

    pub(super) fn pooled_among(&self, columns: &[usize]) -> Mat<f64> {
        Mat::from_fn(columns.len(), columns.len(), |i, j| self.covariance[(columns[i], columns[j])])
    }

    /// The size of each regime, and the second moments of these columns in it.
    pub(super) fn regimes_among(&self, columns: &[usize]) -> Vec<(f64, Mat<f64>)> {
        let Some(ByRegime { residuals, rows, noise_floor }) = &self.by_regime else {
            return vec![(self.samples, self.pooled_among(columns))];
        };
        let in_regime = |rows: &Range<usize>| {
            let mut part = Mat::zeros(rows.len(), columns.len());
            for (own, &column) in columns.iter().enumerate() {
                part.col_as_slice_mut(own).copy_from_slice(&residuals.col_as_slice(column)[rows.clone()]);
            }
            (rows.len() as f64, with_ridge(moments(part.as_ref(), part.as_ref()), *noise_floor))
        };
        rows.iter().map(in_regime).collect()
    }
}
