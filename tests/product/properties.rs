//! What holds for any data, on a few that are drawn at random.

use crate::support::{columns, series};
use approx::assert_relative_eq;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Estimator, Model};
use hindcause::data::CausalGraph;
use hindcause::eval::{TwoLayers, World};
use hindcause::slcd::Solver;
use hindcause::{Cadre, Moments, Progress, Series, Slcd};
use std::collections::{BTreeMap, HashMap};

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn shuffled(data: &Series, rng: &mut Rng) -> Series {
    let columns = columns(data);
    series(&Vec::from_iter(rng.permutation(columns.len()).into_iter().map(|at| columns[at].clone())))
}

/// Each column with another zero, and in a unit up to 10¹² times larger or smaller. Also gives those factors.
fn in_other_units(data: &Series, shift: f64, rng: &mut Rng) -> (Series, HashMap<String, f64>) {
    let (mut columns, mut factors) = (columns(data), HashMap::new());
    for (name, values) in &mut columns {
        let (factor, zero) = (10f64.powf(rng.uniform(-12.0, 12.0)), shift * rng.normal());
        values.iter_mut().for_each(|value| *value = factor * (*value - zero));
        factors.insert(name.to_string(), factor);
    }
    (series(&columns), factors)
}

/// By cause, effect, lag and whether it is oriented.
fn weights(graph: &CausalGraph) -> BTreeMap<(&str, &str, usize, bool), f64> {
    let name = |at: usize| graph.names[at].as_str();
    graph
        .edges
        .iter()
        .map(|edge| ((name(edge.cause), name(edge.effect), edge.lag, edge.oriented), edge.weight))
        .collect()
}

#[track_caller]
fn assert_converted(found: &CausalGraph, original: &CausalGraph, factors: &HashMap<String, f64>, tolerance: f64) {
    let (found, original) = (weights(found), weights(original));
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(original.keys()));
    assert!(!original.is_empty());
    for (edge @ &(cause, effect, ..), &weight) in &original {
        assert_relative_eq!(found[edge] * factors[cause] / factors[effect], weight, max_relative = tolerance);
    }
}

fn random_fit(seed: u64, rng: &mut Rng) -> (Cadre, Series) {
    let world = World {
        observed: 4 + rng.below(4),
        latent: usize::from(seed.is_multiple_of(3)),
        steps: 200 + rng.below(200),
        lagged_per_node: rng.uniform(0.0, 1.0),
        nonlinear: rng.below(2) == 0,
        missing: 0.02 * rng.below(2) as f64,
        ..World::default()
    };
    let mut settings = Cadre { seed, latents: Some(world.latent), ..Cadre::default() };
    if seed == 1 {
        let paper = PaperSettings { prior_width: 5, batch: 19, steps: 40, threshold: 0.01, ..Default::default() };
        settings = Cadre { estimator: Estimator::Paper, latents: Some(2), lags: Some(1), paper, ..settings };
    }
    (settings, world.simulate(seed).unwrap().data)
}

#[test]
fn cadre_ignores_threads_order_and_units_and_is_the_same_once_saved() {
    for seed in 0..6 {
        println!("seed {seed}");
        let rng = &mut Rng::new(seed);
        let (settings, data) = random_fit(seed, rng);
        let fit = |threads, data: &Series| on_threads(threads, || settings.fit(data, Progress::SILENT).unwrap());
        let (first, other) = (fit(1, &data), fit(2 + rng.below(3), &shuffled(&data, rng)));
        assert_eq!(weights(other.model.graph()), weights(first.model.graph()));
        assert_eq!(other.hidden.drivers, first.hidden.drivers);
        // Only the choice of logarithms may depend on where a column's zero lies.
        let has_logarithms = first.choices.iter().any(|choice| choice.setting == "logarithms");
        let (converted, factors) = in_other_units(&data, if has_logarithms { 0.0 } else { 100.0 }, rng);
        assert_converted(fit(1, &converted).model.graph(), first.model.graph(), &factors, 1e-9);

        let bytes = first.model.to_bytes().unwrap();
        let loaded = Model::from_bytes(&bytes).unwrap();
        assert!(loaded == first.model && loaded.to_bytes().unwrap() == bytes);
        // As text, so that gaps are equal.
        assert_eq!(format!("{:?}", loaded.apply(&data).unwrap()), format!("{:?}", first.hidden));
    }
}

#[test]
fn slcd_ignores_threads_order_and_units() {
    for seed in 0..24 {
        println!("seed {seed}");
        let rng = &mut Rng::new(seed);
        let (width, rows, noise) = (8 + rng.below(12), 200 + rng.below(300), 0.2 * rng.below(2) as f64);
        let data = TwoLayers::random(width, rows, noise, seed).unwrap().data;
        let settings =
            Slcd { solver: if seed % 8 == 7 { Solver::SmoothedRank } else { Solver::Exchange }, ..Slcd::default() };
        let solve = |threads, data: &Series| {
            on_threads(threads, || settings.solve(&Moments::of(data).unwrap(), Progress::SILENT).unwrap())
        };
        let first = solve(1, &data);
        assert!(solve(2 + rng.below(3), &data) == first);
        let (converted, factors) = in_other_units(&shuffled(&data, rng), 100.0, rng);
        let other = solve(1, &converted);
        assert_eq!(other.verdict, first.verdict);
        assert_converted(&other.graph, &first.graph, &factors, 1e-6);
    }
}
