//! The simulator, the scores, and the command that reruns the CaDRe paper's experiments.

#[path = "product/shell.rs"]
mod shell;

use approx::assert_abs_diff_eq;
use faer::Mat;
use faer::linalg::solvers::SolveLstsq;
use hindcause::data::Series;
use hindcause::eval::{self, Noise, Regime, Truth, Violation, World};
use serde_json::json;
use shell::{Shell, json};
use std::collections::BTreeMap;

fn column(series: &Series, variable: usize) -> Vec<f64> {
    series.column(variable).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn sd(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2))).sqrt()
}

fn standardised(values: &[f64]) -> Vec<f64> {
    let (centre, sd) = (mean(values.iter().copied()), sd(values));
    values.iter().map(|value| (value - centre) / sd).collect()
}

fn moment(values: &[f64], power: i32) -> f64 {
    mean(standardised(values).iter().map(|value| value.powi(power)))
}

/// The slopes of a least-squares fit with a constant, and the deviation of what it leaves.
fn regress(target: &[f64], features: &[Vec<f64>]) -> (Vec<f64>, f64) {
    let design = Mat::from_fn(target.len(), features.len() + 1, |t, k| features.get(k).map_or(1.0, |column| column[t]));
    let target = Mat::from_fn(target.len(), 1, |t, _| target[t]);
    let weights = design.qr().solve_lstsq(&target);
    (weights.col_as_slice(0)[..features.len()].to_vec(), sd((target - design * &weights).col_as_slice(0)))
}

/// Two variables and one edge: its cause, its effect less the noise term, and its weight.
fn single_edge(world: World) -> (Vec<f64>, Vec<f64>, f64, Truth) {
    let truth = World { observed: 2, steps: 4000, ..world }.simulate(1).unwrap();
    let edge = truth.graph.edges[0];
    let effect = truth.data.column(edge.effect).zip(truth.sources.column(edge.effect)).map(|(x, s)| x - s);
    (column(&truth.data, edge.cause), effect.collect(), edge.weight, truth)
}

/// With one driver, its part of any variable is a combination of these two.
fn driver_parts(truth: &Truth) -> [Vec<f64>; 2] {
    [column(&truth.drivers, 0), truth.drivers.column(0).map(f64::abs).collect()]
}

#[test]
fn the_default_worlds_are_stable_across_versions() {
    let last = |world: World| world.simulate(0).unwrap().data.row(9999)[0];
    assert_abs_diff_eq!(last(World::default()), 0.20834181903171328, epsilon = 1e-9);
    assert_abs_diff_eq!(
        last(World { observed: 24, grid_width: Some(6), ..World::default() }),
        7.324673175578591,
        epsilon = 1e-9
    );
}

#[test]
fn the_true_weight_is_the_mean_slope_in_the_units_of_the_data() {
    let alone = || World { latent: 0, ..World::default() };
    let (cause, effect, weight, _) = single_edge(World { drift: 0.5, ..alone() });
    let centre = mean(cause.iter().copied());
    let swing = cause.iter().enumerate().map(|(t, x)| (x - centre) * (std::f64::consts::TAU * t as f64 / 4000.0).cos());
    let (slopes, _) = regress(&effect, &[cause.clone(), swing.collect()]);
    assert_abs_diff_eq!(slopes[0] / weight, 1.0, epsilon = 1e-9);
    assert_abs_diff_eq!(slopes[1] / weight, 0.5, epsilon = 1e-9);

    let (cause, effect, weight, _) = single_edge(World { nonlinear: true, ..alone() });
    let bent = Vec::from_iter(standardised(&cause).iter().map(|x| (1.5 * x).tanh()));
    let (slopes, left) = regress(&effect, &[cause.clone(), bent.clone()]);
    let slope = slopes[0] + slopes[1] * mean(bent.iter().map(|y| 1.5 * (1.0 - y * y))) / sd(&cause);
    assert!(left < 1e-9 * sd(&effect) && slopes[0] / weight < 0.5);
    assert_abs_diff_eq!(slope / weight, 1.0, epsilon = 1e-9);

    let (cause, effect, weight, truth) = single_edge(World { latent: 1, weight_modulation: 0.8, ..World::default() });
    let (level, centre) = (Vec::from_iter(truth.drivers.column(0).map(f64::tanh)), mean(cause.iter().copied()));
    let varying = cause.iter().zip(&level).map(|(x, level)| (x - centre) * level).collect();
    let (slopes, _) = regress(&effect, &[[cause, varying], driver_parts(&truth)].concat());
    assert_abs_diff_eq!((slopes[1] / slopes[0]).abs(), 0.8, epsilon = 1e-9);
    assert_abs_diff_eq!((slopes[0] + slopes[1] * mean(level)) / weight, 1.0, epsilon = 1e-9);
}

