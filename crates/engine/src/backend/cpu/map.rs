//! Evaluates an expression block by block. Each operation sweeps a block that stays in the L1 cache, so choosing
//! the operation costs little, and memory is read and written once.

use super::map_ops::{self, Block, BlockMut, Size};
use super::tile::Tile;
use crate::plan::{Map, Operand, Step, View};
use crate::simd::{MAX_LANES, VectorF32};

/// The numbers in a register.
const BLOCK: usize = 1024;

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Input(usize),
    Register(usize),
    Number(f32),
}

/// What an instruction writes.
#[derive(Clone, Copy, Debug)]
enum Destination {
    Register(usize),
    Out,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Step(Step),
    /// Copies an input whose rows are not contiguous.
    Load(usize),
    Copy,
    /// Stores into an output whose rows are not contiguous.
    Scatter,
    Accumulate,
}

struct Instruction {
    action: Action,
    from: [Source; 3],
    to: Destination,
}

pub(super) struct PreparedMap {
    inputs: Vec<View>,
    out: View,
    instructions: Vec<Instruction>,
    registers: usize,
    /// Zeroes the output before a sum.
    clear: Option<Box<PreparedMap>>,
}

impl PreparedMap {
    pub fn new(map: &Map) -> PreparedMap {
        let (Map { expression, out }, sums) = (map.arranged(), map.sums());
        let mut prepared =
            PreparedMap { inputs: expression.inputs, out, instructions: Vec::new(), registers: 0, clear: None };
        prepared.compile(&map.expression.steps, map.expression.result, sums);
        if sums {
            let mut clear = map.clone();
            (clear.expression.inputs, clear.expression.steps, clear.expression.result) =
                (Vec::new(), Vec::new(), Operand::Number(0.0));
            clear.out.shape =
                std::array::from_fn(|axis| if map.out.strides[axis] == 0 { 1 } else { map.out.shape[axis] });
            prepared.clear = Some(Box::new(PreparedMap::new(&clear)));
        }
        prepared
    }

    pub fn scratch_length(&self) -> usize {
        self.registers * BLOCK
    }

    fn compile(&mut self, steps: &[Step], result: Operand, sums: bool) {
        let mut inputs = Vec::new();
        for input in 0..self.inputs.len() {
            inputs.push(match self.inputs[input].strides[2] {
                0 | 1 => Source::Input(input),
                _ => Source::Register(self.emit(Action::Load(input), &[], &mut Vec::new())),
            });
        }
        let (mut results, mut free): (Vec<usize>, Vec<usize>) = (Vec::new(), Vec::new());
        let source = |operand: &Operand, results: &[usize]| match *operand {
            Operand::Input(input) => inputs[input],
            Operand::Step(step) => Source::Register(results[step]),
            Operand::Number(number) => Source::Number(number),
        };
        for step in steps {
            let from: Vec<Source> = step.operands().iter().map(|operand| source(operand, &results)).collect();
            // Each step has one reader, which may overwrite it.
            for operand in step.operands() {
                if let Operand::Step(earlier) = *operand
                    && !free.contains(&results[earlier])
                {
                    free.push(results[earlier]);
                }
            }
            results.push(self.emit(Action::Step(*step), &from, &mut free));
        }
        let from = [source(&result, &results); 3];
        let action = match self.instructions.last_mut() {
            _ if sums => Action::Accumulate,
            _ if self.out.strides[2] > 1 => Action::Scatter,
            Some(last) if matches!(last.to, Destination::Register(register) if from[0] == Source::Register(register)) =>
            {
                return last.to = Destination::Out;
            }
            _ => Action::Copy,
        };
        self.instructions.push(Instruction { action, from, to: Destination::Out });
    }

    /// Adds an instruction, and returns the register that it writes.
    fn emit(&mut self, action: Action, from: &[Source], free: &mut Vec<usize>) -> usize {
        let register = free.pop().unwrap_or_else(|| {
            self.registers += 1;
            self.registers - 1
        });
        let from = std::array::from_fn(|which| from.get(which).copied().unwrap_or(Source::Number(0.0)));
        self.instructions.push(Instruction { action, from, to: Destination::Register(register) });
        register
    }

    /// # Safety
    /// The views are valid for the tile, and `registers` has [`Self::scratch_length`] numbers.
    pub unsafe fn run<V: VectorF32>(&self, tile: Tile, registers: *mut f32) {
        let [groups, rows, columns] = self.out.shape;
        let width = columns.min(BLOCK).next_multiple_of(MAX_LANES);
        let height = BLOCK / width;
        // SAFETY: every block lies inside the views, and fits a register.
        unsafe {
            if let Some(clear) = &self.clear {
                clear.run::<V>(tile, registers);
            }
            for group in 0..groups {
                for row in (0..rows).step_by(height) {
                    for column in (0..columns).step_by(width) {
                        let size = Size { rows: height.min(rows - row), columns: width.min(columns - column) };
                        let part =
                            |view: &View| BlockMut::new(tile.start(view), view.strides).skip(group).corner(row, column);
                        let register = |index: usize| BlockMut::new(registers.add(index * BLOCK), [0, width, 1]);
                        let block = |source: &Source| match source {
                            Source::Input(input) => part(&self.inputs[*input]).read_only(),
                            Source::Register(index) => register(*index).read_only(),
                            Source::Number(number) => Block::new(number, [0; 3]),
                        };
                        for Instruction { action, from: [a, b, c], to } in &self.instructions {
                            let to = match *to {
                                Destination::Register(index) => register(index),
                                Destination::Out => part(&self.out),
                            };
                            match *action {
                                Action::Step(Step::Unary(op, _)) => map_ops::unary::<V>(op, size, to, block(a)),
                                Action::Step(Step::Binary(op, _)) => {
                                    map_ops::binary::<V>(op, size, to, block(a), block(b))
                                }
                                Action::Step(Step::Select(_)) => {
                                    map_ops::select::<V>(size, to, [block(a), block(b), block(c)])
                                }
                                Action::Load(input) => {
                                    block(&Source::Input(input)).copy_to::<V>(to, size.rows, size.columns)
                                }
                                Action::Copy => map_ops::copy::<V>(size, to, block(a)),
                                Action::Scatter => block(a).copy_to::<V>(to, size.rows, size.columns),
                                Action::Accumulate => map_ops::accumulate::<V>(size, to, block(a)),
                            }
                        }
                    }
                }
            }
        }
    }
}
