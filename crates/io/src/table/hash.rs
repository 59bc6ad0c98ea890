//! The hash of data that are known by their values, and not by the bytes of a file.

use super::coding::TextColumn;
use super::hexadecimal;
use hindcause_series::Series;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

/// SHA-256 of the names and of the hashes of runs of steps, which threads can share out.
pub(crate) fn hash(series: &Series) -> String {
    let run = (1usize << 18).div_ceil(series.names().len());
    let runs = (0..series.steps().div_ceil(run)).into_par_iter().map(|number| {
        let mut hash = Sha256::new();
        for step in number * run..series.steps().min((number + 1) * run) {
            hash.update(format!("{}\0{}\0", series.member(step).unwrap_or_default(), series.time(step)));
            // The bits of a NaN depend on the processor that made it.
            let bits =
                series.row(step).iter().map(|value| if value.is_nan() { [0xff; 8] } else { value.to_le_bytes() });
            hash.update(Vec::from_iter(bits).as_flattened());
        }
        hash.finalize()
    });
    let mut hash = Sha256::new_with_prefix(series.names().join("\0"));
    Vec::from_par_iter(runs).into_iter().for_each(|run| hash.update(run));
    hexadecimal(hash)
}

/// The same for a series that holds the positions of these words.
pub(super) fn with_words(series: &Series, texts: &[TextColumn]) -> String {
    let words = texts.iter().flat_map(|column| &column.words);
    words.fold(hash(series), |sum, (word, _)| hexadecimal(Sha256::new_with_prefix(sum + word)))
}
