mod objective;
mod settings;
mod step;
pub use objective::{Batch, Forward, initial_weights};
pub use settings::PaperSettings;
pub use step::{benchmark_program, time_step};
