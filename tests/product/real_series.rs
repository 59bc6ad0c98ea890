//! Series as they come from the world: with shared noise, calendars, faults and skew. None may add an arrow.

use crate::support::{choice, codes, days, fit, links, noise, series, warning};
use approx::assert_abs_diff_eq;
use hindcause::base::random::Rng;
use hindcause::cadre::{Fit, Model};
use hindcause::data::{Calendar, Dates};
use hindcause::report::figures;
use hindcause::{Cadre, Error, Progress, Series};
use std::f64::consts::TAU;
use std::ops::Range;

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn remembering(mut shocks: Vec<f64>, memory: f64) -> Vec<f64> {
    (1..shocks.len()).for_each(|step| shocks[step] += memory * shocks[step - 1]);
    shocks
}

/// Five variables with memory, in which the only effect is that of a on b, two steps later, with weight 0.6. `shock`
/// adds to a variable's noise at a step, and `record` turns its value into what is written down.
fn world(
    steps: usize,
    seed: u64,
    shock: impl Fn(usize, usize) -> f64,
    record: impl Fn(usize, usize, f64) -> f64,
) -> Series {
    let rng = &mut Rng::new(seed);
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for variable in 0..NAMES.len() {
        let effect = |step: usize| if variable == 1 && step >= 2 { 0.6 * columns[0][step - 2] } else { 0.0 };
        let shocks = Vec::from_iter((0..steps).map(|step| rng.normal() + shock(variable, step) + effect(step)));
        columns.push(remembering(shocks, 0.4 + 0.08 * variable as f64));
    }
    let recorded = |variable: usize| (0..steps).map(|step| record(variable, step, columns[variable][step])).collect();
    series(&Vec::from_iter((0..NAMES.len()).map(|variable| (NAMES[variable], recorded(variable)))))
}

fn recorded(steps: usize, seed: u64, record: impl Fn(usize, usize, f64) -> f64) -> Series {
    world(steps, seed, |_, _| 0.0, record)
}

fn dated(series: Series) -> Series {
    let steps = days(2001, series.steps());
    series.with_dates(Dates { calendar: Calendar::default(), steps }).unwrap()
}

fn rows(data: &Series, steps: Range<usize>) -> Series {
    Series::new(data.names().to_vec(), steps.flat_map(|step| data.row(step)).copied().collect()).unwrap()
}

#[track_caller]
fn assert_only_the_true_arrow(fit: &Fit) {
    assert_eq!(Vec::from_iter(links(fit).into_iter().filter(|link| link.contains("->"))), ["a -> b 2"]);
    let graph = fit.model.graph();
    let at = graph.edges.iter().position(|edge| edge.lag == 2 && edge.cause != edge.effect).unwrap();
    assert_abs_diff_eq!(graph.edges[at].standardised_weight, 0.5, epsilon = 0.12);
    assert!(fit.model.probabilities().unwrap()[at] > 0.99);
}

fn reason<'f>(fit: &'f Fit, setting: &str) -> &'f str {
    &fit.choices.iter().find(|choice| choice.setting == setting).unwrap().reason
}

#[test]
fn shared_noise_is_a_link_and_an_effect_within_the_step_is_an_arrow() {
    let rng = &mut Rng::new(1);
    let gusts = Vec::from_iter((0..1500).map(|_| rng.normal() * (0.5 * rng.normal()).exp()));
    let data = world(1500, 2, |variable, step| if matches!(variable, 2 | 3) { gusts[step] } else { 0.0 }, |_, _, x| x);
    let shared = fit(&data);
    assert_only_the_true_arrow(&shared);
    assert!(matches!(&links(&shared)[1..], [link] if link == "c -- d 0" || link == "d -- c 0"), "{:?}", links(&shared));
    assert_eq!(choice(&shared, "correlated_innovations"), 1);
    // The noise terms keep what they share, which is 1.65 of their variance of 2.65.
    let sources = &shared.hidden.sources;
    let covariance = (3..1500).map(|step| sources.row(step)[2] * sources.row(step)[3]).sum::<f64>() / 1497.0;
    assert_abs_diff_eq!(covariance, 1.65, epsilon = 0.35);
    let stored = Model::from_bytes(&shared.model.to_bytes().unwrap()).unwrap();
    assert!(stored == shared.model && stored.apply(&data).unwrap().sources.row(700) == sources.row(700));

    let cause = noise(1500, 0.7, rng);
    let effect = remembering(Vec::from_iter(cause.iter().map(|x| 0.6 * x + rng.normal())), 0.3);
    assert_eq!(links(&fit(&series(&[("cause", cause), ("effect", effect)]))), ["cause -> effect 0"]);
}

