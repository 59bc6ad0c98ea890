use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Shape, shape};
use hindcause_engine::graph::{Graph, Tensor};
use std::cell::RefCell;

/// Hands out random variables, and remembers them.
pub struct Inputs<'g> {
    /// Where they are made.
    pub graph: &'g Graph,
    rng: RefCell<Rng>,
    varying: RefCell<Vec<Tensor<'g>>>,
}

impl<'g> Inputs<'g> {
    /// None is made yet.
    pub fn new(graph: &'g Graph, seed: u64) -> Self {
        Inputs { graph, rng: RefCell::new(Rng::new(seed)), varying: RefCell::default() }
    }

    /// Standard normal numbers. They are exact in f32, so that every back end starts from the same ones.
    pub fn constant(&self, shape: Shape) -> Tensor<'g> {
        let rng = &mut *self.rng.borrow_mut();
        let values = (0..shape::count(shape)).map(|_| f64::from(rng.normal() as f32)).collect();
        self.graph.variable_from(&format!("constant{}", rng.bits()), shape, values)
    }

    /// The same, and listed in [`Inputs::varying`].
    pub fn normal(&self, shape: Shape) -> Tensor<'g> {
        let tensor = self.constant(shape);
        self.varying.borrow_mut().push(tensor);
        tensor
    }

    /// `count` whole numbers below `end`.
    pub fn index(&self, count: usize, end: usize) -> Tensor<'g> {
        let values = (0..count).map(|_| self.rng.borrow_mut().below(end) as f64).collect();
        self.graph.variable_from(&format!("index{}", self.rng.borrow_mut().bits()), [1, 1, count], values)
    }

    /// Random numbers for other choices.
    pub(super) fn split(&self) -> Rng {
        self.rng.borrow_mut().split()
    }

    /// The variables to take derivatives in.
    pub fn varying(&self) -> Vec<Tensor<'g>> {
        self.varying.borrow().clone()
    }
}
