//! Small tables of text whose columns are known by their headings.

use super::Source;
use super::number::{is_missing, is_number};
use super::rows::{DELIMITERS, Dialect, Row};
use super::text::require_decoded;
use hindcause_engine::base::{Error, Result};

/// The columns that a table of records must have and fill are its first three.
const NEEDED: usize = 3;

/// The rows of a table of text, from the first that has a cell named `heading` on; none if there is no such row.
pub fn read_text_rows(source: Source, heading: &str) -> Result<Vec<Vec<String>>> {
    rows_from(source, &[heading])
}

fn rows_from(source: Source, headings: &[&str]) -> Result<Vec<Vec<String>>> {
    let is_header = |row: &Row| row.cells.iter().any(|cell| is_among(headings, cell));
    let read = source.with_text(|start, text| {
        let mut dialects = DELIMITERS.into_iter().rev().map(|delimiter| Dialect::new(start, delimiter));
        let Some(dialect) = dialects.find(|dialect| dialect.filled_rows(start).any(|row| is_header(&row))) else {
            return Ok(Vec::new());
        };
        let rows = dialect.rows(text).collect::<Result<Vec<_>>>()?.into_iter().filter(|row| !row.is_blank());
        Ok(rows.skip_while(|row| !is_header(row)).map(|row| row.cells.iter().map(str::to_owned).collect()).collect())
    });
    read.map(|(rows, _)| rows).map_err(|cause| source.blame(cause))
}

fn is_among(names: &[&str], cell: &str) -> bool {
    names.iter().any(|name| cell.eq_ignore_ascii_case(name))
}

/// Calls `visit` with each row's cells under `headings`, each of which lists the names that a column may have. Every
/// error names the file.
pub fn for_each_record<const N: usize>(
    source: Source,
    headings: [&[&str]; N],
    mut visit: impl FnMut([&str; N]) -> std::result::Result<(), &'static str>,
) -> Result<()> {
    let refuse = |cause: String| source.blame(Error::Input(cause));
    let rows = rows_from(source, headings[0])?;
    let header = rows.first().map_or(&[][..], Vec::as_slice);
    let columns =
        headings.map(|names| names.iter().find_map(|name| header.iter().position(|cell| is_among(&[name], cell))));
    if let Some(absent) = columns[..NEEDED].iter().position(Option::is_none) {
        let expected = headings.map(|names| names[0]).join(",");
        return Err(refuse(format!("there is no column {:?}; the header should be {expected}", headings[absent][0])));
    }
    let is_comment = |row: &[String]| row[0] == "#" || row[0].starts_with("# ");
    // Units stand under the header, and say nothing of the first column.
    let is_units = |row: &Vec<String>| {
        columns[0].and_then(|first| row.get(first)).is_some_and(|cell| is_missing(cell))
            && !row.iter().any(|cell| is_number(cell))
    };
    for row in rows[1 + usize::from(rows.get(1).is_some_and(is_units))..]
        .iter()
        .filter(|row| *row != header && !is_comment(row))
    {
        let cells = columns.map(|column| column.and_then(|column| row.get(column)).map_or("", String::as_str));
        require_decoded(cells).map_err(|cause| source.blame(cause))?;
        let in_row = |cause: &str| refuse(format!("in the row {:?}, {cause}", row.join(",")));
        if let Some(empty) = cells[..NEEDED].iter().position(|cell| cell.is_empty()) {
            return Err(in_row(&format!("the {} is missing", headings[empty][0])));
        }
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(in_row("there are more cells than the header has"));
        }
        visit(cells).map_err(in_row)?;
    }
    Ok(())
}

/// For numbers that have no thousands, so that a comma can only mark decimals.
pub fn parse_small_number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}
