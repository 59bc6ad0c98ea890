//! What a plan consists of: stages of kernels, and a place for each buffer.

use super::kernel::Kernel;
use super::view::Memory;
use crate::graph::Variable;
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
pub(super) struct Placement {
    pub(super) memory: Memory,
    pub(super) range: Range<usize>,
}

/// One step, ready for any back end.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) stages: Vec<Stage>,
    pub(super) variables: Vec<Variable>,
    /// The first buffers are the variables.
    pub(super) buffers: Vec<Placement>,
    pub(super) shared_length: usize,
    pub(super) local_length: usize,
}
