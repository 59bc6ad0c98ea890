//! Small worlds whose futures are known, and ways to look at results.

use crate::samples::{noise, series};
use crate::shell::{Shell, json};
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::data::{Calendar, Date, Dates, Series, Warning};
use hindcause::forecast::{Backtest, Fit, Forecast, Forecaster, Learned};
use hindcause_report::tables::{Digits, write_series};
use serde_json::Value;

pub fn linear(horizon: usize) -> Forecaster {
    Forecaster { learned: Learned::None, ..Forecaster::new(horizon) }
}

/// Of three steps, with a look-back that keeps a fit quick.
pub fn learning() -> Forecaster {
    Forecaster { lookback: Some(8), ..Forecaster::new(3) }
}

pub fn backtest(settings: &Forecaster, series: &Series) -> Backtest {
    settings.backtest(series, Progress::SILENT).unwrap()
}

pub fn forecast(settings: &Forecaster, series: &Series) -> Forecast {
    settings.fit(series, Progress::SILENT).unwrap().model.forecast(series).unwrap()
}

pub fn chosen(fit: &Fit, setting: &str) -> usize {
    fit.choices.iter().find(|choice| choice.setting == setting).unwrap().value
}

pub fn codes(warnings: &[Warning]) -> Vec<&str> {
    warnings.iter().map(|warning| warning.code).collect()
}

/// Independent AR(1) columns with shocks of variance 1.
pub fn drifting(names: &[&str], rows: usize, memory: f64) -> Series {
    let rng = &mut Rng::new(1);
    series(&Vec::from_iter(names.iter().map(|&name| (name, noise(rows, memory, rng)))))
}

/// `late` repeats `early` two steps on, and `other` has nothing to do with either.
pub fn leading(rows: usize) -> Series {
    let rng = &mut Rng::new(2);
    let early = noise(rows + 2, 0.3, rng);
    let late = early[..rows].iter().map(|value| value + 0.3 * rng.normal()).collect();
    series(&[("early", early[2..].to_vec()), ("late", late), ("other", noise(rows, 0.7, rng))])
}

pub fn dated(series: Series, steps: Vec<Date>) -> Series {
    series.with_dates(Dates { calendar: Calendar::default(), steps }).unwrap()
}

/// `value` is given a row, a column and what stands there.
pub fn changed(series: &Series, value: impl Fn(usize, usize, f64) -> f64) -> Series {
    let (names, width) = (series.names().to_vec(), series.names().len());
    let values =
        (0..series.steps() * width).map(|at| value(at / width, at % width, series.row(at / width)[at % width]));
    let new = Series::new(names, values.collect()).unwrap();
    series.dates().map_or(new.clone(), |dates| new.with_dates(dates.clone()).unwrap())
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, within: f64) {
    assert!((found - expected).abs() <= within, "{found} is not within {within} of {expected}");
}

impl Shell {
    pub fn save(&self, name: &str, series: &Series) {
        write_series(std::fs::File::create(self.0.path().join(name)).unwrap(), series, Digits::All).unwrap();
    }

    pub fn summary(&self, folder: &str) -> Value {
        json(&self.read(&format!("{folder}/summary.json")))
    }

    pub fn cells(&self, name: &str) -> Vec<Vec<String>> {
        self.read(name).lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
    }

    /// Its shape and its values.
    pub fn array(&self, name: &str) -> (Vec<u64>, Vec<f32>) {
        let array = npyz::NpyFile::new(std::fs::File::open(self.0.path().join(name)).unwrap()).unwrap();
        assert_eq!(array.order(), npyz::Order::C);
        (array.shape().to_vec(), array.into_vec().unwrap())
    }
}
