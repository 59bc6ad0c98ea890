//! The CPU back end against the reference, on every instruction set.

use crate::support::{assert_close, read, seeds};
use approx::{assert_abs_diff_eq, assert_relative_eq};
use hindcause::Isa;
use hindcause::autodiff::vjp;
use hindcause::backend::{Backend, Cpu, Reference};
use hindcause::base::random::Rng;
use hindcause::check::{self, Comparison};
use hindcause::graph::{Graph, Unary};
use hindcause_engine::plan::{Plan, Tiling};

fn assert_matches(comparison: &Comparison, tolerance: f64) {
    for isa in Isa::available() {
        for tiling in [Cpu::TILING, Tiling { work: 50, memory: Some(50) }, Tiling::WHOLE] {
            let error = comparison.error(&mut Cpu::with_plan(Plan::new(&comparison.program, tiling), isa)).unwrap();
            println!("{} at {:?}, {isa:?}, {tiling:?}: {error:.1e}", comparison.name, comparison.shape);
            assert_abs_diff_eq!(error, 0.0, epsilon = tolerance);
        }
    }
}

#[test]
fn every_operation_matches_around_the_tile_sizes() {
    check::operations().for_each(|comparison| assert_matches(&comparison.unwrap(), 1e-5));
}

#[test]
fn random_graphs_match() {
    for (seed, comparison) in seeds(300).zip(check::compositions(seeds(300))) {
        println!("seed {seed}");
        assert_matches(&comparison.unwrap(), 1e-4);
    }
}

#[test]
fn bf16_products_equal_exact_ones_of_the_rounded_operands_or_are_refused() {
    for [rows, columns, depth] in [[16, 16, 32], [17, 35, 33], [128, 256, 128], [41, 19, 301], [600, 70, 63]] {
        for [flips_a, flips_b] in [[false, false], [false, true], [true, false], [true, true]] {
            let build = |round: fn(f32) -> f32| {
                let (graph, mut rng) = (Graph::new(), Rng::new(0));
                let mut operand = |name, [rows, columns]: [usize; 2], flips: bool| {
                    let values = (0..2 * rows * columns).map(|_| f64::from(round(rng.normal() as f32))).collect();
                    let stored =
                        graph.variable_from(name, if flips { [2, columns, rows] } else { [2, rows, columns] }, values);
                    if flips { stored.t() } else { stored }
                };
                let product = operand("a", [rows, depth], flips_a).matmul(operand("b", [depth, columns], flips_b));
                graph.output("out", (product + 0.3).leaky(0.2));
                graph.finish().unwrap()
            };
            let Ok(mut found) = Cpu::with_plan(Plan::new(&build(|value| value), Tiling::WHOLE), Isa::best()).in_bf16()
            else {
                return assert!(!Isa::best().has_bf16());
            };
            let mut expected = Reference::new(&build(|value| half::bf16::from_f32(value).to_f32()));
            found.run(2).and(expected.run(1)).unwrap();
            assert_close(&read(&found, "out"), &read(&expected, "out"), 1e-5, &format!("{rows} {columns} {depth}"));
        }
    }
    for step in check::steps(false).unwrap() {
        let error = step.error(&mut Cpu::new(&step.program).in_bf16().unwrap()).unwrap();
        assert_abs_diff_eq!(error, 0.0, epsilon = step.tolerance(half::bf16::MANTISSA_DIGITS));
    }
}

#[test]
fn whole_steps_of_both_estimators_match() {
    check::steps(false).unwrap().iter().for_each(|comparison| assert_matches(comparison, 1e-4));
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
            cpu.run(1).unwrap();
            for (&x, found) in values.iter().zip(cpu.read("y").unwrap()) {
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
    cpu.run(1).unwrap();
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
