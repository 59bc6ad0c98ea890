//! How close an estimate is to the truth.

mod align;
mod correlation;
mod graph;
mod kernel;
mod known;
mod shuffle;
mod transport;
mod wind;

pub use correlation::{DriverMatch, loadings, match_drivers, source_mcc};
pub use graph::{GraphScore, SizedScore, score_classes, score_graph, score_sized};
pub use kernel::kernel_r2;
#[cfg(feature = "files")]
pub(super) use known::require_matchable;
pub use known::{KnownMatch, Likeness, match_indices, match_known};
pub use transport::{TransportScore, score_transport};
pub use wind::{WindScore, score_wind};

use hindcause_engine::base::Result;
use hindcause_series::{CausalGraph, Series};

/// Every score of the drivers and of the graph among them.
#[derive(Clone, Debug, PartialEq)]
pub struct LatentScores {
    /// The match by which the graphs are compared, with its MCC.
    pub drivers: DriverMatch,
    /// See [`kernel_r2`].
    pub kernel_r2: Option<f64>,
    /// As [`match_known`] gives it for the true drivers; `None` if there are none.
    pub smcc: Option<f64>,
    /// All edges.
    pub graph: SizedScore,
    /// The edges within a step.
    pub same_step: SizedScore,
    /// The others.
    pub lagged: SizedScore,
}

/// Each side is its drivers and the graph among them.
pub fn score_latents(found: (&Series, &CausalGraph), truth: (&Series, &CausalGraph)) -> Result<LatentScores> {
    let drivers = match_drivers(found.0, truth.0)?;
    let (renamed, count) = (drivers.rename(found.1), truth.0.names().len());
    let at = |lags| score_sized(&renamed, truth.1, count, lags);
    Ok(LatentScores {
        drivers,
        kernel_r2: kernel_r2(found.0, truth.0)?,
        smcc: (count > 0).then(|| known::match_steps(found.0, truth.0)).transpose()?.map(|known| known.smcc),
        graph: at(0..=usize::MAX),
        same_step: at(0..=0),
        lagged: at(1..=usize::MAX),
    })
}
