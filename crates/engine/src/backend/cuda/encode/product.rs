//! The tasks of `kernels/product.cuh`.

use super::{for_copies, in_whole_packets, task};
use crate::backend::cuda::Precision;
use crate::backend::cuda::cost::Cost;
use crate::backend::cuda::table::{self, Kind, SCRATCH_WORDS, Space, THREADS, Task, WARP};
use crate::backend::cuda::work::Extent;
use crate::plan::{Product, View};

/// A warp's fragments of 16 by 8, down and across, and the strips that shared memory holds at once.
const VARIANTS: [[usize; 3]; 5] = [[1, 1, 4], [1, 2, 4], [2, 2, 3], [2, 4, 3], [3, 3, 3]];
const WARPS: usize = THREADS / WARP;
/// The sizes of `kernels/tensor_cores.cuh`.
const STRIP_DEPTH: usize = 32;
const EIGHT_LINES_PITCH: usize = 296;

/// Smaller products would gain nothing from rounding.
pub(in crate::backend::cuda) fn precision_of(product: &Product, asked: Precision) -> Precision {
    let [_, rows, columns] = product.out.shape;
    if rows.min(columns).min(product.a.shape[2]) >= 32 { asked } else { Precision::F32 }
}

/// How a block covers its part of a product.
#[derive(Clone, Copy)]
pub(in crate::backend::cuda) struct Tiles {
    variant: [usize; 3],
    warps_across: usize,
}

impl Tiles {
    pub fn best(part: Extent, precision: Precision) -> (Tiles, Cost) {
        let all =
            VARIANTS.into_iter().flat_map(|variant| [1, 2, 4, 8].map(|warps_across| Tiles { variant, warps_across }));
        let fits = |tiles: &Tiles| {
            (tiles.height() + tiles.width()) / 8 * EIGHT_LINES_PITCH * tiles.variant[2] <= SCRATCH_WORDS
        };
        let timed = all.filter(fits).map(|tiles| (tiles, tiles.cost(part, precision)));
        timed.min_by_key(|(_, cost)| cost.waiting + cost.busy).expect("the smallest tile fits")
    }

    fn height(self) -> usize {
        WARPS / self.warps_across * 16 * self.variant[0]
    }

    fn width(self) -> usize {
        self.warps_across * 8 * self.variant[1]
    }

    fn grid(self, [groups, rows, columns, _]: Extent) -> [usize; 3] {
        [groups, rows.div_ceil(self.height()), columns.div_ceil(self.width())]
    }

    fn cost(self, part: Extent, precision: Precision) -> Cost {
        let ([down, across, _], depth, tiles) = (self.variant, part[3], self.grid(part).iter().product::<usize>());
        let (fragments, loads) = (down * across, 4 * down + 2 * across);
        // The instructions of one warp. A multiprocessor runs those of all 8 at about one a nanosecond.
        let for_8_entries =
            if precision == Precision::F32 { 4 * loads + 13 * fragments } else { 3 * loads + 2 * fragments };
        let copying = 70 + (self.height().min(part[1]) + self.width().min(part[2])) / 3;
        let instructions = depth.div_ceil(8) * for_8_entries + depth.div_ceil(STRIP_DEPTH) * copying + 60 * fragments;
        let waiting = 900 + 80 * depth.div_ceil(STRIP_DEPTH) + if fragments > 2 { 100 * fragments } else { 0 };
        Cost { waiting: (tiles * waiting) as u64, busy: (tiles * instructions * 5 / 4) as u64 }
    }
}

pub(super) fn encode(product: &Product, precision: Precision) -> Task {
    let Product { a, b, out, in_lanes, scale, term, slope, sign } = *product;
    let ([groups, rows, columns], depth) = (out.shape, a.shape[2]);
    if in_lanes {
        let mut task = task(Kind::LaneProduct, &[out, a, b], [depth as u32, 0, 0, 0]);
        task.header.outer = Space::new([rows, columns, groups]);
        return task;
    }
    let (tiles, _) = Tiles::best([groups, rows, columns, depth], precision);
    let parameters = [depth as u32, slope.unwrap_or(0.0).to_bits(), precision as u32, tiles.warps_across.ilog2()];
    let mut task = task(Kind::TiledProduct, &[out], parameters);

    // Each operand as [groups, lines, depth] if it is copied along its depth, and else transposed.
    let to_copy = |lines: View| {
        let along_depth = lines.strides[2] == 1 || lines.strides[1] != 1;
        (for_copies(if along_depth { lines } else { lines.permute([0, 2, 1]) }), along_depth)
    };
    let [(left, left_along_depth), (right, right_along_depth)] = [a, b.permute([0, 2, 1])].map(to_copy);
    task.views.extend([left, right]);
    task.views.extend([scale, term, sign].map(|view| view.map(in_whole_packets).unwrap_or_default()));
    let header = &mut task.header;
    header.flags = table::flags([
        scale.is_some(),
        term.is_some(),
        slope.is_some(),
        sign.is_some(),
        left_along_depth,
        right_along_depth,
    ]);
    header.variant = (tiles.variant[0] * tiles.variant[1]) as u32;
    header.outer = Space::new(tiles.grid([groups, rows, columns, depth]));
    header.inner = Space::new([1, tiles.height(), tiles.width() / 4]);
    task
}
