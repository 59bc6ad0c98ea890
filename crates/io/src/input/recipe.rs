//! How the data of a fit were prepared, so that new data can be prepared alike.

use super::{Input, Loaded, Origin, describe};
use crate::table::{Categories, Codings, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::Series;
use hindcause_series::prepare::{Baseline, Preparation};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The options that some data were read with, the coding of their text, and the cycle and trend that were taken
/// from them.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Recipe {
    input: Input,
    baseline: Option<Baseline>,
    #[serde(default)]
    codings: Codings,
}

impl Recipe {
    pub(super) fn new(input: &Input, baseline: Option<Baseline>, codings: Codings) -> Recipe {
        // A model is passed on to others, so it names no folder.
        let mut input = input.without_folders();
        // New data have times of their own, and their variables are chosen by name. Files matter only to coarse cells.
        input.preparation.time = None;
        // Only the names of a long table's variables may not say which of its columns they came from.
        if input.table.wide.is_empty() {
            input.table.columns.clear();
        }
        if !input.region.coarsens() {
            (input.coordinates, input.region.mask, input.region.mask_var, input.region.only) = (None, None, None, None);
        }
        Recipe { input, baseline, codings }
    }

    /// For data that are prepared already. It only codes any categories that are still text.
    pub fn for_prepared(&self) -> Recipe {
        Recipe { codings: self.codings.clone(), ..Recipe::default() }
    }

    /// Whether a cycle or a trend was taken out of the data.
    #[doc(hidden)]
    pub fn has_baseline(&self) -> bool {
        self.baseline.is_some()
    }

    pub(super) fn takes_anomalies(&self) -> bool {
        self.input.preparation.anomalies
    }

    /// Reads `columns` from new files as the recipe says, and subtracts its baseline. The options in `changes` that
    /// are not at their defaults come first, but may not change the preparation that the recipe has. They must give any
    /// mask or coordinates that the fit coarsened under.
    pub fn read(&self, paths: &[PathBuf], columns: Vec<String>, changes: &Input) -> Result<Loaded<Series>> {
        self.load(Origin::files(paths), columns, changes)
    }

    /// [`Recipe::read`] for inputs that may be in memory.
    pub fn load(&self, origins: Vec<Origin>, columns: Vec<String>, changes: &Input) -> Result<Loaded<Series>> {
        let mut input = self.changed(changes)?;
        let before = &self.input.preparation;
        Error::require(
            *before == Preparation::default() || *before == Preparation { time: None, ..input.preparation.clone() },
            || "new data are prepared as the fit's were, so leave out the options for that".into(),
        )?;
        let asked = Input { table: TableOptions { columns, ..changes.table.clone() }, ..changes.clone() };
        input.table.columns.extend(asked.table.columns.iter().cloned());
        let mut loaded =
            input.read_checking(origins, &asked, self.baseline.clone(), Categories::Fitted(&self.codings))?;
        changes.table.require_known(&Vec::from_iter(loaded.data.known_names().chain(&loaded.unused)))?;

        loaded.record.warnings.extend(self.baseline.as_ref().and_then(|own| own.doubt_numbering(&loaded.data)));
        Ok(loaded)
    }

    fn changed(&self, changes: &Input) -> Result<Input> {
        fn overlay(own: &mut Value, changes: &Value, defaults: &Value) {
            match changes.as_object().filter(|_| defaults.is_object()) {
                Some(fields) => fields.iter().for_each(|(key, value)| overlay(&mut own[key], value, &defaults[key])),
                None if changes != defaults => *own = changes.clone(),
                None => (),
            }
        }
        // Paths need not be text, so they go around JSON.
        let mut merged = json!(self.input.without_folders());
        overlay(&mut merged, &json!(changes.without_folders()), &json!(Input::default()));
        let mut input: Input =
            serde_json::from_value(merged).map_err(|_| Error::Input("the options' numbers must be finite".into()))?;
        (input.coordinates, input.region.mask) = (changes.coordinates.clone(), changes.region.mask.clone());
        let files = [
            ("--coordinates", &self.input.coordinates, &input.coordinates),
            ("--mask", &self.input.region.mask, &input.region.mask),
        ];
        for (option, fitted, given) in files {
            if let (Some(fitted), None) = (fitted, given) {
                return Err(Error::Input(format!(
                    "the fit averaged its blocks under {:?}, which a model does not hold; give that file with {option}",
                    describe::name(fitted)
                )));
            }
        }
        Ok(input)
    }
}
