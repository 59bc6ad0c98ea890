//! The memory that one tile works on.

use crate::linalg::kernels::{Strided, StridedMut};
use crate::plan::{Memory, View};

/// The start of shared memory.
#[derive(Clone, Copy)]
pub(super) struct Shared(pub *mut f32);

// SAFETY: the schedule keeps threads from touching the same numbers unless all of them only read.
unsafe impl Sync for Shared {}

impl Shared {
    pub fn new(memory: &mut [f32]) -> Shared {
        Shared(memory.as_mut_ptr())
    }
}

/// Turns views into addresses, for one tile.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub(super) shared: *mut f32,
    pub(super) local: *mut f32,
    pub(super) number: usize,
}

impl Tile {
    #[inline(always)]
    pub fn start(self, view: &View) -> *mut f32 {
        let memory = if view.memory == Memory::Shared { self.shared } else { self.local };
        memory.wrapping_add(view.offset + self.number * view.advance)
    }

    /// A row or column of length 1 counts as contiguous, which opens the faster paths.
    #[inline(always)]
    pub(super) fn output(self, view: &View) -> StridedMut<f32> {
        let stride = |axis: usize| if view.shape[axis] == 1 { 1 } else { view.strides[axis] };
        StridedMut::new(self.start(view), [view.strides[0], stride(1), stride(2)])
    }

    #[inline(always)]
    pub(super) fn input(self, view: &View) -> Strided<f32> {
        self.output(view).read_only()
    }
}
