//! Which variables, levels and members to read.

use super::file::Variable;
use crate::base::{Error, Result};
use crate::data::list_names;

/// What to read from a NetCDF file. Entries are picked by their coordinate, or from 0 where there is none.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Selection {
    /// The NetCDF variables to read; by default the only one with data.
    #[cfg_attr(feature = "cli", arg(id = "var", long, value_name = "A,B", value_delimiter = ','))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// The levels to read, such as 500,850, or all. Each is a field of its own.
    #[cfg_attr(
        feature = "cli",
        arg(id = "level", long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)
    )]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The ensemble members to read; by default all, as separate series of one system.
    #[cfg_attr(feature = "cli", arg(id = "member", long, value_name = "A,B", value_delimiter = ','))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
    /// The entries to read along another dimension, such as expver=1, band=1,2 or band=all. May be repeated.
    #[cfg_attr(feature = "cli", arg(id = "select", long, value_name = "DIMENSION=A,B"))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<String>,
}

impl Selection {
    /// Each dimension that `entries` names, with what is wanted along it.
    pub(super) fn by_dimension(&self) -> Result<Vec<(&str, &str)>> {
        let parts = self.entries.iter().map(|entry| {
            entry.split_once('=').ok_or_else(|| Error::Input(format!("--select takes DIMENSION=VALUE, not {entry:?}")))
        });
        parts.collect()
    }
}

/// The entries that are read along one dimension.
#[derive(Clone, PartialEq)]
pub(super) struct Pick {
    pub indices: Vec<usize>,
    pub labels: Vec<String>,
}

impl Pick {
    /// The `wanted` among the `labels` of a dimension, or all if none is.
    pub fn new(dimension: &str, labels: Vec<String>, coordinate: Option<&Variable>, wanted: &[&str]) -> Result<Pick> {
        if wanted.is_empty() || wanted == ["all"] {
            return Ok(Pick { indices: (0..labels.len()).collect(), labels });
        }
        let equal_to = |number: f64| {
            let is_equal = |own: f64| own == number || own.fract() != 0.0 && (own - number).abs() <= 1e-6 * own.abs();
            labels.iter().position(|label| label.parse().is_ok_and(is_equal))
        };
        let mut indices = Vec::new();
        for entry in wanted.iter().map(|entry| entry.trim()) {
            let number = entry.parse::<f64>().ok();
            // Pressure levels are spoken of in hPa, even where the file has Pa.
            let pascals =
                number.filter(|_| coordinate.is_some_and(|own| own.text("units") == "Pa")).map(|hpa| 100.0 * hpa);
            let index = labels.iter().position(|label| label == entry);
            let index = index.or_else(|| equal_to(number?)).or_else(|| equal_to(pascals?)).ok_or_else(|| {
                Error::Input(format!("the dimension {dimension:?} has no {entry:?}; it has {}", list_names(&labels)))
            })?;
            if !indices.contains(&index) {
                indices.push(index);
            }
        }
        Ok(Pick { labels: indices.iter().map(|&index| labels[index].clone()).collect(), indices })
    }
}
