use approx::assert_abs_diff_eq;
use hindcause::backend::Backend;
use hindcause::base::Shape;
use hindcause::base::random::Rng;
use hindcause::graph::{Graph, Tensor};
use std::cell::RefCell;

/// Hands out random variables, and remembers them.
pub struct Inputs<'g> {
    pub graph: &'g Graph,
    rng: RefCell<Rng>,
    pub all: RefCell<Vec<Tensor<'g>>>,
}

impl<'g> Inputs<'g> {
    pub fn new(graph: &'g Graph, seed: u64) -> Self {
        Inputs { graph, rng: RefCell::new(Rng::new(seed)), all: RefCell::default() }
    }

    /// Exact in f32, so that every back end starts from the same numbers.
    pub fn values(&self, shape: Shape) -> Vec<f64> {
        (0..shape.iter().product()).map(|_| f64::from(self.rng.borrow_mut().normal() as f32)).collect()
    }

    pub fn constant(&self, shape: Shape) -> Tensor<'g> {
        let name = format!("constant{}", self.rng.borrow_mut().bits());
        self.graph.variable_from(&name, shape, self.values(shape))
    }

    pub fn normal(&self, shape: Shape) -> Tensor<'g> {
        let tensor = self.constant(shape);
        self.all.borrow_mut().push(tensor);
        tensor
    }

    pub fn index(&self, count: usize, end: usize) -> Tensor<'g> {
        let values = (0..count).map(|_| self.rng.borrow_mut().below(end) as f64).collect();
        self.graph.variable_from("index", [1, 1, count], values)
    }
}

pub fn read<B: Backend>(backend: &B, name: &str) -> Vec<f64> {
    backend.read(name).unwrap().iter().map(|&value| value.into()).collect()
}

/// NaN if either side has one.
pub fn relative_error(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let distance: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (distance / expected.iter().map(|b| b * b).sum::<f64>().max(1e-300)).sqrt()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    let error = relative_error(found, expected);
    println!("{what}: {error:.1e}");
    assert_abs_diff_eq!(error, 0.0, epsilon = tolerance);
}

#[test]
#[should_panic(expected = "assert_abs_diff_eq")]
fn a_nan_fails_the_comparison() {
    assert_close(&[f64::NAN], &[f64::NAN], f64::INFINITY, "NaN");
}
