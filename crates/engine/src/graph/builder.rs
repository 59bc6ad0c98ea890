use super::program::AdamUpdate;
use super::{Node, NodeId, Number, Op, Program, Update, Variable};
use crate::base::random::{Distribution, MAX_EXACT};
use crate::base::{Error, Result, Shape, shape};
use std::cell::RefCell;
use std::collections::HashMap;

/// A graph under construction.
///
/// Building never fails on the spot: the first mistake is kept, and [`Graph::finish`] returns it.
/// Equal nodes are shared, and constants are folded, as they are added.
#[derive(Default)]
pub struct Graph(RefCell<Parts>);

#[derive(Default)]
struct Parts {
    nodes: Vec<Node>,
    known: HashMap<Node, NodeId>,
    variables: Vec<Variable>,
    updates: Vec<Update>,
    mistake: Option<String>,
}

/// A node of a graph, with arithmetic operators that broadcast.
#[derive(Clone, Copy)]
pub struct Tensor<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: NodeId,
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Graph {
        Graph::default()
    }

    /// A named tensor that starts at zero. Asking again for the same name gives the same tensor.
    pub fn variable(&self, name: &str, shape: Shape) -> Tensor<'_> {
        self.variable_from(name, shape, Vec::new())
    }

    /// A variable that starts at these values, in row-major order.
    pub fn variable_from(&self, name: &str, shape: Shape, initial: Vec<f64>) -> Tensor<'_> {
        let (index, fits) = {
            let variables = &mut self.0.borrow_mut().variables;
            let fits = initial.is_empty() || initial.len() == shape::count(shape);
            let index = Variable::find(variables, name).unwrap_or_else(|_| {
                variables.push(Variable { name: name.to_owned(), shape, initial });
                variables.len() - 1
            });
            (index, fits && variables[index].shape == shape)
        };
        if !fits {
            return self.fail(format!("the variable {name:?} does not have the shape {shape:?}"));
        }
        self.add(Op::Variable(index), &[], shape)
    }

    /// One number.
    pub fn number(&self, value: f64) -> Tensor<'_> {
        self.add(Op::Fill(Number::new(value)), &[], shape::SCALAR)
    }

    /// One number, repeated.
    pub fn fill(&self, value: f64, shape: Shape) -> Tensor<'_> {
        self.number(value).broadcast(shape)
    }

    /// The identity matrix.
    pub fn identity(&self, n: usize) -> Tensor<'_> {
        let entries = (0..n * n).map(|at| f64::from(at % (n + 1) == 0)).collect();
        self.variable_from(&format!("identity.{n}"), [1, n, n], entries)
    }

    /// Random numbers that depend only on `key`, on the whole number `step` and on their position.
    pub fn random<'g>(&'g self, key: u64, step: Tensor<'g>, distribution: Distribution, shape: Shape) -> Tensor<'g> {
        if step.shape() != shape::SCALAR
            || matches!(distribution, Distribution::Below(end) if end == 0 || end as usize > MAX_EXACT)
        {
            return self.fail(format!("cannot draw from {distribution:?} at a step of shape {:?}", step.shape()));
        }
        self.add(Op::Random { key, distribution }, &[step], shape)
    }

    /// Makes `value` readable under `name` after each step.
    pub fn output(&self, name: &str, value: Tensor) {
        self.assign(self.variable(name, value.shape()), value);
    }

    /// Gives a variable its value for the next step.
    pub fn assign(&self, target: Tensor, value: Tensor) {
        let value = value.broadcast(target.shape());
        self.update(Update::Assign { target: self.own(target), value: self.own(value) });
    }

    /// Moves a parameter by one Adam step.
    pub fn adam(&self, update: AdamUpdate<Tensor>) {
        let shapes = update.map(Tensor::shape);
        if shapes.controls != [1, 1, 3] || [shapes.mean, shapes.square, shapes.gradient] != [shapes.parameter; 3] {
            self.fail(format!("the shapes of an Adam step do not fit: {shapes:?}"));
        }
        self.update(Update::Adam(update.map(|tensor| self.own(tensor))));
    }

    fn update(&self, update: Update) {
        let mut taken: Vec<NodeId> = self.0.borrow().updates.iter().flat_map(Update::targets).collect();
        for target in update.targets() {
            if !matches!(self.tensor(target).op(), Op::Variable(_)) || taken.contains(&target) {
                self.fail("only a variable can be updated, and only once a step".into());
            }
            taken.push(target);
        }
        self.0.borrow_mut().updates.push(update);
    }

    /// The step that the updates describe, or the first mistake made in building it.
    pub fn finish(&self) -> Result<Program> {
        let parts = self.0.borrow();
        match &parts.mistake {
            Some(mistake) => Err(Error::Graph(mistake.clone())),
            None => Ok(Program::new(parts.nodes.clone(), parts.variables.clone(), parts.updates.clone())),
        }
    }

    /// Keeps a mistake for [`Graph::finish`], and returns a stand-in so that building can go on.
    pub(crate) fn fail(&self, mistake: String) -> Tensor<'_> {
        self.0.borrow_mut().mistake.get_or_insert(mistake);
        self.number(f64::NAN)
    }

    pub(crate) fn tensor(&self, id: NodeId) -> Tensor<'_> {
        Tensor { graph: self, id }
    }

    pub(crate) fn own(&self, tensor: Tensor) -> NodeId {
        if std::ptr::eq(self, tensor.graph) {
            tensor.id
        } else {
            self.fail("a tensor belongs to another graph".into()).id
        }
    }

    pub(super) fn len(&self) -> usize {
        self.0.borrow().nodes.len()
    }

    pub(super) fn add(&self, op: Op, inputs: &[Tensor], shape: Shape) -> Tensor<'_> {
        if shape.contains(&0)
            || shape.iter().try_fold(1u32, |count, &length| count.checked_mul(length.try_into().ok()?)).is_none()
        {
            return self.fail(format!("a tensor must have between 1 and 2³² elements, not the shape {shape:?}"));
        }
        let node = Node { op, inputs: inputs.iter().map(|&input| self.own(input)).collect(), shape };
        let Parts { nodes, known, .. } = &mut *self.0.borrow_mut();
        let id = *known.entry(node).or_insert_with_key(|node| {
            nodes.push(node.clone());
            nodes.len() - 1
        });
        self.tensor(id)
    }
}

