//! From nodes to kernels over unplaced buffers.
//!
//! A node with a single reader is left pending, so that the reader can fuse it. Rearranging a tensor
//! only changes its view.

use super::view::{Buffer, Layout};
use super::{Expression, Invert, Kernel, Map, View};
use crate::base::Shape;
use crate::graph::{Node, NodeId, Op, Program, Update};
use std::collections::HashSet;

/// The most pending nodes that one node may stand on, which bounds an expression and the recursion here.
const MAX_PENDING: usize = 12;

/// What suits the processor that will run the kernels.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// Whether products of matrices of this size are faster with their groups innermost.
    pub prefers_lanes: fn(usize) -> bool,
    /// Whether a product with a single row or column is faster as an elementwise product and a sum.
    pub sums_vector_products: bool,
}

impl Target {
    pub const CPU: Target = Target { prefers_lanes: crate::linalg::prefers_lanes, sums_vector_products: false };
}

/// Kernels in an order that is safe to run. The first buffers are the variables.
pub(crate) struct Lowered {
    pub kernels: Vec<Kernel>,
    pub buffers: Vec<Buffer>,
    pub variables: usize,
}

pub(super) struct Lowering<'p> {
    pub nodes: &'p [Node],
    pub target: Target,
    views: Vec<Option<View>>,
    /// For a pending node, how many nodes would be computed to get it.
    pending: Vec<usize>,
    pub lowered: Lowered,
}

pub(crate) fn lower(program: &Program, target: Target) -> Lowered {
    let nodes = program.nodes();
    let mut readers = vec![0; nodes.len()];
    for node in nodes {
        node.inputs.iter().collect::<HashSet<_>>().into_iter().for_each(|&input| readers[input] += 1);
    }
    // Everything is computed before the first update, so nothing that an update reads stays pending.
    program.updates().iter().flat_map(Update::sources).for_each(|source| readers[source] += 2);

    let buffers: Vec<_> =
        program.variables().iter().map(|variable| Buffer { shape: variable.shape, layout: Layout::RowMajor }).collect();
    let lowered = Lowered { kernels: Vec::new(), variables: buffers.len(), buffers };
    let mut lowering =
        Lowering { nodes, target, views: vec![None; nodes.len()], pending: vec![0; nodes.len()], lowered };
    for (id, node) in nodes.iter().enumerate() {
        let size = 1 + node.inputs.iter().map(|&input| lowering.pending[input]).sum::<usize>();
        match node.op {
            Op::MatMul if lowering.is_summed_product(id) => _ = lowering.view(id),
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::MatMul if readers[id] == 1 && size <= MAX_PENDING => {
                lowering.pending[id] = size
            }
            _ if lowering.constant(id).is_some() => {}
            _ => _ = lowering.view(id),
        }
    }
    let updates: Vec<Kernel> = program.updates().iter().map(|&update| lowering.update(update)).collect();
    lowering.lowered.kernels.extend(updates);
    lowering.lowered
}

