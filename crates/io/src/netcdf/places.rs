//! The latitudes and longitudes of a variable: a rectilinear grid, a curvilinear one, or stations.

use super::catalogue::Catalogue;
use super::file::Variable;
use super::names::{is_among, is_latitude, is_longitude, references};
use crate::region::Places;
use hindcause_engine::base::{Error, Result};
use hindcause_series::lattice::SAME_DEGREE;
use hindcause_series::{Grid, Position};
use netcdf_reader::{NcDimension, NcType};

/// Whether a coordinate runs across a map, in any projection.
pub(super) fn is_horizontal(variable: &Variable) -> bool {
    is_latitude(variable) || is_longitude(variable) || is_among(variable.text("axis"), &["X", "Y"])
}

/// The coordinates that place a variable.
pub(super) struct Location<'c> {
    lat: &'c Variable<'c>,
    lon: &'c Variable<'c>,
    /// Which of the variable's dimensions the rows and the columns of its [`Places`] lie along.
    pub axes: [Option<usize>; 2],
    /// Those of the latitude and the longitude.
    own_axes: [Vec<usize>; 2],
    /// Another latitude that has as good a claim, as on a staggered grid.
    pub rival: Option<&'c str>,
}

impl<'c> Location<'c> {
    pub fn find(catalogue: &'c Catalogue, variable: &Variable, time: Option<usize>) -> Option<Location<'c>> {
        let axes_of = |other: &Variable| {
            let at = |own: &NcDimension| variable.dimensions().iter().position(|dimension| dimension == own);
            let mut axes = other.dimensions().iter().map(at).collect::<Option<Vec<_>>>()?;
            // WRF repeats its grid at every step. A lone latitude that changes in time is a track, which has no place.
            if axes.len() == 3 && Some(axes[0]) == time {
                axes.remove(0);
            }
            (axes.len() <= 2 && axes.iter().all(|&at| Some(at) != time)).then_some(axes)
        };
        let best = |is_wanted: fn(&Variable) -> bool| {
            let rank = |(other, axes): &(&Variable, Vec<usize>)| {
                let is_named = references(variable, "coordinates").any(|name| name == other.name());
                (axes.is_empty(), !is_named, !variable.dimensions().iter().any(|own| own.name == other.name()))
            };
            let all = catalogue.around(variable).filter(|other| is_wanted(other));
            let mut all = Vec::from_iter(all.filter_map(|other| Some((other, axes_of(other)?))));
            all.sort_by_key(rank);
            // A coordinate of an inner group hides its namesake.
            let rival = all.get(1).filter(|next| rank(next) == rank(&all[0]) && next.0.name() != all[0].0.name());
            let rival = rival.map(|(other, _)| other.path.as_str());
            all.into_iter().next().map(|(best, axes)| (best, axes, rival))
        };
        let ((lat, down, rival), (lon, across, _)) = (best(is_latitude)?, best(is_longitude)?);
        let axes = match (&down[..], &across[..]) {
            (&[a], &[b]) if a == b => [None, Some(a)],
            ([] | [_], [] | [_]) => [down.first().copied(), across.first().copied()],
            (&[a, b], &[c, d]) if a != b && (a.min(b), a.max(b)) == (c.min(d), c.max(d)) => [Some(a), Some(b)],
            _ => return None,
        };
        Some(Location { lat, lon, axes, own_axes: [down, across], rival })
    }

    /// Two variables with the same key have the same places.
    pub fn key(&self) -> [&'c str; 2] {
        [&self.lat.path, &self.lon.path]
    }

    pub fn is_grid(&self) -> bool {
        self.own_axes[0] != self.own_axes[1] || self.own_axes[0].len() == 2
    }

    pub fn read(&self) -> Result<Places> {
        let (mut lat, mut lon) = (degrees(self.lat)?, degrees(self.lon)?);
        // Sums of steps overshoot the poles by a rounding error, and ocean grids often run on past 360.
        lat.iter_mut().filter(|lat| lat.abs() <= 90.0 + SAME_DEGREE).for_each(|lat| *lat = lat.clamp(-90.0, 90.0));
        lon.iter_mut().filter(|lon| lon.abs() > 360.0 && lon.abs() <= 720.0).for_each(|lon| *lon %= 360.0);
        if self.is_grid() && self.own_axes[0].len() < 2 {
            let mut sorted = lat.clone();
            sorted.sort_by(f64::total_cmp);
            self.require(lat.iter().all(|lat| lat.abs() <= 90.0) && lon.iter().all(|lon| lon.abs() <= 360.0))?;
            Error::require(sorted.is_sorted_by(|south, north| south < north), || {
                format!("the coordinate {:?} gives the same latitude twice", self.lat.path)
            })?;
            return Ok(Places::Grid(Grid::Rectilinear { lat, lon }));
        }
        let columns = self.lat.dimensions().last().map_or(1, |dimension| dimension.size as usize);
        let is_transposed = self.own_axes[0] != self.own_axes[1];
        let position = |cell: usize| {
            let other = if is_transposed { cell % columns * (lat.len() / columns) + cell / columns } else { cell };
            let position = Position { lat: lat[cell], lon: lon[other] };
            if position.is_valid() { position } else { Position { lat: f64::NAN, lon: f64::NAN } }
        };
        let centres = Vec::from_iter((0..lat.len()).map(position));
        self.require(centres.iter().any(|centre| centre.is_valid()))?;
        Ok(if self.is_grid() {
            Places::Grid(Grid::Curvilinear { columns, centres })
        } else {
            Places::Stations(centres)
        })
    }

    fn require(&self, are_degrees: bool) -> Result<()> {
        let [lat, lon] = self.key();
        Error::require(are_degrees, || {
            format!("the coordinates {lat:?} and {lon:?} must be degrees within ±90 and ±360")
        })
    }
}

fn degrees(coordinate: &Variable) -> Result<Vec<f64>> {
    let mut ranges = Vec::from_iter(coordinate.dimensions().iter().map(|dimension| 0..dimension.size as usize));
    if let [first_step, _, _] = &mut ranges[..] {
        first_step.end = 1;
    }
    coordinate.require_held(ranges.iter().fold(1, |count: usize, range| count.saturating_mul(range.len())))?;
    let mut values = coordinate.coordinates(&ranges)?;
    if coordinate.text("units").starts_with("rad") {
        values.iter_mut().for_each(|value| *value = f64::from(value.to_degrees() as f32));
    } else if *coordinate.kind() == NcType::Float {
        // The 0.1 that was meant, rather than 0.10000000149.
        values.iter_mut().for_each(|value| *value = (*value as f32).to_string().parse().unwrap_or(*value));
    }
    Ok(values)
}

/// What the entries along a dimension are called: by their CF role, their coordinate if it is text, some other text, or
/// their coordinate.
pub(super) fn identifiers(catalogue: &Catalogue, variable: &Variable, axis: usize) -> Result<Option<Vec<String>>> {
    let dimension = &variable.dimensions()[axis];
    let along = || catalogue.around(variable).filter(|other| other.is_along(dimension));
    let coordinate = catalogue.coordinate(variable, dimension).filter(|coordinate| !is_horizontal(coordinate));
    let by_role = along().find(|other| other.text("cf_role") == "timeseries_id");
    if let Some(source) = by_role.or(coordinate.filter(|coordinate| coordinate.is_text())) {
        return source.labels().map(Some);
    }
    for source in along().filter(|other| other.is_text()) {
        // A country or a network is text too, but does not tell stations apart.
        let labels = source.labels()?;
        if 2 * std::collections::HashSet::<&String>::from_iter(&labels).len() > labels.len() {
            return Ok(Some(labels));
        }
    }
    coordinate.map(Variable::labels).transpose()
}
