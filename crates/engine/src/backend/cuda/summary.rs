//! What a benchmark can say about each kernel of a step.

use super::cost;
use super::work::{Extent, Work};
use crate::plan::Kernel;
use std::time::Duration;

/// One kernel of a [`super::Schedule`].
#[derive(Clone, Debug, Default)]
pub struct KernelSummary {
    /// Such as "product" or "sum".
    pub kind: &'static str,
    /// Its groups, rows and columns, and the inner dimension of a product.
    pub extent: [usize; 4],
    /// The same for one block's part of it.
    pub part: [usize; 4],
    /// Which method of its kind a part has, as the files in `kernels` number them.
    pub variant: u32,
    /// How many parts it has.
    pub tasks: usize,
    /// Kernels with the same number form a chain: one block runs its part of each in turn.
    pub chain: usize,
    /// The floating-point operations of a product or an inverse.
    pub flops: u64,
    /// What its tasks read and write, from the cache or from memory.
    pub bytes: usize,
}

impl KernelSummary {
    pub(super) fn new(work: &Work, part: Extent, variant: u32, tasks: usize, chain: usize) -> KernelSummary {
        let kind = match &work.kernel {
            Kernel::Map(map) if map.sums() => "sum",
            Kernel::Map(_) => "elementwise",
            Kernel::Product(_) => "product",
            Kernel::Invert(_) => "inverse",
            Kernel::Gather { .. } => "gather",
            Kernel::ScatterAdd { .. } => "scatter",
            Kernel::Random { .. } => "random",
            Kernel::Adam(_) => "Adam",
        };
        let (flops, bytes) = (work.kernel.flops(), tasks * cost::bytes(work, part));
        KernelSummary { kind, extent: work.extent, part, variant, tasks, chain, flops, bytes }
    }
}

/// When a kernel's tasks ran, counted from the start of their step.
#[derive(Clone, Copy, Debug)]
pub struct KernelTimes {
    /// When the first one started.
    pub start: Duration,
    /// When the last one ended.
    pub end: Duration,
    /// The time of them all, added up.
    pub total: Duration,
}
