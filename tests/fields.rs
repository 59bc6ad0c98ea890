//! CaDRe on grids, where edges are sought among neighbours.

use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::{Cadre, Fit};
use hindcause::data::{Knowledge, NamedEdge, Series};
use std::collections::BTreeSet;

const STEPS: usize = 128;
const COLUMNS: usize = 30;

fn name(cell: usize) -> String {
    // The grid crosses the date line, where its longitudes jump.
    format!("lat{}_lon{}", 2 * (cell / COLUMNS), (330 + 2 * (cell % COLUMNS) as i64) % 360 - 180)
}

/// Each cell follows its western neighbour a step later. `change` sees each finished row, and those before it.
fn drift(rows: usize, others: &[&str], change: impl Fn(&mut [f64])) -> Series {
    let names = Vec::from_iter((0..rows * COLUMNS).map(name).chain(others.iter().map(|&other| other.to_owned())));
    let (rng, mut values) = (&mut Rng::new(3), vec![0.0; names.len()]);
    for _ in 0..STEPS {
        for cell in 0..names.len() {
            let follows = cell % COLUMNS > 0 && cell < rows * COLUMNS;
            let carried = if follows { 0.7 * values[values.len() - names.len() - 1] } else { 0.0 };
            values.push(carried + rng.normal());
        }
        change(&mut values);
    }
    Series::new(names.clone(), values.split_off(names.len())).unwrap().located_by_names()
}

fn fit(series: &Series, knowledge: Knowledge) -> Fit {
    Cadre { knowledge, ..Cadre::default() }.fit(series, Progress::SILENT).unwrap()
}

fn edges(fit: &Fit) -> BTreeSet<(usize, usize, usize)> {
    fit.model.graph().cross_edges().map(|edge| (edge.cause, edge.effect, edge.lag)).collect()
}

fn assert_finds_the_drift(fit: &Fit, cells: usize) {
    let truth = BTreeSet::from_iter((0..cells).filter(|cell| cell % COLUMNS > 0).map(|cell| (cell - 1, cell, 1)));
    let found = edges(fit);
    let f1 = 2.0 * found.intersection(&truth).count() as f64 / (found.len() + truth.len()) as f64;
    assert!(f1 > 0.96 && fit.hidden.drivers.names().is_empty(), "{f1} {:?}", fit.choices);
}

#[test]
fn few_steps_of_more_cells_than_a_dense_fit_takes_are_enough() {
    let series = drift(22, &[], |_| ());
    let names = ["a", "b", "c", "d"].map(|field| series.names().iter().map(move |name| format!("{field}_{name}")));
    let rng = &mut Rng::new(0);
    let noise = (0..STEPS * 4 * 660).map(|_| rng.normal()).collect();
    let many = Series::new(names.into_iter().flatten().collect(), noise).unwrap().located_by_names();
    let plain = Cadre { latents: Some(0), lags: Some(0), ..Cadre::default() };
    assert!(edges(&plain.fit(&many, Progress::SILENT).unwrap()).len() < 5);
    let everywhere = Knowledge { max_distance: Some(f64::INFINITY), ..Default::default() };
    let refusal = Cadre { knowledge: everywhere, ..plain }.fit(&many, Progress::SILENT).unwrap_err().to_string();
    assert!(refusal.contains("2640 usable columns and the limit is 2000"), "{refusal}");

    let fit = fit(&series, Knowledge::default());
    assert_finds_the_drift(&fit, 660);
    // 1.1 times the diagonal of two degrees at the equator.
    assert_eq!(fit.choices.iter().find(|choice| choice.setting == "max_distance").unwrap().value, 346);
}

#[test]
fn gaps_in_a_field_cost_few_edges() {
    let whole = drift(8, &[], |_| ());
    let rng = &mut Rng::new(1);
    let values =
        (0..STEPS).flat_map(|step| whole.row(step)).map(|&value| if rng.below(20) == 0 { f64::NAN } else { value });
    let series = Series::new(whole.names().to_vec(), values.collect()).unwrap().located_by_names();
    assert_finds_the_drift(&fit(&series, Knowledge::default()), 240);
}

#[test]
fn an_index_beside_a_field_may_depend_on_any_cell() {
    let series = drift(8, &["index", "unrelated"], |values| {
        let start = values.len() - 242;
        values[start + 240] += values[start - 242 + 100];
    });
    let fit = fit(&series, Knowledge::default());
    let of_indices = Vec::from_iter(edges(&fit).into_iter().filter(|edge| edge.0.max(edge.1) >= 240));
    assert_eq!(of_indices, [(100, 240, 1)]);
    let warning = fit.warnings.iter().find(|warning| warning.code == "unplaced-columns").unwrap();
    assert!(warning.message.ends_with(r#": "index", "unrelated"."#));
}

#[test]
fn a_required_edge_may_leave_the_default_neighbourhood() {
    let required = vec![NamedEdge::new(&name(0), &name(200), Some(1))];
    let fit = fit(&drift(8, &[], |_| ()), Knowledge { required, ..Default::default() });
    assert!(edges(&fit).contains(&(0, 200, 1)));
}

#[test]
fn rings_around_a_pole_need_no_more_rows_than_other_cells() {
    let names = (0..5 * 72).map(|cell| format!("lat{}_lon{}", 70 + 5 * (cell / 72), 5 * (cell % 72)));
    let rng = &mut Rng::new(2);
    let values = (0..60 * 360).map(|_| rng.normal()).collect();
    let series = Series::new(names.collect(), values).unwrap().located_by_names();
    assert!(edges(&fit(&series, Knowledge::default())).len() < 5);
}

#[test]
fn a_distance_that_holds_too_many_pairs_is_refused() {
    let names = (0..6000).map(|cell| format!("lat{}_lon{}", cell / 100, cell % 100));
    let rng = &mut Rng::new(2);
    let series =
        Series::new(names.collect(), (0..60 * 6000).map(|_| rng.normal()).collect()).unwrap().located_by_names();
    let settings = Cadre { knowledge: Knowledge { max_distance: Some(2e4), ..Default::default() }, ..Cadre::default() };
    assert!(settings.fit(&series, Progress::SILENT).unwrap_err().to_string().contains("too many pairs"));
}
