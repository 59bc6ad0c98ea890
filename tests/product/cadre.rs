use approx::{assert_abs_diff_eq, assert_relative_eq};
use hindcause::Error;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator, Fit, Model};
use hindcause::data::Series;
use hindcause::data::table::{Source, read_series};
use hindcause::eval::{World, match_drivers, score_graph};
use std::ops::ControlFlow;

fn fit(series: &Series) -> Fit {
    Cadre::default().fit(series, Progress::SILENT).unwrap()
}

fn series(columns: &[(&str, Vec<f64>)]) -> Series {
    let values = (0..columns[0].1.len()).flat_map(|step| columns.iter().map(move |(_, values)| values[step]));
    Series::new(columns.iter().map(|(name, _)| name.to_string()).collect(), values.collect()).unwrap()
}

fn columns(series: &Series) -> Vec<(&str, Vec<f64>)> {
    series.names().iter().enumerate().map(|(i, name)| (name.as_str(), series.column(i).collect())).collect()
}

fn noise(steps: usize, memory: f64, rng: &mut Rng) -> Vec<f64> {
    std::iter::successors(Some(rng.normal()), |value| Some(memory * value + rng.normal())).take(steps).collect()
}

fn warning<'a>(fit: &'a Fit, code: &str) -> &'a str {
    &fit.warnings
        .iter()
        .find(|warning| warning.code == code)
        .unwrap_or_else(|| panic!("no {code} in {:?}", fit.warnings))
        .message
}

fn links(fit: &Fit) -> Vec<String> {
    let (graph, mut links) = (fit.model.graph(), Vec::new());
    for edge in graph.cross_edges() {
        links.push(format!(
            "{} {} {} {}",
            graph.names[edge.cause],
            if edge.oriented { "->" } else { "--" },
            graph.names[edge.effect],
            edge.lag
        ));
    }
    links.sort();
    links
}

#[test]
fn it_recovers_the_graph_its_weights_the_drivers_and_the_noise() {
    for (lagged_per_node, lags) in [(0.0, 0), (0.5, 1)] {
        let truth = World { observed: 16, lagged_per_node, ..World::default() }.simulate(11).unwrap();
        let fit = fit(&truth.data);
        assert_eq!(Vec::from_iter(fit.choices.iter().map(|choice| choice.value)), [3, lags, 1]);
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
    for (steps, memory) in [(150, 0.0), (400, 0.9), (1200, 0.0), (5000, 0.95)] {
        let (rng, names) = (&mut Rng::new(steps as u64), Vec::from_iter((0..12).map(|i| format!("x{i}"))));
        let fit = fit(&series(&Vec::from_iter(names.iter().map(|name| (name.as_str(), noise(steps, memory, rng))))));
        assert_eq!((links(&fit), fit.hidden.drivers.names().len()), (vec![], 0), "{steps} steps");
        assert_eq!(fit.model.graph().edges.len(), if memory > 0.0 { 12 } else { 0 });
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
fn a_long_lag_is_found_when_it_is_asked_for_and_never_crosses_a_seam() {
    let rng = &mut Rng::new(5);
    let (a, mut b) = (noise(1500, 0.0, rng), noise(1500, 0.0, rng));
    (30..1500).for_each(|step| b[step] += 2.0 * a[step - 30]);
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
            && warning(&fit, "missing-values").starts_with("42 of 4000")
    );
    assert!(links(&fit).iter().any(|link| link == "x0 -- tenfold 0" || link == "tenfold -- x0 0"));
    assert!(match_drivers(&fit.hidden.drivers, &truth.drivers).unwrap().mcc > 0.85);
    assert!(fit.hidden.sources.row(97)[1].is_nan() && fit.hidden.sources.row(98)[1].is_finite());
}

#[test]
fn scattered_gaps_barely_change_the_graph() {
    let (truth, rng) = (World { observed: 12, ..World::default() }.simulate(12).unwrap(), &mut Rng::new(0));
    let mut all = columns(&truth.data);
    all.iter_mut().flat_map(|(_, values)| values).filter(|_| rng.below(20) == 0).for_each(|value| *value = f64::NAN);
    let fit = fit(&series(&all));
    assert!(score_graph(fit.model.graph(), &truth.graph).f1 >= 0.9 && fit.hidden.drivers.names().len() == 3);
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
    let loaded = Model::from_bytes(&fit.model.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.apply(&data).unwrap().drivers, fit.hidden.drivers);
}

#[test]
fn a_stored_model_of_format_1_gives_the_drivers_that_it_gave() {
    let bytes = std::fs::read("tests/fixtures/format-1/model.safetensors").unwrap();
    let read = |name: &str| {
        read_series(Source::Path(format!("tests/fixtures/format-1/{name}").as_ref()), &Default::default()).unwrap().data
    };
    let model = Model::from_bytes(&bytes).unwrap();
    let (found, expected) = (model.apply(&read("data.csv")).unwrap().drivers, read("latents.csv"));
    assert_eq!(found.names(), expected.names());
    (0..expected.steps()).for_each(|step| assert_abs_diff_eq!(found.row(step), expected.row(step), epsilon = 1e-4));
    assert_eq!(model.to_bytes().unwrap(), bytes);

    assert!(Model::from_bytes(&bytes[..bytes.len() - 9]).unwrap_err().to_string().contains("not a whole"));
    let mut newer = bytes.clone();
    let at = bytes.windows(17).position(|window| window == b"format_version\\\":").unwrap();
    newer[at + 17] = b'7';
    assert!(Model::from_bytes(&newer).unwrap_err().to_string().contains("format version 7"));
}

#[test]
fn impossible_requests_are_refused_and_a_fit_can_be_cancelled() {
    let world = |observed, steps| World { observed, steps, ..World::default() }.simulate(0).unwrap().data;
    let refusal = |settings: Cadre, data: &Series| settings.fit(data, Progress::SILENT).unwrap_err().to_string();
    assert_eq!(
        refusal(Cadre::default(), &world(50, 20)),
        "50 columns need at least 60 rows, and the data has 20; is the table transposed?"
    );
    assert!(refusal(Cadre { latents: Some(9), ..Cadre::default() }, &world(5, 100)).contains("from 0 to 5, not 9"));
    assert!(refusal(Cadre { lags: Some(30), ..Cadre::default() }, &world(5, 100)).contains("at least 120 rows"));
    let stop_halfway =
        |_: &str, share: f64| if share > 0.5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    assert!(matches!(Cadre::default().fit(&world(8, 500), Progress::new(&stop_halfway)), Err(Error::Cancelled)));
}
