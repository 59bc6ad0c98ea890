//! Fixed words, such as the codes of warnings, in results that can be stored and read back.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Serde would try to borrow a field that is spelled `&'static str` from its input.
pub type Word = &'static str;

/// Keeps each different word for as long as the program runs. There are a few dozen.
pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Word, D::Error> {
    static WORDS: Mutex<BTreeSet<Word>> = Mutex::new(BTreeSet::new());
    let word: String = serde::Deserialize::deserialize(deserializer)?;
    let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = words.get(word.as_str()).copied().unwrap_or_else(|| word.leak());
    words.insert(kept);
    Ok(kept)
}
