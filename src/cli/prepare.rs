//! `prepare`.

use super::console::Console;
use super::input::Data;
use hindcause_engine::base::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The table to write: FILE.csv, FILE.csv.gz or FILE.nc
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace a file that holds something else
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    data: Data,
}

pub(super) fn prepare(Arguments { out, overwrite, data }: &Arguments, console: &Console) -> Result<()> {
    let loaded = crate::task::prepare(&data.input, &data.paths, out, *overwrite)?;
    let series = &loaded.data;
    console.tell(&loaded.record.warnings, &loaded.record.steps)?;
    console.say(&format!(
        "Rows: {}. Variables: {}. The table is in {}.",
        series.steps(),
        series.names().len(),
        out.display()
    ))
}
