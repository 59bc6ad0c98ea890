//! The options that every fitting command shares.

use crate::data::table::{Missing, TableOptions};
use crate::report::{Folder, Run};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Output {
    /// Replace results in the folder that came from another input or other settings
    #[arg(long)]
    pub overwrite: bool,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

/// A table to fit, and where its results go.
#[derive(Args)]
pub(super) struct Input {
    /// A CSV or TSV file, plain or gzipped
    pub data: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Use only these variables
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', help_heading = "Input")]
    columns: Vec<String>,
    /// Ignore these columns
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', help_heading = "Input")]
    drop: Vec<String>,
    /// The number that marks a missing value; `none` takes every number at face value
    #[arg(long, value_name = "CODE", default_value = "auto", value_parser = missing, allow_hyphen_values = true, help_heading = "Input")]
    missing: Missing,
}

fn missing(word: &str) -> Result<Missing, &'static str> {
    match word {
        "auto" => Ok(Missing::Auto),
        "none" => Ok(Missing::None),
        _ => word
            .parse()
            .ok()
            .filter(|code: &f64| code.is_finite())
            .map(Missing::Code)
            .ok_or("expected a number, auto or none"),
    }
}

impl Input {
    pub fn options(&self) -> TableOptions {
        TableOptions { columns: self.columns.clone(), drop: self.drop.clone(), missing: self.missing }
    }

    /// The folder for a command's results on the table whose hash is `sha256`.
    pub fn claim(
        &self,
        command: &'static str,
        model: &impl serde::Serialize,
        sha256: String,
        files: &[String],
        output: &Output,
    ) -> crate::Result<Folder> {
        let run = Run {
            command,
            settings: json!({ "model": model, "table": self.options() }),
            input: Some((self.data.clone(), sha256)),
        };
        Folder::claim(&self.out, run, files, output.overwrite)
    }

    /// For the report, if there is to be one.
    pub fn title(&self, output: &Output) -> Option<String> {
        (!output.no_report).then(|| self.data.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }
}
