//! Effects, what-ifs, attributions, comparisons and seasons, on systems whose answers are known.

use crate::shell::{Shell, json};
use crate::support::{fit, links, months, noise, series};
use approx::assert_abs_diff_eq;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::effects::{Attribution, Effect, Responses, Sides, Source, WhatIf};
use hindcause::cadre::{Cadre, Model};
use hindcause::data::{Calendar, Dates, Series};

const ROWS: usize = 1500;

/// Runs `equations` over the rows, with the last row, the present one so far and the row's number.
fn simulate<const N: usize>(seed: u64, equations: impl Fn([f64; N], [f64; N], usize) -> [f64; N]) -> Vec<[f64; N]> {
    let (mut rng, mut last) = (Rng::new(seed), [0.0; N]);
    let row = |step| {
        last = equations(last, std::array::from_fn(|_| rng.normal()), step);
        last
    };
    (0..ROWS).map(row).collect()
}

fn named<const N: usize>(rows: &[[f64; N]]) -> Series {
    Series::new(('a'..).take(N).map(String::from).collect(), rows.concat()).unwrap()
}

/// a acts on c both directly and through b, which has other units. d stands apart.
fn chain([a, b, c, d]: [f64; 4], shocks: [f64; 4], _: usize) -> [f64; 4] {
    [0.5 * a + shocks[0], 60.0 * a + 100.0 * shocks[1], 0.3 * a + 0.005 * b + 0.4 * c + shocks[2], 0.5 * d + shocks[3]]
}

fn without_drivers(data: &Series) -> Model {
    Cadre { latents: Some(0), ..Cadre::default() }.fit(data, Progress::SILENT).unwrap().model
}

fn responses(effect: Effect, model: &Model, data: &Series) -> Responses {
    effect.estimate(model, data, Progress::SILENT).unwrap()
}

fn column(series: &Series, variable: usize) -> Vec<f64> {
    series.column(variable).collect()
}

#[test]
fn a_nudge_spreads_by_both_paths_in_the_units_of_the_data() {
    let data = named(&simulate(1, chain));
    let found = responses(Effect::new("a", 3), &without_drivers(&data), &data);
    let (direct, through) = ([0.0, 0.3, 0.27, 0.183], [0.0, 0.0, 0.3, 0.27]);
    assert_abs_diff_eq!(column(&found.response, 1)[..], [0.0, 60.0, 30.0, 15.0], epsilon = 5.0);
    assert_abs_diff_eq!(column(&found.direct, 2)[..], direct, epsilon = 0.05);
    for step in 1..4 {
        let [low, high] = found.interval.each_ref().map(|bound| bound.row(step)[2]);
        assert!((low - 0.02..high + 0.02).contains(&(direct[step] + through[step])), "{low} to {high} at step {step}");
        assert!((0.05..0.16).contains(&(high - low)), "{low} to {high} at step {step}");
    }
    let mediator = found.mediators.iter().find(|mediator| mediator.variable == 1).unwrap();
    assert_abs_diff_eq!(mediator.through[2], 0.57, epsilon = 0.07);
    assert_abs_diff_eq!(mediator.through[2] + found.direct.column(2).sum::<f64>(), found.totals()[2], epsilon = 1e-9);
    assert_eq!(column(&found.response, 3), [0.0; 4]);
    assert!(found.warnings.is_empty(), "{:?}", found.warnings);
}

#[test]
fn a_held_cause_brings_its_effects_to_a_new_level() {
    let data = named(&simulate(2, chain));
    let held = Effect { hold: Some(3.0), against: Some(1.0), ..Effect::new("a", 20) };
    let found = responses(held, &without_drivers(&data), &data);
    assert_abs_diff_eq!(column(&found.response, 0)[..], [2.0; 21], epsilon = 1e-9);
    assert_abs_diff_eq!(found.response.row(20)[2], 2.0 * 0.6 / 0.6, epsilon = 0.15);
}

