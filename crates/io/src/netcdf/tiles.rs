//! Reads part of a variable in tiles of whole chunks, so that none is decompressed twice and memory stays small.

use super::file::Variable;
use super::packing::{Packing, Rejected};
use crate::region::Patch;
use hindcause_engine::base::Result;
use rayon::prelude::*;
use std::ops::Range;

/// A tile has about this many values, unless one chunk has more or the chunks are many.
const TILE: usize = 1 << 18;
/// Each read walks the index of all chunks, so a tile gets this many values for each of them, to make up for that.
const PER_CHUNK: usize = 64;
/// Threads hold about this many values between them, unless one tile has more.
const IN_FLIGHT: usize = 1 << 24;
/// A tile has about this many values in a file without chunks, whose tiles are cheap to read and so are made to stay in the processor's cache.
const PLAIN_TILE: usize = 1 << 15;

/// What is read along one dimension.
#[derive(Clone, Copy)]
pub(super) struct Along<'a> {
    /// In the order of the result.
    pub indices: &'a [usize],
    /// How much the number of the step or the cell grows from one of them to the next.
    pub stride: usize,
    pub is_step: bool,
}

/// One side of a tile.
struct Side {
    range: Range<usize>,
    /// The wanted indices, counted from the start of the range, each with what it adds to its step or cell.
    wanted: Vec<(usize, usize)>,
}

impl Along<'_> {
    /// Cuts the dimension at multiples of `length`, and trims each piece to what is wanted of it.
    fn sides(&self, length: usize) -> Vec<Side> {
        self.sides_by(|a, b| a / length == b / length)
    }

    /// Cuts the dimension between the wanted indices that do not belong `together`.
    fn sides_by(&self, together: impl Fn(usize, usize) -> bool) -> Vec<Side> {
        let mut all = Vec::from_iter(self.indices.iter().enumerate().map(|(at, &index)| (index, at * self.stride)));
        all.sort_unstable();
        let side = |piece: &[(usize, usize)]| {
            let range = piece[0].0..piece[piece.len() - 1].0 + 1;
            Side { wanted: piece.iter().map(|&(index, adds)| (index - range.start, adds)).collect(), range }
        };
        all.chunk_by(|a, b| together(a.0, b.0)).map(side).collect()
    }
}

/// The sides of the tiles along each dimension, and how many tiles to read at once. A tile starts as one chunk, and grows
/// along the dimensions that run fastest.
fn cut(variable: &Variable, along: &[Along]) -> Result<(Vec<Vec<Side>>, usize)> {
    let chunk = variable.chunk()?.filter(|chunk| chunk.len() == along.len());
    let widest = |sides: &[Side]| sides.iter().map(|side| side.range.len()).max().unwrap_or(1);
    let length = |axis: usize| chunk.as_ref().map_or(1, |chunk| chunk[axis]);
    let size = |axis: usize| variable.dimensions()[axis].size as usize;
    let chunks = (0..along.len()).map(|axis| size(axis).div_ceil(length(axis)));
    let is_plain = chunk.is_none() && !variable.is_in_memory();
    let wished = match chunk {
        Some(_) => chunks.fold(PER_CHUNK, usize::saturating_mul).clamp(TILE, IN_FLIGHT / 2),
        None if is_plain => PLAIN_TILE,
        None => TILE,
    };
    let mut sides = Vec::from_iter(along.iter().map(|along| along.sides(usize::MAX)));
    let mut extents = Vec::from_iter(sides.iter().enumerate().map(|(axis, sides)| widest(sides).min(length(axis))));
    let volume = |extents: &[usize]| extents.iter().fold(1, |volume: usize, &extent| volume.saturating_mul(extent));
    for axis in (0..along.len()).rev() {
        let room = wished / (volume(&extents) / extents[axis]);
        // Entries far apart, such as two levels of many, are read without those between.
        let is_sparse = axis + 1 < along.len() && 2 * along[axis].indices.len() <= widest(&sides[axis]);
        if is_sparse || widest(&sides[axis]) > room {
            let chunks = if is_sparse { 1 } else { (room / length(axis)).max(1) };
            sides[axis] = along[axis].sides(chunks * length(axis));
        } else if chunk.is_none() {
            // A box across the first meridian takes both ends of each row, and not its middle.
            sides[axis] = along[axis].sides_by(|a, b| b - a <= size(axis) / 2 + 1);
        }
        extents[axis] = widest(&sides[axis]);
    }
    // Without chunks there is nothing to decompress, and further threads would only take the tiles out of the cache.
    let batch = if is_plain { 1 } else { (IN_FLIGHT / volume(&extents)).clamp(1, 2 * rayon::current_num_threads()) };
    Ok((sides, batch))
}

