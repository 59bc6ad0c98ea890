//! The definition of every operation: f64, one node at a time, with nothing fused and nothing tuned.

use super::Backend;
use super::interface::check_length;
use crate::base::{Result, Shape, shape};
use crate::graph::{AdamUpdate, Node, NodeId, Op, Program, Update, Variable};
use crate::linalg::kernels::max_sensitivity;
use crate::linalg::sequential::Lu;
use faer::Mat;

/// The back end that the others are tested against.
pub struct Reference {
    program: Program,
    state: Vec<Vec<f64>>,
}

struct Array {
    shape: Shape,
    values: Vec<f64>,
}

impl Array {
    fn from_fn(shape: Shape, element: impl FnMut([usize; 3]) -> f64) -> Array {
        Array { shape, values: shape::indices(shape).map(element).collect() }
    }

    /// Axes of length 1 take any index.
    fn position(&self, index: [usize; 3]) -> usize {
        (0..3).fold(0, |position, axis| position * self.shape[axis] + index[axis].min(self.shape[axis] - 1))
    }

    fn at(&self, index: [usize; 3]) -> f64 {
        self.values[self.position(index)]
    }

    /// Adds each element into the place that `target` gives it in an array of zeros.
    fn add_into(&self, shape: Shape, target: impl Fn([usize; 3]) -> [usize; 3]) -> Array {
        let mut sums = Array::from_fn(shape, |_| 0.0);
        for index in shape::indices(self.shape) {
            let position = sums.position(target(index));
            sums.values[position] += self.at(index);
        }
        sums
    }

    /// The inverse and `ln |det|` of one group.
    fn invert(&self, group: usize) -> (Mat<f64>, f64) {
        let n = self.shape[1];
        let matrix = Mat::from_fn(n, n, |row, column| self.at([group, row, column]));
        let lu = Lu::of(matrix.as_ref());
        let inverse = lu.inverse();
        let sensitivity: f64 =
            shape::indices([1, n, n]).map(|[_, i, j]| (matrix[(i, j)] * inverse[(j, i)]).abs()).sum();
        if sensitivity < max_sensitivity() { (inverse, lu.log_det()) } else { (Mat::full(n, n, f64::NAN), f64::NAN) }
    }
}

impl Reference {
    /// Starts every variable at its initial value.
    pub fn new(program: &Program) -> Reference {
        let initial = |variable: &Variable| match variable.initial.is_empty() {
            true => vec![0.0; shape::count(variable.shape)],
            false => variable.initial.clone(),
        };
        Reference { program: program.clone(), state: program.variables().iter().map(initial).collect() }
    }

    fn evaluate(&self, node: &Node, done: &[Array]) -> Array {
        let (input, shape) = (|which: usize| &done[node.inputs[which]], node.shape);
        let listed = |column: usize| input(1).values[column] as usize;
        match node.op {
            Op::Variable(index) => Array { shape, values: self.state[index].clone() },
            Op::Fill(number) => Array::from_fn(shape, |_| number.get()),
            Op::Unary(op) => Array::from_fn(shape, |i| op.apply(input(0).at(i))),
            Op::Binary(op) => Array::from_fn(shape, |i| op.apply(input(0).at(i), input(1).at(i))),
            Op::Select => Array::from_fn(shape, |i| input(if input(0).at(i) > 0.0 { 1 } else { 2 }).at(i)),
            Op::Broadcast | Op::Detach | Op::Watch(_) | Op::WithGradient => Array::from_fn(shape, |i| input(0).at(i)),
            Op::Permute(axes) => Array::from_fn(shape, |i| {
                input(0).at((0..3).fold([0; 3], |from, axis| shape::with(from, axes[axis], i[axis])))
            }),
            Op::Slice { axis, start } => Array::from_fn(shape, |i| input(0).at(shape::with(i, axis, start + i[axis]))),
            Op::Reshape => Array { shape, values: input(0).values.clone() },
            Op::Concat(axis) => Array::from_fn(shape, |mut i| {
                let mut part = 0;
                while i[axis] >= input(part).shape[axis] {
                    (i[axis], part) = (i[axis] - input(part).shape[axis], part + 1);
                }
                input(part).at(i)
            }),
            Op::Sum => input(0).add_into(shape, |i| i),
            Op::MatMul => Array::from_fn(shape, |[g, r, c]| {
                (0..input(0).shape[2]).map(|k| input(0).at([g, r, k]) * input(1).at([g, k, c])).sum()
            }),
            Op::Gather => Array::from_fn(shape, |[g, r, c]| input(0).at([g, r, listed(c)])),
            Op::ScatterAdd => input(0).add_into(shape, |[g, r, c]| [g, r, listed(c)]),
            Op::Inverse => {
                let inverses: Vec<_> = (0..shape[0]).map(|group| input(0).invert(group).0).collect();
                Array::from_fn(shape, |[g, r, c]| inverses[g][(r, c)])
            }
            Op::LogDet => Array::from_fn(shape, |[group, _, _]| input(0).invert(group).1),
            Op::Random { key, distribution } => {
                let draw = |index| f64::from(distribution.draw(key, input(0).values[0] as u32, index as u32));
                Array { shape, values: (0..shape::count(shape)).map(draw).collect() }
            }
        }
    }

    fn step(&mut self) {
        let mut done = Vec::new();
        for node in self.program.nodes() {
            done.push(self.evaluate(node, &done));
        }
        let variable = |id: NodeId| match self.program.nodes()[id].op {
            Op::Variable(index) => index,
            _ => unreachable!("the builder only updates variables"),
        };
        for update in self.program.updates() {
            match *update {
                Update::Assign { target, value } => self.state[variable(target)].clone_from(&done[value].values),
                Update::Adam(AdamUpdate { parameter, mean, square, gradient, controls, decay }) => {
                    let [scale, rate, epsilon] = [0, 1, 2].map(|which| done[controls].values[which]);
                    for (i, gradient) in done[gradient].values.iter().enumerate().filter(|_| scale > 0.0) {
                        let m = decay[0] * done[mean].values[i] + (1.0 - decay[0]) * scale * gradient;
                        let v = decay[1] * done[square].values[i] + (1.0 - decay[1]) * (scale * gradient).powi(2);
                        (self.state[variable(mean)][i], self.state[variable(square)][i]) = (m, v);
                        self.state[variable(parameter)][i] -= rate * m / (v.sqrt() + epsilon);
                    }
                }
            }
        }
    }
}

impl Backend for Reference {
    type Scalar = f64;

    fn variables(&self) -> &[Variable] {
        self.program.variables()
    }

    fn read(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.state[Variable::find(self.variables(), name)?].clone())
    }

    fn write(&mut self, name: &str, values: &[f64]) -> Result<()> {
        let variable = &mut self.state[Variable::find(self.program.variables(), name)?];
        check_length(name, variable.len(), values.len()).map(|()| variable.copy_from_slice(values))
    }

    fn run(&mut self, steps: usize) -> Result<()> {
        (0..steps).for_each(|_| self.step());
        Ok(())
    }
}
