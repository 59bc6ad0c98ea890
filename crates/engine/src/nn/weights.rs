use crate::base::{Shape, shape};
use crate::graph::{Graph, Tensor};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Numbers in row-major order.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Array {
    /// `[groups, rows, columns]`.
    pub shape: Shape,
    /// One for each element.
    pub values: Vec<f32>,
}

impl Array {
    /// Computes each element from its index, in row-major order.
    pub fn from_fn(shape: Shape, mut element: impl FnMut([usize; 3]) -> f64) -> Array {
        Array { shape, values: shape::indices(shape).map(|index| element(index) as f32).collect() }
    }

    /// One group.
    #[doc(hidden)]
    pub fn from_matrix(matrix: faer::MatRef<f64>) -> Array {
        Array::from_fn([1, matrix.nrows(), matrix.ncols()], |[_, row, column]| matrix[(row, column)])
    }

    /// The rows of all groups, one after another.
    #[doc(hidden)]
    pub fn matrix(&self) -> faer::Mat<f64> {
        let [groups, rows, columns] = self.shape;
        faer::Mat::from_fn(groups * rows, columns, |row, column| f64::from(self.values[row * columns + column]))
    }

    /// One element.
    pub fn at(&self, [group, row, column]: [usize; 3]) -> f64 {
        f64::from(self.values[(group * self.shape[1] + row) * self.shape[2] + column])
    }

    /// A variable of `graph` that starts with these numbers.
    pub fn variable<'g>(&self, graph: &'g Graph, name: &str) -> Tensor<'g> {
        graph.variable_from(name, self.shape, self.values.iter().map(|&value| f64::from(value)).collect())
    }
}

/// A model's numbers by name. They outlive any one graph, so that several can share them.
pub type Weights = BTreeMap<String, Array>;

/// Turns weights into variables of one graph, and remembers which were asked for.
pub struct Parameters<'g> {
    graph: &'g Graph,
    weights: &'g Weights,
    used: RefCell<BTreeMap<String, Tensor<'g>>>,
}

impl<'g> Parameters<'g> {
    /// None is used yet.
    pub fn new(graph: &'g Graph, weights: &'g Weights) -> Self {
        Parameters { graph, weights, used: RefCell::default() }
    }

    /// The graph.
    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    /// Whether there is a weight of this name.
    pub fn has(&self, name: &str) -> bool {
        self.weights.contains_key(name)
    }

    /// A weight that training should change.
    pub fn get(&self, name: &str) -> Tensor<'g> {
        *self.used.borrow_mut().entry(name.to_owned()).or_insert_with(|| self.fixed(name))
    }

    /// A weight that training should leave alone.
    pub fn fixed(&self, name: &str) -> Tensor<'g> {
        match self.weights.get(name) {
            Some(array) => array.variable(self.graph, name),
            None => self.graph.fail(format!("there is no weight named {name:?}")),
        }
    }

    /// What [`Parameters::get`] has returned, in order of name.
    pub fn used(&self) -> Vec<Tensor<'g>> {
        self.used.borrow().values().copied().collect()
    }
}
