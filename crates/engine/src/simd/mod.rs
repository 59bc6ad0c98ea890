//! SIMD vectors, with the instruction set chosen at run time.
//!
//! A kernel is generic over [`Vector`] and marked `#[inline(always)]`, so that it is compiled inside
//! [`Vector::enabled`], where the instruction set is on. Only [`dispatch!`] names a vector type, and only
//! for an [`Isa`] that the processor has: that is what makes the arithmetic methods safe. The bf16 kernel names
//! its own, and is only called where [`Isa::has_bf16`].
#![allow(unsafe_code, reason = "SIMD intrinsics, and loads and stores through pointers")]

mod aligned;
pub(crate) mod math;
mod peak;
mod portable;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use aligned::Aligned;
pub use peak::fma_peak_gflops;
use std::sync::LazyLock;
pub use vector::Float;
pub(crate) use vector::MAX_LANES;
pub use vector::Vector;
pub(crate) use vector::VectorF32;
pub use vector::Widths;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::Bf16Pairs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

impl Isa {
    /// All of them, the widest last.
    pub fn available() -> Vec<Isa> {
        let mut found = vec![Isa(Level::Portable)];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            found.push(Isa(Level::Avx2));
            if is_x86_feature_detected!("avx512f") {
                found.push(Isa(Level::Avx512));
            }
        }
        found
    }

    /// The widest, or the available one that the environment variable `HINDCAUSE_SIMD` names.
    pub fn best() -> Isa {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let (available, named) = (Isa::available(), std::env::var("HINDCAUSE_SIMD").unwrap_or_default());
            *available.iter().find(|isa| isa.name() == named).unwrap_or(&available[available.len() - 1])
        });
        *BEST
    }

    /// `portable`, `avx2` or `avx512`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "avx512",
        }
    }

    /// Whether it comes with products of bf16 on this processor.
    pub fn has_bf16(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Level::Avx512 {
            return is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512bw");
        }
        false
    }

    pub(crate) fn level(self) -> Level {
        self.0
    }
}

/// Calls a function whose one generic parameter is the vector of `$scalar` in `$isa`.
macro_rules! dispatch {
    ($isa:expr, $scalar:ty, $function:ident($($argument:expr),*)) => {
        match $isa.level() {
            $crate::simd::Level::Portable => $function::<<$scalar as $crate::simd::Widths>::Portable>($($argument),*),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2 => $function::<<$scalar as $crate::simd::Widths>::Avx2>($($argument),*),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512 => $function::<<$scalar as $crate::simd::Widths>::Avx512>($($argument),*),
        }
    };
}
pub(crate) use dispatch;

/// Runs a block out of line with the instruction set of `$vector` on.
macro_rules! enabled {
    ($vector:ty, $body:expr) => {
        <$vector>::enabled(
            #[inline(always)]
            move || $body,
        )
    };
}
pub(crate) use enabled;

impl Widths for f32 {
    type Portable = portable::Portable<f32>;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = x86::F32x8;
    #[cfg(target_arch = "x86_64")]
    type Avx512 = x86::F32x16;
}

impl Widths for f64 {
    type Portable = portable::Portable<f64>;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = x86::F64x4;
    #[cfg(target_arch = "x86_64")]
    type Avx512 = x86::F64x8;
}

impl Float for f32 {
    #[inline(always)]
    fn of(value: f64) -> f32 {
        value as f32
    }
}

impl Float for f64 {
    #[inline(always)]
    fn of(value: f64) -> f64 {
        value
    }
}
