//! The CSV files of results: writing them, and reading edges back.

use crate::{Folder, TABLES};
use hindcause_engine::base::{Error, Result};
use hindcause_io::table::{self, SERIES, Source, TableOptions, from_text};
use hindcause_series::{CausalGraph, Edge, Series, StructuralMatrix};
use rayon::prelude::*;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

pub use hindcause_io::table::as_text;

/// How precisely numbers are written.
#[derive(Clone, Copy)]
pub enum Digits {
    /// Enough to read back the same f64.
    All,
    /// About seven, as many as an estimate has.
    Single,
}

impl Digits {
    pub(super) fn text(self, value: f64) -> String {
        let mut text = String::new();
        self.write(value, &mut text);
        text
    }

    /// Whether an f32 holds the value as precisely as is wanted.
    pub(super) fn is_single(self, value: f64) -> bool {
        matches!(self, Digits::Single) && ((value as f32).is_normal() || value == 0.0 || value.is_nan())
    }

    fn write(self, value: f64, text: &mut String) {
        let mut buffer = zmij::Buffer::new();
        text.clear();
        text.push_str(match value {
            _ if value.is_nan() => "",
            _ if self.is_single(value) => buffer.format(value as f32),
            _ => buffer.format(value),
        });
    }
}

pub(super) fn stage_all(
    folder: &mut Folder,
    prefix: &str,
    graphs: [(&CausalGraph, &[Extra]); 2],
    series: [&Series; 2],
) -> Result<()> {
    let names = TABLES.map(|name| format!("{prefix}{name}"));
    names[..2]
        .iter()
        .zip(graphs)
        .try_for_each(|(name, (graph, extras))| folder.stage(name, |file| write_edges(file, graph, extras)))?;
    names[2..]
        .iter()
        .zip(series)
        .try_for_each(|(name, series)| folder.stage(name, |file| write_series(file, series, Digits::Single)))
}

