//! Saved models.

use crate::samples::{columns, days, months, series};
use crate::shell::Shell;
use crate::support::*;
use hindcause::base::Progress;
use hindcause::data::Series;
use hindcause::data::prepare::Preparation;
use hindcause::forecast::{Forecaster, Model};
use serde_json::{Value, json};
use std::path::Path;

const FIT: &str = "--horizon 3 --lookback 8 --anomalies --detrend";

fn monthly(rows: usize) -> Series {
    dated(changed(&leading(rows), |row, _, value| value + (row % 12) as f64), months(1900, rows, 1))
}

#[test]
fn a_saved_model_forecasts_as_its_fit_did_and_from_new_data() {
    let (shell, data) = (Shell::new(), monthly(1200));
    shell.save("data.csv", &data);
    let printed = shell.succeeds(&format!("forecast data.csv {FIT} --out fit"));
    assert!(printed.contains("mean cycle and linear trend, fitted to the 960 training rows alone"), "{printed}");
    assert!(shell.summary("fit")["preparation"].to_string().contains("This is undone"));
    assert!(shell.succeeds("forecast data.csv --model fit --out again").contains("This is undone"));
    assert_eq!(shell.read("again/forecast.csv"), shell.read("fit/forecast.csv"));

    // Only the last two years, in another order, and beside a column that the model does not know.
    let mut recent =
        Vec::from_iter(columns(&data).into_iter().rev().map(|(name, values)| (name, values[1176..].to_vec())));
    recent.push(("new", recent[0].1.clone()));
    shell.save("recent.csv", &dated(series(&recent), months(1998, 24, 1)));
    shell.succeeds("forecast recent.csv --model fit/model.safetensors --out recent");
    let [fit, recent] = ["fit", "recent"].map(|folder| shell.cells(&format!("{folder}/forecast.csv")));
    assert_eq!((recent[0].len(), &recent[1][0][..]), (10, "2000-01-01"));
    for (at, name) in fit[0].iter().enumerate().skip(1) {
        let own = recent[0].iter().position(|own| own == name).unwrap();
        (1..4).for_each(|row| assert_near(recent[row][own].parse().unwrap(), fit[row][at].parse().unwrap(), 1e-5));
    }
}

#[test]
fn a_model_refuses_data_and_options_that_are_not_its_own() {
    let shell = Shell::new();
    shell.save("data.csv", &monthly(240));
    shell.save("daily.csv", &dated(leading(50), days(2000, 50)));
    shell.save("undated.csv", &leading(50));
    shell.succeeds(&format!("forecast data.csv {FIT} --learned none --no-report --out fit"));
    shell.succeeds("cadre data.csv --latents 0 --lags 1 --no-report --out causal");
    let bytes = &shell.files("fit")["model.safetensors"];
    std::fs::write(shell.0.path().join("cut"), &bytes[..bytes.len() - 4]).unwrap();
    let cases = [
        ("forecast daily.csv --model fit", "fitted to monthly data, and these are daily"),
        ("forecast undated.csv --model fit", "fitted to data with dates"),
        ("forecast data.csv --model fit --drop late", "late"),
        ("forecast data.csv --model fit --horizon 4", "the model's horizon is 3"),
        ("forecast data.csv --model fit --detrend", "leave out the options"),
        ("forecast data.csv --model causal", "those of `cadre` go to `apply`"),
        ("apply fit data.csv", "to `forecast --model`"),
        ("forecast data.csv --model cut", "not a whole hindcause model"),
        ("forecast data.csv --model data.csv", "not a whole hindcause model"),
        ("forecast data.csv --model nowhere", "nowhere"),
    ];
    cases.iter().for_each(|(words, cause)| shell.refuses(&format!("{words} --out out"), cause));
}

