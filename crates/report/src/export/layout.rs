//! The variables of a series as dimensions of a NetCDF file: a map or a list of stations for each field, and a list of
//! those that have no place.

use super::dataset::{Attributes, Dataset};
use super::time::Axis;
use crate::tables::Digits;
use hindcause_series::{Field, Grid, Position, Series, Site};
use netcdf_writer::Result;

const LAT: Attributes = &[("standard_name", "latitude"), ("units", "degrees_north")];
const LON: Attributes = &[("standard_name", "longitude"), ("units", "degrees_east")];

/// Variables that share an array.
pub(super) struct Block<'a> {
    /// `None` for those that have no place.
    pub field: Option<&'a Field>,
    /// Each variable's position in the series, and its cell in the array.
    cells: Vec<(usize, usize)>,
}

/// The dimensions of a block, and its coordinates that are not named after one.
#[derive(Clone)]
pub(super) struct Frame {
    dimensions: Vec<String>,
    coordinates: String,
}

fn site(series: &Series, variable: usize) -> Option<Site> {
    series.geography()?.sites[variable]
}

/// Where each variable is, with the longitudes that the maps have.
pub(super) fn positions(series: &Series) -> Vec<Option<Position>> {
    let Some(geography) = series.geography() else { return vec![None; series.names().len()] };
    let lons = Vec::from_iter(geography.fields.iter().map(|field| match &field.grid {
        Some(Grid::Rectilinear { lon, .. }) => Some(rising(lon)),
        _ => None,
    }));
    let position = |site: Site| match lons[site.field].as_ref().zip(site.cell) {
        Some((lon, cell)) => Position { lon: lon[cell % lon.len()], ..site.position },
        None => site.position,
    };
    geography.sites.iter().map(|site| site.map(position)).collect()
}

/// Every variable is in one of them.
pub(super) fn blocks(series: &Series) -> Vec<Block<'_>> {
    let fields = series.geography().map_or(&[][..], |geography| &geography.fields);
    let mut blocks = Vec::from_iter(fields.iter().map(Some).chain([None]).map(|field| Block { field, cells: vec![] }));
    for variable in 0..series.names().len() {
        let site = site(series, variable);
        let cells = &mut blocks[site.map_or(fields.len(), |site| site.field)].cells;
        cells.push((variable, site.and_then(|site| site.cell).unwrap_or(cells.len())));
    }
    blocks.retain(|block| !block.cells.is_empty());
    blocks
}

/// How many values one row of all the blocks takes, land included.
pub(super) fn width(blocks: &[Block]) -> usize {
    blocks.iter().map(Block::size).sum()
}

/// Defines the dimensions of each block. Fields on the same grid, or at the same stations, share them.
pub(super) fn frames(dataset: &mut Dataset, series: &Series, blocks: &[Block]) -> Result<Vec<Frame>> {
    let mut frames: Vec<Frame> = Vec::new();
    for block in blocks {
        let twin = blocks
            .iter()
            .zip(&frames)
            .find(|(other, _)| block.has_grid_of(other) || block.has_stations_of(other, series));
        frames.push(twin.map_or_else(|| block.frame(dataset, series), |(_, frame)| Ok(frame.clone()))?);
    }
    Ok(frames)
}

/// Defines a latitude and a longitude whose names start with `prefix`, and returns those names.
pub(super) fn define_positions(
    dataset: &mut Dataset,
    prefix: &str,
    dimensions: &[&str],
    positions: impl Iterator<Item = Option<Position>>,
) -> Result<String> {
    let (lats, lons): (Vec<f64>, Vec<f64>) =
        positions.map(|at| at.map_or((f64::NAN, f64::NAN), |at| (at.lat, at.lon))).unzip();
    let [lat, lon] = ["lat", "lon"].map(|name| dataset.fresh(&format!("{prefix}{name}")));
    dataset.with_gaps(&lat, dimensions, (lats.into_iter(), Digits::All), LAT)?;
    dataset.with_gaps(&lon, dimensions, (lons.into_iter(), Digits::All), LON)?;
    Ok(format!("{lat} {lon}"))
}

/// CF wants them to rise. So 170, -170 becomes 170, 190, and 350, 10 becomes -10, 10.
fn rising(lon: &[f64]) -> Vec<f64> {
    let jump = lon.windows(2).position(|pair| pair[1] < pair[0]).map_or(lon.len(), |at| at + 1);
    let [before, after] = if jump < lon.len() && lon[lon.len() - 1] > 0.0 { [-360.0, 0.0] } else { [0.0, 360.0] };
    lon.iter().enumerate().map(|(at, lon)| lon + if at < jump { before } else { after }).collect()
}

