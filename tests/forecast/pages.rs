//! The pages and figures of forecasts and backtests.

use crate::drawing::{Drawing, stretches};
use crate::samples::months;
use crate::shell::Shell;
use crate::support::*;
use hindcause::data::input::Input;

fn names(shell: &Shell, folder: &str) -> String {
    let files = shell.files(folder);
    for (_, svg) in files.iter().filter(|(name, _)| name.ends_with(".svg")) {
        Drawing::of(str::from_utf8(svg).unwrap());
    }
    Vec::from_iter(files.into_keys()).join(" ")
}

#[test]
fn a_forecast_is_drawn_within_its_band_after_the_data() {
    let (shell, name) = (Shell::new(), "<b>&x");
    shell.save("data.csv", &dated(drifting(&[name], 240, 0.8), months(2000, 240, 1)));
    shell.succeeds("forecast data.csv --horizon 12 --out out");
    assert_eq!(names(&shell, "out"), "forecast.csv forecast.svg model.safetensors report.html summary.json");
    let (svg, page) = (shell.read("out/forecast.svg"), shell.read("out/report.html"));
    assert!(page.contains("12 steps, from 2020-01-01 to 2020-12-01") && page.contains("&lt;b&gt;&amp;x stood at"));
    assert!(!page.contains(name));

    let drawing = Drawing::of(&svg);
    let [past, ahead] = [0, 1].map(|at| drawing.lines()[at].concat());
    let band = stretches(drawing.all("path").find(|path| path.attribute("class") == Some("band")).unwrap()).concat();
    assert_eq!((past.len(), ahead.len(), band.len()), (48, 13, 26));
    assert_near(ahead[1][0], drawing.label("2020")[0], 0.2);
    let value = |y: f64| 2.0 * (y - drawing.label("0")[1]) / (drawing.label("2")[1] - drawing.label("0")[1]);
    for (row, step) in shell.cells("out/forecast.csv")[1..].iter().zip(1..) {
        let drawn = [ahead[step], band[25 - step], band[step]];
        drawn.iter().zip(&row[1..]).for_each(|(point, cell)| assert_near(value(point[1]), cell.parse().unwrap(), 0.02));
    }
    shell.succeeds("forecast data.csv --horizon 12 --no-report --out out");
    assert_eq!(names(&shell, "out"), "forecast.csv model.safetensors summary.json");
}

#[test]
fn a_backtest_says_what_the_joint_path_added_even_if_nothing() {
    let shell = Shell::new();
    shell.save("data.csv", &leading(1500));
    for (learned, lines) in [("causal", 7), ("none", 5)] {
        shell.succeeds(&format!("backtest data.csv --horizon 3 --lookback 8 --learned {learned} --out {learned}"));
        assert_eq!(Drawing::of(&shell.read(&format!("{learned}/errors_by_step.svg"))).lines().len(), lines);
    }
    assert!(names(&shell, "causal").starts_with("coverage.svg errors_by_step.svg errors_by_variable.svg examples.svg"));
    let (page, scores) = (shell.read("causal/report.html"), &shell.summary("causal")["scores"]);
    let saved =
        |other: &str| 100.0 * (1.0 - scores["model"]["mse"].as_f64().unwrap() / scores[other]["mse"].as_f64().unwrap());
    assert!(page.contains(&format!("{:.1}% below that of the linear path alone", saved("linear_path"))));
    assert!(page.contains(&format!("{:.1}% below that of ridge regression", saved("ridge"))));
    assert!(shell.read("none/report.html").contains("the joint path adds nothing"));
}

#[test]
fn a_test_without_values_is_called_so() {
    let shell = Shell::new();
    shell.save("data.csv", &changed(&leading(200), |row, _, value| if row < 160 { value } else { f64::NAN }));
    let printed = shell.succeeds("backtest data.csv --horizon 3 --learned none --out out");
    let page = shell.read("out/report.html");
    assert!([printed, page].iter().all(|text| text.contains("Nothing could be scored") && !text.contains("NaN")));
}

#[test]
fn a_grid_gives_maps_and_a_gridded_forecast() {
    let cells = Vec::from_iter((0..50).map(|cell| format!("lat{}_lon{}", 5 * (cell / 10), 160 + 5 * (cell % 10))));
    let noise = drifting(&Vec::from_iter(cells.iter().map(String::as_str)), 180, 0.8);
    let shell = Shell::new();
    shell.save(
        "data.csv",
        &dated(changed(&noise, |row, _, value| 290.0 + 5.0 * (row % 12) as f64 + value), months(2000, 180, 1)),
    );
    shell.succeeds("forecast data.csv --horizon 6 --anomalies --learned none --out out");
    assert_eq!(
        names(&shell, "out"),
        "forecast.csv forecast.nc forecast.svg forecast_map.svg model.safetensors report.html summary.json"
    );
    assert!(Drawing::of(&shell.read("out/forecast.svg")).says("Shown: 6 of 50 variables"));
    // Neither the mean of 317 nor the cycle of ±27 is left in the maps.
    let svg = shell.read("out/forecast_map.svg");
    assert!(Drawing::of(&svg).says("Step 6, 2015-06-01") && Drawing::of(&svg).says("−5 −4 −3"));

    let table = shell.cells("out/forecast.csv");
    for (field, end) in [("value", ""), ("value_lower", "_lower"), ("value_upper", "_upper")] {
        let input: Input =
            serde_json::from_value(serde_json::json!({ "selection": { "variables": [field] } })).unwrap();
        let grid = input.read(&[shell.0.path().join("out/forecast.nc")]).unwrap().data;
        assert_eq!((grid.names(), grid.steps(), &grid.time(5)[..]), (&cells[..], 6, "2015-06-01"));
        let at = table[0].iter().position(|name| *name == format!("{}{end}", cells[17])).unwrap();
        assert_near(grid.row(5)[17], table[6][at].parse().unwrap(), 1e-4);
    }
    shell.succeeds("backtest data.csv --horizon 6 --anomalies --learned none --out tested");
    assert!(
        names(&shell, "tested").contains("skill_map.svg") && !names(&shell, "tested").contains("errors_by_variable")
    );
}
