//! Compares the names in a file, and follows the attributes that list other variables.

use super::file::Variable;

pub(super) fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The names in an attribute, without their groups.
pub(super) fn references<'f>(variable: &Variable<'f>, attribute: &str) -> impl Iterator<Item = &'f str> + use<'f> {
    variable.text(attribute).split([' ', ',']).filter_map(|word| word.rsplit('/').next())
}

pub(super) fn is_latitude(variable: &Variable) -> bool {
    is_angle(variable, "latitude", &["north", "n"], &["lat", "lats", "latitude", "nav_lat", "xlat", "tlat"])
}

pub(super) fn is_longitude(variable: &Variable) -> bool {
    is_angle(variable, "longitude", &["east", "e"], &["lon", "long", "lons", "longitude", "nav_lon", "xlong", "tlong"])
}

pub(super) fn is_angle(variable: &Variable, standard_name: &str, directions: &[&str], names: &[&str]) -> bool {
    let units = variable.text("units").to_ascii_lowercase();
    let direction = units.strip_prefix("degree").map(|rest| rest.trim_start_matches(['s', '_', ' ']));
    let is_implied = || {
        direction.is_some_and(|direction| directions.contains(&direction))
            || is_among(variable.name(), names) && !is_among(&units, &["m", "km"])
    };
    // The degrees of a rotated grid are not those of the Earth.
    let own = variable.text("standard_name");
    variable.is_numeric() && (own == standard_name || !own.starts_with("grid_") && is_implied())
}
