//! Each cell's evidence about the weights of its four neighbours, under weather that neighbours share.
//!
//! A cell's noise is regressed on that of the adjoining cells that come earlier in the grid (Vecchia's approximation).
//! What is left is nearly independent between cells. The same filter, applied to both sides of each equation, turns
//! least squares into generalised least squares, at a cost that is linear in the cells.

use super::constants::{NOISE_FLOOR, OWN_LAGS, PERIODS, UNSHARED_WEATHER};
use super::mesh::{Cell, Mesh};
use super::sample::{Sample, Time};
use faer::{Mat, MatRef, Scale};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{add_product, moments, regress, solve, whitener, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The normal equations of the four weights, with their right side as the last column. They are sums over the rows of
/// one period, divided by the rows of all.
pub(super) type Normal = [[f64; 5]; 4];

/// About so many values are worked on at a time, so that memory does not grow with the cells.
const PART_VALUES: usize = 1 << 18;
/// But a part has at least so many cells, since it also needs the row of the grid before its own.
const PART_CELLS: usize = 64;

/// One cell's regression, less what its own past and the drivers explain, and in units of its noise.
struct Partial {
    /// The neighbours a step before, and then the cell.
    terms: Mat<f64>,
    /// What the neighbours leave of the cell.
    noise: Mat<f64>,
    /// An orthonormal basis of the cell's own past, given the drivers.
    own_past: Mat<f64>,
    /// For each period, its part in the moments of that basis with the terms. These add up to zero.
    own_scores: Vec<Mat<f64>>,
}

fn period(all: &Mat<f64>, period: usize) -> MatRef<'_, f64> {
    let [start, end] = [period, period + 1].map(|period| period * all.nrows() / PERIODS);
    all.subrows(start, end - start)
}

/// One period's part in the second moments of `a` with `b`.
fn period_moments(a: &Mat<f64>, b: &Mat<f64>, at: usize) -> Mat<f64> {
    let mut sums = Mat::zeros(a.ncols(), b.ncols());
    add_product(sums.as_mut(), period(a, at).transpose(), period(b, at), 1.0 / a.nrows() as f64);
    sums
}

/// What a regression on `features` leaves of `targets`.
fn left_by(features: MatRef<f64>, targets: MatRef<f64>) -> Result<Mat<f64>> {
    let mut left = targets.to_owned();
    add_product(left.as_mut(), features, regress(features, targets, NOISE_FLOOR)?.as_ref(), -1.0);
    Ok(left)
}

impl Partial {
    fn new(cell: &Cell, sample: &Sample, time: Time) -> Result<Partial> {
        let (latents, lags) = (sample.drivers.ncols(), sample.lags.min(OWN_LAGS));
        let own = (1..=lags).map(|lag| Some(sample.column(cell.variable, lag)));
        let columns = Vec::from_iter(own.chain(cell.causes.map(|cause| Some(sample.column(cause?, 1)))));
        let (design, rows) = sample.design(time, &columns, cell.variable);
        let left = left_by(design.subcols(0, latents), design.get(.., latents..))?;
        let (past, terms) = left.split_at_col(lags);
        let own_past = past.times(whitener(with_ridge(moments(past, past), NOISE_FLOOR).as_ref())?.transpose());
        let terms = left_by(past, terms)?;
        let noise = left_by(terms.subcols(0, 4), terms.subcols(4, 1))?;
        let scale = Scale((noise.squared_norm_l2() / rows as f64 + NOISE_FLOOR).sqrt().recip());
        let terms = terms * scale;
        let own_scores = (0..PERIODS).map(|at| period_moments(&own_past, &terms, at)).collect();
        Ok(Partial { terms, noise: noise * scale, own_past, own_scores })
    }
}

/// The normal equations of a cell in each period, given the cells that come before it.
fn evidence(own: &Partial, earlier: &[&Partial]) -> Result<[Normal; PERIODS]> {
    let rows = own.noise.nrows();
    let others = Mat::from_fn(rows, earlier.len(), |row, at| earlier[at].noise[(row, 0)]);
    // The ridge grows as rows get scarce.
    let ridge = UNSHARED_WEATHER + earlier.len() as f64 / rows as f64;
    let shared = moments(others.as_ref(), own.noise.as_ref());
    let slopes = solve(with_ridge(moments(others.as_ref(), others.as_ref()), ridge).as_ref(), shared.as_ref())?;
    let variance = (&own.noise - others.times(&slopes)).squared_norm_l2() / rows as f64
        + UNSHARED_WEATHER * (1.0 + slopes.squared_norm_l2());
    let members =
        [(own, 1.0)].into_iter().chain(earlier.iter().zip(slopes.col_as_slice(0)).map(|(own, slope)| (*own, -slope)));
    let members = Vec::from_iter(members.map(|(member, weight)| (member, weight / variance.sqrt())));

    let mut filtered = Mat::zeros(rows, 5);
    for &(member, weight) in &members {
        faer::zip!(&mut filtered, &member.terms).for_each(|faer::unzip!(sum, value)| *sum += weight * value);
    }
    // Leaving out a period also changes what each member's own past explains. That is added to first order, or the
    // jackknife's errors would be a third too small.
    let through_own_past = Vec::from_iter(
        members.iter().map(|&(own, weight)| moments(filtered.as_ref(), own.own_past.as_ref()) * Scale(weight)),
    );
    Ok(std::array::from_fn(|at| {
        let (sums, mut change) = (period_moments(&filtered, &filtered, at), Mat::zeros(5, 5));
        for ((member, _), through) in members.iter().zip(&through_own_past) {
            add_product(change.as_mut(), through.as_ref(), member.own_scores[at].as_ref(), 1.0);
        }
        std::array::from_fn(|i| std::array::from_fn(|j| sums[(i, j)] - change[(i, j)] - change[(j, i)]))
    }))
}

/// For each cell of the mesh, its normal equations in each period.
pub(super) fn normal_equations(mesh: &Mesh, sample: &Sample, time: Time) -> Result<Vec<[Normal; PERIODS]>> {
    let length = (PART_VALUES / sample.steps.len()).max(PART_CELLS);
    let of_part = |(part, cells): (usize, &[Cell])| {
        let numbers = part * length..part * length + cells.len();
        let needed = BTreeSet::from_iter(cells.iter().flat_map(|cell| cell.earlier.clone()).chain(numbers.clone()));
        let partial = |number: usize| Ok((number, Partial::new(&mesh.cells[number], sample, time)?));
        let partials = needed.into_iter().map(partial).collect::<Result<BTreeMap<_, _>>>()?;
        let of_cell = |(number, cell): (usize, &Cell)| {
            evidence(&partials[&number], &Vec::from_iter(cell.earlier.iter().map(|other| &partials[other])))
        };
        numbers.zip(cells).map(of_cell).collect::<Result<Vec<_>>>()
    };
    Ok(mesh.cells.par_chunks(length).enumerate().map(of_part).collect::<Result<Vec<_>>>()?.concat())
}
