//! Finds the delimiter, the header and the first row of data.

use super::number::{Decimal, is_missing, is_number};
use super::time::is_date;
use crate::base::{Error, Result};
use crate::data::Warning;
use csv::StringRecord;

/// In rising order of preference.
const DELIMITERS: [u8; 5] = [b' ', b'|', b',', b'\t', b';'];
/// How many rows the layout is judged by.
const SAMPLE_ROWS: usize = 200;

pub(super) struct Layout {
    delimiter: u8,
    /// Where the data starts.
    start: usize,
    pub names: Vec<String>,
    pub decimal: Decimal,
}

/// A row, with its cells trimmed.
pub(super) struct Row {
    start: usize,
    pub line: u64,
    pub cells: StringRecord,
}

impl Row {
    pub fn is_blank(&self) -> bool {
        self.cells.as_slice().is_empty()
    }
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    rows_and_blanks(text, delimiter).filter(|row| !row.is_blank())
}

/// Keeps rows of nothing but delimiters. With a space as delimiter, any run of spaces separates two cells.
fn rows_and_blanks(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Reading valid text from memory, with rows of any length allowed, cannot fail.
    let row = move |mut cells: StringRecord| {
        // The parser's position lies before the line ends that it then skips.
        let (start, line) = cells.position().map_or((0, 0), |position| (position.byte() as usize, position.line()));
        let skipped = text.as_bytes()[start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let line = line + skipped.filter(|&&byte| byte == b'\n').count() as u64;
        if delimiter == b' ' {
            cells = cells.iter().flat_map(|cell| cell.split('\t')).filter(|cell| !cell.is_empty()).collect();
        }
        cells.trim();
        // A space after the delimiter hides the quotes from the parser.
        if cells.as_slice().contains('"') {
            cells = cells
                .iter()
                .map(|cell| cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell))
                .collect();
        }
        Row { start, line, cells }
    };
    reader
        .into_records()
        .map_while(std::result::Result::ok)
        .map(row)
        .filter(|row| row.cells.len() > 1 || !row.is_blank())
}

/// Split by the delimiter that makes `heading` a cell of its own; empty if none does.
pub(super) fn rows_from_heading(text: &str, heading: &str) -> Vec<Vec<String>> {
    let with = |delimiter: u8| -> Vec<Vec<String>> {
        let from_header =
            rows(text, delimiter).skip_while(|row| !row.cells.iter().any(|cell| cell.eq_ignore_ascii_case(heading)));
        from_header.map(|row| row.cells.iter().map(str::to_owned).collect()).collect()
    };
    DELIMITERS.into_iter().rev().map(with).find(|rows| !rows.is_empty()).unwrap_or_default()
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || is_date(cell)
}

