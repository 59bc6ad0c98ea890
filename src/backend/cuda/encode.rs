//! Chooses how each kernel of a plan runs on the GPU: its method, its threads and its shared memory.

use super::Precision;
use super::table::{self, Code, Entry, Kind, Op, THREADS, WARP};
use crate::base::random::Distribution;
use crate::base::{Shape, shape};
use crate::graph::{Binary, Unary};
use crate::linalg::kernels::max_sensitivity;
use crate::plan::{Expression, Invert, Kernel, Map, Operand, Product, Step, View};

/// The floats of shared memory that a block may have on every GPU from compute capability 8.0 on.
pub(super) const MAX_SHARED: usize = 99 * 256;
/// About as many blocks as a large GPU runs at once. Tiles shrink to reach it.
pub(super) const ENOUGH_BLOCKS: usize = 128;
/// The sizes of `kernels/product.cuh`.
pub(super) const CHAIN_ROWS: usize = 128;
pub(super) const CHAIN_COLUMNS: usize = 32;
const SIDE: usize = 16;

/// An op whose views and steps have no place in the table yet.
pub(super) struct Encoded {
    pub op: Op,
    pub views: Vec<table::View>,
    pub steps: Vec<table::Step>,
    /// How many blocks it can use, and the floats of shared memory that each needs.
    pub blocks: usize,
    pub shared: usize,
}

/// Who runs an op.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runner {
    Grid(Precision),
    OneBlock,
    Chain,
}

impl Encoded {
    /// With `team` threads for each of `items`.
    fn new(
        kind: Kind,
        shape: Shape,
        items: usize,
        team: usize,
        views: impl IntoIterator<Item = Option<View>>,
    ) -> Encoded {
        let narrow = |view: View| table::View {
            offset: view.offset as u32,
            advance: view.advance as u32,
            strides: view.strides.map(|stride| stride as u32),
        };
        let op = Op {
            kind,
            flags: 0,
            shape: shape.map(|length| length as u32),
            summed: [1; 3],
            team: team as u32,
            views: 0,
            steps: 0,
            step_count: 0,
            parameters: [0; 3],
        };
        let views = views.into_iter().map(|view| view.map(narrow).unwrap_or_default()).collect();
        Encoded { op, views, steps: Vec::new(), blocks: (items * team).div_ceil(THREADS), shared: 0 }
    }

    fn each_element(kind: Kind, views: &[View]) -> Encoded {
        Encoded::new(kind, views[0].shape, shape::count(views[0].shape), 1, views.iter().copied().map(Some))
    }

    pub fn entry(&self) -> Entry {
        match self.op.kind {
            Kind::TiledProduct => Entry::Product,
            Kind::Bf16Product => Entry::ProductBf16,
            Kind::Invert => Entry::Invert,
            _ => Entry::Simple,
        }
    }
}

pub(super) fn encode(kernel: &Kernel, runner: Runner) -> Encoded {
    let with = |mut encoded: Encoded, columns: usize, parameters| {
        (encoded.op.summed[0], encoded.op.parameters) = (columns as u32, parameters);
        encoded
    };
    match *kernel {
        Kernel::Map(ref map) => encode_map(&map.arranged()),
        Kernel::Product(ref product) => encode_product(product, runner),
        Kernel::Invert(ref invert) => encode_invert(invert),
        Kernel::Gather { table, index, out } => {
            with(Encoded::each_element(Kind::Gather, &[out, table, index]), table.shape[2], [0; 3])
        }
        Kernel::ScatterAdd { values, index, out } => with(
            Encoded::new(Kind::ScatterAdd, out.shape, out.shape[0] * out.shape[1], 1, [out, values, index].map(Some)),
            values.shape[2],
            [0; 3],
        ),
        Kernel::Random { key, distribution, step, out } => {
            let end = if let Distribution::Below(end) = distribution { end } else { 0 };
            with(Encoded::each_element(Kind::Random, &[out, step]), 1, [key as u32, (key >> 32) as u32, end])
        }
        Kernel::Adam(ref adam) => {
            let [first, second] = adam.decay.map(|decay| ((1.0 - decay) as f32).to_bits());
            with(
                Encoded::each_element(
                    Kind::Adam,
                    &[adam.parameter, adam.mean, adam.square, adam.gradient, adam.controls],
                ),
                1,
                [first, second, 0],
            )
        }
    }
}

fn encode_map(Map { expression, out }: &Map) -> Encoded {
    let axes = |summed: bool| -> Shape {
        std::array::from_fn(|axis| if (out.strides[axis] == 0) == summed { out.shape[axis] } else { 1 })
    };
    let (kept, summed) = (axes(false), axes(true));
    // One thread a sum reads memory best when neighbouring sums have neighbouring terms.
    let team = match shape::count(summed) {
        0..16 => 1,
        16..=128 if kept[2] >= WARP => 1,
        16..2048 => WARP,
        _ => THREADS,
    };
    let views = [out].into_iter().chain(&expression.inputs).map(|view| Some(*view));
    let mut encoded =
        Encoded { steps: encode_steps(expression), ..Encoded::new(Kind::Map, kept, shape::count(kept), team, views) };
    let slots = encoded.steps.iter().map(|step| step.slot as usize + 1).max().unwrap_or(0);
    (encoded.op.summed, encoded.shared) = (summed.map(|length| length as u32), THREADS / WARP + slots * THREADS);
    encoded
}