#[test]
fn trends_cycles_and_shifts_are_named_and_add_no_arrow() {
    let tide = |variable: usize, step: usize| 2.0 * (TAU * step as f64 / 12.42 + variable as f64).sin();
    let tidal = fit(&recorded(900, 3, |variable, step, x| x + tide(variable, step)));
    assert_only_the_true_arrow(&tidal);
    assert!(reason(&tidal, "cycles").contains("periods of 12.42 steps"), "{}", reason(&tidal, "cycles"));

    let mondays = fit(&dated(recorded(900, 4, |_, step, x| x + 4.0 * f64::from(step % 7 == 0))));
    assert_only_the_true_arrow(&mondays);
    assert_eq!(choice(&mondays, "cycles"), 3);

    let warming = fit(&recorded(700, 5, |variable, step, x| x + (3 + variable) as f64 * (step as f64 / 400.0).powi(2)));
    assert_only_the_true_arrow(&warming);
    assert_eq!(choice(&warming, "trend_degree"), 3);

    let moved = fit(&dated(recorded(800, 6, |_, step, x| x + 6.0 * f64::from(step >= 365))));
    assert_only_the_true_arrow(&moved);
    assert!(reason(&moved, "level_shifts").contains("begin at 2002-01-01."), "{}", reason(&moved, "level_shifts"));
}

#[test]
fn the_error_of_a_fitted_trend_is_no_sure_edge_where_the_noise_is_small() {
    // Along a chain of long memories, each variable's range grows far beyond its own noise.
    let rng = &mut Rng::new(27);
    let mut columns = vec![noise(600, 0.9, rng)];
    for _ in 1..4 {
        let cause = &columns[columns.len() - 1];
        columns
            .push(remembering((0..600usize).map(|step| 0.5 * cause[step.max(1) - 1] + rng.normal()).collect(), 0.85));
    }
    let calendar = |at: usize, step: usize| {
        3f64.powi(at as i32 + 1) * ((TAU * step as f64 / 12.0 + at as f64).sin() + step as f64 / 100.0)
    };
    let recorded = |at: usize| (NAMES[at], (0..600).map(|step| columns[at][step] + calendar(at, step)).collect());
    let model = fit(&series(&[0, 1, 2, 3].map(recorded))).model;
    let edges = model.graph().edges.iter().zip(model.probabilities().unwrap());
    let sure = edges.filter(|&(edge, &probability)| edge.cause != edge.effect && probability >= 0.9);
    assert_eq!(
        Vec::from_iter(sure.map(|(edge, _)| [edge.cause, edge.effect, edge.lag])),
        [[0, 1, 1], [1, 2, 1], [2, 3, 1]]
    );
}

#[test]
fn persistence_alone_gets_no_trend_or_cycle() {
    for (seed, memory) in [(7, 0.0), (8, 0.9), (9, 0.99)] {
        let rng = &mut Rng::new(seed);
        let fit = fit(&series(&NAMES.map(|name| (name, noise(600, memory, rng)))));
        assert!(fit.choices.iter().all(|own| !["cycles", "trend_degree", "level_shifts"].contains(&own.setting)));
    }
}

#[test]
fn members_of_a_panel_have_levels_of_their_own() {
    let member =
        |number: u64| (number.to_string(), recorded(30, 100 + number, |_, _, x| x + 5.0 * (number as f64).sin()));
    let panel = fit(&Series::stack((0..30).map(member).collect()).unwrap());
    assert_only_the_true_arrow(&panel);
    assert_eq!(choice(&panel, "series_levels"), 30);
}

