//! Excel and OpenDocument workbooks, as the text that one of their sheets would be if it were saved as CSV.

use super::TableOptions;
use super::number::Decimal;
use super::text::unreadable;
use calamine::{Data, DataType, ExcelDateTime, Range, Reader, SheetType, SheetVisible};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Calendar, Date, list_names};
use std::io::Cursor;

/// Whether a file with these bytes at its start is a zip archive, or the compound file of Excel before 2007.
pub(crate) fn is_workbook(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0")
}

/// The sheet that the options ask for, or else the only visible one that has numbers. Its lines are its rows, and its
/// numbers have decimal points.
pub(super) fn as_csv(bytes: &[u8], options: &TableOptions) -> Result<Vec<u8>> {
    // The decoder panics at some kinds of damage.
    let range = std::panic::catch_unwind(|| sheet(bytes, options.sheet.as_deref()))
        .unwrap_or_else(|_| Err(unreadable("it is damaged")))?;
    // Only numbers that were typed as text have a decimal mark.
    let typed = range.cells().filter_map(|(_, _, cell)| cell.get_string());
    let decimal = options.decimal.map_or_else(|| Decimal::detect(typed, b'\t'), Ok)?;
    let above = range.start().map_or(0, |(row, _)| row as usize);
    let mut writer = csv::Writer::from_writer(vec![b'\n'; above]);
    range
        .rows()
        .try_for_each(|row| writer.write_record(row.iter().map(|cell| text(cell, decimal))))
        .map_err(unreadable)?;
    writer.into_inner().map_err(unreadable)
}

fn sheet(bytes: &[u8], asked: Option<&str>) -> Result<Range<Data>> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        Error::Input(
            "this is no workbook that can be read; unpack it if it is an archive, or remove its password".into(),
        )
    })?;
    let names = workbook.sheet_names();
    if let Some(name) = asked {
        Error::require(names.iter().any(|own| own == name), || {
            format!("there is no sheet {name:?}; the sheets are {}", list_names(&names))
        })?;
        return workbook.worksheet_range(name).map_err(unreadable);
    }
    let (mut found, mut tables) = (None, Vec::new());
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            let range = workbook.worksheet_range(&sheet.name).map_err(unreadable)?;
            let has_value = |row: &&[Data]| row.iter().any(|cell| cell.as_f64().is_some() || cell.is_datetime());
            // A sheet of notes may have a date or a version.
            if names.len() == 1 || range.rows().filter(has_value).nth(2).is_some() {
                found = Some(range);
                tables.push(sheet.name);
            }
        }
    }
    Error::require(tables.len() < 2, || {
        format!("the sheets {} all have numbers; choose one with --sheet", list_names(&tables))
    })?;
    found.ok_or_else(|| Error::Input("no visible sheet has rows of numbers".into()))
}

fn text(cell: &Data, decimal: Decimal) -> String {
    match cell {
        Data::DateTime(length) if length.is_duration() => {
            ((length.as_f64() * 86_400_000.0).round() / 1000.0).to_string()
        }
        Data::DateTime(time) => moment(time),
        Data::String(typed)
            if decimal == Decimal::Comma
                && typed.contains([',', '.'])
                && let Some(number) = decimal.parse(typed.trim()) =>
        {
            number.to_string()
        }
        other => other.to_string(),
    }
}

/// As in ISO 8601. One on the day before Excel's first is a time of day.
fn moment(time: &ExcelDateTime) -> String {
    /// A column that was filled by adding steps drifts by some milliseconds.
    const DRIFT: i64 = 20;
    let (year, month, day, hour, minute, second, milliseconds) = time.to_ymd_hms_milli();
    if (0.0..1.0).contains(&time.as_f64()) {
        return format!("{hour:02}:{minute:02}:{second:02}");
    }
    let second = 3600 * u32::from(hour) + 60 * u32::from(minute) + u32::from(second);
    let date = Date { second, ..Date::new(year.into(), month, day) };
    match i64::from(milliseconds) {
        ..=DRIFT => date.to_string(),
        late if late >= 1000 - DRIFT => Calendar::default().date(Calendar::default().seconds(date) + 1).to_string(),
        fraction => format!("{date:#}.{fraction:03}"),
    }
}
