//! What pandas adds to a Parquet file: which columns are the index, time zones, and the units of periods.

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use parquet::file::metadata::FileMetaData;
use serde_json::Value;

/// Null for a file from another program.
pub(super) struct Pandas(Value);

impl Pandas {
    pub fn of(file: &FileMetaData) -> Pandas {
        let entry = file.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "pandas");
        Pandas(entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default())
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.0[key].as_array().into_iter().flatten()
    }

    fn column(&self, name: &str) -> Option<&Value> {
        self.list("columns").find(|column| column["field_name"] == name)
    }

    pub fn is_index(&self, name: &str) -> bool {
        self.list("index_columns").any(|index| index == name)
    }

    /// The name, start and step of a `RangeIndex` that has a name, such as `year`.
    pub fn named_range(&self) -> Option<(String, f64, f64)> {
        self.list("index_columns").find_map(|index| {
            Some((index["name"].as_str()?.to_owned(), index["start"].as_f64()?, index["step"].as_f64()?))
        })
    }

    pub fn zone(&self, name: &str) -> Option<TimeZone> {
        DateTimeParser::new().parse_time_zone(self.column(name)?["metadata"]["timezone"].as_str()?).ok()
    }

    /// Such as `M` or `Q`, for a column of periods.
    pub fn period(&self, name: &str) -> Option<&str> {
        let frequency = self.column(name)?["numpy_type"].as_str()?.strip_prefix("period[")?;
        frequency.split(['-', ']']).next()
    }
}
