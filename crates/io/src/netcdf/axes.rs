//! What each dimension of a variable stands for.

use super::catalogue::Catalogue;
use super::file::Variable;
use super::names::{is_among, references};
use super::places::Location;
use super::selection::pascals_in;
use super::units::{holds_dates, is_time_name};
use netcdf_reader::NcDimension;

const MEMBER_NAMES: [&str; 10] = [
    "member",
    "members",
    "member_id",
    "realization",
    "realisation",
    "number",
    "ens",
    "ensemble",
    "ensemble_member",
    "run",
];
const LEVEL_NAMES: [&str; 13] = [
    "lev",
    "level",
    "levels",
    "ilev",
    "plev",
    "zlev",
    "z",
    "z_t",
    "depth",
    "height",
    "altitude",
    "pressure",
    "pressure_level",
];

/// Why a dimension is taken as time, the weakest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Clue {
    /// It is the first that is nothing else.
    Order,
    Unlimited,
    /// Some variable along it holds dates.
    Dates,
    Name,
    /// Its own coordinate holds dates.
    Units,
}

/// Dimensions are given by their position among the variable's.
pub(super) struct Axes<'c> {
    pub time: Option<(usize, Clue)>,
    /// The variable with the time stamps.
    pub clock: Option<&'c Variable<'c>>,
    pub location: Option<Location<'c>>,
    pub member: Option<usize>,
    pub level: Option<usize>,
    /// The level of a variable that has no dimension for it.
    pub scalar_level: Option<&'c Variable<'c>>,
    /// All but time, the location's and the member, so the level is among them.
    pub others: Vec<usize>,
}

fn is_vertical(coordinate: &Variable) -> bool {
    is_among(coordinate.name(), &LEVEL_NAMES)
        || is_among(coordinate.text("axis"), &["Z"])
        || is_among(coordinate.text("positive"), &["up", "down"])
        || pascals_in(coordinate.text("units")).is_some()
}

impl<'c> Axes<'c> {
    pub fn new(catalogue: &'c Catalogue, variable: &Variable) -> Axes<'c> {
        let dimensions = variable.dimensions();
        let coordinate = |at: usize| catalogue.coordinate(variable, &dimensions[at]);
        let says = |at: usize, attribute: &str, words: &[&str]| {
            coordinate(at).is_some_and(|coordinate| is_among(coordinate.text(attribute), words))
        };
        let dates = |dimension: &NcDimension| {
            catalogue.nearest(variable).find(|other| other.is_along(dimension) && holds_dates(other))
        };
        let clue = |at: usize| match &dimensions[at] {
            _ if coordinate(at).is_some_and(holds_dates) => Some(Clue::Units),
            _ if says(at, "axis", &["T"]) || says(at, "standard_name", &["time"]) => Some(Clue::Name),
            dimension if is_time_name(&dimension.name) => Some(Clue::Name),
            dimension => dates(dimension).map(|_| Clue::Dates),
        };
        // A forecast has a reference time of one step beside the time that passes.
        let clues = (0..dimensions.len()).rev().filter_map(|at| Some((at, clue(at)?)));
        let time = clues.max_by_key(|&(at, clue)| (dimensions[at].size > 1, clue));

        let location = Location::find(catalogue, variable, time.map(|(at, _)| at));
        let mut others = Vec::from_iter((0..dimensions.len()).filter(|&at| {
            time.is_none_or(|(time, _)| time != at)
                && location.as_ref().is_none_or(|place| !place.axes.contains(&Some(at)))
        }));
        let is_member = |&at: &usize| {
            is_among(&dimensions[at].name, &MEMBER_NAMES)
                || says(at, "standard_name", &["realization"])
                || says(at, "axis", &["E"])
        };
        let is_level =
            |&at: &usize| is_among(&dimensions[at].name, &LEVEL_NAMES) || coordinate(at).is_some_and(is_vertical);
        let (member, level) = (others.iter().copied().find(is_member), others.iter().copied().find(is_level));
        let time = time.or_else(|| {
            let is_map = |at: usize| coordinate(at).is_some_and(super::places::is_horizontal);
            let mut free = others.iter().copied().filter(|&at| ![member, level].contains(&Some(at)) && !is_map(at));
            let unlimited = free.clone().find(|&at| dimensions[at].is_unlimited).map(|at| (at, Clue::Unlimited));
            unlimited.or(free.next().map(|at| (at, Clue::Order)))
        });
        others.retain(|&at| Some(at) != member && time.is_none_or(|(time, _)| time != at));

        let scalars = || {
            let named = references(variable, "coordinates");
            let all = named.filter_map(|name| catalogue.around(variable).find(|other| other.name() == name));
            all.filter(|other| other.dimensions().is_empty())
        };
        let clock = match time {
            Some((at, Clue::Units)) => coordinate(at),
            Some((at, _)) => dates(&dimensions[at]).or(coordinate(at)).or_else(|| {
                let is_named = |other: &&Variable| other.is_numeric() && is_time_name(other.name());
                catalogue.around(variable).filter(|other| other.is_along(&dimensions[at])).find(is_named)
            }),
            // One step that was cut out of a series keeps its date as a scalar.
            None => scalars()
                .filter(|other| holds_dates(other))
                .min_by_key(|other| (other.text("standard_name") != "time", other.name() != "time")),
        };
        let scalar_level = scalars().find(|other| level.is_none() && other.is_numeric() && is_vertical(other));
        Axes { time, clock, location, member, level, scalar_level, others }
    }
}
