//! Data with known truth, and metrics against it, against a wind and against known indices.

pub mod experiments;
mod flow;
mod metrics;
#[cfg(feature = "files")]
mod physics;
pub mod slcd_study;
mod tables;
mod world;

#[cfg(feature = "files")]
pub use flow::{MeanFlow, WindFiles};
pub use metrics::{
    DriverMatch, GraphScore, KnownMatch, LatentScores, Likeness, SizedScore, TransportScore, WindScore, kernel_r2,
    loadings, match_drivers, match_indices, match_known, score_classes, score_graph, score_latents, score_sized,
    score_transport, score_wind, source_mcc,
};
#[cfg(feature = "files")]
pub use physics::{Physics, References, Scores};
pub use tables::TwoLayers;
pub use world::{Generator, Noise, Ocean, Regime, Truth, Violation, World};

/// The most values that are simulated at once.
const MAX_CELLS: usize = 50_000_000;
