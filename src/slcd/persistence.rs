//! Persistent series are correlated by chance far more than independent rows are, so evidence is counted in effective rows.

use super::row::{EXACT, Row};
use crate::data::{Moments, Scales, Spectrum};

/// A fit takes up the slowest swings of what it leaves. So a residual shows how persistent it really is only as far as
/// it has more effective rows than this.
const ROWS_TAKEN_UP: f64 = 30.0;

/// The spectra of the standardised columns of a table in which some are persistent.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Persistence {
    rows: f64,
    scales: Scales,
    columns: Vec<Spectrum>,
}

impl Persistence {
    /// Nothing unless two of the columns are persistent, since a white series meets any other by chance as seldom.
    pub fn of(moments: &Moments, varying: &[usize]) -> Option<Persistence> {
        let scales = moments.scales().select(&Vec::from_iter(varying.iter().map(|&column| (column, 1.0))));
        let columns = Vec::from_iter((0..varying.len()).map(|column| scales.spectrum([(column, 1.0)].into_iter())));
        let persistent = columns.iter().filter(|spectrum| !spectrum.is_white()).count();
        (persistent > 1).then_some(Persistence { rows: moments.rows() as f64, scales, columns })
    }

    /// How many rows are worth one, for the correlation between two columns.
    pub fn between(&self, a: usize, b: usize) -> f64 {
        self.columns[a].inflation(&self.columns[b])
    }

    /// That of what some parents leave of a column.
    pub fn residual(&self, column: usize, terms: impl Iterator<Item = (usize, f64)> + Clone) -> Spectrum {
        self.scales.spectrum(terms.chain([(column, -1.0)]))
    }

    /// That of what a row leaves of its column, which is all of a root.
    pub fn left_by(&self, column: usize, row: &Row) -> Spectrum {
        if row.variance > EXACT { self.residual(column, row.terms()) } else { Spectrum::default() }
    }

    /// How many rows are worth one, as evidence for a parent in a row that leaves this residual. One with few effective
    /// rows is taken to be as persistent as the parent.
    pub fn of_parent(&self, parent: usize, residual: &Spectrum) -> f64 {
        if residual.is_white() {
            return 1.0;
        }
        let (seen, feared) = (residual.inflation(&self.columns[parent]), self.between(parent, parent));
        let doubt = (ROWS_TAKEN_UP * residual.inflation(residual) / self.rows).min(1.0);
        seen + doubt * (feared - seen).max(0.0)
    }
}
