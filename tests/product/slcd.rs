use approx::assert_relative_eq;
use faer::{Mat, MatRef};
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::data::{Moments, Series};
use hindcause::eval::{TwoLayers, World, score_classes, score_graph};
use hindcause::slcd::smoothed::{Constraint, Objective, Smoothing, Terms};
use hindcause::slcd::{Slcd, Solution, Solver, Verdict};
use std::collections::BTreeSet;

const SOLVERS: [Solver; 2] = [Solver::Exchange, Solver::SmoothedRank];

fn solve(data: &Series, solver: Solver) -> Solution {
    Slcd { solver, ..Slcd::default() }.solve(&Moments::of(data).unwrap(), Progress::SILENT).unwrap()
}

fn table(rows: usize, mut row: impl FnMut(usize) -> Vec<f64>) -> Series {
    let values = Vec::from_iter((0..rows).flat_map(&mut row));
    Series::new((0..values.len() / rows).map(|column| format!("x{}", column + 1)).collect(), values).unwrap()
}

#[test]
fn both_solvers_recover_the_papers_data_sets_exactly() {
    for (number, solver, seed) in (1..=5).flat_map(|number| SOLVERS.map(|solver| (number, solver, number as u64))) {
        let truth = TwoLayers::paper(number, 1000, seed).unwrap();
        let solution = solve(&truth.data, solver);
        assert_eq!(
            (solution.verdict, score_classes(&solution.graph, &truth.graph).f1),
            (Verdict::Exact, 1.0),
            "{number}, {solver:?}"
        );
        let (mut classes, matrix) = (solution.classes.clone(), solution.matrix.unwrap());
        classes.iter_mut().for_each(|class| class.sort());
        assert_eq!(classes, [vec![vec![0, 1, 2]], vec![vec![0, 2]], vec![vec![1, 3]], vec![], vec![]][number - 1]);
        assert_eq!(solution.graph.edges.iter().filter(|edge| !edge.oriented).count(), [2, 1, 1, 0, 0][number - 1]);
        assert!(matrix.errors(&Moments::of(&truth.data).unwrap()).unwrap().reconstruction < 1e-12);
        assert!(number < 4 || matrix.error_from(&truth.matrix).unwrap() < 1e-12);
    }
}

/// Three columns, each an AR(1) process with a `drift`, seen through white `noise`. `mix` makes the row of them.
fn persistent([memory, drift, noise]: [f64; 3], seed: u64, mix: impl Fn([f64; 3], &mut Rng) -> Vec<f64>) -> Solution {
    let (rng, mut states) = (&mut Rng::new(seed), [0.0; 3]);
    let data = table(500, |_| {
        states = states.map(|state| memory * state + drift + rng.normal());
        mix(states.map(|state| state + noise * rng.normal()), rng)
    });
    solve(&data, Solver::Exchange)
}

#[test]
fn persistent_columns_need_evidence_in_effective_rows() {
    for process in [[1.0, 0.0, 0.0], [1.0, 0.3, 0.0], [1.0, 0.0, 5.0], [0.95, 0.0, 0.0]] {
        let solutions = Vec::from_iter((0..20).map(|seed| persistent(process, seed, |own, _| own.into())));
        let claims = solutions.iter().filter(|solution| solution.verdict != Verdict::Empty).count();
        assert!(claims <= 1 && solutions[0].warnings[0].code == "persistent-columns", "{process:?}: {claims}");
    }
}

#[test]
fn true_edges_among_persistent_columns_are_found() {
    for process in [[1.0, 0.0, 0.0], [0.9, 0.0, 0.0]] {
        let is_found = |&seed: &u64| {
            let solution = persistent(process, seed, |[a, b, c], rng| vec![a, b, c, a - b + rng.normal()]);
            let edges = BTreeSet::from_iter(solution.graph.edges.iter().map(|edge| (edge.cause, edge.effect)));
            edges == [(0, 3), (1, 3)].into()
        };
        let found = (0..20).filter(is_found).count();
        assert!(found >= 18, "{process:?}: {found}");
    }
}

#[test]
fn walks_whose_steps_are_correlated_are_no_roots() {
    let mix = |[a, b, _]: [f64; 3], rng: &mut Rng| vec![a, a + 1.5 * b, 2.0 * a + 1.5 * b + rng.normal()];
    let misfits = (0..20).filter(|&seed| persistent([1.0, 0.0, 0.0], seed, mix).verdict == Verdict::Misfit).count();
    assert!(misfits >= 15, "{misfits}");
}

