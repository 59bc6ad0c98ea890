//! Derivatives against central differences in f64.

use crate::support::{assert_close, read, seeds};
use approx::assert_relative_eq;
use hindcause::autodiff::{grad, jacobian, jvp};
use hindcause::backend::{Backend, Reference};
use hindcause::check::{CASES, Case, Inputs, composition, network};
use hindcause::graph::{Graph, Tensor};
use hindcause::nn::structure::layer_jacobian;
use hindcause::nn::{Activation, Flow};

const STEP: f64 = 1e-6;

fn evaluate(tensor: Tensor) -> Vec<f64> {
    let name = format!("result{}", tensor.graph().finish().unwrap().variables().len());
    tensor.graph().output(&name, tensor);
    let mut reference = Reference::new(&tensor.graph().finish().unwrap());
    reference.run(1).unwrap();
    read(&reference, &name)
}

/// Each order is the derivative of the one before along one direction, in reverse and in forward mode.
fn assert_derivatives(name: &str, case: Case, seed: u64, orders: usize) {
    let graph = Graph::new();
    let inputs = Inputs::new(&graph, seed);
    let value = case(&inputs, [2, 3, 4]);
    let points = inputs.varying();
    let pairs: Vec<_> = points.iter().map(|&point| (point, inputs.constant(point.shape()) * 0.3)).collect();
    let directions: Vec<_> = pairs.iter().map(|&(_, direction)| evaluate(direction)).collect();
    // The tanh gives even a linear operation derivatives of every order.
    let mut function = ((value * 0.3).tanh() * inputs.constant(value.shape())).sum();
    for order in 1..=orders {
        let parts = grad(function, &points).into_iter().zip(&pairs).map(|(gradient, pair)| (gradient * pair.1).sum());
        let reverse = parts.reduce(|a, b| a + b).unwrap();
        let output = format!("order{order}");
        graph.output(&output, function);
        let moved = |distance: f64| {
            let mut reference = Reference::new(&graph.finish().unwrap());
            for (point, direction) in points.iter().zip(&directions) {
                let start = read(&reference, &point.name().unwrap());
                let values: Vec<f64> = start.iter().zip(direction).map(|(x, d)| x + distance * d).collect();
                reference.write(&point.name().unwrap(), &values).unwrap();
            }
            reference.run(1).unwrap();
            read(&reference, &output)[0]
        };
        let difference = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        println!("{name}, order {order}: {difference}");
        assert_relative_eq!(evaluate(reverse)[0], difference, max_relative = 1e-6, epsilon = 1e-9);
        assert_relative_eq!(evaluate(jvp(function, &pairs))[0], difference, max_relative = 1e-6, epsilon = 1e-9);
        function = reverse;
    }
}

#[test]
fn three_orders_match_finite_differences_in_both_modes() {
    CASES.iter().for_each(|&(name, case)| assert_derivatives(name, case, 1, 3));
}

#[test]
fn so_do_two_orders_of_random_graphs() {
    seeds(200).for_each(|seed| assert_derivatives(&format!("seed {seed}"), composition, seed, 2));
}

#[test]
fn detach_stops_derivatives() {
    let graph = Graph::new();
    let x = graph.variable_from("x", [1, 1, 2], vec![2.0, -3.0]);
    assert_eq!(evaluate(grad(x * x.detach(), &[x])[0]), [2.0, -3.0]);
}

#[test]
fn the_leaky_flow_equals_the_network_and_its_gradient() {
    let graph = Graph::new();
    let inputs = Inputs::new(&graph, 2);
    let (mlp, x) = (network(&inputs, 3, &[4, 9, 8, 7, 1], Activation::Leaky(0.2)), inputs.normal([3, 4, 11]));
    let (flow, plain) = (Flow::new(&mlp, x), mlp.apply(x));
    let losses =
        [(flow.noise, flow.slopes), (plain, grad(plain, &[x])[0])].map(|(noise, slopes)| (noise * slopes).tanh().sum());
    let [short, long] = losses.map(|loss| [vec![loss], grad(loss, &inputs.varying())].concat());
    for (short, long) in short.into_iter().zip(long) {
        assert_close(&evaluate(short), &evaluate(long), 1e-12, "flow");
    }
}

#[test]
fn the_layer_jacobian_equals_either_mode() {
    for (outputs, hidden, size) in [(3, 5, 4), (4, 5, 3), (26, 7, 25)] {
        let graph = Graph::new();
        let inputs = Inputs::new(&graph, 3);
        let (mlp, x) = (network(&inputs, 1, &[size, hidden, outputs], Activation::Tanh), inputs.normal([1, size, 6]));
        let closed = layer_jacobian(mlp.output.weight, 1.0 - mlp.features(x)[1].square(), mlp.hidden[0].weight);
        assert_close(&evaluate(closed), &evaluate(jacobian(mlp.apply(x), x)), 1e-12, "Jacobian");
    }
}
