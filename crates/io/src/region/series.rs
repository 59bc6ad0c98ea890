//! Applies a region to a series that is in memory.

use super::{Averager, Blocks, Mask, Patch, Places, Region, Window, distinct};
use crate::table::Missing;
use hindcause_engine::base::Result;
use hindcause_series::{Field, Geography, Position, Series, Site, Warning};

/// One field of a series, and what becomes of it.
struct Part<'a> {
    field: &'a Field,
    places: Places,
    /// The variable at each of the places.
    variables: Vec<Option<usize>>,
    window: Window,
    blocks: Blocks,
}

impl<'a> Part<'a> {
    fn new(field: &'a Field, sites: &[(usize, Site)], region: &Region, mask: &Mask) -> Result<Part<'a>> {
        let stations = || Places::Stations(sites.iter().map(|(_, site)| site.position).collect());
        let places = field.grid.clone().map_or_else(stations, Places::Grid);
        let [height, width] = places.shape();
        let mut variables = vec![None; height * width];
        for (station, &(variable, site)) in sites.iter().enumerate() {
            variables[site.cell.unwrap_or(station)] = Some(variable);
        }
        let window = Window::new(&places, region)?;
        let blocks =
            Blocks::new(&places, &window, region, mask, |row, column| variables[row * width + column].is_some())?;
        Ok(Part { field, places, variables, window, blocks })
    }

    /// Each variable in the window, with its cell there.
    fn inside(&self) -> Vec<(usize, usize)> {
        let (Window { rows, columns, .. }, width) = (&self.window, self.places.shape()[1]);
        let variables =
            rows.iter().flat_map(|row| columns.iter().map(move |column| self.variables[row * width + column]));
        variables.enumerate().filter_map(|(cell, variable)| Some((variable?, cell))).collect()
    }
}

pub(super) fn apply(region: &Region, series: &Series, warnings: &mut Vec<Warning>) -> Result<Series> {
    let nowhere = Geography::default();
    let Geography { fields, sites } = series.geography().unwrap_or(&nowhere);
    region.check(sites.iter().any(Option::is_some), fields.iter().any(|field| field.grid.is_some()))?;
    let positions = Vec::from_iter(sites.iter().flatten().map(|site| site.position));
    if !positions.iter().any(|&position| region.has(position)) {
        return Err(Places::Stations(positions).missed());
    }
    let mask = Mask::new(region, crate::netcdf::read_map)?;
    let (mut by_field, mut unplaced) = (vec![Vec::new(); fields.len()], Vec::new());
    for (variable, site) in sites.iter().enumerate() {
        match *site {
            Some(site) => by_field[site.field].push((variable, site)),
            None => unplaced.push(variable),
        }
    }
    // Whole fields may drop out: `paris_lat49_lon2` and `rome_lat42_lon12` are two.
    let met = fields.iter().zip(&by_field).filter(|(_, sites)| sites.iter().any(|(_, site)| region.has(site.position)));
    let mut parts = met.map(|(field, sites)| Part::new(field, sites, region, &mask)).collect::<Result<Vec<_>>>()?;
    parts.retain(|part| part.blocks.width() > 0);
    mask.require_some(!parts.is_empty())?;

    let width = parts.iter().map(|part| part.blocks.width()).sum::<usize>() + unplaced.len();
    let (mut averager, mut names, mut geography) =
        (Averager::new(series.steps(), width), Vec::new(), Geography::default());
    for (number, part) in parts.iter().enumerate() {
        let inside = part.inside();
        averager.add(&part.blocks, 1, Missing::None, |take| {
            for step in 0..series.steps() {
                take(Patch { values: series.row(step), steps: &[(0, step)], rows: &[(0, 0)], columns: &inside });
            }
            Ok(())
        })?;
        // Blocks are named as their cells were.
        let unnamed = if parts.len() > 1 { part.field.name.as_str() } else { "" };
        let prefix = Position::from_name(&series.names()[inside[0].0]).map_or(unnamed, |(prefix, _)| prefix);
        for (site, source) in part.blocks.sites(number, &part.places, &part.window) {
            names.push(match source.and_then(|place| part.variables[place]) {
                Some(variable) => series.names()[variable].clone(),
                None if prefix.is_empty() => site.position.name(),
                None => format!("{prefix}_{}", site.position.name()),
            });
            geography.sites.push(Some(site));
        }
        let Field { name, units, .. } = part.field;
        geography.fields.push(Field { name: name.clone(), units: units.clone(), grid: part.blocks.grid.clone() });
    }
    for variable in unplaced {
        averager.add_column(series.column(variable));
        names.push(series.names()[variable].clone());
        geography.sites.push(None);
    }
    let values = averager.finish(warnings);
    series.alongside(distinct(names), |step, column| values[step * width + column]).with_geography(geography)
}
