//! How the data of a fit were prepared, so that new data can be prepared alike.

use super::{Input, describe};
use crate::table::Codings;
use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::Baseline;
use serde_json::{Value, json};

/// The options that some data were read with, the coding of their text, and the cycle and trend that were taken
/// from them.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Recipe {
    pub(super) input: Input,
    pub(super) baseline: Option<Baseline>,
    #[serde(default)]
    pub(super) codings: Codings,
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

    pub(super) fn changed(&self, changes: &Input) -> Result<Input> {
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
