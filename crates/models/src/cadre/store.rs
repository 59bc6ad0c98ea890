//! A CaDRe model as a file.

use super::model::Model;
use crate::store;
use hindcause_engine::base::Result;
use hindcause_io::input::Recipe;

const KIND: &str = "cadre";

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
        store::to_bytes(KIND, self, &self.weights)
    }

    /// Reads what [`Model::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
        let (mut model, weights): (Model, _) = store::from_bytes(KIND, bytes)?;
        model.weights = weights;
        if model.is_consistent() { Ok(model) } else { Err(store::misfit()) }
    }
}
