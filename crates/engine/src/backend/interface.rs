//! What every back end offers.

use crate::base::{Error, Result};
use crate::graph::Variable;
use crate::simd::Float;

/// Something that runs one program.
pub trait Backend {
    /// The precision that it works in.
    type Scalar: Float;

    /// The program's variables.
    fn variables(&self) -> &[Variable];

    /// A copy of a variable's values, in row-major order.
    fn read(&self, name: &str) -> Result<Vec<Self::Scalar>>;

    /// Overwrites a variable.
    fn write(&mut self, name: &str, values: &[Self::Scalar]) -> Result<()>;

    /// Runs this many steps, and returns when they are done.
    fn run(&mut self, steps: usize) -> Result<()>;
}

pub(super) fn check_length(name: &str, needed: usize, given: usize) -> Result<()> {
    if needed == given {
        Ok(())
    } else {
        Err(Error::Graph(format!("the variable {name:?} has {needed} numbers, not {given}")))
    }
}
