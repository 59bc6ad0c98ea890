//! Calendars, units of time, and the order of steps.

use crate::support::*;
use hindcause::data::{Calendar, Date, Span};

fn stamped(units: &str, calendar: &str, stamps: &[f64]) -> Nc {
    let file = Nc::default().axis("time", stamps).text("units", units).text("calendar", calendar);
    file.variable("x", "time", &count_to(stamps.len()))
}

#[test]
fn dates_are_those_of_cftime() {
    let table = std::fs::read_to_string(fixture("cftime.csv")).unwrap();
    assert!(table.lines().count() > 250);
    for line in table.lines() {
        let [calendar, units, value, expected] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let series = stamped(units, calendar, &[value.parse().unwrap()]).read("").data;
        assert_eq!(series.dates().map(|dates| format!("{:#}", dates.steps[0])).as_deref(), Some(expected), "{line}");
    }
}

#[test]
fn in_every_calendar_each_day_follows_the_one_before() {
    use Calendar::*;
    for calendar in [Standard, ProlepticGregorian, Julian, Noleap, AllLeap, Day360] {
        let mut date = Date::new(-405, 1, 1);
        for seconds in (calendar.seconds(date)..calendar.seconds(Date::new(2101, 1, 1))).step_by(86_400) {
            assert_eq!((calendar.date(seconds), calendar.seconds(date)), (date, seconds), "{calendar:?}");
            date = match date {
                Date { year: 1582, month: 10, day: 4, .. } if calendar == Standard => Date { day: 15, ..date },
                Date { day, .. } if day < calendar.last_day(date) => Date { day: day + 1, ..date },
                Date { year, month: 12, .. } => Date::new(year + 1, 1, 1),
                Date { year, month, .. } => Date::new(year, month + 1, 1),
            };
        }
    }
    assert!(!Standard.has(Date::new(1582, 10, 10)) && Standard.has(Date::new(1500, 2, 29)));
    assert!(Day360.has(Date::new(2001, 2, 30)) && !Noleap.has(Date::new(2000, 2, 29)));
}

#[test]
fn units_are_read_as_people_write_them() {
    for (units, calendar, value, expected) in [
        ("months since 1960-01-01", "360", 0.5, "1960-01-16"),
        ("months since 1960-01-01", "", 481.0, "2000-02-01"),
        ("months since 1960-01-31", "standard", 1.0, "1960-02-29"),
        ("Months since 1960-1-15 12:00", "gregorian", -1.0, "1959-12-15T12:00:00"),
        ("years since 0000-01-01", "", 1990.0833, "1990-02-01"),
        ("years since 1850", "noleap", 150.5, "2000-07-01"),
        ("common_years since 0001-01-01", "365_day", 3.0, "0004-01-01"),
        ("day as %Y%m%d.%f", "proleptic_gregorian", 19970615.75, "1997-06-15T18:00:00"),
        ("month as %Y%m.%f", "", 199706.0, "1997-06-01"),
        ("YYYYMM", "", 199712.0, "1997-12-01"),
        ("days since 2000-02-28", "365_days", 1.0, "2000-03-01"),
        ("days since 2001-02-28", "366_day", 1.0, "2001-02-29"),
        ("days since 2000-02-28", "NO_LEAP", 1.0, "2000-03-01"),
        ("days since 0000-00-00 00:00:00", "", 730486.0, "2000-01-01"),
        ("hour since 0000-01-01 00:00:00", "", 366.0, "0000-01-16T06:00:00"),
        ("seconds since 1970-01-01T00:00:00Z", "", 86399.9999, "1970-01-02"),
        ("secs since 1970-01-01 00:00:00 UTC", "", 60.0, "1970-01-01T00:01:00"),
        ("hrs since 1970-01-01 00:00:0.0 0:00", "", 1.0, "1970-01-01T01:00:00"),
        ("hours since 1970-01-01 00:00 -0630", "", 1.0, "1970-01-01T07:30:00"),
        ("hours since 1970-01-01 00:00 UTC+1", "", 0.0, "1969-12-31T23:00:00"),
        ("nanoseconds since 19700101", "", 864e11, "1970-01-02"),
    ] {
        assert_eq!(stamped(units, calendar, &[value]).read("").data.time(0), expected, "{units}");
    }
}

