//! Tells the variables that hold data from those that describe them.

use super::axes::{Axes, Clue};
use super::file::Variable;
use super::places::{is_latitude, is_longitude};
use super::units::is_time_unit;
use hindcause_engine::base::{Error, Result};
use hindcause_series::list_names;
use netcdf_reader::NcDimension;
use std::collections::HashSet;

/// The attributes by which one variable names those that describe it.
const REFERENCES: [&str; 6] =
    ["coordinates", "bounds", "climatology", "cell_measures", "grid_mapping", "ancillary_variables"];
const MASK_NAMES: [&str; 8] = ["mask", "lsm", "lsmask", "landmask", "land_mask", "landsea", "sftlf", "sftof"];
const MASK_STANDARD_NAMES: [&str; 4] =
    ["land_binary_mask", "sea_binary_mask", "land_area_fraction", "sea_area_fraction"];

pub(super) struct Catalogue<'f> {
    /// Coordinates, bounds, labels and the like. Those of inner groups come first, as they hide the others.
    describing: Vec<Variable<'f>>,
    others: Vec<Variable<'f>>,
}

pub(super) fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn is_mask(variable: &Variable) -> bool {
    is_among(variable.name(), &MASK_NAMES) || is_among(variable.text("standard_name"), &MASK_STANDARD_NAMES)
}

/// The names in an attribute, without their groups.
pub(super) fn references<'f>(variable: &Variable<'f>, attribute: &str) -> impl Iterator<Item = &'f str> + use<'f> {
    variable.text(attribute).split([' ', ',']).filter_map(|word| word.rsplit('/').next())
}

fn paths(variables: &[&Variable]) -> String {
    list_names(&Vec::from_iter(variables.iter().map(|variable| &variable.path)))
}

impl<'f> Catalogue<'f> {
    pub fn new(variables: Vec<Variable<'f>>) -> Catalogue<'f> {
        let named = variables.iter().flat_map(|variable| REFERENCES.iter().flat_map(|name| references(variable, name)));
        let named: HashSet<&str> = named.collect();
        let (mut describing, others): (Vec<_>, Vec<_>) = variables.into_iter().partition(|variable| {
            let name = variable.name();
            !variable.is_numeric()
                || variable.dimensions().is_empty()
                || variable.dimensions().iter().any(|dimension| dimension.name == name)
                || named.contains(name)
                || ["_bnds", "_bounds", "_bound"].iter().any(|end| name.ends_with(end))
                || ["cf_role", "sample_dimension", "instance_dimension"]
                    .iter()
                    .any(|role| !variable.text(role).is_empty())
                || is_latitude(variable)
                || is_longitude(variable)
                || is_time_unit(variable.text("units"))
                || is_among(name, &["time", "date", "datesec"])
        });
        describing.sort_by_key(|variable| std::cmp::Reverse(variable.path.matches('/').count()));
        Catalogue { describing, others }
    }

    /// The describing variables that one can see from its group.
    pub fn around(&self, variable: &Variable) -> impl Iterator<Item = &Variable<'f>> {
        self.describing.iter().filter(|other| variable.group().starts_with(other.group()))
    }

    /// The same, starting with those that it names as its coordinates.
    pub fn nearest(&self, variable: &Variable) -> impl Iterator<Item = &Variable<'f>> {
        let mut all = Vec::from_iter(self.around(variable));
        all.sort_by_cached_key(|other| !references(variable, "coordinates").any(|name| name == other.name()));
        all.into_iter()
    }

    /// The variable that gives the values along one of its dimensions.
    pub fn coordinate(&self, variable: &Variable, dimension: &NcDimension) -> Option<&Variable<'f>> {
        let is_readable = |other: &Variable| other.is_numeric() || other.is_text();
        self.around(variable)
            .find(|other| other.name() == dimension.name && other.is_along(dimension) && is_readable(other))
    }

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
