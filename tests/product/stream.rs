//! A fitted model on rows that arrive one by one.

use crate::support::{columns, series};
use approx::assert_abs_diff_eq;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Estimator, Model, Variation};
use hindcause::eval::World;
use hindcause::{Cadre, Error, Progress, Series};
use std::ops::Range;

fn values(data: &Series, steps: Range<usize>) -> Vec<f64> {
    steps.flat_map(|step| data.row(step)).copied().collect()
}

/// Pushing and updating both give what the whole series up to that row gives for its last one.
fn assert_follows(model: &Model, data: &Series) {
    let (mut pushed, mut updated) = (model.stream().unwrap(), model.stream().unwrap());
    for step in 0..12 {
        let so_far = Series::new(data.names().to_vec(), values(data, 0..step + 1)).unwrap();
        let now = pushed.push(data.row(step)).unwrap();
        assert_eq!(now, updated.update(&values(data, 0..step + 1)).unwrap());
        assert_abs_diff_eq!(now.drivers, model.apply(&so_far).unwrap().drivers.row(step), epsilon = 1e-4);
        let weights = Vec::from_iter(model.graph_at(&so_far, step).unwrap().edges.iter().map(|edge| edge.weight));
        assert_abs_diff_eq!(now.weights, &weights[..], epsilon = 1e-3);
    }
}

#[test]
fn it_gives_what_the_rows_so_far_give_and_bears_gaps() {
    let forms = World { lagged_per_node: 0.5, nonlinear: true, drift: 0.8, weight_modulation: 0.8, ..World::default() };
    let truth = World { observed: 16, latent: 2, steps: 3000, ..forms }.simulate(0).unwrap();
    let data = series(&[vec![("constant", vec![1.0; 3000])], columns(&truth.data)].concat());
    let settings = Cadre { latents: Some(2), lags: Some(1), driver_delay: Some(1), ..Cadre::default() };
    let fit = settings.fit(&data, Progress::SILENT).unwrap();
    let has = |kind: fn(Variation) -> bool| fit.model.graph().edges.iter().any(|edge| kind(fit.model.variation(edge)));
    assert!(has(|varies| varies.parents) && has(|varies| varies.time) && has(|varies| varies.drivers));
    assert_follows(&fit.model, &data);
    assert_follows(&fit.model.clone().starting_at(1000), &data);

    let error = |is_missing: &dyn Fn(usize, usize) -> bool| {
        let (mut stream, mut squares) = (fit.model.clone().starting_at(0).stream().unwrap(), 0.0);
        for step in 0..1000 {
            let row = data.row(step).iter().enumerate().map(|(at, &x)| if is_missing(step, at) { f64::NAN } else { x });
            let now = stream.push(&Vec::from_iter(row)).unwrap();
            squares += now.drivers.iter().zip(fit.hidden.drivers.row(step)).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        }
        squares / 2000.0
    };
    let errors = [error(&|_, _| false), error(&|step, at| (step * 3 + at) % 10 == 0), error(&|_, at| at == 5)];
    assert!(errors.iter().all(|&error| error < 0.15), "against drivers of variance 1 that see ahead: {errors:?}");
}

#[test]
fn so_do_the_paper_estimator_and_a_model_without_drivers() {
    let data = World { observed: 5, steps: 400, lagged_per_node: 1.0, ..World::default() }.simulate(0).unwrap().data;
    let paper = PaperSettings { steps: 100, prior_width: 8, threshold: 0.01, ..PaperSettings::default() };
    let paper = Cadre { estimator: Estimator::Paper, latents: Some(2), lags: Some(1), paper, ..Cadre::default() };
    for settings in [paper, Cadre { latents: Some(0), ..Cadre::default() }] {
        let model = settings.fit(&data, Progress::SILENT).unwrap().model;
        assert!(!model.graph().edges.is_empty());
        assert_follows(&model, &data);
    }
}

#[test]
fn a_bad_row_is_refused_and_changes_nothing() {
    let data = World { observed: 4, latent: 1, steps: 300, ..World::default() }.simulate(0).unwrap().data;
    let model = Cadre { latents: Some(1), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap().model;
    let (mut stream, mut clean) = (model.stream().unwrap(), model.stream().unwrap());
    stream.push(data.row(0)).unwrap();
    for bad in [&[][..], &[1.0; 3], &[0.0, f64::INFINITY, 0.0, 0.0], &[0.0, 0.0, 0.0, -1e36]] {
        assert!(matches!(stream.push(bad), Err(Error::Input(_))) && matches!(stream.update(bad), Err(Error::Input(_))));
    }
    assert_eq!(stream.push(data.row(1)).unwrap(), clean.update(&values(&data, 0..2)).unwrap());
    assert!(stream.update(&[f64::NAN; 4]).unwrap().drivers[0].abs() < 1.0);
}
