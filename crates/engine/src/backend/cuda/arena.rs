//! Gives every buffer its place. One whose readers are sure to be done hands its memory on, which adds no waiting.

use super::chain::Chain;
use super::order::{Order, Waits};
use super::rewrite::Works;
use super::work::Access;

/// Buffers start on multiples of this many numbers, which is a cache line.
const ALIGNMENT: usize = 32;

pub(super) struct Arena {
    pub offsets: Vec<usize>,
    pub length: usize,
}

/// An access by the kernel at some position in some chain.
struct Use<'w> {
    chain: usize,
    position: usize,
    access: &'w Access,
}

impl Arena {
    pub fn new(works: &Works, chains: &[Chain], order: &Order, waits: &Waits) -> Arena {
        let (mut uses, mut by_first_use) = (Vec::from_iter(works.buffers.iter().map(|_| Vec::new())), Vec::new());
        for chain in order.chains() {
            for (position, link) in chains[chain].links.iter().enumerate() {
                for access in &works.works[link.work].accesses {
                    let buffer = access.view.buffer;
                    by_first_use.extend((buffer >= works.variables && uses[buffer].is_empty()).then_some(buffer));
                    uses[buffer].push(Use { chain, position, access });
                }
            }
        }
        let precedes = |old: &Use, new: &Use| {
            let (chain, earlier) = (&chains[new.chain], &chains[old.chain].links[old.position]);
            let later = &chain.links[new.position];
            // Within a chain, a block may overwrite what only that block has read.
            let is_own = |axis: usize| {
                earlier.axes[axis]
                    .zip(later.axes[axis])
                    .is_some_and(|(first, second)| old.access.runs_with(first, new.access, second))
            };
            waits.is_after[later.work][earlier.work]
                || old.chain == new.chain && old.position < new.position && chain.cut_axes(works).all(is_own)
        };
        let can_follow = |old: usize, new: usize| {
            uses[new]
                .iter()
                .filter(|new| new.access.writes)
                .all(|new| uses[old].iter().rev().all(|old| precedes(old, new)))
        };

        let mut arena = Arena { offsets: vec![0; works.buffers.len()], length: 0 };
        (0..works.variables).for_each(|variable| arena.append(variable, works.buffers[variable]));
        // The length of each stretch of memory and its buffers. The last was used last, so it may be in the cache.
        let mut stretches: Vec<(usize, Vec<usize>)> = Vec::new();
        for buffer in by_first_use {
            let is_usable = |(length, held): &(usize, Vec<usize>)| {
                *length >= works.buffers[buffer] && held.iter().rev().all(|&old| can_follow(old, buffer))
            };
            let usable = (0..stretches.len()).rev().filter(|&at| is_usable(&stretches[at]));
            let (length, mut held) = usable
                .min_by_key(|&at| stretches[at].0)
                .map_or((works.buffers[buffer], Vec::new()), |at| stretches.remove(at));
            match held.first() {
                Some(&old) => arena.offsets[buffer] = arena.offsets[old],
                None => arena.append(buffer, length),
            }
            held.push(buffer);
            stretches.push((length, held));
        }
        arena
    }

    fn append(&mut self, buffer: usize, length: usize) {
        self.offsets[buffer] = self.length;
        self.length += length.next_multiple_of(ALIGNMENT);
    }
}
