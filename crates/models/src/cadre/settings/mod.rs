//! What a caller asks of a fit.

mod paper;

pub(super) use paper::Orders;
pub use paper::PaperSettings;

use hindcause_engine::backend::Device;
use hindcause_engine::base::settings::{Settings, Value};
use hindcause_series::Knowledge;
use hindcause_series::prepare::Season;

/// The two ways to fit the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "snake_case")]
pub enum Estimator {
    /// Exact likelihood for the noise, and a search for the graph
    #[default]
    Structured,
    /// The published objective, for research: slower and much less accurate
    Paper,
}

/// The settings of a fit. What is left as `None` is chosen from the data.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct Cadre {
    /// How to fit.
    #[setting]
    pub estimator: Estimator,
    /// The number of hidden drivers; may be 0.
    #[setting(value = "K", default = "chosen from the data")]
    pub latents: Option<usize>,
    /// The longest lag of an edge between observed variables; may be 0.
    #[setting(value = "L", default = "chosen from the data")]
    pub lags: Option<usize>,
    /// How many earlier steps the drivers depend on.
    #[setting(value = "L", default = "chosen from the data")]
    pub latent_lags: Option<usize>,
    /// For how many steps the drivers go on acting on the variables; may be 0.
    #[setting(value = "L", default = "chosen from the data")]
    pub driver_delay: Option<usize>,
    /// Let no weight depend on the effect's parents, and fit no variable as its logarithm or its square root.
    #[setting(default = "chosen for each edge")]
    pub linear_edges: bool,
    /// Let no weight depend on time or on the drivers.
    #[setting(default = "chosen for each edge")]
    pub constant_edges: bool,
    /// Leave trends, cycles, level shifts and the levels of separate series in the data, for drivers and edges to
    /// explain.
    #[setting(default = "those that the data show are taken out")]
    pub keep_trends: bool,
    /// The rows are separate samples, not steps in time. There are then no lags and no drivers.
    #[setting]
    pub independent_rows: bool,
    /// The equations are fitted only at the steps of these months. Their lags reach back into the months before.
    #[serde(default)]
    pub season: Option<Season>,
    /// Edges that must or must not be in the graph.
    #[setting(flatten, heading = "Background knowledge")]
    pub knowledge: Knowledge,
    /// Refit this many block-bootstrap replicates, for each edge's frequency and interval.
    ///
    /// The result is in [`Fit::confidence`](super::Fit::confidence).
    #[setting]
    pub bootstrap: usize,
    /// Start the whole fit this many times, each from a seed of its own, and keep the best.
    #[setting(default = "1")]
    pub restarts: Option<usize>,
    /// The same seed gives the same results, on any number of threads.
    #[setting]
    pub seed: u64,
    /// Where the networks are trained. Searching and reading out always run on the CPU.
    #[setting]
    pub device: Device,
    /// Only for [`Estimator::Paper`].
    #[setting(flatten, heading = "The paper estimator")]
    pub paper: PaperSettings,
}
