//! Which places to keep: the land, the ocean, or those that a file marks.

use super::{Region, Surface};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Position, is_land};
use std::collections::HashMap;
use std::path::Path;

/// Positions are matched in steps of this many degrees.
const RESOLUTION: f64 = 1e-3;
/// At about this many places a mask is compared with the coastlines.
const SAMPLES: usize = 20_000;

/// Reads a variable of a file, or its only map, as the value at each place.
type ReadMap = fn(&Path, Option<&str>) -> Result<Vec<(Position, f64)>>;

pub(crate) enum Mask {
    Everything,
    Coastlines(Surface),
    /// Whether to keep each position that the file has.
    File(HashMap<[i32; 2], bool>),
}

impl Mask {
    pub fn new(region: &Region, read_map: ReadMap) -> Result<Mask> {
        let Some(path) = &region.mask else { return Ok(region.only.map_or(Mask::Everything, Mask::Coastlines)) };
        Error::require(path.exists() || !matches!(path.to_str(), Some("land" | "ocean" | "sea")), || {
            "--mask takes a file; to keep one surface by the built-in coastlines, use --only ocean or --only land"
                .into()
        })?;
        let cells = read_map(path, region.mask_var.as_deref())?;
        let is_marked = marking(&cells);
        // Some files mark the land and others the sea, under the same names. The coastlines tell which.
        let wanted = region.only.is_none_or(|surface| {
            let sample = cells.iter().step_by(cells.len().div_ceil(SAMPLES) | 1);
            let votes = sample.map(|&(position, value)| if is_marked(value) == is_land(position) { 1 } else { -1 });
            (votes.sum::<i64>() >= 0) == (surface == Surface::Land)
        });
        Ok(Mask::File(cells.iter().map(|&(position, value)| (key(position), is_marked(value) == wanted)).collect()))
    }

    pub(super) fn keeps(&self, position: Position) -> Result<bool> {
        match self {
            Mask::Everything => Ok(true),
            Mask::Coastlines(surface) => Ok(is_land(position) == (*surface == Surface::Land)),
            Mask::File(cells) => {
                // The same grid in another precision may round the other way.
                let shifts = [0.0, -0.1 * RESOLUTION, 0.1 * RESOLUTION];
                let mut near = shifts.iter().flat_map(|north| {
                    shifts.map(|east| key(Position { lat: position.lat + north, lon: position.lon + east }))
                });
                near.find_map(|key| cells.get(&key).copied()).ok_or_else(|| {
                    Error::Input(format!("the mask has no cell at {}; it must be on the data's grid", position.name()))
                })
            }
        }
    }

    /// Says why nothing is left of a box, unless `some` is.
    pub fn require_some(&self, some: bool) -> Result<()> {
        Error::require(some, || match self {
            Mask::Coastlines(Surface::Land) => "--only land leaves nothing: all the data lie at sea".into(),
            Mask::Coastlines(Surface::Ocean) => "--only ocean leaves nothing: all the data lie on land".into(),
            _ => "the mask leaves no cell or station".into(),
        })
    }
}

fn key(position: Position) -> [i32; 2] {
    let steps = |degrees: f64| (degrees / RESOLUTION).round() as i32;
    [steps(position.lat), steps(position.lon).rem_euclid(steps(360.0))]
}

/// Which values mark a cell: half or more of a fraction or a percentage, any code but 0, or, where the only other
/// thing in the file is missing values, any value.
fn marking(cells: &[(Position, f64)]) -> impl Fn(f64) -> bool + use<> {
    let [least, most] = [f64::min, f64::max].map(|pick| cells.iter().map(|cell| cell.1).fold(f64::NAN, pick));
    let is_outline = least == most && cells.iter().any(|cell| cell.1.is_nan());
    let is_percent = most == 100.0 || most > 1.01 && cells.iter().any(|cell| cell.1.fract() > 0.0);
    let half = if is_percent { 50.0 } else { 0.5 };
    move |value| if is_outline { !value.is_nan() } else { value.abs() >= half }
}