fn filled(row: &Row) -> usize {
    row.cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The delimiter under which most of the text is values. A numeric table needs no more than that; general
/// sniffers go by the number of cells, and so split at decimal commas.
fn delimiter(text: &str) -> u8 {
    let sample = &text[..text.floor_char_boundary(1 << 18)];
    let value_bytes = |delimiter: u8| -> usize {
        let of_row =
            |row: Row| row.cells.iter().filter(|cell| is_value(cell)).map(|cell| cell.len() + 1).sum::<usize>();
        rows(sample, delimiter).take(SAMPLE_ROWS).map(of_row).sum()
    };
    // Rows such as 1,2 are one column with decimal commas only under a header without any.
    let starts_with_commas = sample.lines().next().is_some_and(|line| line.contains(','));
    let is_possible = |&delimiter: &u8| {
        !starts_with_commas
            || rows(sample, delimiter)
                .take(SAMPLE_ROWS)
                .any(|row| row.cells.len() > 1 && row.cells.iter().any(is_value))
    };
    DELIMITERS.into_iter().filter(is_possible).max_by_key(|&delimiter| value_bytes(delimiter)).unwrap_or(b',')
}

impl Layout {
    pub fn detect(text: &str, warnings: &mut Vec<Warning>) -> Result<Layout> {
        let delimiter = delimiter(text);
        let sample: Vec<Row> = rows(text, delimiter).take(SAMPLE_ROWS).collect();
        Error::require(!sample.is_empty(), || "the file is empty".into())?;
        let later = &sample[sample.len() / 2..];
        let width = later
            .iter()
            .map(|row| row.cells.len())
            .max_by_key(|&width| later.iter().filter(|row| row.cells.len() == width).count())
            .unwrap_or(1);
        let holds_values = |column: usize| {
            2 * later.iter().filter(|row| row.cells.get(column).is_some_and(is_value)).count() > later.len()
        };
        let value_columns: Vec<usize> = (0..width).filter(|&column| holds_values(column)).collect();

        // Data starts at the first row that has nothing but values and gaps where values belong.
        let is_data = |row: &Row| {
            let cells = || value_columns.iter().filter_map(|&column| row.cells.get(column));
            let words = cells().filter(|cell| !is_value(cell) && !is_missing(cell)).count();
            row.cells.len() >= width && words == 0 && cells().any(is_value) && !row.cells[0].starts_with('#')
        };
        let mut skipped =
            sample.iter().position(is_data).ok_or_else(|| Error::Input("there are no rows of numbers".into()))?;
        if is_numeric_header(&sample[skipped..], &value_columns) {
            skipped += 1;
        }
        // Above it may stand a title, comments, the header, and units. R leaves the name of the index column out.
        let could_be_header = |row: &&Row| {
            (width - 1..=width + 1).contains(&row.cells.len())
                && 2 * filled(row) > value_columns.len().max(1)
                && (width == 1 || filled(row) > 1 || row.cells[0].is_empty())
        };
        let above: Vec<&Row> = sample[..skipped].iter().filter(could_be_header).collect();
        let header = choose_header(&above);
        // Rows between the header and that first clean row are data too, unless they hold no number at all.
        if let Some(header) = header {
            skipped = sample[..skipped]
                .iter()
                .position(|row| row.start > header.start && row.cells.iter().any(is_number))
                .unwrap_or(skipped);
        }
        let names = match header {
            Some(header) => names(header, width),
            None => {
                warnings.push(Warning::new(
                    "no-header",
                    "No header row was found, so the columns are named x0, x1, …".into(),
                ));
                (0..width).map(|column| format!("x{column}")).collect()
            }
        };
        let decimal = Decimal::detect(sample[skipped..].iter().flat_map(|row| &row.cells), delimiter)?;
        Ok(Layout { delimiter, start: sample.get(skipped).map_or(usize::MAX, |row| row.start), names, decimal })
    }

    pub fn data_rows(&self, text: &str) -> impl Iterator<Item = Row> {
        rows_and_blanks(text, self.delimiter)
            .filter(|row| row.start >= self.start)
            .filter(|row| !row.cells[0].starts_with("# ") && row.cells[0] != *"#")
    }
}

/// Names such as `0,1,2` or `59,77,119`: different whole numbers, above columns of fractions or counting upward.
fn is_numeric_header(rows: &[Row], value_columns: &[usize]) -> bool {
    let whole = |row: &Row| {
        Vec::from_iter(value_columns.iter().filter_map(|&column| row.cells.get(column)?.parse::<i64>().ok()))
    };
    let (first, labelled) =
        (whole(&rows[0]), value_columns.iter().filter(|&&column| !rows[0].cells[column].is_empty()).count());
    let distinct = first.iter().collect::<std::collections::HashSet<_>>().len() == first.len();
    let counts_upward =
        first.len() > 2 && (0..=1).contains(&first[0]) && first.windows(2).all(|pair| pair[1] - 1 == pair[0]);
    let whole_below = rows[1..].iter().filter(|row| whole(row).len() >= first.len()).count();
    first.len() == labelled && distinct && (counts_upward || first.len() > 1 && whole_below == 0)
}

/// Of the rows above the data that have its width: the first of the fullest, which passes over padded titles above
/// it and over units below it. Comments count only when there is nothing else, as NumPy writes its header.
fn choose_header<'a>(above: &[&'a Row]) -> Option<&'a Row> {
    let plain = above.iter().rev().filter(|row| !row.cells[0].starts_with('#') || row.cells[0].len() == 1);
    plain.max_by_key(|row| filled(row) + usize::from(row.cells[0].is_empty())).or(above.last()).copied()
}

fn names(header: &Row, width: usize) -> Vec<String> {
    let mut names: Vec<String> = header.cells.iter().map(str::to_owned).collect();
    if names.len() > width && names[0] == "#" {
        names.remove(0);
    }
    if names.len() < width {
        names.insert(0, String::new());
    }
    names[0] = names[0].strip_prefix("# ").unwrap_or(&names[0]).to_owned();
    names
}
