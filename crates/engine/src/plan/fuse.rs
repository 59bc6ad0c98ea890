//! Gathers pending nodes into one kernel: runs of elementwise operations, and products with their epilogues.

use super::lower::Lowering;
use super::view::Layout;
use super::{Expression, Kernel, Map, Operand, Product, Step, View};
use crate::base::{Shape, shape};
use crate::graph::{Binary, NodeId, Op};

/// Matrices up to this size are worth copying into lanes even when neither operand is there yet.
const TINY: usize = 8;

/// A product, and what its reader and that one's reader do to it.
struct Chain {
    product: NodeId,
    addend: Option<NodeId>,
    slope: Option<f32>,
    sign: Option<NodeId>,
}

impl Lowering<'_> {
    /// Computes a product or an elementwise node, with as many pending nodes as one kernel can take.
    pub fn fused(&mut self, id: NodeId) -> View {
        if let Some(chain) = self.chain(id) {
            return self.product(chain);
        }
        let expression = self.build(id, true);
        let out = self.buffer(self.nodes[id].shape, self.layout_after(self.nodes[id].shape, &expression.inputs));
        self.lowered.kernels.push(Kernel::Map(Map { expression, out }));
        out
    }

    /// An expression for a node that some other kernel stores or sums.
    pub fn expression(&mut self, id: NodeId) -> Expression {
        self.build(id, false)
    }

    fn build(&mut self, id: NodeId, is_root: bool) -> Expression {
        let mut expression = Expression { inputs: Vec::new(), steps: Vec::new(), result: Operand::Number(0.0) };
        expression.result = self.operand(&mut expression, id, self.nodes[id].shape, is_root);
        expression
    }

    fn operand(&mut self, expression: &mut Expression, id: NodeId, shape: Shape, is_root: bool) -> Operand {
        if let Some(number) = self.constant(id) {
            return Operand::Number(number);
        }
        let node = &self.nodes[id];
        if !is_root && (!self.is_pending(id) || node.shape != shape || self.chain(id).is_some()) {
            let view = self.view(id).broadcast(shape);
            if !expression.inputs.contains(&view) {
                expression.inputs.push(view);
            }
            return Operand::Input(expression.inputs.iter().take_while(|&&input| input != view).count());
        }
        let mut operands: Vec<Operand> = Vec::new();
        for (which, &input) in node.inputs.iter().enumerate() {
            let repeated =
                node.inputs[..which].iter().position(|&earlier| earlier == input).map(|earlier| operands[earlier]);
            operands.push(repeated.unwrap_or_else(|| self.operand(expression, input, shape, false)));
        }
        expression.steps.push(match node.op {
            Op::Unary(op) => Step::Unary(op, operands[0]),
            Op::Binary(op) => Step::Binary(op, [operands[0], operands[1]]),
            _ => Step::Select([operands[0], operands[1], operands[2]]),
        });
        Operand::Step(expression.steps.len() - 1)
    }

    /// Recognises `gate(product + addend)`, with either of the last two steps optional.
    fn chain(&mut self, id: NodeId) -> Option<Chain> {
        let node = &self.nodes[id];
        let mut inner = |input: NodeId| {
            let chain =
                (self.is_pending(input) && self.nodes[input].shape == node.shape).then(|| self.chain(input))??;
            (chain.slope.is_none() && !self.in_lanes(chain.product)).then_some(chain)
        };
        match (node.op, &node.inputs[..]) {
            (Op::MatMul, _) => Some(Chain { product: id, addend: None, slope: None, sign: None }),
            (Op::Binary(Binary::Gate(slope)), &[value, sign]) => {
                Some(Chain { slope: Some(slope.get() as f32), sign: (sign != value).then_some(sign), ..inner(value)? })
            }
            (Op::Binary(Binary::Add), &[a, b]) if a != b => {
                [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
                    Some(Chain { addend: Some(addend), ..inner(product).filter(|chain| chain.addend.is_none())? })
                })
            }
            _ => None,
        }
    }

    fn in_lanes(&mut self, product: NodeId) -> bool {
        let node = &self.nodes[product];
        let operands = [self.view(node.inputs[0]), self.view(node.inputs[1])];
        let size = node.shape[1].max(node.shape[2]).max(operands[0].shape[2]);
        let any_in_lanes = operands.iter().any(View::is_in_lanes);
        node.shape[0] >= 8 && (size <= TINY || any_in_lanes && (self.target.prefers_lanes)(size))
    }

    fn product(&mut self, chain: Chain) -> View {
        let (node, in_lanes) = (&self.nodes[chain.product], self.in_lanes(chain.product));
        let [a, b] = [node.inputs[0], node.inputs[1]].map(|input| {
            let view = self.view(input);
            let view = view.broadcast(shape::with(view.shape, 0, node.shape[0]));
            if in_lanes && view.strides[0] != 1 { self.copy(view, Layout::Lanes) } else { view }
        });
        let (scale, term) = chain.addend.map_or((None, None), |addend| self.addend(addend, node.shape));
        let sign = chain.sign.map(|sign| self.with_contiguous_rows(sign, node.shape));
        let out = self.buffer(node.shape, if in_lanes { Layout::Lanes } else { Layout::RowMajor });
        let product = Product { a, b, out, in_lanes, scale, term, slope: chain.slope, sign };
        self.lowered.kernels.push(Kernel::Product(Box::new(product)));
        out
    }

    pub fn is_summed_product(&self, id: NodeId) -> bool {
        self.target.sums_vector_products && self.nodes[id].shape[1..].contains(&1)
    }

    /// A product with one row or one column, whose inner dimension takes the place of that axis and is summed.
    pub fn summed_product(&mut self, id: NodeId) -> View {
        let node = &self.nodes[id];
        let [a, b] = [node.inputs[0], node.inputs[1]].map(|input| self.view(input));
        let (axis, operands) =
            if node.shape[1] == 1 { (1, [a.permute([0, 2, 1]), b]) } else { (2, [a, b.permute([0, 2, 1])]) };
        let (full, out) = (shape::with(node.shape, axis, a.shape[2]), self.buffer(node.shape, Layout::RowMajor));
        let expression = Expression {
            inputs: operands.map(|view| view.broadcast(full)).into(),
            steps: vec![Step::Binary(Binary::Mul, [Operand::Input(0), Operand::Input(1)])],
            result: Operand::Step(0),
        };
        self.lowered.kernels.push(Kernel::Map(Map { expression, out: out.broadcast(full) }));
        out
    }

    /// Splits what is added to a product into a column and a matrix, so that an outer product is never stored.
    fn addend(&mut self, id: NodeId, shape: Shape) -> (Option<View>, Option<View>) {
        let nodes = self.nodes;
        let is_column = |id: NodeId| nodes[id].shape[2] == 1;
        let (column, matrix) = match (nodes[id].op, &nodes[id].inputs[..]) {
            _ if is_column(id) => (Some(id), None),
            (Op::Binary(Binary::Mul), &[a, b]) if self.is_pending(id) && is_column(a) => (Some(a), Some(b)),
            (Op::Binary(Binary::Mul), &[a, b]) if self.is_pending(id) && is_column(b) => (Some(b), Some(a)),
            _ => (None, Some(id)),
        };
        (column.map(|id| self.view(id).broadcast(shape)), matrix.map(|id| self.with_contiguous_rows(id, shape)))
    }

    fn with_contiguous_rows(&mut self, id: NodeId, shape: Shape) -> View {
        let view = self.view(id).broadcast(shape);
        if view.has_contiguous_rows() { view } else { self.copy(view, Layout::RowMajor) }
    }
}
