//! Back ends run a step again and again, and hold its variables in between.

mod cpu;
mod reference;

pub use cpu::Cpu;
pub use reference::Reference;

use crate::base::{Error, Result};
use crate::graph::Variable;
use crate::simd::Float;

/// Something that runs one program.
pub trait Backend {
    /// The precision that it works in.
    type Scalar: Float;

    /// The program's variables.
    fn variables(&self) -> &[Variable];

    /// A variable's values, in row-major order.
    fn read(&self, name: &str) -> Result<&[Self::Scalar]>;

    /// Overwrites a variable.
    fn write(&mut self, name: &str, values: &[Self::Scalar]) -> Result<()>;

    /// Runs this many steps.
    fn run(&mut self, steps: usize);
}

fn overwrite<T: Copy>(name: &str, variable: &mut [T], values: &[T]) -> Result<()> {
    if variable.len() != values.len() {
        return Err(Error::Graph(format!(
            "the variable {name:?} has {} numbers, not {}",
            variable.len(),
            values.len()
        )));
    }
    variable.copy_from_slice(values);
    Ok(())
}
