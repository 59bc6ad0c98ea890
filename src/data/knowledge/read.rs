//! Reads rules and coordinates from small tables of text.

use super::{Knowledge, NamedEdge, Place};
use crate::base::{Error, Result};
use crate::data::table::{Source, read_text_rows};

impl Knowledge {
    /// Reads a table with the columns `rule`, `cause`, `effect` and optionally `lag`. The rules are `require`, `forbid`
    /// and `forbid-link`. Every error names the file.
    pub fn read_rules(source: Source) -> Result<Knowledge> {
        let mut knowledge = Knowledge::default();
        let headings: [&[&str]; 4] = [&["rule"], &["cause"], &["effect"], &["lag", "lags"]];
        for_each_row(source, headings, |[rule, cause, effect, lag]| {
            let list = match rule.to_lowercase().replace([' ', '_'], "-").as_str() {
                "require" | "required" => &mut knowledge.required,
                "forbid" | "forbidden" => &mut knowledge.forbidden,
                "forbid-link" | "forbidden-link" => &mut knowledge.forbidden_links,
                _ => return Err("the rule must be require, forbid or forbid-link"),
            };
            list.push(NamedEdge::new(cause, effect, parse_lag(lag)?));
            Ok(())
        })?;
        Ok(knowledge)
    }

    /// Reads a table with the columns `name`, `lat` and `lon`, in degrees. Every error names the file.
    pub fn read_coordinates(source: Source) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        let headings: [&[&str]; 3] = [&["name"], &["lat", "latitude"], &["lon", "longitude", "long", "lng"]];
        for_each_row(source, headings, |[name, lat, lon]| {
            places.push(Place {
                name: name.to_owned(),
                lat: parse_degrees(lat, ['N', 'S']).ok_or("the latitude must be in degrees, such as -7.5 or 7.5S")?,
                lon: parse_degrees(lon, ['E', 'W']).ok_or("the longitude must be in degrees, such as -80 or 80W")?,
            });
            Ok(())
        })?;
        Ok(places)
    }
}

/// The columns that both tables must have and fill are their first three.
const NEEDED: usize = 3;

/// Calls `visit` with each row's cells under `headings`, each of which lists the names that a column may have.
fn for_each_row<const N: usize>(
    source: Source,
    headings: [&[&str]; N],
    mut visit: impl FnMut([&str; N]) -> std::result::Result<(), &'static str>,
) -> Result<()> {
    let refuse = |cause: String| source.blame(Error::Input(cause));
    let rows = read_text_rows(source, headings[0][0])?;
    let header = rows.first().map_or(&[][..], Vec::as_slice);
    let columns =
        headings.map(|names| header.iter().position(|cell| names.iter().any(|name| cell.eq_ignore_ascii_case(name))));
    if let Some(absent) = columns[..NEEDED].iter().position(Option::is_none) {
        let expected = headings.map(|names| names[0]).join(",");
        return Err(refuse(format!("there is no column {:?}; the header should be {expected}", headings[absent][0])));
    }
    let is_comment = |row: &[String]| row[0] == "#" || row[0].starts_with("# ");
    for row in rows[1..].iter().filter(|row| *row != header && !is_comment(row)) {
        let cells = columns.map(|column| column.and_then(|column| row.get(column)).map_or("", String::as_str));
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

/// Lags and degrees have no thousands, so a comma can only mark decimals.
fn parse_number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}

fn parse_lag(cell: &str) -> std::result::Result<Option<usize>, &'static str> {
    if ["", "any", "all", "*", "-", "na", "n/a", "nan"].iter().any(|word| word.eq_ignore_ascii_case(cell)) {
        return Ok(None);
    }
    let lag = parse_number(cell).filter(|lag| *lag >= 0.0 && lag.fract() == 0.0);
    lag.map(|lag| Some(lag as usize)).ok_or("the lag must be a whole number from 0 on, or empty")
}

/// With a sign, or with the letter of a hemisphere.
fn parse_degrees(cell: &str, [positive, negative]: [char; 2]) -> Option<f64> {
    let degrees = |text: &str| parse_number(text.trim_end_matches([' ', '°']));
    match cell.to_uppercase().strip_suffix([positive, negative]) {
        Some(size) => {
            let is_negative = cell.to_uppercase().ends_with(negative);
            degrees(size).filter(|size| *size >= 0.0).map(|size| if is_negative { -size } else { size })
        }
        None => degrees(cell),
    }
}
