//! Vectors as plain arrays, which the compiler maps to whatever the target always has (SSE2, NEON).

use super::{Float, Vector, VectorF32};
use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

const LANES: usize = 4;

#[derive(Clone, Copy)]
pub struct Portable<T>([T; LANES]);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Float> $operator for Portable<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Portable(from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Float> Vector for Portable<T> {
    type Scalar = T;
    type Mask = [bool; LANES];
    const LANES: usize = LANES;
    const REGISTERS: usize = 16;

    #[inline(never)]
    fn enabled<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[inline(always)]
    fn splat(value: T) -> Self {
        Portable([value; LANES])
    }
    #[inline(always)]
    unsafe fn load(from: *const T) -> Self {
        // SAFETY: the caller vouches for the range, and an array is aligned as its elements are.
        Portable(unsafe { from.cast::<[T; LANES]>().read() })
    }
    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: as in `load`.
        unsafe { to.cast::<[T; LANES]>().write(self.0) }
    }
    #[inline(always)]
    unsafe fn load_few(from: *const T, count: usize) -> Self {
        // SAFETY: only the first `count` values are read.
        Portable(from_fn(|lane| if lane < count { unsafe { *from.add(lane) } } else { T::of(0.0) }))
    }
    #[inline(always)]
    unsafe fn store_few(self, to: *mut T, count: usize) {
        for (lane, value) in self.0.into_iter().enumerate().take(count) {
            // SAFETY: only the first `count` values are written.
            unsafe { *to.add(lane) = value };
        }
    }
    /// Not fused: without the instruction, that would be a library call for each lane.
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Portable(self.0.map(T::abs))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Portable(self.0.map(T::sqrt))
    }
    #[inline(always)]
    fn above(self, other: Self) -> Self::Mask {
        from_fn(|lane| self.0[lane] > other.0[lane])
    }
    #[inline(always)]
    fn equals(self, other: Self) -> Self::Mask {
        from_fn(|lane| self.0[lane] == other.0[lane])
    }
    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Portable(from_fn(|lane| if mask[lane] { yes.0[lane] } else { no.0[lane] }))
    }
    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        mask.contains(&true)
    }
    #[inline(always)]
    fn zip(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        (Portable([a[0], b[0], a[1], b[1]]), Portable([a[2], b[2], a[3], b[3]]))
    }
}

impl VectorF32 for Portable<f32> {
    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        Portable(self.0.map(|value| f32::from_bits(value.to_bits() << 23)))
    }
    #[inline(always)]
    fn exponent_field(self) -> Self {
        Portable(self.0.map(|value| (value.to_bits() >> 23) as i32 as f32))
    }
}