impl Lowering<'_> {
    pub fn is_pending(&self, id: NodeId) -> bool {
        self.pending[id] > 0 && self.views[id].is_none()
    }

    pub fn constant(&self, id: NodeId) -> Option<f32> {
        match self.nodes[id].op {
            Op::Fill(number) => Some(number.get() as f32),
            Op::Broadcast => self.constant(self.nodes[id].inputs[0]),
            _ => None,
        }
    }

    pub fn buffer(&mut self, shape: Shape, layout: Layout) -> View {
        let buffer = Buffer { shape, layout };
        self.lowered.buffers.push(buffer);
        View::whole(self.lowered.buffers.len() - 1, buffer)
    }

    pub fn copy(&mut self, view: View, layout: Layout) -> View {
        let out = self.buffer(view.shape, layout);
        self.lowered.kernels.push(Kernel::Map(Map::copy(view, out)));
        out
    }

    /// The node in memory, computed now if it has not been.
    pub fn view(&mut self, id: NodeId) -> View {
        let view = self.views[id].unwrap_or_else(|| self.compute(id));
        self.views[id] = Some(view);
        view
    }

    fn compute(&mut self, id: NodeId) -> View {
        let Node { op, ref inputs, shape } = self.nodes[id];
        match op {
            Op::Variable(index) => View::whole(index, self.lowered.buffers[index]),
            Op::Broadcast => self.view(inputs[0]).broadcast(shape),
            Op::Permute(axes) => self.view(inputs[0]).permute(axes),
            Op::Slice { axis, start } => self.view(inputs[0]).slice(axis, start, shape[axis]),
            Op::Reshape => {
                let view = self.view(inputs[0]);
                view.reshape(shape)
                    .or_else(|| self.copy(view, Layout::RowMajor).reshape(shape))
                    .expect("row-major memory takes any shape")
            }
            Op::MatMul if self.is_summed_product(id) => self.summed_product(id),
            Op::Fill(_) | Op::Unary(_) | Op::Binary(_) | Op::Select | Op::MatMul => self.fused(id),
            Op::Sum => {
                let (expression, full) = (self.expression(inputs[0]), self.nodes[inputs[0]].shape);
                let out = self.buffer(shape, self.layout_after(shape, &expression.inputs));
                self.lowered.kernels.push(Kernel::Map(Map { expression, out: out.broadcast(full) }));
                out
            }
            Op::Concat(axis) => {
                let parts: Vec<Expression> = inputs.iter().map(|&input| self.expression(input)).collect();
                let out = self.buffer(shape, self.layout_after(shape, parts.iter().flat_map(|part| &part.inputs)));
                let (mut maps, mut start) = (Vec::new(), 0);
                for (expression, &input) in parts.into_iter().zip(inputs) {
                    let length = self.nodes[input].shape[axis];
                    maps.push(Map { expression, out: out.slice(axis, start, length) });
                    start += length;
                }
                // Constants go last, so that they follow the other parts into their stage.
                maps.sort_by_key(|map| map.expression.inputs.is_empty());
                self.lowered.kernels.extend(maps.into_iter().map(Kernel::Map));
                out
            }
            Op::Inverse => {
                let a = self.view(inputs[0]);
                let out = self.buffer(shape, self.layout_after(shape, [&a]));
                let reader = self.nodes.iter().position(|node| node.op == Op::LogDet && node.inputs[1] == id);
                let log_det = reader.map(|reader| (reader, self.buffer([shape[0], 1, 1], Layout::RowMajor)));
                if let Some((reader, view)) = log_det {
                    self.views[reader] = Some(view);
                }
                self.lowered.kernels.push(Kernel::Invert(Invert { a, out, log_det: log_det.map(|(_, view)| view) }));
                out
            }
            Op::LogDet => unreachable!("it was computed with its inverse"),
            Op::Gather | Op::ScatterAdd => {
                let (source, index, out) =
                    (self.view(inputs[0]), self.view(inputs[1]), self.buffer(shape, Layout::RowMajor));
                self.lowered.kernels.push(match op {
                    Op::Gather => Kernel::Gather { table: source, index, out },
                    _ => Kernel::ScatterAdd { values: source, index, out },
                });
                out
            }
            Op::Random { key, distribution } => {
                let (step, out) = (self.view(inputs[0]), self.buffer(shape, Layout::RowMajor));
                self.lowered.kernels.push(Kernel::Random { key, distribution, step, out });
                out
            }
            Op::Detach | Op::Watch(_) | Op::WithGradient => unreachable!("a program has no {op:?}"),
        }
    }

    fn update(&mut self, update: Update) -> Kernel {
        match update {
            Update::Assign { target, value } => {
                Kernel::Map(Map::copy(self.update_source(value, false), self.view(target)))
            }
            Update::Adam(adam) => {
                let mut views = adam.map(|id| self.view(id));
                (views.gradient, views.controls) =
                    (self.update_source(adam.gradient, true), self.update_source(adam.controls, true));
                Kernel::Adam(Box::new(views))
            }
        }
    }

    /// A view of a variable is copied first, since another update may change that variable.
    fn update_source(&mut self, id: NodeId, row_major: bool) -> View {
        let view = self.view(id);
        let usable = view.buffer >= self.lowered.variables && (view.is_row_major() || !row_major);
        if usable { view } else { self.copy(view, Layout::RowMajor) }
    }

    /// A result is laid out as its largest input is, unless its matrices are too large for lanes on this target only.
    pub fn layout_after<'v>(&self, shape: Shape, inputs: impl IntoIterator<Item = &'v View>) -> Layout {
        let size = shape[1].max(shape[2]);
        let is_unsuited = (Target::CPU.prefers_lanes)(size) && !(self.target.prefers_lanes)(size);
        let telling = inputs.into_iter().filter(|view| view.layout().is_some() && !is_unsuited);
        telling.max_by_key(|view| view.distinct()).and_then(View::layout).unwrap_or(Layout::RowMajor)
    }
}
