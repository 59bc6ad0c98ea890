//! A backtest's files say what they claim to.

use crate::samples::{column, hours, months, series};
use crate::shell::Shell;
use crate::support::*;
use hindcause::data::Calendar;
use hindcause::forecast::{Forecaster, Method};

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values.into_iter().filter(|value| !value.is_nan()));
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    mean(values.iter().map(|value| value * value)) - mean(values.iter().copied()).powi(2)
}

#[test]
fn predictions_follow_the_rows_and_columns_of_the_file_whatever_its_stamps() {
    // Waves can be forecast exactly, so each prediction tells which row and column it is for.
    let value = |row: usize, at: usize| [100.0 + 5.0 * (0.9 * row as f64).sin(), 7.0, (0.4 * row as f64).cos()][at];
    let all = Vec::from_iter(
        ["z", "flat", "a"].into_iter().zip(0..).map(|(name, at)| (name, (0..700).map(|row| value(row, at)).collect())),
    );
    let (shell, mut stamps) = (Shell::new(), hours(Calendar::default(), 2020, 703, 1));
    stamps.drain(560..563);
    (stamps[100], stamps[530]) = (stamps[99], stamps[529]);
    shell.save("data.csv", &dated(series(&all), stamps));
    shell.succeeds("backtest data.csv --horizon 5 --split 400,500,650 --learned none --intervals --out out");

    let [(shape, predictions), (_, lower), (_, upper)] =
        ["predictions", "lower", "upper"].map(|name| shell.array(&format!("out/{name}.npy")));
    assert_eq!((shape, lower.len(), upper.len()), (vec![146, 5, 3], predictions.len(), predictions.len()));
    for (at, &predicted) in predictions.iter().enumerate() {
        assert_near(f64::from(predicted), value(500 + at / 15 + at / 3 % 5, at % 3), 0.1);
        assert!(lower[at] <= predicted && predicted <= upper[at]);
    }
    let warnings = shell.summary("out")["warnings"].to_string();
    assert!(warnings.contains("time-breaks") && warnings.contains("slight-breaks"), "{warnings}");
    assert!(!warnings.contains("No lag crosses"), "{warnings}");
}

#[test]
fn the_scores_are_those_of_the_predictions() {
    let gappy = |row, column, value| if row % 31 == 5 * column { f64::NAN } else { value * [1.0, 30.0][column] };
    let (shell, data) = (Shell::new(), changed(&drifting(&["a", "b"], 500, 0.8), gappy));
    shell.save("data.csv", &data);
    let printed = shell.succeeds("backtest data.csv --horizon 4 --learned none --intervals --out out");
    let [predictions, lower, upper] =
        ["predictions", "lower", "upper"].map(|name| shell.array(&format!("out/{name}.npy")).1);
    assert_eq!(predictions.len(), 97 * 4 * 2);

    let actual = |at: usize| data.row(400 + at / 8 + at / 2 % 4)[at % 2];
    let sds = [0, 1].map(|at| variance(&column(&data, at)[..350]).sqrt());
    let expected = |is_scored: &dyn Fn(usize) -> bool| {
        let all = || (0..predictions.len()).filter(|&at| is_scored(at) && !actual(at).is_nan());
        let error = |unit: [f64; 2], power| {
            mean(all().map(|at| ((actual(at) - f64::from(predictions[at])).abs() / unit[at % 2]).powi(power)))
        };
        let covered = mean(all().map(|at| f64::from((lower[at]..=upper[at]).contains(&(actual(at) as f32)))));
        [error(sds, 2), error(sds, 1), error([1.0; 2], 2), error([1.0; 2], 1), covered]
    };
    let check =
        |found: Vec<f64>, expected: [f64; 5]| (0..5).for_each(|at| assert_near(found[at] / expected[at], 1.0, 1e-5));

    let scores = &shell.summary("out")["scores"];
    let overall = ["mse", "mae", "mse_in_units", "mae_in_units"].map(|name| &scores["model"][name]);
    check(
        overall.into_iter().chain([&scores["coverage"]]).map(|score| score.as_f64().unwrap()).collect(),
        expected(&|_| true),
    );
    assert!(printed.contains(&format!("{:.4}", overall[0].as_f64().unwrap())), "{printed}");
    let row = |file: &str, label: &str| {
        let row =
            shell.cells(&format!("out/scores_by_{file}.csv")).into_iter().find(|row| row[..2] == [label, "model"]);
        row.unwrap()[2..].iter().map(|cell| cell.parse().unwrap()).collect()
    };
    (0..4).for_each(|step| check(row("step", &(step + 1).to_string()), expected(&|at| at / 2 % 4 == step)));
    check(row("variable", "b"), expected(&|at| at % 2 == 1));
}

