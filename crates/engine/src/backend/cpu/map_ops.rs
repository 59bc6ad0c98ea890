//! Elementwise operations and sums on one block.
//!
//! They share one contract: each block is valid for the size, and the rows of an input are contiguous or repeat
//! one number. The output may be one of the inputs.

use crate::graph::{Binary, Unary};
use crate::linalg::kernels::{Strided, StridedMut};
use crate::simd::{VectorF32, enabled, math};

pub(super) type Block = Strided<f32>;
pub(super) type BlockMut = StridedMut<f32>;

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: usize,
    pub columns: usize,
}

/// Stores `$value`, computed from one vector of each named block, over all of `$to`.
macro_rules! sweep {
    ($size:ident, $to:ident, [$($input:ident),*] => $value:expr) => {
        // SAFETY: the module's contract.
        enabled!(V, unsafe {
            let whole = $size.columns - $size.columns % V::LANES;
            for row in 0..$size.rows {
                let to = $to.at(row, 0);
                $(let $input = Row::<V>::new($input, row);)*
                let mut at = 0;
                while at < whole {
                    $(let $input = $input.load(at, V::LANES);)*
                    $value.store(to.add(at));
                    at += V::LANES;
                }
                if whole < $size.columns {
                    $(let $input = $input.load(whole, $size.columns - whole);)*
                    $value.store_few(to.add(whole), $size.columns - whole);
                }
            }
        })
    };
}

#[derive(Clone, Copy)]
struct Row<V> {
    start: *const f32,
    repeats: bool,
    first: V,
}

impl<V: VectorF32> Row<V> {
    #[inline(always)]
    unsafe fn new(block: Block, row: usize) -> Self {
        let start = block.at(row, 0);
        // SAFETY: the row exists.
        Row { start, repeats: block.column == 0, first: V::splat(unsafe { *start }) }
    }

    #[inline(always)]
    unsafe fn load(self, at: usize, count: usize) -> V {
        // SAFETY: the row has `count` numbers from `at` on.
        if self.repeats { self.first } else { unsafe { V::load_up_to(self.start.add(at), count) } }
    }
}

pub(super) unsafe fn copy<V: VectorF32>(size: Size, to: BlockMut, x: Block) {
    sweep!(size, to, [x] => x)
}

pub(super) unsafe fn unary<V: VectorF32>(op: Unary, size: Size, to: BlockMut, x: Block) {
    match op {
        Unary::Exp => sweep!(size, to, [x] => math::exp(x)),
        Unary::Ln => sweep!(size, to, [x] => math::ln(x)),
        Unary::Tanh => sweep!(size, to, [x] => math::tanh(x)),
        Unary::CosTurns => sweep!(size, to, [x] => math::cos_turns(x)),
        Unary::Sqrt => sweep!(size, to, [x] => x.sqrt()),
        Unary::Abs => sweep!(size, to, [x] => x.abs()),
        Unary::Sign => {
            sweep!(size, to, [x] => V::select(x.above(V::of(0.0)), V::of(1.0), V::select(V::of(0.0).above(x), V::of(-1.0), V::of(0.0))))
        }
        Unary::IsFinite => {
            sweep!(size, to, [x] => V::select(V::of(f64::INFINITY).above(x.abs()), V::of(1.0), V::of(0.0)))
        }
    }
}

pub(super) unsafe fn binary<V: VectorF32>(op: Binary, size: Size, to: BlockMut, a: Block, b: Block) {
    match op {
        Binary::Add => sweep!(size, to, [a, b] => a + b),
        Binary::Sub => sweep!(size, to, [a, b] => a - b),
        Binary::Mul => sweep!(size, to, [a, b] => a * b),
        Binary::Div => sweep!(size, to, [a, b] => a / b),
        Binary::Gate(slope) => sweep!(size, to, [a, b] => a.gate(b, V::of(slope.get()))),
    }
}

pub(super) unsafe fn select<V: VectorF32>(size: Size, to: BlockMut, [test, yes, no]: [Block; 3]) {
    sweep!(size, to, [test, yes, no] => V::select(test.above(V::of(0.0)), yes, no))
}

/// Adds `x` into `to`, which repeats along the axes that are summed.
pub(super) unsafe fn accumulate<V: VectorF32>(size: Size, to: BlockMut, x: Block) {
    // SAFETY: the module's contract.
    enabled!(V, unsafe {
        match (to.row, to.column) {
            _ if x.column == 0 || to.column > 1 => {
                for row in 0..size.rows {
                    for column in 0..size.columns {
                        *to.at(row, column) += *x.at(row, column);
                    }
                }
            }
            (0, 0) => {
                let mut total = V::of(0.0);
                for row in 0..size.rows {
                    total = total + row_sums::<V>(x.at(row, 0), size.columns);
                }
                *to.start += total.sum();
            }
            (_, 0) => {
                for row in 0..size.rows {
                    *to.at(row, 0) += row_sums::<V>(x.at(row, 0), size.columns).sum();
                }
            }
            (0, _) => {
                for column in (0..size.columns).step_by(V::LANES) {
                    let left = size.columns - column;
                    let mut total = V::load_up_to(to.at(0, column), left);
                    for row in 0..size.rows {
                        total = total + V::load_up_to(x.at(row, column), left);
                    }
                    total.store_up_to(to.at(0, column), left);
                }
            }
            _ => binary::<V>(Binary::Add, size, to, to.read_only(), x),
        }
    })
}

/// A vector whose lanes add up to the sum of a row.
#[inline(always)]
unsafe fn row_sums<V: VectorF32>(row: *const f32, length: usize) -> V {
    let (mut even, mut odd, mut at) = (V::of(0.0), V::of(0.0), 0);
    // SAFETY: nothing is read from `length` on.
    unsafe {
        while at + 2 * V::LANES <= length {
            (even, odd, at) = (even + V::load(row.add(at)), odd + V::load(row.add(at + V::LANES)), at + 2 * V::LANES);
        }
        while at < length {
            (even, at) = (even + V::load_up_to(row.add(at), length - at), at + V::LANES);
        }
    }
    even + odd
}
