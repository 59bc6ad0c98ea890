//! The rows for training, validation and test.

use hindcause_engine::base::{Error, Result};
use std::str::FromStr;

/// The row counts at which training, validation and test end. Where a series has several members, they count its
/// times instead, so that every member is cut at the same moments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Split {
    /// The rows before this are fitted.
    pub training: usize,
    /// Those from there to this judge every choice.
    pub validation: usize,
    /// Those from there to this are only scored.
    pub test: usize,
}

impl Split {
    /// 70%, 10% and 20%.
    pub fn for_backtest(rows: usize) -> Split {
        Split { training: (0.7 * rows as f64) as usize, validation: rows - (0.2 * rows as f64) as usize, test: rows }
    }

    /// A fifth for validation, or one horizon if that is more, and no test.
    pub(super) fn for_forecast(rows: usize, horizon: usize) -> Split {
        Split { training: rows.saturating_sub(horizon.max(rows / 5)), validation: rows, test: rows }
    }

    /// Refuses parts that are too short for this horizon.
    pub(super) fn check(self, (rows, members): (usize, usize), horizon: usize, is_tested: bool) -> Result<()> {
        let Split { training, validation, test } = self;
        Error::require((1..=MAX_HORIZON).contains(&horizon), || {
            format!("the horizon must be from 1 to {MAX_HORIZON} steps, not {horizon}")
        })?;
        Error::require(training <= validation && validation <= test && test <= rows, || {
            format!("the split {training},{validation},{test} must rise, and end within the data's {rows} rows")
        })?;
        let parts = [
            ("training", training, horizon + MIN_WINDOWS.div_ceil(members)),
            ("validation", validation - training, horizon),
            ("test", test - validation, if is_tested { horizon } else { 0 }),
        ];
        parts.into_iter().try_for_each(|(part, has, needs)| {
            Error::require(has >= needs, || {
                format!("a horizon of {horizon} needs at least {needs} {part} rows, and there are {has} of {rows} in all; shorten the horizon{}", if is_tested { ", or give another split" } else { "" })
            })
        })
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Split> {
        match text.split(',').map(|count| count.trim().parse().ok()).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[training, validation, test]) => Ok(Split { training, validation, test }),
            _ => Err(Error::Input("expected three row counts, such as 700,800,1000".into())),
        }
    }
}

pub(super) const MAX_HORIZON: usize = 5000;

pub(super) const MIN_WINDOWS: usize = 16;
