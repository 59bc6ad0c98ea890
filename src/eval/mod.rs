//! Data with known truth, and metrics against it.

mod flow;
mod metrics;
mod tables;
mod world;

pub use metrics::{
    DriverMatch, GraphScore, KnownMatch, LatentScores, SizedScore, WindScore, kernel_r2, loadings, match_drivers,
    match_known, score_classes, score_graph, score_latents, score_sized, score_wind, source_mcc,
};
pub use tables::TwoLayers;
pub use world::{Generator, Noise, Ocean, Regime, Truth, Violation, World};

/// The most values that are simulated at once.
const MAX_CELLS: usize = 50_000_000;
