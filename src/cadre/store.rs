//! Models as safetensors files: the networks as f32 tensors, and everything else as JSON in the metadata.

use super::Model;
use crate::base::{Error, Result};
use crate::data::input::Recipe;
use crate::nn::Array;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use std::fmt::Display;

/// Earlier versions lack only fields whose defaults describe their models.
const FORMAT_VERSION: u64 = 3;
/// All metadata stands under one key, since the order of several would differ from run to run.
const KEY: &str = "hindcause";

fn damaged(cause: impl Display) -> Error {
    Error::Input(format!("not a whole hindcause model: {cause}"))
}

impl Model {
    /// Records how its data were read and prepared.
    pub fn with_recipe(mut self, recipe: Recipe) -> Model {
        self.recipe = recipe;
        self
    }

    /// Reads new data as its own were read.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The contents of a `model.safetensors` file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let bytes: Vec<Vec<u8>> = self
            .weights
            .values()
            .map(|array| array.values.iter().flat_map(|value| value.to_le_bytes()).collect())
            .collect();
        let views = self.weights.iter().zip(&bytes).map(|((name, array), bytes)| {
            Ok((name, TensorView::new(Dtype::F32, array.shape.to_vec(), bytes).map_err(damaged)?))
        });
        let description = json!({ "format_version": FORMAT_VERSION, "kind": "cadre", "model": self });
        safetensors::serialize(
            views.collect::<Result<Vec<_>>>()?,
            Some([(KEY.to_owned(), description.to_string())].into()),
        )
        .map_err(damaged)
    }

    /// Reads what [`Model::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = header
            .metadata()
            .as_ref()
            .and_then(|metadata| metadata.get(KEY))
            .ok_or_else(|| damaged("it has no description"))?;
        let mut description: Value = serde_json::from_str(text).map_err(damaged)?;
        let version = description["format_version"].as_u64().ok_or_else(|| damaged("it has no format version"))?;
        Error::require((1..=FORMAT_VERSION).contains(&version), || {
            format!("the model has format version {version}; this release reads versions 1 to {FORMAT_VERSION}")
        })?;
        let mut model: Model = serde_json::from_value(description["model"].take()).map_err(damaged)?;
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
            let shape = view
                .shape()
                .try_into()
                .ok()
                .filter(|_| view.dtype() == Dtype::F32)
                .ok_or_else(|| damaged(format!("{name} is not a stack of f32 matrices")))?;
            let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            model.weights.insert(name.to_owned(), Array { shape, values });
        }
        if model.is_consistent() { Ok(model) } else { Err(damaged("its parts do not fit together")) }
    }
}
