//! Sizes the tiles, gives every buffer its place, and orders the stages.

use super::layout::Placement;
use super::lower::Lowered;
use super::stage::Draft;
use super::view::{Buffer, Layout};
use super::{Kernel, Memory, Plan, Stage, Tiling};
use crate::base::shape;
use crate::graph::Variable;
use std::collections::BTreeMap;
use std::ops::Range;

/// Buffers start on multiples of this many numbers, which is a cache line and the widest vector.
const ALIGNMENT: usize = 16;

/// The buffers that only one stage touches, each with the first and last of its kernels to do so.
type Lifetimes = BTreeMap<usize, (usize, usize)>;

pub(super) fn place(lowered: &Lowered, drafts: &[Draft], variables: &[Variable], tiling: Tiling) -> Plan {
    let locals = if tiling.memory.is_some() { locals(lowered, drafts) } else { vec![Lifetimes::new(); drafts.len()] };
    let mut buffers = Vec::new();
    let mut shared_length = 0;
    for (index, buffer) in lowered.buffers.iter().enumerate() {
        let length = shape::count(buffer.shape);
        buffers.push(Placement { memory: Memory::Shared, range: shared_length..shared_length + length });
        if !locals.iter().any(|lifetimes| lifetimes.contains_key(&index)) {
            shared_length += length.next_multiple_of(ALIGNMENT);
        }
    }

    let mut local_length = 0;
    let stage = |(draft, lifetimes): (&Draft, &Lifetimes)| {
        let tile = tile_length(lowered, draft, lifetimes, tiling);
        let (local_ranges, length) = pack(&lowered.buffers, lifetimes, draft.extent, tile);
        local_length = length.max(local_length);
        for (buffer, range) in local_ranges {
            buffers[buffer] = Placement { memory: Memory::Local, range };
        }
        let sized = |length: usize| {
            let mut kernels: Vec<Kernel> =
                draft.kernels.iter().map(|&kernel| lowered.kernels[kernel].clone()).collect();
            for (view, how) in kernels.iter_mut().flat_map(Kernel::views_mut) {
                let divided = draft.extent > 1 && how.follows[draft.axis];
                if divided {
                    (view.shape[draft.axis], view.advance) = (length, tile * view.strides[draft.axis]);
                }
                let Placement { memory, range } = &buffers[view.buffer];
                if *memory == Memory::Shared {
                    view.offset += range.start;
                    continue;
                }
                if divided && lowered.buffers[view.buffer].layout == Layout::Lanes {
                    for distance in view.strides[1..].iter_mut().chain([&mut view.offset]) {
                        *distance = *distance / draft.extent * tile;
                    }
                }
                (view.memory, view.offset, view.advance) = (Memory::Local, range.start + view.offset, 0);
            }
            kernels
        };
        let last = Some(draft.extent % tile).filter(|&rest| rest > 0).map(sized);
        Stage {
            tiles: draft.extent.div_ceil(tile),
            groups: if draft.axis == 0 { draft.extent } else { 1 },
            kernels: sized(tile),
            last,
            after: draft.after.clone(),
            work: draft.work,
        }
    };
    let stages = by_urgency(drafts.iter().zip(&locals).map(stage).collect());
    Plan { stages, variables: variables.to_vec(), buffers, shared_length, local_length }
}

fn locals(lowered: &Lowered, drafts: &[Draft]) -> Vec<Lifetimes> {
    let mut stages_using = vec![0; lowered.buffers.len()];
    let lifetimes = |draft: &Draft| {
        let mut lifetimes = Lifetimes::new();
        for (position, &kernel) in draft.kernels.iter().enumerate() {
            for (view, _) in lowered.kernels[kernel].views() {
                lifetimes.entry(view.buffer).or_insert((position, position)).1 = position;
            }
        }
        lifetimes.keys().for_each(|&buffer| stages_using[buffer] += 1);
        lifetimes
    };
    let mut locals: Vec<Lifetimes> = drafts.iter().map(lifetimes).collect();
    for lifetimes in &mut locals {
        lifetimes.retain(|&buffer, _| buffer >= lowered.variables && stages_using[buffer] == 1);
    }
    locals
}

fn tile_length(lowered: &Lowered, draft: &Draft, lifetimes: &Lifetimes, tiling: Tiling) -> usize {
    let for_work = draft.extent.div_ceil((draft.work / tiling.work).max(1));
    let length = if draft.axis == 0 {
        let held = pack(&lowered.buffers, lifetimes, draft.extent, draft.extent).1.div_ceil(draft.extent);
        let wanted = for_work.min(tiling.memory.unwrap_or(usize::MAX) / held.max(1)).max(1);
        let in_lanes = |kernel: &Kernel| match kernel {
            Kernel::Invert(_) => true,
            _ => kernel.views().iter().any(|(view, _)| view.is_in_lanes() && view.shape[0] >= ALIGNMENT),
        };
        if draft.kernels.iter().any(|&kernel| in_lanes(&lowered.kernels[kernel])) {
            wanted.next_multiple_of(ALIGNMENT)
        } else {
            wanted
        }
    } else {
        // Each tile of a product rereads one whole operand, so there are few, of whole register tiles.
        for_work.max(draft.extent / 16).next_multiple_of(if draft.axis == 1 { 24 } else { 64 })
    };
    length.min(draft.extent)
}

/// First fit by lifetime. Returns each buffer with its range, and the length needed.
fn pack(buffers: &[Buffer], lifetimes: &Lifetimes, extent: usize, tile: usize) -> (Vec<(usize, Range<usize>)>, usize) {
    let mut by_birth: Vec<_> = lifetimes.iter().collect();
    by_birth.sort_by_key(|(_, (first, _))| *first);
    let (mut ranges, mut needed) = (Vec::new(), 0);
    // Start, end and last use of each buffer in use, in order of start.
    let mut live: Vec<(usize, usize, usize)> = Vec::new();
    for (&buffer, &(first, last)) in by_birth {
        live.retain(|&(_, _, until)| until >= first);
        let used = shape::count(buffers[buffer].shape) / extent * tile;
        let length = used.next_multiple_of(ALIGNMENT);
        let (mut start, mut position) = (0, 0);
        while position < live.len() && live[position].0 < start + length {
            (start, position) = (live[position].1, position + 1);
        }
        live.insert(position, (start, start + length, last));
        ranges.push((buffer, start..start + used));
        needed = needed.max(start + length);
    }
    (ranges, needed)
}

/// Sorts by the longest chain of tiles that still follows, which keeps every stage after those that it needs.
fn by_urgency(stages: Vec<Stage>) -> Vec<Stage> {
    let mut ahead = vec![0; stages.len()];
    for (index, stage) in stages.iter().enumerate().rev() {
        ahead[index] += stage.work.div_ceil(stage.tiles);
        stage.after.iter().for_each(|&earlier| ahead[earlier] = ahead[earlier].max(ahead[index]));
    }
    let mut order: Vec<usize> = (0..stages.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(ahead[index]));
    let mut position = vec![0; stages.len()];
    order.iter().enumerate().for_each(|(new, &old)| position[old] = new);
    let moved = |&old: &usize| Stage {
        after: stages[old].after.iter().map(|&earlier| position[earlier]).collect(),
        ..stages[old].clone()
    };
    order.iter().map(moved).collect()
}
