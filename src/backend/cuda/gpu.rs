//! The GPU itself: finding it, loading the kernels, and capturing and timing work on it.

use super::encode::MAX_SHARED;
use super::table::ENTRY_NAMES;
use crate::base::{Error, Result};
use cudarc::driver::{CudaContext, CudaFunction, CudaGraph, CudaStream, DriverError, sys};
use cudarc::nvrtc::Ptx;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

const FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin"));
/// CUDA 13.0, as the driver numbers it.
const MIN_DRIVER: i32 = 13_000;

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
    /// In the order of [`ENTRY_NAMES`].
    pub(super) functions: Vec<CudaFunction>,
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
        if version < MIN_DRIVER {
            return Err(format!(
                "the NVIDIA driver supports CUDA {}.{}, and 13.0 is needed",
                version / 1000,
                version % 1000 / 10
            ));
        }
        let context = CudaContext::new(0).map_err(|error| format!("the driver found no usable GPU ({error})"))?;
        if let Ok((major @ ..8, minor)) = context.compute_capability() {
            return Err(format!("the GPU has compute capability {major}.{minor}, and 8.0 is needed"));
        }
        // SAFETY: each buffer is only ever used on the one stream that made it. Tracking would also break capture.
        unsafe { context.disable_event_tracking() };
        let load = || {
            let module = context.load_module(Ptx::from_binary(FATBIN.to_vec()))?;
            let function = |name| {
                let function = module.load_function(name)?;
                function.set_attribute(
                    sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    4 * MAX_SHARED as i32,
                )?;
                Ok(function)
            };
            ENTRY_NAMES.into_iter().map(function).collect::<std::result::Result<_, DriverError>>()
        };
        Ok(Gpu { functions: load().map_err(|error| format!("the kernels did not load ({error})"))?, context })
    }

    /// What the driver calls it.
    pub fn name(&self) -> Result<String> {
        Ok(self.context.name()?)
    }
}

/// Records what `queue` puts on the stream as a graph, without running it.
pub(super) fn capture(stream: &Arc<CudaStream>, queue: impl FnOnce() -> Result<()>) -> Result<CudaGraph> {
    // Other threads may be running fits of their own meanwhile.
    stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    let queued = queue();
    let graph = stream.end_capture(sys::CUgraphInstantiate_flags(0));
    queued?;
    graph?.ok_or_else(|| Error::Device("CUDA captured no graph".into()))
}

/// The time of one of `repeats` calls of `queue` in a graph, so that the host's share of a launch is left out.
/// The least of several trials, if there are repeats.
pub(super) fn time(stream: &Arc<CudaStream>, repeats: u32, mut queue: impl FnMut() -> Result<()>) -> Result<Duration> {
    let graph = capture(stream, || (0..repeats).try_for_each(|_| queue()))?;
    let trial = |_| {
        let start = Instant::now();
        graph.launch()?;
        stream.synchronize()?;
        Ok(start.elapsed() / repeats)
    };
    Ok((0..repeats.min(5)).map(trial).collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or_default())
}
