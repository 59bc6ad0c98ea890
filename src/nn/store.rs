//! Models as safetensors files: their weights as f32 tensors, and everything else as JSON in the metadata.

use super::{Array, Weights};
use crate::base::{Error, Result};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::fmt::Display;

/// Earlier versions lack only fields whose defaults describe their models.
const FORMAT_VERSION: u64 = 4;
/// All metadata stands under one key, since the order of several would differ from run to run.
const KEY: &str = "hindcause";

fn damaged(cause: impl Display) -> Error {
    Error::Input(format!("not a whole hindcause model: {cause}"))
}

/// For a model that was read whole, and makes no sense.
pub fn misfit() -> Error {
    damaged("its parts do not fit together")
}

/// `kind` is the command that fits such models.
pub fn to_bytes(kind: &str, model: &impl Serialize, weights: &Weights) -> Result<Vec<u8>> {
    let bytes = Vec::from_iter(
        weights.values().map(|array| Vec::from_iter(array.values.iter().flat_map(|value| value.to_le_bytes()))),
    );
    let views = weights.iter().zip(&bytes).map(|((name, array), bytes)| {
        Ok((name, TensorView::new(Dtype::F32, array.shape.to_vec(), bytes).map_err(damaged)?))
    });
    let description = json!({ "format_version": FORMAT_VERSION, "kind": kind, "model": model });
    safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some([(KEY.to_owned(), description.to_string())].into()))
        .map_err(damaged)
}

pub fn from_bytes<T: DeserializeOwned>(kind: &str, bytes: &[u8]) -> Result<(T, Weights)> {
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
    Error::require(description["kind"] == kind, || {
        format!(
            "the model is of the kind {}, not {kind:?}; those of `cadre` go to `apply`, and those of `forecast` to `forecast --model`",
            description["kind"]
        )
    })?;
    let (model, mut weights) = (serde_json::from_value(description["model"].take()).map_err(damaged)?, Weights::new());
    for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
        let shape = view.shape().try_into().ok().filter(|_| view.dtype() == Dtype::F32);
        let shape = shape.ok_or_else(|| damaged(format!("{name} is not a stack of f32 matrices")))?;
        let values: Vec<_> = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        if !values.iter().all(|value| value.is_finite()) {
            return Err(damaged(format!("{name} is not finite")));
        }
        weights.insert(name.to_owned(), Array { shape, values });
    }
    Ok((model, weights))
}
