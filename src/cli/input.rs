//! The options that every fitting command shares.

use crate::data::table::{Missing, TableOptions};
use crate::report::{About, Folder, Run};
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

/// How to read tables, and where their results go.
#[derive(Args)]
pub(super) struct Input {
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

/// The same for a command that reads one or more series.
#[derive(Args)]
pub(super) struct SeriesInput {
    /// CSV or TSV files, plain or gzipped; several are separate series of the same variables
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub input: Input,
    /// The column that says which series, such as a run or an ensemble member, each row belongs to
    #[arg(long, value_name = "COLUMN", help_heading = "Input")]
    series: Option<String>,
}

impl SeriesInput {
    pub fn options(&self) -> TableOptions {
        TableOptions { series: self.series.clone(), ..self.input.options() }
    }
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
        TableOptions { columns: self.columns.clone(), drop: self.drop.clone(), missing: self.missing, series: None }
    }

    /// The folder for a command's results on the files that were read with `options`, and whose hash is `sha256`.
    pub fn claim(
        &self,
        command: &'static str,
        model: &impl serde::Serialize,
        (data, options, sha256): (&[PathBuf], &TableOptions, String),
        files: &[String],
        output: &Output,
    ) -> crate::Result<Folder> {
        let settings = json!({ "model": model, "table": options });
        Folder::claim(
            &self.out,
            Run { command, settings, input: Some((data.to_vec(), sha256)) },
            files,
            output.overwrite,
        )
    }
}

impl Output {
    /// For the report on these files, if there is to be one.
    pub fn about(&self, data: &[PathBuf]) -> Option<About> {
        let first = data.first().filter(|_| !self.no_report)?.file_name().unwrap_or_default().to_string_lossy();
        let title = if data.len() == 1 { first.into_owned() } else { format!("{first} and {} more", data.len() - 1) };
        Some(About { title, ..About::default() })
    }
}
