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
    ] {
        let file = stamped(units, calendar, &[3.0, last]);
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
