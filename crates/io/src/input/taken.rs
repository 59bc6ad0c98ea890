//! Which options apply to which files.

use super::Input;
use crate::netcdf::Selection;
use crate::region::Region;
use hindcause_engine::base::{Error, Result};

/// Which of the options some file has taken.
#[derive(Default)]
pub(super) struct Taken {
    pub selections: Vec<Selection>,
    pub has_places: bool,
    pub has_grid: bool,
    /// How many variables the table of coordinates has placed.
    pub placed: usize,
    pub has_series: bool,
    pub has_workbook: bool,
}

/// Each thing that a selection asks for, after its option.
fn entries(selection: &Selection) -> impl Iterator<Item = (&'static str, &String)> {
    let Selection { variables, levels, members, entries } = selection;
    let lists = [("--var", variables), ("--level", levels), ("--member", members), ("--select", entries)];
    lists.into_iter().flat_map(|(option, list)| list.iter().map(move |entry| (option, entry)))
}

impl Taken {
    /// Refuses an option that none has.
    pub fn require(&self, asked: &Input) -> Result<()> {
        let taken = Vec::from_iter(self.selections.iter().flat_map(entries));
        if let Some((option, entry)) = entries(&asked.selection).find(|entry| !taken.contains(entry)) {
            let why = if self.selections.is_empty() { ": it is for NetCDF, and --columns is for tables" } else { "" };
            return Err(Error::Input(format!("{option} {entry} applies to none of the files{why}")));
        }
        Error::require(asked.coordinates.is_none() || self.placed > 0, || {
            "none of the names in the table of coordinates is that of a variable".into()
        })?;
        if let Some(name) = asked.table.series.as_ref().filter(|_| !self.has_series) {
            return Err(Error::Input(format!("there is no column {name:?} for --series in any table")));
        }
        Error::require(asked.table.sheet.is_none() || self.has_workbook, || "--sheet needs a workbook".into())?;
        asked.region.check(self.has_places, self.has_grid)
    }
}

impl Region {
    pub(super) fn coarsens(&self) -> bool {
        self.coarsen.is_some_and(|side| side > 1)
    }

    /// As much of it as applies to such data.
    pub(super) fn narrowed(&self, has_places: bool, has_grid: bool) -> Region {
        if has_places {
            Region { coarsen: self.coarsen.filter(|_| has_grid), ..self.clone() }
        } else {
            Region::default()
        }
    }
}
