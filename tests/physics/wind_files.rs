use crate::exports::exported;
use crate::shell::{Shell, json};
use crate::support::{axis, fields, graph, monthly, rectilinear, save, table};
use approx::assert_abs_diff_eq;
use hindcause::data::{Calendar, Geography, Grid, Position, Series, Site};
use hindcause::eval::{MeanFlow, WindFiles};
use std::path::PathBuf;

fn stations(places: &[(f64, f64)], year: i32, months: usize) -> Series {
    let names = Vec::from_iter((0..places.len()).map(|at| format!("s{at}")));
    let geography = Geography::from_positions(places.iter().map(|&(lat, lon)| Some(("", Position { lat, lon }))));
    let series = table(&Vec::from_iter(names.iter().map(String::as_str)), months, |_, _| 0.0);
    monthly(series.with_geography(geography).unwrap(), Calendar::Standard, year, 16)
}

fn read(paths: &[PathBuf], data: &Series) -> MeanFlow {
    WindFiles { paths: paths.to_vec(), ..Default::default() }.read(data, None).unwrap()
}

/// The first field is the latitude, and the second the longitude.
fn place(_: usize, site: Site) -> f64 {
    [site.position.lat, site.position.lon][site.field]
}

fn assert_flows(found: &MeanFlow, expected: &[Option<[f64; 2]>]) {
    let rounded =
        Vec::from_iter(found.wind.0.iter().map(|flow| flow.map(|flow| flow.map(|part| (part * 1e9).round() / 1e9))));
    assert_eq!(rounded, expected);
}

#[test]
fn the_wind_is_interpolated_from_another_grid_and_ends_with_its_cover() {
    let shell = Shell::new();
    let regional = fields(&["u10", "v10"], &rectilinear(&[0.0, 10.0], &axis(170.0, 10.0, 4)), &[7], 1, place);
    let data =
        stations(&[(2.5, -177.0), (14.0, 166.0), (16.0, 170.0), (0.0, 164.0), (10.0, 194.0), (10.0, -160.0)], 2000, 2);
    let expected = [Some([2.5, 183.0]), Some([10.0, 170.0]), None, None, Some([10.0, 190.0]), None];
    assert_flows(&read(&[save(&shell, "regional.nc", &regional)], &data), &expected);

    let global = save(
        &shell,
        "global.nc",
        &fields(&["uwnd", "vwnd"], &rectilinear(&[0.0, 10.0], &axis(0.0, 10.0, 36)), &[], 1, place),
    );
    assert_flows(&read(std::slice::from_ref(&global), &stations(&[(5.0, -7.5)], 2000, 2)), &[Some([5.0, 262.5])]);
    let ring = Vec::from_iter(axis(-177.5, 5.0, 72).into_iter().map(|lon| (0.0, lon)));
    assert_eq!(read(&[global], &stations(&ring, 2000, 2)).wind.0[34..37], [262.5, 87.5, 2.5].map(|v| Some([0.0, v])));
}

#[test]
fn a_curvilinear_current_is_taken_from_the_nearest_cells() {
    let centres =
        (0..9).map(|cell| Position { lat: (cell / 3) as f64, lon: (cell % 3) as f64 + 0.1 * (cell / 3) as f64 });
    let current = fields(&["uo", "vo"], &Grid::Curvilinear { columns: 3, centres: centres.collect() }, &[], 1, place);
    let shell = Shell::new();
    let found =
        read(&[save(&shell, "current.nc", &current)], &stations(&[(1.0, 1.1), (0.5, 0.55), (6.0, 1.0)], 2000, 2))
            .wind
            .0;
    for (found, expected) in found.iter().zip([[1.0, 1.1], [0.5, 0.55]]) {
        assert_abs_diff_eq!(found.unwrap()[..], expected[..], epsilon = 1e-3);
    }
    assert_eq!(found[2], None);
}