#[test]
fn sorting_independent_rows_costs_no_edge() {
    let truth = TwoLayers::random(12, 300, 0.5, 1).unwrap();
    let mut order = Vec::from_iter(0..300);
    let root = truth.graph.edges[0].cause;
    order.sort_by(|&a, &b| truth.data.row(a)[root].total_cmp(&truth.data.row(b)[root]));
    let sorted = solve(&table(300, |row| truth.data.row(order[row]).to_vec()), Solver::Exchange);
    assert_eq!(score_graph(&sorted.graph, &solve(&truth.data, Solver::Exchange).graph).f1, 1.0);
}

#[test]
fn verdicts_tell_the_kinds_of_noise_apart() {
    let (clean, noisy, rng) =
        (TwoLayers::random(40, 1000, 0.0, 1).unwrap(), TwoLayers::random(40, 1000, 0.3, 1).unwrap(), &mut Rng::new(0));
    let blurred = table(1000, |row| clean.data.row(row).iter().map(|value| value + 0.2 * rng.normal()).collect());
    for solver in SOLVERS {
        for (data, verdict) in
            [(&clean.data, Verdict::Exact), (&noisy.data, Verdict::Noisy), (&blurred, Verdict::MeasurementNoise)]
        {
            let solution = solve(data, solver);
            assert_eq!((solution.verdict, score_graph(&solution.graph, &clean.graph).f1), (verdict, 1.0), "{solver:?}");
        }
        let deep = solve(
            &World { observed: 20, latent: 0, edges_per_node: 2.0, ..World::default() }.simulate(2).unwrap().data,
            solver,
        );
        assert!(
            deep.verdict == Verdict::Misfit
                && deep.graph.edges.is_empty()
                && deep.matrix.is_none()
                && !deep.at_fault.is_empty()
        );
    }
}

#[test]
fn a_few_roots_with_very_many_children_are_found() {
    let rng = &mut Rng::new(8);
    let weights =
        Vec::from_iter((0..300).map(|_| [(); 6].map(|()| rng.uniform(0.5, 2.0) * [1.0, -1.0, 0.0][rng.below(3)])));
    let weights =
        Vec::from_iter(weights.into_iter().filter(|row| row.iter().filter(|&&weight| weight != 0.0).count() > 1));
    let data = table(1000, |_| {
        let roots = [(); 6].map(|()| rng.normal());
        weights.iter().map(|row| row.iter().zip(roots).map(|(weight, root)| weight * root).sum()).chain(roots).collect()
    });
    assert_eq!(solve(&data, Solver::Exchange).roots, Vec::from_iter(weights.len()..weights.len() + 6));
}

#[test]
fn fewer_rows_than_columns_is_normal() {
    let truth = TwoLayers::random(200, 50, 0.1, 3).unwrap();
    assert!(score_graph(&solve(&truth.data, Solver::Exchange).graph, &truth.graph).f1 > 0.97);
}

#[test]
fn independent_noise_gives_no_edge() {
    for solver in SOLVERS {
        let is_empty = |&seed: &u64| {
            let rng = &mut Rng::new(seed);
            solve(&table(50, |_| (0..50).map(|_| rng.normal()).collect()), solver).verdict == Verdict::Empty
        };
        let empty = (0..100).filter(is_empty).count();
        assert!(empty >= 95, "{solver:?}: {empty}");
    }
}

#[test]
fn identities_are_listed_when_the_model_does_not_fit() {
    let rng = &mut Rng::new(4);
    for rows in [22, 700] {
        let data = table(rows, |row| {
            let [a, b, c, d] = [(); 4].map(|()| 10.0 * row as f64 / rows as f64 + rng.normal());
            vec![a, b, 7.0, c, a + b + c + 5.0, d]
        });
        let solution = solve(&data, Solver::Exchange);
        assert_eq!(
            (solution.verdict, solution.identities.len(), solution.warnings[0].code),
            (Verdict::Misfit, 1, "constant-columns")
        );
        let mut terms = solution.identities[0].terms.clone();
        terms.sort_by_key(|term| term.0);
        assert_eq!(
            (solution.identities[0].column, Vec::from_iter(terms.iter().map(|term| term.0))),
            (4, vec![0, 1, 3])
        );
        terms.iter().for_each(|term| assert_relative_eq!(term.1, 1.0, epsilon = 1e-8));
    }
}

#[test]
fn a_covariance_matrix_will_do_and_the_errors_are_the_papers() {
    let names = || ["a", "b", "sum"].map(String::from).to_vec();
    // The roots have variances 1 and 4, and the sum has noise of variance 1/2.
    let moments = Moments::from_covariance(names(), &[1.0, 0.0, 1.0, 0.0, 4.0, 4.0, 1.0, 4.0, 5.5], 1000).unwrap();
    let solution = Slcd::default().solve(&moments, Progress::SILENT).unwrap();
    assert_eq!((solution.verdict, &solution.roots[..]), (Verdict::Noisy, &[0, 1][..]));
    let errors = solution.matrix.unwrap().errors(&moments).unwrap();
    assert_relative_eq!(errors.reconstruction, 0.5 * 0.999 / 3.0, epsilon = 1e-12);
    assert_relative_eq!(errors.covariance, 0.5 / 9.0, epsilon = 1e-12);
    assert!(
        Moments::from_covariance(names(), &[1.0, 2.0, 0.0, 2.0, 1.0, 0.0, 0.0, 0.0, 1.0], 1000)
            .unwrap_err()
            .to_string()
            .contains("\"b\" and \"a\"")
    );
}

