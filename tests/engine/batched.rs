//! The public batched routines.

use crate::support::{assert_close, read};
use approx::assert_relative_eq;
use faer::Mat;
use hindcause::autodiff::vjp;
use hindcause::backend::{Backend, Reference};
use hindcause::base::random::Rng;
use hindcause::graph::{Graph, Tensor};
use hindcause::linalg::{Acyclicity, Batch};
use hindcause::nn::structure::{causal_graph, log_det_acyclicity, polynomial_acyclicity};
use hindcause::{Error, Float, Isa};

const SIZES: [usize; 17] = [1, 2, 3, 4, 6, 7, 15, 16, 17, 24, 25, 28, 29, 33, 48, 57, 101];

fn wide<T: Float>(values: &[T]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn narrow<T: Float>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| T::of(value)).collect()
}

/// Plain, ill-conditioned, pivot-forcing and badly scaled matrices in turn.
fn awkward_matrix(kind: usize, n: usize, condition: f64, rng: &mut Rng) -> Mat<f64> {
    let mut orthogonal = || Mat::from_fn(n, n, |_, _| rng.normal()).qr().compute_Q();
    let (left, right) = (orthogonal(), orthogonal());
    let graded = |last: f64| Mat::from_fn(n, n, |i, j| f64::from(i == j) * last.powf(i as f64 / n as f64));
    let order = rng.permutation(n);
    match kind % 4 {
        0 => left * graded(0.1) * right,
        1 => left * graded(1.0 / condition) * right,
        2 => Mat::from_fn(n, n, |i, j| if order[i] == j { 1.0 } else { 1e-9 * rng.normal() }),
        _ => left * graded(1e-12),
    }
}

fn check_lapack_residual<T: Float>(epsilon: f64) {
    let norm = |m: &Mat<f64>| m.col_iter().map(|column| column.norm_l1()).fold(0.0, f64::max);
    let mut rng = Rng::new(0);
    for n in SIZES.into_iter().chain([128, 257]) {
        let matrices: Vec<_> =
            (0..if n < 128 { 19 } else { 4 }).map(|kind| awkward_matrix(kind, n, 1e-3 / epsilon, &mut rng)).collect();
        let flat: Vec<T> = matrices.iter().flat_map(|m| (0..n * n).map(|at| T::of(m[(at / n, at % n)]))).collect();
        for isa in Isa::available() {
            let mut inverses = flat.clone();
            Batch::new(&flat, n).unwrap().with_isa(isa).inverse(&mut inverses).unwrap();
            for (a, x) in flat.chunks(n * n).zip(inverses.chunks(n * n)) {
                let [a, x] = [a, x].map(|values| Mat::from_fn(n, n, |i, j| values[i * n + j].into()));
                let residual = Mat::<f64>::identity(n, n) - &x * &a;
                let ratio = norm(&residual) / (n as f64 * norm(&a) * norm(&x) * epsilon);
                assert!(residual.is_all_finite() && ratio < 30.0, "n = {n}, {isa:?}: {ratio}");
            }
        }
    }
}

#[test]
fn inverses_pass_the_lapack_test() {
    check_lapack_residual::<f32>(f64::from(f32::EPSILON) / 2.0);
    check_lapack_residual::<f64>(f64::EPSILON / 2.0);
}

/// A graph function and its gradient on the reference back end, which finite differences check in turn.
fn expected(
    function: for<'g> fn(Tensor<'g>) -> Tensor<'g>,
    matrices: &[f64],
    upstream: &[f64],
    n: usize,
) -> [Vec<f64>; 2] {
    let (graph, shape) = (Graph::new(), [matrices.len() / (n * n), n, n]);
    let a = graph.variable_from("a", shape, matrices.to_vec());
    let weight =
        if upstream.is_empty() { graph.number(1.0) } else { graph.variable_from("upstream", shape, upstream.to_vec()) };
    graph.output("value", function(a));
    graph.output("gradient", vjp(&[(function(a), weight)], &[a])[0]);
    let mut reference = Reference::new(&graph.finish().unwrap());
    reference.run(1).unwrap();
    [read(&reference, "value"), read(&reference, "gradient")]
}