#[test]
fn only_the_months_of_the_data_count_in_however_many_files() {
    let (shell, grid) = (Shell::new(), rectilinear(&[0.0, 5.0], &[0.0, 5.0]));
    let year = |name: &str, year: i32| {
        let series = fields(&[name], &grid, &[], 12, |step, _| f64::from(12 * (year - 2000)) + step as f64);
        save(&shell, &format!("{name}{year}.nc"), &monthly(series, Calendar::Day360, year, 30))
    };
    let paths = Vec::from_iter((1999..=2001).flat_map(|at| [year("vas", at), year("uas", at)]));
    let overlapping = read(&paths, &stations(&[(0.0, 0.0)], 2000, 15));
    assert_flows(&overlapping, &[Some([7.0, 7.0])]);
    assert!(overlapping.warning.is_none() && overlapping.sentence.contains("15 steps"));

    let elsewhen = read(&paths, &stations(&[(0.0, 0.0)], 1950, 15));
    assert_flows(&elsewhen, &[Some([5.5, 5.5])]);
    assert_eq!(elsewhen.warning.unwrap().code, "wind-other-times");

    let summer = WindFiles { paths, ..Default::default() }
        .read(&stations(&[(0.0, 0.0)], 2000, 12), Some(&"JJA".parse().unwrap()));
    assert_flows(&summer.unwrap(), &[Some([6.0, 6.0])]);
}

#[test]
fn score_finds_the_places_in_results_or_in_the_names_and_says_what_is_wrong() {
    let grid = rectilinear(&[0.0, 5.0], &[175.0, -180.0, -175.0]);
    let series = monthly(fields(&["sst"], &grid, &[5], 4, |step, _| step as f64), Calendar::Noleap, 2000, 15);
    let names = Vec::from_iter(series.names().iter().rev().cloned());
    let shell = exported(&series, &graph(series.names(), &[]), 0, None);
    let rows = (1..5).map(|month| format!("2000-0{month}-15{}\n", format!(",{}.5", month * month % 5).repeat(5)));
    shell.write("sources.csv", &format!("time,{}\n{}", names.join(","), String::from_iter(rows)));
    shell.write(
        "edges.csv",
        "cause,effect,lag,oriented\nlat0_lon175,lat0_lon-180,1,true\nlat0_lon-175,lat0_lon-180,0,false\n",
    );
    let wide = rectilinear(&[-10.0, 10.0], &[170.0, 190.0]);
    save(&shell, "wind.nc", &fields(&["east", "north"], &wide, &[], 1, |_, site| 1.0 - site.field as f64));

    let score = || json(&shell.succeeds("score . --wind wind.nc --wind-var east,north"))["wind"].clone();
    let found = score();
    assert_eq!(
        (&found["places"], &found["wind_edges"], &found["wtpr"], &found["wshd"]),
        (&5.into(), &3.into(), &0.5.into(), &2.0.into())
    );
    std::fs::remove_file(shell.0.path().join("results.nc")).unwrap();
    assert_eq!(score(), found);

    save(&shell, "far.nc", &fields(&["u", "v"], &rectilinear(&[50.0, 55.0], &[0.0, 5.0]), &[], 1, place));
    save(&shell, "calm.nc", &fields(&["u", "v"], &wide, &[], 1, |_, _| 0.0));
    for (options, cause) in [
        ("wind.nc", "has \"east\", \"north\"; name two with --wind-var"),
        ("wind.nc --wind-var east", "takes two names"),
        ("far.nc", "far.nc: no cell"),
        ("calm.nc", "leads from no fitted place"),
        ("calm.nc --wind-level 850", "--wind-level needs a vertical dimension"),
        ("edges.csv", "edges.csv"),
    ] {
        shell.refuses(&format!("score . --wind {options}"), cause);
    }
    shell.write("sources.csv", "time,a,b\n0,1,2\n1,5,3\n2,4,9\n");
    shell.refuses("score . --wind calm.nc", "needs data that have places");
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED"]
fn on_real_files_the_trade_winds_of_the_reanalysis_are_those_that_xarray_averages() {
    let shared = std::env::var_os("HINDCAUSE_SHARED").unwrap();
    let path = PathBuf::from(shared).join("data/climate/NCEP_wind10m_5x5.nc");
    let [u, v] = read(&[path], &stations(&[(12.5, -152.5)], 2001, 120)).wind.0[0].unwrap();
    assert_abs_diff_eq!(u, -6.7741356, epsilon = 1e-6);
    assert_abs_diff_eq!(v, -2.3771349, epsilon = 1e-6);
}
