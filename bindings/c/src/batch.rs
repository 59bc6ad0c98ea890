//! Batched algebra.

use super::matrix::{Number, Source, Target, hc_input, hc_output};
use super::pointers::need;
use super::pool::{self, hc_pool};
use super::status::{Failure, Outcome, bad_size, guard, hc_status};
use hindcause::Float;
use hindcause::linalg::{Acyclicity, Batch};

#[derive(Clone, Copy)]
enum Routine {
    Inverse,
    InverseGradient,
    CausalGraph,
    CausalGraphGradient,
    LogDet,
    Acyclicity(Acyclicity),
}

/// A routine and its arguments. It has those that it needs, and no others.
struct Call<'a> {
    routine: Routine,
    count: usize,
    pool: Option<&'a hc_pool>,
    matrices: Source,
    upstream: Option<Source>,
    values: Option<Target>,
    out: Option<Target>,
}

/// A matrix that fails leaves the results of the others right.
fn has_results(outcome: &Outcome) -> bool {
    matches!(outcome, Ok(()) | Err(Failure(hc_status::HC_ERROR_SINGULAR | hc_status::HC_ERROR_OUT_OF_DOMAIN, _)))
}

impl<'a> Call<'a> {
    /// The matrices must be readable, and `out` writable.
    unsafe fn new(
        routine: Routine,
        (matrices, count): (Option<&hc_input>, usize),
        pool: Option<&'a hc_pool>,
        out: Option<&hc_output>,
    ) -> Outcome<Self> {
        // SAFETY: the same contract.
        unsafe {
            let matrices = Source::new(matrices, count, "matrices")?;
            let n = matrices.side()?;
            let out = Target::optional(out, [count, n, n], "the output")?;
            Ok(Call { routine, count, pool, matrices, upstream: None, values: None, out })
        }
    }

    /// It must be readable.
    unsafe fn with_upstream(self, upstream: Option<&hc_input>) -> Outcome<Self> {
        // SAFETY: the same contract.
        let upstream = unsafe { Source::new(upstream, self.count, "upstream") }?;
        if upstream.shape() != self.matrices.shape() {
            return Err(bad_size("upstream must have the shape of the matrices".into()));
        }
        Ok(Call { upstream: Some(upstream), ..self })
    }

    /// There must be room for one for each matrix.
    unsafe fn with_values(self, values: *mut f64) -> Outcome<Self> {
        let values = hc_output { f64: values, rows: 1, columns: self.count, ..hc_output::default() };
        // SAFETY: the same contract.
        Ok(Call { values: Some(unsafe { Target::new(&values, [1, 1, self.count], "values") }?), ..self })
    }

    fn run(self) -> Outcome {
        if self.matrices.is_single() { self.run_in::<f32>() } else { self.run_in::<f64>() }
    }

    fn run_in<T: Float + Number>(mut self) -> Outcome {
        let ([mut spare, mut other], out) = (Default::default(), self.out.as_ref());
        let (routine, batch) =
            (self.routine, Batch::new(self.matrices.read::<T>(&mut spare, out)?, self.matrices.side()?)?);
        let upstream = self.upstream.as_ref().map_or(Ok(&[][..]), |upstream| upstream.read(&mut other, out))?;
        let mut values = vec![T::default(); if self.values.is_some() { self.count } else { 0 }];
        let mut compute = |out: Option<&mut [T]>| {
            let job = || match routine {
                Routine::Inverse => batch.inverse(out.unwrap_or_default()),
                Routine::InverseGradient => batch.inverse_gradient(upstream, out.unwrap_or_default()),
                Routine::CausalGraph => batch.causal_graph(out.unwrap_or_default()),
                Routine::CausalGraphGradient => batch.causal_graph_gradient(upstream, out.unwrap_or_default()),
                Routine::LogDet => batch.log_det(&mut values, out),
                Routine::Acyclicity(measure) => batch.acyclicity(measure, &mut values, out),
            };
            if batch.uses_threads() { pool::run(self.pool, job) } else { Ok(job()?) }
        };
        let outcome = match &mut self.out {
            Some(out) => out.write_with(|out| compute(Some(out)), has_results),
            None => compute(None),
        };
        if has_results(&outcome) {
            self.values.iter().for_each(|target| target.write(&values));
        }
        outcome
    }
}

/// The inverse of each of `count` square matrices.
///
/// Every `hc_batch_` call computes in the precision of `matrices`, may write over its input, and uses the pool only for
/// a large batch. A matrix that it cannot handle gives NaN, and `HC_ERROR_SINGULAR` or `HC_ERROR_OUT_OF_DOMAIN`; the
/// results of all the others are still right.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_inverse(
    matrices: Option<&hc_input>,
    count: usize,
    pool: Option<&hc_pool>,
    inverses: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { Call::new(Routine::Inverse, (matrices, count), pool, Some(need(inverses, "inverses")?))?.run() })
}

/// For inverses X of matrices A, turns a gradient U in X into the gradient in A, which is -X' U X'.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_inverse_gradient(
    inverses: Option<&hc_input>,
    upstream: Option<&hc_input>,
    count: usize,
    pool: Option<&hc_pool>,
    gradients: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe {
        let out = Some(need(gradients, "gradients")?);
        Call::new(Routine::InverseGradient, (inverses, count), pool, out)?.with_upstream(upstream)?.run()
    })
}

/// `count` values of ln |det A|, and their gradients unless that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_log_det(
    matrices: Option<&hc_input>,
    count: usize,
    pool: Option<&hc_pool>,
    values: *mut f64,
    gradients: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { Call::new(Routine::LogDet, (matrices, count), pool, gradients)?.with_values(values)?.run() })
}

/// For mixing Jacobians J, the graphs I - diag(J) inverse(J). An entry's row is the effect, and its column the cause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_causal_graph(
    jacobians: Option<&hc_input>,
    count: usize,
    pool: Option<&hc_pool>,
    graphs: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { Call::new(Routine::CausalGraph, (jacobians, count), pool, Some(need(graphs, "graphs")?))?.run() })
}

/// Turns a gradient in those graphs into the gradient in the Jacobians.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_causal_graph_gradient(
    jacobians: Option<&hc_input>,
    upstream: Option<&hc_input>,
    count: usize,
    pool: Option<&hc_pool>,
    gradients: Option<&hc_output>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe {
        let out = Some(need(gradients, "gradients")?);
        Call::new(Routine::CausalGraphGradient, (jacobians, count), pool, out)?.with_upstream(upstream)?.run()
    })
}

/// For n by n matrices of weights, with B their squares entry by entry, `count` values of tr[(I + B / n)^n] - n.
/// That is 0 exactly for a graph with no cycle. `gradients` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_acyclicity(
    graphs: Option<&hc_input>,
    count: usize,
    pool: Option<&hc_pool>,
    values: *mut f64,
    gradients: Option<&hc_output>,
) -> hc_status {
    let routine = Routine::Acyclicity(Acyclicity::Polynomial);
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { Call::new(routine, (graphs, count), pool, gradients)?.with_values(values)?.run() })
}

/// The same for the measure -ln det(sI - B) + n ln s, which is defined while the spectral radius of B is below `s`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_batch_acyclicity_log_det(
    graphs: Option<&hc_input>,
    count: usize,
    s: f64,
    pool: Option<&hc_pool>,
    values: *mut f64,
    gradients: Option<&hc_output>,
) -> hc_status {
    let routine = Routine::Acyclicity(Acyclicity::LogDet { s });
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { Call::new(routine, (graphs, count), pool, gradients)?.with_values(values)?.run() })
}
