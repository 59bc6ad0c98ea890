//! The options that the commands share.

use super::options::Options;
use clap::Args;
use hindcause_io::input::{Input, Origin};
use std::path::PathBuf;

/// Files, and how to read them. It brings its own headings, so it comes after a command's other options.
#[derive(Args, Clone)]
pub(super) struct Data {
    /// NetCDF, CSV, TSV, Excel, Parquet, .npy or monthly index files; several are joined on time
    #[arg(required = true, value_name = "DATA")]
    pub paths: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Input")]
    pub input: Options<Input>,
}

impl Data {
    pub fn origins(&self) -> Vec<Origin> {
        Origin::files(&self.paths)
    }
}
