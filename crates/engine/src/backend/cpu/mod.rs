//! The tuned f32 back end.
#![allow(unsafe_code, reason = "kernels reach into one arena through pointers, and use SIMD")]

mod adam;
mod kernel;
mod map;
mod map_ops;
mod schedule;
mod tile;

use super::Backend;
use super::interface::check_length;
use crate::base::{Error, Result};
use crate::graph::{Program, Variable};
use crate::plan::{Plan, Tiling};
use crate::simd::{Aligned, Isa, VectorF32, dispatch};
use kernel::{Prepared, Worker};
use schedule::{Schedule, bug};
use tile::Shared;

/// Runs a plan on the threads of the current rayon pool, with the same bits for any number of them.
///
/// A step allocates nothing. Rayon itself does now and then when it is entered from outside its pool,
/// which [`Backend::run`] does once a call.
///
/// Each plan is verified once, when it is loaded. Only a bug in the planner can make one unsound: the constructors
/// here then panic, and [`Device::backend`](super::Device::backend) returns an error. If a tile panics, that call of
/// [`Backend::run`] and all later ones return an error, since the variables may be partly updated.
pub struct Cpu {
    plan: Plan,
    isa: Isa,
    stages: Vec<PreparedStage>,
    schedule: Schedule,
    shared: Aligned<f32>,
    workers: Vec<Worker>,
}

struct PreparedStage {
    kernels: Vec<Prepared>,
    last: Option<Vec<Prepared>>,
}

impl PreparedStage {
    fn all(&self) -> impl Iterator<Item = &Prepared> {
        self.kernels.iter().chain(self.last.iter().flatten())
    }
}

pub(super) fn require_bf16(isa: Isa) -> Result<()> {
    Error::require(isa.has_bf16(), || "bf16 cannot be used: it needs a processor with AVX-512 BF16".into())
}

impl Cpu {
    /// Tiles of about ten microseconds, whose temporaries fit in an L2 cache with room to spare.
    pub const TILING: Tiling = Tiling { work: 40_000, memory: Some(1 << 16) };

    /// Plans a program for the widest instruction set.
    pub fn new(program: &Program) -> Cpu {
        Cpu::with_plan(Plan::new(program, Cpu::TILING), Isa::best())
    }

    /// The same, to run on the calling thread alone. It never touches a pool.
    pub fn on_one_thread(program: &Program) -> Cpu {
        Cpu::with_threads(Plan::new(program, Cpu::TILING), Isa::best(), 1)
    }

    /// Runs a given plan with a given instruction set.
    pub fn with_plan(plan: Plan, isa: Isa) -> Cpu {
        Cpu::with_threads(plan, isa, rayon::current_num_threads())
    }

    fn with_threads(plan: Plan, isa: Isa, most_threads: usize) -> Cpu {
        Cpu::load(plan, isa, most_threads).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Every `Cpu` is made here, so none runs a plan that has not been verified.
    pub(crate) fn load(plan: Plan, isa: Isa, most_threads: usize) -> Result<Cpu> {
        plan.verify().map_err(bug)?;
        let prepare = |kernels: &Vec<_>| kernels.iter().map(Prepared::new).collect();
        let stages: Vec<_> = plan
            .stages()
            .iter()
            .map(|stage| PreparedStage { kernels: prepare(&stage.kernels), last: stage.last.as_ref().map(prepare) })
            .collect();
        let schedule = Schedule::new(plan.stages());
        let kernels = Vec::from_iter(stages.iter().flat_map(PreparedStage::all));
        let threads = schedule.useful_threads().min(most_threads);
        let workers = (0..threads).map(|_| Worker::new(isa, plan.local_length(), &kernels)).collect();
        let mut shared = Aligned::new(plan.shared_length());
        for (variable, place) in
            plan.variables().iter().filter_map(|variable| Some((variable, plan.place(&variable.name).ok()?)))
        {
            shared[place].iter_mut().zip(&variable.initial).for_each(|(number, &value)| *number = value as f32);
        }
        Ok(Cpu { plan, isa, stages, schedule, shared, workers })
    }

    /// Rounds the operands of large products to bf16. Their sums, and all else, stay in f32.
    pub fn in_bf16(mut self) -> Result<Cpu> {
        require_bf16(self.isa)?;
        #[cfg(target_arch = "x86_64")]
        for worker in &mut self.workers {
            // SAFETY: the processor has just been checked.
            unsafe { worker.round_products(self.stages.iter().flat_map(PreparedStage::all)) };
        }
        Ok(self)
    }

    /// What it runs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// A variable's values in place, in row-major order.
    pub fn values(&self, name: &str) -> Result<&[f32]> {
        Ok(&self.shared[self.plan.place(name)?])
    }

    /// The same, to overwrite.
    pub fn values_mut(&mut self, name: &str) -> Result<&mut [f32]> {
        Ok(&mut self.shared[self.plan.place(name)?])
    }
}

impl Backend for Cpu {
    type Scalar = f32;

    fn variables(&self) -> &[Variable] {
        self.plan.variables()
    }

    fn read(&self, name: &str) -> Result<Vec<f32>> {
        self.values(name).map(<[f32]>::to_vec)
    }

    fn write(&mut self, name: &str, values: &[f32]) -> Result<()> {
        let variable = self.values_mut(name)?;
        check_length(name, variable.len(), values.len()).map(|()| variable.copy_from_slice(values))
    }

    fn run(&mut self, steps: usize) -> Result<()> {
        dispatch!(self.isa, f32, run_steps(self, steps))
    }
}

fn run_steps<V: VectorF32>(cpu: &mut Cpu, steps: usize) -> Result<()> {
    let Cpu { plan, stages, schedule, shared, workers, .. } = cpu;
    let shared = Shared::new(shared);
    schedule.run(steps, workers, &|worker, stage, tile| {
        let PreparedStage { kernels, last } = &stages[stage];
        let kernels = last.as_ref().filter(|_| tile + 1 == plan.stages()[stage].tiles).unwrap_or(kernels);
        for kernel in kernels {
            // SAFETY: `Plan::verify` has shown that every view lies inside its memory, and that no tile writes what
            // another touches unless the schedule runs one after the other.
            unsafe { kernel.run::<V>(worker, shared, tile) };
        }
    })
}
