//! The f64 algebra that models do outside a training step. faer is built without its own threads, so all of it is
//! sequential and gives the same bits every time.

use crate::base::{Error, Result};
use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};

fn breakdown<E>(_: E) -> Error {
    Error::Numerical("a covariance matrix lost its positive definiteness".into())
}

/// `aᵀ b` divided by the number of rows.
pub(crate) fn moments(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    a.transpose() * b * faer::Scale(1.0 / a.nrows() as f64)
}

/// The matrix with `ridge` added to its diagonal.
pub(crate) fn with_ridge(mut matrix: Mat<f64>, ridge: f64) -> Mat<f64> {
    (0..matrix.nrows()).for_each(|i| matrix[(i, i)] += ridge);
    matrix
}

/// Solves with a positive definite matrix.
pub(crate) fn solve(covariance: MatRef<f64>, right: MatRef<f64>) -> Result<Mat<f64>> {
    Ok(covariance.llt(Side::Lower).map_err(breakdown)?.solve(right))
}

/// `L⁻¹` for the lower Cholesky factor `L`: it turns a variable with this covariance into white noise.
pub(crate) fn whitener(covariance: MatRef<f64>) -> Result<Mat<f64>> {
    let mut inverse = Mat::identity(covariance.nrows(), covariance.nrows());
    covariance.llt(Side::Lower).map_err(breakdown)?.L().solve_lower_triangular_in_place(&mut inverse);
    Ok(inverse)
}

/// The log determinant of a triangular matrix with a positive diagonal.
pub(crate) fn triangular_log_det(matrix: MatRef<f64>) -> f64 {
    (0..matrix.nrows()).map(|i| matrix[(i, i)].ln()).sum()
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as columns.
pub(crate) fn eigen(symmetric: MatRef<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let decomposition = symmetric
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Numerical("an eigendecomposition did not converge".into()))?;
    Ok((decomposition.S().column_vector().iter().rev().copied().collect(), decomposition.U().reverse_cols().to_owned()))
}

/// The coefficients that predict each column of `targets` from `features`, with a slight ridge.
pub(crate) fn regress(features: MatRef<f64>, targets: MatRef<f64>, ridge: f64) -> Result<Mat<f64>> {
    solve(with_ridge(moments(features, features), ridge).as_ref(), moments(features, targets).as_ref())
}

/// These rows of a matrix.
pub(crate) fn take_rows(matrix: MatRef<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |row, column| matrix[(rows[row], column)])
}

/// For these steps, all columns at lag 0, then all at lag 1, and so on. The first row stands in for those before it.
pub(crate) fn lagged_rows(series: MatRef<f64>, steps: &[usize], lags: usize) -> Mat<f64> {
    let mut design = Mat::zeros(steps.len(), series.ncols() * (lags + 1));
    for column in 0..design.ncols() {
        let (lag, source) = (column / series.ncols(), series.col(column % series.ncols()));
        design
            .col_as_slice_mut(column)
            .iter_mut()
            .zip(steps)
            .for_each(|(value, step)| *value = source[step.saturating_sub(lag)]);
    }
    design
}

/// The mean and the standard deviation of each column.
pub(crate) fn column_scales(matrix: MatRef<f64>) -> Vec<(f64, f64)> {
    let rows = matrix.nrows() as f64;
    let scale = |column: faer::ColRef<f64>| {
        let mean = column.sum() / rows;
        (mean, (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / rows).sqrt().max(1e-12))
    };
    matrix.col_iter().map(scale).collect()
}

/// Every column with mean 0 and variance 1.
pub(crate) fn standardised(matrix: MatRef<f64>) -> Mat<f64> {
    let scales = column_scales(matrix);
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| {
        (matrix[(row, column)] - scales[column].0) / scales[column].1
    })
}

/// One or more matrices of the same width, each below the one before.
pub(crate) fn stacked(parts: &[Mat<f64>]) -> Mat<f64> {
    let (mut all, mut done) = (Mat::zeros(parts.iter().map(Mat::nrows).sum(), parts[0].ncols()), 0);
    for part in parts {
        all.subrows_mut(done, part.nrows()).copy_from(part);
        done += part.nrows();
    }
    all
}

/// For `#[serde(with = "…")]` on a matrix.
pub(crate) mod by_columns {
    use faer::Mat;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        (matrix.nrows(), Vec::from_iter((0..matrix.ncols()).map(|column| matrix.col_as_slice(column))))
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mat<f64>, D::Error> {
        let (rows, columns) = <(usize, Vec<Vec<f64>>)>::deserialize(deserializer)?;
        if columns.iter().any(|column| column.len() != rows) {
            return Err(serde::de::Error::custom("columns of different lengths"));
        }
        Ok(Mat::from_fn(rows, columns.len(), |row, column| columns[column][row]))
    }
}
