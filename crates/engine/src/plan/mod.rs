//! Turns a [`Program`] into fused kernels over one arena, with nothing left to decide while it runs.
//!
//! Kernels are grouped into stages, and a stage is cut into tiles along one axis. A tile runs all of its stage's
//! kernels in turn, so what passes between them stays in the memory of whoever runs the tile: a core's cache, for
//! one. Tiles never read each other's results. Nothing here depends on a back end or on a thread count.

mod fuse;
mod kernel;
mod lower;
mod map;
mod place;
mod stage;
#[cfg(test)]
mod tests;
mod verify;
mod view;

pub use kernel::{Invert, Kernel, Product};
pub(crate) use lower::{Target, lower};
pub use map::{Expression, Map, Operand, Step};
pub use view::{Memory, View};
#[cfg(feature = "cuda")]
pub(crate) use {kernel::Use, lower::Lowered};

use crate::base::Result;
use crate::graph::{Program, Variable};
use std::ops::Range;

/// How large a back end wants its tiles.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The work of a tile, in rough CPU cycles.
    pub work: usize,
    /// The numbers that a tile holds at once. With none, every buffer is in shared memory and has it to itself.
    pub memory: Option<usize>,
}

impl Tiling {
    /// Every stage is one tile, for a back end that divides the work by itself.
    pub const WHOLE: Tiling = Tiling { work: usize::MAX, memory: None };
}

/// Kernels that run one after another on each tile.
#[derive(Clone, Debug)]
pub struct Stage {
    /// How many tiles.
    pub tiles: usize,
    /// Over all tiles, how many groups run through all the kernels without reading each other's results; else 1.
    pub groups: usize,
    /// The kernels, sized for one tile.
    pub kernels: Vec<Kernel>,
    /// The same for the last tile, when that is shorter.
    pub last: Option<Vec<Kernel>>,
    /// The earlier stages that must be complete first.
    pub after: Vec<usize>,
    /// The work of all tiles together, in rough CPU cycles.
    pub work: usize,
}

/// Where a buffer lies. A local buffer holds only one tile's part of its tensor.
#[derive(Clone, Debug)]
struct Placement {
    memory: Memory,
    range: Range<usize>,
}

/// One step, ready for any back end.
#[derive(Clone, Debug)]
pub struct Plan {
    stages: Vec<Stage>,
    variables: Vec<Variable>,
    /// The first buffers are the variables.
    buffers: Vec<Placement>,
    shared_length: usize,
    local_length: usize,
}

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
