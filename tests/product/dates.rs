//! The dates of a table's rows.

use crate::shell::Shell;
use crate::support::{dates, hours, raised, scattered};
use hindcause::data::input::Loaded;
use hindcause::data::{Calendar, Date, Series};

/// Stamps are set apart by `|`, and the cells of one by `;`.
fn read(header: &str, stamps: &str) -> Loaded<Series> {
    let shell = Shell::new();
    let rows = stamps.split('|').enumerate().map(|(row, stamp)| format!("{stamp};{}\n", scattered(row + 7)));
    shell.write("t.csv", &format!("{header};a\n{}", String::from_iter(rows)));
    shell.load("t.csv")
}

#[test]
fn time_is_dated_however_it_is_written() {
    let monthly = "2023-11-01 2023-12-01 2024-01-01";
    let quarterly = "2023-07-01 2023-10-01 2024-01-01";
    let daily = "2024-01-30 2024-01-31 2024-02-01";
    let hourly = "2024-01-31T23:00:00 2024-02-01 2024-02-01T01:00:00";
    for (header, stamps, expected) in [
        ("date", "2023-11|2023-12|2024-01", monthly),
        ("time", "202311|202312|202401", monthly),
        ("month", "202401|202312|202311", monthly),
        ("when", "Nov 2023|Dec 2023|Jan 2024", monthly),
        ("when", "Nov-23|Dec-23|Jan-24", monthly),
        ("time", "2023.875|2023.958|2024.042", monthly),
        ("year", "2023.833|2023.917|2024.000", monthly),
        ("YR;MON", "2023;11|2023;12|2024;1", monthly),
        ("month;year", "Nov;2023|December;2023|jan;2024", monthly),
        ("date", "2023-11-01T00:00+02:00|2023-12-01T00:00+01:00|2024-01-01T00:00+01:00", monthly),
        ("date", "30.01.2024|31.01.2024|01.02.2024", daily),
        ("date", "1/30/24|1/31/24|2/1/24", daily),
        ("date", "20240130|20240131|20240201", daily),
        ("year;month;day", "2024;1;30|2024;1;31|2024;2;1", daily),
        ("YEAR;DOY", "2024;30|2024;31|2024;32", daily),
        ("date", "31.01.2024 23:00|01.02.2024|01.02.2024 01:00", hourly),
        ("date;clock", "2024-01-31;23:00|2024-02-01;00:00|2024-02-01;01:00", hourly),
        ("year;mo;dy;hr", "2024;1;31;23|2024;1;31;24|2024;2;1;1", hourly),
        ("date", "2024-02-01T00:00+01:00|2024-02-01T02:00+02:00|2024-02-01T01:00Z", hourly),
        ("Year", "1920|1921|1922", "1920-01-01 1921-01-01 1922-01-01"),
        ("date", "2023Q3|2023Q4|2024Q1", quarterly),
        ("when", "Q3 2023|Q4 2023|Q1 2024", quarterly),
        ("when", "2023:q3|2023:q4|2024:q1", quarterly),
        ("year;quarter", "2023.0;3.0|2023.0;4.0|2024.0;1.0", quarterly),
        ("Qtr;Year", "Q3;2023|Q4;2023|Q1;2024", quarterly),
        ("year", "2023.5|2023.75|2024", quarterly),
        ("year;quarter;month", "2023;4;11|2023;4;12|2024;1;1", monthly),
        ("when", "2023M11|2023M12|2024M01", monthly),
        ("decimal date", "2024.0792|2024.0820|2024.0847", daily),
        ("ts", "1706742000|1706745600|1706749200", hourly),
        ("time_ms", "1706749200000|1706745600000|1706742000000", hourly),
        ("date", "30/12/68|31/12/68|01/01/69", "1968-12-30 1968-12-31 1969-01-01"),
        ("time", "0001-01-16|0001-02-15|0001-03-16", "0001-01-16 0001-02-15 0001-03-16"),
    ] {
        let Loaded { data, .. } = read(header, stamps);
        assert_eq!(
            (dates(&data).join(" "), data.seams(), data.names().join("")),
            (expected.into(), &[][..], "a".into()),
            "{stamps}"
        );
    }
}

