//! Elementary functions on f32 vectors, to a few units in the last place. A NaN stays a NaN.

use super::VectorF32;
use std::f64::consts::{LN_2, LOG2_E, SQRT_2, TAU};

/// Adding this rounds a small number to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = 12_582_912.0;
const EXPONENT_BIAS: f64 = 127.0;

/// The polynomial with these coefficients, the constant first.
#[inline(always)]
fn polynomial<V: VectorF32, const N: usize>(x: V, coefficients: [f64; N]) -> V {
    let mut value = V::of(coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        value = value.mul_add(x, V::of(coefficients[power]));
    }
    value
}

#[inline(always)]
fn clamp<V: VectorF32>(x: V, low: f64, high: f64) -> V {
    let capped = V::select(x.above(V::of(high)), V::of(high), x);
    V::select(V::of(low).above(x), V::of(low), capped)
}

/// `(scale, rest)` with `exp(x) = scale * (1 + rest)` and `scale` a power of two.
#[inline(always)]
fn split_exp<V: VectorF32>(x: V) -> (V, V) {
    // ln 2 in two parts, the first so short that its product with the exponent is exact.
    const LN_2_HEAD: f64 = 0.693_359_375;
    let biased = x.mul_add(V::of(LOG2_E), V::of(ROUNDER + EXPONENT_BIAS));
    let exponent = biased - V::of(ROUNDER + EXPONENT_BIAS);
    let r = exponent.mul_add(V::of(LN_2_HEAD - LN_2), exponent.mul_add(V::of(-LN_2_HEAD), x));
    let series = polynomial(r, [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0]);
    (biased.bits_to_exponent(), r * series)
}

/// Zero below -87.7 and infinite above 88.4.
#[inline(always)]
pub(crate) fn exp<V: VectorF32>(x: V) -> V {
    let (scale, rest) = split_exp(clamp(x, -88.0, 89.0));
    scale * (rest + V::of(1.0))
}

#[inline(always)]
pub(crate) fn tanh<V: VectorF32>(x: V) -> V {
    let (scale, rest) = split_exp(clamp(x + x, -20.0, 20.0));
    let exp_minus_one = scale.mul_add(rest, scale - V::of(1.0));
    exp_minus_one / (exp_minus_one + V::of(2.0))
}

#[inline(always)]
pub(crate) fn ln<V: VectorF32>(x: V) -> V {
    // Move tiny and huge numbers inward, where the power of two below is a normal number.
    let shift =
        V::select(x.above(V::of(1.0e18)), V::of(-32.0), V::select(x.above(V::of(1.0e-18)), V::of(0.0), V::of(32.0)));
    let moved = x * power_of_two(shift);
    let exponent = (moved * V::of(SQRT_2)).exponent_field() - V::of(EXPONENT_BIAS);
    let mantissa = moved * power_of_two(V::of(0.0) - exponent);
    let s = (mantissa - V::of(1.0)) / (mantissa + V::of(1.0));
    let series = s * polynomial(s * s, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
    let finite = (exponent - shift).mul_add(V::of(LN_2), series);
    let not_positive = V::select(x.equals(V::of(0.0)), V::of(f64::NEG_INFINITY), V::of(f64::NAN));
    V::select(x.above(V::of(0.0)), V::select(x.equals(V::of(f64::INFINITY)), x, finite), not_positive)
}

#[inline(always)]
fn power_of_two<V: VectorF32>(exponent: V) -> V {
    (exponent + V::of(ROUNDER + EXPONENT_BIAS)).bits_to_exponent()
}

/// `cos(2πx)`, for |x| below 2²².
#[inline(always)]
pub(crate) fn cos_turns<V: VectorF32>(x: V) -> V {
    let from_whole = (x - ((x + V::of(ROUNDER)) - V::of(ROUNDER))).abs();
    let angle = (V::of(0.25) - from_whole) * V::of(TAU);
    angle
        * polynomial(angle * angle, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0])
}
