//! Numbers as tables spell them.

use hindcause_engine::base::settings::Value;
use hindcause_engine::base::{Error, Result};

const MISSING_WORDS: [&str; 14] =
    ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing", "-", "--", ".", "?"];

/// The character before the decimals. The other of the two may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// As in 1,234.5
    Point,
    /// As in 1.234,5
    Comma,
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell is a number in either spelling.
pub(super) fn is_number(cell: &str) -> bool {
    !is_missing(cell) && [Decimal::Point, Decimal::Comma].iter().any(|decimal| decimal.parse(cell).is_some())
}

impl Decimal {
    /// Decides from cells that read in only one way. If all that matter read in both (1,234), the delimiter decides:
    /// semicolons go with decimal commas, and commas with decimal points.
    pub(super) fn detect<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Result<Decimal> {
        let (mut points, mut commas, mut ambiguous) = (0, 0, None);
        for cell in cells.filter(|cell| cell.contains([',', '.'])).take(2000) {
            match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(_), Some(_)) if cell.contains(',') => ambiguous = Some(cell),
                _ => {}
            }
        }
        match (ambiguous, delimiter) {
            _ if points + commas > 0 => Ok(if points >= commas { Decimal::Point } else { Decimal::Comma }),
            (None, _) | (_, b',') => Ok(Decimal::Point),
            (_, b';') => Ok(Decimal::Comma),
            (Some(cell), _) => Err(Error::Input(format!(
                "the comma in {cell:?} could mark decimals or thousands; give --decimal comma for decimals, or --decimal point"
            ))),
        }
    }

    /// NaN for a missing value, and nothing for text.
    pub(super) fn parse(self, cell: &str) -> Option<f64> {
        if let (Decimal::Point, Ok(value)) = (self, cell.parse()) {
            return Some(value);
        }
        if is_missing(cell) {
            return Some(f64::NAN);
        }
        // That comma is a delimiter before a space.
        if cell.ends_with(',') {
            return None;
        }
        let (decimal, thousands) = if self == Decimal::Point { ('.', ',') } else { (',', '.') };
        let is_unit = |c: char| matches!(c, '%' | '$' | '€' | '£') || c.is_whitespace();
        let bracketed = cell.strip_prefix('(').and_then(|cell| cell.strip_suffix(')'));
        let (sign, unsigned) = match bracketed.or_else(|| cell.strip_prefix(['-', '−'])) {
            Some(unsigned) => (-1.0, unsigned.trim_matches(is_unit)),
            None => (1.0, cell.trim_matches(is_unit)),
        };
        let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
        let groups: Vec<&str> =
            whole.split(|c: char| c == thousands || c == '\'' || c == '’' || c.is_whitespace()).collect();
        let first = groups[0].trim_start_matches(['-', '+']);
        let grouped_by_threes = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let plain = if fraction.is_empty() { groups.concat() } else { format!("{}.{fraction}", groups.concat()) };
        plain.parse::<f64>().ok().filter(|_| groups.len() == 1 || grouped_by_threes).map(|value| sign * value)
    }
}
