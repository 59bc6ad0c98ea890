//! The CUDA kernels, as compiled by the build script. The script and its sources are links to the top of the repository.
#![cfg(feature = "cuda")]

/// The machine code for each supported GPU, and PTX for later ones.
pub const FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin"));
/// The major version of CUDA that compiled it. Any driver of that version or a later one loads it.
pub const CUDA_VERSION: i32 = include!(concat!(env!("OUT_DIR"), "/cuda_version"));
/// What the assembler reported about each kernel's registers and spills.
pub const PTXAS_REPORT: &str = include_str!(concat!(env!("OUT_DIR"), "/ptxas.txt"));
