//! Anomalies, trends, and the cycles that are left without them.

use crate::nc::assert_close;
use crate::shell::Shell;
use crate::support::{column, days, hours, months, noise, raised, scattered, series};
use hindcause::base::random::Rng;
use hindcause::data::prepare::{Baseline, Preparation, Record, cycles_left};
use hindcause::data::{Calendar, Date, Dates, Series};
use std::f64::consts::TAU;

fn cycle(date: Date) -> f64 {
    f64::from(date.month).powi(2) / 7.0
}

fn dated(columns: &[(&str, Vec<f64>)], calendar: Calendar, steps: &[Date]) -> Series {
    series(columns).with_dates(Dates { calendar, steps: steps.to_vec() }).unwrap()
}

fn anomalies(detrend: bool) -> Preparation {
    Preparation { anomalies: true, detrend, ..Default::default() }
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |largest, value| if value.is_nan() { f64::INFINITY } else { value.abs().max(largest) })
}

#[test]
fn monthly_anomalies_are_against_the_base_period_wherever_it_lies() {
    let shell = Shell::new();
    shell.write_dated("t.csv", "x", &months(2000, 72, 15), |_, date| {
        (cycle(date) + f64::from(date.year - 2000)).to_string()
    });
    shell.write_dated("late.csv", "y", &months(2004, 24, 1), |row, _| scattered(row).to_string());
    let yearly = |words: &str| Vec::from_iter(shell.load(words).data.column(0).skip(4).step_by(12));
    assert_close(&yearly("t.csv --anomalies"), &[-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]);
    assert_close(&yearly("t.csv --anomalies --time 2004:"), &[-0.5, 0.5]);
    assert_close(&yearly("t.csv --anomalies --time 2004: --base 2000:2001"), &[3.5, 4.5]);
    assert_close(&yearly("t.csv late.csv --anomalies"), &[-0.5, 0.5]);
    assert_close(&yearly("t.csv late.csv --anomalies --base 2000:2004"), &[2.0, 3.0]);
    assert_eq!(raised(&shell.load("t.csv late.csv --anomalies --base 2000:2004")), ["base-incomplete"]);
    assert_close(
        &column(&shell.load("t.csv --anomalies --base 2001 --season JJA --average season").data, 0)[..3],
        &[-1.0, 0.0, 1.0],
    );
    shell.cannot_load("t.csv --anomalies --base 1961:1990", "no step lies within --base");
    shell.cannot_load("t.csv --anomalies --base 2000-01:2000-06", "the base period holds no July");
    shell.cannot_load("t.csv --anomalies --time 2000", "at least two whole cycles");

    shell.write("t.csv", &shell.read("t.csv").replace(&format!("2000-03-15,{}", 9.0 / 7.0), "2000-03-15,"));
    let holed = shell.load("t.csv --anomalies --base 2000");
    assert!(raised(&holed) == ["no-baseline"] && holed.data.row(14)[0].is_nan() && holed.data.row(15)[0].is_finite());
}

#[test]
fn the_trend_is_fitted_with_the_cycle_against_true_time_and_around_gaps() {
    let mut steps = months(2000, 100, 15);
    steps.drain(30..55);
    let wiggle = |date: Date| {
        if date.month == 3 { [1.0, -2.0, 1.0].get(date.year as usize - 2000).copied().unwrap_or(0.0) } else { 0.0 }
    };
    let mut x = Vec::from_iter(steps.iter().map(|&date| cycle(date) + 0.03 * date.months() as f64 + wiggle(date)));
    let mut expected = Vec::from_iter(steps.iter().map(|&date| wiggle(date)));
    (x[40], expected[40]) = (f64::NAN, f64::NAN);
    let data = dated(&[("x", x)], Calendar::default(), &steps);
    for base in [None, Some("2006:2007".parse().unwrap())] {
        let preparation = Preparation { base, ..anomalies(true) };
        assert_close(&column(&preparation.apply(data.clone(), &mut Record::default()).unwrap().0, 0), &expected);
    }

    let shell = Shell::new();
    shell.write("t.csv", "time,x\n0,6\n1,5\n2,10\n10,25\n11,27\n");
    assert_close(&column(&shell.load("t.csv --detrend").data, 0), &[1.0, -2.0, 1.0, 0.0, 0.0]);
    shell.write("t.csv", "x\n1\n10\n3\n14\n5\n18\n");
    assert_close(&column(&shell.load("t.csv --anomalies --period 2").data, 0), &[-2.0, -4.0, 0.0, 0.0, 2.0, 4.0]);
}

