//! Edges, drivers and noise beyond the linear Gaussian.

use crate::support::{choice, fit, links, noise, series};
use approx::assert_abs_diff_eq;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::{Cadre, Fit, Variation};
use hindcause::data::Series;
use hindcause::eval::{Noise, World, match_drivers, score_graph};

fn recovers(world: World, seed: u64) -> Fit {
    let truth = world.simulate(seed).unwrap();
    let fit = fit(&truth.data);
    assert!(score_graph(fit.model.graph(), &truth.graph).f1 >= 0.93, "{:?}", links(&fit));
    assert!(match_drivers(&fit.hidden.drivers, &truth.drivers).unwrap().mcc >= 0.9);
    fit
}

fn world() -> World {
    World { observed: 18, steps: 8000, ..World::default() }
}

fn count(fit: &Fit, has: fn(Variation) -> bool) -> usize {
    fit.model.graph().edges.iter().filter(|edge| has(fit.model.variation(edge))).count()
}

#[test]
fn each_kind_of_edge_is_found_and_no_driver_stands_in_for_it() {
    let kinds = |fit: &Fit| [count(fit, |of| of.parents), count(fit, |of| of.time), count(fit, |of| of.drivers)];
    let worlds = [
        World { nonlinear: true, ..world() },
        World { drift: 0.6, ..world() },
        World { weight_modulation: 0.8, ..world() },
    ];
    for (kind, world) in worlds.into_iter().enumerate() {
        let found = kinds(&recovers(world, 21));
        assert!(found[kind] >= 9 && found.iter().sum::<usize>() <= found[kind] * 3 / 2, "{found:?}");
    }
}

#[test]
fn the_shape_of_noise_orients_edges_when_its_scale_is_constant() {
    for noise in [Noise::Uniform, Noise::Skewed] {
        let fit = recovers(World { noise, modulation: 0.0, ..world() }, 22);
        assert!(fit.model.graph().edges.iter().filter(|edge| !edge.oriented).count() <= 1);
    }
}

#[test]
fn drivers_that_act_with_a_delay_make_no_lagged_edges() {
    let truth = World { delay: 2, latent: 2, ..world() }.simulate(23).unwrap();
    let fit = fit(&truth.data);
    assert_eq!([choice(&fit, "latents"), choice(&fit, "lags")], [2, 0]);
    assert!(choice(&fit, "driver_delay") >= 2 && match_drivers(&fit.hidden.drivers, &truth.drivers).unwrap().mcc > 0.8);
    assert!(score_graph(fit.model.graph(), &truth.graph).f1 >= 0.93);
}

/// `b` follows the square of `a`, and `c` follows `a` with a weight that falls from 2 to 0.
pub fn nonlinear_series(seed: u64) -> Series {
    let rng = &mut Rng::new(seed);
    let [a, mut b, mut c] = [(); 3].map(|()| noise(4000, 0.0, rng));
    for step in 0..4000 {
        b[step] = 10.0 * (0.5 * b[step] + a[step] * a[step]);
        c[step] = 0.5 * c[step] + (2.0 - step as f64 / 2000.0) * a[step];
    }
    series(&[("a", a), ("b", b), ("c", c)])
}

#[test]
fn the_graph_at_a_step_has_the_true_slopes_in_the_datas_units() {
    let data = nonlinear_series(1);
    let fit = fit(&data);
    assert_eq!(links(&fit), ["a -> b 0", "a -> c 0"]);
    assert_eq!([choice(&fit, "nonlinear_edges"), choice(&fit, "varying_edges")], [1, 1]);
    assert_abs_diff_eq!(fit.model.graph().edges[1].weight, 1.0, epsilon = 0.05);
    let steps = Vec::from_iter((300..3700).filter(|&step| data.row(step)[0].abs() < 1.8));
    let weights = fit.model.varying_weights(&data, &steps).unwrap();
    assert_eq!(weights.names(), ["a -> b (lag 0)", "a -> c (lag 0)"]);
    for (row, &step) in steps.iter().enumerate() {
        assert_abs_diff_eq!(weights.row(row)[0], 20.0 * data.row(step)[0], epsilon = 4.0);
        assert_abs_diff_eq!(weights.row(row)[1], 2.0 - step as f64 / 2000.0, epsilon = 0.12);
    }
    assert_eq!(fit.model.graph_at(&data, steps[5]).unwrap().edges[1].weight, weights.row(5)[1]);
    assert!(fit.model.graph_at(&data, 4000).unwrap_err().to_string().contains("rows 0 to 3999"));
}

#[test]
fn settings_rule_out_what_they_name() {
    let data = nonlinear_series(2);
    let counts = |settings: Cadre| {
        let fit = settings.fit(&data, Progress::SILENT).unwrap();
        [count(&fit, |of| of.parents).min(1), count(&fit, |of| of.time || of.drivers).min(1)]
    };
    let plain = Cadre { latents: Some(0), ..Cadre::default() };
    assert_eq!(counts(Cadre { linear_edges: true, ..plain.clone() }), [0, 1]);
    assert_eq!(counts(Cadre { constant_edges: true, ..plain }), [1, 0]);
    let given =
        Cadre { latents: Some(1), driver_delay: Some(5), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap();
    assert_eq!((choice(&given, "driver_delay"), given.hidden.drivers.names().len()), (5, 1));
}

#[test]
fn a_shock_that_passes_only_one_link_makes_no_edge_from_the_grandparent() {
    let rng = &mut Rng::new(3);
    let [a, b, c] = [(); 3].map(|()| noise(3000, 0.0, rng));
    let after = |own: &[f64], shocks: &[f64]| Vec::from_iter((0..3000).map(|t| own[t] + shocks[t.max(1) - 1]));
    let fit = fit(&series(&[("a", a.clone()), ("b", after(&b, &a)), ("c", after(&c, &b))]));
    assert_eq!(links(&fit), ["a -> b 1", "b -> c 1"]);
    // What b inherits from a is taken out by following the innovation of b, so the graph is the whole model.
    let weights = Vec::from_iter(fit.model.graph().cross_edges().map(|edge| fit.model.innovation_weight(edge)));
    assert!(weights[0].is_none() && fit.corrections.is_empty());
    assert_abs_diff_eq!(weights[1].unwrap(), 1.0, epsilon = 0.1);
}
