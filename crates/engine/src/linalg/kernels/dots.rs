//! Products whose operands are both contiguous along the inner dimension, as weight gradients are.
//! Each entry is a dot product, so nothing needs transposing and a thin result wastes no lanes.
#![allow(clippy::needless_range_loop, reason = "constant bounds keep a tile in registers")]

use super::Product;
use crate::simd::{MAX_LANES, Vector, enabled};

/// Above this size, transposing one operand costs less than summing the lanes of every entry.
const MAX_SIDE: usize = 24;

pub(super) fn suits<V: Vector>(product: &Product<V::Scalar>) -> bool {
    let contiguous = product.a.column == 1 && product.b.row == 1;
    let only_adds = product.epilogue.scale.is_none() && product.epilogue.gate.is_none();
    contiguous && only_adds && product.depth >= 2 * V::LANES && product.rows.min(product.columns) <= MAX_SIDE
}

/// # Safety
/// See the module above; [`suits`] holds.
pub(super) unsafe fn run<V: Vector>(product: &Product<V::Scalar>) {
    let Product { rows, columns, a, b, out, .. } = *product;
    let wide = Product {
        rows: columns,
        columns: rows,
        a: b.transposed(),
        b: a.transposed(),
        out: out.transposed(),
        ..*product
    };
    let tall = if rows >= columns { product } else { &wide };
    // SAFETY: the transposed product touches the same entries.
    unsafe {
        match (V::LANES, tall.columns) {
            (..8, _) => tiles::<V, 2, 2>(tall),
            (_, 1) => tiles::<V, 8, 1>(tall),
            (16, 3..) => tiles::<V, 4, 4>(tall),
            _ => tiles::<V, 4, 2>(tall),
        }
        if let Some(term) = product.epilogue.term {
            (0..rows).for_each(|row| (0..columns).for_each(|column| *out.at(row, column) += *term.at(row, column)));
        }
    }
}

/// A tile has at most `LANES` entries.
unsafe fn tiles<V: Vector, const ROWS: usize, const COLUMNS: usize>(product: &Product<V::Scalar>) {
    let Product { rows, columns, depth, a, b, out, .. } = *product;
    // SAFETY: a tile that overhangs reads the last row or column again, and stores only what exists.
    enabled!(V, unsafe {
        for row in (0..rows).step_by(ROWS) {
            let left: [_; ROWS] = std::array::from_fn(|r| a.at((row + r).min(rows - 1), 0));
            for column in (0..columns).step_by(COLUMNS) {
                let right: [_; COLUMNS] = std::array::from_fn(|c| b.at(0, (column + c).min(columns - 1)));
                let mut sums = [V::of(0.0); MAX_LANES];
                macro_rules! add_products {
                    ($inner:expr, $count:expr) => {
                        for r in 0..ROWS {
                            let x = V::load_up_to(left[r].add($inner), $count);
                            for c in 0..COLUMNS {
                                sums[r * COLUMNS + c] =
                                    x.mul_add(V::load_up_to(right[c].add($inner), $count), sums[r * COLUMNS + c]);
                            }
                        }
                    };
                }
                for vector in 0..depth / V::LANES {
                    add_products!(vector * V::LANES, V::LANES);
                }
                if depth % V::LANES > 0 {
                    add_products!(depth - depth % V::LANES, depth % V::LANES);
                }
                let totals = V::sums(sums).lanes();
                for r in 0..ROWS.min(rows - row) {
                    for c in 0..COLUMNS {
                        if column + c < columns {
                            *out.at(row + r, column + c) = totals[r * COLUMNS + c];
                        }
                    }
                }
            }
        }
    })
}