#[test]
fn faulty_rows_are_left_out_and_listed_by_date() {
    let outage = fit(&dated(recorded(700, 10, |_, step, x| if (31..34).contains(&step) { -1.0 } else { 50.0 + x })));
    assert_eq!(links(&outage), links(&fit(&dated(recorded(700, 10, |_, _, x| 50.0 + x)))));
    assert!(!codes(&outage).contains(&"noise-has-memory"));
    assert!(warning(&outage, "wild-rows").contains("3 in all: \"2001-02-01 to 2001-02-03\""));

    let frozen =
        fit(&recorded(700, 11, |variable, step, x| if (200..260).contains(&step) { 1.0 + variable as f64 } else { x }));
    assert_only_the_true_arrow(&frozen);
    assert!(warning(&frozen, "stuck-rows").contains("\"201 to 259\""));

    // Dry days repeat the row before too, and are no fault.
    let rain = fit(&recorded(700, 12, |_, _, x| (x - 1.0).max(0.0)));
    assert!(!codes(&rain).contains(&"stuck-rows") && !codes(&rain).contains(&"wild-rows"));
}

#[test]
fn one_coincidence_is_no_edge() {
    let spiking =
        |variable: usize, step: usize, x: f64| x + 25.0 * f64::from([(2, 300), (3, 301)].contains(&(variable, step)));
    assert_only_the_true_arrow(&fit(&recorded(700, 13, spiking)));
}

#[test]
fn effects_that_multiply_get_logarithms_and_skewed_noise_does_not() {
    let data = recorded(1200, 14, |_, _, x| 30.0 * (0.7 * x).exp());
    let logged = fit(&data);
    assert_only_the_true_arrow(&logged);
    assert!(choice(&logged, "logarithms") >= 2);
    // Both have the same geometric mean, at which the weight in the data's units is that of the logarithms.
    assert_abs_diff_eq!(logged.model.graph().cross_edges().next().unwrap().weight, 0.6, epsilon = 0.1);
    let explained = logged.model.explained(&data, &logged.hidden.sources).unwrap();
    assert!((3..1200).all(|step| explained.row(step)[1] > 0.0));
    let negative = Series::new(data.names().to_vec(), vec![-1.0; 50]).unwrap();
    assert!(logged.model.apply(&negative).unwrap().sources.row(9).iter().all(|noise| noise.is_finite()));

    let rng = &mut Rng::new(15);
    let skewed = Vec::from_iter((0..5 * 1200).map(|_| 4.0 + 4.0 * rng.normal().exp()));
    let additive = fit(&world(1200, 16, |variable, step| skewed[1200 * variable + step], |_, _, x| x));
    assert!(additive.choices.iter().all(|choice| choice.setting != "logarithms"));
}

#[test]
fn amounts_that_can_be_zero_get_roots_unless_they_add_up() {
    let data = recorded(1500, 22, |_, _, x| (x + 1.5).max(0.0).powi(2));
    let rooted = fit(&data);
    assert_only_the_true_arrow(&rooted);
    assert_eq!(choice(&rooted, "square_roots"), 5);
    assert_eq!(Model::from_bytes(&rooted.model.to_bytes().unwrap()).unwrap(), rooted.model);

    let [first, second] = [2, 3].map(|at| Vec::from_iter(data.column(at)));
    let total = Vec::from_iter(first.iter().zip(&second).map(|(a, b)| a + b));
    let sum = fit(&series(&[("first", first), ("second", second), ("total", total)]));
    assert!(sum.choices.iter().all(|choice| choice.setting != "square_roots"));
}

#[test]
fn a_noisy_sensor_gets_no_arrow_from_a_clean_effect_but_a_thermostat_does() {
    let rng = &mut Rng::new(23);
    let level = noise(2000, 0.85, rng);
    let sensor = level.iter().map(|level| level + rng.normal()).collect();
    let outflow = (0..2000usize).map(|step| level[step.max(1) - 1] + 0.3 * rng.normal()).collect();
    let measured = links(&fit(&series(&[("sensor", sensor), ("outflow", outflow)])));
    assert!(measured.iter().all(|link| !link.starts_with("outflow ->")), "{measured:?}");

    let (mut room, mut heating) = (vec![0.0], vec![0.0]);
    for step in 1..2000 {
        heating.push(0.5 * heating[step - 1] - 0.6 * room[step - 1] + rng.normal());
        room.push(0.7 * room[step - 1] + 0.5 * heating[step] + rng.normal());
    }
    assert_eq!(
        links(&fit(&series(&[("room", room), ("heating", heating)]))),
        ["heating -> room 0", "room -> heating 1"]
    );
}