impl Block<'_> {
    /// As positions in the series.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().map(|&(variable, _)| variable)
    }

    fn grid(&self) -> Option<&Grid> {
        self.field?.grid.as_ref()
    }

    fn has_grid_of(&self, other: &Block) -> bool {
        // The NaN of a cell without a centre does not equal itself.
        let bits = |grid: &Grid, cell| [grid.centre(cell).lat.to_bits(), grid.centre(cell).lon.to_bits()];
        self.grid().zip(other.grid()).is_some_and(|(own, other)| {
            own.shape() == other.shape() && (0..self.size()).all(|cell| bits(own, cell) == bits(other, cell))
        })
    }

    fn has_stations_of(&self, other: &Block, series: &Series) -> bool {
        let are_stations = [self, other].iter().all(|block| block.field.is_some() && block.grid().is_none());
        are_stations && self.positions(series).eq(other.positions(series)) && self.names(series) == other.names(series)
    }

    fn positions(&self, series: &Series) -> impl Iterator<Item = Option<Position>> {
        self.cells.iter().map(|&(variable, _)| Some(site(series, variable)?.position))
    }

    /// Among several fields, `tas_Halifax` is the station `Halifax` of the array `tas`.
    fn names<'s>(&self, series: &'s Series) -> Vec<&'s str> {
        let names = self.cells.iter().map(|&(variable, _)| series.names()[variable].as_str());
        let field = self.field.filter(|_| series.geography().is_some_and(|own| own.fields.len() > 1));
        let bare = names.clone().map(|name| name.strip_prefix(&field?.name)?.strip_prefix('_'));
        bare.collect::<Option<_>>().unwrap_or_else(|| names.collect())
    }

    fn size(&self) -> usize {
        self.grid().map_or(self.cells.len(), |grid| grid.shape().iter().product())
    }

    fn frame(&self, dataset: &mut Dataset, series: &Series) -> Result<Frame> {
        match self.grid() {
            Some(Grid::Rectilinear { lat, lon }) => {
                let mut dimensions = Vec::new();
                for (name, values, attributes, axis) in [("lat", lat, LAT, "Y"), ("lon", &rising(lon), LON, "X")] {
                    let name = dataset.dimension(name, values.len())?;
                    dataset.numbers(&name, &[&name], values, &[attributes, &[("axis", axis)]].concat())?;
                    dimensions.push(name);
                }
                Ok(Frame { dimensions, coordinates: String::new() })
            }
            Some(Grid::Curvilinear { columns, centres }) => {
                let (y, x) = (dataset.dimension("y", centres.len() / columns)?, dataset.dimension("x", *columns)?);
                let coordinates = define_positions(dataset, "", &[&y, &x], centres.iter().copied().map(Some))?;
                Ok(Frame { dimensions: vec![y, x], coordinates })
            }
            None if self.field.is_some() => {
                let station = dataset.dimension("station", self.size())?;
                dataset.texts(&station, &station, &self.names(series), &[("cf_role", "timeseries_id")])?;
                let coordinates = define_positions(dataset, "", &[&station], self.positions(series))?;
                Ok(Frame { dimensions: vec![station], coordinates })
            }
            None => {
                let variable = dataset.dimension("variable", self.size())?;
                dataset.texts(&variable, &variable, &self.names(series), &[])?;
                Ok(Frame { dimensions: vec![variable], coordinates: String::new() })
            }
        }
    }

    /// Defines an array over `axis` and the block's places. `value` is given one of the rows of the axis, and a variable.
    pub fn define(
        &self,
        dataset: &mut Dataset,
        (name, attributes): (&str, Attributes),
        (axis, frame): (&Axis, &Frame),
        digits: Digits,
        value: impl Fn(usize, usize) -> f64,
    ) -> Result<()> {
        let (mut variables, value) = (vec![None; self.size()], &value);
        self.cells.iter().for_each(|&(variable, cell)| variables[cell] = Some(variable));
        let map = |row: Option<usize>| {
            variables.iter().map(move |&own| row.zip(own).map_or(f64::NAN, |(row, variable)| value(row, variable)))
        };
        let values = axis.rows.iter().copied().flat_map(map);
        let dimensions =
            Vec::from_iter(axis.dimensions.iter().copied().chain(frame.dimensions.iter().map(|name| &**name)));
        let coordinates = [&axis.coordinates[..], &[&frame.coordinates]].concat().join(" ");
        let name = dataset.fresh(name);
        dataset.with_gaps(
            &name,
            &dimensions,
            (values, digits),
            &[attributes, &[("coordinates", coordinates.trim())]].concat(),
        )
    }
}
