//! Edge weights that the drivers move. Unlike other basis terms these depend on the draw of the drivers, so their effects are
//! subtracted inside the networks' loss, and their weights are trained with it.

use crate::cadre::structure::{BasisTerm, Kind, Structure};
use hindcause_engine::graph::Tensor;
use hindcause_engine::nn::Array;

pub(super) const WEIGHTS: &str = "modulation";

/// The drivers through a saturating function, which is nearly the identity over their usual range.
pub(super) fn bounded_drivers(z: Tensor) -> Tensor {
    (z * 0.5).tanh() * 2.0
}

/// The modulated edges, each with its effect.
pub(super) fn basis_terms(structure: &Structure) -> Vec<(&BasisTerm, usize)> {
    structure.basis_terms().filter(|(basis_term, _)| basis_term.kind == Kind::Modulation).collect()
}

/// Edges by drivers, in units of each effect's noise; nothing if there are no such edges.
pub(super) fn weights(structure: &Structure) -> Option<Array> {
    let basis_terms = basis_terms(structure);
    Some(Array::from_fn([1, basis_terms.len(), basis_terms.first()?.0.weights.len()], |[_, edge, driver]| {
        basis_terms[edge].0.weights[driver] / structure.equations[basis_terms[edge].1].variance.sqrt()
    }))
}

/// The reverse of [`weights`].
pub(super) fn write_back(weights: &Array, structure: &mut Structure) {
    let mut rows = weights.values.chunks(weights.shape[2]);
    for equation in &mut structure.equations {
        let (noise, basis_terms) = (equation.variance.sqrt(), equation.basis_terms.iter_mut());
        for (basis_term, row) in basis_terms.filter(|basis_term| basis_term.kind == Kind::Modulation).zip(&mut rows) {
            basis_term.weights = row.iter().map(|&weight| f64::from(weight) * noise).collect();
        }
    }
}

/// The effect of each edge.
pub(super) fn targets(structure: &Structure) -> Array {
    let basis_terms = basis_terms(structure);
    Array::from_fn([1, 1, basis_terms.len()], |[_, _, edge]| basis_terms[edge].1 as f64)
}
