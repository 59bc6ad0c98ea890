//! Reads variables into one series: checks that they fit together and within the limits, and names their columns.

use super::catalogue::Catalogue;
use super::file::{MAX_PLACES, Variable, is_garbled};
use super::packing::Packing;
use super::places::identifiers;
use super::plan::{MAX_COLUMNS, Plan};
use super::steps::Steps;
use super::store::with_file;
use super::tiles::{self, Tally};
use super::{Arrangement, Levels, Selection, Trace};
use crate::region::{Averager, Blocks, Mask, Patch, Places, Region, Window, distinct};
use crate::table::{Missing, Table, hash};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Field, Geography, Position, Series, Span, Warning};
use std::collections::HashSet;
use std::path::Path;

const MAX_VALUES: usize = 250_000_000;
const MAX_STEPS: usize = 1 << 24;

/// Which steps to read.
#[derive(Clone, Copy)]
pub(super) enum Period {
    All,
    Within(Span),
    /// Just the first in the file, as a map whose flags are values.
    First,
}

/// The places of one or more variables, and the part of them that is read.
struct Cut<'a> {
    places: Places,
    window: Window,
    region: &'a Region,
}

/// See [`super::read_store`].
pub(super) fn read(
    catalogue: &Catalogue,
    variables: &[&Variable],
    selection: &Selection,
    region: &Region,
    period: Period,
    missing: Missing,
) -> Result<(Table<Series>, Trace)> {
    let plans =
        variables.iter().map(|variable| Plan::new(catalogue, variable, selection)).collect::<Result<Vec<_>>>()?;
    require_agreement(&plans, selection)?;
    let mut locations = plans.iter().filter_map(|plan| plan.axes.location.as_ref());
    region.check(locations.clone().next().is_some(), locations.any(|location| location.is_grid()))?;

    // Variables on one grid share its coordinates. One without a place is read as a lone station that no box cuts.
    let (everywhere, mut keys, mut cuts, mut cut_of) = (Region::default(), Vec::new(), Vec::new(), Vec::new());
    for location in plans.iter().map(|plan| plan.axes.location.as_ref()) {
        let key = location.map(|location| location.key());
        if !keys.contains(&key) {
            let (places, region) = match location {
                Some(location) => (location.read()?, region),
                None => (Places::Stations(vec![Position { lat: 0.0, lon: 0.0 }]), &everywhere),
            };
            cuts.push(Cut { window: Window::new(&places, region)?, places, region });
            keys.push(key);
        }
        cut_of.extend(keys.iter().position(|own| *own == key));
    }

    let members = plans[0].members.as_ref().map_or(vec![String::new()], |pick| distinct(pick.labels.clone()));
    let windows = Vec::from_iter(plans.iter().zip(&cut_of).map(|(plan, &cut)| (plan, &cuts[cut].window)));
    let (stored, mut warnings) = (plans[0].time().map_or(1, |(_, steps)| steps), Vec::new());
    require_size(&windows, if matches!(period, Period::All) { stored } else { 1 }, members.len())?;
    let steps = match period {
        Period::All => Steps::new(catalogue, &plans, None, &mut warnings)?,
        Period::Within(span) => Steps::new(catalogue, &plans, Some(span), &mut warnings)?,
        Period::First => Steps::undated(1),
    };
    require_size(&windows, steps.indices.len(), members.len())?;

    let mask = Mask::new(region, read_map)?;
    let blocks = cuts.iter().zip(&keys).map(|(Cut { places, window, region }, key)| {
        Blocks::new(places, window, region, if key.is_some() { &mask } else { &Mask::Everything }, |_, _| true)
    });
    let blocks = blocks.collect::<Result<Vec<_>>>()?;
    mask.require_some(blocks.iter().all(|blocks| blocks.width() > 0))?;
    let parts = Vec::from_iter(plans.iter().zip(cut_of).map(|(plan, cut)| (plan, &cuts[cut], &blocks[cut])));
    let (names, geography) = describe(catalogue, &parts, &mut warnings)?;
    let mut unplaced = names.iter().cloned();
    let in_memory = parts.iter().filter(|(plan, ..)| plan.variable.is_in_memory());
    let arrays: Vec<_> =
        in_memory.map(|(plan, cut, blocks)| Arrangement::new(plan, &cut.window, blocks, &mut unplaced)).collect();

    let rows = (!arrays.is_empty()).then(|| steps.indices.repeat(members.len()));

    let mut averager = Averager::new(members.len() * steps.indices.len(), names.len());
    let (mut left_out, mut tallies) = (Vec::new(), Vec::new());
    for (plan, cut, blocks) in parts {
        let along = plan.along(&steps.indices, &cut.window);
        let scan = |packing: &Packing, take: &mut dyn FnMut(Patch)| {
            tiles::scan(plan.variable, packing, (&along, plan.fallbacks.as_ref()), take)
        };
        // Flags among the values of a quantity say why it is missing. Flags alone are classes.
        let (mut packing, mut tally) = (Packing::of(plan.variable), Tally::default());
        if matches!(period, Period::First) || packing.may_be_classes() && !scan(&packing, &mut |_| ())?.has_values {
            packing = packing.keeping_flags();
        }
        left_out
            .extend(averager.add(blocks, plan.layers(), missing, |take| scan(&packing, take).map(|own| tally = own))?);
        tallies.push((plan.variable, tally));
    }
    tell_rejected(&tallies, &mut warnings)?;
    let mut data = stack(members, names, averager.finish(&mut warnings), &steps)?;
    if !geography.fields.is_empty() {
        data = data.with_geography(geography)?;
    }
    if left_out.iter().flatten().any(|&count| count > 0) || may_have_codes(&data, missing) {
        missing.blank_beside_means(&mut data, &left_out, &mut warnings);
    }
    let used: HashSet<&String> = variables.iter().map(|variable| &variable.path).collect();
    let unused = catalogue.data().into_iter().map(|variable| &variable.path).filter(|path| !used.contains(path));
    Ok((Table { sha256: hash(&data), data, unused: unused.cloned().collect(), warnings }, Trace { rows, arrays }))
}

