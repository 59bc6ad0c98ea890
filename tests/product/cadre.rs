use crate::support::{choice, codes, columns, fit, links, noise, series, warning};
use approx::{assert_abs_diff_eq, assert_relative_eq};
use hindcause::Error;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator, Model};
use hindcause::data::Series;
use hindcause::eval::{World, match_drivers, score_graph};
use std::ops::ControlFlow;

#[test]
fn it_recovers_the_graph_its_weights_the_drivers_and_the_noise() {
    for (lagged_per_node, lags) in [(0.0, 0), (0.5, 1)] {
        let truth = World { observed: 16, lagged_per_node, ..World::default() }.simulate(11).unwrap();
        let fit = fit(&truth.data);
        assert_eq!(Vec::from_iter(fit.choices.iter().map(|choice| choice.value)), [3, lags, 1, 0, 0, 0]);
        assert_eq!(codes(&fit), [""; 0]);
        assert!(score_graph(fit.model.graph(), &truth.graph).f1 >= 0.95);
        assert!(match_drivers(&fit.hidden.drivers, &truth.drivers).unwrap().mcc >= 0.92);
        assert!(fit.model.graph().is_acyclic() && fit.model.latent_graph().is_acyclic());
        assert_eq!(
            fit.model.latent_graph().edges.iter().filter(|edge| edge.cause == edge.effect && edge.weight > 0.3).count(),
            3
        );
        for edge in &fit.model.graph().edges {
            if let Some(real) = truth
                .graph
                .edges
                .iter()
                .find(|real| (real.cause, real.effect, real.lag) == (edge.cause, edge.effect, edge.lag))
            {
                assert_relative_eq!(edge.weight, real.weight, max_relative = 0.2);
            }
        }
        for variable in 0..16 {
            let pairs = || fit.hidden.sources.column(variable).zip(truth.sources.column(variable)).skip(lags);
            assert!(
                pairs().map(|(found, real)| (found - real).powi(2)).sum::<f64>()
                    < 0.4 * pairs().map(|(_, real)| real * real).sum::<f64>()
            );
        }
        assert_eq!(fit.hidden.sources.row(0).iter().all(|value| value.is_nan()), lags == 1);
    }
}

#[test]
fn threads_units_and_column_order_do_not_matter() {
    let data = World { observed: 12, steps: 3000, ..World::default() }.simulate(3).unwrap().data;
    let [one, three] = [1, 3]
        .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| fit(&data)));
    assert!(one.model == three.model && one.hidden.drivers == three.hidden.drivers && !links(&one).is_empty());
    let mut changed = columns(&data);
    changed.reverse();
    assert_eq!(fit(&series(&changed)).hidden.drivers, one.hidden.drivers);
    changed[4].1.iter_mut().for_each(|value| *value = *value * 1000.0 + 5.0);
    assert_eq!(links(&fit(&series(&changed))), links(&one));
}

#[test]
fn independent_series_give_no_driver_and_no_cross_edge() {
    for (steps, memory) in [(150, 0.0), (400, 0.9), (1200, 0.0), (5000, 0.95), (1000, 0.99)] {
        let (rng, names) = (&mut Rng::new(steps as u64), Vec::from_iter((0..15).map(|i| format!("x{i}"))));
        let fit = fit(&series(&Vec::from_iter(names.iter().map(|name| (name.as_str(), noise(steps, memory, rng))))));
        assert_eq!((links(&fit), fit.hidden.drivers.names().len()), (vec![], 0), "{steps} steps");
        assert_eq!(
            fit.model.graph().edges.iter().filter(|edge| edge.lag == 1).count(),
            if memory > 0.0 { 15 } else { 0 }
        );
        warning(&fit, "no-edges");
    }
}

#[test]
fn heavy_tails_are_not_taken_for_drivers() {
    let (rng, names) = (&mut Rng::new(9), Vec::from_iter((0..12).map(|i| format!("x{i}"))));
    let mut student = || rng.normal() / ((0..3).map(|_| rng.normal().powi(2)).sum::<f64>() / 3.0).sqrt();
    let mut all =
        Vec::from_iter(names.iter().map(|name| (name.as_str(), Vec::from_iter((0..3000).map(|_| student())))));
    let plain = fit(&series(&all));
    assert_eq!((links(&plain), plain.hidden.drivers.names().len()), (vec![], 0));
    all[2].1[77] = 1e6;
    assert!(warning(&fit(&series(&all)), "extreme-values").contains("\"x2\""));
}

