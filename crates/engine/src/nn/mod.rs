//! Networks, densities, penalties and the optimiser. Everything here only adds nodes to a graph.
//!
//! Activations are `[groups, features, samples]`.

mod adam;
mod flow;
mod gaussian;
mod mlp;
mod residual_mlp;
pub mod structure;
mod weights;

pub use adam::{Adam, Schedule};
pub use flow::Flow;
pub use gaussian::{Noise, Sample, standard_log_density};
pub use mlp::{Activation, Dense, Mlp};
pub use residual_mlp::ResidualMlp;
pub use weights::{Array, Parameters, Weights};

/// The name under which [`ResidualMlp`] was released.
#[deprecated(note = "use `ResidualMlp`")]
pub type Shortcut<'g> = ResidualMlp<'g>;
