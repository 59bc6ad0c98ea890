//! Data as they come, and settings that cannot work.

use crate::samples::{column, months, series};
use crate::shell::Shell;
use crate::support::*;
use hindcause::base::Progress;
use hindcause::data::Series;
use hindcause::forecast::{Forecaster, Method};

#[test]
fn gaps_cost_little_and_are_not_scored() {
    let whole = drifting(&["a", "b"], 2000, 0.9);
    let gappy = changed(&whole, |row, column, value| if column == 0 && row % 20 == 19 { f64::NAN } else { value });
    let [with, without] = [&gappy, &whole].map(|data| backtest(&linear(1), data));
    assert_eq!(Vec::from_iter(with.by_variable.iter().map(|scores| scores.values())), [380, 400]);
    assert_near(with.overall.of(Method::Model).mse / without.overall.of(Method::Model).mse, 1.0, 0.06);
    assert_eq!(codes(&with.fit.warnings), ["missing-values"]);
    let ahead = forecast(&linear(1), &gappy);
    assert_eq!(codes(&ahead.warnings), ["stale-values"]);
    assert_near(ahead.mean.row(0)[0], 0.9 * gappy.row(1998)[0], 0.5);
}

#[test]
fn each_member_is_forecast_from_its_own_end() {
    let wave = |row: usize, phase: f64| (0.5 * row as f64 + phase).sin();
    let member =
        |rows, phase| dated(series(&[("x", (0..rows).map(|row| wave(row, phase)).collect())]), months(2000, rows, 1));
    let data = Series::stack(vec![("one".into(), member(240, 0.0)), ("two".into(), member(180, 2.0))]).unwrap();
    let mean = forecast(&linear(2), &data).mean;
    let expected = [
        ("one", "2020-01-01", wave(240, 0.0)),
        ("one", "2020-02-01", wave(241, 0.0)),
        ("two", "2015-01-01", wave(180, 2.0)),
        ("two", "2015-02-01", wave(181, 2.0)),
    ];
    assert_eq!(mean.steps(), 4);
    for (row, (member, time, value)) in expected.into_iter().enumerate() {
        assert_eq!((mean.member(row), mean.time(row).as_str()), (Some(member), time));
        assert_near(mean.row(row)[0], value, 0.05);
    }
}

