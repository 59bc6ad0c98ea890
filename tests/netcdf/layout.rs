//! Dimensions, coordinates, boxes and the choice of variables.

use crate::support::*;
use clap::Parser;
use hindcause::data::netcdf::{DataVariable, variables};
use hindcause::data::{Grid, Position};

/// One step along the equator, whose values count the longitudes.
fn equator(lon: &[f64]) -> Nc {
    Nc::days(1).grid(&[0.0], lon).variable("x", "time lat lon", &count_to(lon.len()))
}

#[test]
fn any_order_of_dimensions_and_latitudes_gives_the_same_series() {
    let plain = Nc::days(2).grid(&[-7.5, 0.0], &[180.0, 185.0]).variable("x", "time lat lon", &count_to(8)).read("");
    assert_eq!(plain.data.names(), ["lat-7.5_lon180", "lat-7.5_lon185", "lat0_lon180", "lat0_lon185"]);
    assert_eq!(values(&plain.data), count_to(8));
    assert_eq!(grid(&plain.data), Some(&rectilinear(&[-7.5, 0.0], &[180.0, 185.0])));

    let file = Nc::days(2).axis("Y", &[-0.0f32, -7.5]).text("units", "degree_N");
    let file = file.axis("X", &[185, 180]).text("standard_name", "longitude").axis("zlev", &[0.0]);
    let turned = file.variable("x", "X time zlev Y", &[3, 1, 7, 5, 2, 0, 6, 4]).read("");
    assert_eq!((turned.data, turned.sha256), (plain.data, plain.sha256));
}

#[test]
fn names_have_the_shortest_decimals_and_edges_of_a_box_belong_to_it() {
    let file = Nc::days(1).axis("lat", &[0.1f32, 0.3, 0.7]).axis("lon", &[1e-14, f64::from(359.9f32)]);
    let series = file.variable("x", "time lat lon", &count_to(6)).read("--lat 0.3:0.1 --lon -0.1:0").data;
    assert_eq!(series.names(), ["lat0.1_lon359.9", "lat0.1_lon0", "lat0.3_lon359.9", "lat0.3_lon0"]);
}

#[test]
fn columns_run_eastward_through_the_box_in_either_convention() {
    let (positive, signed) = ([0.0, 90.0, 180.0, 270.0, 360.0], [-180.0, -90.0, 0.0, 90.0, 180.0]);
    for (lon, options, expected) in [
        (&positive[..], "", &[0, 1, 2, 3][..]),
        (&positive, "--lon -90:90", &[3, 0, 1]),
        (&positive, "--lon 270:90", &[3, 0, 1]),
        (&positive, "--lon -180:180", &[2, 3, 0, 1]),
        (&signed, "", &[0, 1, 2, 3]),
        (&signed, "--lon 90:270", &[3, 0, 1]),
        (&signed, "--lon 90E:90W", &[3, 0, 1]),
        (&signed, "--lon 0:360", &[2, 3, 0, 1]),
        (&[-175.0, -170.0, 175.0, 180.0], "", &[2, 3, 0, 1]),
        (&[175.0, 180.0, 185.0], "--lon -180:180", &[0, 1, 2]),
        (&[350.0, 360.0, 370.0], "--lon 0:10", &[1, 2]),
        (&[-280.0, -190.0, -100.0, -10.0], "--lon 160:270", &[1, 2]),
    ] {
        let expected = Vec::from_iter(expected.iter().map(|&index| f64::from(index)));
        assert_eq!(values(&equator(lon).read(options).data), expected, "{lon:?} {options}");
    }
    assert_eq!(equator(&signed).read("--lon 90:270").data.names(), ["lat0_lon90", "lat0_lon-180", "lat0_lon-90"]);
}

#[test]
fn a_bad_box_is_refused_with_what_the_data_cover() {
    let file = equator(&[170.0, -170.0]);
    assert_says(file.error("--lon 0:90"), "latitudes 0 to 0 and longitudes 170 to -170");
    assert_says(file.error("--lat 0:100"), "--lat takes degrees from -90 to 90");
    assert_says(file.error("--lon nan:5"), "--lon takes degrees");
    assert_says(file.error("--coarsen 0"), "at least 1");
    assert_says(Nc::days(1).variable("x", "time", &[1]).error("--lat 0:5"), "need latitudes and longitudes");
    assert_says(equator(&[0.0, 5000.0]).error(""), "must be degrees");
    assert_eq!(region("--lat 15°s:5.5N").lat, Some([-15.0, 5.5]));
    for bad in ["15E:20E", "-15S:0", "1:2:3", "5:"] {
        assert!(Options::try_parse_from(["--lat", bad]).is_err(), "{bad}");
    }
}

