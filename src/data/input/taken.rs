//! Which options apply to which files.

use super::Input;
use crate::base::{Error, Result};
use crate::data::netcdf::Selection;
use crate::data::region::Region;
use std::path::Path;

/// Which of the options some file has taken.
#[derive(Default)]
pub(super) struct Taken {
    pub selections: Vec<Selection>,
    pub has_places: bool,
    pub has_grid: bool,
    /// How many variables the table of coordinates has placed.
    pub placed: usize,
    pub has_series: bool,
}

impl Taken {
    /// Refuses an option that none has.
    pub fn require(&self, asked: &Input) -> Result<()> {
        let lists: [(&str, fn(&Selection) -> &Vec<String>); 4] = [
            ("--var", |selection| &selection.variables),
            ("--level", |selection| &selection.levels),
            ("--member", |selection| &selection.members),
            ("--select", |selection| &selection.entries),
        ];
        for (option, list) in lists {
            let is_taken = |entry: &&String| self.selections.iter().any(|selection| list(selection).contains(entry));
            if let Some(entry) = list(&asked.selection).iter().find(|entry| !is_taken(entry)) {
                let why = if self.selections.is_empty() { ": it is for NetCDF, and --columns is for tables" } else { "" };
                return Err(Error::Input(format!("{option} {entry} applies to none of the files{why}")));
            }
        }
        Error::require(asked.coordinates.is_none() || self.placed > 0, || {
            "none of the names in the table of coordinates is that of a variable".into()
        })?;
        if let Some(name) = asked.table.series.as_ref().filter(|_| !self.has_series) {
            return Err(Error::Input(format!("there is no column {name:?} for --series in any table")));
        }
        asked.region.check(self.has_places, self.has_grid)
    }
}

impl Region {
    pub(super) fn coarsens(&self) -> bool {
        self.coarsen.is_some_and(|side| side > 1)
    }

    /// The file that `mask` names, without the variable that may follow it.
    pub(super) fn mask_file(&self) -> Option<&Path> {
        let mask = self.mask.as_ref()?;
        Some(Path::new(mask.rsplit_once(':').filter(|_| !Path::new(mask).exists()).map_or(mask, |(file, _)| file)))
    }

    /// As much of it as applies to such data.
    pub(super) fn narrowed(&self, has_places: bool, has_grid: bool) -> Region {
        if has_places { Region { coarsen: self.coarsen.filter(|_| has_grid), ..self.clone() } } else { Region::default() }
    }
}