#[test]
fn time_that_cannot_be_decoded_becomes_step_numbers() {
    for (units, calendar, last, why) in [
        ("", "", 9.0, "has no units"),
        ("days since the start", "", 9.0, "do not give dates"),
        ("days since 2001-02-29", "", 9.0, "do not give dates"),
        ("days since 2000-01-01", "martian", 9.0, "unknown calendar"),
        ("days since 2000-01-01", "", 1e30, "no dates"),
        ("days since 2000-01-01", "", f64::NAN, "missing"),
        ("", "", 1990.0, "has no units"),
        ("", "", 20011301.0, "has no units"),
        ("years", "", 9.0, "do not give dates"),
        ("years before present", "", 1990.0, "do not give dates"),
    ] {
        let file = stamped(units, calendar, &[last, 2.0 * last]);
        let table = file.read("");
        assert_eq!((times(&table.data), table.data.dates()), (vec!["0".into(), "1".into()], None));
        assert_eq!(codes(&table), ["time-not-understood"]);
        assert_says(&table.warnings[0].message, why);
        assert_says(file.error("--time 2000"), "a time range needs dates");
    }
}

#[test]
fn a_mean_stamped_at_the_end_of_its_month_stays_in_that_month() {
    let monthly = |stamps: &[f64], method: &str| {
        let file = Nc::default().axis("time", stamps).text("units", "days since 2000-01-01").text("calendar", "noleap");
        let file = file.text("bounds", "ends").dimension("two", 2).variable("ends", "time two", &[0, 31, 31, 59]);
        file.variable("x", "time", &[1.0, 2.0]).text("cell_methods", method)
    };
    let cesm = monthly(&[31.0, 59.0], "time: mean");
    assert_eq!(times(&cesm.read("").data), ["2000-01-16T12:00:00", "2000-02-15T00:00:00"]);
    assert_eq!(codes(&cesm.read("")), ["time-bounds"]);
    assert_eq!(values(&cesm.read("--time 2000-02").data), [2.0]);
    assert_eq!(times(&monthly(&[0.0, 31.0], "time: mean").read("").data), ["2000-01-01", "2000-02-01"]);
    assert_eq!(times(&monthly(&[31.0, 59.0], "time: point").read("").data), ["2000-02-01", "2000-03-01"]);
}

#[test]
fn each_variable_has_its_own_cell_methods() {
    let file = Nc::default().axis("t", &[31, 59]).text("units", "days since 2001-01-01").text("bounds", "ends");
    let mut file = file.dimension("two", 2).variable("ends", "t two", &[0, 31, 31, 59]);
    let methods = [
        ("a", "area: mean t:point", 2),
        ("b", "time: lat: point", 2),
        ("c", "leadtime: point time: mean (comment: time: point)", 1),
        ("d", "time: point within days time: maximum over days", 1),
    ];
    for (name, method, month) in methods {
        file = file.variable(name, "t", &[1, 2]).text("cell_methods", method);
        assert_eq!(file.read(&format!("--var {name}")).data.dates().unwrap().steps[0].month, month, "{method}");
    }
    for options in ["--var a,c", "--var c,a"] {
        assert_says(file.error(options), "\"c\" is a mean over the interval before each stamp and \"a\" is a value");
    }
    let bare = Nc::days(2).text("bounds", "ends").variable("x", "time", &[1, 2]);
    assert_eq!(codes(&bare.read("")), ["time-bounds-absent"]);
}

