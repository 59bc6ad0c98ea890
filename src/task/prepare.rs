//! Writing prepared data as a table.

use hindcause_engine::base::Result;
use hindcause_io::input::{Input, Loaded};
use hindcause_report::TableFile;
use hindcause_series::Series;
use std::path::{Path, PathBuf};

/// Writes the table that the models would get from these files, and returns it.
pub fn prepare(input: &Input, paths: &[PathBuf], out: &Path, overwrite: bool) -> Result<Loaded<Series>> {
    let file = TableFile::claim(out, &input.files(paths), overwrite)?;
    let mut loaded = input.read(paths)?.noting_cycles();
    loaded.data = loaded.data.labelled_by_dates();
    file.write(&loaded.data)?;
    Ok(loaded)
}