#[test]
fn later_rows_without_numbers_are_warned_about() {
    let (shell, data) = (Shell::new(), changed(&drifting(&["x"], 300, 0.5), |row, _, value| value + row as f64));
    let lines = |rows: std::ops::Range<usize>| String::from_iter(rows.map(|row| format!("{}\n", data.row(row)[0])));
    for (name, rows) in [("data", 0..200), ("grown", 0..300), ("later", 200..300)] {
        shell.write(&format!("{name}.csv"), &format!("x\n{}", lines(rows)));
    }
    shell.succeeds("forecast data.csv --horizon 2 --detrend --average 2 --learned none --no-report --out fit");
    for name in ["grown", "later"] {
        shell.succeeds(&format!("forecast {name}.csv --model fit --no-report --out {name}"));
    }
    let is_warned = |folder| shell.summary(folder)["warnings"].to_string().contains("rows-counted");
    assert_eq!(["fit", "grown", "later"].map(is_warned), [false, false, true]);

    let refusal = String::from_utf8(shell.run("forecast later.csv --model fit --average 4 --out out").stderr).unwrap();
    assert!(refusal.contains("prepared as the fit's were") && !refusal.contains("--prepared"), "{refusal}");
}

/// Where each part of a value is. Of a list, only the first entry is visited.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
    let parts = fields.chain(value.get(0).map(|first| ("0".into(), first)));
    parts.flat_map(|(key, inner)| pointers(inner, format!("{at}/{key}"))).chain([at.clone()]).collect()
}

#[test]
fn a_damaged_model_never_panics() {
    let (data, removal) = (monthly(1200), Preparation { anomalies: true, ..Preparation::default() });
    let fit = Forecaster { removal, ..learning() }.fit(&data, Progress::SILENT).unwrap();
    assert!(chosen(&fit, "learned_percent") > 0);
    let bytes = fit.model.to_bytes().unwrap();
    assert!(Model::from_bytes(&bytes).unwrap() == fit.model);
    assert!((0..bytes.len()).step_by(997).all(|length| Model::from_bytes(&bytes[..length]).is_err()));

    let (header, tensors) = bytes[8..].split_at(u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize);
    let mut header: Value = serde_json::from_slice(header).unwrap();
    let description: Value = serde_json::from_str(header["__metadata__"]["hindcause"].as_str().unwrap()).unwrap();
    let (mut refused, mut panics) = (0, Vec::new());
    for pointer in pointers(&description["model"], "/model".into()) {
        for value in [
            json!(0),
            json!(-1),
            json!(7),
            json!(1u64 << 39),
            json!(u64::MAX),
            json!(1e308),
            json!([]),
            json!(null),
            json!("late"),
        ] {
            let mut damaged = description.clone();
            *damaged.pointer_mut(&pointer).unwrap() = value.clone();
            header["__metadata__"]["hindcause"] = json!(damaged.to_string());
            let text = header.to_string();
            let bytes = [&(text.len() as u64).to_le_bytes(), text.as_bytes(), tensors].concat();
            match std::panic::catch_unwind(|| Model::from_bytes(&bytes)?.forecast(&data)) {
                Ok(outcome) => refused += usize::from(outcome.is_err()),
                Err(_) => panics.push(format!("{pointer} = {value}")),
            }
        }
    }
    assert!(panics.is_empty() && refused > 300, "{refused} were refused, and these panicked: {panics:?}");
}

#[test]
fn results_have_the_same_bytes_on_any_number_of_threads() {
    let shell = Shell::new();
    shell.save("data.csv", &monthly(1200));
    for command in ["forecast", "backtest --intervals"] {
        let [one, three] = [1, 3].map(|threads| {
            shell.succeeds(&format!("{command} data.csv {FIT} --threads {threads} --overwrite --out {threads}"));
            shell.files(&threads.to_string())
        });
        assert!(one.len() > 4 && one == three, "{command}");
    }
}

#[test]
fn a_model_of_format_3_still_gives_its_forecast() {
    let (shell, fixture) =
        (Shell::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-3-forecast"));
    for name in ["data.csv", "model.safetensors", "forecast.csv"] {
        std::fs::copy(fixture.join(name), shell.0.path().join(name)).unwrap();
    }
    shell.succeeds("forecast data.csv --model model.safetensors --out out");
    let [then, now] = ["forecast.csv", "out/forecast.csv"].map(|name| shell.cells(name).concat());
    assert_eq!((then.len(), now.len()), (40, 40));
    for (then, now) in then.iter().zip(&now) {
        match then.parse() {
            Ok(number) => assert_near(now.parse().unwrap(), number, 1e-4),
            Err(_) => assert_eq!(now, then),
        }
    }
}
