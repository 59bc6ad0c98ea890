//! What a caller asks of a forecast.

use super::split::Split;
use hindcause_engine::backend::Device;
use hindcause_engine::base::settings::{Settings, Value};
use hindcause_series::prepare::Preparation;

/// What corrects the linear path, if the validation rows show that it helps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "snake_case")]
pub enum Learned {
    /// A network that also reads CaDRe's drivers, and each variable's parents and children
    #[default]
    Causal,
    /// A network that reads only each variable's own past
    Own,
    /// Nothing
    None,
}

/// The settings of a forecast. What is left as `None` is chosen from the data.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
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
    /// What corrects the linear path, where the validation rows show a gain.
    #[setting]
    pub learned: Learned,
    /// Fit the linear path to the training rows only, and not again with the validation rows once all is chosen.
    #[setting]
    pub no_refit: bool,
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