#[test]
fn an_edge_that_is_too_weak_to_find_widens_the_interval_unless_it_is_forbidden() {
    let mut settings = Cadre { latents: Some(0), ..Cadre::default() };
    let with_weight = |weight: f64| {
        named(&simulate(6, |[a, b], shocks, _| [0.5 * a + shocks[0], weight * a + 0.5 * b + shocks[1]])[..1000])
    };
    // The strongest edge that the fit misses.
    let mut weaker = (0..=14).rev().map(|hundredths| with_weight(0.01 * f64::from(hundredths)));
    let data = weaker.find(|data| without_drivers(data).graph().cross_edges().count() == 0).unwrap();
    let found = responses(Effect::new("a", 1), &settings.fit(&data, Progress::SILENT).unwrap().model, &data);
    assert_eq!(found.response.row(1)[1], 0.0);
    assert!(found.interval[1].row(1)[1] > 0.03, "{:?}", found.interval);

    settings.knowledge.forbidden_links.push(hindcause::data::NamedEdge::new("a", "b", None));
    let model = Model::from_bytes(&settings.fit(&data, Progress::SILENT).unwrap().model.to_bytes().unwrap()).unwrap();
    assert_eq!(responses(Effect::new("a", 1), &model, &data).interval[1].row(1)[1], 0.0);
}

#[test]
fn a_link_without_a_direction_gives_the_range_of_its_readings() {
    let data = named(&simulate(3, |_, shocks, _| [shocks[0], 0.75 * shocks[0] + shocks[1]]));
    let model = without_drivers(&data);
    // The regressions of b on a, and of a on b.
    for (cause, effect, slope) in [("a", 1, 0.75), ("b", 0, 0.48)] {
        let found = responses(Effect::new(cause, 0), &model, &data);
        assert_abs_diff_eq!(found.interval[0].row(0)[effect], 0.0, epsilon = 1e-9);
        assert_abs_diff_eq!(found.interval[1].row(0)[effect], slope + 0.03, epsilon = 0.05);
        assert!(found.direction_unknown[effect]);
        assert_eq!(found.warnings[0].code, "direction-unknown");
    }
}

#[test]
fn curves_and_logarithms_are_followed() {
    let rows = simulate(4, |[a, ..]: [f64; 3], shocks, _| {
        [0.6 * a + 0.8 * shocks[0], a * a + 0.5 * shocks[1], (0.5 * a + 0.3 * shocks[2]).exp()]
    });
    let (data, mean) = (named(&rows), rows.iter().map(|row| row[2]).sum::<f64>() / ROWS as f64);
    let model = without_drivers(&data);
    for by in [1.0, -1.0] {
        let found = responses(Effect { by: Some(by), ..Effect::new("a", 1) }, &model, &data);
        assert_abs_diff_eq!(found.response.row(1)[1], 1.0, epsilon = 0.25);
        assert_abs_diff_eq!(found.response.row(1)[2], mean * (0.5 * by).exp_m1(), epsilon = 0.06);
    }
    let curve = &model.curves(&data).unwrap()[0];
    assert_eq!((curve.edge.cause, curve.edge.effect, curve.edge.lag), (0, 1, 1));
    curve.causes.iter().zip(&curve.effects).for_each(|(a, b)| assert_abs_diff_eq!(a * a, b, epsilon = 0.4));

    let parts = Attribution::new("b", "700:702").split(&model, &data).unwrap();
    assert_abs_diff_eq!(
        parts.parts.iter().map(|part| part.amount).sum::<f64>(),
        parts.value - parts.usual,
        epsilon = 1e-9
    );
}

#[test]
fn a_what_if_is_the_replay_with_the_same_noise() {
    let rows = simulate(5, chain);
    let replayed = simulate(5, |last, shocks, step| {
        let [a, b, c, d] = chain(last, shocks, step);
        [if (700..720).contains(&step) { 2.0 } else { a }, b, c, d]
    });
    let (data, question) = (named(&rows), WhatIf { to: Some(2.0), steps: Some(5), ..WhatIf::new("a", "700:719") });
    let found = question.replay(&without_drivers(&data), &data, Progress::SILENT).unwrap();
    assert_eq!((found.observed.time(0).as_str(), found.observed.steps()), ("700", 25));
    for row in 0..25 {
        assert_eq!(found.observed.row(row), rows[700 + row]);
        assert_abs_diff_eq!(found.replayed.row(row)[2], replayed[700 + row][2], epsilon = 0.4);
        assert_eq!(found.difference.row(row)[3], 0.0);
    }
}