#[test]
fn the_predictions_of_the_scoring_pass_are_those_computed_afresh() {
    let (shell, data) = (Shell::new(), changed(&drifting(&["a", "b"], 2000, 0.8), |_, _, value| value.exp()));
    shell.save("data.csv", &data);
    shell.succeeds("backtest data.csv --horizon 4 --learned none --intervals --no-report --out out");
    let tested = backtest(&linear(4), &data);
    let blocks = Vec::from_iter(tested.predictions(tested.origins(), true).map(|all| [all.mean, all.lower, all.upper]));
    assert!(blocks.len() > 1);
    for (part, name) in ["predictions", "lower", "upper"].into_iter().enumerate() {
        assert!(shell.array(&format!("out/{name}.npy")).1.iter().eq(blocks.iter().flat_map(|block| &block[part])));
    }
}

#[test]
fn ridge_has_a_constant_where_that_is_better() {
    // A centred window of one row holds nothing, so only a constant can follow the climb.
    let climb = series(&[("x", (0..200).map(f64::from).collect())]);
    let scores = backtest(&Forecaster { lookback: Some(1), ..linear(3) }, &climb).overall;
    assert_near(scores.of(Method::Ridge).mse_in_units, 0.0, 1e-3);
}

#[test]
fn the_baselines_are_what_they_are_called() {
    let data = changed(&drifting(&["x"], 3000, 0.5), |row, _, value| value + (row % 12) as f64 / 3.0);
    let (x, settings) = (column(&data, 0), Forecaster { lookback: Some(2), no_refit: true, ..linear(2) });
    let error = |forecast: &dyn Fn(usize, usize) -> f64| {
        mean((2400..2999).flat_map(|origin| [0, 1].map(|step| (x[origin + step] - forecast(origin, step)).powi(2))))
    };
    let [plain, monthly] =
        [data.clone(), dated(data, months(1750, 3000, 15))].map(|data| backtest(&settings, &data).overall);
    assert_near(plain.of(Method::Persistence).mse_in_units, error(&|origin, _| x[origin - 1]), 1e-9);
    let overall = mean(x[..2100].iter().copied());
    assert_near(plain.of(Method::Climatology).mse_in_units, error(&|_, _| overall), 1e-9);
    let of_month = |origin: usize, step: usize| mean(x[(origin + step) % 12..2100].iter().step_by(12).copied());
    assert_near(monthly.of(Method::Climatology).mse_in_units, error(&of_month), 1e-9);

    // A centred window of two rows holds one number, so each step has one weight. So many rows need hardly a penalty.
    let (level, slope) = (|at: usize| (x[at - 1] + x[at - 2]) / 2.0, |at: usize| x[at - 1] - x[at - 2]);
    let weight = |step| {
        mean((2..2099).map(|at| slope(at) * (x[at + step] - level(at)))) / mean((2..2099).map(|at| slope(at).powi(2)))
    };
    let weights = [0, 1].map(weight);
    let ridge = error(&|origin, step| level(origin) + weights[step] * slope(origin));
    [plain, monthly].iter().for_each(|scores| assert_near(scores.of(Method::Ridge).mse_in_units / ridge, 1.0, 0.01));
    assert_eq!(plain.of(Method::LinearPath), plain.of(Method::Model));
}