/// A further column of a table of edges: its name, and a cell for each edge.
pub type Extra = (&'static str, Vec<String>);

/// Names each indicator of a series by its column. If there are any, the levels follow the other extras.
pub(super) fn by_column(graph: &CausalGraph, extras: &[Extra], series: &Series) -> (CausalGraph, Vec<Extra>) {
    let parts = Vec::from_iter(graph.names.iter().map(|name| series.category_named(name).unwrap_or((name, ""))));
    let levels = |end: fn(&Edge) -> usize| graph.edges.iter().map(|edge| as_text(parts[end(edge)].1).into()).collect();
    let mut extras = extras.to_vec();
    if parts.iter().any(|(_, level)| !level.is_empty()) {
        extras.extend([("cause_level", levels(|edge| edge.cause)), ("effect_level", levels(|edge| edge.effect))]);
    }
    let names = parts.iter().map(|&(column, _)| column.to_owned()).collect();
    (CausalGraph { names, edges: graph.edges.clone() }, extras)
}

/// `cause,effect,lag,weight,oriented,standardised_weight`, by name, and then the extras.
pub fn write_edges(file: impl Write, graph: &CausalGraph, extras: &[Extra]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record(
        ["cause", "effect", "lag", "weight", "oriented", "standardised_weight"]
            .into_iter()
            .chain(extras.iter().map(|extra| extra.0)),
    )?;
    let (mut weight, mut standardised) = (String::new(), String::new());
    for (row, edge) in graph.edges.iter().enumerate() {
        Digits::All.write(edge.weight, &mut weight);
        Digits::Single.write(edge.standardised_weight, &mut standardised);
        let [cause, effect] = [edge.cause, edge.effect].map(|variable| as_text(&graph.names[variable]));
        writer.write_record(
            [&cause[..], &effect, &edge.lag.to_string(), &weight, &edge.oriented.to_string(), &standardised]
                .into_iter()
                .chain(extras.iter().map(|extra| extra.1[row].as_str())),
        )?;
    }
    writer.flush()
}

/// `time`, each variable, and `series` if there are several. A missing value is an empty cell.
pub fn write_series(mut file: impl Write, series: &Series, digits: Digits) -> io::Result<()> {
    /// Rows are turned into text side by side, about this many values to a part, and this many parts at a time.
    const PART: [usize; 2] = [1 << 15, 32];
    let mut header = csv::Writer::from_writer(&mut file);
    let names = series.names().iter().map(|name| as_text(name).into_owned());
    header.write_record(["time".into()].into_iter().chain(names).chain(series.member(0).map(|_| SERIES.into())))?;
    header.into_inner().map_err(|failure| failure.into_error())?;
    let length = PART[0].div_ceil(series.names().len() + 1);
    let part = |&start: &usize| {
        let (mut writer, mut text) = (csv::Writer::from_writer(Vec::new()), String::new());
        for step in start..series.steps().min(start + length) {
            writer.write_field(&*as_text(&series.time(step)))?;
            for &value in series.row(step) {
                digits.write(value, &mut text);
                writer.write_field(&text)?;
            }
            if let Some(label) = series.member(step) {
                writer.write_field(&*as_text(label))?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        writer.into_inner().map_err(|failure| failure.into_error())
    };
    for starts in Vec::from_iter((0..series.steps()).step_by(length)).chunks(PART[1]) {
        starts
            .par_iter()
            .map(part)
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .try_for_each(|text| file.write_all(text))?;
    }
    file.flush()
}

/// One row for each effect and one column for each cause, as the corner cell says.
pub fn write_matrix(file: impl Write, matrix: &StructuralMatrix) -> io::Result<()> {
    let (mut writer, mut text) = (csv::Writer::from_writer(file), String::new());
    writer.write_record(
        ["effect (row) by cause (column)".into()]
            .into_iter()
            .chain(matrix.names.iter().map(|name| as_text(name).into_owned())),
    )?;
    for (name, terms) in matrix.names.iter().zip(&matrix.rows) {
        let mut row = vec![0.0; matrix.names.len()];
        terms.iter().for_each(|&(cause, weight)| row[cause] = weight);
        writer.write_field(&*as_text(name))?;
        for weight in row {
            if weight != 0.0 {
                Digits::All.write(weight, &mut text);
            }
            writer.write_field(if weight == 0.0 { "0" } else { &text })?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}

/// Reads what [`write_matrix`] wrote.
pub fn read_matrix(path: &Path) -> Result<StructuralMatrix> {
    let names = read_names(path)?;
    let row = |record: csv::Result<csv::StringRecord>| {
        let weights = record.ok()?.iter().skip(1).map(|cell| cell.parse().ok()).collect::<Option<Vec<f64>>>()?;
        Some(weights.into_iter().enumerate().filter(|term| term.1 != 0.0).collect())
    };
    let rows = open(path).map_err(|cause| in_file(path, cause))?.records().map(row).collect::<Option<Vec<_>>>();
    let rows = rows
        .filter(|rows| rows.len() == names.len())
        .ok_or_else(|| in_file(path, "this is not a square matrix of numbers"))?;
    Ok(StructuralMatrix { names, rows })
}

fn open(path: &Path) -> csv::Result<csv::Reader<std::fs::File>> {
    csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path)
}

fn in_file(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {cause}", path.display()))
}

/// Reads a table with the columns `cause` and `effect`, and optionally `lag` and `oriented`. Weights are not read.
/// Also says whether it has lags.
pub fn read_edges(path: &Path) -> Result<(CausalGraph, bool)> {
    let rows = table::read_text_rows(Source::Path(path), "cause")?;
    let column =
        |name: &str| rows.first().and_then(|header| header.iter().position(|cell| cell.eq_ignore_ascii_case(name)));
    let (Some(cause), Some(effect)) = (column("cause"), column("effect")) else {
        return Err(in_file(path, "there are no columns named cause and effect"));
    };
    let (lag, oriented, mut graph) = (column("lag"), column("oriented"), CausalGraph::default());
    let mut numbers = HashMap::new();
    for (number, row) in rows.iter().enumerate().skip(1) {
        let invalid = |what: &str| in_file(path, format!("edge {number} has no valid {what}"));
        let cell = |column: usize| row.get(column).map_or("", String::as_str);
        let mut variable = |column: usize, what: &str| {
            let name = Some(from_text(cell(column))).filter(|name| !name.is_empty()).ok_or_else(|| invalid(what))?;
            Ok::<_, Error>(*numbers.entry(name.clone()).or_insert_with(|| {
                graph.names.push(name.into_owned());
                graph.names.len() - 1
            }))
        };
        let (cause, effect) = (variable(cause, "cause")?, variable(effect, "effect")?);
        let whole = |lag: usize| cell(lag).parse().ok().filter(|lag: &f64| *lag >= 0.0 && lag.fract() == 0.0);
        let lag = lag.map_or(Some(0.0), whole).ok_or_else(|| invalid("lag"))? as usize;
        let oriented = oriented.map_or(Ok(true), |oriented| {
            cell(oriented).to_lowercase().parse().map_err(|_| invalid("oriented, true or false"))
        })?;
        graph.edges.push(Edge { cause, effect, lag, weight: f64::NAN, standardised_weight: f64::NAN, oriented });
    }
    Ok((graph, lag.is_some()))
}

/// The variables of a table that [`write_series`] or [`write_matrix`] wrote.
pub fn read_names(path: &Path) -> Result<Vec<String>> {
    Ok(read_header(path)?.0)
}

/// The variables, and the column that labels several series if there is one.
fn read_header(path: &Path) -> Result<(Vec<String>, Option<String>)> {
    let header = open(path).and_then(|mut reader| reader.headers().cloned()).map_err(|cause| in_file(path, cause))?;
    let mut names = Vec::from_iter(header.iter().skip(1).map(|name| from_text(name).into_owned()));
    let series = names.pop_if(|last| last == SERIES && &header[0] == "time");
    Ok((names, series))
}

/// Reads a table of drivers, which may have none.
pub fn read_drivers(path: &Path) -> Result<Series> {
    let (names, series) = read_header(path)?;
    if names.is_empty() {
        return Ok(Series::without_variables(open(path).map_err(|cause| in_file(path, cause))?.records().count()));
    }
    Ok(table::read_series(Source::Path(path), &TableOptions { series, ..Default::default() })?.data)
}
