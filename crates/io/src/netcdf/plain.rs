//! Reads a box of a variable that is stored without chunks. Neighbouring rows are fetched together, and only the box
//! is converted. The library would make a system call for each row, and then copy each value five times.

use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::layout::DataLayout;
use hdf5_reader::{ByteOrder, Datatype, Hdf5File, Storage};
use netcdf_reader::classic::data::compute_record_stride;
use netcdf_reader::{NcType, NcVariable, Result};
use std::ops::Range;

/// Reading so many bytes that are not wanted costs less than another system call.
const MAX_GAP: u64 = 8 << 10;
/// One read brings no more than this, unless one row has more. It then stays in the processor's cache.
const MAX_READ: u64 = 64 << 10;

/// Appends the numbers that some bytes hold.
type Decoder = fn(&[u8], &mut Vec<f64>);

/// Where the values of a variable lie in its file.
pub(super) struct Plain {
    start: u64,
    /// The bytes of one value.
    size: u64,
    /// The bytes from one entry to the next, along each dimension.
    strides: Vec<u64>,
    decode: Decoder,
}

impl Plain {
    /// A numeric variable of a classic file, among `all` of them.
    pub fn classic(variable: &NcVariable, all: &[NcVariable]) -> Result<Option<Plain>> {
        let mut plain = Plain::new(variable.data_offset, variable, ByteOrder::BigEndian);
        if let Some(records) = plain.as_mut().and_then(|own| own.strides.first_mut()).filter(|_| variable.is_record_var)
        {
            *records = compute_record_stride(all)?;
        }
        Ok(plain)
    }

    /// A numeric variable of a NetCDF-4 file, if its layout is contiguous and has the size that its dimensions need.
    pub fn hdf5(file: &Hdf5File, dataset: &hdf5_reader::Dataset, variable: &NcVariable) -> Result<Option<Plain>> {
        let (Datatype::FixedPoint { byte_order, .. } | Datatype::FloatingPoint { byte_order, .. }) = *dataset.dtype()
        else {
            return Ok(None);
        };
        let is_whole =
            |size: u64| dataset.shape() == variable.shape() && dataset.raw_byte_len().ok() == Some(size as usize);
        let header = file.get_or_parse_header(dataset.address())?;
        let start = header.messages.iter().find_map(|message| match message {
            HdfMessage::DataLayout(message) => match message.layout {
                // The address is undefined, and so past the end, until something is written.
                DataLayout::Contiguous { address, size } if address < file.storage().len() && is_whole(size) => {
                    Some(address)
                }
                _ => None,
            },
            _ => None,
        });
        Ok(start.and_then(|start| Plain::new(start, variable, byte_order)))
    }

    fn new(start: u64, variable: &NcVariable, order: ByteOrder) -> Option<Plain> {
        let (decode, size) = (decoder(&variable.dtype, order)?, variable.dtype.size().ok()? as u64);
        let (mut strides, mut stride) = (variable.shape(), size);
        for length in strides.iter_mut().rev() {
            (*length, stride) = (stride, stride.saturating_mul(*length));
        }
        Some(Plain { start, size, strides, decode })
    }

    /// The numbers in a range along each dimension, the last running fastest. Addresses count from the start of `storage`.
    pub fn read(&self, storage: &dyn Storage, ranges: &[Range<usize>]) -> Result<Vec<f64>> {
        // The values of a series of records lie apart, so each is a row.
        let (outer, row) = match ranges.split_last() {
            Some((last, outer)) if self.strides.last() == Some(&self.size) => (outer, last.clone()),
            _ => (ranges, 0..1),
        };
        let (first, length) = (row.start as u64 * self.size, row.len() as u64 * self.size);
        let mut starts = vec![self.start.saturating_add(first)];
        for (range, &stride) in outer.iter().zip(&self.strides) {
            let along =
                |start: u64| range.clone().map(move |at| start.saturating_add(stride.saturating_mul(at as u64)));
            starts = starts.into_iter().flat_map(along).collect();
        }
        let mut values = Vec::with_capacity(starts.len() * row.len());
        let step = |before: u64, start: u64| start.wrapping_sub(before);
        for run in starts.chunk_by(|&before, &start| step(before, start) <= length + MAX_GAP) {
            for rows in run.chunk_by(|before, start| before / MAX_READ == start / MAX_READ) {
                let bytes = storage.read_range(rows[0], (step(rows[0], rows[rows.len() - 1]) + length) as usize)?;
                for &start in rows {
                    (self.decode)(&bytes[step(rows[0], start) as usize..][..length as usize], &mut values);
                }
            }
        }
        Ok(values)
    }
}

fn decoder(kind: &NcType, order: ByteOrder) -> Option<Decoder> {
    macro_rules! of {
        ($number:ty) => {
            match order {
                ByteOrder::BigEndian => of!($number, from_be_bytes),
                ByteOrder::LittleEndian => of!($number, from_le_bytes),
            }
        };
        ($number:ty, $from:ident) => {
            |bytes, values| values.extend(bytes.as_chunks().0.iter().map(|&own| <$number>::$from(own) as f64))
        };
    }
    let decoder: Decoder = match kind {
        NcType::Byte => of!(i8),
        NcType::UByte => of!(u8),
        NcType::Short => of!(i16),
        NcType::UShort => of!(u16),
        NcType::Int => of!(i32),
        NcType::UInt => of!(u32),
        NcType::Int64 => of!(i64),
        NcType::UInt64 => of!(u64),
        NcType::Float => of!(f32),
        NcType::Double => of!(f64),
        _ => return None,
    };
    Some(decoder)
}
