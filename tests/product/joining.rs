//! Several inputs as one series.

use crate::formats::npy;
use crate::nc::{Nc, assert_close, count_to};
use crate::shell::Shell;
use crate::support::{column, dates, days, hours, months, raised, scattered};
use hindcause::data::{Calendar, Date, Series};

/// Each value tells its month.
fn monthly(shell: &Shell, file: &str, name: &str, dates: &[Date], offset: f64) {
    shell.write_dated(file, name, dates, |_, date| (scattered(date.months() as usize) + offset).to_string());
}

fn values_of(dates: &[Date]) -> Vec<f64> {
    dates.iter().map(|date| scattered(date.months() as usize)).collect()
}

fn members(series: &Series) -> Vec<&str> {
    let mut members = Vec::from_iter((0..series.steps()).filter_map(|step| series.member(step)));
    members.dedup();
    members
}

/// A year of 360 days, by month, on a grid of 2 by 2 whose last cell is land. A value is `year + month / 100 + cell`.
pub fn field(shell: &Shell, file: &str, [name, units]: [&str; 2], year: i32) {
    let value = |at: usize| {
        if at % 4 == 3 { f64::NAN } else { f64::from(year) + (at / 4 + 1) as f64 / 100.0 + (at % 4) as f64 }
    };
    let nc = Nc::default().axis("time", &Vec::from_iter(count_to(12).iter().map(|month| 30.0 * month + 15.0)));
    let nc = nc
        .text("units", &format!("days since {year}-01-01"))
        .text("calendar", "360_day")
        .grid(&[-5.0, 5.0], &[10.0, 20.0]);
    let nc = nc.variable(name, "time lat lon", &Vec::from_iter((0..48).map(value))).text("units", units);
    std::fs::copy(nc.save(), shell.0.path().join(file)).unwrap();
}

#[test]
fn files_that_follow_each_other_are_one_series_in_any_order() {
    let (shell, all) = (Shell::new(), months(1990, 60, 15));
    for (file, range) in [("a.csv", 0..24), ("b.csv", 24..25), ("c.csv", 25..40), ("d.csv", 43..60)] {
        monthly(&shell, file, "x", &all[range], 0.0);
    }
    let loaded = shell.load("d.csv a.csv c.csv b.csv");
    assert_eq!(column(&loaded.data, 0), [values_of(&all[..40]), values_of(&all[43..])].concat());
    assert_eq!((loaded.data.seams(), members(&loaded.data), raised(&loaded)), (&[40][..], vec![], vec!["files-apart"]));
    assert_eq!(loaded.data, shell.load("a.csv b.csv c.csv d.csv").data);

    // Only the second file shows that the calendar has no leap days.
    let noleap = hours(Calendar::Noleap, 1999, 730, 24);
    monthly(&shell, "1999.csv", "x", &noleap[..365], 0.0);
    monthly(&shell, "2000.csv", "x", &noleap[365..], 0.0);
    let daily = shell.load("1999.csv 2000.csv").data;
    assert_eq!((daily.dates().unwrap().calendar, daily.seams()), (Calendar::Noleap, &[][..]));
    shell.cannot_load("a.csv 2000.csv", "a.csv is monthly and 2000.csv is daily");
}

#[test]
fn a_small_or_identical_overlap_is_dropped_and_any_other_makes_members() {
    let (shell, all) = (Shell::new(), months(1990, 80, 1));
    monthly(&shell, "a.csv", "x", &all[..40], 0.0);
    monthly(&shell, "restart.csv", "x", &all[38..], 1000.0);
    monthly(&shell, "download.csv", "x", &all[10..], 0.0);
    monthly(&shell, "run.csv", "x", &all[10..], 1000.0);
    let restarted = shell.load("restart.csv a.csv");
    assert_eq!(
        (restarted.data.steps(), restarted.data.seams(), raised(&restarted)),
        (80, &[][..], vec!["files-overlap"])
    );
    assert_eq!([39, 40].map(|step| restarted.data.row(step)[0] > 1000.0), [false, true]);
    assert_eq!(column(&shell.load("a.csv download.csv").data, 0), values_of(&all));
    let runs = shell.load("run.csv a.csv").data;
    assert_eq!(
        (members(&runs), runs.seams(), dates(&runs)[70].as_str()),
        (vec!["run.csv", "a.csv"], &[70][..], "1990-01-01")
    );
}

