//! The part of the Earth to use, and how finely: a box, a mask and coarsening.

mod area;
mod average;
mod blocks;
mod mask;
mod series;
mod settings;
mod window;

pub(super) use average::{Averager, Patch};
pub(super) use blocks::{Blocks, distinct};
pub(super) use mask::Mask;
pub use settings::Region;
pub use settings::Surface;
pub(super) use settings::degrees;
pub use settings::latitudes;
pub use settings::longitudes;
pub(super) use window::{Places, Window};

use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning};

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
