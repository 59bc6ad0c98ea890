//! Python's keyword arguments as the library's settings. Those that are absent keep the library's defaults.

use crate::error::refusal;
use hindcause::base::settings::{Count, Kind, Setting, Settings};
use hindcause::data::input::Input;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::fmt::Display;
use std::path::PathBuf;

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
    /// Sets the options of the schema by their names. Nested values, such as `paper` and the rules, have no form on the
    /// command line, so they set the struct's fields directly.
    pub fn over<T: Settings + Serialize + DeserializeOwned>(&self, defaults: T) -> PyResult<T> {
        let (mut fields, mut options) = (Map::new(), Vec::new());
        for (name, value) in &self.0 {
            match T::setting(&name.replace('_', "-")).filter(|_| !value.is_object() && !value[0].is_object()) {
                Some(setting) => options.push((name, setting, value)),
                None => fields.extend([(name.clone(), value.clone())]),
            }
        }
        let mut all = json!(defaults);
        set_fields::<T>(&mut all, "", &fields)?;
        let mut settings = T::deserialize(&all).map_err(|cause| invalid("the settings", cause))?;
        for (name, setting, value) in options {
            let list = value.as_array().filter(|_| setting.about.count != Count::One);
            for item in list.map_or(std::slice::from_ref(value), Vec::as_slice) {
                apply(&setting, &mut settings, item).map_err(|cause| invalid(name, format!("{cause}, not {item}")))?;
            }
        }
        Ok(settings)
    }
}

/// A value must have the type that its option takes, so that `"3"` is no number and `1` is no switch.
fn apply<T: Settings>(setting: &Setting<T>, settings: &mut T, value: &Value) -> Result<(), String> {
    let text = match (setting.about.kind, value) {
        (Kind::Switch, Value::Bool(_)) | (Kind::Whole | Kind::Number, Value::Number(_)) => value.to_string(),
        (Kind::Text | Kind::Path | Kind::Choice(_), Value::String(text)) => text.clone(),
        (Kind::Switch, _) => return Err("expected True or False".into()),
        (Kind::Whole, _) => return Err("expected a whole number from 0 on".into()),
        (Kind::Number, _) => return Err("expected a finite number".into()),
        _ => return Err("expected a string".into()),
    };
    setting.apply(settings, text.as_ref()).map_err(|cause| cause.to_string())
}

/// Sets one field at a time, so that an error can name it. A dict sets the fields of a struct within.
fn set_fields<T: DeserializeOwned>(all: &mut Value, within: &str, changes: &Map<String, Value>) -> PyResult<()> {
    for (name, value) in changes {
        let place = format!("{within}/{name}");
        let Some(own) = all.pointer_mut(&place) else {
            let known = all.pointer(within).and_then(Value::as_object).into_iter().flat_map(Map::keys);
            let known = Vec::from_iter(known.map(String::as_str)).join(", ");
            return Err(refusal(format!("there is no setting {name:?}; there are {known}")));
        };
        match value {
            Value::Object(fields) if own.is_object() => set_fields::<T>(all, &place, fields)?,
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
        let InputOptions(given, mask, coordinates) = self;
        let mut input = given.over(Input::default())?;
        (input.region.mask, input.coordinates) = (mask, coordinates);
        Ok(input)
    }
}