/// The last step gives the result. Each step has one reader, so its slot is free once that has run.
fn encode_steps(expression: &Expression) -> Vec<table::Step> {
    let (mut steps, mut in_use): (Vec<table::Step>, Vec<u32>) = (Vec::new(), Vec::new());
    let mut push = |(code, slope): (Code, f32), operands: &[Operand]| {
        let operands =
            std::array::from_fn(|which| match operands.get(which).copied().unwrap_or(Operand::Number(0.0)) {
                Operand::Input(input) => table::Operand { source: table::FROM_VIEW, value: input as u32 + 1 },
                Operand::Step(step) => table::Operand { source: table::FROM_SLOT, value: steps[step].slot },
                Operand::Number(number) => table::Operand { source: table::FROM_NUMBER, value: number.to_bits() },
            });
        in_use.retain(|&slot| {
            !operands.iter().any(|operand| operand.source == table::FROM_SLOT && operand.value == slot)
        });
        let slot = (0..u32::MAX).take_while(|slot| in_use.contains(slot)).count() as u32;
        in_use.push(slot);
        steps.push(table::Step { code, slot, slope, operands });
    };
    expression.steps.iter().for_each(|step| push(code(step), step.operands()));
    if expression.steps.is_empty() {
        push((Code::Copy, 0.0), &[expression.result]);
    }
    steps
}

fn code(step: &Step) -> (Code, f32) {
    let code = match *step {
        Step::Unary(Unary::Exp, _) => Code::Exp,
        Step::Unary(Unary::Ln, _) => Code::Ln,
        Step::Unary(Unary::Tanh, _) => Code::Tanh,
        Step::Unary(Unary::Sqrt, _) => Code::Sqrt,
        Step::Unary(Unary::Abs, _) => Code::Abs,
        Step::Unary(Unary::Sign, _) => Code::Sign,
        Step::Unary(Unary::CosTurns, _) => Code::CosTurns,
        Step::Unary(Unary::IsFinite, _) => Code::IsFinite,
        Step::Binary(Binary::Add, _) => Code::Add,
        Step::Binary(Binary::Sub, _) => Code::Sub,
        Step::Binary(Binary::Mul, _) => Code::Mul,
        Step::Binary(Binary::Div, _) => Code::Div,
        Step::Binary(Binary::Gate(slope), _) => return (Code::Gate, slope.get() as f32),
        Step::Select(_) => Code::Select,
    };
    (code, 0.0)
}

fn encode_product(product: &Product, runner: Runner) -> Encoded {
    let Product { a, b, out, in_lanes, scale, term, slope, sign } = *product;
    let ([groups, rows, columns], depth, entries) = (out.shape, a.shape[2], shape::count(out.shape));
    let new =
        |kind, team| Encoded::new(kind, out.shape, entries, team, [Some(out), Some(a), Some(b), scale, term, sign]);
    let tiles = |side: usize| groups * rows.div_ceil(side) * columns.div_ceil(side);
    let strips = |height: usize, width: usize| SIDE * (height + width + 2);
    let is_long_dot = depth >= 2 * WARP && a.strides[2] == 1 && (b.strides[1] == 1 || columns == 1);

    let mut encoded = match runner {
        Runner::Chain => {
            let shared = strips(CHAIN_ROWS, CHAIN_COLUMNS) + CHAIN_ROWS * (CHAIN_COLUMNS + 1);
            Encoded { blocks: groups * columns.div_ceil(CHAIN_COLUMNS), shared, ..new(Kind::TiledProduct, 1) }
        }
        Runner::Grid(Precision::Bf16) if !in_lanes && rows.min(columns).min(depth) >= 32 => {
            Encoded { blocks: tiles(64), shared: 64 * 68, ..new(Kind::Bf16Product, 64) }
        }
        _ if is_long_dot && (rows.min(columns) <= 8 || entries <= 16 * ENOUGH_BLOCKS && runner != Runner::OneBlock) => {
            new(Kind::DirectProduct, WARP)
        }
        _ if in_lanes || rows.min(columns).min(depth) <= 8 && depth <= 2 * WARP => new(Kind::DirectProduct, 1),
        _ => {
            // A block's time for a tile grows a little slower than its area, and blocks run in waves.
            let at_once = if runner == Runner::OneBlock { 1 } else { ENOUGH_BLOCKS };
            let side = [32, 64, 96]
                .into_iter()
                .min_by_key(|&side| tiles(side).div_ceil(at_once) * side * (side + 64))
                .unwrap_or(32);
            Encoded { blocks: tiles(side), shared: strips(side, side), ..new(Kind::TiledProduct, side) }
        }
    };
    let flags = [
        (scale.is_some(), table::HAS_SCALE),
        (term.is_some(), table::HAS_TERM),
        (slope.is_some(), table::HAS_GATE),
        (sign.is_some(), table::HAS_SIGN),
        (in_lanes, table::IN_LANES),
    ];
    encoded.op.flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
    (encoded.op.summed[0], encoded.op.parameters[0]) = (depth as u32, slope.unwrap_or(0.0).to_bits());
    encoded
}

fn encode_invert(&Invert { a, out, log_det }: &Invert) -> Encoded {
    let [groups, n, _] = a.shape;
    let team = match n {
        ..=8 => 1,
        9..=WARP => WARP,
        _ => THREADS,
    };
    let shared = |pitch: usize| if team == 1 { 0 } else { THREADS / team * (THREADS / WARP + n * (2 + pitch)) };
    // An odd pitch spreads a column over all banks. A matrix too large for shared memory is worked on in its result.
    let pitch = Some(n | 1).filter(|&pitch| shared(pitch) <= MAX_SHARED).unwrap_or(0);
    let mut encoded = Encoded {
        shared: shared(pitch),
        ..Encoded::new(Kind::Invert, a.shape, groups, team, [Some(out), Some(a), log_det])
    };
    encoded.op.flags = if log_det.is_some() { table::HAS_LOG_DET } else { 0 };
    encoded.op.parameters = [max_sensitivity::<f32>().to_bits(), pitch as u32, 0];
    encoded
}