#[test]
fn a_switch_can_be_a_cause_or_an_effect_and_is_no_driver() {
    let rng = &mut Rng::new(24);
    let mut is_on = false;
    let mut toggled = || {
        is_on ^= rng.below(8) == 0;
        f64::from(is_on)
    };
    let pump = Vec::from_iter((0..2000).map(|_| toggled()));
    let flow = remembering(pump.iter().map(|on| 2.0 * on + rng.normal()).collect(), 0.5);
    let heat = noise(2000, 0.8, rng);
    let alarm = heat.iter().map(|heat| f64::from(heat + rng.normal() > 0.5)).collect();
    let fit = fit(&series(&[("pump", pump), ("flow", flow), ("heat", heat), ("alarm", alarm)]));
    assert_eq!(links(&fit), ["heat -> alarm 0", "pump -> flow 0"]);
    assert_eq!(choice(&fit, "latents"), 0);
}

#[test]
fn a_region_is_a_cause_and_a_grade_is_not() {
    let rng = &mut Rng::new(25);
    let arrows = |classes: &[usize], x: Vec<f64>| {
        let indicator = |level: usize| classes.iter().map(|&class| f64::from(class == level)).collect();
        let data = series(&[("kind=b", indicator(1)), ("kind=c", indicator(2)), ("x", x)]);
        let settings = Cadre { independent_rows: true, ..Cadre::default() };
        let all = links(&settings.fit(&data.with_categories(vec!["kind".into()]), Progress::SILENT).unwrap());
        assert!(!all.is_empty() && all.iter().all(|link| link.contains('x')), "{all:?}");
        Vec::from_iter(all.into_iter().filter(|link| link.starts_with("kind") && link.contains("->")))
    };
    let regions = Vec::from_iter((0..3000).map(|_| rng.below(3)));
    let prices = regions.iter().map(|&region| [0.0, 4.0, -3.0][region] + rng.normal()).collect();
    assert_eq!(arrows(&regions, prices), ["kind=b -> x 0", "kind=c -> x 0"]);

    let scores = noise(3000, 0.0, rng);
    let grade = |score: &f64| (score + 0.4 * rng.normal() + 1.5).clamp(0.0, 2.0) as usize;
    assert!(arrows(&Vec::from_iter(scores.iter().map(grade)), scores).is_empty());
}

#[test]
fn an_empty_graph_says_which_effects_would_have_shown() {
    let rng = &mut Rng::new(26);
    let empty = fit(&series(&NAMES.map(|name| (name, noise(1003, 0.5, rng)))));
    // A first lagged edge among 60 costs ½ ln 1000 + ln 120, so z must be 4.06 + 1.28 in 1,000 rows.
    assert!(
        warning(&empty, "no-edges").contains("Lags up to 3 were searched, and a partial correlation of 0.17 would")
    );
}

#[test]
fn figures_fade_the_edges_that_are_not_sure() {
    let mut seen = [false; 2];
    for seed in 0..30 {
        let model = {
            let rng = &mut Rng::new(seed);
            let a = noise(60, 0.0, rng);
            let b = (0..60usize).map(|step| 0.6 * a[step.max(1) - 1] + rng.normal()).collect();
            fit(&series(&[("a", a), ("b", b)])).model
        };
        let edges = model.graph().edges.iter().zip(model.probabilities().unwrap());
        let probabilities = Vec::from_iter(edges.filter(|(edge, _)| edge.cause != edge.effect).map(|(_, &own)| own));
        let [probability] = probabilities[..] else { continue };
        let svg = figures::of_model(&model, None, None).remove(0).svg;
        assert!(svg.contains(&format!("probability {:.0}%", 100.0 * probability)));
        assert_eq!(svg.contains("faded: probability under 90%"), probability < 0.9);
        seen[usize::from(probability < 0.9)] = true;
    }
    assert_eq!(seen, [true; 2]);
}

