//! The figures of a forecast and of a backtest.

mod bands;
mod by_step;
mod by_variable;
mod departures;

pub use bands::{Panel, Shown, of_examples, of_outlook};
pub use by_step::{of_coverage, of_errors_by_step};
pub use by_variable::of_errors_by_variable;
pub use departures::of_departures;

use super::lines::{self, TRAINING};
use super::units;
use crate::svg::Figure;
use crate::svg::colour::{GREY, LINES};
use hindcause_models::forecast::{Backtest, Fit, Method};
use hindcause_series::{Cadence, Date, Series};

/// The names that the figures of a backtest may have.
pub const BACKTEST_FILES: [&str; 6] =
    [by_step::ERRORS, by_step::COVERED, by_variable::MAP, by_variable::DOTS, bands::EXAMPLES, TRAINING];

/// The names that the figures of a forecast may have.
pub fn forecast_files() -> impl Iterator<Item = &'static str> {
    bands::OUTLOOK.into_iter().chain([departures::FILE, TRAINING])
}

/// What a reader would call it.
pub fn method_name(method: Method) -> &'static str {
    match method {
        Method::Model => "The model",
        Method::LinearPath => "Its linear path alone",
        Method::Ridge => "Ridge regression",
        Method::Persistence => "Persistence",
        Method::Climatology => "Climatology",
    }
}

fn method_colour(method: Method) -> &'static str {
    match method {
        Method::Model => LINES[0],
        Method::LinearPath => LINES[5],
        Method::Ridge => LINES[1],
        Method::Persistence => GREY,
        Method::Climatology => LINES[2],
    }
}

/// The methods worth drawing. The linear path would hide under a model that has no other.
fn methods(backtest: &Backtest) -> Vec<Method> {
    let is_model = backtest.overall.of(Method::LinearPath) == backtest.overall.of(Method::Model);
    Method::ALL.into_iter().filter(|&method| method != Method::LinearPath || !is_model).collect()
}

/// The loss of CaDRe, if it was fitted and trained any network.
pub fn of_learning(fit: &Fit) -> Option<Figure> {
    let caption = "The loss of CaDRe on the training rows; lower is better. A fall here is not yet a gain: the validation \
                   rows decide how much its equations count in the forecast.";
    Some(Figure { caption: caption.into(), ..lines::of_training(&fit.training)? })
}

/// At most so many of some things, each from the middle of an equal share of them.
fn evenly<T: Copy>(all: &[T], most: usize) -> Vec<T> {
    let count = most.min(all.len());
    (0..count).map(|at| all[(2 * at + 1) * all.len() / (2 * count)]).collect()
}

/// The time of a row in a sentence, without a time of day that means nothing.
pub fn when(series: &Series, row: usize) -> String {
    let Some(dates) = series.dates() else { return series.time(row) };
    let is_monthly = matches!(Cadence::of(series), Some(Cadence::Months(_)));
    Date { second: if is_monthly { 0 } else { dates.steps[row].second }, ..dates.steps[row] }
        .to_string()
        .replace('T', " ")
}
