//! The rows and columns of a field that a box takes, in the order of the result.

use super::Region;
use hindcause_engine::base::{Error, Result};
use hindcause_series::lattice::{SAME_DEGREE, east_of, eastward};
use hindcause_series::{Grid, Position};
use std::ops::Range;

/// Where the values of a field are. The rows and columns of a rectilinear grid may be in any order here.
pub(crate) enum Places {
    Grid(Grid),
    /// They count as the cells of one row.
    Stations(Vec<Position>),
}

impl Places {
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Places::Grid(grid) => grid.shape(),
            Places::Stations(all) => [1, all.len()],
        }
    }

    pub fn position(&self, row: usize, column: usize) -> Position {
        match self {
            Places::Grid(Grid::Rectilinear { lat, lon }) => Position { lat: lat[row], lon: lon[column] },
            Places::Grid(Grid::Curvilinear { columns, centres }) => centres[row * columns + column],
            Places::Stations(all) => all[column],
        }
    }

    /// Says that the box is empty, and where there are data.
    pub(super) fn missed(&self) -> Error {
        let (lat, lon): (Vec<f64>, Vec<f64>) = match self {
            Places::Grid(Grid::Rectilinear { lat, lon }) => (lat.clone(), lon.clone()),
            Places::Grid(Grid::Curvilinear { centres: all, .. }) | Places::Stations(all) => {
                all.iter().filter(|one| one.is_valid()).map(|one| (one.lat, one.lon)).unzip()
            }
        };
        let order = eastward(&lon);
        let Some((&west, &east)) = order.first().zip(order.last()) else {
            return Error::Input("no cell or station has a latitude and a longitude".into());
        };
        let [south, north] = [f64::min, f64::max].map(|pick| lat.iter().copied().fold(lat[0], pick) as f32);
        Error::Input(format!(
            "no cell or station lies in the box; the data cover latitudes {south} to {north} and longitudes {} to {}",
            lon[west] as f32, lon[east] as f32
        ))
    }
}

/// The smallest part of a field that holds a box, and its division into blocks.
pub(crate) struct Window {
    /// Indices into the field; northward on a rectilinear grid.
    pub rows: Vec<usize>,
    /// Likewise, and eastward.
    pub columns: Vec<usize>,
    /// The stretches of `rows`, and of `columns`, that are averaged together.
    pub(super) blocks: [Vec<Range<usize>>; 2],
}

impl Window {
    pub fn new(places: &Places, region: &Region) -> Result<Window> {
        let (rows, runs, block) = match places {
            Places::Grid(Grid::Rectilinear { lat, lon }) => {
                let mut rows = Vec::from_iter((0..lat.len()).filter(|&row| region.has_latitude(lat[row])));
                rows.sort_by(|&a, &b| lat[a].total_cmp(&lat[b]));
                (rows, meridians(lon, region), region.block())
            }
            Places::Grid(_) => {
                let (rows, columns) = enclosing(places, region);
                (rows, vec![columns], region.block())
            }
            Places::Stations(all) => {
                (vec![0], vec![Vec::from_iter((0..all.len()).filter(|&station| region.has(all[station])))], 1)
            }
        };
        let columns = runs.concat();
        if rows.is_empty() || columns.is_empty() {
            return Err(places.missed());
        }
        let blocks = [divide([&rows], block), divide(&runs, block)];
        Ok(Window { rows, columns, blocks })
    }

    pub fn cells(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// How many cells the result's grid has.
    pub fn blocks(&self) -> usize {
        self.blocks[0].len() * self.blocks[1].len()
    }
}

/// Cuts runs that lie one after another into blocks. The last of each run may be short.
fn divide<'a>(runs: impl IntoIterator<Item = &'a Vec<usize>>, block: usize) -> Vec<Range<usize>> {
    let pieces = runs.into_iter().flat_map(|run| run.chunks(block));
    pieces.scan(0, |end, piece| Some(std::mem::replace(end, *end + piece.len())..*end)).collect()
}

/// The columns in the box from west to east, in runs of neighbours. A box that takes both ends of a regional grid has
/// two.
fn meridians(lon: &[f64], region: &Region) -> Vec<Vec<usize>> {
    let all = eastward(lon);
    let gap = |at: usize| east_of(lon[all[at]], lon[all[(at + 1) % all.len()]]);
    let is_global = all.len() > 2 && gap(all.len() - 1) <= 1.5 * (0..all.len() - 1).map(gap).fold(0.0, f64::max);
    let mut inside = Vec::from_iter((0..all.len()).filter(|&at| region.has_longitude(lon[all[at]])));
    if let Some([west, _]) = region.lon.filter(|_| is_global || inside.len() < all.len()) {
        inside.sort_by(|&a, &b| east_of(west, lon[all[a]]).total_cmp(&east_of(west, lon[all[b]])));
    }
    let runs = inside.chunk_by(|&west, &east| is_global || east == west + 1);
    runs.map(|run| run.iter().map(|&at| all[at]).collect()).collect()
}

/// The rows and columns of a curvilinear grid from the first to the last that reach into the box. On a grid that goes
/// round the globe, the columns may run on from the last to the first.
fn enclosing(places: &Places, region: &Region) -> (Vec<usize>, Vec<usize>) {
    let [height, width] = places.shape();
    let inside = |row: usize, column: usize| region.has(places.position(row, column));
    let rows = Vec::from_iter((0..height).filter(|&row| (0..width).any(|column| inside(row, column))));
    let columns = Vec::from_iter((0..width).filter(|&column| rows.iter().any(|&row| inside(row, column))));
    let (Some(&first), Some(&last)) = (columns.first(), columns.last()) else { return (rows, columns) };
    let closes = |&row: &usize| {
        let apart = |column: usize| places.position(row, 0).distance(places.position(row, column));
        apart(width - 1) <= 1.5 * apart(1)
    };
    let widest = columns.windows(2).max_by_key(|pair| pair[1] - pair[0]);
    let columns = match widest.filter(|pair| pair[1] - pair[0] > width + first - last && rows.iter().any(closes)) {
        Some(gap) => (gap[1]..width).chain(0..=gap[0]).collect(),
        None => (first..=last).collect(),
    };
    ((rows[0]..=rows[rows.len() - 1]).collect(), columns)
}

impl Region {
    /// Whether a position lies in the box or on its edge.
    pub(super) fn has(&self, position: Position) -> bool {
        position.is_valid() && self.has_latitude(position.lat) && self.has_longitude(position.lon)
    }

    fn has_latitude(&self, lat: f64) -> bool {
        self.lat.is_none_or(|[a, b]| (a.min(b) - SAME_DEGREE..=a.max(b) + SAME_DEGREE).contains(&lat))
    }

    fn has_longitude(&self, lon: f64) -> bool {
        self.lon.is_none_or(|[west, east]| {
            let goes_round = east - west >= 360.0 || west - east == 360.0;
            goes_round || east_of(west, lon) <= east_of(west, east) + SAME_DEGREE
        })
    }
}
