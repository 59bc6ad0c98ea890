//! Keeps a spreadsheet from running the text in our tables as a formula.

use std::borrow::Cow;

/// A spreadsheet that splits on semicolons or tabs starts a cell after these, whatever quotes our commas called for.
const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];
const OPERATORS: [char; 4] = ['=', '+', '-', '@'];

/// Whether the piece of a text that follows so many breaks could be run.
fn needs_guard(piece: &str, breaks: usize) -> bool {
    match breaks {
        0 => (piece.starts_with(OPERATORS) || piece.starts_with(['\t', '\r'])) && piece.parse::<f64>().is_err(),
        _ => piece.trim_start_matches(['"', ' ']).starts_with(OPERATORS),
    }
}

/// Puts an apostrophe wherever a formula could start.
pub fn as_text(text: &str) -> Cow<'_, str> {
    if !text.contains(BREAKS) && !needs_guard(text, 0) {
        return text.into();
    }
    let pieces = text.split_inclusive(BREAKS).zip(0..);
    pieces.flat_map(|(piece, breaks)| [if needs_guard(piece, breaks) { "'" } else { "" }, piece]).collect()
}

/// Takes those apostrophes off again.
pub fn from_text(cell: &str) -> Cow<'_, str> {
    if !cell.contains('\'') {
        return cell.into();
    }
    let pieces = cell.split_inclusive(BREAKS).zip(0..);
    pieces.map(|(piece, at)| piece.strip_prefix('\'').filter(|rest| needs_guard(rest, at)).unwrap_or(piece)).collect()
}

#[cfg(test)]
mod tests {
    use super::{as_text, from_text};

    #[test]
    fn no_cell_starts_a_formula_wherever_the_text_is_split() {
        for (text, guarded) in [
            ("a;=2+2", "a;'=2+2"),
            ("=1;@a\t\"+b\n-c;d", "'=1;'@a\t'\"+b\n'-c;d"),
            ("-1.5", "-1.5"),
            ("it's;'fine", "it's;'fine"),
        ] {
            assert_eq!((as_text(text), from_text(guarded)), (guarded.into(), text.into()));
        }
    }
}
