//! The variables of a file, their attributes and their raw values.

use super::plain::Plain;
use super::{Dataset, Values};
use hdf5_reader::{Hdf5File, Storage};
use hindcause_engine::base::{Error, Result};
use netcdf_reader::{
    DynStorage, FileStorage, NcAttrValue, NcDimension, NcFile, NcMetadataMode, NcOpenOptions, NcSliceInfo,
    NcSliceInfoElem, NcType, NcVariable,
};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// The most values in a coordinate, and the most cells in a box before it is coarsened.
pub(super) const MAX_PLACES: usize = 50_000_000;
/// The NetCDF library's default fill value for floating-point numbers. No integer is as large.
pub(super) const UNWRITTEN: f64 = 9.969_209_968_386_869e36;
/// Deflate shrinks nothing by more, so a file cannot hold a coordinate that is this many times its size.
const MAX_COMPRESSION: u64 = 1032;

pub(super) struct File {
    netcdf: NcFile,
    /// The same file, if it is NetCDF-4. Only this view tells how a variable is stored.
    hdf5: Option<Hdf5File>,
    storage: DynStorage,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("cannot be read as NetCDF, and may be damaged or truncated: {cause}"))
}

impl File {
    pub fn open(path: &Path) -> Result<File> {
        let unreadable = |cause: &dyn std::fmt::Display| Error::Input(format!("cannot be read: {cause}"));
        let opened = std::fs::File::open(path).map_err(|cause| unreadable(&cause))?;
        // Mapping the file would make all that is read count as memory in use.
        let storage: DynStorage = Arc::new(FileStorage::from_file(opened).map_err(|cause| unreadable(&cause))?);
        let bytes = storage.len();
        // No chunk is read twice. The lossy mode passes over attributes that are not UTF-8.
        let options =
            NcOpenOptions { chunk_cache_bytes: 0, metadata_mode: NcMetadataMode::Lossy, ..NcOpenOptions::default() };
        let netcdf = NcFile::from_storage_with_options(storage.clone(), options).map_err(damaged)?;
        let hdf5 = netcdf
            .as_classic()
            .is_none()
            .then(|| Hdf5File::from_storage(storage.clone()))
            .transpose()
            .map_err(damaged)?;
        let file = File { netcdf, hdf5, storage };
        let needed = file.declared_bytes()?;
        Error::require(needed <= bytes, || format!("the file is truncated: it has {bytes} of its {needed} bytes"))?;
        Ok(file)
    }

    /// What the addresses of values count from, which is the end of any user block.
    fn storage(&self) -> &dyn Storage {
        self.hdf5.as_ref().map_or(&*self.storage, Hdf5File::storage)
    }

    /// How long the header says that the file is. The library itself checks the records of a classic file.
    fn declared_bytes(&self) -> Result<u64> {
        if let Some(hdf5) = &self.hdf5 {
            return Ok(hdf5.superblock().eof_address);
        }
        let end = |variable: &Variable| {
            let bytes = (variable.len() as u64).saturating_mul(variable.kind().size().unwrap_or(1) as u64);
            variable.header.data_offset.saturating_add(bytes)
        };
        Ok(self.variables()?.iter().filter(|variable| !variable.header.is_record_var).map(end).max().unwrap_or(0))
    }

    /// Those of all groups, outer ones first.
    pub fn variables(&self) -> Result<Vec<Variable<'_>>> {
        let mut groups =
            std::collections::VecDeque::from([(String::new(), self.netcdf.root_group().map_err(damaged)?)]);
        let mut variables = Vec::new();
        while let Some((prefix, group)) = groups.pop_front() {
            let path = |name: &str| format!("{prefix}{name}");
            variables.extend(group.variables.iter().map(|header| Variable {
                holder: Holder::File(self),
                path: path(&header.name),
                header,
                layout: OnceLock::new(),
            }));
            groups.extend(group.groups.iter().map(|inner| (path(&inner.name) + "/", inner)));
        }
        Ok(variables)
    }
}

impl Dataset {
    pub(super) fn variables(&self) -> Vec<Variable<'_>> {
        let all = self.0.iter();
        all.map(|(header, values)| Variable {
            holder: Holder::Memory(values),
            path: header.name.clone(),
            header,
            layout: OnceLock::new(),
        })
        .collect()
    }
}

