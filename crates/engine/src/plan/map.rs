use super::View;
use crate::base::Shape;
use crate::graph::{Binary, Unary};

/// Evaluates an expression at every element, and stores or sums it. Copies and fills are maps with no step.
#[derive(Clone, Debug)]
pub struct Map {
    /// What is evaluated. Its inputs have the shape of `out`.
    pub expression: Expression,
    /// Where it goes: summed along each axis that repeats.
    pub out: View,
}

/// A run of elementwise operations.
#[derive(Clone, Debug)]
pub struct Expression {
    /// The tensors that it reads.
    pub inputs: Vec<View>,
    /// Its operations, in order.
    pub steps: Vec<Step>,
    /// Its value.
    pub result: Operand,
}

/// A value inside an expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// This input.
    Input(usize),
    /// The result of this step.
    Step(usize),
    /// A constant.
    Number(f32),
}

/// One operation of an expression.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// See [`Unary`].
    Unary(Unary, Operand),
    /// See [`Binary`].
    Binary(Binary, [Operand; 2]),
    /// The second operand where the first is positive, else the third.
    Select([Operand; 3]),
}

impl Step {
    /// What it reads.
    pub fn operands(&self) -> &[Operand] {
        match self {
            Step::Unary(_, operand) => std::slice::from_ref(operand),
            Step::Binary(_, operands) => operands,
            Step::Select(operands) => operands,
        }
    }
}

impl Map {
    /// Copies a view into another, or sums it along the axes on which that repeats.
    pub(crate) fn copy(from: View, out: View) -> Map {
        Map { expression: Expression { inputs: vec![from], steps: Vec::new(), result: Operand::Input(0) }, out }
    }

    /// Whether it sums along any axis.
    pub fn sums(&self) -> bool {
        (0..3).any(|axis| self.out.shape[axis] > 1 && self.out.strides[axis] == 0)
    }

    /// The same map with its axes sorted and merged, so that the last is as long and as contiguous as can be.
    pub fn arranged(&self) -> Map {
        let mut views = [&self.expression.inputs[..], &[self.out]].concat();
        let largest = views.iter().rev().copied().max_by_key(View::distinct);
        arrange(&mut views, largest.filter(|_| self.sums()).unwrap_or(self.out));
        let out = views.pop().unwrap_or(self.out);
        Map { expression: Expression { inputs: views, ..self.expression.clone() }, out }
    }
}

/// Orders the axes as `lead` lies in memory, and merges neighbours that every view walks evenly.
fn arrange(views: &mut [View], lead: View) {
    let mut order: Vec<usize> = (0..3).filter(|&axis| lead.shape[axis] > 1).collect();
    order.sort_by_key(|&axis| if lead.strides[axis] == 0 { usize::MAX } else { lead.strides[axis] });
    // From the innermost out: the axis that gives each its stride, and its length.
    let mut merged: Vec<(usize, usize)> = Vec::new();
    for axis in order {
        match merged.last_mut() {
            Some((inner, length)) if views.iter().all(|view| view.strides[axis] == view.strides[*inner] * *length) => {
                *length *= lead.shape[axis]
            }
            _ => merged.push((axis, lead.shape[axis])),
        }
    }
    let shape: Shape = std::array::from_fn(|axis| merged.get(2 - axis).map_or(1, |&(_, length)| length));
    for view in views {
        (view.shape, view.strides) =
            (shape, std::array::from_fn(|axis| merged.get(2 - axis).map_or(0, |&(from, _)| view.strides[from])));
    }
}
