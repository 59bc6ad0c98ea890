use super::{Node, NodeId, Op};
use crate::base::{Error, Result, Shape};

/// A tensor that lasts from step to step, and that the caller can read and write by name.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Unique in its program.
    pub name: String,
    /// Its shape.
    pub shape: Shape,
    /// Its first value in row-major order, or nothing for zeros.
    pub initial: Vec<f64>,
}

/// A change to variables. All of a step's updates take effect together, after everything has been computed.
#[derive(Clone, Copy, Debug)]
pub enum Update {
    /// Overwrites a variable.
    Assign {
        /// The variable's node.
        target: NodeId,
        /// Its next value.
        value: NodeId,
    },
    /// One Adam step.
    Adam(AdamUpdate<NodeId>),
}

impl Update {
    /// The variables that it changes.
    pub fn targets(&self) -> Vec<NodeId> {
        match *self {
            Update::Assign { target, .. } => vec![target],
            Update::Adam(adam) => vec![adam.parameter, adam.mean, adam.square],
        }
    }

    /// The other nodes that it reads.
    pub fn sources(&self) -> Vec<NodeId> {
        match *self {
            Update::Assign { value, .. } => vec![value],
            Update::Adam(adam) => vec![adam.gradient, adam.controls],
        }
    }
}

/// One step of work, with checked shapes. It holds only nodes that its updates need.
#[derive(Clone, Debug)]
pub struct Program {
    nodes: Vec<Node>,
    variables: Vec<Variable>,
    updates: Vec<Update>,
}

impl Program {
    /// Drops what only differentiation needed, and then whatever nothing reads.
    pub(super) fn new(mut nodes: Vec<Node>, variables: Vec<Variable>, mut updates: Vec<Update>) -> Program {
        let mut source: Vec<NodeId> = Vec::with_capacity(nodes.len());
        for (id, node) in nodes.iter_mut().enumerate() {
            node.inputs.iter_mut().for_each(|input| *input = source[*input]);
            let passes_through = matches!(node.op, Op::Detach | Op::Watch(_) | Op::WithGradient);
            source.push(if passes_through { node.inputs[0] } else { id });
        }
        let mut live = vec![false; nodes.len()];
        for id in updates.iter().flat_map(|update| [update.targets(), update.sources()].concat()) {
            live[source[id]] = true;
        }
        for id in (0..nodes.len()).rev() {
            if live[id] {
                nodes[id].inputs.iter().for_each(|&input| live[input] = true);
            }
        }
        let mut renumbered = vec![0; nodes.len()];
        let mut kept = Vec::new();
        for (id, mut node) in nodes.into_iter().enumerate().filter(|(id, _)| live[*id]) {
            node.inputs.iter_mut().for_each(|input| *input = renumbered[*input]);
            renumbered[id] = kept.len();
            kept.push(node);
        }
        let moved = |id: NodeId| renumbered[source[id]];
        for update in &mut updates {
            *update = match *update {
                Update::Assign { target, value } => Update::Assign { target: moved(target), value: moved(value) },
                Update::Adam(adam) => Update::Adam(adam.map(moved)),
            };
        }
        Program { nodes: kept, variables, updates }
    }

    /// Its nodes, inputs first. None is `Detach`, `Watch` or `WithGradient`.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Its variables, as [`Op::Variable`] numbers them.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Its updates.
    pub fn updates(&self) -> &[Update] {
        &self.updates
    }
}

impl Variable {
    /// The position of the variable with this name.
    pub(crate) fn find(variables: &[Variable], name: &str) -> Result<usize> {
        let found = variables.iter().position(|variable| variable.name == name);
        found.ok_or_else(|| Error::Graph(format!("there is no variable named {name:?}")))
    }
}

/// The operands of one Adam step. With `controls = [gradient scale, rate, epsilon]` and `g = scale * gradient`:
///
/// ```text
/// mean += (1 - β₁) (g - mean);  square += (1 - β₂) (g² - square);  parameter -= rate * mean / (√square + epsilon)
/// ```
///
/// Nothing changes unless the scale is positive.
#[derive(Clone, Copy, Debug)]
pub struct AdamUpdate<T> {
    /// A variable.
    pub parameter: T,
    /// A variable: the running mean of the gradient.
    pub mean: T,
    /// A variable: the running mean of its square.
    pub square: T,
    /// Of the same shape as those.
    pub gradient: T,
    /// Of shape `[1, 1, 3]`.
    pub controls: T,
    /// β₁ and β₂.
    pub decay: [f64; 2],
}

impl<T> AdamUpdate<T> {
    pub(crate) fn map<U>(self, mut convert: impl FnMut(T) -> U) -> AdamUpdate<U> {
        AdamUpdate {
            parameter: convert(self.parameter),
            mean: convert(self.mean),
            square: convert(self.square),
            gradient: convert(self.gradient),
            controls: convert(self.controls),
            decay: self.decay,
        }
    }
}
