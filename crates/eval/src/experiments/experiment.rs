//! The names of the CaDRe paper's experiments.

use hindcause_engine::base::settings::Value;

/// One of the paper's tables, or one half of its Figure 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Experiment {
    /// Figure 4, top: the number of rows
    Samples,
    /// Figure 4, bottom: the number of variables
    Dimensions,
    /// Table 2: the latent regimes
    Table2,
    /// Table A8: up to 200 variables
    A8,
    /// Table A10: the number of drivers
    A10,
    /// Table A11: violated assumptions
    A11,
    /// Table A12: drivers of second order
    A12,
    /// Table A13: the paper estimator's weights
    A13,
}
