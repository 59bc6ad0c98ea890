//! Which part of the Earth a map shows, and in which projection.

use crate::svg::axis::range;
use crate::svg::{Area, Point, WIDTH, distance};
use hindcause_series::{Position, extent};

/// Leaves room for the labels of the graticule.
const SIDE: f64 = 62.0;
const MAP_WIDTH: f64 = WIDTH - SIDE - 26.0;
/// The least and the most that a map's height may be, as shares of its width.
const ASPECT: [f64; 2] = [0.3, 0.62];
const POLAR_RADIUS: f64 = 270.0;
const KM_PER_DEGREE: f64 = 111.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Projection {
    /// Equidistant cylindrical.
    Flat,
    /// Azimuthal equidistant, around the North Pole for 1 and the South Pole for -1.
    Polar(f64),
}

pub struct View {
    pub projection: Projection,
    /// From south to north.
    pub lat: [f64; 2],
    /// From west to east, rising even across the date line.
    pub lon: [f64; 2],
    /// Around the map, within its panel.
    pub area: Area,
    /// The usual distance from a place to its nearest neighbour, in pixels.
    pub spacing: f64,
}

/// By how many degrees one longitude is east of another, the short way round.
pub fn eastward(from: f64, to: f64) -> f64 {
    (to - from + 180.0).rem_euclid(360.0) - 180.0
}

/// From a place to its nearest neighbour, as the median over a sample; `None` if all places coincide.
fn usual_spacing<T: Copy>(places: &[T], apart: fn(T, T) -> f64) -> Option<f64> {
    let nearest = |from: &T| places.iter().map(|to| apart(*from, *to)).filter(|&apart| apart > 1e-3).reduce(f64::min);
    let mut sample = Vec::from_iter(places.iter().step_by(places.len().div_ceil(64)).filter_map(nearest));
    sample.sort_by(f64::total_cmp);
    sample.get(sample.len() / 2).copied()
}

/// The shortest run of longitudes that holds all places. For places evenly round the globe, it starts where the data do.
fn longitudes(places: &[Position]) -> [f64; 2] {
    let [west, width] = extent(places.iter().copied());
    [0.0, width].map(|east| west.rem_euclid(360.0) + east)
}

fn around([low, high]: [f64; 2], span: f64) -> [f64; 2] {
    [(low + high - span) / 2.0, (low + high + span) / 2.0]
}

/// The projection, the latitudes and longitudes, and the area of a map that has room around these places.
fn frame(places: &[Position]) -> (Projection, [[f64; 2]; 2], Area) {
    let (lat, lon) = (range(places.iter().map(|place| place.lat)), longitudes(places));
    let spacing = usual_spacing(places, Position::distance).map_or(5.0, |km| km / KM_PER_DEGREE);
    let pole = (lat[0] + lat[1]).signum();
    let [nearest, farthest] = range(lat.map(|lat| 90.0 - pole * lat));
    if lon[1] - lon[0] > 180.0 && nearest <= 30.0 && farthest <= 70.0 {
        let reach = 1.04 * farthest + spacing.min(0.2 * farthest + 1.0);
        let area = Area::around([WIDTH / 2.0, POLAR_RADIUS + 22.0], 2.0 * POLAR_RADIUS, 2.0 * POLAR_RADIUS);
        return (Projection::Polar(pole), [range([90.0 * pole, (90.0 - reach) * pole]), [-180.0, 180.0]], area);
    }

    // Lengths are in degrees of latitude. A map of much of the globe is not narrowed.
    let narrowing = if lat[1] - lat[0] > 90.0 { 1.0 } else { ((lat[0] + lat[1]) / 2.0).to_radians().cos().max(0.2) };
    let (wide, high) = ((lon[1] - lon[0]) * narrowing, lat[1] - lat[0]);
    let pad = (0.06 * wide.max(high)).max(1.6 * spacing.min(12.0));
    let span = ((wide + pad).max((high + pad).min(180.0) / ASPECT[1]) / narrowing).min(360.0);
    let span = if span > 345.0 { 360.0 } else { span };
    let high = (high + pad).max(ASPECT[0] * span * narrowing).min(180.0);
    let south = around(lat, high)[0].clamp(-90.0, 90.0 - high);
    let area = Area { left: SIDE, top: 6.0, width: MAP_WIDTH, height: MAP_WIDTH * high / (span * narrowing) };
    (Projection::Flat, [[south, south + high], around(lon, span)], area)
}

impl View {
    /// There must be a place.
    pub fn of(places: &[Position]) -> View {
        let (projection, [lat, lon], area) = frame(places);
        let view = View { projection, lat, lon, area, spacing: area.height };
        let points = Vec::from_iter(places.iter().map(|&place| view.locate(place)));
        View { spacing: usual_spacing(&points, distance).unwrap_or(view.spacing), ..view }
    }

    /// Whether what leaves at the right comes in at the left.
    pub fn wraps(&self) -> bool {
        self.projection == Projection::Flat && self.lon[1] - self.lon[0] > 359.0
    }

    /// Takes the longitude as it is, so the point may lie whole turns beside the map.
    pub fn project(&self, [lon, lat]: [f64; 2]) -> Point {
        let share = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
        match self.projection {
            Projection::Flat => [
                self.area.left + self.area.width * share(lon, self.lon),
                self.area.bottom() - self.area.height * share(lat, self.lat),
            ],
            Projection::Polar(pole) => {
                let radius = POLAR_RADIUS * (90.0 - pole * lat) / (self.lat[1] - self.lat[0]);
                let ([x, y], (sin, cos)) = (self.area.centre(), lon.to_radians().sin_cos());
                [x + radius * sin, y + pole * radius * cos]
            }
        }
    }

    /// The longitude, in the map's own turn, and the latitude.
    pub fn degrees(&self, position: Position) -> [f64; 2] {
        [self.lon[0] + (position.lon - self.lon[0]).rem_euclid(360.0), position.lat]
    }

    pub fn locate(&self, position: Position) -> Point {
        self.project(self.degrees(position))
    }

    /// A shape, and its copy at the other side of the map if it crosses the seam.
    pub fn copies<const N: usize>(&self, shape: [Point; N]) -> impl Iterator<Item = [Point; N]> {
        let ([left, right], area) = (range(shape.map(|point| point[0])), self.area);
        let shifts = [(left < area.left - 0.1, area.width), (right > area.right() + 0.1, -area.width)];
        let shifts = shifts.into_iter().filter(|shift| shift.0 && self.wraps()).map(|shift| shift.1);
        [0.0].into_iter().chain(shifts).map(move |shift| shape.map(|[x, y]| [x + shift, y]))
    }

    /// From one place to another, by way of the seam if that is shorter.
    pub fn route(&self, from: Position, to: Position) -> [Point; 2] {
        let (start, end) = (self.degrees(from), self.degrees(to));
        let end = if self.wraps() { [start[0] + eastward(from.lon, to.lon), to.lat] } else { end };
        [self.project(start), self.project(end)]
    }
}
