//! Which variables are next to each other, and which of them lies downwind.

use super::nearest::Nearest;
use hindcause_series::{Geography, Grid, Position, Site, Wind};
use std::collections::HashMap;
use std::f64::consts::FRAC_1_SQRT_2;

/// Below this share of the mean speed, the direction of a mean flow says nothing.
const CALM: f64 = 0.05;
/// In km. Anything nearer is at the same place, and has no bearing.
const SAME_PLACE: f64 = 1e-3;

/// One of the eight cells around a cell, or of the eight stations nearest to a station.
#[derive(Clone, Copy)]
pub(crate) struct Neighbour {
    /// `None` on land and beyond the edge of the grid.
    pub variable: Option<usize>,
    pub position: Position,
    /// It shares a side, and not just a corner; or it is one of the four nearest stations.
    pub is_close: bool,
}

/// A position, and the neighbours in its own field.
type Surroundings = (Position, Vec<Neighbour>);

/// For each variable that is used and has a place.
pub(crate) struct Neighbours(pub Vec<Option<Surroundings>>);

impl Neighbours {
    /// Variables that are not `used` count as land.
    pub fn new(geography: &Geography, used: impl Fn(usize) -> bool) -> Neighbours {
        let mut fields = vec![Vec::new(); geography.fields.len()];
        for (variable, site) in geography.sites.iter().enumerate().filter(|&(variable, _)| used(variable)) {
            site.inspect(|site| fields[site.field].push((variable, *site)));
        }
        let mut all = vec![None; geography.sites.len()];
        for (field, sites) in geography.fields.iter().zip(&fields) {
            let around = field.grid.as_ref().map_or_else(|| of_stations(sites), |grid| of_cells(grid, sites));
            for ((variable, site), mut around) in sites.iter().zip(around) {
                around.retain(|neighbour| {
                    site.position.distance(neighbour.position) > SAME_PLACE && neighbour.position.lat.is_finite()
                });
                all[*variable] = Some((site.position, around));
            }
        }
        Neighbours(all)
    }

    /// For each variable, the neighbour whose bearing is nearest to that of the flow, and within 45° of it. There is none
    /// where it is calm, or where the flow runs onto land or out of the grid.
    pub fn downwind(&self, wind: &Wind) -> Vec<Option<usize>> {
        let speeds = Vec::from_iter(
            self.0.iter().zip(&wind.0).filter_map(|(own, flow)| own.as_ref().and(*flow)).map(|[u, v]| u.hypot(v)),
        );
        let calm = CALM * speeds.iter().sum::<f64>() / speeds.len() as f64;
        let downwind = |(own, flow): (&Option<Surroundings>, &Option<[f64; 2]>)| {
            let ((position, around), [u, v]) = (own.as_ref()?, flow.filter(|[u, v]| u.hypot(*v) > calm)?);
            let agreement = |neighbour: &Neighbour| {
                let (east, north) = position.heading(neighbour.position);
                ((u * east + v * north) / (u.hypot(v) * east.hypot(north)), neighbour.variable)
            };
            let (cosine, variable) = around.iter().map(agreement).max_by(|a, b| a.0.total_cmp(&b.0))?;
            variable.filter(|_| cosine >= FRAC_1_SQRT_2)
        };
        self.0.iter().zip(&wind.0).map(downwind).collect()
    }
}

fn of_stations(sites: &[(usize, Site)]) -> Vec<Vec<Neighbour>> {
    let nearest = Nearest::new(sites.iter().map(|(_, site)| site.position).zip(0..));
    let around = |(own, site): &(usize, Site)| {
        let others = nearest.to(site.position, 9).into_iter().map(|(_, at)| sites[at]).filter(|other| other.0 != *own);
        let neighbour = |(rank, (variable, site)): (usize, (usize, Site))| Neighbour {
            variable: Some(variable),
            position: site.position,
            is_close: rank < 4,
        };
        others.take(8).enumerate().map(neighbour).collect()
    };
    sites.iter().map(around).collect()
}

fn of_cells(grid: &Grid, sites: &[(usize, Site)]) -> Vec<Vec<Neighbour>> {
    let variables =
        HashMap::<usize, usize>::from_iter(sites.iter().filter_map(|(variable, site)| Some((site.cell?, *variable))));
    let [rows, columns] = grid.shape().map(|length| length as isize);
    let inside = |row: isize, column: isize| [row.clamp(0, rows - 1), column.clamp(0, columns - 1)];
    let centre = |[row, column]: [isize; 2]| grid.centre((row * columns + column) as usize);
    let from_last = |column| centre([rows / 2, columns - 1]).distance(centre([rows / 2, column]));
    let circles_the_earth = columns > 2 && from_last(0) < 1.5 * from_last(columns - 2);
    let neighbour = |row: isize, column: isize, is_close: bool| {
        let column = if circles_the_earth { column.rem_euclid(columns) } else { column };
        // Beyond its edge, the grid is taken to go on as it ends.
        let edge = inside(row, column);
        let [last, before] = [edge, inside(2 * edge[0] - row, 2 * edge[1] - column)].map(centre);
        let position = Position { lat: 2.0 * last.lat - before.lat, lon: 2.0 * last.lon - before.lon };
        if edge == [row, column] {
            Some(Neighbour {
                variable: variables.get(&((row * columns + column) as usize)).copied(),
                position,
                is_close,
            })
        } else {
            let can_go_on = (rows > 1 || edge[0] == row) && (columns > 1 || edge[1] == column);
            can_go_on.then_some(Neighbour { variable: None, position, is_close })
        }
    };
    let around = |cell: usize| {
        let (row, column) = (cell as isize / columns, cell as isize % columns);
        let steps = (0..9).filter(|&at| at != 4).map(|at| (at / 3 - 1, at % 3 - 1));
        steps.filter_map(|(north, east)| neighbour(row + north, column + east, north * east == 0)).collect()
    };
    sites.iter().map(|(_, site)| site.cell.map_or(Vec::new(), around)).collect()
}
