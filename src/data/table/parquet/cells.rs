//! The cells of one Parquet column.

use super::pandas::Pandas;
use crate::base::Result;
use crate::data::Calendar;
use crate::data::cadence::month_start;
use crate::data::calendar::DAY;
use crate::data::table::frame::Cell;
use crate::data::table::stamp::EPOCH;
use crate::data::table::text::unreadable;
use jiff::tz::TimeZone;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;

const SECOND: i128 = 1_000_000_000;

/// What the stored integers or bytes stand for.
enum Meaning {
    Plain,
    Unsigned,
    Half,
    /// The number of decimal places.
    Decimal(i32),
    /// A count since 1970 of this many nanoseconds, perhaps of UTC with a zone to show it in.
    Moment(i128, Option<TimeZone>),
    /// A count since 1970 of this many months.
    Months(i64),
    /// A count since midnight of this many nanoseconds.
    TimeOfDay(i128),
}

impl Meaning {
    fn of(column: &ColumnDescriptor, pandas: &Pandas) -> Meaning {
        let length = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        let moment = |unit| Meaning::Moment(unit, pandas.zone(column.name()));
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) => moment(length(&stamp.unit)),
            (Some(LogicalType::Time(time)), _) => Meaning::TimeOfDay(length(&time.unit)),
            (Some(LogicalType::Float16), _) => Meaning::Half,
            (_, ConvertedType::TIMESTAMP_MILLIS) => moment(1_000_000),
            (_, ConvertedType::TIMESTAMP_MICROS) => moment(1000),
            (_, ConvertedType::DATE) => Meaning::Moment(SECOND * i128::from(DAY), None),
            (_, ConvertedType::DECIMAL) => Meaning::Decimal(column.type_scale()),
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Meaning::Unsigned,
            _ if column.physical_type() == Physical::INT96 => moment(1000),
            _ if column.physical_type() != Physical::INT64 => Meaning::Plain,
            _ => match pandas.period(column.name()) {
                Some("Y" | "A") => Meaning::Months(12),
                Some("Q") => Meaning::Months(3),
                Some("M") => Meaning::Months(1),
                Some("D") => Meaning::Moment(SECOND * i128::from(DAY), None),
                _ => Meaning::Plain,
            },
        }
    }

    fn integer(&self, signed: i128, unsigned: u64) -> Cell {
        match self {
            Meaning::Unsigned => Cell::Number(unsigned as f64),
            Meaning::Decimal(places) => Cell::Number(signed as f64 / 10f64.powi(*places)),
            Meaning::Moment(unit, zone) => Cell::Text(moment(signed.saturating_mul(*unit), zone.as_ref())),
            Meaning::Months(months) => {
                Cell::Text(month_start(EPOCH.months() + months * i64::from(signed as i32)).to_string())
            }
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
            (Meaning::Decimal(_), [first, rest @ ..]) => {
                self.integer(rest.iter().fold(i128::from(*first as i8), |sum, &byte| sum << 8 | i128::from(byte)), 0)
            }
            (_, bytes) => Cell::Text(String::from_utf8_lossy(bytes).into_owned()),
        }
    }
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
pub(super) fn read(reader: &impl FileReader, leaf: usize, pandas: &Pandas) -> Result<Vec<Cell>> {
    let meaning = Meaning::of(&reader.metadata().file_metadata().schema_descr().column(leaf), pandas);
    let mut cells = Vec::new();
    for group in 0..reader.num_row_groups() {
        let group = reader.get_row_group(group).map_err(unreadable)?;
        let chunk = Chunk { rows: group.metadata().num_rows() as usize, cells: &mut cells };
        match group.get_column_reader(leaf).map_err(unreadable)? {
            ColumnReader::BoolColumnReader(values) => chunk.read(values, |value| Cell::Text(value.to_string())),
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
