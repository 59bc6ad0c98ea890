//! The cells of one Parquet column.

use super::arrow::Arrow;
use super::pandas::Pandas;
use super::period::{Period, SECOND};
use crate::table::frame::Cell;
use crate::table::stamp::EPOCH;
use crate::table::text::unreadable;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Calendar;
use hindcause_series::calendar::DAY;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;
use std::fmt::Display;

/// A decimal of more bytes than this is beyond any f64.
const MAX_DECIMAL_BYTES: usize = 256;

/// What the stored integers or bytes stand for.
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Half,
    /// The number of decimal places.
    Decimal(i32),
    /// A count since 1970 of this many nanoseconds, perhaps of UTC with a zone to show it in.
    Moment(i128, Option<TimeZone>),
    Period(Period),
    /// A length of time, in units of which so many make a second.
    Duration(f64),
    /// A count since midnight of this many nanoseconds.
    TimeOfDay(i128),
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor, arrow: &Arrow, pandas: &Pandas) -> Result<Meaning> {
        let name = column.name();
        let unknown =
            |what: &str, own: &str| Error::Input(format!("the column {name:?} has the unknown {what} {own:?}"));
        let length = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        let moment = |unit| {
            let zone = arrow.zones.get(name).map(String::as_str).or_else(|| pandas.zone(name));
            let parse = |zone| DateTimeParser::new().parse_time_zone(zone).map_err(|_| unknown("time zone", zone));
            Ok(Meaning::Moment(unit, zone.map(parse).transpose()?))
        };
        Ok(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) => return moment(length(&stamp.unit)),
            (_, ConvertedType::TIMESTAMP_MILLIS) => return moment(1_000_000),
            (_, ConvertedType::TIMESTAMP_MICROS) => return moment(1000),
            _ if column.physical_type() == Physical::INT96 => return moment(1000),
            (Some(LogicalType::Time(time)), _) => Meaning::TimeOfDay(length(&time.unit)),
            (Some(LogicalType::Float16), _) => Meaning::Half,
            (_, ConvertedType::DATE) => Meaning::Moment(SECOND * i128::from(DAY), None),
            (_, ConvertedType::DECIMAL) => Meaning::Decimal(column.type_scale()),
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Meaning::Unsigned,
            _ if column.physical_type() != Physical::INT64 => Meaning::Plain,
            _ if let Some(&per_second) = arrow.durations.get(name) => Meaning::Duration(per_second),
            _ if let Some(own) = pandas.frequency(name) => {
                Meaning::Period(Period::of(own).ok_or_else(|| unknown("frequency", own))?)
            }
            _ => Meaning::Plain,
        })
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Meaning::Moment(..) | Meaning::Period(_) | Meaning::Duration(_))
    }

    fn integer(&self, signed: i128, unsigned: u64) -> Cell {
        match self {
            Meaning::Unsigned => Cell::Number(unsigned as f64),
            Meaning::Decimal(places) => decimal(signed, *places),
            Meaning::Moment(unit, zone) => Cell::Text(moment(signed.saturating_mul(*unit), zone.as_ref())),
            Meaning::Period(period) => Cell::Text(moment(period.start(signed), None)),
            Meaning::Duration(per_second) => Cell::Number(signed as f64 / per_second),
            Meaning::TimeOfDay(unit) => {
                let seconds = signed.saturating_mul(*unit) / SECOND;
                Cell::Text(format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
            }
            Meaning::Plain | Meaning::Half => Cell::Number(signed as f64),
        }
    }

    fn bytes(&self, bytes: &ByteArray) -> Cell {
        match (self, bytes.data()) {
            (Meaning::Half, &[low, high]) => Cell::Number(half::f16::from_le_bytes([low, high]).into()),
            (Meaning::Decimal(places), bytes) if bytes.len() <= MAX_DECIMAL_BYTES => {
                decimal(BigInt::from_signed_bytes_be(bytes), *places)
            }
            (_, bytes) => Cell::Text(String::from_utf8_lossy(bytes).into_owned()),
        }
    }
}

/// Through its digits, so that it is rounded once, as the same number in text is.
fn decimal(digits: impl Display, places: i32) -> Cell {
    Cell::Number(format!("{digits}e{}", -i64::from(places)).parse().expect("digits and an exponent are a number"))
}

/// As in ISO 8601.
fn moment(nanoseconds: i128, zone: Option<&TimeZone>) -> String {
    if let Some((zone, instant)) = zone.zip(jiff::Timestamp::from_nanosecond(nanoseconds).ok()) {
        return instant.display_with_offset(zone.to_offset(instant)).to_string();
    }
    // Far beyond any real date, and within what a date can hold.
    let seconds = nanoseconds.div_euclid(SECOND).clamp(-1 << 50, 1 << 50) as i64;
    let date = Calendar::default().date(Calendar::default().seconds(EPOCH) + seconds);
    match nanoseconds.rem_euclid(SECOND) {
        0 => date.to_string(),
        fraction => format!("{date:#}.{fraction:09}"),
    }
}

/// All rows of a column that is neither a list nor part of a record.
pub(super) fn read(reader: &impl FileReader, leaf: usize, meaning: &Meaning) -> Result<Vec<Cell>> {
    let mut cells = Vec::new();
    for group in 0..reader.num_row_groups() {
        let group = reader.get_row_group(group).map_err(unreadable)?;
        let chunk = Chunk { rows: group.metadata().num_rows() as usize, cells: &mut cells };
        match group.get_column_reader(leaf).map_err(unreadable)? {
            ColumnReader::BoolColumnReader(values) => chunk.read(values, |&value| Cell::Number(value.into())),
            ColumnReader::FloatColumnReader(values) => chunk.read(values, |&value| Cell::Number(value.into())),
            ColumnReader::DoubleColumnReader(values) => chunk.read(values, |&value| Cell::Number(value)),
            ColumnReader::Int32ColumnReader(values) => {
                chunk.read(values, |&value| meaning.integer(value.into(), value.cast_unsigned().into()))
            }
            ColumnReader::Int64ColumnReader(values) => {
                chunk.read(values, |&value| meaning.integer(value.into(), value.cast_unsigned()))
            }
            ColumnReader::Int96ColumnReader(values) => {
                chunk.read(values, |value| meaning.integer(value.to_micros().into(), 0))
            }
            ColumnReader::ByteArrayColumnReader(values) => chunk.read(values, |value| meaning.bytes(value)),
            ColumnReader::FixedLenByteArrayColumnReader(values) => chunk.read(values, |value| meaning.bytes(value)),
        }?;
    }
    Ok(cells)
}

/// A column's part of one group of rows, and where its cells go.
struct Chunk<'a> {
    rows: usize,
    cells: &'a mut Vec<Cell>,
}

impl Chunk<'_> {
    fn read<T: DataType>(self, mut reader: ColumnReaderImpl<T>, cell: impl Fn(&T::T) -> Cell) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.rows, Some(&mut levels), None, &mut values).map_err(unreadable)?;
        // Nulls have a level of 0 and no value. A column that cannot have any has no levels.
        let mut values = values.iter().map(cell);
        let next =
            |row| (levels.get(row) != Some(&0)).then(|| values.next()).flatten().unwrap_or(Cell::Number(f64::NAN));
        self.cells.extend((0..rows).map(next));
        Ok(())
    }
}
