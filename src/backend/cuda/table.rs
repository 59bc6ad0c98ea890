//! The description of a step that the kernels read. `kernels/table.cuh` lists the same fields and codes in the same
//! order, and says what they mean.

use bytemuck::{NoUninit, Pod, Zeroable, cast_slice};

pub(super) const THREADS: usize = 256;
pub(super) const WARP: usize = 32;

#[derive(Clone, Copy, Default, NoUninit)]
#[repr(C)]
pub(super) struct View {
    pub offset: u32,
    pub advance: u32,
    pub strides: [u32; 3],
}

pub(super) const FROM_VIEW: u32 = 0;
pub(super) const FROM_SLOT: u32 = 1;
pub(super) const FROM_NUMBER: u32 = 2;

#[derive(Clone, Copy, NoUninit)]
#[repr(u32)]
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
    Add,
    Sub,
    Mul,
    Div,
    Gate,
    Select,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Operand {
    pub source: u32,
    pub value: u32,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub(super) struct Step {
    pub code: Code,
    pub slot: u32,
    pub slope: f32,
    pub operands: [Operand; 3],
}

#[derive(Clone, Copy, PartialEq, NoUninit)]
#[repr(u32)]
pub(super) enum Kind {
    Map,
    Gather,
    ScatterAdd,
    Random,
    Adam,
    DirectProduct,
    TiledProduct,
    Bf16Product,
    Invert,
}

pub(super) const HAS_SCALE: u32 = 1;
pub(super) const HAS_TERM: u32 = 2;
pub(super) const HAS_GATE: u32 = 4;
pub(super) const HAS_SIGN: u32 = 8;
pub(super) const IN_LANES: u32 = 16;
pub(super) const HAS_LOG_DET: u32 = 32;

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub(super) struct Op {
    pub kind: Kind,
    pub flags: u32,
    pub shape: [u32; 3],
    pub summed: [u32; 3],
    pub team: u32,
    pub views: u32,
    pub steps: u32,
    pub step_count: u32,
    pub parameters: [u32; 3],
}

#[derive(Clone, Copy, PartialEq, NoUninit)]
#[repr(u32)]
pub(super) enum Mode {
    ShareOneOp,
    Sequence,
    Chain,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub(super) struct Job {
    pub mode: Mode,
    pub ops: u32,
    pub op_count: u32,
    pub first_block: u32,
    pub blocks: u32,
}

/// The entry points of `kernels/hindcause.cu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Entry {
    Simple,
    Product,
    ProductBf16,
    Chain,
    Invert,
    Sequence,
}

pub(super) const ENTRY_NAMES: [&str; 6] =
    ["hc_simple", "hc_product", "hc_product_bf16", "hc_chain", "hc_invert", "hc_sequence"];

#[derive(Default)]
pub(super) struct Table(pub Vec<u32>);

impl Table {
    /// Returns the word at which the items start.
    pub fn push<T: NoUninit>(&mut self, items: &[T]) -> u32 {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(cast_slice(items));
        start
    }
}
