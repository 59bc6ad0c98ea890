//! Finds the columns whose names suggest that they label the rows of a long table.

use super::TableOptions;
use super::clock::has_word;

/// A column of numbers with one of these among the words of its name may hold labels.
pub(super) const LABEL_WORDS: [&str; 10] =
    ["id", "station", "stn", "site", "sensor", "code", "location", "gauge", "stationid", "variable"];

pub(super) fn has_label_name(name: &str) -> bool {
    has_word(name, &LABEL_WORDS)
}

/// The positions of the columns whose text is needed as labels, since `007` is no number there and `NA` is not missing.
pub(super) fn label_columns(names: &[String], options: &TableOptions) -> Vec<usize> {
    let named = (0..names.len()).filter(|&at| has_label_name(&names[at])).take(MAX_KEYS);
    named.chain((0..names.len()).filter(|&at| options.wide.contains(&names[at]))).collect()
}

/// Only so many columns are tried as keys, alone and in pairs.
pub(super) const MAX_KEYS: usize = 6;
