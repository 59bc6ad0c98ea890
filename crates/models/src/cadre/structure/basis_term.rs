//! Basis expansions, which make an edge nonlinear or varying: a spline, an interaction, a drift in time, or modulation
//! by the drivers.
//!
//! Each kind has fixed basis functions, called its hidden units, with free weights. An equation is therefore linear in
//! all its weights, and a search can fit it exactly, thousands of times, where a network would need gradient descent.

use faer::{Mat, MatRef};
use hindcause_series::Standardised;
use std::f64::consts::PI;

/// The knots of the spline, in standard deviations of its parent. `SOFTNESS` rounds off the corner at each.
const KNOTS: [f64; 9] = [-2.8, -2.0, -1.3, -0.6, 0.0, 0.6, 1.3, 2.0, 2.8];
const SOFTNESS: f64 = 0.15;
/// A drifting weight is a sum of cosines with up to this many half periods over the series.
const HALF_PERIODS: usize = 8;

/// All that an equation can depend on.
#[derive(Clone, Copy)]
pub(in crate::cadre) struct Scene<'a> {
    pub data: &'a Standardised,
    /// The drivers, as steps by drivers. They are bounded, so that an extreme value cannot give an extreme weight.
    pub bounded_drivers: MatRef<'a, f64>,
}

impl<'a> Scene<'a> {
    pub fn without_drivers(data: &'a Standardised) -> Self {
        Scene { data, bounded_drivers: data.values.subcols(0, 0) }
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
    /// The parents that a basis term of `parent` involves. They are the same unless it is a product.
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
        let mut units = Mat::zeros(steps.len(), self.width(scene.bounded_drivers.ncols()));
        self.each_unit(parent, scene, steps, |row, unit, [value, _]| units[(row, unit)] = value);
        units
    }

    /// Gives each hidden unit's value at each of the steps, and its derivative in the parent.
    #[inline(always)]
    fn each_unit(self, parent: usize, scene: Scene, steps: &[usize], mut visit: impl FnMut(usize, usize, [f64; 2])) {
        let rows = scene.data.lagged(parent, steps).enumerate();
        match self {
            Kind::Curve => rows.for_each(|(row, x)| {
                let offsets = KNOTS.map(|knot| x - knot);
                for (unit, (offset, distance)) in offsets.into_iter().zip(offsets.map(soft_distance)).enumerate() {
                    visit(row, unit, [distance, offset / distance]);
                }
            }),
            Kind::Product(other) => rows
                .zip(scene.data.lagged(other, steps))
                .for_each(|((row, x), other)| visit(row, 0, [other * x, other])),
            Kind::Modulation => rows.for_each(|(row, x)| {
                for (driver, &bounded_driver) in scene.bounded_drivers.row(steps[row]).iter().enumerate() {
                    visit(row, driver, [bounded_driver * x, bounded_driver]);
                }
            }),
            Kind::Drift => rows.for_each(|(row, x)| {
                let first = (PI * scene.data.clock[steps[row]]).cos();
                let (mut before, mut wave) = (1.0, first);
                for unit in 0..HALF_PERIODS {
                    visit(row, unit, [wave * x, wave]);
                    (before, wave) = (wave, 2.0 * first * wave - before);
                }
            }),
        }
    }
}

fn soft_distance(offset: f64) -> f64 {
    (offset * offset + SOFTNESS).sqrt()
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct BasisTerm {
    /// A column of the design.
    pub parent: usize,
    pub kind: Kind,
    /// One for each hidden unit.
    pub weights: Vec<f64>,
}

impl BasisTerm {
    /// Adds a multiple of its effect at each step.
    pub fn add_effects(&self, scale: f64, scene: Scene, steps: &[usize], sums: &mut [f64]) {
        let add = |row: usize, unit: usize, [value, _]: [f64; 2]| sums[row] += scale * self.weights[unit] * value;
        self.kind.each_unit(self.parent, scene, steps, add);
    }

    /// Adds the derivatives of its effects in one of the parents that it involves.
    pub fn add_slopes(&self, parent: usize, scene: Scene, steps: &[usize], sums: &mut [f64]) {
        let kind = if parent == self.parent { self.kind } else { Kind::Product(self.parent) };
        kind.each_unit(parent, scene, steps, |row, unit, [_, slope]| sums[row] += self.weights[unit] * slope);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use approx::assert_abs_diff_eq;
    use hindcause_engine::base::random::Rng;

    #[test]
    fn slopes_are_the_derivatives_of_effects() {
        let (mut rng, steps) = (Rng::new(0), [0, 3, 7]);
        let [values, bounded_drivers] = [(); 2].map(|()| Mat::from_fn(8, 2, |_, _| rng.normal()));
        for (kind, moved) in [(Kind::Curve, 0), (Kind::Drift, 0), (Kind::Modulation, 0), (Kind::Product(1), 1)] {
            let basis_term = BasisTerm { parent: 0, kind, weights: (0..kind.width(2)).map(|_| rng.normal()).collect() };
            let [low, middle, high] = [-1e-5, 0.0, 1e-5].map(|shift| {
                Standardised::from_matrix(
                    Mat::from_fn(8, 2, |t, i| values[(t, i)] + shift * f64::from(i == moved)),
                    &[],
                )
            });
            let scene = |data| Scene { data, bounded_drivers: bounded_drivers.as_ref() };
            let (mut change, mut slopes) = ([0.0; 3], [0.0; 3]);
            basis_term.add_effects(5e4, scene(&high), &steps, &mut change);
            basis_term.add_effects(-5e4, scene(&low), &steps, &mut change);
            basis_term.add_slopes(moved, scene(&middle), &steps, &mut slopes);
            assert_abs_diff_eq!(slopes[..], change[..], epsilon = 1e-6);
        }
    }
}
