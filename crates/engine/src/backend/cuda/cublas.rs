//! cuBLAS's twins of our kernels. They are only ever timed beside ours; no fit uses them.
//!
//! cuBLAS is column-major, so it sees every matrix transposed. The inverse of a transpose is the transposed inverse,
//! and a product of transposes is the transposed product in the other order.

use super::gpu::Gpu;
use crate::base::{Error, Result};
use cudarc::cublas::{CudaBlas, sys};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, sys as driver};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What a routine computed, in row-major order, and how long one call takes.
pub type Timed = (Vec<f32>, Duration);

/// A handle on a stream of its own.
pub struct Cublas {
    blas: CudaBlas,
    stream: Arc<CudaStream>,
    repeats: u32,
}

fn checked(status: sys::cublasStatus_t) -> Result<()> {
    status.result().map_err(|error| Error::Device(format!("cuBLAS failed: {:?}", error.0)))
}

/// The time of one repeat, where `run` does so many. It is the least of several trials, if there are repeats.
pub fn least_time(repeats: u32, mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    (0..repeats.min(5)).try_fold(Duration::MAX, |least, _| {
        let start = Instant::now();
        run().map(|()| least.min(start.elapsed() / repeats))
    })
}

impl Cublas {
    /// Nothing if the library is not installed. Each routine is timed as the mean of `repeats` calls.
    pub fn open(repeats: u32) -> Result<Option<Cublas>> {
        // SAFETY: it only tries to load the library, without which cudarc would panic.
        if !unsafe { sys::is_culib_present() } {
            return Ok(None);
        }
        let stream = Gpu::get()?.context.new_stream()?;
        let blas = CudaBlas::new(stream.clone())
            .map_err(|error| Error::Device(format!("cuBLAS did not start: {:?}", error.0)))?;
        Ok(Some(Cublas { blas, stream, repeats: repeats.max(1) }))
    }

    fn address<T, U>(&self, buffer: &CudaSlice<T>) -> *mut U {
        buffer.device_ptr(&self.stream).0 as *mut U
    }

    /// The first call gives the result, and lets cuBLAS allocate before the capture.
    fn timed(&self, out: &CudaSlice<f32>, mut call: impl FnMut() -> Result<()>) -> Result<Timed> {
        call()?;
        let values = self.stream.clone_dtoh(out)?;
        self.stream.synchronize()?;
        // The calls are replayed as one graph, so that the host's share of them is left out.
        self.stream.begin_capture(driver::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        let queued = (0..self.repeats).try_for_each(|_| call());
        let graph = self.stream.end_capture(driver::CUgraphInstantiate_flags(0));
        queued?;
        let graph = graph?.ok_or_else(|| Error::Device("CUDA captured no graph".into()))?;
        let time = least_time(self.repeats, || {
            graph.launch()?;
            Ok(self.stream.synchronize()?)
        })?;
        Ok((values, time))
    }

    /// The strided batched product, in plain f32, of stacks of `rows` by `depth` and `depth` by `columns` matrices.
    pub fn product(&self, a: &[f32], b: &[f32], [groups, rows, depth, columns]: [usize; 4]) -> Result<Timed> {
        Error::require(a.len() == groups * rows * depth && b.len() == groups * depth * columns, || {
            "the operands do not have these sizes".into()
        })?;
        let (a, b, out) =
            (self.stream.clone_htod(a)?, self.stream.clone_htod(b)?, self.stream.alloc_zeros(groups * rows * columns)?);
        let ([a_stride, b_stride, out_stride], plain) =
            ([a.len(), b.len(), out.len()].map(|length| (length / groups) as i64), sys::cublasOperation_t::CUBLAS_OP_N);
        let ([m, n, k, groups], [a, b, c]) =
            ([columns, rows, depth, groups].map(|size| size as i32), [&a, &b, &out].map(|buffer| self.address(buffer)));
        self.timed(&out, || {
            // SAFETY: the three buffers have these sizes, and outlive the calls.
            checked(unsafe {
                sys::cublasSgemmStridedBatched(
                    *self.blas.handle(),
                    plain,
                    plain,
                    m,
                    n,
                    k,
                    &1.0,
                    b,
                    m,
                    b_stride,
                    a,
                    k,
                    a_stride,
                    &0.0,
                    c,
                    m,
                    out_stride,
                    groups,
                )
            })
        })
    }

    /// The inverses by getrf and getri and, for sizes up to 32, by matinv.
    pub fn inverses(&self, matrices: &[f32], n: usize) -> Result<(Timed, Option<Timed>)> {
        let (stream, handle, groups) = (&self.stream, *self.blas.handle(), matrices.len() / (n * n));
        let (a, out) = (stream.clone_htod(matrices)?, stream.alloc_zeros::<f32>(matrices.len())?);
        let starts = |buffer| {
            stream.clone_htod(&Vec::from_iter(
                (0..groups).map(|group| self.address::<f32, f32>(buffer).wrapping_add(group * n * n) as u64),
            ))
        };
        let (from, to) = (starts(&a)?, starts(&out)?);
        let (pivots, info) = (stream.alloc_zeros::<i32>(groups * n)?, stream.alloc_zeros::<i32>(groups)?);
        let ([pivots_at, info_at], [size, count]) =
            ([&pivots, &info].map(|buffer| self.address(buffer)), [n as i32, groups as i32]);

        let at_once = || {
            // SAFETY: here and below, the lists point at `groups` matrices of this size, and all buffers outlive the calls.
            checked(unsafe {
                sys::cublasSmatinvBatched(
                    handle,
                    size,
                    self.address(&from),
                    size,
                    self.address(&to),
                    size,
                    info_at,
                    count,
                )
            })
        };
        let by_matinv = (n <= 32).then(|| self.timed(&out, at_once)).transpose()?;
        // getrf overwrites its input, so it goes last. Its repeats then factor factors, which is the same work.
        // SAFETY: as above.
        let by_factors = self.timed(&out, || unsafe {
            checked(sys::cublasSgetrfBatched(handle, size, self.address(&from), size, pivots_at, info_at, count))?;
            checked(sys::cublasSgetriBatched(
                handle,
                size,
                self.address(&from),
                size,
                pivots_at,
                self.address(&to),
                size,
                info_at,
                count,
            ))
        })?;
        Ok((by_factors, by_matinv))
    }
}
