//! Tables with a row for each date and station.

use crate::nc::assert_close;
use crate::shell::Shell;
use crate::support::{column, dates, days, raised, scattered};
use hindcause::data::input::Input;

const DAYS: usize = 20;

/// The flow of station 0, 1 or 2.
fn flows(station: usize) -> Vec<f64> {
    (0..DAYS).map(|day| scattered(3 * day + station + 5)).collect()
}

/// The cells of a row come from its date, its station and its flow. A `stride` of 1 keeps the rows in order of time.
fn write(shell: &Shell, header: &str, stride: usize, cells: impl Fn(String, usize, f64) -> String) {
    let row = |at: usize| cells(days(2020, DAYS)[at / 3].to_string(), at % 3, flows(at % 3)[at / 3]) + "\n";
    shell.write(
        "a.csv",
        &format!("{header}\n{}", String::from_iter((0..3 * DAYS).map(|at| row(at * stride % (3 * DAYS))))),
    );
}

#[test]
fn each_station_is_a_variable_in_any_order_of_rows() {
    let shell = Shell::new();
    for stride in [1, 7, 59] {
        for (key, labels) in
            [("station", ["Kiel", "NA", "Ulm"]), ("id", ["007", "33", "101"]), ("k", ["7", "33", "101"])]
        {
            let cells = |date, station: usize, flow| format!("{date},{flow},{},5{station}.5,cm", labels[station]);
            write(&shell, &format!("date,flow,{key},lat,unit"), stride, cells);
            let loaded = shell.load("a.csv");
            assert_eq!((loaded.data.names(), raised(&loaded)[0]), (&labels.map(String::from)[..], "read-as-long"));
            assert_eq!((dates(&loaded.data)[19].as_str(), loaded.data.seams()), ("2020-01-20", &[][..]));
            (0..3).for_each(|station| assert_close(&column(&loaded.data, station), &flows(station)));
        }
    }
    write(&shell, "date,site,flow", 7, |date, station, flow| format!("{date},s{station},{flow}"));
    assert_eq!(
        Input::default().read_moments(&[shell.0.path().join("a.csv")]).unwrap().data.names(),
        ["s0", "s1", "s2"]
    );
    assert_close(&column(&shell.load("a.csv --columns s1").data, 0), &flows(1));
    let panel = shell.load("a.csv --series site").data;
    assert_eq!((panel.names().join(""), panel.seams()), ("flow".into(), &[DAYS, 2 * DAYS][..]));
}

#[test]
fn years_two_keys_and_absent_rows() {
    let shell = Shell::new();
    let rows = (1..24).map(|at| {
        format!("{},{},{},{}\n", ["DE", "FR"][at % 2], ["gdp", "cpi"][at / 2 % 2], 2000 + at / 4, scattered(at))
    });
    shell.write("a.csv", &format!("country,measure,year,value\n{}", String::from_iter(rows)));
    let data = shell.load("a.csv").data;
    assert_eq!(
        (data.names().join(" "), dates(&data)[0].as_str()),
        ("DE_cpi DE_gdp FR_cpi FR_gdp".into(), "2000-01-01")
    );
    assert_close(data.row(0), &[4.5, f64::NAN, 9.5, 1.5]);
}

#[test]
fn several_columns_of_values_need_an_option() {
    let shell = Shell::new();
    write(&shell, "date,site,flow,level", 1, |date, station, flow| format!("{date},s{station},{flow},{}", -flow));
    let plain = shell.load("a.csv");
    assert_eq!((plain.data.steps(), raised(&plain)[0]), (3 * DAYS, "long-table"));
    let wide = shell.load("a.csv --wide site").data;
    assert_eq!(wide.names().join(" "), "flow_s0 flow_s1 flow_s2 level_s0 level_s1 level_s2");
    assert_close(&column(&wide, 2), &flows(2));

    let one = shell.load("a.csv --wide site --columns flow");
    let again = one.recipe.read(&[shell.0.path().join("a.csv")], vec!["s1".into()], &Input::default()).unwrap();
    assert_eq!((one.data.names().join(" "), column(&again.data, 0)), ("s0 s1 s2".into(), flows(1)));
    shell.cannot_load("a.csv --wide river", "no column \"river\"");
}

#[test]
fn rows_that_disagree_are_refused_and_other_repeats_are_no_long_table() {
    let shell = Shell::new();
    write(&shell, "date,site,flow", 1, |date, station, flow| format!("{date},s{station},{flow}"));
    let whole = shell.read("a.csv");
    shell.write("a.csv", &format!("{whole}2020-01-02,s1,3.25\n"));
    shell.cannot_load("a.csv", r#"different values of "flow" for "s1" at "2020-01-02""#);
    shell.write("a.csv", &format!("{whole}2020-01-02,,3.25\n"));
    shell.cannot_load("a.csv", r#"a row for "2020-01-02" does not say which variable"#);

    write(&shell, "date,hour,flow", 1, |date, hour, flow| format!("{date},{hour},{flow}"));
    assert_eq!(shell.load("a.csv").data.names(), ["flow"]);
    write(&shell, "date,count,flow", 1, |date, _, flow| format!("{date},{},{flow}", flow as i64 % 23));
    assert_eq!(shell.load("a.csv").data.names(), ["count", "flow"]);
}