#[test]
fn the_only_data_variable_is_found_among_bounds_areas_and_masks() {
    let file = || {
        let file = Nc::days(1).grid(&[0.0], &[5.0]).dimension("two", 2).variable("time_bnds", "time two", &[0, 1]);
        let file = file.variable("area", "lat lon", &[1]).variable("lsm", "time lat lon", &[1]);
        let file = file.variable("date", "time", &[20000101]).variable("crs", "", &[0]);
        file.variable("u", "time lat lon", &[7]).text("standard_name", "eastward_wind").text("units", "m s-1")
    };
    let series = file().read("").data;
    assert_eq!((series.row(0), series.geography().unwrap().fields[0].units.as_str()), (&[7.0][..], "m s-1"));
    let u = DataVariable { name: "u".into(), standard_name: "eastward_wind".into(), units: "m s-1".into() };
    assert_eq!(variables(&file().save()).unwrap(), [u]);

    let file = file().variable("v", "time lat lon", &[8]).variable("nino", "time", &[9]);
    assert_says(file.error(""), "choose with --var from \"u\", \"v\", \"nino\"");
    assert_says(file.error("--var w"), "there is no variable \"w\"; the data are in \"u\"");
    assert_says(file.error("--var u,area"), "do not have the same time dimension");
    assert_eq!(file.read("--var v").unused, ["u", "nino"]);
    let all = file.read("--var v,nino,u,v --lat -5:5").data;
    assert_eq!(all.names(), ["v_lat0_lon5", "nino", "u_lat0_lon5"]);
    assert_eq!(all.row(0), [8.0, 9.0, 7.0]);
    let fields = all.geography().unwrap().sites.iter().map(|site| site.map(|site| site.field));
    assert!(fields.eq([Some(0), None, Some(1)]));
}

#[test]
fn levels_must_be_chosen_and_each_is_a_field() {
    let file = Nc::days(2).axis("plev", &[85000.0, 50000.0, 20000.0]).text("units", "Pa").grid(&[0.0], &[0.0, 5.0]);
    let file = file.variable("ta", "time plev lat lon", &count_to(12));
    assert_says(file.error(""), "\"85000\", \"50000\", \"20000\". Choose with --level 85000");
    assert_says(file.error("--level 700"), "has no \"700\"; it has \"85000\"");
    assert_says(equator(&[0.0]).error("--level 500"), "--level needs a vertical dimension");
    for options in ["--level 50000", "--level 500", "--level 5e4", "--select plev=500"] {
        let series = file.read(options).data;
        assert_eq!((values(&series), series.names()[0].as_str()), (vec![2.0, 3.0, 8.0, 9.0], "lat0_lon0"));
    }
    let two = file.read("--level 200,850 --coarsen 2").data;
    assert_eq!(two.names(), ["ta_plev20000_lat0_lon2.5", "ta_plev85000_lat0_lon2.5"]);
    assert_close(&values(&two), &[4.5, 0.5, 10.5, 6.5]);
    assert_eq!(values(&file.read("--level all").data), count_to(12));
}

#[test]
fn other_dimensions_are_picked_by_name_or_become_columns() {
    let file = Nc::days(1).axis("band", &[1, 5]).grid(&[0.0], &[0.0]).variable("x", "time band lat lon", &[3, 4]);
    assert_says(file.error(""), "--select band=1");
    assert_eq!(file.read("--select band=5").data.row(0), [4.0]);
    assert_says(file.error("--select band=1 --select lat=0"), "--select needs a dimension \"lat\" besides");
    assert_says(file.error("--select band"), "DIMENSION=VALUE");

    let table = || Nc::days(2).dimension("mode", 2).variable("pc", "mode time", &count_to(4));
    let series = table().read("").data;
    assert_eq!(series.names(), ["pc_mode0", "pc_mode1"]);
    assert_eq!((values(&series), series.geography()), (vec![0.0, 2.0, 1.0, 3.0], None));
    assert_eq!(table().dimension("n", 3).letters("mode", "mode n", b"NAOAO\0").read("").data.names(), ["NAO", "AO"]);
}

#[test]
fn members_are_stacked_with_a_seam_between() {
    let file = Nc::days(2).axis("number", &[1, 2, 7]).grid(&[0.0], &[0.0]);
    let file = file.variable("x", "time number lat lon", &count_to(6));
    let all = file.read("").data;
    assert_eq!((values(&all), all.seams()), (vec![0.0, 3.0, 1.0, 4.0, 2.0, 5.0], &[2, 4][..]));
    assert_eq!((all.member(5), all.time(5).as_str(), all.dates().unwrap().steps.len()), (Some("7"), "2000-01-02", 6));
    let one = file.read("--member 7").data;
    assert_eq!((values(&one), one.member(0)), (vec![2.0, 5.0], None));
    assert_says(file.error("--member 0"), "it has \"1\", \"2\", \"7\"");
    assert_says(equator(&[0.0]).error("--member 1"), "--member needs");
}

