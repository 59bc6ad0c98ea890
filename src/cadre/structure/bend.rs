//! What an edge can be beyond a constant weight.
//!
//! Each kind is a layer of fixed hidden units with free output weights. An equation is therefore linear in all its
//! weights, and a search can fit it exactly, thousands of times, where a network would need gradient descent.

use crate::data::Standardised;
use faer::{Col, Mat, MatRef};
use std::f64::consts::PI;

/// Where a curve can turn, in standard deviations of its parent, and how softly.
const KNOTS: [f64; 9] = [-2.8, -2.0, -1.3, -0.6, 0.0, 0.6, 1.3, 2.0, 2.8];
const SOFTNESS: f64 = 0.15;
/// A drifting weight is a sum of cosines with up to this many half periods over the series.
const HALF_PERIODS: usize = 8;

/// All that an equation can depend on.
#[derive(Clone, Copy)]
pub(in crate::cadre) struct Scene<'a> {
    pub data: &'a Standardised,
    /// Steps by drivers, each squashed so that no weight runs away with it.
    pub levers: MatRef<'a, f64>,
}

impl<'a> Scene<'a> {
    pub fn without_drivers(data: &'a Standardised) -> Self {
        Scene { data, levers: data.values.subcols(0, 0) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::cadre) enum Kind {
    /// The weight depends on the parent itself,
    Curve,
    /// on this other parent,
    Product(usize),
    /// on time,
    Drift,
    /// or on the drivers.
    Modulation,
}

impl Kind {
    /// The parents that a bend of `parent` involves. They are the same unless it is a product.
    pub fn parents(self, parent: usize) -> [usize; 2] {
        [parent, if let Kind::Product(other) = self { other } else { parent }]
    }

    /// Its hidden units.
    pub fn width(self, latents: usize) -> usize {
        match self {
            Kind::Curve => KNOTS.len(),
            Kind::Product(_) => 1,
            Kind::Drift => HALF_PERIODS,
            Kind::Modulation => latents,
        }
    }

    /// The hidden units, as steps by units.
    pub fn units(self, parent: usize, scene: Scene, steps: &[usize]) -> Mat<f64> {
        let x: Vec<f64> = scene.data.lagged(parent, steps).collect();
        if self == Kind::Curve {
            return Mat::from_fn(x.len(), KNOTS.len(), |row, knot| soft_distance(x[row] - KNOTS[knot]));
        }
        let mut units = self.slopes(parent, scene, steps);
        for unit in 0..units.ncols() {
            units.col_as_slice_mut(unit).iter_mut().zip(&x).for_each(|(slope, x)| *slope *= x);
        }
        units
    }

    /// Their derivatives in the parent.
    fn slopes(self, parent: usize, scene: Scene, steps: &[usize]) -> Mat<f64> {
        let (rows, width) = (steps.len(), self.width(scene.levers.ncols()));
        let values = |column: usize| Vec::from_iter(scene.data.lagged(column, steps));
        match self {
            Kind::Curve => {
                let x = values(parent);
                Mat::from_fn(rows, width, |row, knot| (x[row] - KNOTS[knot]) / soft_distance(x[row] - KNOTS[knot]))
            }
            Kind::Product(other) => MatRef::from_column_major_slice(&values(other), rows, 1).to_owned(),
            Kind::Modulation => Mat::from_fn(rows, width, |row, driver| scene.levers[(steps[row], driver)]),
            Kind::Drift => {
                let mut waves = Mat::zeros(rows, width);
                for (row, &step) in steps.iter().enumerate() {
                    let first = (PI * scene.data.clock[step]).cos();
                    let (mut before, mut wave) = (1.0, first);
                    for unit in 0..width {
                        waves[(row, unit)] = wave;
                        (before, wave) = (wave, 2.0 * first * wave - before);
                    }
                }
                waves
            }
        }
    }
}

fn soft_distance(offset: f64) -> f64 {
    (offset * offset + SOFTNESS).sqrt()
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Bend {
    /// A column of the design.
    pub parent: usize,
    pub kind: Kind,
    /// One for each hidden unit.
    pub weights: Vec<f64>,
}

impl Bend {
    pub fn effects(&self, scene: Scene, steps: &[usize]) -> Col<f64> {
        self.weighted(self.kind.units(self.parent, scene, steps))
    }

    /// The derivatives of its effects in one of the parents that it involves.
    pub fn slopes(&self, parent: usize, scene: Scene, steps: &[usize]) -> Col<f64> {
        let kind = if parent == self.parent { self.kind } else { Kind::Product(self.parent) };
        self.weighted(kind.slopes(parent, scene, steps))
    }

    fn weighted(&self, units: Mat<f64>) -> Col<f64> {
        &units * faer::ColRef::from_slice(&self.weights[..units.ncols()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Rng;
    use approx::assert_abs_diff_eq;

    #[test]
    fn slopes_are_the_derivatives_of_effects() {
        let (mut rng, steps) = (Rng::new(0), [0, 3, 7]);
        let [values, levers] = [(); 2].map(|()| Mat::from_fn(8, 2, |_, _| rng.normal()));
        for (kind, moved) in [(Kind::Curve, 0), (Kind::Drift, 0), (Kind::Modulation, 0), (Kind::Product(1), 1)] {
            let bend = Bend { parent: 0, kind, weights: (0..kind.width(2)).map(|_| rng.normal()).collect() };
            let [low, middle, high] = [-1e-5, 0.0, 1e-5].map(|shift| {
                Standardised::from_matrix(
                    Mat::from_fn(8, 2, |t, i| values[(t, i)] + shift * f64::from(i == moved)),
                    &[],
                )
            });
            let scene = |data| Scene { data, levers: levers.as_ref() };
            let change = bend.effects(scene(&high), &steps) - bend.effects(scene(&low), &steps);
            for (slope, change) in bend.slopes(moved, scene(&middle), &steps).iter().zip(change.iter()) {
                assert_abs_diff_eq!(*slope, change / 2e-5, epsilon = 1e-6);
            }
        }
    }
}