#[test]
fn constant_and_empty_columns_keep_their_place() {
    let alone = drifting(&["x"], 300, 0.7);
    let data = series(&[("flat", vec![4.5; 300]), ("x", column(&alone, 0)), ("empty", vec![f64::NAN; 300])]);
    let fit = Forecaster::new(2).fit(&data, Progress::SILENT).unwrap();
    assert_eq!(codes(&fit.warnings), ["held-columns"]);
    let (ahead, alone) = (fit.model.forecast(&data).unwrap(), forecast(&Forecaster::new(2), &alone));
    for (part, alone) in [(ahead.mean, alone.mean), (ahead.lower, alone.lower), (ahead.upper, alone.upper)] {
        assert_eq!((column(&part, 0), column(&part, 1)), (vec![4.5; 2], column(&alone, 0)));
        assert!(part.column(2).all(f64::is_nan));
    }
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED"]
fn on_real_files_cells_of_sea_ice_do_not_spoil_the_forecast_of_the_ocean() {
    let shared = std::env::var_os("HINDCAUSE_SHARED").unwrap();
    let shell = Shell::new();
    std::fs::copy(std::path::Path::new(&shared).join("data/climate/ersst_v5.nc"), shell.0.path().join("sst.nc"))
        .unwrap();
    shell.succeeds("backtest sst.nc --coarsen 3 --anomalies --horizon 3 --learned none --no-report --out out");
    let error = |method: &str| shell.summary("out")["scores"][method]["mse"].as_f64().unwrap();
    for baseline in ["ridge", "persistence", "climatology"] {
        assert!(error("model") < 0.85 * error(baseline), "{} against {baseline}", error("model"));
    }
}

#[test]
fn values_that_f32_cannot_hold_are_written_as_f64() {
    let shell = Shell::new();
    for (offset, size) in [(0.0, 1e60), (0.0, 1e-60), (1e9, 1.0)] {
        let wave = |row: usize| offset + size * (0.5 * row as f64).sin();
        shell.save("data.csv", &series(&[("x", (0..300).map(wave).collect())]));
        shell.succeeds("backtest data.csv --horizon 2 --learned none --intervals --overwrite --out out");
        for name in ["predictions", "lower", "upper"] {
            let file = std::fs::File::open(shell.0.path().join(format!("out/{name}.npy"))).unwrap();
            let values: Vec<f64> = npyz::NpyFile::new(file).unwrap().into_vec().unwrap();
            assert_eq!(values.len(), 59 * 2);
            (0..values.len()).for_each(|at| assert_near(values[at], wave(240 + at / 2 + at % 2), 0.05 * size));
        }
    }
}

#[test]
fn names_stay_text_and_bounds_never_take_a_name_that_is_in_use() {
    let shell = Shell::new();
    shell.save("data.csv", &drifting(&["x", "x_lower", "sum"], 200, 0.5));
    shell.write("data.csv", &shell.read("data.csv").replacen("sum", "=1+1", 1));
    shell.succeeds("forecast data.csv --horizon 2 --learned none --out ahead");
    assert_eq!(
        shell.cells("ahead/forecast.csv")[0].join(" "),
        "time x x_lower '=1+1 x__lower x_lower__lower '=1+1__lower x__upper x_lower__upper '=1+1__upper"
    );
    shell.succeeds("backtest data.csv --horizon 2 --learned none --out tested");
    assert_eq!(shell.cells("tested/scores_by_variable.csv").last().unwrap()[0], "'=1+1");
}

#[test]
fn what_cannot_work_is_refused_and_leaves_no_folder() {
    let shell = Shell::new();
    shell.save("data.csv", &dated(drifting(&["a", "b"], 200, 0.5), months(2000, 200, 1)));
    shell.save("flat.csv", &series(&[("a", vec![1.5; 200])]));
    let cases = [
        ("forecast data.csv --horizon 0", "the horizon must be from 1 to 5000"),
        ("backtest data.csv --horizon 18446744073709551615", "the horizon must be from 1 to 5000"),
        ("forecast data.csv --horizon 100", "needs at least 116 training rows"),
        ("backtest data.csv --horizon 30", "needs at least 30 validation rows"),
        ("backtest data.csv --horizon 5 --split 100,150,152", "needs at least 5 test rows"),
        ("backtest data.csv --horizon 5 --split 150,100,200", "must rise"),
        ("backtest data.csv --horizon 5 --split 100,150,201", "within the data's 200 rows"),
        ("forecast data.csv --horizon 5 --lookback 0", "the look-back must be from 1 to 5000"),
        ("forecast data.csv --horizon 5 --lookback 5001", "the look-back must be from 1 to 5000"),
        ("forecast data.csv --horizon 5 --lookback 150", "unbroken training windows"),
        ("forecast data.csv --horizon 5 --season DJF", "--season needs --average season"),
        ("forecast data.csv --horizon 5 --base 2000:2005", "add --anomalies"),
        ("forecast data.csv --horizon 2 --anomalies --base 2015:2016", "in the 160 training rows"),
        ("forecast flat.csv --horizon 5", "every column is empty or constant"),
    ];
    cases.iter().for_each(|(words, cause)| shell.refuses(&format!("{words} --out out"), cause));
    for words in
        ["forecast data.csv", "backtest data.csv --horizon 5 --split 1,2", "forecast data.csv --model m --lookback 4"]
    {
        assert_eq!(shell.run(&format!("{words} --out out")).status.code(), Some(2), "{words}");
    }
    assert!(!shell.0.path().join("out").exists());
}

#[test]
fn too_many_weights_are_refused() {
    let names = Vec::from_iter((0..60).map(|at| format!("x{at}")));
    let data = drifting(&Vec::from_iter(names.iter().map(String::as_str)), 12_000, 0.5);
    let refusal = Forecaster { lookback: Some(1000), ..linear(5000) }.fit(&data, Progress::SILENT).unwrap_err();
    assert!(
        matches!(&refusal, hindcause::Error::Input(cause) if cause.contains("with 60 variables and a horizon of 5000")),
        "{refusal}"
    );
}