#[test]
fn each_member_goes_on_in_the_next_file_and_shares_a_single_index() {
    let (shell, all) = (Shell::new(), months(1990, 8, 1));
    for (file, dates) in [("early.csv", &all[..4]), ("late.csv", &all[4..])] {
        let cells =
            |row: usize, date: Date| format!("{},r{}", f64::from(date.month).powi(2) + (row / 4) as f64 / 2.0, row / 4);
        shell.write_dated(file, "x,run", &[dates, dates].concat(), cells);
    }
    monthly(&shell, "forcing.csv", "f", &all[2..6], 0.0);
    let series = shell.load("late.csv forcing.csv early.csv --series run").data;
    assert_eq!((members(&series), series.seams()), (vec!["r0", "r1"], &[4][..]));
    assert_eq!(column(&series, 0), [9.0, 16.0, 25.0, 36.0, 9.5, 16.5, 25.5, 36.5]);
    assert_eq!(column(&series, 1), values_of(&all[2..6]).repeat(2));
    shell.cannot_load("early.csv forcing.csv --drop run", "time repeats or goes back at \"1990-01-01\" in early.csv");
}

#[test]
fn different_variables_are_joined_by_month_year_or_day_over_their_common_span() {
    let shell = Shell::new();
    let (mut first, second) = (months(1990, 36, 16), months(1991, 36, 30));
    first.remove(20);
    monthly(&shell, "a.csv", "a", &first, 0.0);
    monthly(&shell, "b.csv", "b", &second, 0.0);
    let loaded = shell.load("a.csv b.csv");
    assert_eq!([0, 1].map(|at| column(&loaded.data, at)), [(); 2].map(|()| values_of(&first[12..])));
    assert_eq!((loaded.data.seams(), dates(&loaded.data)[0].as_str()), (&[8][..], "1991-01-16"));
    assert!(loaded.record.steps[2].ends_with("leaves out 12 steps of a.csv, 13 steps of b.csv."));

    shell.write("years.csv", "year,y\n1989,4.5\n1990,1.5\n1991,2.5\n");
    shell.write("july.csv", "date,j\n1990-07-02,7\n1991-07-02,5\n1992-07-01,9\n");
    assert_eq!(shell.load("years.csv july.csv").data.row(1), [2.5, 5.0]);

    let noons =
        Vec::from_iter(hours(Calendar::Noleap, 2000, 90, 24).into_iter().map(|date| Date { second: 43_200, ..date }));
    shell.write_dated("real.csv", "r", &days(2000, 70), |_, date| date.day.to_string());
    shell.write_dated("model.csv", "m", &noons, |_, date| date.day.to_string());
    let daily = shell.load("real.csv model.csv").data;
    assert_eq!((daily.steps(), daily.seams(), column(&daily, 0)), (69, &[][..], column(&daily, 1)));
}

#[test]
fn inputs_that_cannot_be_joined_get_the_cause_and_a_fix_that_works() {
    let shell = Shell::new();
    monthly(&shell, "m.csv", "m", &months(2000, 12, 15), 0.0);
    monthly(&shell, "d.csv", "d", &days(2000, 100), 0.0);
    monthly(&shell, "late.csv", "l", &months(2005, 12, 15), 0.0);
    shell.cannot_load("m.csv d.csv", "m.csv is monthly and d.csv is daily; bring them to one frequency with --average");
    let averaged = shell.load("m.csv d.csv --average month").data;
    assert_eq!([0, 1].map(|at| column(&averaged, at)), [(); 2].map(|()| values_of(&months(2000, 3, 1))));
    shell.cannot_load(
        "m.csv late.csv",
        "no time in common: m.csv is monthly from 2000-01-15 to 2000-12-15, and late.csv",
    );

    shell.write_dated("both.csv", "m,n", &months(2000, 12, 1), |row, _| format!("{0},{0}", scattered(row)));
    shell.cannot_load("m.csv both.csv", "only \"both.csv\" has \"n\"");
    assert_eq!(members(&shell.load("m.csv both.csv --drop n").data), ["m.csv", "both.csv"]);
}

#[test]
fn undated_inputs_are_joined_by_row() {
    let shell = Shell::new();
    shell.write_bytes("v.npy", &npy("|u1", false, "3,", [7, 1, 4]));
    shell.write("u.csv", "u\n0.5\n0.25\n2\n");
    monthly(&shell, "m.csv", "m", &months(2000, 3, 1), 0.0);
    let series = shell.load("v.npy m.csv u.csv --time 2000-02:").data;
    assert_eq!((series.names().join(""), dates(&series)[0].as_str()), ("vmu".into(), "2000-02-01"));
    assert_eq!((column(&series, 0), column(&series, 2)), (vec![1.0, 4.0], vec![0.25, 2.0]));
    shell.write("u.csv", "u\n0.5\n0.25\n");
    shell.cannot_load("v.npy u.csv", "u.csv has no dates, so it is joined by row, but it has 2 rows and v.npy has 3");
}