#[test]
fn a_planted_shock_and_the_calendar_get_their_parts() {
    let mut rows = simulate(7, |last, mut shocks, step| {
        shocks[0] += if step == 900 { 10.0 } else { 0.0 };
        chain(last, shocks, step)
    });
    let cycle = |step: usize| 2.0 * (std::f64::consts::TAU * (step as f64 - 2.0) / 12.0).cos();
    rows.iter_mut().enumerate().for_each(|(step, row)| row[2] += cycle(step));
    let data = named(&rows);
    let found = Attribution::new("c", "902").split(&without_drivers(&data), &data).unwrap();
    let amount = |source| found.parts.iter().find(|part| part.source == source).unwrap().amount;
    assert_eq!((found.parts[0].source, found.parts[0].name.as_str()), (Source::Shock, "a"));
    assert_abs_diff_eq!(found.parts[0].amount, 5.7, epsilon = 1.5);
    assert_abs_diff_eq!(amount(Source::Calendar), 2.0, epsilon = 0.2);
    assert_abs_diff_eq!(amount(Source::Baseline), 0.0, epsilon = 1e-9);
    assert_abs_diff_eq!(
        found.parts.iter().map(|part| part.amount).sum::<f64>(),
        rows[902][2] - found.usual,
        epsilon = 1e-9
    );
}