#[test]
fn each_variable_has_the_time_that_it_names() {
    let clock = |file: Nc, name, day| file.variable(name, "record", &[day]).text("units", "days since 2001-01-01");
    let file = clock(clock(Nc::default().dimension("record", 1), "centred", 15), "instant", 31);
    let file = file.variable("a", "record", &[1]).text("coordinates", "centred");
    let file = file.variable("b", "record", &[2]).text("coordinates", "instant");
    assert_eq!([file.read("--var a").data.time(0), file.read("--var b").data.time(0)], ["2001-01-16", "2001-02-01"]);
    assert_says(file.error("--var a,b"), "do not have the same time");
}

#[test]
fn a_forecast_is_dated_by_its_valid_time() {
    let starts = |count| Nc::days(count).text("standard_name", "forecast_reference_time");
    let leads = |count| starts(count).axis("step", &[24, 48]).text("units", "hours");
    let valid = |file: Nc, dimensions, days: &[i32]| {
        file.variable("valid_time", dimensions, days).text("units", "days since 2000-01-01")
    };
    let period = |file: Nc| file.text("standard_name", "forecast_period");
    for (file, dimensions, count, options) in [
        (valid(starts(2), "time", &[1, 2]), "time", 2, ""),
        (valid(leads(2), "step time", &[1, 2, 2, 3]), "time step", 4, "--select step=24"),
        (valid(leads(1), "time step", &[1, 2]), "time step", 2, ""),
        (period(starts(2).variable("ahead", "", &[1]).text("units", "days")), "time", 2, ""),
        (period(leads(2)), "time step", 4, "--select step=24"),
        (period(leads(1)), "time step", 2, ""),
    ] {
        let table = file.variable("x", dimensions, &count_to(count)).read(options);
        assert_eq!((times(&table.data), codes(&table)), (vec!["2000-01-02".into(), "2000-01-03".into()], vec![]));
    }
    let several = period(leads(2)).variable("x", "time step", &count_to(4)).read("");
    assert_eq!((several.data.time(0).as_str(), codes(&several)), ("2000-01-01", vec!["reference-time"]));
}

#[test]
fn dates_may_be_whole_numbers_or_fractional_years() {
    for (units, stamps, expected) in [
        ("1", [20010131.0, 20010201.0], ["2001-01-31", "2001-02-01"]),
        ("", [200112.0, 200201.0], ["2001-12-01", "2002-01-01"]),
        ("", [2001013118.0, 2001020100.0], ["2001-01-31T18:00:00", "2001-02-01T00:00:00"]),
        ("year", [1990.0, 1991.0], ["1990-01-01", "1991-01-01"]),
        ("decimal years", [1990.08, 1990.17], ["1990-02-01", "1990-03-01"]),
        ("", [1990.458, 1990.708], ["1990-06-16", "1990-09-16"]),
        ("years", [2001.159, 2001.162], ["2001-02-28", "2001-03-01"]),
        ("years since 2000-01-01", [59.5 / 366.0, 60.5 / 366.0], ["2000-02-29T12:00:00", "2000-03-01T12:00:00"]),
    ] {
        assert_eq!(times(&stamped(units, "", &stamps).read("").data), expected, "{units}");
    }
    let beside = Nc::default().dimension("time", 1).variable("date", "time", &[20010131]).variable("x", "time", &[1]);
    assert_eq!(times(&beside.read("").data), ["2001-01-31"]);
}

#[test]
fn a_step_without_a_stamp_is_left_out_and_no_lag_crosses_its_place() {
    for missing in [f64::NAN, netcdf_writer::NC_FILL_DOUBLE, 1e30] {
        let table = stamped("days since 2000-01-01", "", &[0.0, 1.0, 2.0, missing, 4.0, 5.0]).read("");
        assert_eq!((values(&table.data), table.data.seams()), (vec![0.0, 1.0, 2.0, 4.0, 5.0], &[3][..]));
        assert_eq!((table.data.time(3).as_str(), codes(&table)), ("2000-01-05", vec!["time-missing", "time-breaks"]));
    }
}

