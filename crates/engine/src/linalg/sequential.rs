//! Products and decompositions that always run on the calling thread.
//!
//! faer's `*` between matrices or vectors, and its methods such as `llt` and `qr`, read a global setting for their
//! parallelism. That setting turns to threads as soon as any crate in a program enables faer's feature `rayon`, and
//! the order of sums then depends on the thread count. The setting belongs to the program, so this library neither
//! reads nor changes it, and uses the functions here instead. They give the bits that faer gives without threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError};
use faer::linalg::householder;
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::matmul::matmul;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::mat::{AsMat, AsMatMut, AsMatRef};
use faer::perm::Perm;
use faer::traits::RealField;
use faer::{Accum, Col, ColRef, Conj, Mat, MatMut, MatRef, Par};

/// The matrix product, in place of faer's `*`.
pub trait Times: AsMatRef<T: RealField, Rows = usize, Cols = usize> {
    /// The product with a matrix is a matrix, and with a column a column.
    fn times<R: AsMatRef<T = Self::T, Rows = usize>>(&self, right: R) -> R::Owned {
        let (left, right) = (self.as_mat_ref(), right.as_mat_ref());
        let mut out = R::Owned::zeros(left.nrows(), right.ncols());
        multiply(out.as_mat_mut().as_dyn_mut(), left, right.as_dyn());
        out
    }
}

impl<M: AsMatRef<T: RealField, Rows = usize, Cols = usize>> Times for M {}

fn multiply<T: RealField>(out: MatMut<T>, left: MatRef<T>, right: MatRef<T>) {
    matmul(out, Accum::Replace, left, right, T::one_impl(), Par::Seq);
}

/// The inner product `aᵀ b`.
pub fn dot(a: ColRef<f64>, b: ColRef<f64>) -> f64 {
    let mut out = [[0.0]];
    multiply(MatMut::from_row_major_array_mut(&mut out), a.transpose().as_mat(), b.as_mat());
    out[0][0]
}

/// Replaces the lower triangle of a positive definite matrix with its Cholesky factor. The rest is not read.
pub fn cholesky(matrix: MatMut<f64>) -> Result<(), LltError> {
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default()));
    cholesky_in_place(matrix, Default::default(), Par::Seq, MemStack::new(&mut buffer), Default::default()).map(drop)
}

/// The eigenvalues, smallest first, and the eigenvectors of the symmetric matrix that has this lower triangle.
pub(super) fn symmetric_eigen(matrix: MatRef<f64>) -> Result<(Col<f64>, Mat<f64>), EvdError> {
    let n = matrix.nrows();
    let (mut values, mut vectors) = (Col::zeros(n), Mat::zeros(n, n));
    let scratch = evd::self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, Par::Seq, Default::default());
    let mut buffer = MemBuffer::new(scratch);
    let (diagonal, stack) = (values.as_diagonal_mut(), MemStack::new(&mut buffer));
    evd::self_adjoint_evd(matrix, diagonal, Some(vectors.as_mut()), Par::Seq, stack, Default::default())?;
    Ok((values, vectors))
}

/// The factor Q of the thin QR decomposition: orthonormal columns that span those of the matrix.
pub fn thin_q(matrix: MatRef<f64>) -> Mat<f64> {
    let (rows, columns) = matrix.shape();
    let (size, block) = (rows.min(columns), qr::recommended_block_size::<f64>(rows, columns));
    let (mut reflectors, mut coefficients) = (matrix.to_owned(), Mat::zeros(block, size));
    let to_factor = qr::qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default());
    let to_apply = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(rows, block, size);
    let mut buffer = MemBuffer::new(to_factor.or(to_apply));
    let stack = MemStack::new(&mut buffer);
    qr::qr_in_place(reflectors.as_mut(), coefficients.as_mut(), Par::Seq, stack, Default::default());
    let mut q = Mat::identity(rows, size);
    householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
        reflectors.subcols(0, size),
        coefficients.as_ref(),
        Conj::No,
        q.as_mut(),
        Par::Seq,
        stack,
    );
    q
}

