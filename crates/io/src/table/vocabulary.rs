//! The different words of a column, which may turn out to be its categories.

use std::collections::BTreeMap;

/// A column with more words than this, or with longer ones, is free text.
const MAX_WORDS: usize = 1 << 16;
const MAX_LENGTH: usize = 200;
/// The bits of a NaN without a payload.
const QUIET_NAN: u64 = 0x7ff8 << 48;

/// Each word has a number from 1 on. Its cells hold a NaN with that number as the payload, so they need no further
/// memory, and are missing values to all that look for numbers.
#[derive(Clone)]
pub(super) struct Vocabulary {
    /// The number of each word, and how often it occurs. Free text has none.
    words: Option<BTreeMap<String, (usize, usize)>>,
}

impl Vocabulary {
    pub const EMPTY: Vocabulary = Vocabulary { words: Some(BTreeMap::new()) };
    /// The value of a cell that has neither a number nor a word.
    pub const NO_WORD: f64 = f64::from_bits(QUIET_NAN);

    /// Counts a word, and gives the value of its cell.
    pub fn add(&mut self, word: &str) -> f64 {
        self.words.take_if(|words| words.len() > MAX_WORDS || word.len() > MAX_LENGTH);
        let Some(words) = &mut self.words else { return Vocabulary::NO_WORD };
        if !words.contains_key(word) {
            words.insert(word.to_owned(), (words.len() + 1, 0));
        }
        let (number, count) = words.get_mut(word).expect("the word was just entered");
        *count += 1;
        f64::from_bits(QUIET_NAN + *number as u64)
    }

    /// Each word and how often it occurs, in the order of their first cells.
    pub fn words(&self) -> Vec<(String, usize)> {
        let mut words = Vec::from_iter(self.words.iter().flatten());
        words.sort_unstable_by_key(|(_, (number, _))| number);
        words.into_iter().map(|(word, &(_, count))| (word.clone(), count)).collect()
    }

    /// How many different words there are, or 0 for free text.
    pub fn size(&self) -> usize {
        self.words.as_ref().map_or(0, BTreeMap::len)
    }

    /// The position among the [words](Vocabulary::words) of the one in a cell.
    pub fn position(value: f64) -> Option<usize> {
        value.is_nan().then(|| value.to_bits() as u32 as usize)?.checked_sub(1)
    }
}
