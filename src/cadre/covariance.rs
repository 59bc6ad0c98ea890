//! Second moments among the columns of a lagged design. For a large field, only those are kept that one equation
//! could need together, so that their number grows linearly with the variables.

use crate::data::Constraints;
use crate::linalg::dense::{moments, with_ridge};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;
use std::borrow::Cow;

/// The pairs of variables that lie in one neighbourhood.
pub(super) struct Pairs {
    /// For each variable, its partners up to itself, in rising order.
    partners: Vec<Vec<usize>>,
}

impl Pairs {
    /// Nothing if there are more than `most`.
    pub fn new(constraints: &Constraints, most: usize) -> Option<Pairs> {
        let (mut seen, mut total) = (vec![usize::MAX; constraints.variables()], 0);
        let partners = constraints.dependants().into_iter().enumerate().map(|(variable, effects)| {
            let shared = effects.into_iter().flat_map(|effect| constraints.neighbours(effect));
            let is_new =
                |&other: &usize| other <= variable && std::mem::replace(&mut seen[other], variable) != variable;
            let mut partners = Vec::from_iter(shared.filter(is_new));
            partners.sort_unstable();
            total += partners.len();
            (total <= most).then_some(partners)
        });
        Some(Pairs { partners: partners.collect::<Option<_>>()? })
    }

    pub fn count(&self) -> usize {
        self.partners.iter().map(Vec::len).sum()
    }
}

#[derive(Clone)]
pub(super) enum Covariance<'a> {
    Dense(Mat<f64>),
    Local(Local<'a>),
}

#[derive(Clone)]
pub(super) struct Local<'a> {
    pairs: &'a Pairs,
    /// The columns that count, and the lags of the blocks from 0 on.
    width: usize,
    depth: usize,
    /// For each variable: by partner, then its own lag, then the partner's.
    blocks: Cow<'a, [Vec<f64>]>,
    /// The second moments are those of the blocks, less `aᵀ b`. Each has a column for each of the design.
    less: Option<[Mat<f64>; 2]>,
}

impl<'a> Covariance<'a> {
    /// Of the rows in all these parts of a design, `rows` in all, with `ridge` on the diagonal.
    pub fn new<'m>(
        pairs: Option<&'a Pairs>,
        parts: impl Iterator<Item = Cow<'m, Mat<f64>>>,
        [rows, width]: [usize; 2],
        ridge: f64,
    ) -> Self {
        let scale = 1.0 / rows as f64;
        let Some(pairs) = pairs else {
            let mut sums = Mat::zeros(width, width);
            parts.for_each(|part| matmul(&mut sums, Accum::Add, part.transpose(), &*part, scale, Par::Seq));
            return Covariance::Dense(with_ridge(sums, ridge));
        };
        let (variables, depth) = (pairs.partners.len(), width / pairs.partners.len());
        let mut blocks =
            Vec::from_iter(pairs.partners.iter().map(|partners| vec![0.0; partners.len() * depth * depth]));
        for part in parts {
            let column = |variable: usize, lag: usize| part.col(lag * variables + variable);
            blocks.par_iter_mut().zip(&pairs.partners).enumerate().for_each(|(variable, (sums, partners))| {
                for (at, sum) in sums.iter_mut().enumerate() {
                    let other = column(partners[at / (depth * depth)], at % depth);
                    *sum += scale * (column(variable, at / depth % depth).transpose() * other);
                }
            });
        }
        // Each variable is its own last partner.
        for sums in &mut blocks {
            sums.iter_mut().rev().step_by(depth + 1).take(depth).for_each(|variance| *variance += ridge);
        }
        Covariance::Local(Local { pairs, width, depth, blocks: Cow::Owned(blocks), less: None })
    }

    /// What is left of the first columns after a regression. `shared` has their second moments with the regressors,
    /// a row for each, and `slopes` their slopes, a column for each.
    pub fn given(&self, shared: &Mat<f64>, slopes: &Mat<f64>) -> Covariance<'_> {
        match self {
            Covariance::Dense(all) => {
                Covariance::Dense(all.submatrix(0, 0, shared.nrows(), shared.nrows()) - shared * slopes)
            }
            Covariance::Local(local) => Covariance::Local(Local {
                width: shared.nrows(),
                blocks: Cow::Borrowed(&local.blocks),
                less: (shared.ncols() > 0).then(|| [shared.transpose().to_owned(), slopes.clone()]),
                ..*local
            }),
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        match self {
            Covariance::Dense(all) => all.ncols(),
            Covariance::Local(local) => local.width,
        }
    }

    /// Among some columns, all from one neighbourhood.
    pub fn among(&self, columns: &[usize]) -> Mat<f64> {
        match self {
            Covariance::Dense(all) => Mat::from_fn(columns.len(), columns.len(), |i, j| all[(columns[i], columns[j])]),
            Covariance::Local(local) => local.among(columns),
        }
    }

    /// A matrix that covers these columns, and where each is in it. This saves copying most of a dense one.
    pub fn covering(&self, columns: Vec<usize>) -> (Cow<'_, Mat<f64>>, Vec<usize>) {
        match self {
            Covariance::Dense(all) => (Cow::Borrowed(all), columns),
            Covariance::Local(local) => (Cow::Owned(local.among(&columns)), (0..columns.len()).collect()),
        }
    }
}

