//! Back ends run a step again and again, and hold its variables in between.

mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
mod interface;
mod reference;

pub use cpu::Cpu;
pub use interface::Backend;
pub use reference::Reference;

use crate::base::Result;
use crate::base::settings::Value;
use crate::graph::Program;
use crate::plan::Plan;
use crate::simd::Isa;

/// Any of the f32 back ends.
pub type AnyBackend = Box<dyn Backend<Scalar = f32>>;

/// Where training runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Device {
    /// The faster device; this is the CPU for as long as the GPU kernels are unmeasured
    #[default]
    Auto,
    /// The CPU
    Cpu,
    /// An NVIDIA GPU, in f32
    Cuda,
    /// An NVIDIA GPU, with large products in bf16
    CudaBf16,
    /// A CPU with AVX-512 BF16, with large products in bf16
    CpuBf16,
    /// An NVIDIA GPU, with large products in TF32
    CudaTf32,
}

impl Device {
    /// Whether this is a GPU.
    pub fn is_gpu(self) -> bool {
        matches!(self, Device::Cuda | Device::CudaBf16 | Device::CudaTf32)
    }

    /// Fails, saying what is missing, unless the device can be used.
    pub fn check(self) -> Result<()> {
        match self.is_gpu() {
            false if self == Device::CpuBf16 => cpu::require_bf16(Isa::best()),
            false => Ok(()),
            #[cfg(feature = "cuda")]
            true => cuda::Gpu::get().map(|_| ()),
            #[cfg(not(feature = "cuda"))]
            true => Err(crate::base::Error::Input(
                "CUDA cannot be used: this build lacks it; build with --features cuda".into(),
            )),
        }
    }

    /// A back end for a program.
    pub fn backend(self, program: &Program) -> Result<AnyBackend> {
        self.check()?;
        let cpu = || Cpu::load(Plan::new(program, Cpu::TILING), Isa::best(), rayon::current_num_threads());
        Ok(match self {
            #[cfg(feature = "cuda")]
            Device::Cuda => Box::new(cuda::Cuda::new(program, cuda::Precision::F32)?),
            #[cfg(feature = "cuda")]
            Device::CudaBf16 => Box::new(cuda::Cuda::new(program, cuda::Precision::Bf16)?),
            #[cfg(feature = "cuda")]
            Device::CudaTf32 => Box::new(cuda::Cuda::new(program, cuda::Precision::Tf32)?),
            Device::CpuBf16 => Box::new(cpu()?.in_bf16()?),
            _ => Box::new(cpu()?),
        })
    }
}
