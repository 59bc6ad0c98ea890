//! Finds the delimiter, the header and the first row of data.

use super::from_text;
use super::number::{Decimal, is_missing, is_number};
use super::rows::{DELIMITERS, Dialect, Row};
use super::stamp::is_date;
use super::text::require_decoded_names;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Warning;

/// The most rows that the layout is judged by.
const SAMPLE_ROWS: usize = 200;
/// A header among the comments above the data is one of this many last ones.
const LAST_COMMENTS: usize = 20;

/// What a spreadsheet calls a row that is computed from the others.
const SUM_LABELS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum"];
const MEAN_LABELS: [&str; 2] = ["mean", "average"];

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The byte at which the data starts.
    pub start: u64,
    pub names: Vec<String>,
    pub decimal: Decimal,
    /// Whether no later cell can put the decimal mark in doubt.
    pub is_decimal_known: bool,
    /// Rows that start with one of these are no data.
    pub summary_labels: Vec<&'static str>,
}

fn is_value(cell: &str) -> bool {
    cell.len() <= 64 && (is_number(cell) || is_date(cell))
}

fn filled(row: &Row) -> usize {
    row.cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// How many of the comments that a text starts with cannot be its header, and whether they are the Climate Explorer's,
/// which writes none. A lone quote in one would otherwise swallow the lines after it.
fn preamble(start: &str) -> (usize, bool) {
    let comments = Vec::from_iter(start.lines().take_while(|line| line.starts_with('#')));
    if comments.iter().any(|line| line.contains(" :: ")) {
        return (comments.len(), true);
    }
    let quoting = comments.iter().rposition(|line| line.matches('"').count() % 2 == 1).map_or(0, |last| last + 1);
    (quoting.max(comments.len().saturating_sub(LAST_COMMENTS)), false)
}

/// The delimiter under which most of the text is values. A numeric table needs no more than that; general
/// sniffers go by the number of cells, and so split at decimal commas.
fn dialect(start: &str, skipped: usize) -> Dialect {
    // Rows such as 1,2 are one column with decimal commas only under a header without any.
    let lines = || start.lines().skip(skipped).filter(|line| !is_missing(line.trim())).take(SAMPLE_ROWS);
    let header = lines().take_while(|line| !is_number(line.trim())).last().or_else(|| lines().next());
    let starts_with_commas = header.is_some_and(|line| line.contains(','));
    let value_bytes = |dialect: &Dialect| {
        let rows =
            dialect.filled_rows(start).take(SAMPLE_ROWS).filter(|row| row.cells.len() > 1 || !starts_with_commas);
        rows.map(|row| {
            row.cells.iter().take(32).filter(|cell| is_value(cell)).map(|cell| cell.len() + 1).sum::<usize>()
        })
        .sum::<usize>()
    };
    DELIMITERS
        .map(|delimiter| Dialect { skipped: skipped as u64, ..Dialect::new(start, delimiter) })
        .into_iter()
        .max_by_key(value_bytes)
        .expect("there are delimiters")
}

impl Layout {
    /// From the first lines of the text. A series from the Climate Explorer is named after the `stem` of its file.
    pub fn detect(start: &str, stem: &str, mark: Option<Decimal>, warnings: &mut Vec<Warning>) -> Result<Layout> {
        let (comments, is_explorers) = preamble(start);
        let dialect = dialect(start, comments);
        let sample: Vec<Row> = dialect.filled_rows(start).take(SAMPLE_ROWS).collect();
        Error::require(!sample.is_empty(), || "the file is empty".into())?;
        let first = sample.iter().position(|row| !row.cells[0].starts_with('#')).unwrap_or(0);
        let later = &sample[first.midpoint(sample.len())..];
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
        // Rows between the header and that first clean row are data too, unless they hold neither a number nor a date.
        if let Some(header) = header {
            let has_value =
                |row: &Row| row.cells.iter().any(|cell| is_number(cell) || row.cells.len() >= width && is_date(cell));
            skipped =
                sample[..skipped].iter().position(|row| row.start > header.start && has_value(row)).unwrap_or(skipped);
        }
        let names = match header {
            Some(header) => names(header, width),
            None if is_explorers && width == 2 => vec!["date".into(), stem.into()],
            None => {
                warnings.push(Warning::new(
                    "no-header",
                    "No header row was found, so the columns are named x0, x1, …".into(),
                ));
                (0..width).map(|column| format!("x{column}")).collect()
            }
        };
        require_decoded_names(&names)?;
        let cells = sample[skipped..].iter().flat_map(|row| &row.cells);
        let decimal = mark.map_or_else(|| Decimal::detect(cells, dialect.delimiter), Ok)?;
        // In a first column of text, a word that recurs is a category, as in poor, average and good.
        let is_category = |word: &&str| {
            value_columns.first() != Some(&0)
                && sample.iter().filter(|row| row.cells[0].eq_ignore_ascii_case(word)).count() > 2
        };
        let summary_labels =
            SUM_LABELS.into_iter().chain(MEAN_LABELS.into_iter().filter(|word| !is_category(word))).collect();
        let start = sample.get(skipped).map_or(u64::MAX, |row| row.start);
        Ok(Layout {
            dialect,
            start,
            names,
            decimal,
            is_decimal_known: mark.is_some() || decimal == Decimal::Comma,
            summary_labels,
        })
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
    let mut names: Vec<String> = header.cells.iter().map(|name| from_text(name).into_owned()).collect();
    if names.len() > width && names[0] == "#" {
        names.remove(0);
    }
    if names.len() < width {
        names.insert(0, String::new());
    }
    names[0] = names[0].strip_prefix("# ").unwrap_or(&names[0]).to_owned();
    names
}
