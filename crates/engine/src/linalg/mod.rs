//! Dense algebra: the public [`Batch`] routines, and the kernels that they share with the CPU back end.

mod batch;
mod block;

pub mod dense;
pub(crate) mod kernels;
pub(crate) mod power;
mod routines;
pub mod sequential;

pub use batch::{Acyclicity, Batch};

/// Whether products of matrices of this size are faster with one matrix in each SIMD lane.
pub(crate) fn prefers_lanes(n: usize) -> bool {
    n <= 24
}
