//! The traits that kernels are written against.

use std::ops::{Add, Div, Mul, Sub};

/// The lanes of the widest vector.
pub(crate) const MAX_LANES: usize = 16;

/// The vectors of one scalar type.
pub trait Widths {
    type Portable: Vector<Scalar = Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx2: Vector<Scalar = Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx512: Vector<Scalar = Self>;
}

/// `f32` or `f64`.
pub trait Float:
    Widths + num_traits::Float + num_traits::NumAssign + faer::traits::RealField + bytemuck::Pod + Into<f64>
{
    /// The nearest value.
    fn of(value: f64) -> Self;
}

pub trait Vector: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    type Scalar: Float;
    type Mask: Copy;
    const LANES: usize;
    /// How many vectors the processor holds at once, which bounds a kernel's tile.
    const REGISTERS: usize;

    fn enabled<R>(work: impl FnOnce() -> R) -> R;
    fn splat(value: Self::Scalar) -> Self;
    /// # Safety
    /// `from` must be readable for `LANES` values.
    unsafe fn load(from: *const Self::Scalar) -> Self;
    /// # Safety
    /// `to` must be writable for `LANES` values.
    unsafe fn store(self, to: *mut Self::Scalar);
    /// Zero from lane `count` on.
    /// # Safety
    /// `from` must be readable for `count` values, fewer than `LANES`.
    unsafe fn load_few(from: *const Self::Scalar, count: usize) -> Self;
    /// # Safety
    /// `to` must be writable for `count` values, fewer than `LANES`.
    unsafe fn store_few(self, to: *mut Self::Scalar, count: usize);
    /// `self * factor + term`.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// False where either side is NaN.
    fn above(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;
    /// The lanes of both in turn: `a0 b0 a1 b1 …`, over two vectors.
    fn zip(self, other: Self) -> (Self, Self);

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(Self::Scalar::of(value))
    }

    /// Up to `count` values, as many as fit.
    /// # Safety
    /// `from` must be readable for that many.
    #[inline(always)]
    unsafe fn load_up_to(from: *const Self::Scalar, count: usize) -> Self {
        // SAFETY: the caller's promise covers either branch.
        unsafe { if count >= Self::LANES { Self::load(from) } else { Self::load_few(from, count) } }
    }

    /// # Safety
    /// `to` must be writable for `count` or `LANES` values, whichever is less.
    #[inline(always)]
    unsafe fn store_up_to(self, to: *mut Self::Scalar, count: usize) {
        // SAFETY: the caller's promise covers either branch.
        unsafe { if count >= Self::LANES { self.store(to) } else { self.store_few(to, count) } }
    }

    #[inline(always)]
    fn lanes(self) -> [Self::Scalar; MAX_LANES] {
        let mut lanes = [Self::Scalar::of(0.0); MAX_LANES];
        // SAFETY: no vector is wider than the array.
        unsafe { self.store(lanes.as_mut_ptr()) };
        lanes
    }

    /// `self` where `sign` is positive, else `slope * self`.
    #[inline(always)]
    fn gate(self, sign: Self, slope: Self) -> Self {
        Self::select(sign.above(Self::of(0.0)), self, self * slope)
    }

    #[inline(always)]
    fn sum(mut self) -> Self::Scalar {
        for _ in 0..Self::LANES.ilog2() {
            let (low, high) = self.zip(self);
            self = low + high;
        }
        self.lanes()[0]
    }

    /// Lane `i` of the result is the sum of `vectors[i]`.
    #[inline(always)]
    fn sums(mut vectors: [Self; MAX_LANES]) -> Self {
        for round in 1..Self::LANES.ilog2() + 1 {
            let half = Self::LANES >> round;
            for i in 0..half {
                let (low, high) = vectors[i].zip(vectors[i + half]);
                vectors[i] = low + high;
            }
        }
        vectors[0]
    }

    /// Transposes the square that the first `LANES` vectors form.
    #[inline(always)]
    fn transpose(mut rows: [Self; MAX_LANES]) -> [Self; MAX_LANES] {
        for _ in 0..Self::LANES.ilog2() {
            let before = rows;
            for i in 0..Self::LANES / 2 {
                (rows[2 * i], rows[2 * i + 1]) = before[i].zip(before[i + Self::LANES / 2]);
            }
        }
        rows
    }
}

/// The bit tricks that `exp` and `ln` need.
pub(crate) trait VectorF32: Vector<Scalar = f32> {
    /// The bits, moved 23 places up: the low ones become the exponent field.
    fn bits_to_exponent(self) -> Self;
    /// The biased exponent field of a positive number, as a number.
    fn exponent_field(self) -> Self;
}
