//! The description of a step that the kernel reads. `kernels/table.cuh` lists the same fields and codes in the same
//! order, and says what they mean.

use bytemuck::{NoUninit, cast_slice};

pub(super) const THREADS: usize = 256;
pub(super) const WARP: usize = 32;
/// The parts of a block's shared memory, in words. Together they fit in the 99 KB that every supported GPU allows.
pub(super) const JOB_WORDS: usize = 2016;
pub(super) const SCRATCH_WORDS: usize = 21_312;
pub(super) const SHARED_BYTES: usize = 4 * (32 + JOB_WORDS + SCRATCH_WORDS);

#[derive(Clone, Copy, Default, PartialEq, NoUninit)]
#[repr(u32)]
pub(super) enum Access {
    #[default]
    Strided,
    Wide,
    Repeated,
}

#[derive(Clone, Copy, Default, NoUninit)]
#[repr(C)]
pub(super) struct View {
    pub offset: u64,
    pub strides: [u32; 3],
    pub access: Access,
}

#[derive(Clone, Copy, Default, NoUninit)]
#[repr(C)]
struct Divisor {
    value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// By Granlund and Montgomery's method.
    fn new(value: usize) -> Divisor {
        let (value, power) = (value as u64, value.next_power_of_two() as u64);
        Divisor { value: value as u32, multiplier: (((power - value) << 32) / value + 1) as u32, shift: power.ilog2() }
    }
}

#[derive(Clone, Copy, Default, NoUninit)]
#[repr(C)]
pub(super) struct Space {
    count: u32,
    groups: u32,
    rows: Divisor,
    columns: Divisor,
}

impl Space {
    pub fn new([groups, rows, columns]: [usize; 3]) -> Space {
        let count = (groups * rows * columns) as u32;
        Space { count, groups: groups as u32, rows: Divisor::new(rows), columns: Divisor::new(columns) }
    }
}

#[derive(Clone, Copy, NoUninit)]
#[repr(u8)]
pub(super) enum Code {
    Copy,
    Exp,
    Ln,
    Tanh,
    Sqrt,
    Abs,
    Sign,
    CosTurns,
    IsFinite,
    Keep,
    Add,
    Sub,
    Mul,
    Div,
    Gate,
    Select,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Previous,
    Number,
    Slot,
    RepeatedSlot,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub(super) struct Step {
    pub code: Code,
    pub sources: [u8; 3],
    pub values: [u32; 3],
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub(super) struct Wait {
    pub counter: u32,
    pub first: u32,
    pub each_step: u32,
}

#[derive(Clone, Copy, Default, PartialEq, NoUninit)]
#[repr(u32)]
pub(super) enum Kind {
    #[default]
    Map,
    Gather,
    ScatterAdd,
    Random,
    Adam,
    LaneProduct,
    TiledProduct,
    Invert,
}

#[derive(Clone, Copy, Default, NoUninit)]
#[repr(C)]
pub(super) struct Header {
    pub words: u32,
    pub waits_at: u32,
    pub wait_count: u32,
    pub counter: u32,
    pub kind: Kind,
    pub variant: u32,
    pub flags: u32,
    pub view_count: u32,
    pub shape: [u32; 3],
    pub number: u32,
    pub parameters: [u32; 4],
    pub outer: Space,
    pub inner: Space,
}

/// One block's part of one kernel.
#[derive(Default)]
pub(super) struct Task {
    pub header: Header,
    pub views: Vec<View>,
    pub steps: Vec<Step>,
}

impl Task {
    /// The words of a task with so many views and steps. Views come in pairs, which keeps everything on 16 bytes.
    pub fn words(views: usize, steps: usize) -> usize {
        (size_of::<Header>() + views.next_multiple_of(2) * size_of::<View>() + steps * size_of::<Step>()) / 4
    }
}

/// The flags whose conditions hold, where the first is bit 0.
pub(super) fn flags<const N: usize>(conditions: [bool; N]) -> u32 {
    conditions.iter().rev().fold(0, |flags, &is_set| flags << 1 | u32::from(is_set))
}

#[derive(Default)]
pub(super) struct Table(pub Vec<u32>);

impl Table {
    /// Returns the word at which the items start.
    pub fn push<T: NoUninit>(&mut self, items: &[T]) -> u32 {
        let start = self.0.len() as u32;
        self.0.extend(cast_slice::<T, u8>(items).as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)));
        start
    }

    pub fn push_task(&mut self, Task { header, mut views, steps }: Task, is_last: bool) {
        let words = if is_last { 0 } else { Task::words(views.len(), steps.len()) as u32 };
        self.push(&[Header { words, view_count: views.len() as u32, ..header }]);
        views.resize(views.len().next_multiple_of(2), View::default());
        self.push(&views);
        self.push(&steps);
    }
}
