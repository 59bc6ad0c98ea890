//! AVX2 and AVX-512 vectors.
//!
//! Every `unsafe` block here calls intrinsics of the type's own instruction set, which `dispatch!` or `Isa::has_bf16` has
//! found on the processor. Those that touch memory pass on their caller's promise.
#![allow(clippy::undocumented_unsafe_blocks, reason = "one reason, given above, covers them all")]

use super::{Vector, VectorF32};
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, Div, Mul, Sub};

macro_rules! vector {
    (
        $name:ident($raw:ty): [$scalar:ty; $lanes:literal], $mask:ty, $registers:literal, $features:literal,
        operators: $($operator:ident $method:ident $intrinsic:ident),*;
        plain: $splat:ident $load:ident $store:ident $fma:ident $sqrt:ident $compare:ident;
        load_few: |$from:ident, $loaded:ident| $load_few:expr;
        store_few: |$value:ident, $to:ident, $stored:ident| $store_few:expr;
        abs: |$signed:ident| $abs:expr;
        select: |$chosen:ident, $yes:ident, $no:ident| $select:expr;
        any: |$tested:ident| $any:expr;
        zip: |$a:ident, $b:ident| $zip:expr;
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name($raw);

        $(impl $operator for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        })*

        impl Vector for $name {
            type Scalar = $scalar;
            type Mask = $mask;
            const LANES: usize = $lanes;
            const REGISTERS: usize = $registers;

            #[inline(always)]
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                #[target_feature(enable = $features)]
                #[inline(never)]
                fn run<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
                unsafe { run(work) }
            }
            #[inline(always)]
            fn splat(value: $scalar) -> Self {
                Self(unsafe { $splat(value) })
            }
            #[inline(always)]
            unsafe fn load(from: *const $scalar) -> Self {
                Self(unsafe { $load(from) })
            }
            #[inline(always)]
            unsafe fn store(self, to: *mut $scalar) {
                unsafe { $store(to, self.0) }
            }
            #[inline(always)]
            unsafe fn load_few($from: *const $scalar, $loaded: usize) -> Self {
                Self(unsafe { $load_few })
            }
            #[inline(always)]
            unsafe fn store_few(self, $to: *mut $scalar, $stored: usize) {
                let $value = self.0;
                unsafe { $store_few }
            }
            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                Self(unsafe { $fma(self.0, factor.0, term.0) })
            }
            #[inline(always)]
            fn abs(self) -> Self {
                let $signed = self.0;
                Self(unsafe { $abs })
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                Self(unsafe { $sqrt(self.0) })
            }
            #[inline(always)]
            fn above(self, other: Self) -> $mask {
                unsafe { $compare::<_CMP_GT_OQ>(self.0, other.0) }
            }
            #[inline(always)]
            fn equals(self, other: Self) -> $mask {
                unsafe { $compare::<_CMP_EQ_OQ>(self.0, other.0) }
            }
            #[inline(always)]
            fn select($chosen: $mask, Self($yes): Self, Self($no): Self) -> Self {
                Self(unsafe { $select })
            }
            #[inline(always)]
            fn any($tested: $mask) -> bool {
                $any
            }
            #[inline(always)]
            fn zip(self, Self($b): Self) -> (Self, Self) {
                let $a = self.0;
                let (low, high) = unsafe { $zip };
                (Self(low), Self(high))
            }
        }
    };
}

macro_rules! sixteen_words {
    ($name:ident, $features:literal, $fma:ident) => {
        vector! {
            $name(__m512): [f32; 16], __mmask16, 32, $features,
            operators: Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps;
            plain: _mm512_set1_ps _mm512_loadu_ps _mm512_storeu_ps $fma _mm512_sqrt_ps _mm512_cmp_ps_mask;
            load_few: |from, count| _mm512_maskz_loadu_ps(!(!0 << count), from);
            store_few: |value, to, count| _mm512_mask_storeu_ps(to, !(!0 << count), value);
            abs: |value| _mm512_abs_ps(value);
            select: |mask, yes, no| _mm512_mask_blend_ps(mask, no, yes);
            any: |mask| mask != 0;
            zip: |a, b| (
                _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b),
                _mm512_permutex2var_ps(a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31), b),
            );
        }
    };
}

sixteen_words!(F32x16, "avx512f,avx2,fma", _mm512_fmadd_ps);
// The same, except that the factors of `mul_add` are pairs of bf16, and both products are added.
sixteen_words!(Bf16Pairs, "avx512bf16,avx512bw,avx512f,avx2,fma", add_products_of_pairs);

