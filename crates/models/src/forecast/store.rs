//! A forecaster as a model file.

use super::Model;
use super::learned::{self, Inputs};
use super::plan::MAX_LOOKBACK;
use crate::store;
use faer::MatRef;
use hindcause_engine::base::Result;
use hindcause_engine::nn::Array;
use hindcause_io::input::Recipe;

const KIND: &str = "forecast";
/// The linear path, as variables by features by steps.
const MAPS: &str = "linear";

impl Model {
    /// Records how its data were read and prepared.
    pub fn with_recipe(self, recipe: Recipe) -> Model {
        Model { recipe, ..self }
    }

    /// Reads new data as its own were read.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The contents of a `model.safetensors` file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let values = self.maps.iter().flat_map(|map| (0..map.ncols()).flat_map(|feature| map.col_as_slice(feature)));
        let (mut weights, shape) = (self.network.clone(), [self.maps.len(), self.layout.width(), self.horizon()]);
        weights.insert(MAPS.into(), Array { shape, values: values.copied().collect() });
        store::to_bytes(KIND, self, &weights)
    }

    /// Reads what [`Model::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
        let (mut model, mut weights): (Model, _) = store::from_bytes(KIND, bytes)?;
        let maps = weights.remove(MAPS).filter(|maps| model.fits(maps.shape));
        let Array { shape: [_, width, horizon], values } = maps.ok_or_else(store::misfit)?;
        model.maps = values
            .chunks(width * horizon)
            .map(|map| MatRef::from_column_major_slice(map, horizon, width).to_owned())
            .collect();
        let is_whole = learned::weights_fit(&weights, Inputs::sizes(&model.layout, &model.causes), model.columns.len());
        if model.weight > 0.0 && !is_whole { Err(store::misfit()) } else { Ok(Model { network: weights, ..model }) }
    }

    /// Whether its parts fit each other and a linear path of this shape, which a damaged file's may not.
    fn fits(&self, [variables, width, horizon]: [usize; 3]) -> bool {
        let Model { layout, causes, .. } = self;
        let has_lookbacks =
            layout.lookbacks.first() > Some(&0) && layout.lookbacks.is_sorted() && layout.lookback() <= MAX_LOOKBACK;
        let has_groups = || {
            layout.group_ends.is_empty()
                || self.weight == 0.0
                    && layout.group_ends.is_sorted()
                    && layout.group_ends.last() == Some(&layout.lookback())
        };
        let levels = super::intervals::levels(self.coverage(), &self.quantiles).len();
        let mut relatives = causes.relatives.iter().flatten().flatten();
        has_lookbacks
            && has_groups()
            && variables * horizon > 0
            && (layout.width(), layout.horizon) == (width, horizon)
            && layout.harmonics.iter().all(|harmonic| harmonic.is_known() && self.cadence.is_some())
            && self.cadence.is_none_or(|cadence| cadence.is_possible())
            && [self.columns.len(), self.habits.len(), self.spreads.len()] == [variables; 3]
            && self.columns.iter().all(|column| column.is_possible())
            && self.habits.iter().all(|habits| habits.fits(layout))
            && self.spreads.iter().all(|spread| spread.fits(horizon, &layout.harmonics, levels))
            && self.joint.fits(variables, horizon)
            && [self.limits.len(), self.peaks.len()].iter().all(|count| [0, variables].contains(count))
            && self.limits.iter().all(|limits| limits.are_possible())
            && [0, variables].contains(&self.root_transforms.len())
            && self.root_transforms.iter().flatten().all(|root_transform| root_transform.is_possible())
            && [0, variables].contains(&causes.relatives.len())
            && causes.encoder.iter().all(|driver| driver.len() == variables)
            && relatives.all(|&(variable, _)| variable < variables)
    }
}
