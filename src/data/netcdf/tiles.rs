//! Reads part of a variable in tiles of whole chunks, so that none is decompressed twice and memory stays small.

use super::file::Variable;
use super::packing::Packing;
use crate::base::Result;
use crate::data::region::Patch;
use rayon::prelude::*;
use std::ops::Range;

/// A tile has about this many values, unless one chunk has more or the chunks are many.
const TILE: usize = 1 << 18;
/// Each read walks the index of all chunks, so a tile gets this many values for each of them, to make up for that.
const PER_CHUNK: usize = 64;
/// Threads hold about this many values between them, unless one tile has more.
const IN_FLIGHT: usize = 1 << 24;
/// Where nothing is chunked, rows up to this long are read whole: one long read is quicker than many short ones.
const SHORT_ROW: usize = 512;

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
        let mut all = Vec::from_iter(self.indices.iter().enumerate().map(|(at, &index)| (index, at * self.stride)));
        all.sort_unstable();
        let side = |piece: &[(usize, usize)]| {
            let range = piece[0].0..piece[piece.len() - 1].0 + 1;
            Side { wanted: piece.iter().map(|&(index, adds)| (index - range.start, adds)).collect(), range }
        };
        all.chunk_by(|a, b| a.0 / length == b.0 / length).map(side).collect()
    }
}

/// The sides of the tiles along each dimension, and the most values in a tile. A tile starts as one chunk, and grows
/// along the dimensions that run fastest.
fn cut(variable: &Variable, along: &[Along]) -> Result<(Vec<Vec<Side>>, usize)> {
    let chunk = variable.chunk()?.filter(|chunk| chunk.len() == along.len());
    let widest = |sides: &[Side]| sides.iter().map(|side| side.range.len()).max().unwrap_or(1);
    let length = |axis: usize| chunk.as_ref().map_or(1, |chunk| chunk[axis]);
    let size = |axis: usize| variable.dimensions()[axis].size as usize;
    let chunks = (0..along.len()).map(|axis| size(axis).div_ceil(length(axis)));
    let wished = chunk.as_ref().map_or(0, |_| chunks.fold(PER_CHUNK, usize::saturating_mul)).clamp(TILE, IN_FLIGHT / 2);
    let mut sides = Vec::from_iter(along.iter().map(|along| along.sides(usize::MAX)));
    let mut extents = Vec::from_iter(sides.iter().enumerate().map(|(axis, sides)| widest(sides).min(length(axis))));
    let volume = |extents: &[usize]| extents.iter().fold(1, |volume: usize, &extent| volume.saturating_mul(extent));
    for axis in (0..along.len()).rev() {
        let room = wished / (volume(&extents) / extents[axis]);
        // Entries far apart, such as two levels of many, are read without those between.
        let is_sparse = axis + 1 < along.len() && 2 * along[axis].indices.len() <= widest(&sides[axis]);
        if chunk.is_none() && axis + 1 == along.len() && size(axis) <= SHORT_ROW {
            let wanted = along[axis].indices.iter().enumerate().map(|(at, &index)| (index, at * along[axis].stride));
            sides[axis] = vec![Side { range: 0..size(axis), wanted: wanted.collect() }];
        } else if is_sparse || widest(&sides[axis]) > room {
            let chunks = if is_sparse { 1 } else { (room / length(axis)).max(1) };
            sides[axis] = along[axis].sides(chunks * length(axis));
        }
        extents[axis] = widest(&sides[axis]);
    }
    Ok((sides, volume(&extents)))
}

/// Gives every wanted value to `take` once, in an order that no thread changes. Counts those outside the valid range.
pub(super) fn scan(variable: &Variable, along: &[Along], take: &mut dyn FnMut(Patch)) -> Result<usize> {
    let (packing, (sides, volume)) = (Packing::of(variable), cut(variable, along)?);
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
        let mut values = variable.raw(&Vec::from_iter(tile(number).iter().map(|side| side.range.clone())))?;
        let invalid = packing.unpack(&mut values);
        Ok((number, values, invalid))
    };
    let tiles: usize = sides.iter().map(Vec::len).product();
    let (batch, mut outside) = ((IN_FLIGHT / volume).clamp(1, 2 * rayon::current_num_threads()), 0);
    for first in (0..tiles).step_by(batch) {
        for read in Vec::<Result<_>>::from_par_iter((first..tiles.min(first + batch)).into_par_iter().map(read)) {
            let (number, values, invalid) = read?;
            let [steps, rows, columns] = offsets(&tile(number), along);
            if !invalid.is_empty() {
                let starts = steps.iter().flat_map(|step| rows.iter().map(move |row| step.0 + row.0));
                outside += starts.map(|start| columns.iter().filter(|at| invalid[start + at.0]).count()).sum::<usize>();
            }
            take(Patch { values: &values, steps: &steps, rows: &rows, columns: &columns });
        }
    }
    Ok(outside)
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