#[test]
fn tau_limits_the_parents_and_threads_change_nothing() {
    let moments = Moments::of(&TwoLayers::random(20, 300, 0.2, 5).unwrap().data).unwrap();
    let limited = Slcd { tau: Some(2), ..Slcd::default() }.solve(&moments, Progress::SILENT).unwrap();
    assert!((0..20).all(|column| limited.graph.edges.iter().filter(|edge| edge.effect == column).count() <= 2));
    for solver in [Solver::Exchange, Solver::SmoothedRank, Solver::Published] {
        let settings = Slcd { solver, ..Slcd::default() };
        let [one, three] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| settings.solve(&moments, Progress::SILENT).unwrap())
        });
        assert!(one == three);
    }
}

#[test]
fn algorithm_1_meets_its_tolerances_before_rows_are_cut() {
    let moments = Moments::of(&TwoLayers::paper(2, 1000, 0).unwrap().data).unwrap();
    let smoothing =
        Smoothing { reconstruction_tolerance: Some(0.002), covariance_tolerance: Some(0.02), ..Default::default() };
    let descent = |tau| {
        Slcd { solver: Solver::Published, tau: Some(tau), smoothing: smoothing.clone(), seed: 0 }
            .solve(&moments, Progress::SILENT)
            .unwrap()
            .descent
            .unwrap()
    };
    let [reconstruction, covariance] = descent(4).evaluation.residuals;
    assert!(reconstruction <= 0.00202 && covariance <= 0.0202, "{reconstruction}, {covariance}");
    assert!(descent(2).matrix.rows.iter().all(|row| row.len() <= 2));
}

#[test]
fn the_gradient_matches_the_svd_and_finite_differences() {
    let rng = &mut Rng::new(6);
    for n in [8, 67] {
        let moments = Moments::of(&TwoLayers::random(n, 100, 0.2, 0).unwrap().data).unwrap();
        let mut objective = Objective::for_moments(&moments);
        let [u, v] = [(); 2].map(|()| Mat::from_fn(n, n, |_, _| rng.normal()).qr().compute_Q());
        let spectra: [fn(usize) -> f64; 4] =
            [|i| 0.03 * (i + 1) as f64, |i| [0.4, 0.4, 0.0, 0.0, 2.5][i % 5], |_| 0.0, |_| 0.3];
        for singular in spectra {
            let with = |value: &dyn Fn(f64) -> f64| {
                &u * Mat::from_fn(n, n, |i, j| f64::from(i == j) * value(singular(i))) * v.transpose()
            };
            let (d, mut gradient) = (
                Vec::from_iter(with(&|s| s).col_iter().flat_map(|column| column.iter().copied().collect::<Vec<_>>())),
                vec![0.0; n * n],
            );
            let rank_only = Terms { sigma: 0.3, lambda: 0.0, beta: 0.0, constraints: Default::default() };
            let rank = objective.evaluate(&rank_only, &d, &mut gradient).total;
            assert_relative_eq!(
                rank,
                (0..n).map(|i| 1.0 - (-singular(i).powi(2) / 0.09).exp()).sum::<f64>(),
                epsilon = 1e-8
            );
            assert!(
                (MatRef::from_column_major_slice(&gradient, n, n) - with(&|s| 2.0 * s / 0.09 * (-s * s / 0.09).exp()))
                    .norm_l2()
                    < 1e-8
            );

            let constraints = [
                Constraint { multiplier: 1.5, ..Default::default() },
                Constraint { multiplier: 0.5, stiffness: 0.01, tolerance: 0.1 },
            ];
            let (terms, direction) = (
                Terms { lambda: 2.0, beta: 0.7, constraints, ..rank_only },
                Vec::from_iter((0..n * n).map(|_| rng.normal())),
            );
            let mut at = |distance: f64| {
                objective
                    .evaluate(
                        &terms,
                        &Vec::from_iter(d.iter().zip(&direction).map(|(d, step)| d + distance * step)),
                        &mut gradient,
                    )
                    .total
            };
            let difference = (at(1e-6) - at(-1e-6)) / 2e-6;
            at(0.0);
            assert_relative_eq!(
                gradient.iter().zip(&direction).map(|(a, b)| a * b).sum::<f64>(),
                difference,
                max_relative = 1e-5,
                epsilon = 1e-4
            );
        }
    }
}
