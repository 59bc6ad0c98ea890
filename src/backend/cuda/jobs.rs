//! Groups a plan's kernels into jobs, and gives each job the earliest level at which its inputs are ready.
//! The jobs of a level are independent, so they can share a launch.

use super::Precision;
use super::encode::{CHAIN_COLUMNS, CHAIN_ROWS, ENOUGH_BLOCKS};
use super::table::Mode;
use crate::base::shape;
use crate::plan::{Kernel, Map, Plan, Product, Stage, View};
use std::collections::HashMap;

/// A stage with this many groups, of matrices no larger than this, keeps the GPU busy with a block for each few.
const MIN_SEQUENCE_GROUPS: usize = 32;
const MAX_SEQUENCE_SIDE: usize = 160;
/// So many groups in lanes make one 32-byte sector of memory.
const LANES_PER_BLOCK: usize = 8;

pub(super) struct Job {
    pub mode: Mode,
    pub kernels: Vec<Kernel>,
    pub level: usize,
    /// The blocks of a sequence.
    pub tiles: usize,
}

pub(super) struct Jobs {
    pub jobs: Vec<Job>,
    /// The numbers in the arena: the plan's, and then those of partial sums.
    pub arena_length: usize,
    /// For each buffer, the first level at which it can be read, and the first at which it can be overwritten.
    readable: HashMap<usize, usize>,
    writable: HashMap<usize, usize>,
    precision: Precision,
}

impl Jobs {
    /// The plan has no local memory, so each of its stages is one tile.
    pub fn new(plan: &Plan, precision: Precision) -> Jobs {
        let mut jobs = Jobs {
            jobs: Vec::new(),
            arena_length: plan.shared_length(),
            readable: HashMap::new(),
            writable: HashMap::new(),
            precision,
        };
        for stage in plan.stages() {
            if suits_a_sequence(stage) {
                jobs.add_sequence(stage);
            } else {
                stage.kernels.iter().for_each(|kernel| jobs.add_kernel(kernel));
            }
        }
        jobs
    }

    fn earliest(&self, kernels: &[Kernel]) -> usize {
        let level = |(view, writes): (View, bool)| {
            if writes { &self.writable } else { &self.readable }.get(&view.buffer).copied()
        };
        kernels.iter().flat_map(Kernel::accesses).filter_map(level).max().unwrap_or(0)
    }

    fn record(&mut self, kernels: &[Kernel], level: usize) {
        for (view, writes) in kernels.iter().flat_map(Kernel::accesses) {
            let after = if writes { &mut self.readable } else { &mut self.writable }.entry(view.buffer).or_default();
            *after = (level + 1).max(*after);
        }
    }

    fn add_sequence(&mut self, stage: &Stage) {
        let level = self.earliest(&stage.kernels);
        self.record(&stage.kernels, level);
        let in_lanes = stage.kernels.iter().flat_map(Kernel::accesses).any(|(view, _)| view.is_in_lanes());
        let each = if in_lanes { LANES_PER_BLOCK } else { 1 };
        let (whole, rest) = (stage.groups / each, stage.groups % each);
        for (first, groups, tiles) in
            [(0, each, whole), (whole * each, rest, 1)].into_iter().filter(|&(_, groups, _)| groups > 0)
        {
            let kernels = stage.kernels.iter().map(|kernel| kernel.in_tiles(first, groups)).collect();
            self.jobs.push(Job { mode: Mode::Sequence, kernels, level, tiles });
        }
    }

    fn add_kernel(&mut self, kernel: &Kernel) {
        let kernels = std::slice::from_ref(kernel);
        if let Kernel::Product(product) = kernel {
            if let Some(parts) = self.split_long_sum(product) {
                return parts.iter().for_each(|part| self.add_kernel(part));
            }
            if let Some(chain) = self.jobs.iter().position(|job| self.continues(job, product)) {
                self.record(kernels, self.jobs[chain].level);
                self.jobs[chain].mode = Mode::Chain;
                return self.jobs[chain].kernels.push(kernel.clone());
            }
        }
        let level = self.earliest(kernels);
        self.record(kernels, level);
        self.jobs.push(Job { mode: Mode::ShareOneOp, kernels: kernels.to_vec(), level, tiles: 1 });
    }

    /// Whether `next` multiplies the last result of `job`, and needs nothing else that is not ready when that starts.
    fn continues(&self, job: &Job, next: &Product) -> bool {
        let fits = |product: &Product| {
            !product.in_lanes && product.out.shape[1] <= CHAIN_ROWS && product.out.shape[2] >= CHAIN_COLUMNS
        };
        let Some(Kernel::Product(last)) = job.kernels.last() else { return false };
        let is_ready = |view: &View| self.readable.get(&view.buffer).is_none_or(|&level| level <= job.level);
        // A block has the same columns in every layer, so it can read back its own earlier results.
        let is_own = |view: &View| {
            job.kernels.iter().any(|kernel| matches!(kernel, Kernel::Product(earlier) if earlier.out == *view))
        };
        (self.precision == Precision::F32
            && job.mode != Mode::Sequence
            && last.out == next.b
            && fits(last)
            && fits(next))
            && [Some(next.a), next.scale].iter().flatten().all(is_ready)
            && [next.term, next.sign].iter().flatten().all(|view| is_ready(view) || is_own(view))
    }

    /// A product with few entries and a very long inner dimension becomes one for each part of that, and their sum.
    fn split_long_sum(&mut self, product: &Product) -> Option<[Kernel; 2]> {
        let ([groups, rows, columns], depth) = (product.out.shape, product.a.shape[2]);
        let plain = product.scale.is_none() && product.term.is_none() && product.slope.is_none();
        let wanted = 2 * ENOUGH_BLOCKS / (rows.div_ceil(64) * columns.div_ceil(64));
        let parts = (2..=wanted.min(depth / 128))
            .rev()
            .find(|&parts| depth.is_multiple_of(parts))
            .filter(|_| plain && groups == 1 && depth >= 1024)?;
        let cut = |view: View, axis: usize| View {
            shape: shape::with(shape::with(view.shape, axis, depth / parts), 0, parts),
            strides: shape::with(view.strides, 0, depth / parts * view.strides[axis]),
            ..view
        };
        // Its offset is a name that no buffer of the plan has.
        let partial = View::row_major(usize::MAX - self.arena_length, self.arena_length, [parts, rows, columns]);
        self.arena_length += shape::count(partial.shape);
        let each = Product { a: cut(product.a, 2), b: cut(product.b, 1), out: partial, ..product.clone() };
        Some([
            Kernel::Product(Box::new(each)),
            Kernel::Map(Map::copy(partial, View { shape: partial.shape, ..product.out })),
        ])
    }
}

fn suits_a_sequence(stage: &Stage) -> bool {
    let is_small = |(view, writes): (View, bool)| !writes || view.shape[1].max(view.shape[2]) <= MAX_SEQUENCE_SIDE;
    stage.groups >= MIN_SEQUENCE_GROUPS
        && stage.kernels.len() > 1
        && stage.kernels.iter().flat_map(Kernel::accesses).all(is_small)
}