#[test]
fn each_variable_feels_the_drivers_after_a_delay_of_its_own() {
    let world = World { observed: 12, latent: 1, steps: 500, edges_per_node: 0.0, delay: 2, ..World::default() };
    let truth = world.simulate(0).unwrap();
    let delay = |i: usize| {
        let driven = Vec::from_iter(truth.data.column(i).zip(truth.sources.column(i)).map(|(x, s)| x - s).skip(3));
        let left = |delay: usize| regress(&driven, &driver_parts(&truth).map(|part| part[3 - delay..].to_vec())).1;
        (0..=3).find(|&delay| left(delay) < 1e-9 * sd(&driven)).unwrap()
    };
    assert_eq!(std::collections::BTreeSet::from_iter((0..12).map(delay)), [0, 1, 2].into());
}

#[test]
fn the_appendix_mixes_each_variable_with_its_own_noise_and_past() {
    let world = World { observed: 1, latent: 0, steps: 20_000, ..World::appendix() };
    let truth = world.simulate(0).unwrap();
    let (x, s) = (column(&truth.data, 0), column(&truth.sources, 0));
    // Without drivers, two leaky layers and the added noise leave slopes of 2 and 1.25.
    let (slopes, left) = regress(&x, &[s.clone(), s.iter().map(|s| s.max(0.0)).collect()]);
    assert!(left < 1e-9 * sd(&x) && (slopes[0] - 1.25).abs() < 1e-9 && (slopes[1] - 0.75).abs() < 1e-9);
    let own = truth.graph.edges[0];
    assert_eq!((truth.graph.edges.len(), own.lag), (1, 1));
    assert_abs_diff_eq!(regress(&x[1..], &[x[..x.len() - 1].to_vec()]).0[0], own.weight, epsilon = 0.03);
}

#[test]
fn the_drivers_follow_their_stated_graph() {
    for (regime, same_step, lagged) in [(Regime::Independent, 0, 2), (Regime::Sparse, 1, 2), (Regime::Dense, 3, 6)] {
        let truth = World { regime, latent_order: 2, steps: 30_000, ..World::appendix() }.simulate(3).unwrap();
        let at = |lag| truth.latent_graph.cross_edges().filter(|edge| edge.lag == lag).count();
        assert_eq!([at(0), at(1), at(2)], [same_step, 0, lagged]);
        let past = |k, lag: usize| column(&truth.drivers, k)[2 - lag..30_000 - lag].to_vec();
        for effect in 0..3 {
            let causes = Vec::from_iter((0..9).map(|at| (at % 3, at / 3)).filter(|&(k, lag)| lag > 0 || k < effect));
            let (slopes, _) = regress(&past(effect, 0), &Vec::from_iter(causes.iter().map(|&(k, lag)| past(k, lag))));
            for (&(cause, lag), slope) in causes.iter().zip(slopes) {
                let mut edges = truth.latent_graph.edges.iter();
                match edges.find(|edge| (edge.cause, edge.effect, edge.lag) == (cause, effect, lag)) {
                    Some(edge) => assert!((0.45..1.1).contains(&(slope / edge.weight)), "{edge:?}: {slope}"),
                    None => assert!(slope.abs() < 0.04, "{regime:?}, {cause} to {effect} at {lag}: {slope}"),
                }
            }
        }
    }
}

#[test]
fn noise_has_its_shape_and_gaps_their_share() {
    let shapes = [
        (Noise::Gaussian, 0.0, 2.9..3.1),
        (Noise::Uniform, 0.0, 1.75..1.85),
        (Noise::Laplace, 0.0, 5.6..6.4),
        (Noise::Student, 0.0, 6.4..15.0),
        (Noise::Skewed, 2.0, 8.0..10.0),
    ];
    for (noise, skewness, kurtosis) in shapes {
        let world = World { observed: 1, latent: 0, steps: 200_000, noise, missing: 0.2, ..World::default() };
        let truth = world.simulate(0).unwrap();
        let s = column(&truth.sources, 0);
        assert!((moment(&s, 3) - skewness).abs() < 0.15 && kurtosis.contains(&moment(&s, 4)), "{noise:?}");
        assert_abs_diff_eq!(mean(truth.data.column(0).map(|x| f64::from(x.is_nan()))), 0.2, epsilon = 0.005);
    }
}