fn check_routines<T: Float>(tolerance: f64) {
    let mut rng = Rng::new(1);
    for n in SIZES {
        let count = if n < 40 { 19 } else { 2 };
        let entry = |at: usize| {
            (0.2 * rng.normal() / (n as f64).sqrt() + 1.5 * f64::from((at % (n * n)).is_multiple_of(n + 1))) as f32
        };
        let a = wide(&(0..count * n * n).map(entry).collect::<Vec<_>>());
        let upstream = wide(&a.iter().map(|_| rng.normal() as f32).collect::<Vec<_>>());
        let wanted = [
            ("inverse", expected(|a| a.inverse(), &a, &upstream, n)),
            ("causal graph", expected(causal_graph, &a, &upstream, n)),
            ("log det", expected(|a| a.log_det(), &a, &[], n)),
            ("polynomial", expected(polynomial_acyclicity, &a, &[], n)),
            ("log det cycles", expected(|a| log_det_acyclicity(a, 6.0), &a, &[], n)),
        ];
        let (a, upstream) = (narrow::<T>(&a), narrow::<T>(&upstream));
        for (isa, (name, [value, gradient])) in
            Isa::available().into_iter().flat_map(|isa| wanted.iter().map(move |case| (isa, case)))
        {
            let (batch, mut found, mut slopes) =
                (Batch::new(&a, n).unwrap().with_isa(isa), narrow::<T>(value), a.clone());
            found.fill(T::of(f64::NAN));
            match *name {
                "inverse" => batch
                    .inverse(&mut found)
                    .and_then(|()| Batch::new(&found, n)?.with_isa(isa).inverse_gradient(&upstream, &mut slopes)),
                // A single variable has no graph: both sides are rounding noise.
                "causal graph" if n == 1 => continue,
                "causal graph" => {
                    batch.causal_graph(&mut found).and_then(|()| batch.causal_graph_gradient(&upstream, &mut slopes))
                }
                "log det" => batch.log_det(&mut found, Some(&mut slopes)),
                "polynomial" => batch.acyclicity(Acyclicity::Polynomial, &mut found, Some(&mut slopes)),
                _ => batch.acyclicity(Acyclicity::LogDet { s: 6.0 }, &mut found, Some(&mut slopes)),
            }
            .unwrap();
            assert_close(&wide(&found), value, tolerance, &format!("{name} at {n}, {isa:?}"));
            assert_close(&wide(&slopes), gradient, tolerance, &format!("gradient of {name} at {n}, {isa:?}"));
        }
    }
}

#[test]
fn every_routine_and_gradient_matches_the_reference() {
    check_routines::<f32>(1e-5);
    check_routines::<f64>(1e-12);
}

#[test]
fn the_causal_graph_of_a_linear_model_is_its_weights() {
    // x1 = 2 x0 + 3 s1 and x2 = -x1 + s2, with x0 = s0.
    let mixing = [1.0, 0.0, 0.0, 2.0, 3.0, 0.0, -2.0, -3.0, 1.0];
    let mut graph = [0.0; 9];
    Batch::new(&mixing, 3).unwrap().causal_graph(&mut graph).unwrap();
    assert_close(&graph, &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, -1.0, 0.0], 1e-14, "graph");
}

#[test]
fn acyclicity_is_zero_without_a_cycle_and_reports_its_domain() {
    let (chain, cycle, strong_cycles) = ([0.0, 0.0, 5.0, 0.0], [0.0, 0.5, 1.0, 0.0], [2.0, 0.0, 0.0, 2.0]);
    let (matrices, mut values) = ([chain, cycle, strong_cycles].concat(), [0.0f64; 3]);
    let batch = Batch::new(&matrices, 2).unwrap();
    batch.acyclicity(Acyclicity::Polynomial, &mut values, None).unwrap();
    assert_eq!(values, [0.0, 0.125, 16.0]);
    // The last has a positive determinant, but lies beyond the domain all the same.
    let outcome = batch.acyclicity(Acyclicity::LogDet { s: 1.0 }, &mut values, None);
    assert!(matches!(outcome, Err(Error::OutOfDomain(which)) if which == [2]));
    assert_relative_eq!(values[..2], [0.0, -(0.75f64.ln())][..], epsilon = 1e-14);
}

#[test]
fn singular_matrices_are_listed_and_leave_the_others_alone() {
    let mut rng = Rng::new(2);
    for n in SIZES.into_iter().filter(|&n| n > 2) {
        let mut matrices: Vec<Vec<f32>> = (0..21)
            .map(|_| (0..n * n).map(|at| rng.normal() as f32 + if at % (n + 1) == 0 { 30.0 } else { 0.0 }).collect())
            .collect();
        matrices[0].fill(0.0);
        matrices[7][n] = f32::NAN;
        for column in 0..n {
            matrices[18][2 * n + column] = 0.3 * matrices[18][column] + 0.7 * matrices[18][n + column];
        }
        let flat = matrices.concat();
        for isa in Isa::available() {
            let (batch, mut out, mut values) = (Batch::new(&flat, n).unwrap().with_isa(isa), flat.clone(), [0.0; 21]);
            for outcome in [batch.log_det(&mut values, None), batch.causal_graph(&mut out), batch.inverse(&mut out)] {
                assert!(
                    matches!(&outcome, Err(Error::Singular(which)) if *which == [0, 7, 18]),
                    "n = {n}, {isa:?}: {outcome:?}"
                );
            }
            assert_eq!(out.iter().filter(|value| value.is_nan()).count(), 3 * n * n);
        }
    }
}

#[test]
fn wrong_lengths_are_refused() {
    assert!(Batch::new(&[1.0; 5], 2).is_err() && Batch::new(&[1.0; 4], 0).is_err());
    assert!(matches!(Batch::new(&[1.0, 0.0, 0.0, 1.0], 2).unwrap().inverse(&mut [0.0; 3]), Err(Error::Input(_))));
    assert!(Batch::<f32>::new(&[], 2).unwrap().inverse(&mut []).is_ok());
}
