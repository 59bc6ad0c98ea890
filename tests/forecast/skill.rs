//! Forecasts of processes whose best forecasts are known.

use crate::samples::{columns, months, noise, series};
use crate::support::*;
use hindcause::base::random::Rng;
use hindcause::data::prepare::Preparation;
use hindcause::forecast::{Forecaster, Learned, Method, Scores};

/// The share of the linear path's error that is left.
fn left(scores: &Scores) -> f64 {
    scores.of(Method::Model).mse / scores.of(Method::LinearPath).mse
}

#[test]
fn an_autoregression_has_its_theoretical_error_and_coverage() {
    let backtest = backtest(&linear(6), &drifting(&["a", "b", "c", "d"], 6000, 0.8));
    for (scores, step) in backtest.by_step.iter().zip(1..) {
        let best = (1.0 - 0.64f64.powi(step)) / (1.0 - 0.64);
        assert_near(scores.of(Method::Model).mse_in_units / best, 1.0, 0.08);
        assert_near(scores.coverage(), 0.9, 0.025);
    }
}

#[test]
fn a_series_that_outgrows_its_past_is_still_forecast_and_covered() {
    let usual = |row: usize| (0.003 * row as f64 + (row as f64 * std::f64::consts::TAU / 25.0).sin()).exp();
    let data = changed(&drifting(&["a", "b", "c"], 1000, 0.0), |row, _, value| usual(row) * (1.0 + 0.1 * value));
    let scores = backtest(&linear(10), &data).overall;
    let best = (800..1000).map(|row| (0.1 * usual(row)).powi(2)).sum::<f64>() / 200.0;
    assert_near(scores.of(Method::Model).mse_in_units / best, 1.0, 0.35);
    assert_near(scores.coverage(), 0.9, 0.06);
}

#[test]
fn a_perfect_forecast_is_not_lost_to_rounding() {
    for (rows, pace) in [300, 600, 1000].into_iter().flat_map(|rows| [0.3, 0.5, 0.9].map(|pace| (rows, pace))) {
        let wave = series(&[("x", (0..rows).map(|row| (pace * f64::from(row)).sin()).collect())]);
        assert_near(backtest(&linear(5), &wave).overall.of(Method::Model).mse, 0.0, 1e-3);
    }
}

#[test]
fn the_graph_helps_the_variable_that_another_leads() {
    let data = leading(3000);
    let [causal, own] =
        [Learned::Causal, Learned::Own].map(|learned| backtest(&Forecaster { learned, ..learning() }, &data));
    // The first two of its three steps are nearly known.
    assert!(left(&causal.by_variable[1]) < 0.65, "{}", left(&causal.by_variable[1]));
    assert!(chosen(&causal.fit, "edges") > 0);
    assert_near(left(&causal.by_variable[2]), 1.0, 0.05);
    assert_near(left(&own.by_variable[1]), 1.0, 0.03);
}

#[test]
fn a_hidden_driver_helps_the_variables_that_show_it_faintly() {
    let rng = &mut Rng::new(3);
    let driver = noise(2500, 0.8, rng);
    let mut seen = || Vec::from_iter(driver.iter().map(|value| value + 2.0 * rng.normal()));
    let backtest = backtest(&learning(), &series(&["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, seen()))));
    assert_eq!(chosen(&backtest.fit, "latents"), 1);
    assert!(left(&backtest.overall) < 0.97, "{}", left(&backtest.overall));
}

#[test]
fn a_product_of_two_causes_is_forecast() {
    let rng = &mut Rng::new(4);
    let [a, b] = [(); 2].map(|()| noise(1501, 0.0, rng));
    let c = (0..1500).map(|row| a[row] * (1.0 + b[row]) + 0.2 * rng.normal()).collect();
    let data = series(&[("a", a[1..].to_vec()), ("b", b[1..].to_vec()), ("c", c)]);
    // The best linear forecast has an error of 1.04, and the best of all 0.04.
    let error = backtest(&Forecaster { horizon: 1, ..learning() }, &data).by_variable[2].of(Method::Model).mse_in_units;
    assert!(error < 0.1, "{error}");
}

#[test]
fn the_joint_path_does_white_noise_no_harm() {
    let backtest = backtest(&learning(), &drifting(&["a", "b", "c"], 2000, 0.0));
    assert_near(left(&backtest.overall), 1.0, 0.005);
    assert_near(backtest.overall.of(Method::Model).mse / backtest.overall.of(Method::Climatology).mse, 1.0, 0.02);
}

#[test]
fn cycle_and_trend_are_put_back() {
    let usual = |row: usize| 280.0 + (row * row % 12 + row % 12) as f64 + 0.05 * row as f64;
    let data =
        dated(changed(&drifting(&["x"], 365, 0.0), |row, _, value| usual(row) + 0.05 * value), months(1990, 365, 1));
    let removal = Preparation { anomalies: true, detrend: true, ..Preparation::default() };
    let settings = Forecaster { removal, ..linear(14) };
    let (ahead, tested) = (forecast(&settings, &data), backtest(&settings, &data));
    let first = tested.predictions(tested.origins(), false).next().unwrap().mean;
    for (step, &tested_value) in first[..14].iter().enumerate() {
        assert_near(ahead.mean.row(step)[0], usual(365 + step), 0.05);
        assert_near(ahead.lower.row(step)[0], usual(365 + step) - 1.645 * 0.05, 0.05);
        assert_near(ahead.upper.row(step)[0], usual(365 + step) + 1.645 * 0.05, 0.05);
        assert_near(f64::from(tested_value), usual(tested.origins().start + step), 0.05);
    }
}

#[test]
fn units_and_the_order_of_columns_do_not_matter() {
    let data = leading(1500);
    let plain = forecast(&learning(), &data);
    let turned = forecast(&learning(), &series(&Vec::from_iter(columns(&data).into_iter().rev())));
    let (scales, shifts) = ([1e-9, 1e12, 1.8], [0.0, -3e12, 32.0]);
    let scaled = forecast(&learning(), &changed(&data, |_, column, value| scales[column] * value + shifts[column]));
    let parts = [
        [plain.mean, turned.mean, scaled.mean],
        [plain.lower, turned.lower, scaled.lower],
        [plain.upper, turned.upper, scaled.upper],
    ];
    for [plain, turned, scaled] in parts {
        for (step, column) in (0..9).map(|at| (at / 3, at % 3)) {
            assert_eq!(turned.row(step)[2 - column], plain.row(step)[column]);
            assert_near((scaled.row(step)[column] - shifts[column]) / scales[column], plain.row(step)[column], 0.01);
        }
    }
}
