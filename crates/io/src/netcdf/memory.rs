//! Arrays in memory that follow the CF conventions, and where a series' variables lie in them.

use hindcause_engine::base::{Error, Result};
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
