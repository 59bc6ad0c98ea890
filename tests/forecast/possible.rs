//! Forecasts keep to the values that a variable can have, and follow series that change.

use crate::samples::{months, series};
use crate::shell::Shell;
use crate::support::*;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::data::prepare::Preparation;
use hindcause::data::{Calendar, Date, Series};
use hindcause::forecast::{Forecast, Forecaster, Method};
use std::f64::consts::TAU;

fn every(seconds: i64, rows: usize) -> Vec<Date> {
    let calendar = Calendar::default();
    let start = calendar.seconds(Date::new(2015, 1, 1));
    (0..rows as i64).map(|row| calendar.date(start + row * seconds)).collect()
}

fn values(forecast: &Forecast, column: usize) -> Vec<f64> {
    [&forecast.mean, &forecast.lower, &forecast.upper].iter().flat_map(|part| part.column(column)).collect()
}

/// Sunshine from 7 to 17 o'clock, and a humidity that is at 100 on many nights.
fn hourly_weather() -> Series {
    let (rng, rows) = (&mut Rng::new(1), 24 * 60);
    let sun = |row: usize| if (7..18).contains(&(row % 24)) { (TAU * (row % 24 - 6) as f64 / 24.0).sin() } else { 0.0 };
    let light = (0..rows).map(|row| 500.0 * sun(row) * (0.3 * rng.normal()).exp()).collect();
    let humidity = (0..rows).map(|row| (98.0 - 40.0 * sun(row) + 5.0 * rng.normal()).min(100.0)).collect();
    dated(series(&[("light", light), ("humidity", humidity)]), every(3600, rows))
}

#[test]
fn limits_hold_and_the_night_is_dark_also_in_anomalies() {
    for anomalies in [false, true] {
        let removal = Preparation { anomalies, ..Preparation::default() };
        let ahead = forecast(&Forecaster { removal, ..linear(24) }, &hourly_weather());
        assert!(values(&ahead, 0).iter().all(|&light| light >= 0.0));
        assert_eq!(values(&ahead, 1).into_iter().fold(0.0, f64::max), 100.0);
        let is_lit = Vec::from_iter(ahead.upper.column(0).map(|light| light > 0.0));
        assert_eq!(is_lit, Vec::from_iter((0..24).map(|hour| (7..18).contains(&hour))));
    }
}

#[test]
fn intervals_follow_the_time_of_day() {
    let spread = |row: usize| 2.0 + (TAU * row as f64 / 24.0).cos();
    let data = changed(&drifting(&["x"], 2400, 0.0), |row, _, value| spread(row) * value);
    let ahead = forecast(&linear(24), &dated(data, every(3600, 2400)));
    let width = |hour: usize| ahead.upper.row(hour)[0] - ahead.lower.row(hour)[0];
    assert_near(width(0) / width(12), 3.0, 0.7);
}

#[test]
fn a_limit_that_was_only_seen_lapses_and_a_stated_one_holds() {
    let falling = |rows: usize| changed(&drifting(&["x"], rows, 0.0), |row, _, value| 205.0 - row as f64 + value);
    let model = linear(20).fit(&falling(200), Progress::SILENT).unwrap().model;
    assert_eq!(model.forecast(&falling(200)).unwrap().mean.row(19), [0.0]);
    assert_near(model.forecast(&falling(230)).unwrap().mean.row(19)[0], -44.0, 3.0);
    let bounded = Forecaster { bounds: vec!["x=-5:".parse().unwrap()], ..linear(20) };
    let model = bounded.fit(&falling(200), Progress::SILENT).unwrap().model;
    assert_eq!(model.forecast(&falling(230)).unwrap().mean.row(19), [-5.0]);
}

