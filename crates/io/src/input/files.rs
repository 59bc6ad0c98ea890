//! Reads each input in its format, with those of the options that apply to it.

use super::coordinates::Coordinates;
use super::taken::Taken;
use super::{InMemory, Input, Origin, Trace, describe, foreign, rename};
use crate::netcdf::{self, Levels, Store, Survey};
use crate::region::Region;
use crate::table::{self, Categories, Codings, Raw, Source, Table, TableOptions, unreadable};
use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::{Labelled, Record};
use hindcause_series::{Position, Series, Span, Warning};
use sha2::{Digest, Sha256};
use std::path::Path;

/// Files beyond this many get no sentence of their own.
const DESCRIBED_FILES: usize = 6;

/// What the inputs hold, each cut to the region.
pub(super) struct Read {
    pub parts: Vec<Labelled>,
    pub unused: Vec<String>,
    pub sha256: String,
    pub trace: Trace,
    pub codings: Codings,
    /// The variables that `--columns` chose by naming a long table's column of values.
    pub chosen: Vec<String>,
}

struct Reader<'a> {
    input: &'a Input,
    coordinates: Option<Coordinates>,
    /// NetCDF files are read only within it.
    span: Option<Span>,
    /// Whether the whole selection must apply to each of them.
    is_alone: bool,
    /// Of each, after what messages call it.
    surveys: Vec<(Option<String>, Survey)>,
    taken: Taken,
    /// Of the latest input.
    trace: Trace,
}

/// Only the options in `asked` must apply to some input. NetCDF files are read only within `span`.
pub(super) fn read(
    origins: Vec<Origin>,
    input: &Input,
    asked: &Input,
    span: Option<Span>,
    categories: Categories,
    record: &mut Record,
) -> Result<Read> {
    Error::require(!origins.is_empty(), || "there is no file to read".into())?;
    let starts = origins.iter().map(|origin| origin.path().map_or(Ok(Vec::new()), |path| start(path)));
    let (starts, labels) = (starts.collect::<Result<Vec<_>>>()?, describe::labels(&origins)?);
    let datasets = origins.iter().filter(|origin| matches!(origin, Origin::Memory(_, InMemory::Dataset(_)))).count();
    let is_alone = datasets + starts.iter().filter(|start| netcdf::is_netcdf(start)).count() == 1
        && input.selection == asked.selection;
    let coordinates = input.coordinates.as_deref().map(Coordinates::read).transpose()?;
    let (surveys, taken, trace) = Default::default();
    let mut reader = Reader { input, coordinates, span, is_alone, surveys, taken, trace };
    let (mut parts, mut unused, mut hashes, mut raised) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (are_several, mut tables, mut cells, mut levels) = (origins.len() > 1, Vec::new(), 0, Vec::new());
    for ((origin, start), label) in origins.into_iter().zip(&starts).zip(labels) {
        let name = origin.path().map(|path| path.display().to_string()).or(are_several.then(|| label.clone()));
        let options = table_options(input, std::slice::from_ref(&label));
        let surveyed = reader.surveys.len();
        let Some(raw) = reader.read(origin, start, &name, options).map_err(|cause| blame(&name, cause))? else {
            continue;
        };
        cells += raw.table.data.steps() * raw.table.data.names().len();
        table::require_size(1, cells)?;
        levels.push(reader.surveys.get(surveyed).map_or(Vec::new(), |(_, survey)| survey.levels.clone()));
        tables.push((label, name, raw));
    }
    let options = table_options(input, &Vec::from_iter(tables.iter().map(|own| own.0.clone())));
    let chosen = tables.iter().flat_map(|own| own.2.chosen.clone()).collect();
    let codings = Codings::choose(&Vec::from_iter(tables.iter().map(|own| own.2.outline())), &options, categories);
    for (label, name, raw) in tables {
        let table = codings.apply(raw, &options).map_err(|cause| blame(&name, cause))?;
        record.steps.extend((parts.len() < DESCRIBED_FILES).then(|| describe::file(&label, &table.data)));
        hashes.push(table.sha256);
        unused.extend(table.unused);
        raised.push((label.clone(), table.warnings));
        parts.push((label, table.data));
    }
    require_each_within_span(&reader.surveys)?;
    reader.taken.require(asked)?;
    record.warnings.extend(Warning::once_each(raised));
    record.warnings.extend(codings.warning().filter(|_| !matches!(categories, Categories::Fitted(_))));
    record
        .steps
        .extend((parts.len() > DESCRIBED_FILES).then(|| format!("Read {} more files.", parts.len() - DESCRIBED_FILES)));
    let parts = Levels::tell(&levels, parts, &mut record.steps)?;
    record.steps.extend(describe::places(input, &reader.taken));

    for path in input.files(&[]) {
        hashes.push(Source::Path(&path).sha256().map_err(|cause| Source::Path(&path).blame(cause))?);
    }
    let sha256 =
        if hashes.len() == 1 { hashes.remove(0) } else { table::hexadecimal(Sha256::new_with_prefix(hashes.concat())) };
    Ok(Read {
        parts,
        unused,
        sha256,
        codings,
        chosen,
        trace: if are_several { Trace::default() } else { reader.trace },
    })
}

