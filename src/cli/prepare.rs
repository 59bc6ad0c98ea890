//! `prepare`.

use super::console::Console;
use super::input::Data;
use hindcause_engine::base::Result;
use hindcause_report::TableFile;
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
    let file = TableFile::claim(out, &data.input.files(&data.paths), *overwrite)?;
    let loaded = data.input.read(&data.paths)?.noting_cycles();
    let series = loaded.data.labelled_by_dates();
    file.write(&series)?;
    console.tell(&loaded.record.warnings, &loaded.record.steps)?;
    console.say(&format!(
        "Rows: {}. Variables: {}. The table is in {}.",
        series.steps(),
        series.names().len(),
        out.display()
    ))
}
