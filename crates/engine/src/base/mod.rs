//! Errors, shapes, random numbers, progress, checkpoints and jobs: what every other module shares.

mod checkpoint;
mod error;
mod progress;
pub mod random;
pub mod settings;
pub mod shape;
pub mod word;
pub mod work;

pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Slot;
pub use error::{Error, Result};
pub use progress::Executor;
pub use progress::{Observer, Progress};
pub use shape::Shape;
