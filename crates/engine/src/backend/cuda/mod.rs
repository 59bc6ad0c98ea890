//! The CUDA back end. One launch runs many steps, and never returns to the host in between.
//!
//! A [`Schedule`] is made without a GPU, in this order: `rewrite` lists the kernels, `chain` joins them and cuts them
//! into a job for each block, `order` sorts the jobs, `arena` places the buffers, and `encode` writes the tasks.
#![allow(unsafe_code, reason = "CUDA launches, and the driver's C interface")]

mod arena;
mod chain;
mod cost;
pub mod cublas;
mod encode;
mod gpu;
mod order;
mod races;
mod rewrite;
mod schedule;
mod summary;
mod table;
mod work;

pub use gpu::Gpu;
pub use schedule::Schedule;
pub use summary::{KernelSummary, KernelTimes};

use super::Backend;
use super::interface::check_length;
use crate::base::{Error, Result, shape};
use crate::graph::{Program, Variable};
use cudarc::driver::{CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use schedule::Encoded;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use table::{SHARED_BYTES, THREADS};

/// A launch lasts about this many nanoseconds at most, since a GPU that drives a screen ends long ones.
const LONGEST_LAUNCH: u64 = 20_000_000;

/// How products are computed when all three of their sizes are at least 32. Sums are always in f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// With the accuracy of f32, like everything else.
    F32,
    /// With operands rounded to bf16, which keeps 8 bits.
    Bf16,
    /// With operands rounded to TF32, which keeps 11 bits.
    Tf32,
}

impl Precision {
    /// The significant bits that an operand keeps.
    pub fn bits(self) -> u32 {
        match self {
            Precision::F32 => 24,
            Precision::Tf32 => 11,
            Precision::Bf16 => 8,
        }
    }
}

/// Runs a program on the first visible GPU, with the same bits every time.
pub struct Cuda {
    schedule: Schedule,
    variables: Vec<Variable>,
    /// The kernel of each task.
    tasks: Vec<usize>,
    gpu: &'static Gpu,
    stream: Arc<CudaStream>,
    arena: CudaSlice<f32>,
    table: CudaSlice<u32>,
    counters: CudaSlice<u32>,
}

impl Cuda {
    /// Schedules a program, and moves it to the GPU.
    pub fn new(program: &Program, precision: Precision) -> Result<Cuda> {
        let (gpu, schedule) = (Gpu::get()?, Schedule::new(program, precision)?);
        let stream = gpu.context.new_stream()?;
        let too_large = |error| {
            Error::Device(format!(
                "{}: a step needs {:.2} GB",
                Error::from(error),
                schedule.arena_bytes() as f64 * 1e-9
            ))
        };
        // CUDA has no empty allocations.
        let arena = stream.alloc_zeros(schedule.arena.length.max(1)).map_err(too_large)?;
        let Encoded { table, counter_words, tasks } = schedule.encode();
        let (table, counters) = (stream.clone_htod(&table.0)?, stream.alloc_zeros(counter_words)?);
        let variables = program.variables().to_vec();
        let mut cuda = Cuda { schedule, variables, tasks, gpu, stream, arena, table, counters };
        for variable in program.variables().iter().filter(|variable| !variable.initial.is_empty()) {
            cuda.write(&variable.name, &Vec::from_iter(variable.initial.iter().map(|&value| value as f32)))?;
        }
        Ok(cuda)
    }

    /// How its step is divided.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Runs a few steps, and returns when each of [`Schedule::kernels`] ran in the last of them, by the GPU's clock.
    pub fn profile(&mut self) -> Result<Vec<KernelTimes>> {
        let mut clocks = self.stream.alloc_zeros(2 * self.tasks.len() + 1)?;
        self.launch(3, Some(&mut clocks))?;
        let clocks = self.stream.clone_dtoh(&clocks)?;
        self.stream.synchronize()?;
        let (spans, _) = clocks.as_chunks::<2>();
        let origin = spans.iter().map(|span| span[0]).min().unwrap_or(0);
        let unseen = KernelTimes { start: Duration::MAX, end: Duration::ZERO, total: Duration::ZERO };
        let mut times = vec![unseen; self.schedule.works.works.len()];
        for (&kernel, span) in self.tasks.iter().zip(spans) {
            let ([start, end], so_far) = (span.map(|clock| Duration::from_nanos(clock - origin)), times[kernel]);
            times[kernel] = KernelTimes {
                start: so_far.start.min(start),
                end: so_far.end.max(end),
                total: so_far.total + (end - start),
            };
        }
        Ok(times)
    }

    fn launch(&mut self, steps: usize, clocks: Option<&mut CudaSlice<u64>>) -> Result<()> {
        let (jobs, steps) = (self.schedule.jobs() as u32, steps as u32);
        if jobs == 0 {
            return Ok(());
        }
        let geometry = LaunchConfig {
            grid_dim: (self.schedule.blocks() as u32, 1, 1),
            block_dim: (THREADS as u32, 1, 1),
            shared_mem_bytes: SHARED_BYTES as u32,
        };
        self.stream.memset_zeros(&mut self.counters)?;
        let mut call = self.stream.launch_builder(&self.gpu.step);
        call.arg(&mut self.arena).arg(&self.table).arg(&mut self.counters);
        match clocks {
            Some(clocks) => call.arg(clocks),
            None => call.arg(&0u64),
        };
        // SAFETY: these are the arguments of `hc_step`, and the table keeps each access inside its allocation.
        unsafe { call.arg(&jobs).arg(&steps).launch(geometry) }?;
        Ok(())
    }

    fn place(&self, name: &str) -> Result<Range<usize>> {
        let index = Variable::find(&self.variables, name)?;
        let start = self.schedule.arena.offsets[index];
        Ok(start..start + shape::count(self.variables[index].shape))
    }
}

impl Backend for Cuda {
    type Scalar = f32;

    fn variables(&self) -> &[Variable] {
        &self.variables
    }

    fn read(&self, name: &str) -> Result<Vec<f32>> {
        let values = self.stream.clone_dtoh(&self.arena.slice(self.place(name)?))?;
        self.stream.synchronize()?;
        Ok(values)
    }

    fn write(&mut self, name: &str, values: &[f32]) -> Result<()> {
        let place = self.place(name)?;
        check_length(name, place.len(), values.len())?;
        self.stream.memcpy_htod(values, &mut self.arena.slice_mut(place))?;
        Ok(self.stream.synchronize()?)
    }

    fn run(&mut self, steps: usize) -> Result<()> {
        let at_once = (LONGEST_LAUNCH / self.schedule.order.time).max(1) as usize;
        (0..steps).step_by(at_once).try_for_each(|done| self.launch(at_once.min(steps - done), None))?;
        Ok(self.stream.synchronize()?)
    }
}
