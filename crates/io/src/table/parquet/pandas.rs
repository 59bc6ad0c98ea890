//! What pandas adds to a Parquet file: which columns are the index, time zones, and the frequencies of periods.

use parquet::file::metadata::FileMetaData;
use serde_json::Value;

/// Null for a file from another program.
pub(super) struct Pandas(Value);

/// Where a level of the index comes from.
pub(super) enum Index<'a> {
    /// The field of this name.
    Stored(&'a str),
    Range {
        start: f64,
        step: f64,
    },
}

impl Pandas {
    pub fn of(file: &FileMetaData) -> Pandas {
        Pandas(
            super::metadata::entry(file, "pandas").and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default(),
        )
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.0[key].as_array().into_iter().flatten()
    }

    fn column(&self, field: &str) -> Option<&Value> {
        self.list("columns").find(|column| column["field_name"] == field)
    }

    /// Its levels, each after its name. The default index, which only counts the rows, has none.
    pub fn index(&self) -> impl Iterator<Item = (Option<String>, Index<'_>)> {
        self.list("index_columns").filter_map(|level| match level.as_str() {
            Some(field) => {
                // An index that is named like a column has a generated field, as one without a name does.
                let name = self.column(field).and_then(|column| column["name"].as_str()).unwrap_or(field);
                Some(((!name.starts_with("__index_level_")).then(|| name.to_owned()), Index::Stored(field)))
            }
            None => {
                let (name, start, step) = (level["name"].as_str(), level["start"].as_f64()?, level["step"].as_f64()?);
                (name.is_some() || (start, step) != (0.0, 1.0))
                    .then(|| (name.map(str::to_owned), Index::Range { start, step }))
            }
        })
    }

    /// Where columns have several levels, a field such as `('u', '850')` is the column `u_850`.
    pub fn column_name(&self, field: &str) -> String {
        match field.strip_circumfix('(', ')').filter(|_| self.list("column_indexes").count() > 1) {
            Some(parts) => Vec::from_iter(parts.split(", ").map(|part| part.trim_matches(['\'', '"']))).join("_"),
            None => field.to_owned(),
        }
    }

    /// Writers that do not use Arrow give it only here.
    pub fn zone(&self, field: &str) -> Option<&str> {
        self.column(field)?["metadata"]["timezone"].as_str()
    }

    /// Such as `M` or `Q-MAR`, for a column of periods.
    pub fn frequency(&self, field: &str) -> Option<&str> {
        self.column(field)?["numpy_type"].as_str()?.strip_circumfix("period[", ']')
    }
}
