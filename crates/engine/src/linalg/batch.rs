use super::block::Block;
use super::power;
use super::routines::{Operands, Routine};
use crate::base::{Error, Result};
use crate::simd::{Float, Isa, Vector, dispatch};
use rayon::prelude::*;

/// About how many multiply-adds are worth a thread.
const TASK_WORK: usize = 1 << 21;

/// A measure of the cycles in a weighted graph, which is zero exactly when it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Acyclicity {
    /// `tr[(I + A∘A / n)ⁿ] - n`, as in CaDRe's Eq. 9.
    Polynomial,
    /// `-ln det(sI - A∘A) + n ln s`, defined while the spectral radius of `A∘A` is below `s`.
    LogDet {
        /// Usually 1.
        s: f64,
    },
}

/// Square matrices of one size, one after another, each in row-major order.
///
/// Every routine writes into slices of the caller's, and uses the current rayon pool when the batch is large.
/// Results do not depend on the number of threads. A matrix that a routine cannot handle gives NaN and is listed
/// in the error; the results of all the others are still right.
///
/// ```
/// use hindcause_engine::linalg::Batch;
///
/// let matrices = [2.0, 0.0, 0.0, 4.0, /* and a singular one */ 1.0, 2.0, 2.0, 4.0];
/// let mut inverses = [0.0; 8];
/// let outcome = Batch::new(&matrices, 2)?.inverse(&mut inverses);
/// assert_eq!(inverses[..4], [0.5, 0.0, 0.0, 0.25]);
/// assert!(matches!(outcome, Err(hindcause_engine::base::Error::Singular(which)) if which == [1]));
/// # Ok::<(), hindcause_engine::base::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a, T> {
    matrices: &'a [T],
    n: usize,
    isa: Isa,
}

impl<'a, T: Float> Batch<'a, T> {
    /// Reads `matrices` as `n` by `n` blocks.
    pub fn new(matrices: &'a [T], n: usize) -> Result<Self> {
        let whole = n.checked_mul(n).is_some_and(|entries| entries > 0 && matrices.len().is_multiple_of(entries));
        Error::require(whole, || format!("{} numbers are not a whole number of {n} by {n} matrices", matrices.len()))?;
        Ok(Batch { matrices, n, isa: Isa::best() })
    }

    /// Uses this instruction set, not the widest.
    pub fn with_isa(self, isa: Isa) -> Self {
        Batch { isa, ..self }
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.matrices.len() / (self.n * self.n)
    }

    /// If false, its routines run on the calling thread, and touch no rayon pool.
    pub fn uses_threads(&self) -> bool {
        self.count() > task_size(self.n)
    }

    /// Each `A⁻¹`, with partial pivoting.
    ///
    /// A matrix is singular when rounding its entries could change its determinant by an eighth. That does not
    /// depend on the units of its rows or columns.
    pub fn inverse(&self, out: &mut [T]) -> Result<()> {
        self.run(Routine::Inverse, None, None, Some(out))
    }

    /// For a batch of inverses `X = A⁻¹`, turns a gradient `U` in `X` into the gradient in `A`: `-Xᵀ U Xᵀ`.
    pub fn inverse_gradient(&self, upstream: &[T], out: &mut [T]) -> Result<()> {
        self.run(Routine::InverseGradient, Some(upstream), None, Some(out))
    }

    /// Each `ln |det A|` and, if asked, its gradient `A⁻ᵀ`.
    pub fn log_det(&self, values: &mut [T], gradients: Option<&mut [T]>) -> Result<()> {
        self.run(Routine::LogDet, None, Some(values), gradients)
    }

    /// For a batch of mixing Jacobians `J`, the graph `I - diag(J) J⁻¹` of CaDRe's Corollary 2.2.
    /// Entry `[i, j]` is the effect of variable `j` on variable `i`.
    pub fn causal_graph(&self, out: &mut [T]) -> Result<()> {
        self.run(Routine::CausalGraph, None, None, Some(out))
    }

    /// For a batch of mixing Jacobians, turns a gradient in the causal graph into the gradient in the Jacobian.
    pub fn causal_graph_gradient(&self, upstream: &[T], out: &mut [T]) -> Result<()> {
        self.run(Routine::CausalGraphGradient, Some(upstream), None, Some(out))
    }

    /// The measure for each matrix of edge weights and, if asked, its gradient.
    pub fn acyclicity(&self, measure: Acyclicity, values: &mut [T], gradients: Option<&mut [T]>) -> Result<()> {
        match measure {
            Acyclicity::Polynomial => {
                let chain = &power::chain((self.n - 1).max(1));
                self.run(Routine::Polynomial { chain }, None, Some(values), gradients)
            }
            Acyclicity::LogDet { s } => {
                Error::require(s > 0.0 && s.is_finite(), || format!("s must be positive, not {s}"))?;
                self.run(Routine::LogDetCycles { s }, None, Some(values), gradients)
            }
        }
    }

    fn run(
        &self,
        routine: Routine,
        upstream: Option<&[T]>,
        values: Option<&mut [T]>,
        out: Option<&mut [T]>,
    ) -> Result<()> {
        let lengths = [
            ("the upstream gradient", upstream.map(<[T]>::len), self.matrices.len()),
            ("the values", values.as_deref().map(<[T]>::len), self.count()),
            ("the output", out.as_deref().map(<[T]>::len), self.matrices.len()),
        ];
        for (what, given, needed) in lengths {
            Error::require(given.is_none_or(|given| given == needed), || format!("{what} must have {needed} numbers"))?;
        }
        let (n, values, out) = (self.n, values.unwrap_or_default(), out.unwrap_or_default());
        let all = Operands { matrices: self.matrices, upstream: upstream.unwrap_or_default(), values, out };
        dispatch!(self.isa, T, run_in_blocks(routine, n, all));

        let failed = |&matrix: &usize| !values.get(matrix).unwrap_or_else(|| &out[matrix * n * n]).is_finite();
        let failed: Vec<usize> = (0..self.count()).filter(failed).collect();
        match routine {
            _ if failed.is_empty() => Ok(()),
            Routine::Polynomial { .. } | Routine::LogDetCycles { .. } | Routine::InverseGradient => {
                Err(Error::OutOfDomain(failed))
            }
            _ => Err(Error::Singular(failed)),
        }
    }
}

/// How many matrices are worth a thread.
fn task_size(n: usize) -> usize {
    (TASK_WORK / n.saturating_pow(3)).max(1)
}

fn run_in_blocks<V: Vector>(routine: Routine, n: usize, all: Operands<V::Scalar>) {
    let tasks: Vec<_> = all.chunks(n, task_size(n).next_multiple_of(V::LANES)).collect();
    let run = |block: &mut Block<V>, task: Operands<V::Scalar>| {
        task.chunks(n, block.width()).for_each(|part| routine.run(block, n, part))
    };
    if tasks.len() > 1 {
        tasks.into_par_iter().for_each_init(|| Block::new(n), run);
    } else {
        tasks.into_iter().for_each(|task| run(&mut Block::new(n), task));
    }
}