#[derive(Clone, Copy)]
enum Holder<'f> {
    File(&'f File),
    Memory(&'f Values),
}

pub(super) struct Variable<'f> {
    holder: Holder<'f>,
    /// Its name after those of its groups, as in `ocean/sst`.
    pub path: String,
    header: &'f NcVariable,
    /// Looked up at the first read.
    layout: OnceLock<Layout>,
}

/// How the values of a variable are stored in its file.
enum Layout {
    Plain(Plain),
    /// Only the library can read them.
    Other {
        chunk: Option<Vec<usize>>,
        /// How far it was written along each dimension. Another variable may have made an unlimited one longer.
        written: Vec<u64>,
    },
}

impl<'f> Variable<'f> {
    pub fn name(&self) -> &'f str {
        &self.header.name
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(self.holder, Holder::Memory(_))
    }

    /// Such as `ocean/`, or empty.
    pub fn group(&self) -> &str {
        &self.path[..self.path.len() - self.name().len()]
    }

    pub fn kind(&self) -> &'f NcType {
        &self.header.dtype
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind(), NcType::Char | NcType::String)
    }

    pub fn is_numeric(&self) -> bool {
        self.kind().is_primitive() && !self.is_text()
    }

    /// Without the one that the letters of a text lie along.
    pub fn dimensions(&self) -> &'f [NcDimension] {
        let all = &self.header.dimensions;
        &all[..all.len().saturating_sub(usize::from(*self.kind() == NcType::Char))]
    }

    /// Whether it has this dimension and no other.
    pub fn is_along(&self, dimension: &NcDimension) -> bool {
        self.dimensions() == std::slice::from_ref(dimension)
    }

    /// The number of values, or `usize::MAX`.
    fn len(&self) -> usize {
        self.header.dimensions.iter().fold(1, |count, dimension| count.saturating_mul(dimension.size as usize))
    }

    pub fn attribute(&self, name: &str) -> Option<&'f NcAttrValue> {
        self.header.attribute(name).map(|attribute| &attribute.value)
    }

    /// An attribute's text, or an empty one if it has none in UTF-8.
    pub fn text(&self, name: &str) -> &'f str {
        let text = match self.attribute(name) {
            Some(NcAttrValue::Chars(text)) => text,
            Some(NcAttrValue::Strings(texts)) => texts.first().map_or("", String::as_str),
            _ => "",
        };
        Some(trim(text)).filter(|text| !is_garbled(text)).unwrap_or_default()
    }

    /// An attribute's numbers, even if they were saved as text.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let spelled = || self.text(name).split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        self.attribute(name).and_then(NcAttrValue::as_f64_vec).unwrap_or_else(spelled)
    }

    fn layout(&self, file: &File) -> Result<&Layout> {
        if let Some(layout) = self.layout.get() {
            return Ok(layout);
        }
        let (plain, chunk, written) = if let Some(hdf5) = &file.hdf5 {
            let dataset = hdf5.dataset(&self.path).map_err(damaged)?;
            // Without these attributes, the library guesses the dimensions from their lengths.
            let has = |name: &str| dataset.attribute(name).is_ok();
            Error::require(dataset.ndim() == 0 || has("DIMENSION_LIST") || has("CLASS"), || {
                format!("{:?} does not name its dimensions, so the file is plain HDF5 and not NetCDF", self.path)
            })?;
            let chunk = dataset.chunks().map(|sides| sides.into_iter().map(|side| side.max(1) as usize).collect());
            (Plain::hdf5(hdf5, &dataset, self.header), chunk, dataset.shape().to_vec())
        } else {
            let all = file.netcdf.variables().map_err(damaged)?;
            (Plain::classic(self.header, all), None, self.header.shape())
        };
        let layout = plain.map_err(damaged)?.map_or(Layout::Other { chunk, written }, Layout::Plain);
        Ok(self.layout.get_or_init(|| layout))
    }

    /// The shape of the pieces that can only be read whole, if it is stored in such.
    pub fn chunk(&self) -> Result<Option<Vec<usize>>> {
        Ok(match self.holder {
            Holder::File(file) => match self.layout(file)? {
                Layout::Plain(_) => None,
                Layout::Other { chunk, .. } => chunk.clone(),
            },
            Holder::Memory(Values::Numbers { chunk, .. }) => chunk.clone().filter(|own| !own.contains(&0)),
            Holder::Memory(Values::Texts(_)) => None,
        })
    }

    /// The stored numbers in a range along each dimension, the last running fastest. Unwritten records are [`UNWRITTEN`].
    pub fn raw(&self, ranges: &[Range<usize>]) -> Result<Vec<f64>> {
        let count = ranges.iter().map(Range::len).product();
        let file = match self.holder {
            Holder::File(file) => file,
            Holder::Memory(values) => return self.counted(values.numbers(ranges)?, count),
        };
        let written = match self.layout(file)? {
            Layout::Plain(plain) => return plain.read(file.storage(), ranges).map_err(damaged),
            Layout::Other { written, .. } => written,
        };
        let slice =
            |range: &Range<usize>| NcSliceInfoElem::Slice { start: range.start as u64, end: range.end as u64, step: 1 };
        let selection = NcSliceInfo { selections: ranges.iter().map(slice).collect() };
        let values = file.netcdf.read_variable_slice_as_f64(&self.path, &selection).map_err(|cause| match cause {
            netcdf_reader::Error::Hdf5(hdf5_reader::error::Error::UnsupportedFilter(filter)) => Error::Input(format!(
                "{:?} is compressed in a way that cannot be read ({filter}); save it with zlib, as by nccopy -d1",
                self.path
            )),
            _ => damaged(cause),
        })?;
        let mut values = self.counted(values.into_raw_vec_and_offset().0, count)?;
        mark_unwritten(&mut values, ranges, written);
        Ok(values)
    }

    /// The ranges of all its values, if they are few enough for a coordinate.
    pub fn whole(&self) -> Result<Vec<Range<usize>>> {
        self.require_held(self.len())?;
        Ok(self.dimensions().iter().map(|dimension| 0..dimension.size as usize).collect())
    }

    /// Refuses to take so many values as a coordinate or a dimension, if that is past the limit or more than the file can hold.
    pub fn require_held(&self, count: usize) -> Result<()> {
        let bytes = if let Holder::File(file) = self.holder { file.storage.len() } else { u64::MAX };
        let most = bytes.saturating_mul(MAX_COMPRESSION) / self.kind().size().unwrap_or(1) as u64;
        Error::require(count as u64 <= most, || {
            format!("the file is damaged: {:?} claims {count} values, more than it can hold", self.path)
        })?;
        Error::require(count <= MAX_PLACES, || {
            format!("the coordinate {:?} has {count} values, and the limit is {MAX_PLACES}", self.path)
        })
    }

    /// The values of a variable that holds text.
    pub fn texts(&self) -> Result<Vec<String>> {
        let count = self.whole()?.iter().fold(1, |count: usize, range| count.saturating_mul(range.len()));
        self.require_held(count)?;
        let texts = match self.holder {
            Holder::File(file) => &file.netcdf.read_variable_as_strings(&self.path).map_err(damaged)?,
            Holder::Memory(Values::Texts(texts)) => texts,
            Holder::Memory(_) => &Vec::new(),
        };
        self.counted(texts.iter().map(|text| trim(text).to_owned()).collect(), count)
    }

    fn counted<T>(&self, values: Vec<T>, count: usize) -> Result<Vec<T>> {
        if values.len() == count {
            Ok(values)
        } else {
            Err(damaged(format!("{:?} does not fill its dimensions", self.path)))
        }
    }
}

/// The library pads a variable to the length of its dimensions, and with zeros if it has no fill value.
fn mark_unwritten(values: &mut [f64], ranges: &[Range<usize>], written: &[u64]) {
    let mut inner = 1;
    for (range, &written) in ranges.iter().zip(written).rev() {
        let kept = (written as usize).saturating_sub(range.start);
        if kept < range.len() {
            values.chunks_mut((inner * range.len()).max(1)).for_each(|run| run[inner * kept..].fill(UNWRITTEN));
        }
        inner *= range.len();
    }
}

/// Whether a text was not UTF-8. The library replaces the bytes at fault.
pub(super) fn is_garbled(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// Without what C and Fortran pad a text with.
fn trim(text: &str) -> &str {
    text.split('\0').next().unwrap_or_default().trim()
}
