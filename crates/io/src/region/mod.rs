//! The part of the Earth to use, and how finely: a box, a mask and coarsening.

mod area;
mod average;
mod blocks;
mod mask;
mod series;
mod window;

pub(super) use average::{Averager, Patch};
pub(super) use blocks::{Blocks, distinct};
pub(super) use mask::Mask;
pub(super) use window::{Places, Window};

use hindcause_engine::base::settings::{Settings, Value};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning};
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

impl Region {
    /// Cuts, masks and coarsens the variables that have a site, and keeps the others after them.
    pub fn apply(&self, series: Series) -> Result<Series> {
        self.apply_and_warn(series, &mut Vec::new())
    }

    /// [`Region::apply`], which also says if blocks were averaged around gaps.
    pub fn apply_and_warn(&self, series: Series, warnings: &mut Vec<Warning>) -> Result<Series> {
        if self.is_everything() { Ok(series) } else { series::apply(self, &series, warnings) }
    }

    /// Whether it changes nothing.
    pub fn is_everything(&self) -> bool {
        self.block() == 1 && Region { coarsen: None, ..self.clone() } == Region::default()
    }

    /// Cells along each side of a block.
    fn block(&self) -> usize {
        self.coarsen.unwrap_or(1)
    }

    /// Fails unless the settings make sense, and suit data that have, or lack, places and a grid.
    pub(super) fn check(&self, has_places: bool, has_grid: bool) -> Result<()> {
        for (name, ends, most) in [("lat", self.lat, 90.0), ("lon", self.lon, 360.0)] {
            Error::require(ends.iter().flatten().all(|end| end.abs() <= most), || {
                format!("--{name} takes degrees from -{most} to {most}")
            })?;
        }
        Error::require(self.block() > 0, || "--coarsen must be at least 1".into())?;
        Error::require(has_places || self.is_everything(), || {
            "--lat, --lon, --coarsen, --only and --mask need latitudes and longitudes, and these data have none".into()
        })?;
        Error::require(has_grid || self.block() == 1, || {
            "--coarsen needs a grid, and these data are at scattered places".into()
        })
    }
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
pub(super) fn degrees(text: &str, [positive, negative]: [char; 2], number: fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.replace('°', "").trim().to_ascii_uppercase();
    let Some(size) = text.strip_suffix([positive, negative]) else { return number(&text) };
    let size = number(size.trim()).filter(|&size| size >= 0.0)?;
    Some(if text.ends_with(negative) { 0.0 - size } else { size })
}