/// The options for the inputs with these labels, which know their variables by the names before any renaming.
fn table_options(input: &Input, labels: &[String]) -> TableOptions {
    let mut options = input.table.clone();
    options
        .columns
        .extend(labels.iter().flat_map(|label| rename::names_before(&input.rename, label, &input.table.columns)));
    options.drop.retain(|name| input.rename.iter().all(|rename| rename.new != *name));
    options
}

fn blame(name: &Option<String>, cause: Error) -> Error {
    match name {
        Some(name) => Error::Input(format!("{name}: {cause}")),
        None => cause,
    }
}

impl Reader<'_> {
    /// Nothing for a NetCDF file that lies outside the span.
    fn read(
        &mut self,
        origin: Origin,
        start: &[u8],
        name: &Option<String>,
        mut options: TableOptions,
    ) -> Result<Option<Raw>> {
        self.taken.has_workbook |= table::is_workbook(start);
        if self.input.region.coarsens() {
            // Those are the names of blocks, which need all their cells.
            options.columns.clear();
            options.drop.retain(|name| Position::from_name(name).is_none());
        }
        let mut raw = match origin {
            Origin::File(path) if netcdf::is_netcdf(start) => return self.netcdf(Store::File(&path), name),
            Origin::Memory(_, InMemory::Dataset(dataset)) => return self.netcdf(Store::Memory(&dataset), name),
            Origin::File(path) => table::read_any(&path, start, &options)?,
            Origin::Memory(_, InMemory::Series(series)) => table::take_series(series, &options)?,
            Origin::Memory(_, InMemory::Parquet(contents)) => table::take_parquet(contents, &options)?,
            Origin::Memory(_, InMemory::Frame(frame)) => {
                let mut raw = table::take_frame(frame, &options)?;
                self.trace.rows = raw.rows.take();
                raw
            }
        };
        self.taken.has_series |= options.series.as_ref().is_some_and(|name| raw.table.unused.contains(name));
        raw.table = self.within(raw.table, &self.input.region)?;
        Ok(Some(raw))
    }

    fn netcdf(&mut self, store: Store, name: &Option<String>) -> Result<Option<Raw>> {
        let survey = netcdf::survey(store, &self.input.selection, self.is_alone, self.span)?;
        let (missing, whole, mut table) = (self.input.table.missing, &self.input.region, None);
        if survey.outside.is_none() {
            let early = whole.narrowed(survey.has_places, survey.has_grid);
            // A table of coordinates may yet place variables that have no place in the file.
            let late = if survey.has_places { Region::default() } else { whole.clone() };
            let read;
            (read, self.trace) = netcdf::read_store(store, &survey.selection, &early, self.span, missing)?;
            self.taken.selections.push(survey.selection.clone());
            table = Some(self.within(read, &late)?);
        }
        self.surveys.push((name.clone(), survey));
        Ok(table.map(Raw::from))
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
fn require_each_within_span(surveys: &[(Option<String>, Survey)]) -> Result<()> {
    let within = Vec::from_iter(surveys.iter().filter(|(_, own)| own.outside.is_none()).map(|(_, own)| &own.variables));
    let lost = surveys.iter().filter(|(_, own)| !within.contains(&&own.variables));
    match lost.filter_map(|(name, own)| Some((name, own.outside.as_ref()?))).next() {
        Some((name, extent)) => {
            Err(blame(name, Error::Input(format!("no step lies within --time; the data are {extent}"))))
        }
        None => Ok(()),
    }
}

/// The bytes that tell a file's format. A pipe would lose them, so it has none and is taken as text.
fn start(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = std::fs::File::open(path).and_then(netcdf::first_bytes);
        start = read.map_err(|cause| Source::Path(path).blame(unreadable(cause)))?;
    }
    foreign::refuse(path, &start)?;
    Ok(start)
}

pub(super) fn is_plain_text(path: &Path, options: &TableOptions) -> Result<bool> {
    start(path).map(|start| !netcdf::is_netcdf(&start) && table::is_plain_text(path, &start, options))
}
