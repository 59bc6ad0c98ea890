//! Tables of two layers with known structure, for SLCD.

use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{CausalGraph, Edge, Series, StructuralMatrix};

/// The paper's Table 1: each dependent's weights on the roots.
const PAPER: [&[&[f64]]; 5] = [
    &[&[2.0], &[0.4]],
    &[&[0.3, 0.0], &[1.0, 2.0]],
    &[&[1.0, 3.0], &[0.0, 2.0], &[2.0, 1.0]],
    &[&[1.0, 0.0, 0.3], &[2.0, 3.0, 0.0], &[0.0, 2.0, 0.5]],
    &[&[1.0, 0.0, 0.5], &[0.0, 1.0, 2.0], &[1.0, 0.0, 3.0], &[0.0, 1.0, 1.0]],
];

/// Independent roots, and columns that are combinations of them. As in the paper, every third root is normal with
/// variance 4, the others are uniform on ±2.5, and the names start at `x1`.
#[derive(Clone, Debug)]
pub struct TwoLayers {
    /// The rows. The roots' columns come first.
    pub data: Series,
    /// The true structural matrix.
    pub matrix: StructuralMatrix,
    /// Its edges.
    pub graph: CausalGraph,
}

impl TwoLayers {
    /// The rows of each of the paper's data sets.
    pub const PAPER_ROWS: usize = 1000;

    /// Data set 1 to 5 of the paper's Table 1.
    pub fn paper(number: usize, rows: usize, seed: u64) -> Result<TwoLayers> {
        let weights = PAPER
            .get(number.wrapping_sub(1))
            .ok_or_else(|| Error::Input(format!("Table 1 has data sets 1 to 5, not {number}")))?;
        let terms = |row: &&[f64]| row.iter().copied().enumerate().filter(|term| term.1 != 0.0).collect();
        TwoLayers::draw(weights[0].len(), weights.iter().map(terms).collect(), rows, 0.0, &mut Rng::new(seed))
    }

    /// Two fifths of the columns are roots, and each of the others has two or three parents. `noise` is added to those, as a
    /// share of their deviation.
    pub fn random(columns: usize, rows: usize, noise: f64, seed: u64) -> Result<TwoLayers> {
        Error::require((8..=5000).contains(&columns), || "a random table has from 8 to 5000 columns".into())?;
        let (roots, rng) = (2 * columns / 5, &mut Rng::new(seed));
        let dependent = |_| {
            let parents = rng.permutation(roots).into_iter().take(2 + rng.below(2));
            parents.map(|root| (root, rng.uniform(0.5, 2.0) * [1.0, -1.0][rng.below(2)])).collect()
        };
        let dependents = (roots..columns).map(dependent).collect();
        TwoLayers::draw(roots, dependents, rows, noise, rng)
    }

    fn draw(
        roots: usize,
        dependents: Vec<Vec<(usize, f64)>>,
        rows: usize,
        noise: f64,
        rng: &mut Rng,
    ) -> Result<TwoLayers> {
        let terms: Vec<_> = (0..roots).map(|root| vec![(root, 1.0)]).chain(dependents).collect();
        Error::require(rows > 0 && rows.saturating_mul(terms.len()) <= super::MAX_CELLS, || {
            format!("a table has from 1 row to {} values", super::MAX_CELLS)
        })?;
        let is_normal = |root: usize| root % 3 == 2;
        let root_sd = |root: usize| if is_normal(root) { 2.0 } else { 5.0 / 12f64.sqrt() };
        let signal_sd = Vec::from_iter(
            terms
                .iter()
                .map(|terms| terms.iter().map(|&(root, weight)| (weight * root_sd(root)).powi(2)).sum::<f64>().sqrt()),
        );
        let mut values = Vec::with_capacity(rows * terms.len());
        for _ in 0..rows {
            let sources = Vec::from_iter(
                (0..roots).map(|root| if is_normal(root) { 2.0 * rng.normal() } else { rng.uniform(-2.5, 2.5) }),
            );
            let combined = |(terms, sd): (&Vec<(usize, f64)>, &f64)| {
                terms.iter().map(|&(root, weight)| weight * sources[root]).sum::<f64>() + noise * sd * rng.normal()
            };
            values.extend(sources.iter().copied().chain(terms.iter().zip(&signal_sd).skip(roots).map(combined)));
        }

        let (names, mut edges) = (Vec::from_iter((1..=terms.len()).map(|number| format!("x{number}"))), Vec::new());
        for (effect, terms) in terms.iter().enumerate().skip(roots) {
            let sd = signal_sd[effect] * noise.hypot(1.0);
            edges.extend(terms.iter().map(|&(cause, weight)| Edge {
                cause,
                effect,
                lag: 0,
                weight,
                standardised_weight: weight * root_sd(cause) / sd,
                oriented: true,
            }));
        }
        Ok(TwoLayers {
            data: Series::new(names.clone(), values)?,
            graph: CausalGraph::new(names.clone(), edges),
            matrix: StructuralMatrix { names, rows: terms },
        })
    }
}
