//! Small matrices, one in each SIMD lane: the scalar algorithm, run on vectors.
#![allow(clippy::needless_range_loop, reason = "constant bounds keep a tile in registers")]

use super::Product;
use crate::simd::{Vector, enabled};

/// Multiplies `groups` pairs of matrices.
/// # Safety
/// See the module above; all three stacks have a group stride of 1, and there is no epilogue.
pub(crate) unsafe fn lane_product<V: Vector>(product: &Product<V::Scalar>, groups: usize) {
    let padded = |side: usize| product.rows.next_multiple_of(side) * product.columns.next_multiple_of(side);
    let by_fours = V::REGISTERS >= 32 && 3 * padded(4) <= 4 * padded(3);
    for first in (0..groups).step_by(V::LANES) {
        let part =
            &Product { a: product.a.skip(first), b: product.b.skip(first), out: product.out.skip(first), ..*product };
        // SAFETY: only as many lanes as there are matrices left are touched.
        unsafe {
            match groups - first {
                left if left < V::LANES => enabled!(V, tiles::<V, 3>(part, left)),
                _ if by_fours => enabled!(V, tiles::<V, 4>(part, V::LANES)),
                _ => enabled!(V, tiles::<V, 3>(part, V::LANES)),
            }
        }
    }
}

#[inline(always)]
unsafe fn tiles<V: Vector, const SIDE: usize>(product: &Product<V::Scalar>, lanes: usize) {
    let Product { rows, columns, depth, a, b, out, .. } = *product;
    for row in (0..rows).step_by(SIDE) {
        // A tile that overhangs computes the last row or column more than once.
        let tile_rows: [usize; SIDE] = std::array::from_fn(|r| (row + r).min(rows - 1));
        for column in (0..columns).step_by(SIDE) {
            let tile_columns: [usize; SIDE] = std::array::from_fn(|c| (column + c).min(columns - 1));
            let mut sums = [[V::of(0.0); SIDE]; SIDE];
            // SAFETY: every row, column and lane exists.
            unsafe {
                for inner in 0..depth {
                    for r in 0..SIDE {
                        let x = V::load_up_to(a.at(tile_rows[r], inner), lanes);
                        for c in 0..SIDE {
                            sums[r][c] = x.mul_add(V::load_up_to(b.at(inner, tile_columns[c]), lanes), sums[r][c]);
                        }
                    }
                }
                for r in 0..SIDE {
                    for c in 0..SIDE {
                        sums[r][c].store_up_to(out.at(tile_rows[r], tile_columns[c]), lanes);
                    }
                }
            }
        }
    }
}

/// Gauss-Jordan elimination in place, in which each lane picks its own pivots.
/// `chosen` is scratch, and `pivots` receives the `n` pivots.
#[inline(always)]
pub(super) fn invert<V: Vector>(n: usize, matrix: &mut [V], chosen: &mut [V], pivots: &mut [V]) {
    for k in 0..n {
        let (mut largest, mut best) = (matrix[k * n + k].abs(), V::of(k as f64));
        for row in k + 1..n {
            let size = matrix[row * n + k].abs();
            let larger = size.above(largest);
            (largest, best) = (V::select(larger, size, largest), V::select(larger, V::of(row as f64), best));
        }
        chosen[k] = best;

        let (above, rest) = matrix.split_at_mut(k * n);
        let (pivot_row, below) = rest.split_at_mut(n);
        if V::any(best.above(V::of(k as f64))) {
            for row in k + 1..n {
                let here = best.equals(V::of(row as f64));
                if V::any(here) {
                    for (a, b) in pivot_row.iter_mut().zip(&mut below[(row - k - 1) * n..]) {
                        (*a, *b) = (V::select(here, *b, *a), V::select(here, *a, *b));
                    }
                }
            }
        }

        pivots[k] = std::mem::replace(&mut pivot_row[k], V::of(1.0));
        let reciprocal = V::of(1.0) / pivots[k];
        for entry in pivot_row.iter_mut() {
            *entry = *entry * reciprocal;
        }
        for row in 0..n - 1 {
            let row = if row < k { &mut above[row * n..][..n] } else { &mut below[(row - k) * n..][..n] };
            let factor = V::of(0.0) - std::mem::replace(&mut row[k], V::of(0.0));
            for (entry, pivot) in row.iter_mut().zip(&*pivot_row) {
                *entry = factor.mul_add(*pivot, *entry);
            }
        }
    }

    // Exchanging rows of the matrix has exchanged columns of its inverse.
    for k in (0..n).rev() {
        if V::any(chosen[k].above(V::of(k as f64))) {
            for other in k + 1..n {
                let here = chosen[k].equals(V::of(other as f64));
                if V::any(here) {
                    for row in 0..n {
                        let (a, b) = (matrix[row * n + k], matrix[row * n + other]);
                        (matrix[row * n + k], matrix[row * n + other]) = (V::select(here, b, a), V::select(here, a, b));
                    }
                }
            }
        }
    }
}
