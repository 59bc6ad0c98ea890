//! A forecast depends on the rows before its origin, and on nothing else.

use crate::samples::{columns, months, series};
use crate::support::*;
use hindcause::data::Series;
use hindcause::data::prepare::Preparation;
use hindcause::forecast::{Backtest, Forecaster};

/// Of 2,000 rows, the test starts here.
const TEST: usize = 1600;

/// The forecasts, the lower bounds and the upper, from the origins up to `last`.
fn bits(backtest: &Backtest, last: usize) -> Vec<u32> {
    let blocks = backtest.predictions(TEST..last + 1, true);
    let values = Vec::from_iter(blocks.flat_map(|block| [block.mean, block.lower, block.upper].concat()));
    assert!(values.len() == 3 * (last + 1 - TEST) * 9 && values.iter().all(|value| value.is_finite()));
    values.into_iter().map(f32::to_bits).collect()
}

/// Every way of spoiling the rows from `first` on changes the forecast that has seen them, and nothing before it.
fn assert_blind(settings: &Forecaster, data: &Series, first: usize) {
    let before = backtest(settings, data);
    assert!(chosen(&before.fit, "learned_percent") > 0, "the joint path must take part");
    let spoilers: [fn(usize, f64) -> f64; 3] = [
        |_, _| f64::NAN,
        |row, _| if row % 2 == 0 { 1e9 } else { -1e9 },
        |row, value| if row % 7 == 3 { f64::NAN } else { 5.0 - value },
    ];
    for spoil in spoilers {
        let after =
            backtest(settings, &changed(data, |row, _, value| if row < first { value } else { spoil(row, value) }));
        assert!(after.fit.model.to_bytes().unwrap() == before.fit.model.to_bytes().unwrap(), "the model has changed");
        assert!(bits(&after, first) == bits(&before, first), "an earlier forecast has changed");
        assert!(bits(&after, first + 1) != bits(&before, first + 1));
    }
}

#[test]
fn later_rows_change_no_earlier_forecast() {
    assert_blind(&learning(), &leading(2000), 1700);
}

#[test]
fn test_rows_change_neither_the_model_nor_its_cycle_and_trend() {
    let seasonal = changed(&leading(2000), |row, _, value| value + (row % 12) as f64 + 0.01 * row as f64);
    let removal = Preparation { anomalies: true, detrend: true, ..Preparation::default() };
    assert_blind(&Forecaster { removal, ..learning() }, &dated(seasonal, months(1850, 2000, 1)), TEST);
}

#[test]
fn a_gap_is_not_bridged_before_it_has_ended() {
    // One spans the start of the test, and one the change. The last column keeps its values.
    let is_gap = |row, column| column < 2 && [TEST - 3..TEST + 2, 1696..1703].iter().any(|gap| gap.contains(&row));
    let data = changed(&leading(2000), |row, column, value| if is_gap(row, column) { f64::NAN } else { value });
    assert_blind(&learning(), &data, 1700);
    assert_blind(&learning(), &data, TEST);
}

#[test]
fn a_backtest_forecasts_what_its_model_would_have_at_the_time() {
    let data = leading(2000);
    let backtest = backtest(&learning(), &data);
    for origin in [TEST, 1777, 1997] {
        let past = Vec::from_iter(columns(&data).into_iter().map(|(name, values)| (name, values[..origin].to_vec())));
        let then = backtest.fit.model.forecast(&series(&past)).unwrap();
        let now = backtest.predictions(origin..origin + 1, true).next().unwrap();
        for (then, now) in [(then.mean, now.mean), (then.lower, now.lower), (then.upper, now.upper)] {
            (0..9).for_each(|at| assert_near(f64::from(now[at]), then.row(at / 3)[at % 3], 1e-4));
        }
    }
}