#[test]
fn late_weak_and_joint_effects_are_found() {
    let rng = &mut Rng::new(17);
    let mut pair = |steps: usize, lag: usize, weight: f64| {
        let a = noise(steps, 0.5, rng);
        let b =
            (0..steps).map(|step| rng.normal() + step.checked_sub(lag).map_or(0.0, |then| weight * a[then])).collect();
        links(&fit(&series(&[("a", a), ("b", b)])))
    };
    assert_eq!(pair(2500, 168, 0.5), ["a -> b 168"]);
    assert_eq!(pair(30_000, 2, 0.05), ["a -> b 2"]);
    assert_eq!(pair(34, 1, 2.0), ["a -> b 1"]);

    let [a, b] = [(); 2].map(|()| noise(1000, 0.4, rng));
    let c =
        (0..1000usize).map(|step| rng.normal() + step.checked_sub(1).map_or(0.0, |then| a[then] * b[then])).collect();
    assert_eq!(links(&fit(&series(&[("a", a), ("b", b), ("c", c)]))), ["a -> c 1", "b -> c 1"]);
}

#[test]
fn more_variables_than_rows_are_fitted() {
    let rng = &mut Rng::new(18);
    let mut columns = Vec::from_iter((0..120).map(|_| noise(80, 0.0, rng)));
    (1..80).for_each(|step| columns[1][step] += 1.5 * columns[0][step - 1]);
    let names = Vec::from_iter((0..120).map(|at| format!("x{at}")));
    assert_eq!(links(&fit(&series(&Vec::from_iter(names.iter().map(String::as_str).zip(columns))))), ["x0 -> x1 1"]);
}

#[test]
fn new_rows_are_placed_in_the_cycle_by_date_by_start_or_after_the_fit() {
    let driver = noise(1000, 0.8, &mut Rng::new(19));
    let cycle = |variable: usize, step: usize| 6.0 * (TAU * step as f64 / 7.0 + variable as f64).sin();
    let all = world(1000, 20, |_, step| driver[step], |variable, step, x| x + cycle(variable, step));
    let model =
        Cadre { latents: Some(1), ..Cadre::default() }.fit(&dated(rows(&all, 0..800)), Progress::SILENT).unwrap().model;
    let expected = model.apply(&dated(all.clone())).unwrap();
    let assert_same =
        |found: &[f64], step: usize| assert_abs_diff_eq!(found, expected.sources.row(step), epsilon = 1e-4);

    let by_date = rows(&all, 853..953)
        .with_dates(Dates { calendar: Calendar::default(), steps: days(2001, 953)[853..].to_vec() })
        .unwrap();
    assert_same(model.apply(&by_date).unwrap().sources.row(50), 903);
    assert!(model.warnings_for(&by_date).unwrap().is_empty());
    assert_same(model.clone().starting_at(853).apply(&rows(&all, 853..953)).unwrap().sources.row(50), 903);
    assert_same(model.apply(&rows(&all, 800..900)).unwrap().sources.row(50), 850);
    assert_eq!(model.warnings_for(&rows(&all, 800..900)).unwrap()[0].code, "start-assumed");

    let mut stream = model.stream().unwrap();
    (800..830).for_each(|step| _ = stream.push(all.row(step)).unwrap());
    let last = model.apply(&rows(&all, 800..831)).unwrap().drivers.row(30)[0];
    assert_abs_diff_eq!(stream.push(all.row(830)).unwrap().drivers[0], last, epsilon = 1e-4);
    assert!(matches!(stream.update(all.row(830)), Err(Error::Input(cause)) if cause.contains("cycles")));
}

#[test]
fn keeping_trends_leaves_the_cycle_to_the_equations() {
    let data = recorded(600, 21, |_, step, x| x + 3.0 * (TAU * step as f64 / 20.0).sin());
    let kept = Cadre { keep_trends: true, ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap();
    assert!(fit(&data).model.has_cycles() && !kept.model.has_cycles());
}
