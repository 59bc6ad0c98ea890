//! Data with known truth, and metrics against it.

mod metrics;
mod world;

pub use metrics::{DriverMatch, GraphScore, match_drivers, score_graph};
pub use world::{Truth, World};
