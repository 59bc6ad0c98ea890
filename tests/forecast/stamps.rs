//! The times of a forecast go on as those of the data did.

use crate::samples::{days, hours, months};
use crate::shell::Shell;
use crate::support::*;
use hindcause::data::{Calendar, Date, Dates};

fn after(calendar: Calendar, steps: Vec<Date>) -> Vec<String> {
    let data = drifting(&["x"], steps.len(), 0.5).with_dates(Dates { calendar, steps }).unwrap();
    let mean = forecast(&linear(3), &data).mean;
    assert_eq!(mean.dates().unwrap().calendar, calendar);
    (0..3).map(|step| mean.time(step)).collect()
}

/// Through a file, since breaks in time are found as it is read.
fn after_labels(heading: &str, labels: impl Iterator<Item = String>) -> Vec<String> {
    let (shell, data) = (Shell::new(), drifting(&["x"], 400, 0.5));
    let rows = labels.zip(data.column(0)).map(|(label, value)| format!("{label}{value}\n"));
    shell.write("data.csv", &format!("{heading}x\n{}", String::from_iter(rows)));
    shell.succeeds("forecast data.csv --horizon 3 --learned none --no-report --out out");
    shell.cells("out/forecast.csv")[1..].iter().map(|row| row[0].clone()).collect()
}

#[test]
fn months_keep_their_day() {
    let (usual, on) = (Calendar::default(), |day| months(2010, 120, day));
    let ends =
        |calendar: Calendar| on(1).into_iter().map(|date| Date { day: calendar.last_day(date), ..date }).collect();
    assert_eq!(after(usual, on(1)), ["2020-01-01", "2020-02-01", "2020-03-01"]);
    assert_eq!(after(usual, ends(usual)), ["2020-01-31", "2020-02-29", "2020-03-31"]);
    assert_eq!(after(Calendar::Noleap, ends(Calendar::Noleap)), ["2020-01-31", "2020-02-28", "2020-03-31"]);
    assert_eq!(after(Calendar::Day360, ends(Calendar::Day360)), ["2020-01-30", "2020-02-30", "2020-03-30"]);
    let middles = on(16).into_iter().map(|date| if date.month == 2 { Date { day: 15, ..date } } else { date });
    assert_eq!(after(usual, middles.collect()), ["2020-01-16", "2020-02-15", "2020-03-16"]);
}

#[test]
fn days_and_hours_follow_their_calendar() {
    let of = |calendar, count, step| after(calendar, hours(calendar, 2020, count, step));
    assert_eq!(of(Calendar::default(), 58, 24), ["2020-02-28", "2020-02-29", "2020-03-01"]);
    assert_eq!(of(Calendar::Noleap, 58, 24), ["2020-02-28", "2020-03-01", "2020-03-02"]);
    assert_eq!(of(Calendar::Day360, 58, 24), ["2020-02-29", "2020-02-30", "2020-03-01"]);
    assert_eq!(of(Calendar::default(), 95, 1), ["2020-01-04T23:00:00", "2020-01-05T00:00:00", "2020-01-05T01:00:00"]);
}

#[test]
fn weekends_are_passed_over_if_the_data_have_none() {
    // 2024 starts on a Monday, and these end on a Thursday.
    let weekdays = days(2024, 137).into_iter().enumerate().filter(|(day, _)| day % 7 < 5);
    assert_eq!(
        after_labels("date,", weekdays.map(|(_, date)| format!("{date},"))),
        ["2024-05-17", "2024-05-20", "2024-05-21"]
    );
}

#[test]
fn numbers_go_on_in_their_step_and_other_rows_are_counted() {
    assert_eq!(after_labels("time,", (0..100).map(|row| format!("{},", 1000 + 5 * row))), ["1500", "1505", "1510"]);
    assert_eq!(
        after_labels("time,", (0..100).map(|row| format!("{:.2},", f64::from(row) / 4.0))),
        ["25.00", "25.25", "25.50"]
    );
    assert_eq!(after_labels("", (0..100).map(|_| String::new())), ["100", "101", "102"]);
}
