use super::{Map, View};
use crate::base::random::Distribution;
use crate::base::{Shape, shape};
use crate::graph::AdamUpdate;

/// One pass over memory. No kernel writes what it reads, except that Adam updates in place.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are the operands of the graph operations of the same names")]
pub enum Kernel {
    Map(Map),
    Product(Box<Product>),
    Invert(Invert),
    Gather {
        table: View,
        index: View,
        out: View,
    },
    ScatterAdd {
        values: View,
        index: View,
        out: View,
    },
    /// `out` is row-major.
    Random {
        key: u64,
        distribution: Distribution,
        step: View,
        out: View,
    },
    /// All are row-major.
    Adam(Box<AdamUpdate<View>>),
}

/// `out = gate(a b + scale ∘ term)` in each group. Either of `scale` and `term` stands alone without the other.
#[derive(Clone, Debug)]
pub struct Product {
    /// The left operand.
    pub a: View,
    /// The right operand.
    pub b: View,
    /// Row-major, unless `in_lanes`.
    pub out: View,
    /// The matrices are small, all three have a group stride of 1, and nothing is added or gated.
    pub in_lanes: bool,
    /// Constant along each row.
    pub scale: Option<View>,
    /// With contiguous rows.
    pub term: Option<View>,
    /// The slope of a [`crate::graph::Binary::Gate`].
    pub slope: Option<f32>,
    /// What the gate tests, with contiguous rows. Without it, the gate tests its own input.
    pub sign: Option<View>,
}

/// Inverts each group. A singular matrix gives NaN.
#[derive(Clone, Debug)]
pub struct Invert {
    /// The matrices.
    pub a: View,
    /// Their inverses.
    pub out: View,
    /// Each `ln |det|`, if it is needed.
    pub log_det: Option<View>,
}

/// How a kernel uses one of its views.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub writes: bool,
    /// The axes of the kernel's result that the view is cut along too.
    pub follows: [bool; 3],
}

const READ: Use = Use { writes: false, follows: [true; 3] };
const WRITE: Use = Use { writes: true, ..READ };
const WHOLE: Use = Use { writes: false, follows: [false; 3] };

impl Kernel {
    pub(crate) fn views_mut(&mut self) -> Vec<(&mut View, Use)> {
        match self {
            Kernel::Map(Map { expression, out }) => {
                expression.inputs.iter_mut().map(|input| (input, READ)).chain([(out, WRITE)]).collect()
            }
            Kernel::Product(product) => {
                let Product { a, b, out, scale, term, sign, .. } = &mut **product;
                let operands = [
                    (a, Use { follows: [true, true, false], ..READ }),
                    (b, Use { follows: [true, false, true], ..READ }),
                    (out, WRITE),
                ];
                [scale, term, sign].into_iter().flatten().map(|view| (view, READ)).chain(operands).collect()
            }
            Kernel::Invert(Invert { a, out, log_det }) => {
                [(a, READ), (out, WRITE)].into_iter().chain(log_det.as_mut().map(|view| (view, WRITE))).collect()
            }
            Kernel::Gather { table: source, index, out } | Kernel::ScatterAdd { values: source, index, out } => {
                vec![(source, READ), (index, WHOLE), (out, WRITE)]
            }
            Kernel::Random { step, out, .. } => vec![(step, WHOLE), (out, WRITE)],
            Kernel::Adam(adam) => {
                let AdamUpdate { parameter, mean, square, gradient, controls, .. } = &mut **adam;
                vec![(gradient, READ), (controls, WHOLE), (parameter, WRITE), (mean, WRITE), (square, WRITE)]
            }
        }
    }

    pub(super) fn views(&self) -> Vec<(View, Use)> {
        self.clone().views_mut().into_iter().map(|(view, how)| (*view, how)).collect()
    }

    /// Each of its views, and whether it writes there.
    pub fn accesses(&self) -> impl Iterator<Item = (View, bool)> + use<> {
        self.views().into_iter().map(|(view, how)| (view, how.writes))
    }

    /// The length of each axis along which parts of the kernel are independent, and 1 for the others.
    pub(super) fn divisible(&self) -> Shape {
        match self {
            Kernel::Map(Map { out, .. }) => {
                std::array::from_fn(|axis| if out.strides[axis] > 0 { out.shape[axis] } else { 1 })
            }
            Kernel::Product(product) => product.out.shape,
            Kernel::Invert(invert) => [invert.out.shape[0], 1, 1],
            Kernel::Adam(adam) => shape::with(adam.parameter.shape, 2, 1),
            Kernel::Gather { out, .. } | Kernel::ScatterAdd { out, .. } => shape::with(out.shape, 2, 1),
            Kernel::Random { .. } => shape::SCALAR,
        }
    }

    pub(crate) fn flops(&self) -> u64 {
        match self {
            Kernel::Product(product) => 2 * shape::count(product.out.shape) as u64 * product.a.shape[2] as u64,
            Kernel::Invert(invert) => 2 * shape::count(invert.a.shape) as u64 * invert.a.shape[2] as u64,
            _ => 0,
        }
    }

    /// Rough cycles on a core with 16 lanes. Only the schedule depends on it.
    pub(super) fn work(&self) -> usize {
        let elements = |view: &View| shape::count(view.shape);
        let per_call = 100;
        per_call
            + match self {
                Kernel::Map(Map { expression, out }) => {
                    elements(out) * (expression.steps.len() + expression.inputs.len() + 1) / 12
                }
                Kernel::Product(product) => {
                    self.flops() as usize / 56 + (elements(&product.out) + elements(&product.b)) / 16
                }
                Kernel::Invert(_) => self.flops() as usize / 12,
                Kernel::Gather { out: view, .. }
                | Kernel::ScatterAdd { values: view, .. }
                | Kernel::Random { out: view, .. } => 2 * elements(view),
                Kernel::Adam(adam) => elements(&adam.parameter),
            }
    }
}
