//! The index files of NOAA and the Climate Explorer: a year and twelve monthly values a row.

use super::TableOptions;
use super::clock::is_year_name;
use super::missing::Missing;
use super::number::Decimal;
use super::text::unreadable;
use hindcause_engine::base::{Error, Result};
use hindcause_series::month_start;
use hindcause_series::prepare::month_named;
use hindcause_series::{Calendar, Dates, Series, Warning};
use std::collections::BTreeMap;
use std::io::Read;

/// The Climate Explorer's code, which its files do not declare.
const EXPLORER_CODE: f64 = -999.9;
const MAX_BYTES: u64 = 1 << 26;

/// A line that is not blank.
struct Line<'a> {
    number: usize,
    is_comment: bool,
    /// Whether a cell can be empty, as it cannot between spaces.
    is_delimited: bool,
    cells: Vec<&'a str>,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let texts = text.split(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim);
    let lines = texts.zip(1..).map(|(text, number)| Line {
        number,
        is_comment: text.starts_with('#'),
        is_delimited: delimiter(text).is_some(),
        cells: cells(text.trim_start_matches('#')),
    });
    lines.filter(|line| !line.cells.is_empty())
}

/// The delimiter of a line, unless its cells are set apart by spaces. Commas between spaces are decimal ones.
fn delimiter(line: &str) -> Option<char> {
    let splits = |&mark: &char| {
        let is_one_word = |cell: &str| !cell.trim().contains(char::is_whitespace);
        let cells = Vec::from_iter(line.split(mark));
        cells.len() > 1 && is_one_word(cells[0]) && (cells.len() > 12 || cells.into_iter().all(is_one_word))
    };
    [';', '|', '\t', ','].into_iter().find(splits)
}

fn cells(line: &str) -> Vec<&str> {
    let mut cells = match delimiter(line) {
        Some(mark) => line.split(mark).map(|cell| cell.trim().trim_matches('"')).collect(),
        None => Vec::from_iter(line.split_whitespace().flat_map(apart).map(|cell| cell.trim_matches('"'))),
    };
    // A spreadsheet pads the lines around the table, and may end every line in a delimiter.
    let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    cells.truncate(filled);
    cells
}

/// Splits fixed-width numbers that touch, as in `-999.9-999.9`.
fn apart(cell: &str) -> Vec<&str> {
    let touches = |&at: &usize| cell[..at].ends_with(|c: char| c.is_ascii_digit()) && cell[at..].contains('.');
    let starts = Vec::from_iter([0].into_iter().chain(cell.match_indices('-').map(|found| found.0).filter(touches)));
    starts.iter().zip(starts[1..].iter().chain([&cell.len()])).map(|(&start, &end)| &cell[start..end]).collect()
}

/// NaN for a missing value, which Fortran and NASA write as stars.
fn value(cell: &str) -> Option<f64> {
    let decimal = if cell.contains(',') { Decimal::Comma } else { Decimal::Point };
    decimal.parse(cell.trim_matches('*')).filter(|value| !value.is_infinite())
}

impl Line<'_> {
    fn year(&self, cell: usize) -> Option<i32> {
        let year = value(self.cells.get(cell)?).filter(|year| year.fract() == 0.0 && (0.0..10_000.0).contains(year));
        year.filter(|_| !self.is_comment).map(|year| year as i32)
    }

    /// Whether it is a year and mostly numbers.
    fn is_row(&self) -> bool {
        self.year(0).is_some() && 2 * self.cells.iter().filter(|cell| value(cell).is_some()).count() > self.cells.len()
    }

    fn is_full_row(&self) -> bool {
        self.cells.len() > 12 && self.is_row()
    }

    /// Such as `# SSTA [K]` or `# history :: …`.
    fn is_explorer_comment(&self) -> bool {
        self.is_comment && self.cells.iter().any(|cell| cell.contains("::") || cell.contains('['))
    }

    fn names_months(&self) -> bool {
        let is_month = |(cell, month): (&&str, u8)| {
            let seasons = &"DJFMAMJJASONDJ"[usize::from(month) - 1..][..3];
            month_named(cell) == Some(month)
                || *cell == seasons
                || is_year_name(self.cells[0]) && cell.parse() == Ok(month)
        };
        self.cells.windows(12).take(2).any(|cells| cells.iter().zip(1..).all(is_month))
    }
}

/// How a text was found to be an index.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// It names the months, its years or its missing code, or has the Climate Explorer's comments.
    Stated,
    /// Only its shape says so.
    Shape,
}

/// Whether a text that starts like this is an index. One is not if the options name one of its headings.
pub(super) fn recognise(start: &str, options: &TableOptions) -> Option<Evidence> {
    let lines = Vec::from_iter(lines(start).take(400));
    let first = lines.iter().position(|line| line.is_full_row() && !line.names_months())?;
    let (above, width, year) = (&lines[..first], lines[first].cells.len(), lines[first].year(0)?);
    if let Some(header) = above.iter().find(|line| line.names_months()) {
        let mut asked = options.columns.iter().chain(&options.drop);
        return (!asked.any(|name| header.cells.contains(&name.as_str()))).then_some(Evidence::Stated);
    }
    let is_header = |line: &Line| match line.is_comment {
        true => line.cells.len() == width && !line.is_explorer_comment(),
        false => line.cells.len().abs_diff(width) <= 1,
    };
    if width > 14 || above.iter().any(is_header) {
        return None;
    }
    if above.iter().any(|line| line.cells.len() == 2 && line.year(0).is_some() && line.year(1) >= Some(year)) {
        return Some(Evidence::Stated);
    }
    let rows = Vec::from_iter(lines[first..].iter().take_while(|line| line.is_full_row()));
    let runs_on = rows.windows(2).all(|pair| pair[0].year(0).map(|year| year + 1) == pair[1].year(0));
    if !runs_on || !(1000..3000).contains(&year) {
        return None;
    }
    let has_trailer =
        lines.get(first + rows.len()).is_some_and(|line| line.cells.len() <= 12 && value(line.cells[0]).is_some());
    if has_trailer || above.iter().any(Line::is_explorer_comment) {
        return Some(Evidence::Stated);
    }
    let is_aligned = rows.iter().all(|row| !row.is_delimited);
    (is_aligned && rows.len() > 1 && (width == 13 || rows.iter().all(|row| ends_in_summary(row))))
        .then_some(Evidence::Shape)
}

