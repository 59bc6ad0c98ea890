//! The f64 algebra that models do outside a training step. It never uses faer's own threads. Large products are
//! cut by their shapes alone, so they give the same bits on any number of rayon's.

use super::sequential::{cholesky, symmetric_eigen};
use crate::base::{Error, Result};
use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

/// A product of so many multiply-adds is cut into parts, of at least so many columns.
const WORTH_CUTTING: usize = 1 << 26;
const PART_COLUMNS: usize = 96;

fn breakdown<E>(_: E) -> Error {
    Error::Numerical("a covariance matrix lost its positive definiteness".into())
}

/// The parts of a product's result, each with its first column.
fn parts(out: MatMut<f64>, depth: usize) -> impl ParallelIterator<Item = (usize, MatMut<f64>)> {
    let is_large = out.nrows() * out.ncols() * depth >= WORTH_CUTTING;
    let width = out.ncols().div_ceil(if is_large { (out.ncols() / PART_COLUMNS).clamp(1, 16) } else { 1 });
    let (mut rest, mut all) = (out, Vec::new());
    while rest.ncols() > 0 {
        let columns = width.min(rest.ncols());
        let part;
        (part, rest) = rest.split_at_col_mut(columns);
        all.push((all.len() * width, part));
    }
    all.into_par_iter()
}

/// Adds `scale · a b`.
pub fn add_product(out: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>, scale: f64) {
    if out.ncols() < 2 * PART_COLUMNS {
        return matmul(out, Accum::Add, a, b, scale, Par::Seq);
    }
    parts(out, a.ncols()).for_each(|(first, part)| {
        let b = b.subcols(first, part.ncols());
        matmul(part, Accum::Add, a, b, scale, Par::Seq);
    });
}

/// The product A B.
pub fn product(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    add_product(out.as_mut(), a, b, 1.0);
    out
}

/// Adds `scale · aᵀ a` to the lower triangle, and to some of the rest.
pub fn add_lower_gram(out: MatMut<f64>, a: MatRef<f64>, scale: f64) {
    parts(out, a.nrows()).for_each(|(first, part)| {
        let (below, own) = (a.subcols(first, a.ncols() - first), a.subcols(first, part.ncols()));
        matmul(part.subrows_mut(first, below.ncols()), Accum::Add, below.transpose(), own, scale, Par::Seq);
    });
}

/// The symmetric matrix that has this lower triangle.
pub fn mirrored(mut matrix: Mat<f64>) -> Mat<f64> {
    const STRIP: usize = 16;
    for first in (0..matrix.nrows()).step_by(STRIP) {
        for column in first + 1..matrix.ncols() {
            (first..column.min(first + STRIP)).for_each(|row| matrix[(row, column)] = matrix[(column, row)]);
        }
    }
    matrix
}

/// `aᵀ b` divided by the number of rows.
pub fn moments(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.ncols(), b.ncols());
    add_product(out.as_mut(), a.transpose(), b, 1.0 / a.nrows() as f64);
    out
}

/// The matrix with `ridge` added to its diagonal.
pub fn with_ridge(mut matrix: Mat<f64>, ridge: f64) -> Mat<f64> {
    (0..matrix.nrows()).for_each(|i| matrix[(i, i)] += ridge);
    matrix
}

/// Solves with a positive definite matrix.
pub fn solve(covariance: MatRef<f64>, right: MatRef<f64>) -> Result<Mat<f64>> {
    solve_in_place(covariance.to_owned(), right.to_owned())
}

/// The same without copies. Only the lower triangle is read.
pub fn solve_in_place(mut covariance: Mat<f64>, mut right: Mat<f64>) -> Result<Mat<f64>> {
    cholesky(covariance.as_mut()).map_err(breakdown)?;
    llt::solve::solve_in_place(covariance.as_ref(), right.as_mut(), Par::Seq, MemStack::new(&mut []));
    Ok(right)
}

/// `L⁻¹` for the lower Cholesky factor `L`: it turns a variable with this covariance into white noise.
pub fn whitener(covariance: MatRef<f64>) -> Result<Mat<f64>> {
    let (mut factor, mut inverse) = (covariance.to_owned(), Mat::identity(covariance.nrows(), covariance.nrows()));
    cholesky(factor.as_mut()).map_err(breakdown)?;
    solve_lower_triangular_in_place(factor.as_ref(), inverse.as_mut(), Par::Seq);
    Ok(inverse)
}

