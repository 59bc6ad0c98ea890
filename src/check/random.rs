//! Graphs that nobody chose: each operation follows any other, on tensors of any shape and layout.

use super::Inputs;
use hindcause_engine::autodiff::{grad, jvp};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Shape, shape};
use hindcause_engine::graph::{Tensor, Unary};
use hindcause_engine::nn::Noise;

/// On either side of the back ends' vectors and tiles.
const LENGTHS: [usize; 12] = [1, 1, 2, 3, 4, 5, 7, 9, 16, 17, 25, 33];

struct Composer<'a, 'g> {
    inputs: &'a Inputs<'g>,
    rng: Rng,
    /// The most elements that a tensor starts an operation with.
    size: usize,
    earlier: Vec<Tensor<'g>>,
}

/// Up to a dozen operations, on tensors of about as many elements as this shape has. It depends on the seed of `inputs`.
pub fn composition<'g>(inputs: &Inputs<'g>, size: Shape) -> Tensor<'g> {
    let mut composer = Composer { inputs, rng: inputs.split(), size: shape::count(size), earlier: Vec::new() };
    let start = composer.shape();
    let mut value = inputs.normal(start);
    for _ in 0..2 + composer.rng.below(11) {
        let within = composer.within_size(value.shape());
        value = composer.resized(value, within);
        composer.earlier.push(value);
        value = composer.operation(value);
    }
    value
}

impl<'g> Composer<'_, 'g> {
    fn length(&mut self) -> usize {
        LENGTHS[self.rng.below(LENGTHS.len())]
    }

    fn shape(&mut self) -> Shape {
        let shape = [(); 3].map(|()| self.length());
        self.within_size(shape)
    }

    fn within_size(&mut self, mut shape: Shape) -> Shape {
        while shape::count(shape) > self.size {
            let axis = self.rng.below(3);
            shape[axis] = shape[axis].div_ceil(2);
        }
        shape
    }

    fn resized(&mut self, mut value: Tensor<'g>, to: Shape) -> Tensor<'g> {
        for (axis, length) in to.into_iter().enumerate() {
            value = match value.shape()[axis] {
                1 => value.broadcast(shape::with(value.shape(), axis, length)),
                own if own < length => {
                    value.concat(axis, &[self.inputs.normal(shape::with(value.shape(), axis, length - own))])
                }
                own => {
                    let start = self.rng.below(own - length + 1);
                    value.slice(axis, start..start + length)
                }
            };
        }
        value
    }

    fn permuted(&mut self, value: Tensor<'g>) -> Tensor<'g> {
        let axes = self.rng.permutation(3);
        value.permute([axes[0], axes[1], axes[2]])
    }

    /// Half the time an earlier tensor, so that values have several readers. It is bounded, so that none overflows.
    fn operand(&mut self, shape: Shape) -> Tensor<'g> {
        let earlier = self.earlier[self.rng.below(self.earlier.len())];
        match self.rng.below(4) {
            0 => self.resized(earlier, shape).tanh(),
            1 => {
                let turned = self.permuted(earlier.tanh());
                self.resized(turned, shape)
            }
            2 => self.inputs.normal([shape[1], shape[2], shape[0]]).permute([2, 0, 1]),
            _ => self.inputs.normal(shape),
        }
    }

    fn with_some_ones(&mut self, shape: Shape) -> Shape {
        shape.map(|length| if self.rng.below(3) == 0 { 1 } else { length })
    }

    fn operation(&mut self, x: Tensor<'g>) -> Tensor<'g> {
        let (inputs, shape @ [groups, rows, columns]) = (self.inputs, x.shape());
        let (axis, length, smaller) = (self.rng.below(3), self.length(), self.with_some_ones(shape));
        // No derivative exists at a kink, and the noise keeps exact zeros away from them.
        let sign = || x + inputs.constant(smaller);
        match self.rng.below(28) {
            0 => x.tanh().exp(),
            1 => (x.square() + 1.5).ln(),
            2 => (x.square() + 0.5).sqrt(),
            3 => (x * 0.125).unary(Unary::CosTurns) + x * 0.5,
            4 => sign().abs(),
            5 => sign().leaky(0.2),
            6 => self.operand(shape).gate(sign(), -0.5) + x,
            7 => sign().select(self.operand(smaller), x),
            8 => x * sign().unary(Unary::Sign) * x.unary(Unary::IsFinite),
            9 => x + self.operand(smaller),
            10 => inputs.normal(smaller) - x,
            11 => x * self.operand(smaller),
            12 => x / (self.operand(smaller).square() + 1.0),
            13 | 14 => self.permuted(x),
            15 => x.reshape([[columns, groups, rows], [1, groups * rows, columns], [rows * columns, 1, groups]][axis]),
            16 => {
                let to = self.shape();
                self.resized(x, to)
            }
            17 => self.operand(shape::with(shape, axis, length)).concat(axis, &[x, x.graph().fill(0.5, shape)]),
            18 => x.sum_to(smaller) * (shape::count(smaller) as f64 / shape::count(shape) as f64) + 0.5,
            19 => x.matmul(self.operand([smaller[0], columns, length])) / columns as f64,
            20 => self.operand([smaller[0], length, rows]).matmul(x.tanh()) * 0.25,
            21 => {
                let product = (inputs.normal([smaller[0], length, rows]) / (rows as f64).sqrt()).matmul(x);
                (product + inputs.normal([groups, length, 1])).leaky(0.2)
            }
            22 => x.gather(inputs.index(length, columns)),
            23 => x.scatter_add(inputs.index(columns, length), length) * (length as f64 / columns as f64).min(1.0),
            24 => {
                let n = rows.min(columns);
                let matrix = self.resized(x, [groups, n, n]).tanh() * (0.6 / n as f64) + x.graph().identity(n);
                if axis == 0 { (matrix * 2.0).log_det() } else { matrix.inverse() }
            }
            25 => x + Noise::new(x.graph().number(7.0), self.rng.split()).normal(smaller),
            26 => {
                let point = x.watch();
                grad((point * inputs.normal(smaller)).tanh(), &[point])[0] + x
            }
            _ => {
                let point = x.watch();
                jvp((point.square() + 1.0).ln(), &[(point, self.operand(shape))]) + x
            }
        }
    }
}