/// Whether the thirteenth value is the year's mean or sum, or a code.
fn ends_in_summary(row: &Line) -> bool {
    let values = Vec::from_iter(row.cells[1..].iter().filter_map(|cell| value(cell)));
    let Some((&last, months)) = values.split_last() else { return false };
    let (sum, size) = (months.iter().sum::<f64>(), months.iter().map(|value| value.abs()).sum::<f64>());
    values.iter().any(|&value| value <= -99.0)
        || [last, 12.0 * last].iter().any(|total| (total - sum).abs() <= 0.1 * size)
}

/// Reads an index as one variable, from its first month with a value to its last.
pub(super) fn read(
    text: &mut dyn Read,
    name: &str,
    evidence: Evidence,
    missing: Missing,
    warnings: &mut Vec<Warning>,
) -> Result<Series> {
    let mut whole = String::new();
    let length = text.take(MAX_BYTES).read_to_string(&mut whole).map_err(unreadable)?;
    Error::require((length as u64) < MAX_BYTES, || format!("an index may have at most {MAX_BYTES} bytes"))?;
    let Contents { years, declared } = parse(&whole)?;

    let (first, last) = years.keys().next().zip(years.keys().last()).expect("an index has a row");
    let month = |year, month| years.get(&year).and_then(|values| values.get(month)).copied().unwrap_or(f64::NAN);
    let is_code = |value| missing != Missing::None && (value == EXPLORER_CODE || Some(value) == declared);
    let values = (*first..=*last).flat_map(|year| (0..12).map(move |at| month(year, at)));
    let values = Vec::from_iter(values.map(|value| if is_code(value) { f64::NAN } else { value }));
    let steps = (0..values.len() as i64).map(|month| month_start(12 * i64::from(*first) + month)).collect();
    let mut series =
        Series::new(vec![name.to_owned()], values)?.with_dates(Dates { calendar: Calendar::default(), steps })?;
    missing.blank(&mut series, warnings);

    if evidence == Evidence::Shape {
        let message = "Rows of a year and twelve values, without a header, were read as one monthly index. If they are twelve variables, give them a header.";
        warnings.push(Warning::new("read-as-index", message.into()));
    }
    let filled = Vec::from_iter((0..series.steps()).filter(|&step| !series.row(step)[0].is_nan()));
    let (first, last) =
        filled.first().zip(filled.last()).ok_or_else(|| Error::Input("every month is missing".into()))?;
    Ok(series.at(&Vec::from_iter(*first..=*last)))
}

struct Contents {
    /// The months of each year.
    years: BTreeMap<i32, Vec<f64>>,
    /// The missing code, which stands alone on a line after them.
    declared: Option<f64>,
}

fn parse(text: &str) -> Result<Contents> {
    let (mut years, mut declared, mut short) = (BTreeMap::new(), None, Vec::new());
    for line in lines(text).skip_while(|line| !line.is_full_row()).filter(|line| !line.is_comment) {
        let refusal = |cause: String| Error::Input(format!("line {}: {cause}", line.number));
        let is_next = line.year(0).is_some_and(|year| years.contains_key(&(year - 1)));
        if line.cells.len() == 1 && !is_next {
            declared = declared.or(value(line.cells[0]).filter(|code| !code.is_nan()));
        } else if line.is_full_row() || line.is_row() && declared.is_none() {
            let number = |cell: &&str| value(cell).ok_or_else(|| refusal(format!("{cell:?} is not a number")));
            let values = line.cells[1..].iter().take(12).map(number).collect::<Result<Vec<_>>>()?;
            let year = line.year(0).expect("a row has a year");
            short.extend((values.len() < 12 && !line.is_delimited).then_some((year, line.number, values.len())));
            if years.insert(year, values).is_some() {
                return Err(refusal(format!(
                    "the year {year} comes again; if the file holds several tables, keep just one"
                )));
            }
        } else if line.cells.len() > 12
            && line.cells[1..].iter().all(|cell| value(cell).is_some())
            && !line.names_months()
        {
            // Rows of means under the table have a word in that place.
            let is_word = line.cells[0].starts_with(char::is_alphabetic);
            is_word.then_some(()).ok_or_else(|| refusal(format!("{:?} is not a year", line.cells[0])))?;
        }
    }
    match short.into_iter().find(|(year, ..)| Some(year) != years.keys().last()) {
        Some((year, line, count)) => Err(Error::Input(format!(
            "line {line}: {year} has {count} values, so their months are unknown; write the missing code for the others"
        ))),
        None => Ok(Contents { years, declared }),
    }
}