/// Says how many numbers were no values. Fails if the valid range leaves nothing at all.
fn tell_rejected(tallies: &[(&Variable, Tally)], warnings: &mut Vec<Warning>) -> Result<()> {
    for (variable, Tally { has_values, unwritten, out_of_range, flags }) in tallies {
        let path = &variable.path;
        if *out_of_range > 0 {
            let outside = format!("{out_of_range} values of {path:?} lie outside its valid range");
            let fix = "correct or remove its valid_range, valid_min or valid_max, which may be in other units";
            Error::require(tallies.iter().any(|(_, own)| own.has_values), || format!("all {outside}; {fix}"))?;
            let message = if *has_values {
                format!("{outside}, and are taken as missing.")
            } else {
                format!("All {outside}; {fix}.")
            };
            warnings.push(Warning::new("outside-valid-range", message));
        }
        if *unwritten > 0 {
            let message = format!("{unwritten} values of {path:?} were never written, and are taken as missing.");
            warnings.push(Warning::new("unwritten-values", message));
        }
        if *flags > 0 {
            let message = format!("{flags} values of {path:?} are among its flag_values, and are taken as missing.");
            warnings.push(Warning::new("flag-values", message));
        }
    }
    Ok(())
}

/// Judges by the ends of each column, which is much quicker than looking at every value for a code.
fn may_have_codes(data: &Series, missing: Missing) -> bool {
    let [mut least, mut greatest] = [f64::INFINITY, f64::NEG_INFINITY].map(|end| vec![end; data.names().len()]);
    for step in 0..data.steps() {
        for ((least, greatest), &value) in least.iter_mut().zip(&mut greatest).zip(data.row(step)) {
            *least = if value < *least { value } else { *least };
            *greatest = if value > *greatest { value } else { *greatest };
        }
    }
    least.into_iter().zip(greatest).any(|(least, greatest)| missing.may_be_among([least, greatest]))
}

/// Fails unless the variables have the same steps and members, and each part of the selection applies to some.
fn require_agreement(plans: &[Plan], selection: &Selection) -> Result<()> {
    let clock = |plan: &Plan| plan.axes.clock.map(|clock| clock.path.clone());
    let members = |plan: &Plan| plan.members.as_ref().map(|pick| (pick.indices.clone(), pick.labels.clone()));
    for plan in plans {
        let pair = || format!("{:?} and {:?}", plans[0].variable.path, plan.variable.path);
        Error::require(plan.time() == plans[0].time() && clock(plan) == clock(&plans[0]), || {
            format!("{} do not have the same time dimension; choose with --var", pair())
        })?;
        Error::require(members(plan) == members(&plans[0]), || {
            format!("{} do not have the same ensemble members", pair())
        })?;
    }
    let lacking = |option: &str, what: &str| {
        let dimensions = Vec::from_iter(plans[0].variable.dimensions().iter().map(|dimension| &dimension.name));
        format!(
            "{option} needs {what}, but {:?} has {}",
            plans[0].variable.path,
            hindcause_series::list_names(&dimensions)
        )
    };
    for entry in selection.levels.iter().filter(|_| plans.iter().all(|plan| plan.level.is_none())) {
        Error::require(Plan::any_has_level(plans, entry)?, || match plans.iter().find_map(Levels::of) {
            Some(levels) => format!("there is no level {entry:?}; the file has only {levels}"),
            None => lacking("--level", "a vertical dimension"),
        })?;
    }
    Error::require(selection.members.is_empty() || plans[0].members.is_some(), || {
        lacking("--member", "a dimension of ensemble members")
    })?;
    selection.by_dimension()?.into_iter().try_for_each(|(name, _)| {
        Error::require(plans.iter().any(|plan| plan.can_pick(name)), || {
            lacking("--select", &format!("a dimension {name:?} besides those of time and place"))
        })
    })
}

