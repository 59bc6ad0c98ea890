//! What a caller asks of a solve.

use super::smoothed::Smoothing;
use hindcause_engine::base::settings::{Settings, Value};

/// The ways to find the structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// A search over sets of roots, with nothing to tune
    #[default]
    Exchange,
    /// The paper's objective, annealed from the identity with an L1 term added
    SmoothedRank,
    /// The paper's Algorithm 1 as printed, for research: it often fails
    Published,
}

/// The settings of a solve.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct Slcd {
    /// How to solve.
    #[setting]
    pub solver: Solver,
    /// τ, the most parents of a column: at most 12, and at most a quarter of the rows.
    #[setting(default = "12, or 2 as published")]
    pub tau: Option<usize>,
    /// The same seed gives the same results, on any number of threads.
    #[setting]
    pub seed: u64,
    /// Not for [`Solver::Exchange`].
    #[setting(flatten, heading = "The solvers smoothed-rank and published")]
    pub smoothing: Smoothing,
}