#[test]
fn a_direction_that_wavers_around_north_is_forecast_as_north() {
    let data = changed(&drifting(&["wind", "other"], 2000, 0.0), |_, column, value| match column {
        0 => (20.0 * value).rem_euclid(360.0),
        _ => value,
    });
    let settings = Forecaster { circular: vec!["wind=360".parse().unwrap()], ..linear(3) };
    let ahead = forecast(&settings, &data);
    assert_eq!(ahead.mean.names(), data.names());
    let [mean, lower, upper] = [&ahead.mean, &ahead.lower, &ahead.upper].map(|part| part.row(2)[0]);
    assert!((0.0..360.0).contains(&mean) && mean.min(360.0 - mean) < 4.0, "{mean}");
    [mean - lower, upper - mean].into_iter().for_each(|reach| assert_near(reach, 1.645 * 20.0, 5.0));
    assert_eq!(backtest(&settings, &data).by_variable.len(), 2);
}

#[test]
fn a_late_start_is_forecast_at_its_new_level() {
    let noise = drifting(&["late", "other"], 500, 0.0);
    let data = changed(&noise, |row, column, value| if column == 0 && row < 420 { 0.0 } else { 10.0 + 3.0 * value });
    for data in [data.clone(), series(&[("late", data.column(0).collect())])] {
        forecast(&linear(12), &data).mean.column(0).for_each(|mean| assert_near(mean, 10.0, 1.5));
    }
}

#[test]
fn a_shutdown_lasts() {
    let data = changed(&drifting(&["x"], 600, 0.5), |row, _, value| if row < 585 { 50.0 + value } else { 0.0 });
    let ahead = forecast(&linear(30), &data);
    assert!(ahead.mean.column(0).all(|mean| mean == 0.0) && ahead.upper.row(29)[0] > 0.0);
}

#[test]
fn a_peak_returns_on_its_days_and_noise_makes_none() {
    let days = every(86_400, 5 * 365 + 60);
    let is_peak = |date: Date| date.month == 3 && (5..8).contains(&date.day);
    let noise = drifting(&["sales", "steady"], days.len(), 0.0);
    let data = changed(&noise, |row, column, value| value + 30.0 * f64::from(column == 0 && is_peak(days[row])));
    let ahead = forecast(&linear(10), &dated(data, days));
    for (step, &date) in ahead.mean.dates().unwrap().steps.iter().enumerate() {
        assert_near(ahead.mean.row(step)[0], 30.0 * f64::from(is_peak(date)), 2.0);
        assert_near(ahead.mean.row(step)[1], 0.0, 0.5);
    }
}

#[test]
fn any_coverage_holds_and_quantiles_are_written() {
    let data = drifting(&["a", "b", "c"], 4000, 0.0);
    let scores = [0.5, 0.9, 0.99].map(|coverage| backtest(&Forecaster { coverage, ..linear(2) }, &data).overall);
    assert_near(scores[0].coverage(), 0.5, 0.03);
    assert_near(scores[2].coverage(), 0.99, 0.007);
    assert_eq!(scores[0].of(Method::Model), scores[1].of(Method::Model));

    let shell = Shell::new();
    shell.save("data.csv", &drifting(&["x"], 4000, 0.0));
    shell.succeeds("forecast data.csv --horizon 1 --coverage 0.995 --quantiles 0.16,0.5 --out out");
    let cells = shell.cells("out/forecast.csv");
    assert_eq!(cells[0][1..], ["x", "x_lower", "x_upper", "x_q0.16", "x_q0.5"]);
    for (cell, normal) in cells[1][1..].iter().zip([0.0, -2.81, 2.81, -0.99, 0.0]) {
        assert_near(cell.parse().unwrap(), normal, 0.1 + 0.15 * f64::abs(normal));
    }
    assert!(shell.read("out/report.html").contains("99.5% interval"));
    shell.refuses("forecast data.csv --horizon 1 --coverage 90 --out no", "between 0 and 1");
    shell.refuses("forecast data.csv --horizon 1 --bounds y=0:1 --out no", "no column \"y\"");
}

#[test]
fn intervals_hold_in_five_years_of_months() {
    let names = Vec::from_iter((0..150).map(|column| format!("x{column}")));
    let data = dated(drifting(&Vec::from_iter(names.iter().map(String::as_str)), 72, 0.6), months(2000, 72, 1));
    let settings = Forecaster { split: Some("48,60,72".parse().unwrap()), ..linear(6) };
    assert_near(backtest(&settings, &data).overall.coverage(), 0.9, 0.04);
}
