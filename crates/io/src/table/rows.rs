//! Splits text into rows of cells.

use super::text::unreadable;
use csv::{StringRecord, Terminator};
use hindcause_engine::base::Result;
use std::io::{BufRead, BufReader, Read};

/// In rising order of preference.
pub(super) const DELIMITERS: [u8; 5] = *b" |,\t;";

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    pub line_end: u8,
    /// How many of the first lines are passed over unread.
    pub skipped: u64,
}

/// A row, with its cells trimmed.
pub(super) struct Row {
    /// The position of its first byte.
    pub start: u64,
    pub line: u64,
    pub cells: StringRecord,
}

impl Row {
    pub fn is_blank(&self) -> bool {
        self.cells.as_slice().is_empty()
    }
}

impl Dialect {
    pub fn new(start: &str, delimiter: u8) -> Dialect {
        // Left to find line ends by itself, the parser would miscount lines that end in CR LF. A CR is trimmed away.
        Dialect { delimiter, line_end: if start.contains('\n') { b'\n' } else { b'\r' }, skipped: 0 }
    }

    /// Keeps rows of nothing but delimiters, though not empty lines.
    pub fn rows(self, text: impl Read) -> impl Iterator<Item = Result<Row>> {
        let mut text = BufReader::new(text);
        let failure = (0..self.skipped).find_map(|_| text.skip_until(self.line_end).err()).map(unreadable);
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.delimiter).terminator(Terminator::Any(self.line_end)).has_headers(false).flexible(true);
        let (mut reader, mut raw) = (builder.buffer_capacity(1 << 16).from_reader(text), StringRecord::new());
        let next = move || {
            let (start, first_line) = (reader.position().byte(), reader.position().line());
            let found = reader.read_record(&mut raw).map_err(unreadable);
            found
                .map(|found| {
                    found.then(|| Row {
                        start,
                        line: self.skipped + first_line.max(reader.position().line() - 1),
                        cells: self.tidy(&raw),
                    })
                })
                .transpose()
        };
        failure
            .map(Err)
            .into_iter()
            .chain(std::iter::from_fn(next))
            .filter(|row| !row.as_ref().is_ok_and(|row| row.cells.len() <= 1 && row.is_blank()))
    }

    /// The rows of a text in memory that are not blank.
    pub fn filled_rows(self, text: &str) -> impl Iterator<Item = Row> {
        self.rows(text.as_bytes()).map_while(Result::ok).filter(|row| !row.is_blank())
    }

    fn tidy(self, raw: &StringRecord) -> StringRecord {
        if self.delimiter != b' '
            && raw.as_slice().bytes().fold(true, |plain, byte| plain & (b'#'..=b'~').contains(&byte))
        {
            return raw.clone();
        }
        // A space after the delimiter hides the quotes from the parser.
        let trimmed = raw
            .iter()
            .map(str::trim)
            .map(|cell| cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell));
        match self.delimiter {
            b' ' => trimmed.flat_map(|cell| cell.split('\t')).filter(|cell| !cell.is_empty()).collect(),
            _ => trimmed.collect(),
        }
    }
}