impl<'g> Tensor<'g> {
    /// The graph that it belongs to.
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// `[groups, rows, columns]`.
    pub fn shape(self) -> Shape {
        self.graph.0.borrow().nodes[self.id].shape
    }

    /// The same value, with no derivative.
    pub fn detach(self) -> Self {
        self.graph.add(Op::Detach, &[self], self.shape())
    }

    /// The same value, as a point to take derivatives at. Only what is computed from the returned tensor counts.
    pub fn watch(self) -> Self {
        self.graph.add(Op::Watch(self.graph.len()), &[self], self.shape())
    }

    /// The same value, one number a group, with `gradient` declared as its gradient in `input`.
    /// Higher derivatives are those of `gradient`.
    pub fn with_gradient(self, input: Self, gradient: Self) -> Self {
        if self.shape() != [input.shape()[0], 1, 1] || gradient.shape() != input.shape() {
            return self.mismatch("declare a gradient of", input);
        }
        self.graph.add(Op::WithGradient, &[self, input, gradient], self.shape())
    }

    /// The name, if this is a variable.
    pub fn name(self) -> Option<String> {
        let Op::Variable(index) = self.op() else { return None };
        Some(self.graph.0.borrow().variables[index].name.clone())
    }

    pub(crate) fn id(self) -> NodeId {
        self.id
    }

    pub(crate) fn op(self) -> Op {
        self.graph.0.borrow().nodes[self.id].op
    }

    pub(crate) fn inputs(self) -> Vec<Self> {
        self.graph.0.borrow().nodes[self.id].inputs.iter().map(|&id| self.graph.tensor(id)).collect()
    }

    pub(super) fn mismatch(self, action: &str, other: Self) -> Self {
        self.graph.fail(format!("cannot {action} the shapes {:?} and {:?}", self.shape(), other.shape()))
    }
}
