//! Rough times in nanoseconds, from which the parts, chains and order of a step are chosen.
//!
//! They are estimates for an H100, from counts of instructions and typical latencies, whatever GPU runs the step. So
//! the order of every sum follows from the shapes alone.

use super::Precision;
use super::encode::{Tiles, precision_of};
use super::table::THREADS;
use super::work::{DEPTH, Extent, Work};
use crate::plan::Kernel;

pub(super) const MULTIPROCESSORS: usize = 132;
/// The blocks that run at once.
pub(super) const BLOCKS: usize = 2 * MULTIPROCESSORS;
/// From the end of a task to the start of one in another block that waited for it.
pub(super) const HANDOVER: u64 = 1200;
/// Drawing a ticket and reading its job.
pub(super) const FETCH: u64 = 1200;
/// One multiprocessor's share of the L2 cache's speed.
const BYTES_A_NANOSECOND: usize = 36;

/// The time of one task.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// While it waits for memory or for its own results, and another block can use the multiprocessor.
    pub waiting: u64,
    /// While it keeps the multiprocessor busy.
    pub busy: u64,
}

impl Cost {
    pub fn of(work: &Work, part: Extent, precision: Precision) -> Cost {
        let [groups, rows, columns, depth] = part;
        let elements = groups * rows * columns;
        let rounds = |each: usize| elements.div_ceil(each * THREADS);
        let moving = bytes(work, part) / BYTES_A_NANOSECOND;
        let (waiting, computing) = match &work.kernel {
            Kernel::Map(map) => {
                let (steps, inputs) = (map.expression.steps.len(), map.expression.inputs.len());
                let round = 400 + 80 * steps + 50 * inputs;
                (250 + rounds(12) * round + if map.sums() { 300 } else { 0 }, elements * (steps + inputs + 4) / 70)
            }
            Kernel::Product(product) if product.in_lanes => {
                (250 + rounds(1) * depth.div_ceil(8) * 400, elements * depth / 30)
            }
            Kernel::Product(product) => {
                let cost = Tiles::best(part, precision_of(product, precision)).1;
                (cost.waiting as usize, cost.busy as usize)
            }
            Kernel::Invert(_) => match rows {
                ..=32 => {
                    let lanes = rows.next_power_of_two().max(4);
                    (
                        800 + (groups * lanes).div_ceil(THREADS) * rows * (110 + 2 * lanes),
                        groups * rows * lanes * lanes / 25,
                    )
                }
                33..=128 => (groups * (2000 + 120 * rows), elements * rows / 120),
                _ => (groups * rows * 2000, elements * rows / 5),
            },
            Kernel::Gather { .. } => (250 + rounds(1) * 600, elements),
            Kernel::ScatterAdd { values, .. } => (600 + (groups * rows).div_ceil(16) * values.shape[2] * 100, 0),
            Kernel::Random { .. } => (500 + rounds(2) * 200, elements / 2),
            Kernel::Adam(_) => (300 + rounds(8) * 800, moving * 7 / 4),
        };
        Cost { waiting: waiting as u64, busy: computing.max(moving) as u64 }
    }

    /// The time until so many such tasks are done, plus a charge for the blocks that other kernels cannot use meanwhile.
    pub fn of_all(self, tasks: usize) -> u64 {
        let elapsed = tasks.div_ceil(BLOCKS) as u64 * self.waiting + tasks.div_ceil(MULTIPROCESSORS) as u64 * self.busy;
        elapsed + occupying(tasks, self.waiting + self.busy)
    }
}

/// The charge for keeping so many blocks for so long.
pub(super) fn occupying(blocks: usize, time: u64) -> u64 {
    blocks as u64 * time / BLOCKS as u64
}

/// What a task moves. Memory is read in sectors of 8 numbers, however few of those it needs.
pub(super) fn bytes(work: &Work, part: Extent) -> usize {
    let numbers = work.accesses.iter().map(|access| {
        let length =
            |own: usize| access.axes[own].map_or(access.view.shape[own], |axis| part[axis].min(access.view.shape[own]));
        let padded = |own: usize| match access.view.strides[own] {
            0 => 1,
            1 if length(own) < access.view.shape[own] => length(own).next_multiple_of(8),
            _ => length(own),
        };
        // Of a table, only as many columns are read as the result has.
        let is_table = matches!(work.kernel, Kernel::Gather { .. }) && access.axes[2].is_none();
        padded(0) * padded(1) * if is_table { part[2] } else { padded(2) }
    });
    4 * numbers.sum::<usize>()
}

/// 1, 2, 4, 8, 16, 24, 32, 48, 64, 96 and so on, as far as they are below `end`.
pub(super) fn lengths_below(end: usize) -> impl Iterator<Item = usize> {
    let next = |&length: &usize| Some(if length < 16 { 2 * length } else { length + (1 << length.ilog2()) / 2 });
    std::iter::successors(Some(1), next).take_while(move |&length| length < end)
}

/// The sizes of part that are worth trying.
pub(super) fn parts(work: &Work) -> Vec<Extent> {
    const MOST_PARTS: usize = 8 * BLOCKS;
    // Tasks count their elements in 31 bits.
    const MOST_ELEMENTS: usize = 1 << 30;
    let mut whole = work.extent;
    if let Some(chunks) = work.chunks {
        whole[chunks.axis] = chunks.length;
    }
    let mut parts = vec![whole];
    for axis in (0..DEPTH).filter(|&axis| work.is_divisible(axis)) {
        let cut = |part: Extent| {
            lengths_below(part[axis])
                .map(move |length| std::array::from_fn(|at| if at == axis { length } else { part[at] }))
        };
        let is_useful = |&part: &Extent| part.iter().product::<usize>() >= 32 && work.part_count(part) <= MOST_PARTS;
        parts.extend(Vec::from_iter(parts.iter().copied().flat_map(cut).filter(is_useful)));
    }
    let elements = |part: &Extent| part[..DEPTH].iter().product::<usize>();
    let most = parts.iter().map(elements).min().unwrap_or(0).max(MOST_ELEMENTS);
    parts.retain(|part| elements(part) <= most);
    parts
}

/// The time of a kernel in parts of this size, when each starts a job.
pub(super) fn alone(work: &Work, part: Extent, precision: Precision) -> u64 {
    let tasks = work.part_count(part);
    HANDOVER + occupying(tasks, FETCH) + Cost::of(work, part, precision).of_all(tasks)
}

/// The best size of part for a kernel on its own, and its time.
pub(super) fn best_part(work: &Work, precision: Precision) -> (Extent, u64) {
    let timed = parts(work).into_iter().map(|part| (part, alone(work, part, precision)));
    timed.min_by_key(|&(_, time)| time).expect("a kernel can stay whole")
}
