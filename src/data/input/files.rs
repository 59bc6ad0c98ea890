//! Reads each file in its format, with those of the options that apply to it.

use super::coordinates::Coordinates;
use super::taken::Taken;
use super::{Input, describe};
use crate::base::{Error, Result};
use crate::data::netcdf::{self, Survey};
use crate::data::prepare::{Labelled, Record};
use crate::data::region::Region;
use crate::data::table::{self, Source, Table, TableOptions, unreadable};
use crate::data::{Position, Series, Span, Warning};
use sha2::{Digest, Sha256};
use std::io::Read as _;
use std::path::{Path, PathBuf};

/// Files beyond this many get no sentence of their own.
const DESCRIBED_FILES: usize = 6;

/// What the files hold, each cut to the region.
pub(super) struct Read {
    pub parts: Vec<Labelled>,
    pub unused: Vec<String>,
    pub sha256: String,
}

struct Reader<'a> {
    input: &'a Input,
    coordinates: Option<Coordinates>,
    /// NetCDF files are read only within it.
    span: Option<Span>,
    taken: Taken,
}

/// Only the options in `asked` must apply to some file. NetCDF files are read only within `span`.
pub(super) fn read(
    paths: &[PathBuf],
    input: &Input,
    asked: &Input,
    span: Option<Span>,
    record: &mut Record,
) -> Result<Read> {
    Error::require(!paths.is_empty(), || "there is no file to read".into())?;
    let starts = paths.iter().map(|path| start(path)).collect::<Result<Vec<_>>>()?;
    let is_alone =
        starts.iter().filter(|start| netcdf::is_netcdf(start)).count() == 1 && input.selection == asked.selection;
    let coordinates = input.coordinates.as_deref().map(Coordinates::read).transpose()?;
    let mut reader = Reader { input, coordinates, span, taken: Taken::default() };
    let (mut parts, mut unused, mut hashes, mut raised) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut surveys, mut cells) = (Vec::new(), 0);
    for ((path, start), label) in paths.iter().zip(&starts).zip(describe::labels(paths)?) {
        let table = if netcdf::is_netcdf(start) {
            let survey = netcdf::survey(path, &input.selection, is_alone, span)?;
            let table = survey.outside.is_none().then(|| reader.netcdf(path, &survey)).transpose()?;
            surveys.push((path, survey));
            table
        } else {
            Some(reader.table(path, start).map_err(|cause| Source::Path(path).blame(cause))?)
        };
        let Some(table) = table else { continue };
        cells += table.data.steps() * table.data.names().len();
        table::require_size(1, cells)?;
        record.steps.extend((parts.len() < DESCRIBED_FILES).then(|| describe::file(&label, &table.data)));
        hashes.push(table.sha256);
        unused.extend(table.unused);
        raised.push((label.clone(), table.warnings));
        parts.push((label, table.data));
    }
    require_each_within_span(&surveys)?;
    reader.taken.require(asked)?;
    record.warnings.extend(Warning::once_each(raised));
    record
        .steps
        .extend((parts.len() > DESCRIBED_FILES).then(|| format!("Read {} more files.", parts.len() - DESCRIBED_FILES)));
    record.steps.extend(describe::places(input, &reader.taken));

    for path in input.files(&[]) {
        hashes.push(Source::Path(&path).sha256().map_err(|cause| Source::Path(&path).blame(cause))?);
    }
    let sha256 =
        if hashes.len() == 1 { hashes.remove(0) } else { table::hexadecimal(Sha256::new_with_prefix(hashes.concat())) };
    Ok(Read { parts, unused, sha256 })
}

impl Reader<'_> {
    fn table(&mut self, path: &Path, start: &[u8]) -> Result<Table<Series>> {
        let mut options = self.input.table.clone();
        if self.input.region.coarsens() {
            // Those are the names of blocks, which need all their cells.
            options.columns.clear();
            options.drop.retain(|name| Position::from_name(name).is_none());
        }
        let table = table::read_any(path, start, &options)?;
        self.taken.has_series |= options.series.as_ref().is_some_and(|name| table.unused.contains(name));
        self.within(table, &self.input.region)
    }

    fn netcdf(&mut self, path: &Path, survey: &Survey) -> Result<Table<Series>> {
        let (missing, whole) = (self.input.table.missing, &self.input.region);
        let early = whole.narrowed(survey.has_places, survey.has_grid);
        // A table of coordinates may yet place variables that have no place in the file.
        let late = if survey.has_places { Region::default() } else { whole.clone() };
        let table = netcdf::read_without_codes(path, &survey.selection, &early, self.span, missing)?;
        self.taken.selections.push(survey.selection.clone());
        self.within(table, &late).map_err(|cause| Source::Path(path).blame(cause))
    }

    /// Places the variables, and cuts them to as much of the region as applies to them.
    fn within(&mut self, mut table: Table<Series>, region: &Region) -> Result<Table<Series>> {
        if let Some(coordinates) = &self.coordinates {
            let (series, count) = coordinates.place(table.data, &mut table.warnings);
            (table.data, self.taken.placed) = (series, self.taken.placed + count);
        }
        let geography = table.data.geography();
        let has_grid = geography.is_some_and(|own| own.fields.iter().any(|field| field.grid.is_some()));
        let region = region.narrowed(geography.is_some(), has_grid);
        self.taken.has_places |= geography.is_some();
        self.taken.has_grid |= has_grid;
        if !region.is_everything() {
            table.unused.extend_from_slice(table.data.names());
            table.data = region.apply_and_warn(table.data, &mut table.warnings)?;
        }
        Ok(table)
    }
}

/// A file outside the span may be passed over only if another has its variables.
fn require_each_within_span(surveys: &[(&PathBuf, Survey)]) -> Result<()> {
    let within = Vec::from_iter(surveys.iter().filter(|(_, own)| own.outside.is_none()).map(|(_, own)| &own.variables));
    let lost = surveys.iter().filter(|(_, own)| !within.contains(&&own.variables));
    match lost.filter_map(|(path, own)| Some((path, own.outside.as_ref()?))).next() {
        Some((path, extent)) => {
            Err(Source::Path(path).blame(Error::Input(format!("no step lies within --time; the data are {extent}"))))
        }
        None => Ok(()),
    }
}

/// The bytes that tell a file's format. A pipe would lose them, so it has none and is taken as text.
fn start(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = std::fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
        read.map_err(|cause| Source::Path(path).blame(unreadable(cause)))?;
    }
    Ok(start)
}

pub(super) fn is_plain_text(path: &Path, options: &TableOptions) -> Result<bool> {
    start(path).map(|start| !netcdf::is_netcdf(&start) && table::is_plain_text(path, &start, options))
}
