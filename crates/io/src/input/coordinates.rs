//! A table that says where variables are.

use crate::region::degrees;
use crate::table::{Source, for_each_record, from_text, parse_small_number};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Geography, Position, Series, Warning, list_names};
use std::collections::HashMap;
use std::path::Path;

const HEADINGS: [&[&str]; 3] = [
    &["name", "column", "variable", "station", "site", "id"],
    &["lat", "latitude"],
    &["lon", "longitude", "long", "lng"],
];

pub(super) struct Coordinates(HashMap<String, Position>);

impl Coordinates {
    /// From a table with the columns `name`, `lat` and `lon`, in degrees. Every error names the file.
    pub fn read(path: &Path) -> Result<Coordinates> {
        let mut places = HashMap::new();
        for_each_record(Source::Path(path), HEADINGS, |[name, lat, lon]| {
            let position = Position {
                lat: degrees(lat, ['N', 'S'], parse_small_number)
                    .ok_or("the latitude must be in degrees, such as -7.5 or 7.5S")?,
                lon: degrees(lon, ['E', 'W'], parse_small_number)
                    .ok_or("the longitude must be in degrees, such as -80 or 80W")?,
            };
            if !position.is_valid() {
                return Err("the latitude must be within ±90 and the longitude within ±360; are they swapped?");
            }
            let is_first =
                places.insert(from_text(name).into_owned(), position).is_none_or(|earlier| earlier == position);
            is_first.then_some(()).ok_or("the name has another place in an earlier row")
        })?;
        Error::require(!places.is_empty(), || format!("{}: there are no rows of coordinates", path.display()))?;
        Ok(Coordinates(places))
    }

    /// Gives the variables that it lists their places, and counts them.
    pub fn place(&self, series: Series, warnings: &mut Vec<Warning>) -> (Series, usize) {
        let listed = Geography::from_positions(series.names().iter().map(|name| Some(("", *self.0.get(name)?))));
        let (series, count) = (series.placed(&listed), listed.sites.iter().flatten().count());
        let sites = series.geography().filter(|_| count > 0).into_iter().flat_map(|geography| &geography.sites);
        let unplaced =
            Vec::from_iter(series.names().iter().zip(sites).filter_map(|(name, site)| site.is_none().then_some(name)));
        if !unplaced.is_empty() {
            let message =
                format!("These have no place, as the table of coordinates lacks them: {}.", list_names(&unplaced));
            warnings.push(Warning::new("unplaced-columns", message));
        }
        (series, count)
    }
}