#[test]
fn a_driver_moves_its_variables_and_takes_its_part() {
    let mut rng = Rng::new(8);
    let driver = Vec::from_iter(noise(600, 0.8, &mut rng).into_iter().map(|value| 0.6 * value));
    let loadings = [2.0, 1.5, -1.0, 1.0, -1.5, 1.0];
    let rows = Vec::from_iter(driver.iter().map(|z| loadings.map(|loading| loading * z + 0.5 * rng.normal())));
    let data = named(&rows);
    let model = Cadre { latents: Some(1), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap().model;
    let found = responses(Effect::new("z0", 2), &model, &data);
    for step in 0..3 {
        let expected = loadings.map(|loading| loading * 0.8f64.powi(step as i32));
        assert_abs_diff_eq!(found.response.row(step)[..6], expected, epsilon = 0.25);
    }

    let peak = (0..600).max_by(|&a, &b| driver[a].total_cmp(&driver[b])).unwrap();
    let parts = Attribution::new("a", &peak.to_string()).split(&model, &data).unwrap();
    assert_eq!(parts.parts[0].source, Source::Driver);
    assert_abs_diff_eq!(parts.parts[0].amount, 2.0 * driver[peak] - parts.usual, epsilon = 0.8);
    assert_abs_diff_eq!(
        parts.parts.iter().map(|part| part.amount).sum::<f64>(),
        parts.value - parts.usual,
        epsilon = 1e-6
    );
    let replay = WhatIf::new("z0", &peak.to_string()).replay(&model, &data, Progress::SILENT).unwrap();
    assert_abs_diff_eq!(replay.difference.row(0)[0], -parts.parts[0].amount, epsilon = 0.6);
}

#[test]
fn a_comparison_names_the_edges_that_changed_and_no_others() {
    // The edge from d changes its sign, so that all rows together do not show it.
    let data = named(&simulate(9, |last, shocks, step| {
        let ([a, b, c, d], sign) = (chain(last, shocks, step), if step < 1000 { 1.0 } else { -2.0 });
        [a + 0.1 * sign * last[3], b, c + 0.1 * (1.0 - sign) * last[0], d]
    }));
    let model = Cadre { latents: Some(0), constant_edges: true, ..Cadre::default() }
        .fit(&data, Progress::SILENT)
        .unwrap()
        .model;
    let compare =
        |periods: [&str; 2]| Sides::Periods(periods.map(String::from)).compare(&model, &data, 0, Progress::SILENT);
    let found = compare([":999", "1000:"]).unwrap();
    let mut changed = Vec::from_iter(found.edges.iter().filter(|edge| edge.has_changed()));
    changed.sort_by_key(|edge| &edge.cause);
    let names =
        Vec::from_iter(changed.iter().map(|edge| (edge.cause.as_str(), edge.effect.as_str(), edge.lag, edge.listed)));
    assert_eq!(names, [("a", "c", 1, true), ("d", "a", 1, false)]);
    assert_abs_diff_eq!(changed[0].weights[..], [0.3, 0.6], epsilon = 0.08);
    assert!(found.p_value < 0.01);

    let same = compare([":499", "500:999"]).unwrap();
    assert!(same.p_value > 0.05 && !same.edges.iter().any(|edge| edge.has_changed()));
    assert!(compare([":600", "500:"]).unwrap_err().to_string().contains("both sides"));
}

#[test]
fn autumn_acts_on_winter() {
    let mut rng = Rng::new(10);
    let [snow, mut cold] = [0.0, 0.0].map(|memory| noise(1200, memory, &mut rng));
    (3..1200).filter(|step| [11, 0, 1].contains(&(step % 12))).for_each(|step| cold[step] += 0.6 * snow[step - 3]);
    let dates = Dates { calendar: Calendar::default(), steps: months(1900, 1200, 1) };
    let data = series(&[("snow", snow), ("cold", cold)]).with_dates(dates).unwrap();
    let seasonal =
        |season: &str| Cadre { season: season.parse().ok(), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap();
    let winter = seasonal("DJF");
    assert_eq!(links(&winter), ["snow -> cold 3"]);
    assert!(links(&seasonal("JJA")).is_empty());
    assert!(winter.hidden.sources.row(18)[1].is_nan() && winter.hidden.sources.row(12)[1].is_finite());
    let found = responses(Effect::new("snow", 3), &winter.model, &data);
    assert_abs_diff_eq!(found.response.row(3)[1], 0.6, epsilon = 0.12);

    let sides = Sides::Seasons(["DJF", "JJA"].map(|season| season.parse().unwrap()));
    let edge = &sides.compare(&fit(&data).model, &data, 0, Progress::SILENT).unwrap().edges[0];
    assert!(edge.has_changed() && (edge.cause.as_str(), edge.lag) == ("snow", 3));
    assert_abs_diff_eq!(edge.weights[..], [0.6, 0.0], epsilon = 0.12);
}

#[test]
fn what_cannot_be_answered_is_refused_by_name() {
    let data = named(&simulate(11, |[a, b], shocks, _| [1.05 * a + shocks[0], 0.5 * b + shocks[1]])[..120]);
    let model = Cadre { latents: Some(0), keep_trends: true, linear_edges: true, ..Cadre::default() };
    let model = model.fit(&data, Progress::SILENT).unwrap().model;
    let refusal = |effect: Effect| effect.estimate(&model, &data, Progress::SILENT).unwrap_err().to_string();
    assert!(refusal(Effect::new("a", 400)).contains("unstable"));
    assert!(Effect::new("a", 5).estimate(&model, &data, Progress::SILENT).is_ok());
    assert!(refusal(Effect::new("z", 1)).contains(r#"no variable named "z"; it has "a", "b""#));
    assert!(refusal(Effect::new("a", usize::MAX)).contains("at most"));
    assert!(refusal(Effect { by: Some(f64::NAN), ..Effect::new("a", 1) }).contains("finite"));
    assert!(
        Attribution::new("a", "1997").split(&model, &data).unwrap_err().to_string().contains(r#"from "0" to "119""#)
    );
}

#[test]
fn stored_models_answer_on_the_command_line() {
    let shell = Shell::new();
    for fixture in ["format-3-drivers", "format-3-paper"] {
        for file in ["model.safetensors", "data.csv"] {
            let stored = format!("{}/tests/fixtures/{fixture}/{file}", env!("CARGO_MANIFEST_DIR"));
            std::fs::copy(stored, shell.0.path().join(file)).unwrap();
        }
        let ask = |command: &str, words: &str| {
            shell.succeeds(&format!("{command} model.safetensors data.csv {words} --out {command} --overwrite"));
            shell.files(command)
        };
        let files = ask("effect", "--cause x1 --steps 2 --by -2 --threads 1");
        assert_eq!(files, ask("effect", "--cause x1 --steps 2 --by -2 --threads 3"));
        let table = shell.read("effect/effects.csv");
        let own = table.lines().find(|line| line.starts_with("x1,x1,0,")).unwrap();
        assert_abs_diff_eq!(own.split(',').nth(3).unwrap().parse::<f64>().unwrap(), -2.0, epsilon = 1e-9);
        assert!(table.starts_with("cause,effect,step,response,low,high,") && files.contains_key("responses.svg"));
        assert!(ask("what-if", "--cause z0 --during 10:19").contains_key("what_if.svg"));

        ask("attribute", "--variable x2 --at 30");
        let (parts, summary) = (shell.read("attribute/attribution.csv"), json(&shell.read("attribute/summary.json")));
        let sum: f64 = parts.lines().skip(1).map(|line| line.split(',').nth(2).unwrap().parse::<f64>().unwrap()).sum();
        let [value, usual] = ["value", "usual"].map(|key| summary["departure"][key].as_f64().unwrap());
        assert_abs_diff_eq!(sum, value - usual, epsilon = 1e-6);
    }
    shell.refuses("effect model.safetensors data.csv --cause rain --steps 2 --out none", "no variable named \"rain\"");
    shell.refuses("compare data.csv --seasons DJF JJA --out none", "needs dates");
}
