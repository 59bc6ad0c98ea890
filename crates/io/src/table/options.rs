//! What a caller asks of the reading of a table.

use super::missing::Missing;
use super::number::Decimal;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{level_in, list_names};
use std::collections::HashSet;

/// The column of results that says which of several series a row belongs to.
pub const SERIES: &str = "series";

/// How to read a table.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
#[serde(default)]
pub struct TableOptions {
    /// Use only these variables
    #[setting(value = "A,B,…")]
    pub columns: Vec<String>,
    /// Ignore these columns
    #[setting(value = "A,B,…")]
    pub drop: Vec<String>,
    /// The number that marks a missing value; `none` takes every number at face value
    #[setting(value = "CODE", default = "auto", signed, parse = str::parse::<Missing>)]
    pub missing: Missing,
    /// The mark before the decimals in text, where the numbers leave it open; the other one separates thousands
    #[setting(value = "MARK")]
    pub decimal: Option<Decimal>,
    /// The column that says which series, such as a run or an ensemble member, each row belongs to
    #[setting(value = "COLUMN")]
    pub series: Option<String>,
    /// The columns of a long table that say which variable, such as a station's, each row belongs to
    #[setting(value = "A,B,…")]
    pub wide: Vec<String>,
    /// The sheet of a workbook, if several have numbers
    #[setting(value = "NAME")]
    pub sheet: Option<String>,
}

impl TableOptions {
    /// Whether `columns` names this column of text, or one of its indicators.
    pub(super) fn chooses_text(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name == column || level_in(name, column).is_some())
    }

    /// Refuses a name that is not among those of the columns.
    pub(crate) fn require_known(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let known = HashSet::<&str>::from_iter(names.iter().map(AsRef::as_ref));
        match self
            .columns
            .iter()
            .chain(&self.drop)
            .chain(&self.series)
            .chain(&self.wide)
            .find(|name| !known.contains(name.as_str()))
        {
            Some(name) => {
                Err(Error::Input(format!("there is no column {name:?}; the columns are {}", list_names(names))))
            }
            None => Ok(()),
        }
    }
}
