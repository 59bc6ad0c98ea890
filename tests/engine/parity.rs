//! The CPU back end against the reference, on every instruction set.

use crate::cases::{CASES, Case};
use crate::support::{Inputs, assert_close, read};
use approx::assert_relative_eq;
use hindcause::Isa;
use hindcause::autodiff::vjp;
use hindcause::backend::{Backend, Cpu, Reference};
use hindcause::base::Shape;
use hindcause::graph::{Graph, Unary};
use hindcause::plan::{Plan, Tiling};

const TILINGS: [Tiling; 3] =
    [Cpu::TILING, Tiling { work: 50, memory: 50 }, Tiling { work: usize::MAX, memory: usize::MAX }];

/// Compares the value, and all the gradients of a random projection of it together.
fn check(name: &str, case: Case, shape: Shape) {
    let graph = Graph::new();
    let inputs = Inputs::new(&graph, 0);
    let value = case(&inputs, shape);
    let gradients = vjp(&[(value, inputs.constant(value.shape()))], &inputs.all.borrow());
    let flat: Vec<_> =
        gradients.iter().map(|gradient| gradient.reshape([1, 1, gradient.shape().iter().product()])).collect();
    graph.output("value", value);
    graph.output("gradients", flat[0].concat(2, &flat[1..]));
    let program = graph.finish().unwrap();
    let mut reference = Reference::new(&program);
    reference.run(1);
    for isa in Isa::available() {
        for tiling in TILINGS {
            let mut cpu = Cpu::with_plan(Plan::new(&program, tiling), isa);
            // Twice, so that what the first step left in memory would show.
            cpu.run(2);
            for output in ["value", "gradients"] {
                let what = format!("{output} of {name} at {shape:?}, {isa:?}, {tiling:?}");
                assert_close(&read(&cpu, output), &read(&reference, output), 1e-5, &what);
            }
        }
    }
}

#[test]
fn every_operation_matches_around_the_tile_sizes() {
    let shapes = [
        [1, 1, 1],
        [2, 1, 15],
        [1, 5, 16],
        [3, 6, 17],
        [15, 7, 3],
        [16, 8, 4],
        [17, 9, 1],
        [37, 3, 23],
        [1, 31, 63],
        [1, 33, 64],
        [2, 25, 65],
        [1, 67, 131],
    ];
    for (name, case) in CASES {
        for shape in shapes {
            check(name, *case, shape);
        }
    }
}

#[test]
fn large_products_and_sums_match() {
    let case = |wanted: &str| CASES.iter().find(|(name, _)| *name == wanted).unwrap().1;
    for (name, shape) in [
        ("product", [1, 257, 263]),
        ("gated product", [1, 541, 70]),
        ("dense layer", [1, 13, 257]),
        ("mean", [1, 3, 40_009]),
        ("sum of rows", [1, 1025, 5]),
    ] {
        check(name, case(name), shape);
    }
}

#[test]
fn elementary_functions_hold_over_the_whole_range() {
    let sweep = (-450..385).map(|tenth| 10f64.powf(f64::from(tenth) / 10.0) as f32).flat_map(|x| [x, -x]);
    let values: Vec<f64> =
        sweep.chain([0.0, 1.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]).map(f64::from).collect();
    for op in [Unary::Exp, Unary::Ln, Unary::Tanh, Unary::Sqrt, Unary::Abs, Unary::Sign, Unary::IsFinite] {
        let graph = Graph::new();
        graph.output("y", graph.variable_from("x", [1, 1, values.len()], values.clone()).unary(op));
        for isa in Isa::available() {
            let mut cpu = Cpu::with_plan(Plan::new(&graph.finish().unwrap(), Cpu::TILING), isa);
            cpu.run(1);
            for (&x, &found) in values.iter().zip(cpu.read("y").unwrap()) {
                match op.apply(x) as f32 {
                    expected if expected.is_nan() => assert!(found.is_nan(), "{op:?}({x})"),
                    expected => assert_relative_eq!(found, expected, max_relative = 5e-7, epsilon = 1e-37),
                }
            }
        }
    }
}

#[test]
fn updates_take_effect_together() {
    let graph = Graph::new();
    let (a, b) = (graph.variable_from("a", [1, 2, 2], vec![1.0, 2.0, 3.0, 4.0]), graph.variable("b", [1, 2, 2]));
    graph.assign(a, b);
    graph.assign(b, a.t());
    let mut cpu = Cpu::new(&graph.finish().unwrap());
    cpu.run(1);
    assert_eq!((read(&cpu, "a"), read(&cpu, "b")), (vec![0.0; 4], vec![1.0, 3.0, 2.0, 4.0]));
}

#[test]
fn mistakes_come_back_as_errors() {
    let mistake = |build: fn(&Graph)| {
        let graph = Graph::new();
        build(&graph);
        graph.finish().unwrap_err().to_string()
    };
    assert!(
        mistake(|g| _ = g.variable("a", [1, 2, 3]).matmul(g.variable("b", [1, 2, 3])).t().sum())
            .contains("cannot multiply")
    );
    assert!(mistake(|g| _ = g.variable("a", [1, 2, 3]).log_det()).contains("cannot invert"));
    assert!(mistake(|g| _ = g.variable("a", [1, 2, 3]).rows(1..3)).contains("no range"));
    assert!(mistake(|g| _ = g.variable("a", [1, 0, 3])).contains("between 1 and"));
    assert!(mistake(|g| g.assign(g.number(1.0), g.number(2.0))).contains("only a variable"));
    assert!(
        mistake(|g| _ = vjp(&[(g.number(1.0), g.number(1.0))], &[g.variable("a", [1, 1, 1]).exp()])).contains("watch")
    );
}
