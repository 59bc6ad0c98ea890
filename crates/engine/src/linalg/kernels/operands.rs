//! The operands of a matrix product, with what is added to it and how it is gated.

use super::{Strided, StridedMut};

/// `out = gate(a b + scale * term)`, for the first matrix of each operand. The rows of `out` are contiguous.
#[derive(Clone, Copy)]
pub(crate) struct Product<T> {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub a: Strided<T>,
    pub b: Strided<T>,
    pub out: StridedMut<T>,
    pub epilogue: Epilogue<T>,
}

/// Either of `scale` and `term` stands alone when the other is absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Epilogue<T> {
    /// One number a row.
    pub scale: Option<Strided<T>>,
    /// With contiguous rows.
    pub term: Option<Strided<T>>,
    pub gate: Option<Gate<T>>,
}

/// Multiplies by `slope` where `sign` (with contiguous rows), or else the result itself, is not positive.
#[derive(Clone, Copy)]
pub(crate) struct Gate<T> {
    pub slope: T,
    pub sign: Option<Strided<T>>,
}
