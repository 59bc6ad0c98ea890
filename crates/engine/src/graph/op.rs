use crate::base::{Shape, random::Distribution};

/// A node's position in its graph. Inputs always come before the nodes that read them.
pub type NodeId = usize;

/// An f64 that compares by its bits, so that equal nodes can be shared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number(u64);

impl Number {
    /// Wraps a value.
    pub fn new(value: f64) -> Number {
        Number(value.to_bits())
    }

    /// The value.
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl std::fmt::Debug for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.get().fmt(formatter)
    }
}

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// `eˣ`.
    Exp,
    /// The natural logarithm.
    Ln,
    /// The hyperbolic tangent.
    Tanh,
    /// The square root.
    Sqrt,
    /// `|x|`.
    Abs,
    /// 1, -1, or 0 at zero and NaN.
    Sign,
    /// `cos(2πx)`.
    CosTurns,
    /// 1 for a finite number, else 0.
    IsFinite,
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`.
    Div,
    /// `a` where `b` is positive, else `a` times this slope: a leaky ReLU, and all its derivatives.
    Gate(Number),
}

/// What a node computes. Elementwise operations broadcast their inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The value that this variable had when the step began.
    Variable(usize),
    /// One number.
    Fill(Number),
    /// Elementwise.
    Unary(Unary),
    /// Elementwise.
    Binary(Binary),
    /// Elementwise: input 1 where input 0 is positive, else input 2.
    Select,
    /// Repeats axes of length 1.
    Broadcast,
    /// Axis `i` of the result is this list's `i`th axis of the input.
    Permute([usize; 3]),
    /// A range along one axis.
    Slice {
        /// The axis.
        axis: usize,
        /// Where the range starts.
        start: usize,
    },
    /// The same elements in row-major order.
    Reshape,
    /// The inputs, one after another along this axis.
    Concat(usize),
    /// Sums over the axes that have length 1 in the result.
    Sum,
    /// A matrix product in each group. An input with one group serves them all.
    MatMul,
    /// The columns of input 0 that input 1 lists.
    Gather,
    /// Adds each column of input 0 into the column of the result that input 1 lists.
    ScatterAdd,
    /// The inverse in each group; NaN for a singular matrix.
    Inverse,
    /// `ln |det|` in each group of input 0, whose inverse is input 1; NaN for a singular matrix.
    LogDet,
    /// Fresh numbers for each value of input 0, the step.
    Random {
        /// Names the stream.
        key: u64,
        /// What is drawn.
        distribution: Distribution,
    },
    /// The input, with no derivative.
    Detach,
    /// The input, as a point that derivatives can be taken at. The number keeps it apart from any other.
    Watch(usize),
    /// Input 0, one number a group, whose gradient in input 1 is input 2.
    WithGradient,
}

/// One operation with its inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it computes.
    pub op: Op,
    /// From which nodes.
    pub inputs: Vec<NodeId>,
    /// The shape of the result.
    pub shape: Shape,
}

impl Unary {
    /// The exact definition, which back ends approximate.
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Unary::Exp => x.exp(),
            Unary::Ln => x.ln(),
            Unary::Tanh => x.tanh(),
            Unary::Sqrt => x.sqrt(),
            Unary::Abs => x.abs(),
            Unary::Sign => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
            Unary::CosTurns => (std::f64::consts::TAU * x).cos(),
            Unary::IsFinite => f64::from(x.is_finite()),
        }
    }
}

impl Binary {
    /// The exact definition, which back ends approximate.
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Gate(_) if b > 0.0 => a,
            Binary::Gate(slope) => slope.get() * a,
        }
    }
}
