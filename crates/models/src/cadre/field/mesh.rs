//! The fitted cells of all grids, each with its neighbours and its size on the Earth.

use hindcause_series::{Constraints, Geography, Grid, Position, Site};
use std::collections::HashMap;

/// The four sides of a cell, as steps in rows and columns: back and on along its row, and then along its column.
const SIDES: [[isize; 2]; 4] = [[0, -1], [0, 1], [-1, 0], [1, 0]];
/// The adjoining cells that come earlier in a grid.
const EARLIER: [[isize; 2]; 4] = [[0, -1], [-1, -1], [-1, 0], [-1, 1]];

pub(super) struct Cell {
    pub variable: usize,
    pub site: Site,
    /// The cell on each side, as a position in [`Mesh::cells`]. There is none on land or beyond the grid.
    pub sides: [Option<usize>; 4],
    /// The variable on each side, if the knowledge lets it act on this one a step later.
    pub causes: [Option<usize>; 4],
    /// The adjoining cells that come earlier in the grid.
    pub earlier: Vec<usize>,
    /// The km east and north that one step along its row covers, and one along its column.
    pub axes: [[f64; 2]; 2],
}

impl Cell {
    /// In km².
    pub fn area(&self) -> f64 {
        let [a, b] = self.axes;
        (a[0] * b[1] - a[1] * b[0]).abs()
    }
}

pub(in crate::cadre) struct Mesh {
    /// By field, and then in the order of its grid.
    pub(super) cells: Vec<Cell>,
    /// For each variable.
    pub(super) sites: Vec<Option<Site>>,
}

impl Mesh {
    pub(super) fn new(geography: &Geography, constraints: &Constraints) -> Mesh {
        let sites = geography.sites.clone();
        let on_grid = |(variable, site): (usize, &Option<Site>)| {
            let site = (*site)?;
            Some((variable, site, geography.fields[site.field].grid.as_ref()?, site.cell?))
        };
        let mut placed = Vec::from_iter(sites.iter().enumerate().filter_map(on_grid));
        placed.sort_by_key(|&(_, site, _, cell)| (site.field, cell));
        let numbers = HashMap::<_, usize>::from_iter(placed.iter().map(|own| (own.1.field, own.3)).zip(0..));
        let cell = |&(variable, site, grid, cell): &(usize, Site, &Grid, usize)| {
            let fitted = |step| numbers.get(&(site.field, adjoining(grid, cell, step)?)).copied();
            let sides = SIDES.map(fitted);
            let cause = |side: Option<usize>| Some(placed[side?].0).filter(|&own| constraints.allows(own, variable, 1));
            Cell {
                variable,
                site,
                sides,
                causes: sides.map(cause),
                earlier: EARLIER.into_iter().filter_map(fitted).collect(),
                axes: [0, 2].map(|back| axis(grid, cell, [SIDES[back], SIDES[back + 1]])),
            }
        };
        Mesh { cells: placed.iter().map(cell).collect(), sites }
    }

    /// The cells of each field that has a grid.
    pub(super) fn fields(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.site.field == b.site.field)
    }
}

/// The cell so many rows and columns away. A row that goes round the globe has no end.
fn adjoining(grid: &Grid, cell: usize, [up, across]: [isize; 2]) -> Option<usize> {
    let [rows, columns] = grid.shape();
    let first = (cell / columns).checked_add_signed(up).filter(|&row| row < rows)? * columns;
    let km_from_first = |column: usize| grid.centre(first).distance(grid.centre(first + column));
    let is_ring = || columns > 3 && km_from_first(columns - 1) < 1.5 * km_from_first(1);
    let column = (cell % columns) as isize + across;
    let wrapped = column.rem_euclid(columns as isize);
    (wrapped == column || is_ring()).then_some(first + wrapped as usize)
}

/// The mean of the steps from the cell behind and to the cell ahead, in km east and north.
fn axis(grid: &Grid, cell: usize, [back, on]: [[isize; 2]; 2]) -> [f64; 2] {
    let step = |(side, sign): ([isize; 2], f64)| {
        let there = Some(grid.centre(adjoining(grid, cell, side)?)).filter(|there| there.is_valid())?;
        Some(displacement(grid.centre(cell), there).map(|km| sign * km))
    };
    let steps = Vec::from_iter([(back, -1.0), (on, 1.0)].into_iter().filter_map(step));
    [0, 1].map(|part| steps.iter().map(|step| step[part] / steps.len() as f64).sum())
}

/// In km east and north. The heading is the mean of those at both ends of the way, so that a step along a circle of
/// latitude leads due east.
fn displacement(from: Position, to: Position) -> [f64; 2] {
    let (out, back) = (from.heading(to), to.heading(from));
    let [east, north] = [out.0 - back.0, out.1 - back.1];
    [east, north].map(|part| part * from.distance(to) / east.hypot(north).max(f64::MIN_POSITIVE))
}