/// What a scan met among the wanted numbers.
#[derive(Default)]
pub(super) struct Tally {
    pub has_values: bool,
    pub unwritten: usize,
    pub out_of_range: usize,
    pub flags: usize,
}

/// Gives every wanted value to `take` once, in an order that no thread changes. Gaps are filled from the `fallbacks`,
/// which are further entries along one axis.
pub(super) fn scan(
    variable: &Variable,
    packing: &Packing,
    (along, fallbacks): (&[Along], Option<&(usize, Vec<usize>)>),
    take: &mut dyn FnMut(Patch),
) -> Result<Tally> {
    let (sides, batch) = cut(variable, along)?;
    let tile = |mut number: usize| {
        let mut tile = Vec::from_iter(sides.iter().rev().map(|sides| {
            let side = &sides[number % sides.len()];
            number /= sides.len();
            side
        }));
        tile.reverse();
        tile
    };
    let read = |number: usize| {
        let mut ranges = Vec::from_iter(tile(number).iter().map(|side| side.range.clone()));
        let mut values = variable.raw(&ranges)?;
        let mut rejected = packing.unpack(&mut values);
        for (axis, entry) in fallbacks.iter().flat_map(|(axis, all)| all.iter().map(move |&entry| (*axis, entry))) {
            ranges[axis] = entry..entry + 1;
            let mut others = variable.raw(&ranges)?;
            let theirs = packing.unpack(&mut others);
            rejected.resize(rejected.len().max(theirs.len()), None);
            rejected.iter_mut().zip(theirs).for_each(|(own, theirs)| *own = own.or(theirs));
            values.iter_mut().zip(others).filter(|(own, _)| own.is_nan()).for_each(|(own, other)| *own = other);
        }
        Ok((number, values, rejected))
    };
    let (tiles, mut tally) = (sides.iter().map(Vec::len).product::<usize>(), Tally::default());
    for first in (0..tiles).step_by(batch) {
        for read in Vec::<Result<_>>::from_par_iter((first..tiles.min(first + batch)).into_par_iter().map(read)) {
            let (number, values, rejected) = read?;
            let [steps, rows, columns] = offsets(&tile(number), along);
            let starts = steps.iter().flat_map(|step| rows.iter().map(move |row| step.0 + row.0));
            let wanted = starts.flat_map(|start| columns.iter().map(move |column| start + column.0));
            tally.has_values = tally.has_values || wanted.clone().any(|at| !values[at].is_nan());
            for why in wanted.map_while(|at| rejected.get(at)).flatten() {
                match why {
                    Rejected::OutOfRange => tally.out_of_range += 1,
                    Rejected::Unwritten => tally.unwritten += 1,
                    Rejected::Flag => tally.flags += 1,
                }
            }
            take(Patch { values: &values, steps: &steps, rows: &rows, columns: &columns });
        }
    }
    Ok(tally)
}

/// The lists of a [`Patch`]. Its columns lie along the fastest dimension of cells, and its rows along all the others.
fn offsets(tile: &[&Side], along: &[Along]) -> [Vec<(usize, usize)>; 3] {
    let (mut lists, mut stride) = ([vec![(0, 0)], vec![(0, 0)], vec![(0, 0)]], 1);
    for (side, along) in tile.iter().zip(along).rev() {
        let list = &mut lists[if along.is_step {
            0
        } else if lists[2].len() > 1 {
            1
        } else {
            2
        }];
        let shifted =
            |&(index, adds): &(usize, usize)| list.iter().map(move |&(at, to)| (at + index * stride, to + adds));
        *list = side.wanted.iter().flat_map(shifted).collect();
        stride *= side.range.len();
    }
    lists
}
