//! Single-threaded SIMD kernels on strided memory. None of them allocates.
//!
//! They share one contract: each input, a [`Strided`], and each output, a [`StridedMut`], is valid for the sizes given
//! with it, and no output overlaps an input.
#![allow(unsafe_code, reason = "SIMD loads and stores through strided pointers")]

mod blocked;
mod dots;
mod inverse;
mod lanes;
mod operands;
#[cfg(target_arch = "x86_64")]
pub(crate) mod pairs;
mod product;
mod strided;

pub(crate) use inverse::{Inverter, max_sensitivity};
pub(crate) use lanes::lane_product;
pub(crate) use operands::{Epilogue, Gate, Product};
pub(crate) use product::PANEL_LENGTH;
pub(crate) use strided::{Pointer, Stack, Strided, StridedMut};
