//! Data with known truth, and metrics against it.

mod metrics;
mod tables;
mod world;

pub use metrics::{DriverMatch, GraphScore, match_drivers, score_classes, score_graph};
pub use tables::TwoLayers;
pub use world::{Truth, World};

/// The most values that are simulated at once.
const MAX_CELLS: usize = 50_000_000;
