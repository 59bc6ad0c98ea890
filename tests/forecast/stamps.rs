//! The times of a forecast go on as those of the data did.

use crate::samples::{days, hours, months};
use crate::shell::Shell;
use crate::support::*;
use hindcause::data::{Calendar, Date, Dates};
use hindcause::forecast::Method;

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

/// From 09:00 to 16:00 on weekdays, from a Monday on.
fn working_hours(count: usize) -> impl Iterator<Item = Date> {
    let all = hours(Calendar::default(), 2024, 24 * 100, 1).into_iter().enumerate();
    all.filter(|(hour, _)| hour / 24 % 7 < 5 && (9..17).contains(&(hour % 24))).map(|(_, date)| date).take(count)
}

#[test]
fn nights_are_passed_over_if_the_data_have_none() {
    let after = |count, zone: &str| after_labels("time,", working_hours(count).map(|date| format!("{date:#}{zone},")));
    assert_eq!(after(199, ""), ["2024-02-02T16:00:00", "2024-02-05T09:00:00", "2024-02-05T10:00:00"]);
    assert_eq!(after(80 + 8, ""), ["2024-01-16T09:00:00", "2024-01-16T10:00:00", "2024-01-16T11:00:00"]);
    assert_eq!(after(200, "+13:00")[0], "2024-02-05T09:00:00+13:00");
}

#[test]
fn a_forecast_reads_across_the_nights_between_working_hours() {
    let wave = crate::samples::series(&[("x", (0..400).map(|row| (0.3 * f64::from(row)).sin()).collect())]);
    let data = dated(wave, working_hours(400).collect()).with_seams((8..400).step_by(8).collect()).unwrap();
    let scores = backtest(&linear(12), &data).overall;
    assert_eq!(scores.values(), 69 * 12);
    assert_near(scores.of(Method::Model).mse, 0.0, 1e-3);
}

#[test]
fn stamps_keep_their_latest_offset() {
    // Hourly through a change of clocks, and daily at one time of day.
    let all = hours(Calendar::default(), 2024, 102, 1);
    let changing = (0..100)
        .map(|row| if row < 50 { format!("{:#}+01:00,", all[row + 1]) } else { format!("{:#}+02:00,", all[row + 2]) });
    assert_eq!(after_labels("time,", changing)[..2], ["2024-01-05T06:00:00+02:00", "2024-01-05T07:00:00+02:00"]);
    for zone in ["-05:00", "Z"] {
        let daily = days(2024, 100).into_iter().map(|date| format!("{date} 22:00:00{zone},"));
        assert_eq!(after_labels("time,", daily)[0], format!("2024-04-10T22:00:00{zone}"));
    }
}

#[test]
fn fractions_of_a_second_go_on() {
    let stamp = |row: usize| format!("2023-12-31T23:59:{:05.2}+01:00,", 30.0 + row as f64 / 4.0);
    assert_eq!(
        after_labels("time,", (0..119).map(stamp)),
        ["2023-12-31T23:59:59.75+01:00", "2024-01-01T00:00:00.00+01:00", "2024-01-01T00:00:00.25+01:00"]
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