#[test]
fn only_directions_that_can_be_known_are_given() {
    let rng = &mut Rng::new(4);
    let [a, b, c, d, e, f] = [(); 6].map(|()| noise(2000, 0.0, rng));
    let sum = |x: &[f64], y: &[f64]| Vec::from_iter(x.iter().zip(y).map(|(x, y)| x + y));
    let collider = sum(&sum(&c, &d), &e);
    let data =
        series(&[("a", a.clone()), ("b", sum(&a, &b)), ("c", c), ("d", d), ("f", sum(&collider, &f)), ("e", collider)]);
    let found = links(&Cadre { latents: Some(0), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap());
    assert!(["a -- b 0", "b -- a 0"].contains(&found[0].as_str()), "{found:?}");
    assert_eq!(found[1..], ["c -> e 0", "d -> e 0", "e -> f 0"]);

    let samples = data.with_seams((1..2000).collect()).unwrap();
    assert_eq!(
        links(&Cadre { independent_rows: true, ..Cadre::default() }.fit(&samples, Progress::SILENT).unwrap())[1..],
        found[1..]
    );
}

#[test]
fn a_long_lag_is_found_and_never_crosses_a_seam() {
    let rng = &mut Rng::new(5);
    let (a, mut b) = (noise(1500, 0.0, rng), noise(1500, 0.0, rng));
    (30..1500).for_each(|step| b[step] += 2.0 * a[step - 30]);
    let mut c = noise(1500, 0.0, rng);
    (9..1500).for_each(|step| c[step] += a[step - 9]);
    assert_eq!(links(&fit(&series(&[("a", a.clone()), ("c", c)]))), ["a -> c 9"]);
    let data = series(&[("a", a), ("b", b)]).with_seams(vec![700]).unwrap();
    let fit = Cadre { lags: Some(30), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap();
    assert_eq!(links(&fit), ["a -> b 30"]);
    assert_abs_diff_eq!(fit.model.graph().edges[0].weight, 2.0, epsilon = 0.1);
    let unknown = Vec::from_iter((0..1500).filter(|&step| fit.hidden.sources.row(step)[1].is_nan()));
    assert_eq!(unknown, Vec::from_iter((0..30).chain(700..730)));
}

#[test]
fn awkward_columns_are_named_and_the_rest_is_fitted() {
    let truth = World { observed: 12, steps: 4000, ..World::default() }.simulate(6).unwrap();
    let mut all = columns(&truth.data);
    (0..4000).step_by(97).for_each(|step| all[step % 12].1[step] = f64::NAN);
    let tenfold = all[0].1.iter().map(|value| 10.0 * value).collect();
    let first_differs = (0..4000).map(|step| f64::from(step == 0)).collect();
    all.extend([
        ("land", vec![f64::NAN; 4000]),
        ("ice", vec![-1.8; 4000]),
        ("first", first_differs),
        ("tenfold", tenfold),
    ]);
    let fit = fit(&series(&all));
    assert!(
        warning(&fit, "empty-columns").contains("\"land\"")
            && warning(&fit, "constant-columns").contains("\"ice\", \"first\"")
    );
    assert!(
        warning(&fit, "dependent-columns").ends_with("\"x0\", \"tenfold\".")
            && warning(&fit, "missing-values").starts_with("46 of 52000")
    );
    assert!(links(&fit).iter().any(|link| link == "x0 -- tenfold 0" || link == "tenfold -- x0 0"));
    assert!(match_drivers(&fit.hidden.drivers, &truth.drivers).unwrap().mcc > 0.85);
    assert!(fit.hidden.sources.row(97)[1].is_nan() && fit.hidden.sources.row(98)[1].is_finite());
}

#[test]
fn scattered_gaps_barely_change_the_graph() {
    let (truth, rng) = (World { observed: 40, ..World::default() }.simulate(12).unwrap(), &mut Rng::new(0));
    let mut all = columns(&truth.data);
    all.iter_mut().flat_map(|(_, values)| values).filter(|_| rng.below(20) == 0).for_each(|value| *value = f64::NAN);
    let fit = fit(&series(&all));
    assert!(match_drivers(&fit.hidden.drivers, &truth.drivers).unwrap().mcc > 0.95);
    assert!(score_graph(fit.model.graph(), &truth.graph).f1 >= 0.97 && fit.hidden.drivers.names().len() == 3);
}

#[test]
fn a_field_built_from_few_patterns_is_called_rank_deficient() {
    let rng = &mut Rng::new(7);
    let patterns: Vec<_> = (0..8).map(|k| noise(600, if k == 0 { 0.95 } else { 0.3 }, rng)).collect();
    let (names, mut cells) = (Vec::from_iter((0..30).map(|i| format!("c{i}"))), Vec::new());
    for name in &names {
        let loadings = [(); 8].map(|()| rng.normal());
        cells.push((
            name.as_str(),
            (0..600).map(|step| (0..8).map(|k| loadings[k] * patterns[k][step]).sum()).collect(),
        ));
    }
    let fit = fit(&series(&cells));
    assert!(warning(&fit, "rank-deficient").contains("only 8 dimensions"));
    assert!(match_drivers(&fit.hidden.drivers, &series(&[("slow", patterns[0].clone())])).unwrap().pairs[0].2 > 0.9);
}

#[test]
fn the_paper_estimator_trains_and_reads_out() {
    let data = World { observed: 6, steps: 2000, ..World::default() }.simulate(8).unwrap().data;
    let paper = PaperSettings { prior_width: 16, steps: 1500, ..Default::default() };
    let fit = Cadre { estimator: Estimator::Paper, latents: Some(2), paper, ..Cadre::default() }
        .fit(&data, Progress::SILENT)
        .unwrap();
    assert!(fit.training.mean_loss(1) < 0.5 * fit.training.curve[0] && fit.training.skipped == 0);
    assert_eq!(fit.hidden.drivers.names(), ["z0", "z1"]);
    assert!(fit.hidden.sources.column(5).all(f64::is_finite));
    let weights = fit.model.varying_weights(&data, &Vec::from_iter(1..2000)).unwrap();
    assert_eq!(weights.names().len(), fit.model.graph().edges.len());
    for (column, edge) in fit.model.graph().edges.iter().enumerate() {
        assert_relative_eq!(weights.column(column).sum::<f64>() / 1999.0, edge.weight, max_relative = 1e-6);
    }
    let loaded = Model::from_bytes(&fit.model.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.apply(&data).unwrap().drivers, fit.hidden.drivers);
}

#[test]
fn impossible_requests_are_refused_and_a_fit_can_be_cancelled() {
    let world = |observed, steps| World { observed, steps, ..World::default() }.simulate(0).unwrap().data;
    let refusal = |settings: Cadre, data: &Series| settings.fit(data, Progress::SILENT).unwrap_err().to_string();
    assert_eq!(
        refusal(Cadre::default(), &world(50, 20)),
        "at least 30 rows are needed, and the data has 20 rows of 50 columns; is the table transposed?"
    );
    assert!(refusal(Cadre { latents: Some(9), ..Cadre::default() }, &world(5, 100)).contains("from 0 to 5, not 9"));
    assert!(refusal(Cadre { lags: Some(30), ..Cadre::default() }, &world(5, 100)).contains("at least 120 rows"));
    let stop_halfway =
        |_: &str, share: f64| if share > 0.5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    assert!(matches!(Cadre::default().fit(&world(8, 500), Progress::new(&stop_halfway)), Err(Error::Cancelled)));
}

#[test]
fn a_long_series_is_fitted_on_stretches_of_it_and_applied_in_parts() {
    let truth = World { observed: 8, latent: 1, steps: 130_000, drift: 0.8, ..World::default() }.simulate(0).unwrap();
    let settings = Cadre { latents: Some(1), lags: Some(0), linear_edges: true, ..Cadre::default() };
    let fit = settings.fit(&truth.data, Progress::SILENT).unwrap();
    assert_eq!(choice(&fit, "fitted_rows"), 50_000);
    assert_eq!(score_graph(fit.model.graph(), &truth.graph).f1, 1.0);
    assert!(choice(&fit, "varying_edges") >= 6);

    // Parts of 8 columns meet at row 32,768. A short series across that row has no such joint.
    let rows = (32_700..32_840).flat_map(|step| truth.data.row(step)).copied().collect();
    let (short, model) =
        (Series::new(truth.data.names().to_vec(), rows).unwrap(), fit.model.clone().starting_at(32_700));
    let (across, whole) = (model.apply(&short).unwrap(), &fit.hidden);
    for step in 10..130 {
        approx::assert_abs_diff_eq!(across.drivers.row(step), whole.drivers.row(32_700 + step), epsilon = 1e-4);
        approx::assert_abs_diff_eq!(across.sources.row(step), whole.sources.row(32_700 + step), epsilon = 1e-4);
    }
    let weights = fit.model.varying_weights(&truth.data, &[5, 32_767, 32_768, 129_999]).unwrap();
    let expected = model.varying_weights(&short, &[67, 68]).unwrap();
    (0..2).for_each(|row| approx::assert_abs_diff_eq!(weights.row(row + 1), expected.row(row), epsilon = 1e-4));
}
