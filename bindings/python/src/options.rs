//! Python's keyword arguments as the library's settings. Those that are absent keep the library's defaults.

use crate::error::refusal;
use hindcause::data::input::Input;
use hindcause::data::region::{latitudes, longitudes};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

/// From a dict of plain values, none of them `None`.
pub struct Options(pub Map<String, Value>);

impl FromPyObject<'_, '_> for Options {
    type Error = PyErr;

    fn extract(options: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Options(pythonize::depythonize(&options)?))
    }
}

fn invalid(name: &str, cause: impl Display) -> PyErr {
    const WHOLE: &str = "a whole number from 0 on";
    let mut cause = cause.to_string();
    for (rust, plain) in [("usize", WHOLE), ("u64", WHOLE), ("u32", WHOLE), ("f64", "a finite number")] {
        cause = cause.replace(&format!("expected {rust}"), &format!("expected {plain}"));
    }
    refusal(format!("{name}: {cause}"))
}

impl Options {
    /// Sets one field at a time, so that an error can name it. A dict sets the fields of a struct within.
    pub fn over<T: Serialize + DeserializeOwned>(&self, defaults: T) -> PyResult<T> {
        let mut all = json!(defaults);
        set::<T>(&mut all, "", &self.0)?;
        T::deserialize(&all).map_err(|cause| invalid("the settings", cause))
    }

    fn get<T: DeserializeOwned + Default>(&self, name: &str) -> PyResult<T> {
        self.0.get(name).map_or(Ok(T::default()), |value| T::deserialize(value).map_err(|cause| invalid(name, cause)))
    }

    /// For those that are spelled as on the command line.
    fn read<T>(&self, name: &str, read: fn(&str) -> hindcause::Result<T>) -> PyResult<Option<T>> {
        let text: Option<String> = self.get(name)?;
        text.map(|text| read(&text).map_err(|cause| invalid(name, format!("{cause}, not {text:?}")))).transpose()
    }
}

fn set<T: DeserializeOwned>(all: &mut Value, within: &str, changes: &Map<String, Value>) -> PyResult<()> {
    for (name, value) in changes {
        let place = format!("{within}/{name}");
        let Some(own) = all.pointer_mut(&place) else {
            let known = all.pointer(within).and_then(Value::as_object).into_iter().flat_map(Map::keys);
            let known = Vec::from_iter(known.map(String::as_str)).join(", ");
            return Err(refusal(format!("there is no setting {name:?}; there are {known}")));
        };
        match value {
            Value::Object(fields) if own.is_object() => set::<T>(all, &place, fields)?,
            _ => {
                *own = value.clone();
                T::deserialize(&*all).map_err(|cause| invalid(name, cause))?;
            }
        }
    }
    Ok(())
}

/// The input options, and the paths of the mask and of the coordinates, which need not be text.
#[derive(FromPyObject)]
pub struct InputOptions(Options, Option<PathBuf>, Option<PathBuf>);

impl InputOptions {
    pub fn into_input(self) -> PyResult<Input> {
        let (InputOptions(given, mask, coordinates), mut input) = (self, Input::default());
        let Input { table, selection, region, preparation, .. } = &mut input;
        (table.columns, table.drop, table.series) = (given.get("columns")?, given.get("drop")?, given.get("series")?);
        table.missing = given.read("missing", FromStr::from_str)?.unwrap_or_default();
        (table.decimal, table.wide, table.sheet) = (given.get("decimal")?, given.get("wide")?, given.get("sheet")?);
        (selection.variables, selection.levels) = (given.get("var")?, given.get("level")?);
        (selection.members, selection.entries) = (given.get("member")?, given.get("select")?);
        (region.lat, region.lon) = (given.read("lat", latitudes)?, given.read("lon", longitudes)?);
        (region.coarsen, region.only) = (given.get("coarsen")?, given.get("only")?);
        (region.mask, region.mask_var) = (mask, given.get("mask_var")?);
        preparation.time = given.read("time", FromStr::from_str)?;
        preparation.base = given.read("base", FromStr::from_str)?;
        preparation.season = given.read("season", FromStr::from_str)?;
        preparation.average = given.read("average", FromStr::from_str)?;
        (preparation.anomalies, preparation.detrend) = (given.get("anomalies")?, given.get("detrend")?);
        preparation.period = given.get("period")?;
        Ok(Input { coordinates, rename: given.get("rename")?, ..input })
    }
}