#[test]
fn fields_in_several_files_and_an_index_make_one_map() {
    let shell = Shell::new();
    for (file, about, year) in [
        ("sst90.nc", ["sst", "degC"], 1990),
        ("sst91.nc", ["sst", "degrees_Celsius"], 1991),
        ("slp.nc", ["slp", "Pa"], 1991),
    ] {
        field(&shell, file, about, year);
    }
    let row = |year| format!("{year}{}\n", String::from_iter((1..=12).map(|month| format!(" {}", month * month))));
    shell.write("nina34.data", &format!("1990 1992\n{}-99.99\n", String::from_iter((1990..1993).map(row))));

    let loaded = shell.load("sst91.nc nina34.data sst90.nc --var sst --lat 0:10");
    assert_eq!((loaded.data.names().join(" "), loaded.data.seams()), ("lat5_lon10 nina34".into(), &[][..]));
    assert_close(loaded.data.row(14), &[1993.03, 9.0]);
    assert!(loaded.record.steps.contains(&"Left out 1 of the 2 cells, which have no values, as over land.".into()));

    let both = shell.load("sst90.nc sst91.nc nina34.data slp.nc --var sst,slp --drop sst_lat-5_lon20 --lat -10:0").data;
    assert_eq!(both.names(), ["sst_lat-5_lon10", "nina34", "slp_lat-5_lon10", "slp_lat-5_lon20"]);
    let geography = both.geography().unwrap();
    let site =
        |at: usize| geography.sites[at].map(|site| (geography.fields[site.field].units.as_str(), site.cell.unwrap()));
    assert_eq!([0, 1, 2, 3].map(site), [Some(("degC", 0)), None, Some(("Pa", 0)), Some(("Pa", 1))]);

    // A file outside the time range is passed over, unless it is the base period's or has variables of its own.
    assert_eq!(shell.load("sst90.nc sst91.nc --time 1991").data.steps(), 12);
    assert_close(shell.load("sst90.nc sst91.nc --time 1991 --anomalies --base 1990").data.row(5), &[1.0; 3]);
    shell.cannot_load(
        "sst90.nc slp.nc --time 1990",
        "slp.nc: no step lies within --time; the data are monthly from 1991",
    );
    field(&shell, "sst92.nc", ["sst", "K"], 1992);
    shell.cannot_load("sst90.nc sst92.nc", "\"sst\" is in \"degC\" in sst90.nc and in \"K\" in sst92.nc");
}

#[test]
fn an_option_must_apply_to_some_input() {
    let shell = Shell::new();
    monthly(&shell, "m.csv", "m", &months(1990, 24, 1), 0.0);
    shell.write("u.csv", "u\n0.5\n0.25\n2\n");
    field(&shell, "sst.nc", ["sst", "K"], 1990);
    field(&shell, "slp.nc", ["slp", "Pa"], 1990);
    for (words, cause) in [
        ("m.csv --var sst", "--var sst applies to none of the files"),
        ("sst.nc slp.nc --var sst,u", "--var u applies to none"),
        ("sst.nc slp.nc --level 500", "--level 500 applies to none"),
        ("m.csv --lat 0:10", "need latitudes and longitudes"),
        ("m.csv --coarsen 2", "need latitudes and longitudes"),
        ("sst.nc m.csv --drop n", "no column \"n\""),
        ("sst.nc --series run", "no column \"run\""),
        ("m.csv --base 1990:1991", "add --anomalies"),
        ("u.csv --time 1990:1991", "u.csv: --time needs dates"),
        ("u.csv --season DJF", "--season needs dates"),
        ("u.csv --average year", "--average needs dates"),
        ("u.csv --anomalies", "--period 12"),
        ("m.csv --average day", "monthly, which is longer"),
    ] {
        shell.cannot_load(words, cause);
    }
    let one = shell.load("sst.nc m.csv --columns m");
    assert_eq!((one.data.steps(), raised(&one)), (24, vec!["unused-files"]));
}

#[test]
fn codes_are_blanked_before_cells_are_averaged() {
    let shell = Shell::new();
    let values = [1.0, 3.0, -999.0, -999.0, 5.0, -999.0, -999.0, -999.0];
    let nc = Nc::days(1).grid(&[-1.0, 1.0], &[0.0, 1.0, 2.0, 3.0]).variable("t", "time lat lon", &values);
    std::fs::copy(nc.save(), shell.0.path().join("t.nc")).unwrap();
    shell.write("t.csv", "lat-1_lon0,lat-1_lon1,lat1_lon0,lat1_lon1\n1,3,5,-999\n2,4,6,-999\n");
    for words in ["t.nc --missing -999", "t.nc", "t.csv", "t.csv --columns lat0_lon0.5"] {
        assert_close(shell.load(&format!("{words} --coarsen 2")).data.row(0), &[3.0]);
    }
}
