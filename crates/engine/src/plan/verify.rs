//! Verifies what the CPU back end's `unsafe` code assumes of a plan.
//!
//! It takes nothing on trust from the planner: lifetimes and dependencies are worked out again from the kernels.
//! It reasons about strides and never visits an element or a tile, so its cost does not grow with the tensors.

use super::layout::Placement;
use super::{Invert, Kernel, Map, Memory, Plan, Product, Stage, View};
use crate::base::shape;
use std::collections::BTreeMap;

/// The first rule that a plan breaks.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("buffer {0} lies outside its memory")]
    BufferOutOfBounds(usize),
    #[error("buffers {0} and {1} overlap while both are in use")]
    Overlap(usize, usize),
    #[error("a view lies outside buffer {0}")]
    ViewOutOfBounds(usize),
    #[error("the operands of a kernel in stage {0} do not have the shapes and strides that it needs")]
    Operands(usize),
    #[error("a kernel writes buffer {0}, which is also another of its operands")]
    Aliased(usize),
    #[error("a tile reads local buffer {0} before it has written it")]
    Unwritten(usize),
    #[error("one tile of a stage may write a part of buffer {0} that another tile uses")]
    TilesRace(usize),
    #[error("a stage does not wait for an earlier one, though both use buffer {0} and one writes it")]
    StagesRace(usize),
    #[error("stage {0} could never finish")]
    Deadlock(usize),
}

type Verdict = Result<(), Flaw>;

fn require(holds: bool, flaw: Flaw) -> Verdict {
    if holds { Ok(()) } else { Err(flaw) }
}

/// One operand of a kernel.
struct Access {
    view: View,
    writes: bool,
    /// The position of the kernel in its stage.
    kernel: usize,
    /// The last tile that runs the kernel.
    last_tile: usize,
}

/// The last stage to write a shared buffer, and the stages that have read it since.
#[derive(Clone, Default)]
struct Users {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl Plan {
    /// Fails unless every access stays within its buffer, and no two tiles that can run together race.
    pub(crate) fn verify(&self) -> Verdict {
        self.verify_placements()?;
        let mut users = vec![Users::default(); self.buffers.len()];
        for (index, stage) in self.stages.iter().enumerate() {
            let waits_once_for_earlier =
                |(at, need): (usize, &usize)| *need < index && !stage.after[..at].contains(need);
            let can_finish = stage.tiles > 0 && stage.after.iter().enumerate().all(waits_once_for_earlier);
            require(can_finish, Flaw::Deadlock(index))?;

            let mut shared = Vec::new();
            for (kernels, last_tile) in kernel_lists(stage) {
                require(kernels.iter().all(operands_fit), Flaw::Operands(index))?;
                let accesses = accesses(kernels, last_tile);
                self.verify_views(&accesses)?;
                self.verify_lifetimes(&accesses)?;
                shared.extend(accesses.into_iter().filter(|access| access.view.memory == Memory::Shared));
            }

            shared.sort_by_key(|access| access.view.buffer);
            for accesses in shared.chunk_by(|a, b| a.view.buffer == b.view.buffer) {
                let (buffer, writes) = (accesses[0].view.buffer, accesses.iter().any(|access| access.writes));
                require(!writes || stage.tiles == 1 || tiles_are_disjoint(accesses), Flaw::TilesRace(buffer))?;
                let Users { writer, readers } = &mut users[buffer];
                let mut conflicts = writer.iter().chain(readers.iter().filter(|_| writes));
                require(conflicts.all(|earlier| stage.after.contains(earlier)), Flaw::StagesRace(buffer))?;
                if writes {
                    users[buffer] = Users { writer: Some(index), readers: Vec::new() };
                } else {
                    readers.push(index);
                }
            }
        }
        Ok(())
    }

    /// Every buffer lies within its memory. Shared buffers live for the whole step, so none may overlap another.
    fn verify_placements(&self) -> Verdict {
        let mut shared = Vec::new();
        for (buffer, Placement { memory, range }) in self.buffers.iter().enumerate() {
            let length = if *memory == Memory::Shared { self.shared_length } else { self.local_length };
            require(range.end <= length, Flaw::BufferOutOfBounds(buffer))?;
            if *memory == Memory::Shared {
                shared.push(buffer);
            }
        }
        shared.sort_by_key(|&buffer| self.buffers[buffer].range.start);
        shared.array_windows().try_for_each(|&[a, b]| self.verify_apart(a, b))
    }

    fn verify_apart(&self, a: usize, b: usize) -> Verdict {
        let (first, second) = (&self.buffers[a].range, &self.buffers[b].range);
        require(first.end <= second.start || second.end <= first.start, Flaw::Overlap(a, b))
    }

    /// Each view lies within its buffer on every tile, and no output shares a buffer with another operand.
    fn verify_views(&self, accesses: &[Access]) -> Verdict {
        for operands in accesses.chunk_by(|a, b| a.kernel == b.kernel) {
            for &Access { view, writes, last_tile, .. } in operands {
                let last = view.offset + last_tile * view.advance + reach(axes(&view));
                let holds_view = |Placement { memory, range }: &Placement| {
                    *memory == view.memory && range.contains(&view.offset) && range.contains(&last)
                };
                require(self.buffers.get(view.buffer).is_some_and(holds_view), Flaw::ViewOutOfBounds(view.buffer))?;
                let same_buffer = operands.iter().filter(|other| other.view.buffer == view.buffer);
                require(!writes || same_buffer.count() == 1, Flaw::Aliased(view.buffer))?;
            }
        }
        Ok(())
    }