fn require_size(windows: &[(&Plan, &Window)], steps: usize, members: usize) -> Result<()> {
    let count =
        |of: fn(&Window) -> usize| windows.iter().map(move |(plan, window)| plan.layers().saturating_mul(of(window)));
    let columns = count(Window::blocks).fold(0, usize::saturating_add);
    let stored = windows[0].0.time().map_or(1, |(_, steps)| steps);
    let sizes = [
        (stored, MAX_STEPS, "steps", "split the file along time"),
        (count(Window::cells).max().unwrap_or(0), MAX_PLACES, "cells a step", "take less with --lat and --lon"),
        (columns, MAX_COLUMNS, "columns", "take less with --lat, --lon or --coarsen"),
        (
            columns.saturating_mul(steps).saturating_mul(members),
            MAX_VALUES,
            "values",
            "take less with --lat, --lon, --coarsen or a time range",
        ),
    ];
    sizes.into_iter().try_for_each(|(size, limit, what, fix)| {
        Error::require(size <= limit, || format!("the selection has {size} {what}, and the limit is {limit}; {fix}"))
    })
}

/// The names and the sites of all columns.
fn describe(
    catalogue: &Catalogue,
    parts: &[(&Plan, &Cut, &Blocks)],
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<String>, Geography)> {
    let (mut names, mut geography, mut unplaced) = (Vec::new(), Geography::default(), Vec::new());
    let fields: usize =
        parts.iter().filter(|(plan, ..)| plan.axes.location.is_some()).map(|(plan, ..)| plan.layers()).sum();
    for (plan, Cut { places, window, .. }, blocks) in parts {
        let layers = plan.layer_names(parts.len() == 1);
        let Some(location) = &plan.axes.location else {
            geography.sites.extend(layers.iter().map(|_| None));
            names.extend(layers);
            continue;
        };
        if let Some(rival) = location.rival {
            let [lat, lon] = location.key();
            let message = format!(
                "{:?} does not say which coordinates are its own. It is placed by {lat:?} and {lon:?}, and not by {rival:?}; if that is wrong, drop those two.",
                plan.variable.path
            );
            warnings.push(Warning::new("several-coordinates", message));
        }
        let mut ids = None;
        if let (Places::Stations(stations), [_, Some(axis)]) = (places, location.axes) {
            ids = identifiers(catalogue, plan.variable, axis)?;
            let garbled = ids.iter_mut().flatten().filter(|id| is_garbled(id)).map(String::clear).count();
            let message =
                format!("The names of {garbled} stations are not UTF-8, so they are named by their positions.");
            warnings.extend((garbled > 0).then(|| Warning::new("names-not-utf8", message)));
            let lost = (0..stations.len()).filter(|&station| !stations[station].is_valid());
            unplaced = lost
                .map(|station| ids.as_ref().map_or_else(|| station.to_string(), |ids| ids[station].clone()))
                .collect();
        }
        for layer in layers {
            for (site, source) in blocks.sites(geography.fields.len(), places, window) {
                let id = ids.as_ref().zip(source).map(|(ids, station)| &ids[station]).filter(|id| !id.is_empty());
                let place = id.cloned().unwrap_or_else(|| site.position.name());
                names.push(match fields {
                    _ if location.axes == [None; 2] => layer.clone(),
                    1 => place,
                    _ => format!("{layer}_{place}"),
                });
                geography.sites.push(Some(site));
            }
            geography.fields.push(Field {
                name: layer,
                units: plan.variable.text("units").into(),
                grid: blocks.grid.clone(),
            });
        }
    }
    warnings.extend(Warning::set_aside("no-coordinates", "stations without coordinates", &unplaced));
    Ok((distinct(names), geography))
}

/// Splits the rows among the members.
fn stack(members: Vec<String>, names: Vec<String>, mut values: Vec<f64>, steps: &Steps) -> Result<Series> {
    let (each, mut parts) = (values.len() / members.len(), Vec::new());
    for (number, label) in members.into_iter().enumerate().rev() {
        let own = if number == 0 { std::mem::take(&mut values) } else { values.split_off(number * each) };
        values.shrink_to_fit();
        parts.push((label, steps.mark(Series::new(names.clone(), own)?)?));
    }
    parts.reverse();
    Series::stack(parts)
}

/// The first step of a variable at each of its places; by default, of the one that looks like a mask.
pub(crate) fn read_map(path: &Path, name: Option<&str>) -> Result<Vec<(Position, f64)>> {
    with_file(path, |catalogue| {
        let variable = name.map_or_else(|| catalogue.mask(), |name| catalogue.named(name))?;
        let (selection, region) = Default::default();
        let map = read(catalogue, &[variable], &selection, &region, Period::First, Missing::None)?.0.data;
        let geography =
            map.geography().ok_or_else(|| Error::Input("the mask has no latitudes and longitudes".into()))?;
        Ok(geography.sites.iter().flatten().map(|site| site.position).zip(map.row(0).iter().copied()).collect())
    })
}
