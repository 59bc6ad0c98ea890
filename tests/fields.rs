//! CaDRe on grids: shared weather, transport, regional drivers, and edges among neighbours.

use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::{Cadre, Fit, Model, Transport};
use hindcause::data::{Field, Geography, Grid, Knowledge, NamedEdge, Position, Series, Site};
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

/// The rows and columns of the grids below, and the length of one degree in km.
const SHAPE: [usize; 2] = [10, 14];
const CELLS: usize = SHAPE[0] * SHAPE[1];
const DEGREE: f64 = 111.195;

/// One step of weather, of which each cell shares most with the cells around it.
fn weather(rng: &mut Rng) -> Vec<f64> {
    let width = SHAPE[1] + 2;
    let shocks = Vec::from_iter((0..(SHAPE[0] + 2) * width).map(|_| rng.normal()));
    let around = |cell: usize| (0..9).map(move |at| (cell / SHAPE[1] + at / 3) * width + cell % SHAPE[1] + at % 3);
    (0..CELLS).map(|cell| around(cell).map(|at| shocks[at]).sum::<f64>() / 3.0 + 0.3 * rng.normal()).collect()
}

/// Rows of a field that the weather forces. `carried` gives a cell's value from the row before.
fn forced(steps: usize, seed: u64, carried: impl Fn(usize, &[f64]) -> f64) -> Vec<Vec<f64>> {
    let (rng, mut rows) = (&mut Rng::new(seed), vec![vec![0.0; CELLS]]);
    for step in 0..steps + 20 {
        let row = weather(rng).iter().enumerate().map(|(cell, shock)| carried(cell, &rows[step]) + shock).collect();
        rows.push(row);
    }
    rows.split_off(21)
}

/// A cell keeps 0.4 of its value, and takes 0.3 from the cell so many places on in its row.
fn carried_from(offset: isize) -> impl Fn(usize, &[f64]) -> f64 {
    move |cell, last| {
        let from = cell.checked_add_signed(offset).filter(|from| from / SHAPE[1] == cell / SHAPE[1]);
        0.4 * last[cell] + 0.3 * from.map_or(0.0, |from| last[from])
    }
}

/// On a grid of one degree at the equator.
fn on_grid(rows: &[Vec<f64>]) -> Series {
    let names = (0..CELLS).map(|cell| format!("lat{}_lon{}", (cell / SHAPE[1]) as i64 - 5, cell % SHAPE[1]));
    Series::new(names.collect(), rows.concat()).unwrap().located_by_names()
}

fn mean_velocity(cells: &[Transport]) -> [f64; 2] {
    [0, 1].map(|part| cells.iter().map(|cell| cell.velocity[part]).sum::<f64>() / cells.len() as f64)
}

fn significant(cells: &[Transport]) -> usize {
    cells.iter().filter(|cell| cell.significant).count()
}

#[test]
fn nothing_moves_in_a_still_ocean_however_it_is_measured() {
    let (rng, still) = (&mut Rng::new(1), |steps| forced(steps, 0, |cell, last| 0.7 * last[cell]));
    let mean = |rows: &[Vec<f64>]| Vec::from_iter((0..CELLS).map(|cell| rows.iter().map(|row| row[cell]).sum::<f64>()));
    let mut noisy = still(400);
    for row in &mut noisy {
        row.iter_mut().enumerate().for_each(|(cell, value)| *value += 0.4 * (cell % 3) as f64 * rng.normal());
    }
    let wave =
        |cell: usize, k: usize| (0.3 * (k * (cell % SHAPE[1])) as f64 + 0.4 * (cell / SHAPE[1]) as f64 + 1.0).sin();
    let rebuilt =
        |row: &Vec<f64>| Vec::from_iter((0..CELLS).map(|cell| (0..14).map(|k| row[10 * k] * wave(cell, k)).sum()));
    let cases = [
        ("plain", still(400)),
        ("time averages", still(1600).chunks(4).map(mean).collect()),
        ("uneven measurement noise", noisy),
        ("uneven memory", forced(400, 0, |cell, last| (0.2 + 0.05 * (cell % SHAPE[1]) as f64) * last[cell])),
        ("rebuilt from patterns", still(400).iter().map(rebuilt).collect()),
    ];
    for (case, rows) in cases {
        let fit = fit(&on_grid(&rows), Knowledge::default());
        let (arrows, cells) = (edges(&fit).len(), fit.model.transport());
        assert!(
            cells.len() == CELLS && arrows <= 4 && significant(cells) <= 7,
            "{case}: {arrows} {}",
            significant(cells)
        );
    }
}

