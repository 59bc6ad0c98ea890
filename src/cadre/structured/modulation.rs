//! Edge weights that the drivers move. Unlike other bends these depend on the draw of the drivers, so their effects are
//! subtracted inside the networks' loss, and their weights are trained with it.

use crate::cadre::structure::{Bend, Kind, Structure};
use crate::graph::Tensor;
use crate::nn::Array;

pub(super) const WEIGHTS: &str = "modulation";

/// Nearly the drivers themselves over their usual range, but bounded.
pub(super) fn levers(z: Tensor) -> Tensor {
    (z * 0.5).tanh() * 2.0
}

/// The modulated edges, each with its effect.
pub(super) fn bends(structure: &Structure) -> Vec<(&Bend, usize)> {
    structure.bends().filter(|(bend, _)| bend.kind == Kind::Modulation).collect()
}

/// Edges by drivers, in units of each effect's noise; nothing if there are no such edges.
pub(super) fn weights(structure: &Structure) -> Option<Array> {
    let bends = bends(structure);
    Some(Array::from_fn([1, bends.len(), bends.first()?.0.weights.len()], |[_, edge, driver]| {
        bends[edge].0.weights[driver] / structure.equations[bends[edge].1].variance.sqrt()
    }))
}

/// The reverse of [`weights`].
pub(super) fn write_back(weights: &Array, structure: &mut Structure) {
    let mut rows = weights.values.chunks(weights.shape[2]);
    for equation in &mut structure.equations {
        let (noise, bends) = (equation.variance.sqrt(), equation.bends.iter_mut());
        for (bend, row) in bends.filter(|bend| bend.kind == Kind::Modulation).zip(&mut rows) {
            bend.weights = row.iter().map(|&weight| f64::from(weight) * noise).collect();
        }
    }
}

/// The effect of each edge.
pub(super) fn targets(structure: &Structure) -> Array {
    let bends = bends(structure);
    Array::from_fn([1, 1, bends.len()], |[_, _, edge]| bends[edge].1 as f64)
}
