//! The arithmetic of each batched routine, on one block of matrices.

use super::block::{Block, Slot};
use crate::simd::{Float, Vector};

const A: Slot = Slot::new(0);
const B: Slot = Slot::new(1);
const C: Slot = Slot::new(2);
const D: Slot = Slot::new(3);

#[derive(Clone, Copy)]
pub(super) enum Routine<'a> {
    Inverse,
    InverseGradient,
    LogDet,
    CausalGraph,
    CausalGraphGradient,
    Polynomial { chain: &'a [(usize, usize)] },
    LogDetCycles { s: f64 },
}

/// What a routine reads and writes, for some of the matrices. Slices that it does not use are empty.
pub(super) struct Operands<'a, T> {
    pub matrices: &'a [T],
    pub upstream: &'a [T],
    pub values: &'a mut [T],
    pub out: &'a mut [T],
}

impl<'a, T> Operands<'a, T> {
    pub fn chunks(self, n: usize, count: usize) -> impl Iterator<Item = Operands<'a, T>> {
        let length = count * n * n;
        let (mut upstream, mut values, mut out) =
            (self.upstream.chunks(length), self.values.chunks_mut(count), self.out.chunks_mut(length));
        self.matrices.chunks(length).map(move |matrices| Operands {
            matrices,
            upstream: upstream.next().unwrap_or_default(),
            values: values.next().unwrap_or_default(),
            out: out.next().unwrap_or_default(),
        })
    }
}

impl Routine<'_> {
    pub fn run<T: Float, V: Vector<Scalar = T>>(self, block: &mut Block<V>, n: usize, operands: Operands<T>) {
        let Operands { matrices, upstream, values, out } = operands;
        block.load(A, matrices);
        let result = match self {
            Routine::Inverse => {
                block.invert(B, A, None);
                B
            }
            Routine::InverseGradient => {
                block.load(B, upstream);
                block.product(C, B, A.t());
                block.product(B, A.t(), C);
                block.map(
                    B,
                    [B],
                    #[inline(always)]
                    |[b]| V::of(0.0) - b,
                );
                B
            }
            Routine::LogDet => {
                block.invert(B.t(), A, Some(values));
                B
            }
            Routine::CausalGraph => {
                block.invert(B, A, None);
                block.scale_rows(B, A);
                block.map(
                    B,
                    [B],
                    #[inline(always)]
                    |[b]| V::of(0.0) - b,
                );
                block.add_to_diagonal(B, T::of(1.0));
                B
            }
            Routine::CausalGraphGradient => causal_graph_gradient(block, upstream),
            Routine::Polynomial { chain } => polynomial(block, n, chain, values),
            Routine::LogDetCycles { s } => log_det_cycles(block, n, s, values),
        };
        if !out.is_empty() {
            block.store(result, out);
        }
    }
}

/// With `W = U J⁻ᵀ`, the gradient is `J⁻ᵀ diag(J) W - diag(W)`.
fn causal_graph_gradient<V: Vector>(block: &mut Block<V>, upstream: &[V::Scalar]) -> Slot {
    block.invert(B.t(), A, None);
    block.load(C, upstream);
    block.product(D, C, B);
    block.map(
        C,
        [D],
        #[inline(always)]
        |[w]| w,
    );
    block.scale_rows(C, A);
    block.product(A, B, C);
    block.along_diagonals(|block, matrix, i| {
        let own = *block.entry(D, matrix, i, i);
        *block.entry(A, matrix, i, i) -= own;
    });
    A
}

/// With `M = I + A∘A / n`, the value is `Σ (Mⁿ⁻¹)ᵀ ∘ M - n` and the gradient `2 (Mⁿ⁻¹)ᵀ ∘ A`.
fn polynomial<T: Float, V: Vector<Scalar = T>>(
    block: &mut Block<V>,
    n: usize,
    chain: &[(usize, usize)],
    values: &mut [T],
) -> Slot {
    let power = |step: usize| Slot::new(2 + step);
    block.map(
        power(0),
        [A],
        #[inline(always)]
        |[a]| a * a * V::of(1.0 / n as f64),
    );
    block.add_to_diagonal(power(0), T::of(1.0));
    for (step, &(i, j)) in chain.iter().enumerate() {
        block.product(power(step + 1), power(i), power(j));
    }
    block.transpose(B, power(chain.len()));
    if n == 1 {
        block.map(
            B,
            [],
            #[inline(always)]
            |[]| V::of(1.0),
        );
    }
    block.map(
        C,
        [B, power(0)],
        #[inline(always)]
        |[b, m]| b * m,
    );
    block.add_to_diagonal(C, T::of(-1.0));
    block.totals(C, values);
    block.map(
        B,
        [A, B],
        #[inline(always)]
        |[a, b]| (a + a) * b,
    );
    B
}

/// With `M = I - A∘A / s`, the value is `-ln det M` and the gradient `2 M⁻ᵀ ∘ A / s`.
fn log_det_cycles<T: Float, V: Vector<Scalar = T>>(block: &mut Block<V>, n: usize, s: f64, values: &mut [T]) -> Slot {
    block.map(
        B,
        [A],
        #[inline(always)]
        |[a]| a * a * V::of(-1.0 / s),
    );
    block.add_to_diagonal(B, T::of(1.0));
    block.invert(C.t(), B, Some(values));
    // M⁻¹ is the sum of the powers of A∘A / s exactly where that series converges. Each column of it then sums
    // to at least 1, and beyond the domain some column sums to less than 0.
    block.along_diagonals(|block, matrix, i| {
        if (0..n).fold(T::of(0.0), |sum, j| sum + *block.entry(C, matrix, i, j)) <= T::of(0.0) {
            values[matrix] = T::nan();
        }
    });
    block.along_diagonals(|block, matrix, i| {
        if values[matrix].is_nan() {
            (0..n).for_each(|j| *block.entry(C, matrix, i, j) = T::nan());
        }
    });
    values.iter_mut().for_each(|value| *value = -*value);
    block.map(
        C,
        [A, C],
        #[inline(always)]
        |[a, c]| a * c * V::of(2.0 / s),
    );
    C
}
