//! Which variables lie near which, in time that grows about linearly with their number.

use crate::grid::EARTH_RADIUS;
use crate::{Geography, Position, Site};
use hindcause_engine::base::{Error, Result};
use std::collections::HashMap;

/// The default radius is this many times the diagonal of a large cell, so that it holds the eight cells around each.
const DIAGONALS: f64 = 1.1;
/// Towards the poles a radius holds ever more cells, which say ever less that is new. So by default only the nearest
/// few of each field count, in each of these directions.
const DIRECTIONS: usize = 8;
const NEAREST: usize = 3;
/// The most neighbours of all variables together.
const MAX_NEIGHBOURS: usize = 16_000_000;
/// In km, since rounding separates longitudes 180 and -180.
const GRACE: f64 = 1e-6;

/// How far apart the two ends of an edge may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    /// The distance in kilometres.
    pub km: f64,
    /// Whether the user gave it. Otherwise it follows from the grid.
    pub is_given: bool,
}

impl Reach {
    /// Nothing if edges may have any length.
    pub(super) fn new(given: Option<f64>, geography: Option<&Geography>) -> Result<Option<Reach>> {
        let Some(km) = given else {
            return Ok(geography.and_then(cell_diagonal).map(|km| Reach { km: DIAGONALS * km, is_given: false }));
        };
        Error::require(km >= 0.0, || format!("the maximum distance must not be negative, and is {km}"))?;
        Error::require(km.is_infinite() || geography.is_some(), || {
            "a maximum distance needs coordinates; give a table of them, or name the columns like \"lat-7.5_lon180\""
                .into()
        })?;
        Ok(km.is_finite().then_some(Reach { km, is_given: true }))
    }

    /// For each variable, in rising order: itself and those within reach. One that has no place is near to all.
    pub(super) fn neighbours(self, sites: &[Option<Site>]) -> Result<Vec<Vec<usize>>> {
        let unplaced = Vec::from_iter((0..sites.len()).filter(|&variable| sites[variable].is_none()));
        let (cubes, mut all, mut total) = (Cubes::new(sites, self.km), Vec::new(), 0);
        for (variable, site) in sites.iter().enumerate() {
            let mut near = match site {
                None => Vec::from_iter(0..sites.len()),
                Some(site) => [self.around(*site, &cubes), unplaced.clone(), vec![variable]].concat(),
            };
            near.sort_unstable();
            near.dedup();
            total += near.len();
            Error::require(total <= MAX_NEIGHBOURS, || self.too_many())?;
            all.push(near);
        }
        let is_mutual = |variable: usize, other: usize| all[other].binary_search(&variable).is_ok();
        let mutual = |(variable, near): (usize, &Vec<usize>)| {
            near.iter().copied().filter(|&other| is_mutual(variable, other)).collect()
        };
        Ok(all.iter().enumerate().map(mutual).collect())
    }

    /// Why neighbourhoods are refused.
    pub fn too_many(self) -> String {
        format!(
            "too many pairs of variables lie within {:.0} km; shorten the maximum distance, or coarsen the data",
            self.km
        )
    }

    fn around(self, site: Site, cubes: &Cubes) -> Vec<usize> {
        let measured = cubes.around(site.position).map(|(other, at)| (site.position.distance(at.position), other, at));
        let within = measured.filter(|&(km, ..)| km <= self.km + GRACE);
        if self.is_given {
            return within.map(|(_, other, _)| other).collect();
        }
        let direction = |to: Position| {
            let (east, north) = site.position.heading(to);
            (east.atan2(north) / std::f64::consts::TAU * DIRECTIONS as f64).round().rem_euclid(DIRECTIONS as f64)
                as usize
        };
        let mut ranked = Vec::from_iter(within.map(|(km, other, at)| ((at.field, direction(at.position)), km, other)));
        // The site itself takes up no place in any direction.
        let same = ranked.iter().position(|&((field, _), km, _)| field == site.field && km <= GRACE);
        let same = same.map(|at| ranked.remove(at).2);
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
        ranked
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|group| group.iter().take(NEAREST).map(|near| near.2))
            .chain(same)
            .collect()
    }
}

/// The diagonal that all but a twentieth of the used cells stay within, in the coarsest grid. A curvilinear grid may
/// have a few huge cells.
fn cell_diagonal(geography: &Geography) -> Option<f64> {
    let mut diagonals = vec![Vec::new(); geography.fields.len()];
    for site in geography.sites.iter().flatten() {
        if let Some((grid, cell)) = geography.fields[site.field].grid.as_ref().zip(site.cell) {
            let [rows, columns] = grid.shape();
            let next = |at: usize, length: usize| if at + 1 < length { at + 1 } else { at.saturating_sub(1) };
            let corner = grid.centre(next(cell / columns, rows) * columns + next(cell % columns, columns));
            diagonals[site.field].extend(Some(site.position.distance(corner)).filter(|&km| km > 0.0));
        }
    }
    let large = |mut diagonals: Vec<f64>| {
        diagonals.sort_by(f64::total_cmp);
        diagonals.get(diagonals.len() * 19 / 20).copied()
    };
    diagonals.into_iter().filter_map(large).reduce(f64::max)
}

/// Sites sorted into cubes of space, so that those within a radius are in adjoining cubes.
struct Cubes {
    side: f64,
    sites: HashMap<[i64; 3], Vec<(usize, Site)>>,
}

impl Cubes {
    fn new(sites: &[Option<Site>], km: f64) -> Cubes {
        let mut cubes = Cubes { side: (km + GRACE) / EARTH_RADIUS, sites: HashMap::new() };
        for (variable, site) in sites.iter().enumerate().filter_map(|(variable, site)| Some((variable, (*site)?))) {
            cubes.sites.entry(cubes.of(site.position)).or_default().push((variable, site));
        }
        cubes
    }

    fn of(&self, position: Position) -> [i64; 3] {
        position.vector().map(|coordinate| (coordinate / self.side).floor() as i64)
    }

    fn around(&self, position: Position) -> impl Iterator<Item = (usize, Site)> {
        let [x, y, z] = self.of(position);
        let adjoining = (0..27).map(move |at| [x + at % 3 - 1, y + at / 3 % 3 - 1, z + at / 9 - 1]);
        adjoining.filter_map(|cube| self.sites.get(&cube)).flatten().copied()
    }
}
