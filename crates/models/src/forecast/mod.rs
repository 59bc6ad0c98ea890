//! Forecasts from the past alone: a linear path for each variable, and a joint one through equations and hidden drivers.

mod angles;
mod backtest;
mod bins;
mod blend;
mod block;
mod cycles;
mod explain;
mod features;
mod fit;
mod future;
mod held;
mod hours;
mod instants;
mod intervals;
mod joint;
mod learned;
mod limits;
mod linear;
mod model;
mod panel;
mod peaks;
mod plan;
mod predict;
mod predictor;
mod root_transform;
mod scenario;
mod scores;
mod settings;
mod split;
#[cfg(feature = "files")]
mod store;
mod trial;
mod view;
mod written;

pub use backtest::{Backtest, Predictions};
pub use intervals::COVERAGE;
pub use model::Model;
pub use predict::Forecast;
pub use scores::{Method, Score, Scores};
pub use split::Split;
pub use trial::{Sink, Trial};

pub use angles::Circular;
pub use fit::Fit;
pub use limits::Bounds;
pub use settings::{Forecaster, Learned};
