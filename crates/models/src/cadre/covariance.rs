//! Second moments among the columns of a lagged design. For a large field, only those are kept that one equation
//! could need together, so that their number grows linearly with the variables.

use faer::{Mat, MatRef};
use hindcause_engine::linalg::dense::{
    add_lower_gram, add_product, columns_in_parallel, mirrored, moments, with_ridge,
};
use hindcause_engine::linalg::sequential::dot;
use hindcause_series::Constraints;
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
pub(super) struct Covariance<'a> {
    stored: Stored<'a>,
    /// The columns that count.
    width: usize,
    /// The second moments are those stored, less `aᵀ b`. Each has a column for each of the design.
    less: Option<[Mat<f64>; 2]>,
}

#[derive(Clone)]
enum Stored<'a> {
    Dense(Cow<'a, Mat<f64>>),
    Local(Local<'a>),
}

#[derive(Clone)]
struct Local<'a> {
    pairs: &'a Pairs,
    /// The lags of the blocks, from 0 on.
    depth: usize,
    /// For each variable: by partner, then its own lag, then the partner's.
    blocks: Cow<'a, [Vec<f64>]>,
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
            parts.for_each(|part| add_lower_gram(sums.as_mut(), Mat::as_ref(&part), scale));
            return Covariance::of_dense(with_ridge(mirrored(sums), ridge));
        };
        let (variables, depth) = (pairs.partners.len(), width / pairs.partners.len());
        let mut blocks =
            Vec::from_iter(pairs.partners.iter().map(|partners| vec![0.0; partners.len() * depth * depth]));
        for part in parts {
            let column = |variable: usize, lag: usize| part.col(lag * variables + variable);
            blocks.par_iter_mut().zip(&pairs.partners).enumerate().for_each(|(variable, (sums, partners))| {
                for (at, sum) in sums.iter_mut().enumerate() {
                    let other = column(partners[at / (depth * depth)], at % depth);
                    *sum += scale * dot(column(variable, at / depth % depth), other);
                }
            });
        }
        // Each variable is its own last partner.
        for sums in &mut blocks {
            sums.iter_mut().rev().step_by(depth + 1).take(depth).for_each(|variance| *variance += ridge);
        }
        Covariance { stored: Stored::Local(Local { pairs, depth, blocks: Cow::Owned(blocks) }), width, less: None }
    }

    fn of_dense(all: Mat<f64>) -> Self {
        Covariance { width: all.ncols(), stored: Stored::Dense(Cow::Owned(all)), less: None }
    }

    /// What is left of the first columns after a regression. `shared` has their second moments with the regressors,
    /// a row for each, and `slopes` their slopes, a column for each.
    pub fn given(&self, shared: &Mat<f64>, slopes: &Mat<f64>) -> Covariance<'_> {
        let stored = match &self.stored {
            Stored::Dense(all) => Stored::Dense(Cow::Borrowed(&**all)),
            Stored::Local(local) => Stored::Local(Local { blocks: Cow::Borrowed(&local.blocks), ..*local }),
        };
        let less = (shared.ncols() > 0).then(|| [shared.transpose().to_owned(), slopes.clone()]);
        Covariance { stored, width: shared.nrows(), less }
    }

    /// The same, for a search, which reads all of a dense one many times.
    pub fn worked_out(self) -> Self {
        let (Stored::Dense(all), Some([a, b])) = (&self.stored, &self.less) else { return self };
        let mut left = Mat::zeros(self.width, self.width);
        columns_in_parallel(&mut left).for_each(|(at, own)| own.copy_from_slice(&all.col_as_slice(at)[..self.width]));
        add_product(left.as_mut(), a.transpose(), b.as_ref(), -1.0);
        Covariance::of_dense(left)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// A matrix that starts with all of them, if one is at hand.
    pub fn whole(&self) -> Option<&Mat<f64>> {
        if let (Stored::Dense(all), None) = (&self.stored, &self.less) { Some(all) } else { None }
    }

    /// Among some columns, all from one neighbourhood.
    pub fn among(&self, columns: &[usize]) -> Mat<f64> {
        let size = columns.len();
        let mut among = match &self.stored {
            Stored::Dense(all) => Mat::from_fn(size, size, |i, j| all[(columns[i], columns[j])]),
            Stored::Local(local) => local.among(columns),
        };
        if let Some(factors) = &self.less {
            let [a, b] = factors.each_ref().map(|all| Mat::from_fn(all.nrows(), size, |k, at| all[(k, columns[at])]));
            add_product(among.as_mut(), a.transpose(), b.as_ref(), -1.0);
        }
        among
    }

    /// A matrix that covers these columns, and where each is in it. This saves copying most of a dense one.
    pub fn covering(&self, columns: Vec<usize>) -> (Cow<'_, Mat<f64>>, Vec<usize>) {
        match self.whole() {
            Some(all) => (Cow::Borrowed(all), columns),
            None => (Cow::Owned(self.among(&columns)), (0..columns.len()).collect()),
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
        let own = || dot(causes.col(cause), effects.col(effect)) / effects.nrows() as f64;
        (cause, effect, all.as_ref().map_or_else(own, |all| all[(cause, effect)]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use hindcause_engine::base::random::Rng;
    use hindcause_series::{Geography, Knowledge};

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
