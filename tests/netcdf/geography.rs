//! Grids that are found from positions.

use crate::support::*;
use hindcause::data::{Geography, Grid, Position, Series};

fn locate(positions: &[(f64, f64)]) -> Geography {
    Geography::from_positions(positions.iter().map(|&(lat, lon)| Some(("", Position { lat, lon }))))
}

fn crossings(lat: &[f64], lon: &[f64]) -> Vec<(f64, f64)> {
    lat.iter().flat_map(|&lat| lon.iter().map(move |&lon| (lat, lon))).collect()
}

#[test]
fn cells_across_the_date_line_get_their_grid_with_the_land_put_back() {
    let mut positions = crossings(&[12.5, 2.5, -2.5], &[-172.5, 172.5, 177.5]);
    positions.remove(4);
    let geography = locate(&positions);
    let expected = rectilinear(&[-2.5, 2.5, 7.5, 12.5], &[172.5, 177.5, -177.5, -172.5]);
    assert_eq!(geography.fields[0].grid.as_ref(), Some(&expected));
    assert!(geography.sites.iter().flatten().all(|site| expected.centre(site.cell.unwrap()) == site.position));
}

#[test]
fn uneven_rows_and_a_single_row_are_grids() {
    for (lat, lon) in [
        (&[-1.0, 0.0, 1.5, 4.0][..], &[0.0, 120.0, 240.0][..]),
        (&[0.0], &[355.0, 0.0, 5.0]),
        (&[-90.0, 90.0], &[0.0, 9.0]),
    ] {
        assert_eq!(locate(&crossings(lat, lon)).fields[0].grid, Some(rectilinear(lat, lon)));
    }
}

#[test]
fn scattered_stations_get_no_grid() {
    let repeated = [crossings(&[0.0, 1.0], &[0.0, 1.0]), vec![(0.0, 0.0)]].concat();
    let cities = [(44.5, -63.5), (45.5, -73.5), (63.5, -68.5), (52.5, -106.5), (48.5, -123.5)];
    for positions in [
        &cities[..],
        &[(0.0, 0.0), (1.0, 1.0), (2.0, 2.0)],
        &[(0.0, 0.0), (0.0, 1.0), (0.0, 2.7)],
        &[(0.0, 0.0)],
        &repeated,
    ] {
        let geography = locate(positions);
        assert_eq!((&geography.fields[0].grid, geography.sites[0].unwrap().cell), (&None, None), "{positions:?}");
    }
}

#[test]
fn a_series_refuses_an_inconsistent_geography() {
    let series = Series::new(["a", "b", "c", "d"].map(String::from).to_vec(), count_to(4)).unwrap();
    let sound = locate(&crossings(&[0.0, 1.0], &[0.0, 1.0]));
    series.clone().with_geography(sound.clone()).unwrap();
    type Fault = fn(&mut Geography);
    let faults: [(Fault, &str); 6] = [
        (|it| it.sites[0].as_mut().unwrap().field = 1, "does not exist"),
        (|it| it.sites[0].as_mut().unwrap().cell = Some(4), "does not exist"),
        (|it| it.fields[0].grid = None, "does not exist"),
        (|it| it.sites[0].as_mut().unwrap().position.lat = f64::NAN, "must be degrees"),
        (|it| it.fields[0].grid = Some(rectilinear(&[1.0, 0.0], &[0.0, 1.0])), "rising latitudes"),
        (|it| it.fields[0].grid = Some(Grid::Curvilinear { columns: 0, centres: Vec::new() }), "whole rows"),
    ];
    for (fault, cause) in faults {
        let mut geography = sound.clone();
        fault(&mut geography);
        assert_says(refusal(series.clone().with_geography(geography)), cause);
    }
}
