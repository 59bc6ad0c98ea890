//! What a caller asks of the preparation in space.

use hindcause_engine::base::settings::{Settings, Value};
use hindcause_engine::base::{Error, Result};
use std::path::PathBuf;

/// Which cells or stations to use, and how many cells to average. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
#[serde(default)]
pub struct Region {
    /// Keep the latitudes between these two, such as -15:15 or 15S:15N.
    #[setting(value = "A:B", signed, parse = latitudes)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lat: Option<[f64; 2]>,
    /// Keep the longitudes eastward from the first to the second, such as 160:270, 160:-90 or 160E:90W.
    #[setting(value = "A:B", signed, parse = longitudes)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lon: Option<[f64; 2]>,
    /// Average blocks of N by N cells, weighted by area and without land or masked cells.
    #[setting]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coarsen: Option<usize>,
    /// Keep only the ocean or only the land, by the built-in coastlines or else by the mask.
    #[setting(value = "SURFACE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<Surface>,
    /// A NetCDF mask on the same grid. Alone, it keeps the cells that it marks; with --only, it tells land from ocean.
    #[setting]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<PathBuf>,
    /// The mask's variable, if its file has several.
    #[setting(value = "NAME", requires = "mask")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask_var: Option<String>,
}

/// What covers a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    /// With its lakes.
    Land,
    /// With all seas.
    #[setting(alias = "sea")]
    Ocean,
}

/// Reads `-15:15` or `15S:15N`, or a single latitude.
pub fn latitudes(text: &str) -> Result<[f64; 2]> {
    ends(text, ['N', 'S']).ok_or_else(|| Error::Input("expected two latitudes, such as -15:15 or 15S:15N".into()))
}

/// Reads `160:270` or `160E:90W`, or a single longitude.
pub fn longitudes(text: &str) -> Result<[f64; 2]> {
    ends(text, ['E', 'W']).ok_or_else(|| Error::Input("expected two longitudes, such as 160:270 or 160E:90W".into()))
}

fn ends(text: &str, hemispheres: [char; 2]) -> Option<[f64; 2]> {
    // A comma marks no decimals here, or `10,20` would pass for one number.
    let end = |text| degrees(text, hemispheres, |number| number.parse().ok());
    let (first, second) = text.split_once(':').unwrap_or((text, text));
    Some([end(first)?, end(second)?])
}

/// Reads degrees with a sign, or with the letter of a hemisphere.
pub(crate) fn degrees(text: &str, [positive, negative]: [char; 2], number: fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.replace('°', "").trim().to_ascii_uppercase();
    let Some(size) = text.strip_suffix([positive, negative]) else { return number(&text) };
    let size = number(size.trim()).filter(|&size| size >= 0.0)?;
    Some(if text.ends_with(negative) { 0.0 - size } else { size })
}
