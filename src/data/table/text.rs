//! From a file to text.

use crate::base::{Error, Result};
use std::io::Read;
use std::path::Path;

/// The most bytes that a table may have, before or after unzipping.
const MAX_BYTES: u64 = 2 << 30;

fn require_size(bytes: u64) -> Result<()> {
    Error::require(bytes <= MAX_BYTES, || format!("the table is larger than the limit of {} GiB", MAX_BYTES >> 30))
}

fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    require_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("cannot be read: {cause}"))
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(unreadable)?;
    require_size(file.metadata().map_err(unreadable)?.len())?;
    read_all(file)
}

/// UTF-8, or UTF-16 with a byte-order mark. Other bytes can only stand in names, where they show as U+FFFD.
pub(super) fn decode(mut bytes: Vec<u8>) -> Result<String> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        bytes = read_all(flate2::read::MultiGzDecoder::new(&bytes[..]))?;
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Error::require(!text.contains('\0'), || "this is not a text table; save it as CSV, in UTF-8".into())?;
    Ok(text.into_owned())
}
