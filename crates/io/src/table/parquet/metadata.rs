//! The entries of a Parquet file's metadata.

use parquet::file::metadata::FileMetaData;

pub(super) fn entry<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}
