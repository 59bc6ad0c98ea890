//! The CUDA back end. A step is one captured graph, and never returns to the host.
#![allow(unsafe_code, reason = "CUDA launches, and the driver's C interface")]

pub mod cublas;
mod encode;
mod gpu;
mod jobs;
mod launches;
mod table;

pub use gpu::Gpu;

use super::{Backend, check_length};
use crate::base::{Error, Result};
use crate::graph::{Program, Variable};
use crate::plan::{Plan, Tiling};
use cudarc::driver::{CudaGraph, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use launches::{Launch, Launches};
use std::sync::Arc;
use std::time::Duration;
use table::{ENTRY_NAMES, THREADS};

/// How large products are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Like everything else.
    F32,
    /// On tensor cores, with operands rounded to bf16 and sums in f32, where all three sizes are at least 32.
    Bf16,
}

/// Runs a plan on the first visible GPU, with the same bits every time.
pub struct Cuda {
    plan: Plan,
    step: CudaGraph,
    launches: Vec<Launch>,
    memory: DeviceMemory,
}

struct DeviceMemory {
    gpu: &'static Gpu,
    stream: Arc<CudaStream>,
    arena: CudaSlice<f32>,
    table: CudaSlice<u32>,
}

impl DeviceMemory {
    fn launch(&mut self, launch: Launch) -> Result<()> {
        let geometry = LaunchConfig {
            grid_dim: (launch.blocks, 1, 1),
            block_dim: (THREADS as u32, 1, 1),
            shared_mem_bytes: launch.shared_bytes,
        };
        let mut call = self.stream.launch_builder(&self.gpu.functions[launch.entry as usize]);
        call.arg(&mut self.arena).arg(&self.table).arg(&launch.jobs);
        // SAFETY: every entry point takes these three arguments, and the table keeps each access inside the arena.
        unsafe { call.launch(geometry) }?;
        Ok(())
    }
}

impl Cuda {
    /// Plans a program, moves it to the GPU, and captures its step.
    pub fn new(program: &Program, precision: Precision) -> Result<Cuda> {
        let (gpu, plan) = (Gpu::get()?, Plan::new(program, Tiling::WHOLE));
        let Launches { mut table, launches, arena_length } = Launches::new(&plan, precision)?;
        // CUDA has no empty allocations.
        table.push(&[0u32]);
        let stream = gpu.context.new_stream()?;
        let too_large =
            |error| Error::Device(format!("{}: a step needs {:.2} GB", Error::from(error), arena_length as f64 * 4e-9));
        let (arena, table) =
            (stream.alloc_zeros(arena_length.max(1)).map_err(too_large)?, stream.clone_htod(&table.0)?);
        let mut memory = DeviceMemory { gpu, stream: stream.clone(), arena, table };
        let step = gpu::capture(&stream, || launches.iter().try_for_each(|&launch| memory.launch(launch)))?;
        let mut cuda = Cuda { plan, step, launches, memory };
        for variable in program.variables().iter().filter(|variable| !variable.initial.is_empty()) {
            cuda.write(&variable.name, &Vec::from_iter(variable.initial.iter().map(|&value| value as f32)))?;
        }
        Ok(cuda)
    }

    /// The kernel that each launch of a step runs.
    pub fn launches(&self) -> Vec<&'static str> {
        self.launches.iter().map(|launch| ENTRY_NAMES[launch.entry as usize]).collect()
    }

    /// Times each launch alone, as the mean of `repeats`. Afterwards the variables mean nothing.
    pub fn time_launches(&mut self, repeats: u32) -> Result<Vec<Duration>> {
        let stream = self.memory.stream.clone();
        self.launches.iter().map(|&launch| gpu::time(&stream, repeats.max(1), || self.memory.launch(launch))).collect()
    }
}

impl Backend for Cuda {
    type Scalar = f32;

    fn variables(&self) -> &[Variable] {
        self.plan.variables()
    }

    fn read(&self, name: &str) -> Result<Vec<f32>> {
        let DeviceMemory { stream, arena, .. } = &self.memory;
        let values = stream.clone_dtoh(&arena.slice(self.plan.place(name)?))?;
        stream.synchronize()?;
        Ok(values)
    }

    fn write(&mut self, name: &str, values: &[f32]) -> Result<()> {
        let (DeviceMemory { stream, arena, .. }, place) = (&mut self.memory, self.plan.place(name)?);
        check_length(name, place.len(), values.len())?;
        stream.memcpy_htod(values, &mut arena.slice_mut(place))?;
        Ok(stream.synchronize()?)
    }

    fn run(&mut self, steps: usize) -> Result<()> {
        (0..steps).try_for_each(|_| self.step.launch())?;
        Ok(self.memory.stream.synchronize()?)
    }
}