#[test]
fn an_unnamed_clock_may_have_gaps() {
    let stamps = |stamp: &dyn Fn(usize) -> String| Vec::from_iter((0..20).chain(25..40).map(stamp)).join("|");
    for (stamps, start) in [
        (stamps(&|step| (1_700_000_000 + 600 * step).to_string()), "2023-11-14T22:13:20"),
        (stamps(&|step| format!("{:.4}", 2001.0 + step as f64 / 12.0)), "2001-01-01"),
    ] {
        let data = read("x", &stamps).data;
        assert_eq!((data.names().join(""), dates(&data)[0].as_str(), data.seams()), ("a".into(), start, &[20][..]));
    }
    let people = stamps(&|year| format!("{:.0}", 1e9 * 1.01f64.powi(year as i32)));
    assert_eq!(read("people", &people).data.names(), ["people", "a"]);
}

#[test]
fn a_series_from_the_climate_explorer_is_dated_and_named_after_its_file() {
    let shell = Shell::new();
    let comments = String::from_iter((0..900).map(|note| format!("# history :: step {note}, \"of a long record\n")));
    let rows = (0..30).map(|month| format!(" {:.4} {:.6E}  \n", 2001.0 + month as f64 / 12.0, scattered(month)));
    shell.write("tas.dat", &format!("{comments}# tas [K]\n{}", String::from_iter(rows.clone())));
    let data = shell.load("tas.dat").data;
    assert_eq!(
        (data.names().join(""), dates(&data)[13].as_str(), data.row(2)),
        ("tas".into(), "2002-02-01", &[4.5][..])
    );
    shell.write("tas.dat", &format!("{}{}2003.5 oops\n", comments.replace("::", "is"), String::from_iter(rows)));
    shell.cannot_load("tas.dat", r#"line 931, column "x1""#);
}

#[test]
fn counts_are_not_taken_for_dates() {
    for (header, stamps) in [("time", "1950|1951|1952"), ("date", "43850|43851|43852"), ("time", "0.5|0.75|1")] {
        assert_eq!(read(header, stamps).data.dates(), None, "{stamps}");
    }
    let tenths = read("time", "2024-01-01T00:00:00.2|2024-01-01T00:00:00.1|2024-01-01T00:00:00.3").data;
    assert_eq!((tenths.dates(), tenths.time(0).as_str()), (None, "2024-01-01T00:00:00.1"));
    let coarse = read("year;month", "2020;1|2020;1|2020;1|2020;2|2020;2|2020;2");
    assert_eq!(
        (coarse.data.dates(), coarse.data.seams(), raised(&coarse)),
        (None, &[][..], vec!["time-not-understood"])
    );
}

#[test]
fn doubts_about_dates_are_voiced() {
    let either = read("date", "01/01/2024|01/02/2024|01/03/2024");
    assert_eq!(raised(&either), ["dates-ambiguous"]);
    assert!(either.record.warnings[0].message.contains("read as 2024-02-01, and could be 2024-01-02"));
    assert!(read("date", "2024-01-01|2024-01-32|2024-01-03").record.warnings[0].message.contains("\"2024-01-32\""));
}

#[test]
fn the_calendar_is_told_from_the_dates() {
    let written = |dates: &[Date]| read("time", &Vec::from_iter(dates.iter().map(Date::to_string)).join("|")).data;
    for calendar in [Calendar::ProlepticGregorian, Calendar::Noleap, Calendar::AllLeap, Calendar::Day360] {
        let steps = hours(calendar, 1999, 800, 24);
        let series = written(&steps);
        assert_eq!((series.dates().unwrap().calendar, series.seams()), (calendar, &[][..]));
        assert_eq!(series.dates().unwrap().steps, steps);
    }
    let gap = read("date", "2024-01-28|2024-01-29|2024-01-30|2024-02-01|2024-02-02").data;
    assert_eq!((gap.dates().unwrap().calendar, gap.seams()), (Calendar::ProlepticGregorian, &[3][..]));
}
