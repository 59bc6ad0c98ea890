//! Errors, shapes, random numbers and progress: what every other module shares.

mod error;
mod progress;
pub mod random;
pub mod shape;

pub use error::{Error, Result};
pub use progress::{Observer, Progress};
pub use shape::Shape;
