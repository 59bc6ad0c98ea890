//! The tasks of `kernels/map.cuh`.

use super::{for_copies, task};
use crate::backend::cuda::table::{self, Access, Code, Kind, SCRATCH_WORDS, Source, Space, THREADS, Task, WARP};
use crate::base::{Shape, shape};
use crate::graph::{Binary, Unary};
use crate::plan::{Expression, Map, Operand, Step};

/// The packets that a thread takes at once, and the numbers in each.
const VARIANTS: [(usize, usize); 3] = [(1, 1), (1, 4), (3, 4)];

pub(super) fn encode(map: &Map) -> Task {
    let Map { expression, out } = map;
    let inputs = Vec::from_iter(expression.inputs.iter().map(|&view| for_copies(view)));
    let (steps, slots) = encode_steps(expression, &inputs);
    let is_summed = |axis: usize| out.shape[axis] > 1 && out.strides[axis] == 0;
    let spaces = |width: usize| -> [Shape; 2] {
        let packets = shape::with(out.shape, 2, out.shape[2].div_ceil(width));
        [false, true].map(|summed| [0, 1, 2].map(|axis| if is_summed(axis) == summed { packets[axis] } else { 1 }))
    };

    // In rough cycles of one thread.
    let time = |&((runs, width), team): &((usize, usize), usize)| {
        let [results, terms] = spaces(width).map(shape::count);
        // A warp reads whole sectors only if enough of its threads lie side by side.
        let (side_by_side, along) = if is_summed(2) { (team, terms) } else { (THREADS / team, results) };
        let scattering = (8 / width).min(along).div_ceil(side_by_side);
        let round = 700 + (steps.len() + inputs.len() + 2) * (80 + 6 * runs * width * scattering);
        let across_warps = if is_summed(2) { team / WARP } else { team.min(THREADS / WARP) };
        let adding = 40 * team.min(WARP).ilog2() as usize + if across_warps > 1 { 200 } else { 0 };
        match terms {
            1 if !map.sums() => results.div_ceil(runs * THREADS) * round,
            _ => results.div_ceil(THREADS / team) * (terms.div_ceil(runs * team) * round + adding),
        }
    };
    let teams = (0..=if map.sums() { THREADS.ilog2() } else { 0 }).map(|bits| 1 << bits);
    let fitting = VARIANTS.into_iter().filter(|(runs, width)| slots * runs * width * THREADS <= SCRATCH_WORDS);
    let methods = fitting.flat_map(|variant| teams.clone().map(move |team| (variant, team)));
    let ((runs, width), team) = methods.min_by_key(time).expect("the planner keeps expressions short");

    let mut task = task(Kind::Map, &[*out], [team.ilog2(), steps.len() as u32, 0, 0]);
    [task.header.outer, task.header.inner] = spaces(width).map(Space::new);
    (task.header.variant, task.header.flags) = ((runs * width) as u32, table::flags([map.sums(), is_summed(2)]));
    task.views.extend(inputs);
    Task { steps, ..task }
}

/// The instructions, and the slots that they need. The inputs have the first slots.
fn encode_steps(expression: &Expression, inputs: &[table::View]) -> (Vec<table::Step>, usize) {
    // For each slot after the inputs, the step whose result it keeps.
    let (mut steps, mut kept): (Vec<table::Step>, Vec<Option<usize>>) = (Vec::new(), Vec::new());
    let instruction = |(code, slope): (Code, f32), operands: &[Operand], kept: &[Option<usize>]| {
        let mut step = table::Step { code, sources: [Source::Previous as u8; 3], values: [0, 0, slope.to_bits()] };
        for (which, &operand) in operands.iter().enumerate() {
            let (source, value) = match operand {
                Operand::Number(number) => (Source::Number, number.to_bits()),
                Operand::Input(input) if inputs[input].access == Access::Repeated => {
                    (Source::RepeatedSlot, input as u32)
                }
                Operand::Input(input) => (Source::Slot, input as u32),
                Operand::Step(step) => match kept.iter().position(|&held| held == Some(step)) {
                    Some(slot) => (Source::Slot, (inputs.len() + slot) as u32),
                    None => (Source::Previous, 0),
                },
            };
            (step.sources[which], step.values[which]) = (source as u8, value);
        }
        step
    };
    for (index, step) in expression.steps.iter().enumerate() {
        steps.push(instruction(code(step), step.operands(), &kept));
        // Each result has one reader, so its slot is free once that has run.
        kept.iter_mut().for_each(|held| _ = held.take_if(|held| step.operands().contains(&Operand::Step(*held))));
        if expression.steps.get(index + 1).is_some_and(|next| !next.operands().contains(&Operand::Step(index))) {
            let slot = kept.iter().take_while(|held| held.is_some()).count();
            kept.resize(kept.len().max(slot + 1), None);
            kept[slot] = Some(index);
            steps.push(table::Step {
                code: Code::Keep,
                sources: [Source::Previous as u8; 3],
                values: [(inputs.len() + slot) as u32, 0, 0],
            });
        }
    }
    if steps.is_empty() {
        steps.push(instruction((Code::Copy, 0.0), &[expression.result], &kept));
    }
    (steps, inputs.len() + kept.len())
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