#[test]
fn month_lengths_define_the_calendar() {
    let read = |lengths: &[i16], leap_year: &[i16]| {
        let file = Nc::default().axis("time", &[59]).text("units", "days since 2000-01-01");
        let file = file.attribute("month_lengths", Shorts(lengths.into()));
        let file = leap_year.iter().fold(file, |file, &year| file.attribute("leap_year", Shorts(vec![year])));
        file.variable("x", "time", &[1]).read("")
    };
    let common = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    assert_eq!(read(&[30; 12], &[]).data.time(0), "2000-02-30");
    assert_eq!(read(&common, &[]).data.time(0), "2000-03-01");
    assert_eq!(read(&common, &[1996]).data.time(0), "2000-02-29");
    for table in [read(&common, &[1997]), read(&[34, 31, 32, 30, 29, 27, 28, 28, 28, 32, 32, 34], &[])] {
        assert_eq!(table.data.dates(), None);
        assert_says(&table.warnings[0].message, "month_lengths");
    }
}

#[test]
fn steps_are_sorted_and_breaks_are_seams() {
    let days = |stamps: &[f64]| stamped("days since 2000-01-01", "", stamps);
    let unsorted = days(&[2.0, 0.0, 1.0, 3.0]).read("");
    assert_eq!((values(&unsorted.data), codes(&unsorted)), (vec![1.0, 2.0, 0.0, 3.0], vec!["rows-sorted"]));
    for stamps in [[0.0, 1.0, 2.0, 9.0, 10.0, 11.0], [0.0, 1.0, 2.0, 0.0, 1.0, 2.0], [0.0, 1.0, 2.0, 2.0, 3.0, 4.0]] {
        let table = days(&stamps).read("");
        assert_eq!((table.data.seams(), codes(&table)), (&[3][..], vec!["time-breaks"]));
        assert!(table.warnings[0].message.ends_with("No lag crosses them."), "an axis cannot be dropped");
    }
    let within = days(&[0.0, 1.0, 2.0, 9.0]).read("--time :2000-01-05");
    assert_eq!((within.data.steps(), codes(&within)), (3, vec![]));
    assert_says(days(&[0.0, 1.0]).error("--time 1990:1995"), "the data run from 2000-01-01 to 2000-01-02");
}

#[test]
fn dates_may_be_text_a_scalar_or_beside_the_coordinate() {
    let file = Nc::default().dimension("Time", 2).dimension("n", 19);
    let wrf = file.letters("Times", "Time n", b"2005-08-28_00:00:002005-08-28_12:00:00").variable("x", "Time", &[1, 2]);
    assert_eq!(times(&wrf.read("").data), ["2005-08-28T00:00:00", "2005-08-28T12:00:00"]);

    let file = Nc::default().grid(&[0.0], &[0.0]).variable("time", "", &[4]).text("units", "days since 2000-01-01");
    let step = file.variable("x", "lat lon", &[1]).text("coordinates", "time");
    assert_eq!(times(&step.read("").data), ["2000-01-05"]);

    let file = Nc::days(1).axis("lead", &[0, 24]).variable("valid", "lead", &[0, 24]).text("units", "h since 2001-1-1");
    assert_eq!(times(&file.variable("x", "time lead", &[1, 2]).read("").data), ["2001-01-01", "2001-01-02"]);
}

#[test]
fn a_span_holds_both_of_its_ends() {
    let span: Span = "1997-06:1998".parse().unwrap();
    assert!(span.contains(Date::new(1997, 6, 1)) && span.contains(Date { second: 86_399, ..Date::new(1998, 12, 31) }));
    assert!(!span.contains(Date::new(1997, 5, 31)) && !span.contains(Date::new(1999, 1, 1)));
    assert_says(refusal("1998:1997".parse::<Span>()), "ends before it starts");
    assert_says(refusal("1997-13".parse::<Span>()), "expected two dates");
}