#[test]
fn sixty_steps_show_a_current_and_its_errors_cover_it() {
    let fit = fit(&on_grid(&forced(60, 2, carried_from(-1))), Knowledge::default());
    let (cells, truth) = (fit.model.transport(), 0.3 * DEGREE);
    let [east, north] = mean_velocity(cells);
    assert!((east / truth - 1.0).abs() < 0.2 && north.abs() < 0.1 * truth, "{east} {north}");
    assert!(significant(cells) > CELLS * 3 / 4, "{}", significant(cells));
    let is_covered = |cell: &&Transport| (cell.velocity[0] - truth).abs() < 3.0 * cell.error[0];
    assert!(cells.iter().filter(is_covered).count() > CELLS * 3 / 4);
    assert!(edges(&fit).iter().filter(|edge| edge.0 + 1 != edge.1).count() <= 4);
}

#[test]
fn two_fields_flow_their_own_ways_along_the_coast_of_a_slanted_grid() {
    // Rows run to the north-east across the date line, and a bar of land cuts through four of them.
    let centre = |cell: usize| {
        let (row, column) = ((cell / SHAPE[1]) as f64, (cell % SHAPE[1]) as f64);
        Position { lat: 0.6 * column + 0.8 * row - 7.0, lon: (0.8 * column - 0.6 * row + 358.0) % 360.0 - 180.0 }
    };
    let is_sea = |cell: &usize| cell % SHAPE[1] != 7 || cell / SHAPE[1] > 3;
    let grid = Grid::Curvilinear { columns: SHAPE[1], centres: (0..CELLS).map(centre).collect() };
    let sea = Vec::from_iter((0..2).flat_map(|field| (0..CELLS).filter(is_sea).map(move |cell| (field, cell))));
    let geography = Geography {
        fields: ["a", "b"].map(|name| Field { name: name.into(), grid: Some(grid.clone()), ..Field::default() }).into(),
        sites: sea
            .iter()
            .map(|&(field, cell)| Some(Site { field, cell: Some(cell), position: centre(cell) }))
            .collect(),
    };
    let rows = [forced(300, 3, carried_from(-1)), forced(300, 4, carried_from(1))];
    let values = (0..300).flat_map(|step| Vec::from_iter(sea.iter().map(|&(field, cell)| rows[field][step][cell])));
    let names = sea.iter().map(|(field, cell)| format!("{field}_{cell}")).collect();
    let series = Series::new(names, values.collect()).unwrap().with_geography(geography).unwrap();

    let fit = fit(&series, Knowledge::default());
    for (cells, sign) in fit.model.transport().chunks(sea.len() / 2).zip([1.0, -1.0]) {
        let [east, north] = mean_velocity(cells).map(|km| sign * km / (0.3 * DEGREE));
        assert!((east - 0.8).abs() < 0.1 && (north - 0.6).abs() < 0.1, "{east} {north}");
        assert!(cells.iter().all(|cell| sign * cell.velocity[0] > 0.0 && sign * cell.velocity[1] > 0.0));
    }
    assert!(edges(&fit).iter().all(|edge| sea[edge.0].0 == sea[edge.1].0));
}

#[test]
fn a_flow_goes_round_the_globe() {
    let ring =
        |cell: usize, last: &[f64]| 0.4 * last[cell] + 0.3 * last[cell - cell % SHAPE[1] + (cell + 1) % SHAPE[1]];
    let name =
        |cell: usize| format!("lat{}_lon{}", cell / SHAPE[1], (cell % SHAPE[1]) as f64 * 360.0 / SHAPE[1] as f64);
    let series = Series::new((0..CELLS).map(name).collect(), forced(300, 5, ring).concat()).unwrap().located_by_names();
    let found = edges(&fit(&series, Knowledge::default()));
    assert!((0..SHAPE[0]).all(|row| found.contains(&(row * SHAPE[1], (row + 1) * SHAPE[1] - 1, 1))));
}

