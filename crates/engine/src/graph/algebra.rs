//! Sums, products and inverses.

use super::{Op, Tensor};
use crate::base::{Shape, shape};

impl Tensor<'_> {
    /// Sums over the axes that have length 1 in `to`.
    pub fn sum_to(self, to: Shape) -> Self {
        let (from, source) = (self.shape(), self.unrepeated());
        if from == to {
            self
        } else if !shape::spreads_to(to, from) {
            self.graph.fail(format!("cannot sum {from:?} to {to:?}"))
        } else if source.id != self.id {
            let repeats: usize =
                (0..3).filter(|&axis| to[axis] == 1 && source.shape()[axis] == 1).map(|axis| from[axis]).product();
            (source.sum_to(std::array::from_fn(|axis| to[axis].min(source.shape()[axis]))) * repeats as f64)
                .broadcast(to)
        } else if to[0] < from[0] && to[1..] != from[1..] {
            // Within each group first: that part can run while the group is still in the cache.
            self.sum_to(shape::with(to, 0, from[0])).sum_to(to)
        } else {
            self.graph.add(Op::Sum, &[self], to)
        }
    }

    /// Sums along one axis, which keeps length 1.
    pub fn sum_along(self, axis: usize) -> Self {
        if axis >= 3 {
            return self.graph.fail(format!("there is no axis {axis}"));
        }
        self.sum_to(shape::with(self.shape(), axis, 1))
    }

    /// The sum of all elements.
    pub fn sum(self) -> Self {
        self.sum_to(shape::SCALAR)
    }

    /// The mean of all elements.
    pub fn mean(self) -> Self {
        self.sum() * (1.0 / shape::count(self.shape()) as f64)
    }

    /// The matrix product in each group. An operand with one group serves them all.
    pub fn matmul(self, other: Self) -> Self {
        let ([left_groups, rows, depth], [right_groups, right_rows, columns]) = (self.shape(), other.shape());
        match shape::joint([left_groups, rows, 1], [right_groups, 1, columns]) {
            Some(_) if depth == right_rows && depth == 1 => self * other,
            Some(shape) if depth == right_rows => self.graph.add(Op::MatMul, &[self, other], shape),
            _ => self.mismatch("multiply", other),
        }
    }

    /// The inverse in each group. A singular matrix gives NaN, which makes a training step skip its update.
    pub fn inverse(self) -> Self {
        match self.shape() {
            [_, rows, columns] if rows == columns => self.graph.add(Op::Inverse, &[self], self.shape()),
            shape => self.graph.fail(format!("cannot invert the shape {shape:?}")),
        }
    }

    /// `ln |det|` in each group, or NaN for a singular matrix.
    pub fn log_det(self) -> Self {
        self.graph.add(Op::LogDet, &[self, self.inverse()], [self.shape()[0], 1, 1])
    }

    /// The diagonal in each group, as a column.
    pub fn diagonal(self) -> Self {
        (self * self.graph.identity(self.shape()[1])).sum_along(2)
    }
}
