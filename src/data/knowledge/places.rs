//! Where columns are on the Earth, and how far apart.

use crate::base::{Error, Result};
use std::collections::HashMap;

/// The mean radius, in km.
const EARTH_RADIUS: f64 = 6371.0088;

/// Where a column was measured.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Place {
    /// The column's name.
    pub name: String,
    /// In degrees north.
    pub lat: f64,
    /// In degrees east.
    pub lon: f64,
}

impl Place {
    /// From a name that ends as `lat-7.5_lon180` does.
    pub fn from_name(name: &str) -> Option<Place> {
        let (start, lon) = name.rsplit_once("_lon")?;
        Some(Place { name: name.to_owned(), lat: start.rsplit_once("lat")?.1.parse().ok()?, lon: lon.parse().ok()? })
    }

    /// In km along a great circle, by the haversine formula.
    pub fn distance(&self, other: &Place) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let narrowing = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let central = haversine(self.lat - other.lat) + narrowing * haversine(self.lon - other.lon);
        2.0 * EARTH_RADIUS * central.sqrt().min(1.0).asin()
    }
}

/// The place of each column: as listed, or else as its name says.
pub(super) fn locate(names: &[&str], listed: &[Place]) -> Result<Vec<Place>> {
    let mut by_name = HashMap::new();
    for place in listed {
        let agrees = by_name.insert(place.name.as_str(), place).is_none_or(|earlier| earlier == place);
        Error::require(agrees, || format!("the coordinates give two places for {:?}", place.name))?;
    }
    let place = |&name: &&str| {
        let place = by_name.get(name).map(|&place| place.clone()).or_else(|| Place::from_name(name)).ok_or_else(|| {
            Error::Input(format!(
                "the column {name:?} has no coordinates; list it in a table of them, or name it like \"lat-7.5_lon180\""
            ))
        })?;
        Error::require(place.lat.abs() <= 90.0 && place.lon.abs() <= 360.0, || {
            format!(
                "{name:?} is at latitude {} and longitude {}, which must be degrees within ±90 and ±360",
                place.lat, place.lon
            )
        })?;
        Ok(place)
    };
    names.iter().map(place).collect()
}
