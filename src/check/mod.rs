//! Checks a back end against the reference. The tests run this, and so does `hindcause bench gpu` on a real device.

mod cases;
mod inputs;
#[cfg(feature = "cuda")]
pub mod kernels;
mod parity;
mod random;

pub use cases::{CASES, Case, network};
pub use inputs::Inputs;
pub use parity::{Comparison, OPERATION_TOLERANCE, STEP_TOLERANCE, compositions, operations, relative_error, steps};
pub use random::composition;
