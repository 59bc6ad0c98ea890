//! A result that is one file. It is written whole beside its place, and only then renamed into it.

use crate::export;
use crate::folder::writing;
use crate::staging::Staging;
use crate::tables::{Digits, write_series};
use flate2::write::GzEncoder;
use hindcause_engine::base::{Error, Result};
use hindcause_io::table::Source;
use hindcause_series::Series;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Zipped,
    Netcdf,
}

const ENDINGS: [(&str, Format); 3] = [(".csv", Format::Text), (".csv.gz", Format::Zipped), (".nc", Format::Netcdf)];

/// The place of a prepared table, which has been found safe to write to.
pub struct TableFile {
    path: PathBuf,
    format: Format,
    overwrite: bool,
}

impl TableFile {
    /// Checks, before any work is done, that the name ends in `.csv`, `.csv.gz` or `.nc` and is not that of an input.
    pub fn claim(path: &Path, inputs: &[PathBuf], overwrite: bool) -> Result<TableFile> {
        let (shown, name) = (path.display(), path.to_string_lossy().to_lowercase());
        let Some((_, format)) = ENDINGS.into_iter().find(|(ending, _)| name.ends_with(ending)) else {
            return Err(Error::Input(format!("{shown} must end in .csv, .csv.gz or .nc")));
        };
        Error::require(!path.exists() || path.is_file(), || format!("{shown} is not a file"))?;
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Error::require(!inputs.iter().flat_map(|input| input.canonicalize()).any(|input| input == path), || {
            format!("{shown} is one of the inputs; choose another name")
        })?;
        Ok(TableFile { path, format, overwrite })
    }

    /// Writes the times and each variable, so that they read back as the same numbers.
    pub fn write(self, series: &Series) -> Result<()> {
        Error::require(self.format == Format::Netcdf || series.names().iter().all(|name| name != "time"), || {
            "the table's first column is \"time\", so no variable may be; rename or drop it".into()
        })?;
        self.replace(|file| match self.format {
            Format::Text => write_series(file, series, Digits::All),
            Format::Zipped => {
                let mut zipped = GzEncoder::new(file, Default::default());
                write_series(&mut zipped, series, Digits::All)?;
                zipped.try_finish()
            }
            Format::Netcdf => export::write_series(file, series),
        })
    }

    fn replace(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let (path, failed) = (&self.path, writing(&self.path));
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(&failed)?;
        let staging = Staging::within(folder).map_err(&failed)?;
        let hidden = staging.write("whole", write).map_err(|cause| match cause.kind() {
            io::ErrorKind::InvalidInput => Error::Input(format!("{}: {cause}", path.display())),
            _ => failed(cause),
        })?;
        if path.exists() && !self.overwrite && Source::Path(path).sha256()? != Source::Path(&hidden).sha256()? {
            return Err(Error::Input(format!(
                "{} exists and holds something else; choose another name, or pass --overwrite",
                path.display()
            )));
        }
        fs::rename(&hidden, path).map_err(&failed)
    }
}