    /// A local buffer lives from the kernel that first writes it to the last that uses it, and overlaps none that
    /// is alive meanwhile.
    fn verify_lifetimes(&self, accesses: &[Access]) -> Verdict {
        let locals = accesses.iter().filter(|access| access.view.memory == Memory::Local);
        let mut last_use = BTreeMap::new();
        last_use.extend(locals.clone().map(|access| (access.view.buffer, access.kernel)));
        // Each live buffer, with the last kernel to use it.
        let mut live: Vec<(usize, usize)> = Vec::new();
        for &Access { view: View { buffer, .. }, writes, kernel, .. } in locals {
            // Only the first access to a buffer finds its entry.
            let Some(until) = last_use.remove(&buffer) else { continue };
            require(writes, Flaw::Unwritten(buffer))?;
            live.retain(|&(_, until)| until >= kernel);
            live.iter().try_for_each(|&(other, _)| self.verify_apart(other, buffer))?;
            live.push((buffer, until));
        }
        Ok(())
    }
}

/// The kernels of the whole tiles and those of a shorter last tile, each list with the last tile that runs it.
fn kernel_lists(stage: &Stage) -> impl Iterator<Item = (&Vec<Kernel>, usize)> {
    let whole_tiles = stage.tiles - usize::from(stage.last.is_some());
    let whole = whole_tiles.checked_sub(1).map(|last_tile| (&stage.kernels, last_tile));
    whole.into_iter().chain(stage.last.as_ref().map(|kernels| (kernels, stage.tiles - 1)))
}

fn accesses(kernels: &[Kernel], last_tile: usize) -> Vec<Access> {
    let of_kernel = |(position, kernel): (usize, &Kernel)| {
        kernel.accesses().map(move |(view, writes)| Access { view, writes, kernel: position, last_tile })
    };
    kernels.iter().enumerate().flat_map(of_kernel).collect()
}

/// The length and stride of each axis that has more than one element.
fn axes(view: &View) -> impl Iterator<Item = (usize, usize)> + use<> {
    view.shape.into_iter().zip(view.strides).filter(|&(length, _)| length > 1)
}

/// The distance from the first element along these axes to the last.
fn reach(axes: impl Iterator<Item = (usize, usize)>) -> usize {
    axes.map(|(length, stride)| (length - 1) * stride).sum()
}

/// Whether each element of a buffer is used by one tile at most.
///
/// That holds if, at every position `x` that tile `t` uses, `(x mod period) / advance = t`. Positions count from
/// the lowest offset. Offsets and strides below `advance` move within a tile's band, and `period` is the greatest
/// common divisor of all the others. A matrix that is cut by columns, for example, has the period of one row.
fn tiles_are_disjoint(accesses: &[Access]) -> bool {
    let advance = accesses[0].view.advance;
    let origin = accesses.iter().map(|access| access.view.offset).min().unwrap_or(0);
    // An offset acts as one step along a further axis.
    let moves = |view: &View| axes(view).chain([(2, view.offset - origin)]);
    let strides = accesses.iter().flat_map(|access| moves(&access.view)).map(|(_, stride)| stride);
    let period = strides.filter(|&stride| stride >= advance).reduce(gcd).unwrap_or(usize::MAX);
    accesses.iter().all(|Access { view, last_tile, .. }| {
        let within = reach(moves(view).filter(|&(_, stride)| stride < advance));
        view.advance == advance && within < advance && last_tile * advance + within < period
    })
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A kernel takes its loop bounds from one operand and assumes some strides, so it stays within its views only if
/// they agree with those.
fn operands_fit(kernel: &Kernel) -> bool {
    let is_contiguous = |view: &View| axes(view).eq(axes(&View::row_major(0, 0, view.shape)));
    match kernel {
        Kernel::Map(Map { expression, out }) => expression.inputs.iter().all(|input| input.shape == out.shape),
        Kernel::Product(product) => {
            let Product { a, b, out, in_lanes, scale, term, sign, .. } = &**product;
            let ([groups, rows, columns], depth) = (out.shape, a.shape[2]);
            let has_layout = match in_lanes {
                true => [a, b, out].iter().all(|view| view.strides[0] == 1),
                false => [term, sign].into_iter().flatten().chain([out]).all(View::has_contiguous_rows),
            };
            has_layout
                && (a.shape, b.shape) == ([groups, rows, depth], [groups, depth, columns])
                && [scale, term, sign].into_iter().flatten().all(|view| view.shape == out.shape)
        }
        Kernel::Invert(Invert { a, out, log_det }) => {
            let [groups, rows, columns] = a.shape;
            rows == columns && out.shape == a.shape && log_det.is_none_or(|view| view.shape == [groups, 1, 1])
        }
        Kernel::Gather { table, index, out: picked } | Kernel::ScatterAdd { values: picked, index, out: table } => {
            table.shape[..2] == picked.shape[..2] && table.shape[2] > 0 && index.shape[2] == picked.shape[2]
        }
        Kernel::Random { out, .. } => is_contiguous(out),
        Kernel::Adam(adam) => {
            let tensors = [adam.parameter, adam.mean, adam.square, adam.gradient];
            tensors.iter().all(|view| view.shape == adam.parameter.shape && is_contiguous(view))
                && shape::count(adam.controls.shape) == 3
                && is_contiguous(&adam.controls)
        }
    }
}
