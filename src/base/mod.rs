//! Errors, shapes, random numbers, progress and checkpoints: what every other module shares.

mod checkpoint;
mod error;
mod progress;
pub mod random;
pub mod shape;
pub(crate) mod word;

pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Slot;
pub use error::{Error, Result};
pub use progress::{Observer, Progress};
pub use shape::Shape;
