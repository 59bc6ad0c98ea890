//! What a caller asks of a forecast.

use super::{Bounds, COVERAGE, Circular, Split};
use hindcause_engine::backend::Device;
use hindcause_engine::base::settings::{Settings, Value};
use hindcause_engine::base::{Error, Result};
use hindcause_series::Series;
use hindcause_series::prepare::Preparation;

/// The most quantiles that a forecast has beside its interval.
const MAX_QUANTILES: usize = 99;

/// What a forecast of a variable may read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "snake_case")]
pub enum Learned {
    /// Also the other variables, through equations and hidden drivers, as far as the validation rows show a gain
    #[default]
    Causal,
    /// Only its own past
    Own,
    /// The same as `own`
    None,
}

/// The settings of a forecast. What is left as `None` is chosen from the data.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
#[serde(default)]
pub struct Forecaster {
    /// How many steps ahead.
    #[setting(value = "H", required)]
    pub horizon: usize,
    /// The most rows that one forecast reads.
    #[setting(value = "L", default = "chosen from the data")]
    pub lookback: Option<usize>,
    /// The row counts at which training, validation and test end; of several series, the counts of their times.
    ///
    /// Outside a backtest the default is 80% for training and the rest for validation.
    #[setting(value = "A,B,C", default = "70%, 80% and all", parse = str::parse::<Split>)]
    pub split: Option<Split>,
    /// Any anomalies and trend, which are fitted to the training rows and undone in every result. Its other steps are
    /// not taken here.
    pub removal: Preparation,
    /// What the forecast of a variable may read.
    #[setting]
    pub learned: Learned,
    /// Fit to the training rows only, and not again with the validation rows once all is chosen.
    #[setting]
    pub no_refit: bool,
    /// The share of values that an interval should hold.
    #[setting(value = "P")]
    pub coverage: f64,
    /// The probabilities of any quantiles to forecast beside the interval, in rising order.
    #[setting(value = "P,…")]
    pub quantiles: Vec<f64>,
    /// Limits that a column never passes, of which either may be left out. Those that the data show are kept anyway.
    #[setting(value = "NAME=LOW:HIGH", repeated, parse = str::parse::<Bounds>)]
    pub bounds: Vec<Bounds>,
    /// A column that goes round in a circle, and the value that is the same as zero.
    #[setting(value = "NAME=PERIOD", repeated, parse = str::parse::<Circular>)]
    pub circular: Vec<Circular>,
    /// Keep the equations of CaDRe whatever they gain, so that the model can forecast scenarios.
    ///
    /// [`Model::forecast_given`](super::Model::forecast_given) needs them.
    #[setting]
    pub scenarios: bool,
    /// The same seed gives the same results, on any number of threads.
    #[setting]
    pub seed: u64,
    /// Where the networks are trained.
    #[setting]
    pub device: Device,
}

impl Default for Forecaster {
    /// One step ahead.
    fn default() -> Forecaster {
        Forecaster::new(1)
    }
}

impl Forecaster {
    /// With everything else left to the data.
    pub fn new(horizon: usize) -> Forecaster {
        let (lookback, split, removal, learned, no_refit, seed, device) = Default::default();
        let (coverage, (quantiles, bounds, circular, scenarios)) = (COVERAGE, Default::default());
        Forecaster {
            horizon,
            lookback,
            split,
            removal,
            learned,
            no_refit,
            coverage,
            quantiles,
            bounds,
            circular,
            scenarios,
            seed,
            device,
        }
    }

    /// Refuses settings that make no sense, or that do not suit these data.
    pub(super) fn check(&self, series: &Series) -> Result<()> {
        self.device.check()?;
        let probabilities = self.quantiles.iter().map(|level| ("a quantile", level));
        for (what, level) in probabilities.chain([("the coverage", &self.coverage)]) {
            Error::require(0.0 < *level && *level < 1.0, || format!("{what} must lie between 0 and 1, not {level}"))?;
        }
        Error::require(self.quantiles.len() <= MAX_QUANTILES && self.quantiles.is_sorted_by(|a, b| a < b), || {
            format!("the quantiles must rise, and there may be at most {MAX_QUANTILES}")
        })?;
        Error::require(!self.scenarios || self.learned == Learned::Causal && series.names().len() > 1, || {
            "a scenario needs causal equations, and so several variables and `learned` left as causal".into()
        })?;
        for Bounds { name, lowest, highest } in &self.bounds {
            let is_plain = self.circular.iter().all(|angle| angle.name != *name);
            Error::require(series.names().contains(name), || format!("the data has no column {name:?} to bound"))?;
            Error::require(is_plain, || format!("{name:?} is circular, so it has no bounds"))?;
            let are_numbers = lowest.iter().chain(highest).all(|bound| bound.is_finite());
            Error::require(are_numbers && lowest.zip(*highest).is_none_or(|(low, high)| low < high), || {
                format!("the bounds of {name:?} must be finite, with the lower one first")
            })?;
        }
        Ok(())
    }
}
