//! Operations on each element, which broadcast their inputs.

use super::{Binary, Number, Op, Tensor, Unary};
use crate::base::shape;
use std::ops::{Add, Div, Mul, Neg, Sub};

impl Tensor<'_> {
    /// The tensor before it was broadcast, so that work is done once and repeated afterwards.
    pub(crate) fn unrepeated(self) -> Self {
        if self.op() == Op::Broadcast { self.inputs()[0] } else { self }
    }

    /// The value, if every element is one known number.
    pub(crate) fn constant(self) -> Option<f64> {
        match self.unrepeated().op() {
            Op::Fill(number) => Some(number.get()),
            _ => None,
        }
    }

    /// Applies a function to each element.
    pub fn unary(self, op: Unary) -> Self {
        let x = self.unrepeated();
        let result = match x.constant() {
            Some(value) => self.graph.number(op.apply(value)),
            None => self.graph.add(Op::Unary(op), &[x], x.shape()),
        };
        result.broadcast(self.shape())
    }

    /// Applies a function to each pair of elements.
    pub fn binary(self, op: Binary, other: Self) -> Self {
        let Some(shape) = shape::joint(self.shape(), other.shape()) else { return self.mismatch("combine", other) };
        let (a, b) = (self.unrepeated(), other.unrepeated());
        let result = match (op, a.constant(), b.constant()) {
            (_, Some(a), Some(b)) => self.graph.number(op.apply(a, b)),
            (Binary::Add | Binary::Sub, _, Some(0.0)) | (Binary::Mul | Binary::Div, _, Some(1.0)) => a,
            (Binary::Add, Some(0.0), _) | (Binary::Mul, Some(1.0), _) => b,
            _ => self.graph.add(Op::Binary(op), &[a, b], shape::joint(a.shape(), b.shape()).unwrap_or(shape)),
        };
        result.broadcast(shape)
    }

    /// `yes` where this tensor is positive, else `no`.
    pub fn select(self, yes: Self, no: Self) -> Self {
        match shape::joint(yes.shape(), no.shape()).and_then(|shape| shape::joint(shape, self.shape())) {
            Some(shape) => self.graph.add(Op::Select, &[self, yes, no].map(Tensor::unrepeated), shape),
            None => yes.mismatch("select between", no),
        }
    }

    /// `eˣ`.
    pub fn exp(self) -> Self {
        self.unary(Unary::Exp)
    }

    /// The natural logarithm.
    pub fn ln(self) -> Self {
        self.unary(Unary::Ln)
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        self.unary(Unary::Tanh)
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    /// The absolute value, whose slope at zero is zero.
    pub fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    /// `x²`.
    pub fn square(self) -> Self {
        self * self
    }

    /// The smaller of each element and a bound.
    pub fn at_most(self, bound: f64) -> Self {
        (self - bound).select(self.graph.number(bound), self)
    }

    /// The larger of each element and a bound.
    pub fn at_least(self, bound: f64) -> Self {
        (bound - self).select(self.graph.number(bound), self)
    }

    /// This tensor where `sign` is positive, else `slope` times it.
    pub fn gate(self, sign: Self, slope: f64) -> Self {
        self.binary(Binary::Gate(Number::new(slope)), sign)
    }

    /// The leaky ReLU.
    pub fn leaky(self, slope: f64) -> Self {
        self.gate(self, slope)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<'g> $operator for Tensor<'g> {
            type Output = Tensor<'g>;
            fn $method(self, other: Tensor<'g>) -> Tensor<'g> {
                self.binary(Binary::$operator, other)
            }
        }

        impl<'g> $operator<f64> for Tensor<'g> {
            type Output = Tensor<'g>;
            fn $method(self, other: f64) -> Tensor<'g> {
                self.$method(self.graph.number(other))
            }
        }

        impl<'g> $operator<Tensor<'g>> for f64 {
            type Output = Tensor<'g>;
            fn $method(self, other: Tensor<'g>) -> Tensor<'g> {
                other.graph.number(self).$method(other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Tensor<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}
