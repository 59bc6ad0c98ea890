//! A whole table in memory, from text or from columns, and the series that it holds.

use super::clock::may_tell_time;
use super::column::first_column;
use super::columns::labelling_candidate;
use super::labels::label_columns;
use super::layout::Layout;
use super::number::Decimal;
use super::profile::Profile;
use super::scan::{Entry, scan};
use super::{Source, TableOptions, from_text};
use hindcause_engine::base::Result;
use hindcause_series::{MAX_CELLS, Warning, require_size};
use std::collections::BTreeMap;
use std::io::Read;

/// At this many cells the lines are counted, so that a table past the limit is refused before it fills the memory.
/// So many of them may be headings and notes.
const COUNTED_FROM: usize = MAX_CELLS / 8;
const OTHER_LINES: usize = 100;

pub(super) struct Sheet {
    pub names: Vec<String>,
    pub profiles: Vec<Profile>,
    /// One row after another, with NaN for all that is no number.
    pub cells: Vec<f64>,
    /// Every cell of the columns that [need their text](needs_text), by position.
    pub texts: BTreeMap<usize, Vec<String>>,
    /// For each blank row, how many others come before it.
    pub blanks: Vec<usize>,
    pub decimal: Decimal,
    /// How many of the first columns are no variables, whatever they hold.
    pub index: usize,
}

/// Whether a column may tell the time, the series or the station, judged by its first cell.
pub(super) fn needs_text(names: &[String], options: &TableOptions) -> impl Fn(usize, &str) -> bool {
    let special = [Some(first_column(names, options)), labelling_candidate(names, options)];
    let labels = label_columns(names, options);
    move |position, cell| {
        special.contains(&Some(position)) || labels.contains(&position) || may_tell_time(&names[position], cell)
    }
}

impl Sheet {
    /// `start` is the first lines of `text`, which is that of `source`.
    pub fn from_text(
        source: Source,
        stem: &str,
        start: &str,
        text: &mut dyn Read,
        options: &TableOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<Sheet> {
        let layout = Layout::detect(start, stem, options.decimal, warnings)?;
        let (mut cells, mut blanks, mut texts) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let (width, needs_text) = (layout.names.len(), needs_text(&layout.names, options));
        let profiles = scan(text, &layout, warnings, |entry| {
            match entry {
                Entry::Blank => blanks.push(cells.len() / width),
                Entry::Cells(row, values) => {
                    let cell = |position| from_text(row.cells.get(position).unwrap_or_default());
                    if cells.is_empty() {
                        texts.extend((0..width).filter(|&at| needs_text(at, &cell(at))).map(|at| (at, Vec::new())));
                    }
                    texts.iter_mut().for_each(|(&position, texts)| texts.push(cell(position).into_owned()));
                    cells.extend_from_slice(values);
                    if cells.len() / width == COUNTED_FROM.div_ceil(width) {
                        let lines = source.count_lines(layout.dialect.line_end, MAX_CELLS / width + 1 + OTHER_LINES)?;
                        require_size(lines.saturating_sub(OTHER_LINES), width)?;
                    }
                }
            }
            require_size(cells.len() / width + blanks.len(), width)
        })?;
        Ok(Sheet { names: layout.names.clone(), profiles, cells, texts, blanks, decimal: layout.decimal, index: 0 })
    }
}
