//! What a caller asks of the input layer.

use super::rename::Rename;
use crate::netcdf::Selection;
use crate::region::Region;
use crate::table::TableOptions;
use hindcause_engine::base::settings::Settings;
use hindcause_series::prepare::Preparation;
use std::path::PathBuf;

/// How to read files and prepare their data. The default takes everything as it is.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
#[serde(default)]
pub struct Input {
    /// Which columns to use, and what marks a missing value.
    #[setting(flatten)]
    pub table: TableOptions,
    /// Give variables, columns of categories or fields other names; FILE/OLD=NEW does so in one file
    #[setting(value = "OLD=NEW,…", list, parse = str::parse::<Rename>)]
    pub rename: Vec<Rename>,
    /// What to read from a NetCDF file.
    #[setting(flatten)]
    pub selection: Selection,
    /// A table of name,lat,lon that places the variables; names such as lat-7.5_lon180 need none
    #[setting]
    pub coordinates: Option<PathBuf>,
    /// Which places to use.
    #[setting(flatten, heading = "Preparation in space")]
    pub region: Region,
    /// What to do in time.
    #[setting(flatten, heading = "Preparation in time")]
    pub preparation: Preparation,
}