#[test]
fn a_negative_effect_is_no_flow_from_the_other_side() {
    let carried = |cell: usize, last: &[f64]| if cell.is_multiple_of(SHAPE[1]) { 0.0 } else { -0.4 * last[cell - 1] };
    let fit = fit(&on_grid(&forced(400, 6, carried)), Knowledge::default());
    let found = Vec::from_iter(fit.model.graph().cross_edges());
    let right = found.iter().filter(|edge| edge.cause + 1 == edge.effect && edge.weight < 0.0).count();
    assert!(right > 100 && 10 * right > 9 * found.len(), "{right} of {}", found.len());
}

#[test]
fn regional_drivers_are_found_with_their_link_and_outlast_saving() {
    let (rng, mut z) = (&mut Rng::new(7), vec![[0.0; 3]; 2]);
    for step in 2..500 {
        let ([a, b, c], lead) = (z[step - 1], z[step - 2][0]);
        z.push([0.7 * a + rng.normal(), 0.6 * b - 0.4 * lead + rng.normal(), 0.7 * c + rng.normal()]);
    }
    let pattern = |k: usize, cell: usize| {
        let [row, column] = [[2.0, 2.0], [7.0, 6.0], [3.0, 11.0]][k];
        2.0 * (-(((cell / SHAPE[1]) as f64 - row).powi(2) + ((cell % SHAPE[1]) as f64 - column).powi(2)) / 8.0).exp()
    };
    let mut rows = forced(500, 8, |cell, last| 0.3 * last[cell]);
    for (row, z) in rows.iter_mut().zip(&z) {
        let driven = |cell: usize| (0..3).map(|k| z[k] * pattern(k, cell)).sum::<f64>();
        row.iter_mut().enumerate().for_each(|(cell, value)| *value = 0.5 * *value + driven(cell));
    }
    let series = on_grid(&rows);
    let fit = fit(&series, Knowledge::default());
    let truth = Series::new(["a", "b", "c"].map(String::from).into(), z.concat()).unwrap();
    let r = hindcause::eval::loadings(&fit.hidden.drivers, &truth);
    let found = [0, 1, 2].map(|k| r[k].iter().position(|&r| r > 0.96).unwrap_or_else(|| panic!("{r:?}")));
    let links = Vec::from_iter(fit.model.latent_graph().cross_edges().map(|edge| (edge.cause, edge.effect, edge.lag)));
    assert_eq!((r[0].len(), links), (3, vec![(found[0], found[1], 2)]));

    let model = Model::from_bytes(&fit.model.to_bytes().unwrap()).unwrap();
    assert_eq!(model, fit.model);
    let mut stream = model.stream().unwrap();
    for (step, row) in rows.iter().enumerate().take(20) {
        let now = stream.push(row).unwrap();
        assert!(now.drivers.iter().zip(fit.hidden.drivers.row(step)).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

#[test]
fn knowledge_and_the_bootstrap_hold_on_a_grid() {
    let series = on_grid(&forced(200, 9, carried_from(-1)));
    let edge = |cause: usize, effect: usize, lag| NamedEdge::new(&series.names()[cause], &series.names()[effect], lag);
    let knowledge =
        Knowledge { forbidden: vec![edge(30, 31, None)], required: vec![edge(50, 51, Some(0))], ..Default::default() };
    let fit = Cadre { knowledge, bootstrap: 4, ..Cadre::default() }.fit(&series, Progress::SILENT).unwrap();
    let found = edges(&fit);
    assert!(!found.contains(&(30, 31, 1)) && found.contains(&(50, 51, 0)) && found.contains(&(90, 91, 1)));
    let carried = fit.confidence.unwrap().into_iter().find(|own| (own.edge.cause, own.edge.effect) == (90, 91));
    assert_eq!(carried.unwrap().frequency, 1.0);
}
