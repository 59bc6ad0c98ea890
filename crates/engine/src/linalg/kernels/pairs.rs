//! Products with operands rounded to bf16 and sums in f32.
//!
//! Two neighbours along the inner dimension share one 32-bit word. What is left is an ordinary product of half the
//! depth, in which one instruction multiplies both halves of each word.

use super::{Product, Strided, StridedMut};
use crate::simd::{Bf16Pairs, Vector, enabled};

/// Below these rows, columns and depth, rounding the operands costs more than it saves.
const LEAST: [usize; 3] = [16, 16, 32];
const LANES: usize = Bf16Pairs::LANES;

fn length(lines: usize, depth: usize) -> usize {
    (lines * depth.div_ceil(2)).next_multiple_of(LANES)
}

/// The length of the scratch that [`run`] needs.
pub(crate) fn scratch_length(rows: usize, columns: usize, depth: usize) -> usize {
    length(rows, depth) + length(columns, depth)
}

pub(crate) fn suits(&Product { rows, columns, depth, a, b, .. }: &Product<f32>) -> bool {
    [rows, columns, depth].iter().zip(LEAST).all(|(&size, least)| size >= least)
        && [a, b].iter().all(|operand| operand.row == 1 || operand.column == 1)
}

/// # Safety
/// As for [`Product::run`]. The product [`suits`], the processor has AVX-512 BF16, and `scratch` is long enough.
pub(crate) unsafe fn run(product: &Product<f32>, scratch: *mut f32, panel: *mut f32) {
    let Product { rows, columns, depth, a, b, .. } = *product;
    // SAFETY: the caller's promise is passed on, and each operand has its own part of the scratch.
    unsafe {
        let a = pack(a, rows, depth, scratch);
        let b = pack(b.transposed(), columns, depth, scratch.add(length(rows, depth))).transposed();
        Product { a, b, depth: depth.div_ceil(2), ..*product }.in_panels::<Bf16Pairs>(panel);
    }
}

/// Pairs up the columns, and keeps whichever axis is contiguous. An odd column is paired with zeros.
unsafe fn pack(from: Strided<f32>, rows: usize, depth: usize, scratch: *mut f32) -> Strided<f32> {
    let words = depth.div_ceil(2);
    // SAFETY: every load and store is cut to the entries that exist.
    enabled!(Bf16Pairs, unsafe {
        if from.column == 1 {
            let to = StridedMut::new(scratch, [0, words, 1]);
            for row in 0..rows {
                for word in (0..words).step_by(LANES) {
                    let left = depth - 2 * word;
                    let first = Bf16Pairs::load_up_to(from.at(row, 2 * word), left);
                    let second = Bf16Pairs::load_up_to(from.at(row, 2 * word + LANES), left.saturating_sub(LANES));
                    Bf16Pairs::rounded(first, second).store_up_to(to.at(row, word), words - word);
                }
            }
            return to.read_only();
        }
        let to = StridedMut::new(scratch, [0, 1, rows]);
        for word in 0..words {
            for row in (0..rows).step_by(LANES) {
                let (left, has_second) = (rows - row, 2 * word + 1 < depth);
                let first = Bf16Pairs::load_up_to(from.at(row, 2 * word), left);
                let second = Bf16Pairs::load_up_to(from.at(row, 2 * word + 1), left * usize::from(has_second));
                Bf16Pairs::rounded(first, second).interleaved().store_up_to(to.at(row, word), left);
            }
        }
        to.read_only()
    })
}
