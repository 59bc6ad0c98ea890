//! Models as safetensors files: their weights as f32 tensors, and everything else as JSON in the metadata.
//! safetensors caps its header at 100 MB, so a long JSON text is a tensor of bytes.

use hindcause_engine::base::{Error, Result};
use hindcause_engine::nn::{Array, Weights};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::fmt::Display;

const FORMAT_VERSION: u64 = 4;
/// The first version that was released. It lacks only fields whose defaults describe its models.
const OLDEST_VERSION: u64 = 3;
/// All metadata stands under one key, since the order of several would differ from run to run.
const KEY: &str = "hindcause";
/// The tensor that holds a model whose JSON is longer than [`MAX_IN_HEADER`] bytes.
const MODEL: &str = "hindcause.model";
const MAX_IN_HEADER: usize = 1 << 20;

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
        Ok((name.as_str(), TensorView::new(Dtype::F32, array.shape.to_vec(), bytes).map_err(damaged)?))
    });
    let mut views = views.collect::<Result<Vec<_>>>()?;
    let mut description = json!({ "format_version": FORMAT_VERSION, "kind": kind, "model": model });
    let text = description["model"].to_string();
    if text.len() > MAX_IN_HEADER {
        views.push((MODEL, TensorView::new(Dtype::U8, vec![text.len()], text.as_bytes()).map_err(damaged)?));
        description["model"] = Value::Null;
    }
    safetensors::serialize(views, Some([(KEY.to_owned(), description.to_string())].into())).map_err(damaged)
}

pub fn from_bytes<T: DeserializeOwned>(kind: &str, bytes: &[u8]) -> Result<(T, Weights)> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let text = header
        .metadata()
        .as_ref()
        .and_then(|metadata| metadata.get(KEY))
        .ok_or_else(|| damaged("it has no description"))?;
    let description: Value = serde_json::from_str(text).map_err(damaged)?;
    let version = description["format_version"].as_u64().ok_or_else(|| damaged("it has no format version"))?;
    Error::require((OLDEST_VERSION..=FORMAT_VERSION).contains(&version), || {
        format!(
            "the model has format version {version}; this release reads versions {OLDEST_VERSION} to {FORMAT_VERSION}"
        )
    })?;
    Error::require(description["kind"] == kind, || {
        format!(
            "the model is of the kind {}, not {kind:?}; those of `cadre` go to `apply`, and those of `forecast` to `forecast --model`",
            description["kind"]
        )
    })?;
    let (tensors, mut weights) = (SafeTensors::deserialize(bytes).map_err(damaged)?, Weights::new());
    // Both places are read as text, since each further deserialiser would be compiled for every type in a model.
    let in_header = description["model"].to_string();
    let text = tensors.tensor(MODEL).map_or(in_header.as_bytes(), |text| text.data());
    let model = serde_json::from_slice(text).map_err(damaged)?;
    for (name, view) in tensors.iter().filter(|&(name, _)| name != MODEL) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_does_not_grow_with_a_large_model() {
        let model = Vec::from_iter((0..70_000).map(|at| f64::from(at) / 7e5));
        let weights = Weights::from_iter([("w".to_owned(), Array { shape: [1, 1, 2], values: vec![1.5, -2.0] })]);
        let bytes = to_bytes("cadre", &model, &weights).unwrap();
        assert!(bytes.len() > MAX_IN_HEADER && SafeTensors::read_metadata(&bytes).unwrap().0 < 500);
        assert!(from_bytes::<Vec<f64>>("cadre", &bytes).unwrap() == (model, weights));
    }
}