#[test]
fn violations_break_what_they_say() {
    let broken = |violation| World { violation: Some(violation), ..World::default() };
    let truth = broken(Violation::A2).simulate(0).unwrap();
    let steps = Vec::from_iter(column(&truth.drivers, 0).windows(2).map(|pair| pair[1] - pair[0]));
    assert_abs_diff_eq!(moment(&steps, 4), 1.8, epsilon = 0.05);
    assert!(truth.latent_graph.edges.iter().all(|edge| edge.cause == edge.effect && edge.weight == 1.0));

    let (cause, effect, weight, truth) = single_edge(World { latent: 2, ..broken(Violation::A3) });
    let (slopes, left) = regress(&effect, &[cause, column(&truth.drivers, 0), column(&truth.drivers, 1)]);
    assert!(left < 1e-9 * sd(&effect) && (slopes[0] / weight - 1.0).abs() < 1e-9);

    let truth = World { latent: 1, ..broken(Violation::A5) }.simulate(0).unwrap();
    let (s, z) = (standardised(&column(&truth.sources, 0)), column(&truth.drivers, 0));
    let slope = regress(&s, std::slice::from_ref(&z)).0[0];
    assert_abs_diff_eq!(slope.abs(), 0.5f64.sqrt(), epsilon = 0.02);
    assert_abs_diff_eq!(moment(&Vec::from_iter(s.iter().zip(z).map(|(s, z)| s - slope * z)), 4), 3.0, epsilon = 0.15);
}

#[test]
fn extreme_worlds_stay_finite_and_their_drivers_stay_random() {
    for base in [World::default(), World::appendix()] {
        for (regime, latent_order) in
            [(Regime::Independent, 1), (Regime::Sparse, 12), (Regime::Dense, 1), (Regime::Dense, 3)]
        {
            let amounts =
                World { modulation: 20.0, drift: 20.0, weight_modulation: 20.0, edges_per_node: 20.0, ..base.clone() };
            let world = World { latent: 40, steps: 500, regime, latent_order, nonlinear: true, delay: 100, ..amounts };
            let Truth { data, drivers, sources, graph, .. } = world.simulate(0).unwrap();
            assert!((0..500).flat_map(|t| data.row(t).iter().chain(sources.row(t))).all(|value| value.is_finite()));
            assert!(graph.is_acyclic() && graph.edges.iter().all(|edge| edge.weight.is_finite()));
            for z in (0..40).map(|k| column(&drivers, k)) {
                assert!(regress(&z[1..], &[z[..499].to_vec()]).1 > 0.05, "{world:?}");
            }
        }
    }
}

#[test]
fn simulate_takes_every_option_and_refuses_bad_values() {
    let shell = Shell::new();
    shell.succeeds(
        "simulate --out w --steps 100 --generator appendix --regime dense --latent-order 2 --noise skewed --nonlinear \
         --weight-modulation 0.3 --delay 2 --missing 0.1",
    );
    let options =
        World { regime: Regime::Dense, latent_order: 2, noise: Noise::Skewed, nonlinear: true, ..World::appendix() };
    let world = World { steps: 100, weight_modulation: 0.3, delay: 2, missing: 0.1, ..options };
    assert_eq!(json(&shell.read("w/summary.json"))["settings"]["world"], json!(world));
    for (options, cause) in [
        ("--drift NaN", "the drift must be from 0 to 20"),
        ("--missing 1", "below 1"),
        ("--latent-order 0", "from 1 to 12"),
        ("--delay 101", "at most 100"),
        ("--latents 0 --delay 1", "need drivers"),
        ("--violation a2 --regime dense", "random walks"),
        ("--violation a3 --observed 2", "as many variables"),
        ("--violation a5 --generator appendix", "main generator"),
    ] {
        shell.refuses(&format!("simulate --out bad {options}"), cause);
    }
    assert_eq!(shell.run("simulate --out bad --table 1 --drift 1").status.code(), Some(2));
    shell.succeeds("simulate --out table --table 1");
}