/// The log determinant of a triangular matrix with a positive diagonal.
pub fn triangular_log_det(matrix: MatRef<f64>) -> f64 {
    (0..matrix.nrows()).map(|i| matrix[(i, i)].ln()).sum()
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as columns.
pub fn eigen(symmetric: MatRef<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let (values, vectors) =
        symmetric_eigen(symmetric).map_err(|_| Error::Numerical("an eigendecomposition did not converge".into()))?;
    Ok((values.iter().rev().copied().collect(), vectors.reverse_cols().to_owned()))
}

/// The coefficients that predict each column of `targets` from `features`, with a slight ridge.
pub fn regress(features: MatRef<f64>, targets: MatRef<f64>, ridge: f64) -> Result<Mat<f64>> {
    solve(with_ridge(moments(features, features), ridge).as_ref(), moments(features, targets).as_ref())
}

/// These rows of a matrix.
pub fn take_rows(matrix: MatRef<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |row, column| matrix[(rows[row], column)])
}

/// For these steps, all columns at lag 0, then all at lag 1, and so on. The first row stands in for those before it.
pub fn lagged_rows(series: MatRef<f64>, steps: &[usize], lags: usize) -> Mat<f64> {
    let mut design = Mat::zeros(steps.len(), series.ncols() * (lags + 1));
    columns_in_parallel(&mut design).for_each(|(column, values)| {
        let (lag, source) = (column / series.ncols(), series.col(column % series.ncols()));
        values.iter_mut().zip(steps).for_each(|(value, step)| *value = source[step.saturating_sub(lag)]);
    });
    design
}

/// The mean and the standard deviation of each column.
pub fn column_scales(matrix: MatRef<f64>) -> Vec<(f64, f64)> {
    let rows = matrix.nrows() as f64;
    let scale = |column: faer::ColRef<f64>| {
        let mean = column.sum() / rows;
        (mean, (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / rows).sqrt().max(1e-12))
    };
    matrix.col_iter().map(scale).collect()
}

/// Every column with mean 0 and variance 1.
pub fn standardised(matrix: MatRef<f64>) -> Mat<f64> {
    let scales = column_scales(matrix);
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| {
        (matrix[(row, column)] - scales[column].0) / scales[column].1
    })
}

/// Each column with its number. Small matrices stay on one thread.
pub fn columns_in_parallel(matrix: &mut Mat<f64>) -> impl IndexedParallelIterator<Item = (usize, &mut [f64])> {
    const WORTH_A_THREAD: usize = 1 << 17;
    let least = WORTH_A_THREAD / (matrix.nrows() + 1);
    let slices = matrix
        .col_iter_mut()
        .map(|column| column.try_as_col_major_mut().expect("a `Mat` is column-major").as_slice_mut());
    Vec::from_iter(slices).into_par_iter().enumerate().with_min_len(least)
}

/// One or more matrices of the same width, each below the one before.
pub fn stacked(parts: &[Mat<f64>]) -> Mat<f64> {
    let (mut all, mut done) = (Mat::zeros(parts.iter().map(Mat::nrows).sum(), parts[0].ncols()), 0);
    for part in parts {
        all.subrows_mut(done, part.nrows()).copy_from(part);
        done += part.nrows();
    }
    all
}

/// For `#[serde(with = "…")]` on a matrix.
pub mod by_columns {
    use faer::Mat;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// Writes the matrix.
    pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        (matrix.nrows(), Vec::from_iter((0..matrix.ncols()).map(|column| matrix.col_as_slice(column))))
            .serialize(serializer)
    }

    /// Reads the matrix.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mat<f64>, D::Error> {
        let (rows, columns) = <(usize, Vec<Vec<f64>>)>::deserialize(deserializer)?;
        if columns.iter().any(|column| column.len() != rows) {
            return Err(serde::de::Error::custom("columns of different lengths"));
        }
        Ok(Mat::from_fn(rows, columns.len(), |row, column| columns[column][row]))
    }
}
