//! Recognises and opens a NetCDF file, or a dataset in memory.

use super::catalogue::Catalogue;
use super::file::File;
use super::memory::Dataset;
use crate::table::Source;
use hindcause_engine::base::Result;
use std::io::{self, SeekFrom};
use std::io::{Read, Seek};
use std::path::Path;

pub(super) const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

/// Whether a file that starts with these bytes, of which 8 are enough, is NetCDF.
pub fn is_netcdf(first_bytes: &[u8]) -> bool {
    matches!(first_bytes, [b'C', b'D', b'F', 1 | 2 | 5, ..]) || first_bytes.starts_with(HDF5_SIGNATURE)
}

/// The first 8 bytes of a file, after any HDF5 user block. That has 512 bytes, or 1024, 2048 and so on.
pub(crate) fn first_bytes(mut file: std::fs::File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut read = |offset: u64| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        (&file).take(8).read_to_end(&mut bytes).map(|_| bytes)
    };
    for offset in (9..u64::BITS).map(|power| 1 << power).take_while(|&offset| offset < length) {
        if read(offset)? == HDF5_SIGNATURE {
            return Ok(HDF5_SIGNATURE.to_vec());
        }
    }
    read(0)
}

/// What holds some variables.
#[derive(Clone, Copy)]
pub enum Store<'a> {
    /// A NetCDF file.
    File(&'a Path),
    /// A dataset in memory.
    Memory(&'a Dataset),
}

pub(super) fn with_catalogue<T>(store: Store, read: impl FnOnce(&Catalogue) -> Result<T>) -> Result<T> {
    match store {
        Store::File(path) => read(&Catalogue::new(File::open(path)?.variables()?)),
        Store::Memory(dataset) => read(&Catalogue::new(dataset.variables())),
    }
}

/// Every error names the file.
pub(super) fn with_file<T>(path: &Path, read: impl FnOnce(&Catalogue) -> Result<T>) -> Result<T> {
    with_catalogue(Store::File(path), read).map_err(|cause| Source::Path(path).blame(cause))
}
