//! The GPU itself: finding it, and loading the kernel.

use super::table::SHARED_BYTES;
use crate::base::{Error, Result};
use cudarc::driver::{CudaContext, CudaFunction, DriverError, sys};
use cudarc::nvrtc::Ptx;
use hindcause_kernels::{CUDA_VERSION, FATBIN};
use std::sync::{Arc, LazyLock};

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Error {
        match error.0 {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::Device("the GPU is out of memory".into()),
            _ => Error::Device(format!("CUDA failed: {error}")),
        }
    }
}

/// The first visible GPU, with the kernels loaded.
pub struct Gpu {
    pub(super) context: Arc<CudaContext>,
    pub(super) step: CudaFunction,
}

impl Gpu {
    /// Opens it on first use. The error says what is missing.
    pub fn get() -> Result<&'static Gpu> {
        static GPU: LazyLock<std::result::Result<Gpu, String>> = LazyLock::new(Gpu::open);
        GPU.as_ref().map_err(|cause| Error::Input(format!("CUDA cannot be used: {cause}")))
    }

    fn open() -> std::result::Result<Gpu, String> {
        let mut version = 0;
        // SAFETY: the first only tries to load the driver, without which cudarc would panic; the second writes one int.
        unsafe {
            if !sys::is_culib_present() {
                return Err("no NVIDIA driver (libcuda) was found".into());
            }
            sys::cuDriverGetVersion(&mut version).result().map_err(|error| error.to_string())?;
        }
        if version / 1000 < CUDA_VERSION {
            return Err(format!(
                "the NVIDIA driver supports CUDA {}.{}, and this build needs {CUDA_VERSION}.0",
                version / 1000,
                version % 1000 / 10
            ));
        }
        let context = CudaContext::new(0).map_err(|error| format!("the driver found no usable GPU ({error})"))?;
        if let Ok((major @ ..8, minor)) = context.compute_capability() {
            return Err(format!("the GPU has compute capability {major}.{minor}, and 8.0 is needed"));
        }
        // SAFETY: each buffer is only ever used on the one stream that made it.
        unsafe { context.disable_event_tracking() };
        let load = || -> std::result::Result<CudaFunction, DriverError> {
            let step = context.load_module(Ptx::from_binary(FATBIN.to_vec()))?.load_function("hc_step")?;
            step.set_attribute(
                sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                SHARED_BYTES as i32,
            )?;
            Ok(step)
        };
        Ok(Gpu { step: load().map_err(|error| format!("the kernels did not load ({error})"))?, context })
    }

    /// What the driver calls it.
    pub fn name(&self) -> Result<String> {
        Ok(self.context.name()?)
    }
}