impl Local<'_> {
    fn among(&self, columns: &[usize]) -> Mat<f64> {
        let (variables, depth, size) = (self.pairs.partners.len(), self.depth, columns.len());
        let mut sorted =
            Vec::from_iter(columns.iter().zip(0..).map(|(column, at)| (column % variables, column / variables, at)));
        sorted.sort_unstable();
        let mut among = Mat::zeros(size, size);
        for (count, &(variable, lag, i)) in sorted.iter().enumerate() {
            let (partners, blocks, mut partner) = (&self.pairs.partners[variable], &self.blocks[variable], 0);
            for &(other, other_lag, j) in &sorted[..=count] {
                while partners[partner] != other {
                    partner += 1;
                }
                let value = blocks[(partner * depth + lag) * depth + other_lag];
                (among[(i, j)], among[(j, i)]) = (value, value);
            }
        }
        if let Some(factors) = &self.less {
            let [a, b] = factors.each_ref().map(|all| Mat::from_fn(all.nrows(), size, |k, at| all[(k, columns[at])]));
            matmul(&mut among, Accum::Add, a.transpose(), b, -1.0, Par::Seq);
        }
        among
    }
}

/// The second moment of each effect with each of its neighbours among `causes`, as the cause, the effect and the value.
pub(super) fn with_neighbours<'a>(
    constraints: &'a Constraints,
    causes: MatRef<'a, f64>,
    effects: MatRef<'a, f64>,
) -> impl Iterator<Item = (usize, usize, f64)> {
    let all = constraints.reach().is_none().then(|| moments(causes, effects));
    let pairs =
        (0..effects.ncols()).flat_map(|effect| constraints.neighbours(effect).map(move |cause| (cause, effect)));
    pairs.map(move |(cause, effect)| {
        let own = || causes.col(cause).transpose() * effects.col(effect) / effects.nrows() as f64;
        (cause, effect, all.as_ref().map_or_else(own, |all| all[(cause, effect)]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Rng;
    use crate::data::{Geography, Knowledge};

    #[test]
    fn local_moments_equal_dense_ones() {
        let (rng, names) = (&mut Rng::new(0), Vec::from_iter((0..12).map(|at| format!("lat0_lon{}", at * 5 % 12))));
        let knowledge = Knowledge { max_distance: Some(230.0), ..Default::default() };
        let constraints = Constraints::new(&knowledge, &names, Geography::from_names(&names).as_ref()).unwrap();
        let (design, shared) = (Mat::from_fn(40, 36, |_, _| rng.normal()), Mat::from_fn(24, 2, |_, _| rng.normal()));
        let pairs = Pairs::new(&constraints, 50).unwrap();
        assert!(pairs.count() == 12 + 11 + 10 + 9 + 8 && Pairs::new(&constraints, 49).is_none());

        let parts = || [0, 20].into_iter().map(|start| Cow::Owned(design.subrows(start, 20).to_owned()));
        let both = [Some(&pairs), None].map(|pairs| Covariance::new(pairs, parts(), [40, 36], 0.5));
        for effect in 0..12 {
            let columns = Vec::from_iter(constraints.neighbours(effect).flat_map(|cause| [12 + cause, cause]));
            let [local, dense] =
                both.each_ref().map(|all| all.given(&shared, &shared.transpose().to_owned()).among(&columns));
            assert!((local - dense).norm_max() < 1e-12);
        }
    }
}
