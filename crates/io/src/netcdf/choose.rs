//! Chooses the variables of a file that hold data, or a mask.

use super::axes::{Axes, Clue};
use super::catalogue::Catalogue;
use super::file::Variable;
use super::names::is_among;
use hindcause_engine::base::{Error, Result};
use hindcause_series::list_names;
use std::collections::HashSet;

pub(super) const MASK_NAMES: [&str; 8] =
    ["mask", "lsm", "lsmask", "landmask", "land_mask", "landsea", "sftlf", "sftof"];

pub(super) const MASK_STANDARD_NAMES: [&str; 4] =
    ["land_binary_mask", "sea_binary_mask", "land_area_fraction", "sea_area_fraction"];

pub(super) fn is_mask(variable: &Variable) -> bool {
    is_among(variable.name(), &MASK_NAMES) || is_among(variable.text("standard_name"), &MASK_STANDARD_NAMES)
}

pub(super) fn paths(variables: &[&Variable]) -> String {
    list_names(&Vec::from_iter(variables.iter().map(|variable| &variable.path)))
}

impl<'f> Catalogue<'f> {
    /// The variables that change in time, or else those that may, or else all that describe no other.
    pub fn data(&self) -> Vec<&Variable<'f>> {
        let rank = |variable: &Variable| match Axes::new(self, variable).time {
            _ if is_mask(variable) || variable.text("standard_name") == "cell_area" => 0,
            None => 1,
            Some((_, Clue::Order)) => 2,
            Some(_) => 3,
        };
        let ranks = Vec::from_iter(self.others.iter().map(rank));
        let best = ranks.iter().max();
        self.others.iter().zip(&ranks).filter(|&(_, rank)| Some(rank) == best).map(|(variable, _)| variable).collect()
    }

    /// By its path, or by its name if no other group has that.
    pub fn named(&self, name: &str) -> Result<&Variable<'f>> {
        let all = || self.others.iter().chain(&self.describing);
        let by_path = all().find(|variable| variable.path == name.trim_start_matches('/'));
        let found = by_path.map_or_else(|| all().filter(|variable| variable.name() == name).collect(), |one| vec![one]);
        match found[..] {
            [one] if one.is_numeric() => Ok(one),
            [_] => Err(Error::Input(format!("the variable {name:?} does not hold numbers"))),
            [] => Err(Error::Input(format!("there is no variable {name:?}; the data are in {}", paths(&self.data())))),
            _ => Err(Error::Input(format!("several groups have {name:?}; choose from {}", paths(&found)))),
        }
    }

    /// Those that are named. By default the only field, or else all variables if each is a plain series. Arrays in
    /// memory were chosen by whoever put them there, so all their fields count.
    pub fn choose(&self, names: &[String]) -> Result<Vec<&Variable<'f>>> {
        if !names.is_empty() {
            let (mut chosen, mut seen) =
                (names.iter().map(|name| self.named(name)).collect::<Result<Vec<_>>>()?, HashSet::new());
            chosen.retain(|variable| seen.insert(&variable.path));
            return Ok(chosen);
        }
        let data = self.data();
        Error::require(!data.is_empty(), || "the file has no variable with data".into())?;
        let fields = Vec::from_iter(data.iter().copied().filter(|variable| variable.dimensions().len() > 1));
        Error::require(fields.len() <= 1 || fields[0].is_in_memory(), || {
            format!("the file has several variables; choose with --var from {}", paths(&data))
        })?;
        Ok(if fields.is_empty() { data } else { fields })
    }

    /// The only variable that is called a mask, or else the only one that is constant in time, or else the only one.
    pub fn mask(&self) -> Result<&Variable<'f>> {
        let maps = Vec::from_iter(self.others.iter().filter(|variable| Axes::new(self, variable).location.is_some()));
        let masks = Vec::from_iter(maps.iter().copied().filter(|variable| is_mask(variable)));
        let fixed = Vec::from_iter(maps.iter().copied().filter(|variable| Axes::new(self, variable).time.is_none()));
        match [&masks, &fixed, &maps].into_iter().find(|some| !some.is_empty()).map(Vec::as_slice) {
            Some(&[only]) => Ok(only),
            Some(_) => Err(Error::Input(format!("choose the mask with --mask-var from {}", paths(&maps)))),
            None => Err(Error::Input("the file has no mask with latitudes and longitudes".into())),
        }
    }
}