#[test]
fn daily_and_hourly_cycles_are_removed_in_every_calendar() {
    for calendar in [Calendar::Standard, Calendar::Noleap, Calendar::Day360] {
        for step in [24, 6] {
            let steps = hours(calendar, 1999, 1500 * 24 / step as usize, step);
            let value = |&date: &Date| {
                let [start, end] = [0, 1].map(|later| calendar.seconds(Date::new(date.year + later, 1, 1)) as f64);
                let (year, day) = (
                    TAU * (calendar.seconds(date) as f64 - start) / (end - start),
                    TAU * f64::from(date.second) / 86_400.0,
                );
                280.0 + 9.0 * year.cos() + (3.0 * year).sin() + (4.0 + year.sin()) * day.cos()
            };
            let mut x = Vec::from_iter(steps.iter().map(value));
            x[700] += 5.0;
            let (left, _) =
                anomalies(false).apply(dated(&[("x", x)], calendar, &steps), &mut Record::default()).unwrap();
            // A smooth cycle does not follow one day's weather, as the mean of four such days would.
            assert!(
                (left.row(700)[0] - 5.0).abs() < 0.05 && largest(left.column(0).take(700)) < 0.05,
                "{calendar:?} {step}"
            );
        }
    }
    let shell = Shell::new();
    shell.write_dated("t.csv", "x", &days(2000, 200), |row, _| scattered(row).to_string());
    shell.cannot_load("t.csv --anomalies", "need a year of them, and there are 200 days");
    shell.write_dated("t.csv", "x", &hours(Calendar::default(), 2000, 8, 6), |row, _| {
        (row % 4 * 10 + row / 4).to_string()
    });
    assert_close(&column(&shell.load("t.csv --anomalies").data, 0), &[[-0.5; 4], [0.5; 4]].concat());
}

#[test]
fn what_never_varies_stays_exactly_constant() {
    for steps in [months(2000, 131, 1), days(2000, 1000)] {
        let line = Vec::from_iter((0..steps.len()).map(|row| 0.1 * row as f64));
        let mut ice = vec![f64::from(-1.8f32); steps.len()];
        ice[5] = f64::NAN;
        let data = dated(&[("ice", ice), ("line", line)], Calendar::default(), &steps);
        let (left, _) = anomalies(true).apply(data, &mut Record::default()).unwrap();
        assert_eq!([0, 1].map(|at| largest(left.column(at).skip(6))), [0.0; 2]);
    }
}

#[test]
fn a_baseline_from_the_first_rows_is_stored_and_goes_on_into_later_ones() {
    let steps = months(2000, 60, 1);
    let part = |steps: &[Date], jump: f64, order: [&'static str; 2]| {
        let values = |name| {
            steps
                .iter()
                .map(|&date| cycle(date) + jump + if name == "a" { 0.5 * date.months() as f64 } else { 0.0 })
                .collect()
        };
        dated(&order.map(|name| (name, values(name))), Calendar::default(), steps)
    };
    let baseline = Baseline::fit(&part(&steps[..30], 0.0, ["a", "b"]), &[], &anomalies(true)).unwrap();
    let baseline: Baseline = serde_json::from_str(&serde_json::to_string(&baseline).unwrap()).unwrap();
    let later = baseline.subtract(part(&steps[41..], 3.0, ["b", "a"]), &mut Vec::new()).unwrap();
    assert_close(&[column(&later, 0), column(&later, 1)].concat(), &[3.0; 38]);
    let refusal = baseline.subtract(part(&days(2005, 9), 0.0, ["a", "b"]), &mut Vec::new()).unwrap_err();
    assert!(refusal.to_string().contains("those of monthly data, and these are daily"));
}

#[test]
fn a_cycle_is_pointed_out_and_red_noise_is_not() {
    let (rng, names) = (&mut Rng::new(1), Vec::from_iter((0..150).map(|at| format!("x{at}"))));
    let codes = |series: &Series| Vec::from_iter(cycles_left(series).into_iter().map(|warning| warning.code));
    let hourly = hours(Calendar::default(), 2000, 24 * 30, 1);
    for (steps, code) in [
        (months(2000, 36, 1), "seasonal-cycle"),
        (months(2000, 480, 1), "seasonal-cycle"),
        (days(2000, 1100), "seasonal-cycle"),
        (hourly, "daily-cycle"),
    ] {
        let mut red = |at: usize| {
            let (values, trend) =
                (noise(steps.len(), [0.0, 0.7, 0.95, 1.0, -0.5][at % 5], rng), (at % 3) as f64 / 10.0);
            Vec::from_iter(values.into_iter().enumerate().map(|(row, value)| value + trend * row as f64))
        };
        let mut columns = Vec::from_iter(names.iter().enumerate().map(|(at, name)| (name.as_str(), red(at))));
        assert_eq!(codes(&dated(&columns, Calendar::default(), &steps)), [""; 0], "{} steps", steps.len());

        let phase = |date: &Date| {
            if code == "daily-cycle" { f64::from(date.second) / 86_400.0 } else { f64::from(date.month) / 12.0 }
        };
        columns[0].1.iter_mut().zip(&steps).for_each(|(value, date)| *value += 6.0 * (TAU * phase(date)).cos());
        let cyclic = dated(&columns, Calendar::default(), &steps);
        assert!(
            codes(&cyclic) == [code] && cycles_left(&cyclic)[0].message.contains("1 of the 150 variables: \"x0\".")
        );
        assert_eq!(codes(&anomalies(true).apply(cyclic, &mut Record::default()).unwrap().0), [""; 0]);
    }
}

#[test]
fn the_advice_has_the_length_of_the_cycle() {
    let rng = &mut Rng::new(2);
    for period in [4, 7, 12, 24] {
        let values = noise(480, 0.5, rng).into_iter().enumerate().map(|(row, value)| value + (row % period) as f64);
        let columns = [("x", Vec::from_iter(values))];
        let advice = format!("--anomalies --period {period} removes it");
        assert!(cycles_left(&series(&columns))[0].message.contains(&advice), "{period}");
        if period == 7 {
            let warnings = cycles_left(&dated(&columns, Calendar::default(), &days(2020, 480)));
            assert!(warnings[0].code == "weekly-cycle" && warnings[0].message.contains(&advice));
        }
    }
}