/// The LU decomposition of a square matrix, with partial pivoting.
pub struct Lu {
    /// L below the diagonal, and U from it up.
    factors: Mat<f64>,
    order: Perm<usize>,
}

impl Lu {
    /// Factorises a square matrix.
    pub fn of(matrix: MatRef<f64>) -> Lu {
        let (n, mut factors) = (matrix.nrows(), matrix.to_owned());
        let (mut forward, mut backward) = (vec![0; n], vec![0; n]);
        let scratch = lu::factor::lu_in_place_scratch::<usize, f64>(n, n, Par::Seq, Default::default());
        let mut buffer = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut buffer);
        lu::factor::lu_in_place(factors.as_mut(), &mut forward, &mut backward, Par::Seq, stack, Default::default());
        Lu { factors, order: Perm::new_checked(forward.into(), backward.into(), n) }
    }

    /// The inverse of the matrix.
    pub fn inverse(&self) -> Mat<f64> {
        let (n, factors) = (self.factors.nrows(), self.factors.as_ref());
        let mut buffer = MemBuffer::new(lu::inverse::inverse_scratch::<usize, f64>(n, Par::Seq));
        let (mut inverse, stack) = (Mat::zeros(n, n), MemStack::new(&mut buffer));
        lu::inverse::inverse(inverse.as_mut(), factors, factors, self.order.as_ref(), Par::Seq, stack);
        inverse
    }

    /// `A⁻¹ right`.
    pub fn solve(&self, mut right: Mat<f64>) -> Mat<f64> {
        let (n, factors) = (self.factors.nrows(), self.factors.as_ref());
        let mut buffer = MemBuffer::new(lu::solve::solve_in_place_scratch::<usize, f64>(n, right.ncols(), Par::Seq));
        let stack = MemStack::new(&mut buffer);
        lu::solve::solve_in_place(factors, factors, self.order.as_ref(), right.as_mut(), Par::Seq, stack);
        right
    }

    /// `ln |det|`.
    pub fn log_det(&self) -> f64 {
        self.factors.diagonal().column_vector().iter().map(|pivot| pivot.abs().ln()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Rng;
    use crate::linalg::dense::{eigen, whitener};
    use faer::Side;
    use faer::linalg::solvers::{DenseSolveCore, Solve};

    #[test]
    fn each_function_gives_the_bits_of_faer_without_threads() {
        faer::set_global_parallelism(Par::Seq);
        let mut rng = Rng::new(0);
        for (rows, columns) in [(1, 1), (3, 3), (9, 4), (4, 9), (150, 70), (140, 140)] {
            let a = Mat::from_fn(rows, columns, |_, _| rng.normal());
            let b = Mat::from_fn(columns, rows, |_, _| rng.normal());
            assert_eq!(a.times(&b), &a * &b);
            assert_eq!(b.transpose().times(a.transpose()), b.transpose() * a.transpose());
            assert_eq!(a.times(b.col(0)), &a * b.col(0));
            assert_eq!(dot(a.col(0), b.row(0).transpose()), a.col(0).transpose() * b.row(0).transpose());
            assert_eq!(thin_q(a.as_ref()), a.qr().compute_thin_Q());

            let square = &a * &b + Mat::<f64>::identity(rows, rows);
            assert_eq!(thin_q(square.as_ref()), square.qr().compute_Q());
            assert_eq!(Lu::of(square.as_ref()).inverse(), square.partial_piv_lu().inverse());
            assert_eq!(Lu::of(square.as_ref()).solve(a.clone()), square.partial_piv_lu().solve(&a));

            let covariance = &a * a.transpose() + Mat::<f64>::identity(rows, rows);
            let mut white = Mat::<f64>::identity(rows, rows);
            covariance.llt(Side::Lower).unwrap().L().solve_lower_triangular_in_place(&mut white);
            assert_eq!(whitener(covariance.as_ref()).unwrap(), white);
            let (values, vectors) = eigen(covariance.as_ref()).unwrap();
            let expected = covariance.self_adjoint_eigen(Side::Lower).unwrap();
            assert!(values.iter().eq(expected.S().column_vector().iter().rev()));
            assert_eq!(vectors, expected.U().reverse_cols());
        }
    }
}