fn waves(names: &[&str], row: impl Fn(usize, [f64; 3]) -> Vec<f64>) -> Series {
    let at = |t: f64| [(0.37 * t).sin(), (0.113 * t).cos(), (1.3 * t + 1.0).sin()];
    let values = (0..3000).flat_map(|t| row(t, at(t as f64)));
    Series::new(names.iter().map(|&name| name.into()).collect(), values.collect()).unwrap()
}

/// The figures are from SciPy's `spearmanr`, `pearsonr` and `linear_sum_assignment`, and scikit-learn's `KernelRidge`.
#[test]
fn metrics_match_scipy_and_scikit_learn() {
    let truth = waves(&["a", "b"], |_, [a, b, _]| vec![a, b]);
    let found = waves(&["p", "q", "r"], |_, [a, b, c]| vec![0.5 * a - b, a.powi(3) + 0.3 * c, (2.0 * c * b).round()]);
    assert_abs_diff_eq!(eval::match_drivers(&found, &truth).unwrap().mcc, 0.601269367993, epsilon = 1e-9);
    assert_abs_diff_eq!(eval::match_known(&found, &truth).unwrap().smcc, 0.890381354532, epsilon = 1e-9);
    assert_abs_diff_eq!(eval::kernel_r2(&found, &truth).unwrap().unwrap(), 0.944919211866, epsilon = 1e-9);

    let sources =
        waves(&["b", "a"], |t, [a, b, c]| vec![0.5 * a - b, if t % 7 == 0 { f64::NAN } else { a.powi(3) + 0.3 * c }]);
    let all = waves(&["a", "b", "c"], |_, row| row.into());
    assert_abs_diff_eq!(eval::source_mcc(&sources, &all).unwrap(), 0.601374232626, epsilon = 1e-9);

    let rotated = waves(&["p", "q"], |_, [a, b, _]| vec![(a + b).exp(), a - b]);
    assert!(eval::kernel_r2(&rotated, &truth).unwrap().unwrap() > 0.98);
    for blind in [waves(&["c"], |_, row| vec![row[2]]), Series::without_variables(3000)] {
        assert_abs_diff_eq!(eval::kernel_r2(&blind, &truth).unwrap().unwrap(), 0.0, epsilon = 0.02);
    }
}

#[test]
fn score_reports_each_graph_apart() {
    let shell = Shell::new();
    shell.succeeds("simulate --out . --observed 5 --steps 200");
    // The estimate is the truth, with two drivers' names swapped, one edge missed and errors among the drivers.
    shell.write("latents.csv", &shell.read("true_latents.csv").replacen("z0,z1", "z1,z0", 1));
    shell.write("sources.csv", &shell.read("true_sources.csv"));
    shell.write("edges.csv", &Vec::from_iter(shell.read("true_edges.csv").lines().take(5)).join("\n"));
    shell.write("latent_edges.csv", "cause,effect,lag\nz1,z0,0\nz1,z2,0\nz0,z1,1\nz2,z2,1\n");
    let scores = json(&shell.succeeds("score . --truth ."));
    assert_eq!(
        scores["normalised_shd"],
        json!({ "graph": 0.1, "latent_graph": 2.0 / 9.0, "latent_same_step": 1.0 / 3.0, "latent_lagged": 1.0 / 6.0 })
    );
    let shares =
        |graph: &str| [&scores[graph]["precision"], &scores[graph]["recall"]].map(|share| share.as_f64().unwrap());
    assert_eq!(["graph", "latent_same_step", "latent_lagged"].map(shares), [[1.0, 0.8], [0.5, 1.0], [1.0, 0.5]]);
    assert_eq!([&scores["drivers"]["mcc"], &scores["drivers"]["smcc"], &scores["sources"]["mcc"]], [1.0; 3]);
    assert!(scores["drivers"]["kernel_r2"].as_f64().unwrap() > 0.9);
}

