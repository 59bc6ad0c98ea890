//! Block means, from the reader and from a series in memory.

use crate::support::*;
use hindcause::data::Series;

const NAN: f64 = f64::NAN;

fn field(lat: &[f64], lon: &[f64], values: &[f64]) -> Nc {
    Nc::days(values.len() / lat.len() / lon.len()).grid(lat, lon).variable("x", "time lat lon", values)
}

#[test]
fn cells_count_by_their_area() {
    let [low, high] = [50f64, 70.0].map(|lat| lat.to_radians().cos());
    let even = field(&[70.0, 50.0], &[0.0, 5.0], &[1.0, 3.0, 10.0, 30.0]).read("--coarsen 2").data;
    assert_eq!(even.names(), ["lat60_lon2.5"]);
    assert_close(even.row(0), &[(2.0 * high + 20.0 * low) / (high + low)]);
    // The cells are 1, 2 and 3 degrees wide.
    assert_close(field(&[0.0], &[0.0, 1.0, 4.0], &[6.0, 0.0, 0.0]).read("--coarsen 3").data.row(0), &[1.0]);
    assert_close(field(&[80.0, 90.0], &[0.0], &[NAN, 4.0]).read("--coarsen 2").data.row(0), &[4.0]);
}

#[test]
fn a_curvilinear_grid_has_the_areas_that_its_positions_imply() {
    let (lat, lon) = ([60.0, 60.0, 61.0, 61.0], [0.0, 1.0, 0.0, 1.0]);
    let file =
        Nc::days(1).dimension("j", 2).dimension("i", 2).variable("lat", "j i", &lat).variable("lon", "j i", &lon);
    let mean = file.variable("x", "time j i", &[1, 1, 0, 0]).read("--coarsen 2").data.row(0)[0];
    let [low, high] = [60f64, 61.0].map(|lat| lat.to_radians().cos());
    assert!((mean - low / (low + high)).abs() < 1e-6, "{mean}");
}

#[test]
fn land_dilutes_nothing_and_blocks_at_the_edge_are_kept() {
    let table = field(&[0.0], &count_to(5), &[NAN, 2.0, NAN, NAN, 7.0, NAN, 3.0, NAN, NAN, 8.0]).read("--coarsen 2");
    assert_eq!(table.data.names(), ["lat0_lon0.5", "lat0_lon2.5", "lat0_lon4"]);
    assert_close(&values(&table.data), &[2.0, NAN, 7.0, 3.0, NAN, 8.0]);
    assert_eq!(codes(&table), [""; 0]);
}

#[test]
fn a_gap_in_one_cell_does_not_make_its_block_jump() {
    let steps = [[11.0, 21.0, 91.0], [10.0, 20.0, NAN], [9.0, 19.0, 89.0], [10.0, NAN, NAN], [NAN; 3]];
    let table = field(&[0.0], &count_to(3), steps.as_flattened()).read("--coarsen 3");
    assert_close(&values(&table.data), &[41.0, 40.0, 39.0, NAN, NAN]);
    assert_eq!(codes(&table), ["gaps-in-blocks"]);
    assert_says(&table.warnings[0].message, "2 block means lack some of their cells. 1 follow");
}

#[test]
fn blocks_cross_the_date_line_but_not_a_hole_in_the_grid() {
    let global = field(&[0.0], &[-135.0, -45.0, 45.0, 135.0], &count_to(4)).read("--lon 90:270 --coarsen 2").data;
    assert_eq!(global.names(), ["lat0_lon180"]);
    assert_close(global.row(0), &[1.5]);
    let greenwich = field(&[0.0], &[0.0, 10.0, 350.0], &count_to(3)).read("--coarsen 3").data;
    assert_eq!(greenwich.names(), ["lat0_lon0"]);
    let ends = field(&[0.0], &[10.0, 20.0, 30.0, 40.0], &count_to(4)).read("--lon 40:20 --coarsen 2").data;
    assert_eq!(ends.names(), ["lat0_lon40", "lat0_lon15"]);
}

#[test]
fn a_series_in_memory_is_cut_and_coarsened_as_a_file_is() {
    let stored =
        Vec::from_iter((0..3 * 5 * 8).map(|at| if at % 40 == 7 || at == 9 { NAN } else { f64::from(at).sin() }));
    let lon = Vec::from_iter((0..8).map(|column| 45.0 * f64::from(column)));
    let file = field(&[60.0, 30.0, 0.0, -30.0, -60.0], &lon, &stored).variable("y", "time lat lon", &count_to(120));
    for variables in ["--var x", "--var x,y"] {
        for options in ["--lat -30:60 --lon -90:90", "--coarsen 2", "--lon 270:100 --coarsen 3 --only ocean"] {
            let (direct, mut warnings) = (file.read(&format!("{variables} {options}")), Vec::new());
            let later = region(options).apply_and_warn(file.read(variables).data, &mut warnings).unwrap();
            let about =
                |series: &Series| (series.names().to_vec(), series.geography().cloned(), series.dates().cloned());
            assert_eq!((about(&later), warnings), (about(&direct.data), direct.warnings), "{options}");
            assert_close(&values(&later), &values(&direct.data));
        }
    }
}

#[test]
fn a_table_keeps_its_other_columns_and_its_seams() {
    let names = ["nino", "t_lat-1_lon179", "t_lat-1_lon-179", "t_lat1_lon179", "t_lat1_lon-179"].map(String::from);
    let series = Series::new(names.to_vec(), count_to(10)).unwrap().with_seams(vec![1]).unwrap();
    assert_says(refusal(region("--coarsen 2").apply(series.clone())), "need latitudes and longitudes");
    assert_eq!(region("--coarsen 1").apply(series.clone()).unwrap(), series);
    let block = region("--coarsen 2").apply(series.clone().located_by_names()).unwrap();
    assert_eq!((block.names(), block.seams()), (&["t_lat0_lon180".to_owned(), "nino".into()][..], &[1][..]));
    assert_close(&values(&block), &[2.5, 0.0, 7.5, 5.0]);
    assert_says(
        refusal(region("--lat 5:9").apply(series.located_by_names())),
        "latitudes -1 to 1 and longitudes 179 to -179",
    );
}

#[test]
fn a_box_or_a_mask_may_leave_out_whole_fields() {
    let names = ["paris_lat49_lon2", "rome_lat42_lon12.7", "buoy_lat45_lon-30"].map(String::from);
    let series = Series::new(names.to_vec(), count_to(3)).unwrap().located_by_names();
    assert_eq!(region("--lat 44:50 --only land").apply(series.clone()).unwrap().names(), ["paris_lat49_lon2"]);
    assert_says(refusal(region("--lon 0:20 --only ocean").apply(series)), "all the data lie on land");
}
