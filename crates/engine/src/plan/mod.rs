//! Turns a [`Program`] into fused kernels over one arena, with nothing left to decide while it runs.
//!
//! Kernels are grouped into stages, and a stage is cut into tiles along one axis. A tile runs all of its stage's
//! kernels in turn, so what passes between them stays in the memory of whoever runs the tile: a core's cache, for
//! one. Tiles never read each other's results. Nothing here depends on a back end or on a thread count.

mod fuse;
mod kernel;
mod layout;
mod lower;
mod map;
mod place;
mod stage;
#[cfg(test)]
mod tests;
mod verify;
mod view;

pub use kernel::{Invert, Kernel, Product};
pub use layout::Plan;
pub use layout::Stage;
pub use layout::Tiling;
pub(crate) use lower::{Target, lower};
pub use map::{Expression, Map, Operand, Step};
pub use view::{Memory, View};
#[cfg(feature = "cuda")]
pub(crate) use {kernel::Use, lower::Lowered};

use crate::base::Result;
use crate::graph::{Program, Variable};
use std::ops::Range;

impl Plan {
    /// Fuses, schedules and places a program.
    pub fn new(program: &Program, tiling: Tiling) -> Plan {
        let lowered = lower(program, Target::CPU);
        let drafts = stage::schedule(&lowered, tiling);
        place::place(&lowered, &drafts, program.variables(), tiling)
    }

    /// The stages, each after those that it needs, and otherwise the most urgent first.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The variables.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Where a variable lies in shared memory, in row-major order.
    pub fn place(&self, name: &str) -> Result<Range<usize>> {
        Ok(self.buffers[Variable::find(&self.variables, name)?].range.clone())
    }

    /// The numbers in [`Memory::Shared`].
    pub fn shared_length(&self) -> usize {
        self.shared_length
    }

    /// The numbers in [`Memory::Local`], for each tile that is running.
    pub fn local_length(&self) -> usize {
        self.local_length
    }

    /// The floating-point operations of a step's products and inverses, without any padding.
    pub fn flops(&self) -> u64 {
        let of = |kernels: &[Kernel]| kernels.iter().map(Kernel::flops).sum::<u64>();
        let of_stage = |stage: &Stage| {
            of(&stage.kernels) * (stage.tiles as u64 - 1) + of(stage.last.as_ref().unwrap_or(&stage.kernels))
        };
        self.stages.iter().map(of_stage).sum()
    }
}
