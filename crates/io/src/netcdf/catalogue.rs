//! Tells the variables that hold data from those that describe them.

use super::file::Variable;
use super::names::{is_among, is_latitude, is_longitude, references};
use super::units::is_time_unit;
use netcdf_reader::NcDimension;
use std::collections::HashSet;

/// The attributes by which one variable names those that describe it.
const REFERENCES: [&str; 6] =
    ["coordinates", "bounds", "climatology", "cell_measures", "grid_mapping", "ancillary_variables"];

pub(super) struct Catalogue<'f> {
    /// Coordinates, bounds, labels and the like. Those of inner groups come first, as they hide the others.
    pub(super) describing: Vec<Variable<'f>>,
    pub(super) others: Vec<Variable<'f>>,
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
}