#[test]
fn known_series_are_matched_by_time_or_else_by_position() {
    let shell = Shell::new();
    shell.write("latents.csv", "time,z0,z1\n2020-01,9,1\n2020-02,1,1\n2020-03,3,0\n2020-04,2,1\n2020-05,7,0\n");
    shell.write("dated.csv", "date,nino\n2020-06,5\n2020-05,\n2020-04,-4\n2020-03,-6\n2020-02,-2\n");
    shell.write("plain.csv", "a,b,c\n9,2,5\n1,2,5\n3,0,4\n2,2,9\n7,0,7\n");
    let known = |file: &str| json(&shell.succeeds(&format!("score . --known {file}")))["known"].clone();
    let (dated, plain) = (known("dated.csv"), known("plain.csv"));
    assert_eq!((&dated["rows"], &dated["pairs"][0][0], &plain["rows"]), (&json!(4), &json!("z0"), &json!(5)));
    assert_abs_diff_eq!(dated["smcc"].as_f64().unwrap(), 1.0, epsilon = 1e-12);
    assert_abs_diff_eq!(plain["smcc"].as_f64().unwrap(), 2.0 / 3.0, epsilon = 1e-12);
    for (text, cause) in [
        ("a,b\n3,1\n1,4\n2,2\n", "need the drivers' 5 rows"),
        ("date,a\n1990-01,3\n1990-02,1\n1990-03,2\n", "no time label is shared"),
        ("date,a\n2020-01,3\n2020-01,1\n2020-02,2\n", "\"2020-01\" repeats"),
        ("date,a\n2020-04,3\n2020-05,1\n2020-06,2\n", "\"a\" has 2 values"),
    ] {
        shell.write("bad.csv", text);
        shell.refuses("score . --known bad.csv", cause);
    }
    assert_eq!(shell.run("score .").status.code(), Some(2));
}

fn records(text: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn reproduce_gives_the_same_bytes_on_any_threads_and_says_what_it_left_out() {
    let shell = Shell::new();
    let options = "--only dimensions,a8 --estimator paper --paper-steps 5 --paper-max-observed 3 --seeds 2 --seed 4";
    let said = shell.succeeds(&format!("reproduce cadre --out one {options} --threads 1"));
    shell.succeeds(&format!("reproduce cadre --out three {options} --threads 3"));
    assert!(shell.files("one") == shell.files("three") && shell.read("one/figure4.svg").contains("<circle"));
    for phrase in ["paper estimator: 5 (the", "worlds of 6 or more variables", "given the number of drivers"] {
        assert!(said.contains(phrase) && shell.read("one/summary.json").contains(phrase), "{said}");
    }

    let (runs, means) = (records(&shell.read("one/runs.csv")), records(&shell.read("one/means.csv")));
    let value = |row: &BTreeMap<String, String>, name: &str| row[name].parse::<f64>().unwrap();
    let (a, b) = (value(&runs[0], "driver_mcc"), value(&runs[1], "driver_mcc"));
    assert_eq!((runs.len(), means.len(), &runs[1]["seed"][..], value(&runs[3], "driver_mcc")), (4, 13, "5", b));
    assert_abs_diff_eq!(value(&means[0], "driver_mcc"), (a + b) / 2.0, epsilon = 2e-4);
    assert_abs_diff_eq!(value(&means[0], "driver_mcc_sd"), (a - b).abs() / 2f64.sqrt(), epsilon = 2e-4);
    assert_eq!([0, 4, 12].map(|row| &means[row]["published_driver_mcc"][..]), ["", "0.9721", "0.9603"]);
    assert!(means[12]["driver_mcc"].is_empty() && means[12]["note"].starts_with("skipped"));

    // The same run, step by step.
    shell.succeeds("simulate --out world --observed 3 --seed 5");
    shell.succeeds("cadre world/data.csv --out fit --estimator paper --steps 5 --latents 3 --latent-lags 1 --seed 5");
    let scores = json(&shell.succeeds("score fit --truth world"));
    assert_abs_diff_eq!(scores["drivers"]["mcc"].as_f64().unwrap(), b, epsilon = 1e-4);
    assert_abs_diff_eq!(scores["sources"]["mcc"].as_f64().unwrap(), value(&runs[1], "source_mcc"), epsilon = 1e-4);

    shell.refuses("reproduce cadre --out bad --seeds 0", "from 1 to 1000");
    shell.refuses("reproduce cadre --out bad --paper-steps 0", "at least 1 training step");
    shell.refuses("reproduce cadre --out bad --max-observed 2", "nothing to fit");
}
