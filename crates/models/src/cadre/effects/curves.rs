//! Nonlinear edges as curves.

use crate::cadre::estimate::Form;
use crate::cadre::model::Model;
use crate::cadre::structure::{BasisTerm, Kind, Scene};
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_series::{Edge, Series, Standardised};

const POINTS: usize = 41;
/// A curve leaves out this share of the cause's values at either end.
const TAIL: f64 = 0.005;

/// What an edge adds to its effect at each value of its cause, where the other parents are at their means. Both are in
/// the data's units, and without trends and cycles.
#[derive(Clone, Debug)]
pub struct EdgeCurve {
    /// An edge of [`Model::graph`].
    pub edge: Edge,
    /// Values of the cause, over the range of the data.
    pub causes: Vec<f64>,
    /// The change of the effect at each, from where the cause is at its mean.
    pub effects: Vec<f64>,
    /// If the edge interacts with others: the strongest of those, and the changes where its cause is one standard
    /// deviation below its mean and above it.
    pub interaction: Option<(Edge, [Vec<f64>; 2])>,
    /// How far the curves depart from one straight line, in standard deviations of the effect.
    pub nonlinearity: f64,
}

impl Model {
    /// The edges whose weights depend on the effect's parents, over the range of `series`. The most nonlinear comes
    /// first. The paper estimator has no such curves.
    pub fn curves(&self, series: &Series) -> Result<Vec<EdgeCurve>> {
        let Form::Structured(structure) = &self.form else { return Ok(Vec::new()) };
        let nonlinear = self.graph().edges.iter().filter(|edge| self.variation(edge).parents);
        let nonlinear = Vec::from_iter(nonlinear.filter_map(|edge| Some((self.link(edge)?, *edge))));
        if nonlinear.is_empty() {
            return Ok(Vec::new());
        }
        let (data, steps) = (self.standardise(series)?.0, Vec::from_iter(0..POINTS));
        let edges = std::collections::HashMap::<_, _>::from_iter(nonlinear.iter().copied());
        let in_units = |variable: usize, value: f64| {
            let column = &self.columns[variable];
            let scaled = column.mean + column.sd * value;
            self.adjustment.transforms.get(&column.name).map_or(scaled, |transform| transform.inverse(scaled))
        };
        let curve = |&((parent, effect), edge): &((usize, usize), Edge)| {
            let (cause, equation) = (parent % data.variables(), &structure.equations[effect]);
            let mut values = data.values.col_as_slice(cause).to_vec();
            let outer = (TAIL * values.len() as f64) as usize;
            let [low, high] =
                [outer, values.len() - 1 - outer].map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
            let grid = Mat::from_fn(POINTS, 1, |at, _| low + (high - low) * at as f64 / (POINTS - 1) as f64);
            let (grid, mean) =
                (Standardised::from_matrix(grid, &[]), Standardised::from_matrix(Mat::zeros(POINTS, 1), &[]));
            let xs = grid.values.col_as_slice(0);
            let mut rises = Vec::from_iter(xs.iter().map(|x| equation.weight(parent) * x));
            for basis_term in equation.basis_terms_of(parent).filter(|basis_term| basis_term.kind == Kind::Curve) {
                let basis_term = BasisTerm { parent: 0, ..basis_term.clone() };
                basis_term.add_effects(1.0, Scene::without_drivers(&grid), &steps, &mut rises);
                basis_term.add_effects(-1.0, Scene::without_drivers(&mean), &steps, &mut rises);
            }
            let products = equation.basis_terms_of(parent).filter_map(|basis_term| {
                let other = basis_term.kind.parents(basis_term.parent).into_iter().find(|&other| other != parent)?;
                Some((*edges.get(&(other, effect))?, basis_term.weights[0]))
            });
            let product = products.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let effects = |slope: f64| {
                let change = |(rise, x): (&f64, &f64)| in_units(effect, rise + slope * x) - in_units(effect, 0.0);
                Vec::from_iter(rises.iter().zip(xs).map(change))
            };
            let off_chord =
                |at: usize| rises[at] - rises[0] - (rises[POINTS - 1] - rises[0]) * at as f64 / (POINTS - 1) as f64;
            EdgeCurve {
                edge,
                causes: xs.iter().map(|&x| in_units(cause, x)).collect(),
                effects: effects(0.0),
                interaction: product.map(|(other, weight)| (other, [effects(-weight), effects(weight)])),
                nonlinearity: (0..POINTS).map(|at| off_chord(at).abs()).fold(0.0, f64::max)
                    + product.map_or(0.0, |(_, weight)| weight.abs() * high.max(-low)),
            }
        };
        let mut curves = Vec::from_iter(nonlinear.iter().map(curve));
        curves.sort_by(|a, b| b.nonlinearity.total_cmp(&a.nonlinearity));
        Ok(curves)
    }
}
