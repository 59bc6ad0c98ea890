//! Arrays in memory that follow the CF conventions, and where a series' variables lie in them.

use super::plan::Plan;
use crate::region::{Blocks, Window};
use hindcause_engine::base::{Error, Result};
use hindcause_series::Grid;
use netcdf_reader::{NcAttrValue, NcAttribute, NcDimension, NcType, NcVariable};
use std::ops::Range;

/// Gives the numbers in a range along each dimension, the last running fastest, with NaN for those that are missing.
/// It is asked for one tile at a time, from several threads, and only for what the options select.
pub type Tiles = Box<dyn Fn(&[Range<usize>]) -> Result<Vec<f64>> + Send + Sync>;

/// What an array holds.
pub enum Values {
    /// Numbers.
    Numbers {
        /// Their source.
        tiles: Tiles,
        /// Whether they are stored in single precision, so that a latitude of 0.1 is not taken as 0.10000000149.
        is_single: bool,
        /// The shape of the pieces that are best read whole, if it has such.
        chunk: Option<Vec<usize>>,
    },
    /// Labels, the last dimension running fastest.
    Texts(Vec<String>),
}

/// The data variables and the coordinates of a NetCDF file that was never written.
#[derive(Default)]
pub struct Dataset(pub(super) Vec<(NcVariable, Values)>);

impl Dataset {
    /// Adds an array, with the name and the length of each dimension. Attributes such as `units` say what it is.
    pub fn add(
        &mut self,
        name: String,
        shape: Vec<(String, usize)>,
        attributes: Vec<(String, String)>,
        values: Values,
    ) {
        let dimension = |(name, size)| NcDimension { name, size: size as u64, is_unlimited: false };
        let attribute = |(name, text)| NcAttribute { name, value: NcAttrValue::Chars(text) };
        let header = NcVariable {
            name,
            dimensions: shape.into_iter().map(dimension).collect(),
            dtype: match values {
                Values::Numbers { is_single: true, .. } => NcType::Float,
                Values::Numbers { .. } => NcType::Double,
                Values::Texts(_) => NcType::String,
            },
            attributes: attributes.into_iter().map(attribute).collect(),
            data_offset: 0,
            _data_size: 0,
            is_record_var: false,
            record_size: 0,
        };
        self.0.push((header, values));
    }
}

impl Values {
    pub(super) fn numbers(&self, ranges: &[Range<usize>]) -> Result<Vec<f64>> {
        match self {
            Values::Numbers { tiles, .. } => tiles(ranges),
            Values::Texts(_) => Err(Error::Input("an array of text has no numbers".into())),
        }
    }
}

/// Where the steps and variables of a series lie in the one input in memory that it came from.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Trace {
    /// Unless steps were averaged: each one's row in a frame, or its place along the time dimension of a dataset.
    pub rows: Option<Vec<usize>>,
    /// For a dataset: one for each array that was read.
    pub arrays: Vec<Arrangement>,
}

/// Where the variables that were read from one array lie in it.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Arrangement {
    /// The array's name.
    pub array: String,
    /// Its dimension of time, if it has one.
    pub time: Option<String>,
    /// Its dimension of ensemble members, and those that were read, in the order of the series.
    pub members: Option<(String, Vec<usize>)>,
    /// Its other dimensions, each with the entries that were read. Those along a coarsened grid count its blocks.
    pub axes: Vec<(String, Vec<usize>)>,
    /// If it was coarsened: the names of its latitude and longitude, and the grid of blocks. The last of `axes` are
    /// the rows and the columns of that, as far as the array has dimensions for them.
    pub coarse: Option<([String; 2], Grid)>,
    /// Each variable's name, and its cell among all those of `axes`, the last running fastest.
    pub cells: Vec<(String, usize)>,
}

impl Arrangement {
    /// Takes the names of the array's variables from the front of `names`.
    pub(super) fn new(plan: &Plan, window: &Window, blocks: &Blocks, names: impl Iterator<Item = String>) -> Self {
        let name = |axis: usize| plan.variable.dimensions()[axis].name.clone();
        let location = plan.axes.location.as_ref();
        let coarse = location.zip(blocks.grid.as_ref()).filter(|_| window.blocks() < window.cells());
        let sides = match coarse {
            Some((_, grid)) => grid.shape().map(|length| Vec::from_iter(0..length)),
            None => [window.rows.clone(), window.columns.clone()],
        };
        let layers = plan.axes.others.iter().zip(&plan.picks).map(|(&axis, pick)| (name(axis), pick.indices.clone()));
        let places = location.into_iter().flat_map(|location| location.axes).zip(sides);
        let cells = (0..plan.layers()).flat_map(|layer| blocks.kept.iter().map(move |at| layer * window.blocks() + at));
        Arrangement {
            array: plan.variable.path.clone(),
            time: plan.time().map(|(name, _)| name.to_owned()),
            members: plan.axes.member.zip(plan.members.as_ref()).map(|(axis, pick)| (name(axis), pick.indices.clone())),
            axes: layers.chain(places.filter_map(|(axis, entries)| Some((name(axis?), entries)))).collect(),
            coarse: coarse.map(|(location, grid)| (location.key().map(str::to_owned), grid.clone())),
            cells: cells.zip(names).map(|(cell, name)| (name, cell)).collect(),
        }
    }
}
