//! Operations that rearrange elements.

use super::{Op, Tensor};
use crate::base::random::MAX_EXACT;
use crate::base::{Shape, shape};
use std::ops::Range;

impl Tensor<'_> {
    /// Repeats the axes of length 1.
    pub fn broadcast(self, to: Shape) -> Self {
        match self.shape() {
            from if from == to => self,
            from if shape::spreads_to(from, to) => self.graph.add(Op::Broadcast, &[self.unrepeated()], to),
            from => self.graph.fail(format!("cannot broadcast {from:?} to {to:?}")),
        }
    }

    /// Axis `i` of the result is axis `axes[i]` of this tensor.
    pub fn permute(self, axes: [usize; 3]) -> Self {
        if !(0..3).all(|axis| axes.contains(&axis)) {
            return self.graph.fail(format!("{axes:?} is not an order of the three axes"));
        }
        let shape = axes.map(|axis| self.shape()[axis]);
        match self.op() {
            _ if axes == [0, 1, 2] || shape == shape::SCALAR => self,
            Op::Permute(earlier) => self.inputs()[0].permute(axes.map(|axis| earlier[axis])),
            Op::Broadcast => self.unrepeated().permute(axes).broadcast(shape),
            _ => self.graph.add(Op::Permute(axes), &[self], shape),
        }
    }

    /// The transpose in each group.
    pub fn t(self) -> Self {
        self.permute([0, 2, 1])
    }

    /// The same elements in row-major order.
    pub fn reshape(self, to: Shape) -> Self {
        match (self.shape(), self.constant()) {
            (from, _) if from == to => self,
            (from, _) if shape::count(from) != shape::count(to) => {
                self.graph.fail(format!("cannot reshape {from:?} to {to:?}"))
            }
            (_, Some(value)) => self.graph.fill(value, to),
            _ => self.graph.add(Op::Reshape, &[self], to),
        }
    }

    /// A range along one axis.
    pub fn slice(self, axis: usize, range: Range<usize>) -> Self {
        let from = self.shape();
        if range.is_empty() || from.get(axis).is_none_or(|&length| range.end > length) {
            return self.graph.fail(format!("axis {axis} of {from:?} has no range {range:?}"));
        }
        let to = shape::with(from, axis, range.len());
        match self.op() {
            _ if from == to => self,
            _ if self.unrepeated().shape()[axis] == 1 => self.unrepeated().broadcast(to),
            Op::Slice { axis: same, start } if same == axis => {
                self.inputs()[0].slice(axis, start + range.start..start + range.end)
            }
            _ => self.graph.add(Op::Slice { axis, start: range.start }, &[self], to),
        }
    }

    /// A range of rows.
    pub fn rows(self, range: Range<usize>) -> Self {
        self.slice(1, range)
    }

    /// A range of columns.
    pub fn columns(self, range: Range<usize>) -> Self {
        self.slice(2, range)
    }

    /// This tensor and then the others, along one axis.
    pub fn concat(self, axis: usize, others: &[Self]) -> Self {
        let across = |part: &Self| (axis < 3).then(|| shape::with(part.shape(), axis, 1));
        let parts = [&[self], others].concat();
        match parts.iter().find(|part| across(part).is_none() || across(part) != across(&self)) {
            Some(&misfit) => self.mismatch(&format!("join along axis {axis}"), misfit),
            None if others.is_empty() => self,
            None => {
                let length = parts.iter().map(|part| part.shape()[axis]).sum();
                self.graph.add(Op::Concat(axis), &parts, shape::with(self.shape(), axis, length))
            }
        }
    }

    /// Adds zeros before and after, along one axis.
    pub(crate) fn pad(self, axis: usize, before: usize, after: usize) -> Self {
        let zeros = |length| (length > 0).then(|| self.graph.fill(0.0, shape::with(self.shape(), axis, length)));
        let parts: Vec<Self> = [zeros(before), Some(self), zeros(after)].into_iter().flatten().collect();
        parts[0].concat(axis, &parts[1..])
    }

    /// The columns that `index`, of shape `[1, 1, n]`, lists. An index out of range takes the nearest column.
    pub fn gather(self, index: Self) -> Self {
        let [1, 1, count] = index.shape() else { return self.mismatch("gather with", index) };
        if self.shape()[2] > MAX_EXACT {
            return self.graph.fail(format!("cannot gather from more than {MAX_EXACT} columns"));
        }
        self.graph.add(Op::Gather, &[self, index], shape::with(self.shape(), 2, count))
    }

    /// A tensor of `columns` columns, to each of which those of this one are added that `index` sends there.
    pub fn scatter_add(self, index: Self, columns: usize) -> Self {
        if index.shape() != [1, 1, self.shape()[2]] || columns > MAX_EXACT {
            return self.mismatch("scatter with", index);
        }
        self.graph.add(Op::ScatterAdd, &[self, index], shape::with(self.shape(), 2, columns))
    }
}