#[test]
fn stations_are_named_by_their_ids() {
    let file =
        Nc::days(1).dimension("station", 3).dimension("n", 5).letters("country", "station n", b"NO   NO   NO   ");
    let file =
        file.letters("name", "station n", b"Oslo Bod\xc3\xb8Lost\0").variable("lon", "station", &[10.7, 14.4, 0.0]);
    let file = file.variable("lat", "station", &[59.9, 67.3, f64::NAN]).variable("t", "station time", &[1, 2, 3]);
    let table = file.read("");
    assert_eq!(table.data.names(), ["Oslo", "Bodø"]);
    assert_says(&table.warnings[0].message, "without coordinates: \"Lost\"");
    let north = file.read("--lat 60:90").data;
    let site = north.geography().unwrap().sites[0].unwrap();
    assert_eq!((north.row(0), site.position, grid(&north)), (&[2.0][..], Position { lat: 67.3, lon: 14.4 }, None));
    assert_says(file.error("--coarsen 2"), "--coarsen needs a grid");
    let ragged = file.variable("rows", "station", &[1, 0, 0]).text("sample_dimension", "time");
    assert_says(ragged.error(""), "ragged array");
}

#[test]
fn groups_have_coordinates_of_their_own() {
    let file = fixture("groups.nc");
    assert_says(refusal(read(&file, "--var height")), "several groups have \"height\"");
    let rivers = read(&file, "--var /rivers/height").unwrap().data;
    assert_eq!(rivers.names(), ["Köln", "<b>"]);
    assert_eq!((values(&rivers), rivers.time(1).as_str()), (vec![0.0, 2.0, 1.0, 3.0], "2000-01-02"));
    assert_eq!(rivers.geography().unwrap().fields[0].units, "cm");
    assert_eq!(read(&file, "--var lakes/height").unwrap().data.names(), ["Erie", "Erie_2", "lat48.1_lon9"]);
}

#[test]
fn a_rotated_grid_is_placed_by_its_true_coordinates() {
    let file = Nc::days(1).axis("lat", &[-1.0, 1.0]).text("standard_name", "grid_latitude");
    let file = file.axis("lon", &[-1.0, 0.0, 1.0]).text("standard_name", "grid_longitude");
    let file = file.variable("phi", "lat lon", &[50.0, 51.0, 52.0, 53.0, 54.0, 55.0]).text("units", "degrees_north");
    let file = file.variable("lambda", "lon lat", &[10.0, 9.0, 12.0, 11.0, 14.0, 13.0]).text("units", "degrees_east");
    let series =
        file.variable("x", "time lat lon", &count_to(6)).text("coordinates", "phi lambda").read("--lon 11:13").data;
    assert_eq!(series.names(), ["lat51_lon12", "lat54_lon11", "lat55_lon13"]);
    assert_eq!(series.row(0), [1.0, 4.0, 5.0]);
    assert!(matches!(grid(&series), Some(Grid::Curvilinear { columns: 2, centres }) if centres.len() == 4));
    assert!(series.geography().unwrap().sites.iter().map(|site| site.unwrap().cell.unwrap()).eq([0, 2, 3]));
}

#[test]
fn a_staggered_grid_is_placed_by_the_coordinates_that_it_names() {
    let file = || {
        let points = |file: Nc, name: &str, degrees: f64| {
            let file = file.variable(&format!("{name}LAT"), "j i", &[degrees]).text("units", "degrees_north");
            file.variable(&format!("{name}LONG"), "j i", &[degrees]).text("units", "degrees_east")
        };
        let file = points(points(Nc::days(1).dimension("j", 1).dimension("i", 1), "T", 1.0), "U", 2.0);
        file.variable("u", "time j i", &[7])
    };
    let named = file().text("coordinates", "ULONG ULAT").read("");
    assert_eq!((named.data.names()[0].as_str(), codes(&named)), ("lat2_lon2", vec![]));
    assert_says(&file().read("").warnings[0].message, "placed by \"TLAT\" and \"TLONG\", and not by \"ULAT\"");
}

#[test]
fn a_box_may_cross_the_seam_of_a_global_curvilinear_grid() {
    let lon = Vec::from_iter((0..24).map(|cell| 30 * (cell % 12)));
    let lat = Vec::from_iter((0..24).map(|cell| 10 * (cell / 12) - 5));
    let file = Nc::days(1).dimension("j", 2).dimension("i", 12).variable("XLAT", "time j i", &lat);
    let file = file.variable("XLONG", "time j i", &lon).variable("x", "time j i", &count_to(24));
    assert_eq!(file.read("--lon -30:30").data.row(0), [11.0, 0.0, 1.0, 23.0, 12.0, 13.0]);
    let block = file.read("--lon -30:0 --coarsen 2").data;
    assert_eq!(block.names(), ["lat0_lon345"]);
    assert_close(block.row(0), &[11.5]);
}
