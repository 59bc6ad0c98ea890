//! Persistent series are correlated by chance far more than independent rows are, so evidence is counted in effective rows.

use super::row::{EXACT, Row};
use hindcause_series::{Moments, Scales, Spectrum};

/// A fit takes up the slowest swings of what it leaves. So a residual shows how persistent it really is only as far as
/// it has more effective rows than this.
const ROWS_TAKEN_UP: f64 = 30.0;
/// The whitened coefficients of a random walk still overlap in time, which widens their standard error by this factor.
const OVERLAP: f64 = 1.5;

/// How persistent the standardised columns of a table are.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Persistence {
    rows: f64,
    scales: Scales,
    columns: Vec<Signal>,
}

/// The autocorrelation of a column or of a residual. The default is white noise.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Signal {
    spectrum: Spectrum,
    whitened: Vec<f64>,
}

impl Signal {
    fn of(scales: &Scales, terms: impl Iterator<Item = (usize, f64)> + Clone) -> Signal {
        Signal { spectrum: scales.spectrum(terms.clone()), whitened: scales.whitened(terms) }
    }
}

impl Persistence {
    /// There is none unless at least two columns are persistent, since persistence does not inflate a correlation with
    /// white noise.
    pub fn of(moments: &Moments, varying: &[usize]) -> Option<Persistence> {
        let scales = moments.scales().select(&Vec::from_iter(varying.iter().map(|&column| (column, 1.0))));
        let columns = Vec::from_iter((0..varying.len()).map(|column| Signal::of(&scales, [(column, 1.0)].into_iter())));
        let persistent = columns.iter().filter(|column| !column.spectrum.is_white()).count();
        (persistent > 1).then_some(Persistence { rows: moments.rows() as f64, scales, columns })
    }

    pub fn column(&self, column: usize) -> &Signal {
        &self.columns[column]
    }

    /// What a row leaves of its column, which is all of a root.
    pub fn left_by(&self, column: usize, row: &Row) -> Signal {
        if row.variance > EXACT {
            Signal::of(&self.scales, row.terms().chain([(column, -1.0)]))
        } else {
            Signal::default()
        }
    }

    /// The correlation of two persistent signals once they are whitened, if it is beyond chance. Their slow swings
    /// can neither cause it nor hide it.
    pub fn relation(&self, a: &Signal, b: &Signal) -> Option<f64> {
        if a.spectrum.is_white() || b.spectrum.is_white() {
            return None;
        }
        let count = a.whitened.len() as f64;
        let correlation = a.whitened.iter().zip(&b.whitened).map(|(a, b)| a * b).sum::<f64>() / count;
        // Hardly any among all pairs of columns is this many squared standard errors from zero by chance.
        let critical = 4.0 * (self.columns.len() as f64).ln() + 6.0;
        (count * (correlation / OVERLAP).powi(2) > critical).then_some(correlation)
    }

    /// The variance inflation of the correlation between two signals: the number of rows divided by the effective
    /// number. It is 1 if they are still correlated after whitening.
    pub fn between(&self, a: &Signal, b: &Signal) -> f64 {
        self.relation(a, b).map_or_else(|| a.spectrum.inflation(&b.spectrum), |_| 1.0)
    }

    /// The variance inflation of a column's correlation with an unrelated series that is as persistent.
    pub fn within(&self, column: usize) -> f64 {
        self.columns[column].spectrum.inflation(&self.columns[column].spectrum)
    }

    /// The spectrum of what some parents leave of a column.
    pub fn residual(&self, column: usize, terms: impl Iterator<Item = (usize, f64)> + Clone) -> Spectrum {
        self.scales.spectrum(terms.chain([(column, -1.0)]))
    }

    /// The variance inflation of a parent's coefficient in a regression that leaves this residual. A residual with few
    /// effective rows is taken to be as persistent as the parent.
    pub fn of_parent(&self, parent: usize, residual: &Spectrum) -> f64 {
        if residual.is_white() {
            return 1.0;
        }
        let (seen, feared) = (residual.inflation(&self.columns[parent].spectrum), self.within(parent));
        let doubt = (ROWS_TAKEN_UP * residual.inflation(residual) / self.rows).min(1.0);
        seen + doubt * (feared - seen).max(0.0)
    }
}
