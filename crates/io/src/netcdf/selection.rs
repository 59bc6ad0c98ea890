//! Which variables, levels and members to read.

use super::names::is_among;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Result};
use hindcause_series::list_names;

/// What to read from a NetCDF file. Entries are picked by their coordinate, or from 0 where there is none.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
#[serde(default)]
pub struct Selection {
    /// The NetCDF variables to read; by default the only one with data.
    #[setting(name = "var", value = "A,B")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// The levels to read, such as 500,850, 500hPa or all. Each is a field of its own.
    #[setting(name = "level", value = "A,B", signed)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The ensemble members to read; by default all, as separate series of one system.
    #[setting(name = "member", value = "A,B")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
    /// The entries to read along another dimension, such as expver=1, band=1,2 or band=all. May be repeated.
    #[setting(name = "select", value = "DIMENSION=A,B", repeated)]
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

/// How many pascals make one of a unit of pressure.
pub(super) fn pascals_in(units: &str) -> Option<f64> {
    let known: [(&[&str], f64); 3] = [
        (&["Pa", "pascal", "pascals"], 1.0),
        (&["hPa", "hectopascal", "hectopascals", "mb", "mbar", "millibar", "millibars"], 100.0),
        (&["kPa"], 1000.0),
    ];
    known.into_iter().find(|(names, _)| is_among(units, names)).map(|(_, pascals)| pascals)
}

/// The entries that are read along one dimension, or the one value of a scalar coordinate.
#[derive(Clone)]
pub(super) struct Pick {
    /// Of the dimension or the coordinate.
    pub name: String,
    /// Of the coordinate, if there is one.
    pub units: Option<String>,
    pub indices: Vec<usize>,
    pub labels: Vec<String>,
}

impl Pick {
    pub fn all(name: &str, units: Option<&str>, labels: Vec<String>) -> Pick {
        Pick { name: name.into(), units: units.map(Into::into), indices: (0..labels.len()).collect(), labels }
    }

    /// The `wanted` among all the entries, or all if none is.
    pub fn narrowed(self, wanted: &[&str]) -> Result<Pick> {
        if wanted.is_empty() || wanted == ["all"] {
            return Ok(self);
        }
        let mut indices = Vec::new();
        for entry in wanted {
            let index = self.find(entry)?.ok_or_else(|| {
                let (name, labels) = (&self.name, list_names(&self.labels));
                Error::Input(format!("the coordinate {name:?} has no {entry:?}; it has {labels}"))
            })?;
            if !indices.contains(&index) {
                indices.push(index);
            }
        }
        Ok(Pick { labels: indices.iter().map(|&index| self.labels[index].clone()).collect(), indices, ..self })
    }

    /// Which of the labels an entry means. It may end in a unit, as `500hPa` does.
    pub fn find(&self, entry: &str) -> Result<Option<usize>> {
        let (entry, units) = (entry.trim(), self.units.as_deref().unwrap_or_default());
        let equal_to = |number: f64| {
            let is_equal = |own: f64| own == number || own.fract() != 0.0 && (own - number).abs() <= 1e-6 * own.abs();
            self.labels.iter().position(|label| label.parse().is_ok_and(is_equal))
        };
        let (number, given) = entry.split_at(entry.trim_end_matches(char::is_alphabetic).len());
        let number = number.trim().parse::<f64>().ok();
        let converted = |from: &str| equal_to(number? * pascals_in(from)? / pascals_in(units)?);
        let as_it_is = self.labels.iter().position(|label| label == entry);
        let as_it_is = as_it_is.or_else(|| equal_to(number.filter(|_| given.is_empty() || given == units)?));
        // Pressure levels are spoken of in hPa, whatever the file has.
        match (as_it_is, converted(if given.is_empty() { "hPa" } else { given })) {
            (Some(own), Some(other)) if own != other => Err(Error::Input(format!(
                "the coordinate {:?} has both {entry} hPa and {entry} {units}; give the level with its unit, as {entry}hPa or {entry}{units}",
                self.name
            ))),
            (own, other) => Ok(own.or(other)),
        }
    }
}