#[inline(always)]
unsafe fn add_products_of_pairs(a: __m512, b: __m512, term: __m512) -> __m512 {
    unsafe { _mm512_dpbf16_ps(term, transmute::<__m512, __m512bh>(a), transmute::<__m512, __m512bh>(b)) }
}

impl Bf16Pairs {
    /// The f32 lanes of one and then of the other, two to a word.
    #[inline(always)]
    pub fn rounded(first: Self, second: Self) -> Self {
        Self(unsafe { transmute::<__m512bh, __m512>(_mm512_cvtne2ps_pbh(second.0, first.0)) })
    }

    /// Makes each word of what [`Bf16Pairs::rounded`] gave hold the same lane of both.
    #[inline(always)]
    pub fn interleaved(self) -> Self {
        let order = unsafe { transmute::<[u16; 32], __m512i>(std::array::from_fn(|at| (at / 2 + at % 2 * 16) as u16)) };
        Self(unsafe { _mm512_castsi512_ps(_mm512_permutexvar_epi16(order, _mm512_castps_si512(self.0))) })
    }
}

vector! {
    F64x8(__m512d): [f64; 8], __mmask8, 32, "avx512f,avx2,fma",
    operators: Add add _mm512_add_pd, Sub sub _mm512_sub_pd, Mul mul _mm512_mul_pd, Div div _mm512_div_pd;
    plain: _mm512_set1_pd _mm512_loadu_pd _mm512_storeu_pd _mm512_fmadd_pd _mm512_sqrt_pd _mm512_cmp_pd_mask;
    load_few: |from, count| _mm512_maskz_loadu_pd(!(!0 << count), from);
    store_few: |value, to, count| _mm512_mask_storeu_pd(to, !(!0 << count), value);
    abs: |value| _mm512_abs_pd(value);
    select: |mask, yes, no| _mm512_mask_blend_pd(mask, no, yes);
    any: |mask| mask != 0;
    zip: |a, b| (
        _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), b),
        _mm512_permutex2var_pd(a, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), b),
    );
}

vector! {
    F32x8(__m256): [f32; 8], __m256, 16, "avx2,fma",
    operators: Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps;
    plain: _mm256_set1_ps _mm256_loadu_ps _mm256_storeu_ps _mm256_fmadd_ps _mm256_sqrt_ps _mm256_cmp_ps;
    load_few: |from, count| _mm256_maskload_ps(from, first_words(count));
    store_few: |value, to, count| _mm256_maskstore_ps(to, first_words(count), value);
    abs: |value| _mm256_andnot_ps(_mm256_set1_ps(-0.0), value);
    select: |mask, yes, no| _mm256_blendv_ps(no, yes, mask);
    any: |mask| unsafe { _mm256_movemask_ps(mask) != 0 };
    zip: |a, b| {
        let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        (_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high))
    };
}

vector! {
    F64x4(__m256d): [f64; 4], __m256d, 16, "avx2,fma",
    operators: Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd, Div div _mm256_div_pd;
    plain: _mm256_set1_pd _mm256_loadu_pd _mm256_storeu_pd _mm256_fmadd_pd _mm256_sqrt_pd _mm256_cmp_pd;
    load_few: |from, count| _mm256_maskload_pd(from, first_words(2 * count));
    store_few: |value, to, count| _mm256_maskstore_pd(to, first_words(2 * count), value);
    abs: |value| _mm256_andnot_pd(_mm256_set1_pd(-0.0), value);
    select: |mask, yes, no| _mm256_blendv_pd(no, yes, mask);
    any: |mask| unsafe { _mm256_movemask_pd(mask) != 0 };
    zip: |a, b| {
        let (low, high) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
        (_mm256_permute2f128_pd::<0x20>(low, high), _mm256_permute2f128_pd::<0x31>(low, high))
    };
}

/// A mask over the first `count` 32-bit words.
#[inline(always)]
fn first_words(count: usize) -> __m256i {
    unsafe { _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)) }
}

impl VectorF32 for F32x16 {
    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        Self(unsafe { _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0))) })
    }
    #[inline(always)]
    fn exponent_field(self) -> Self {
        Self(unsafe { _mm512_cvtepi32_ps(_mm512_srli_epi32::<23>(_mm512_castps_si512(self.0))) })
    }
}

impl VectorF32 for F32x8 {
    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        Self(unsafe { _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self.0))) })
    }
    #[inline(always)]
    fn exponent_field(self) -> Self {
        Self(unsafe { _mm256_cvtepi32_ps(_mm256_srli_epi32::<23>(_mm256_castps_si256(self.0))) })
    }
}
