//! Results in the formats of other tools.

mod dataset;
mod layout;
mod series;
mod time;

pub use series::write_series;
