//! What a caller asks of a fit.

mod paper;

pub(super) use paper::Orders;
pub use paper::PaperSettings;

use hindcause_engine::backend::Device;
use hindcause_series::Knowledge;

/// The two ways to fit the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Estimator {
    /// Exact likelihood for the noise, and a search for the graph
    #[default]
    Structured,
    /// The published objective, for research: slower and much less accurate
    Paper,
}

/// The settings of a fit. What is left as `None` is chosen from the data.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cadre {
    /// How to fit.
    pub estimator: Estimator,
    /// The number of hidden drivers; may be 0.
    pub latents: Option<usize>,
    /// The longest lag of an edge between observed variables; may be 0.
    pub lags: Option<usize>,
    /// How many earlier steps the drivers depend on.
    pub latent_lags: Option<usize>,
    /// For how many steps the drivers go on acting on the variables; may be 0.
    pub driver_delay: Option<usize>,
    /// No edge's weight may depend on the effect's parents, and no variable is fitted as its logarithm or its square root.
    pub linear_edges: bool,
    /// No edge's weight may depend on time or on the drivers.
    pub constant_edges: bool,
    /// Trends, cycles, level shifts and the levels of separate series stay in the data, for drivers and edges to explain.
    pub keep_trends: bool,
    /// The rows are separate samples, not steps in time. There are then no lags and no drivers.
    pub independent_rows: bool,
    /// Edges that must or must not be in the graph.
    pub knowledge: Knowledge,
    /// How many block-bootstrap replicates to fit, for [`Fit::confidence`](super::Fit::confidence).
    pub bootstrap: usize,
    /// How many times the whole fit is started, each from a seed of its own; the best is kept. By default once.
    pub restarts: Option<usize>,
    /// The same seed gives the same bits, on any number of threads.
    pub seed: u64,
    /// Where the networks are trained. Searching and reading out always run on the CPU.
    pub device: Device,
    /// Only for [`Estimator::Paper`].
    pub paper: PaperSettings,
}
