//! A value at each place, as a coloured cell or dot.

use super::Map;
use super::view::{Projection, View, eastward};
use crate::svg::colour::{Diverging, GREY};
use crate::svg::{Point, Sheet, distance, dot, path, through};
use hindcause_series::{Grid, Position};
use std::collections::BTreeMap;

/// The most fields that one figure shows.
pub const MAX_FIELDS: usize = 6;
/// In km. Points of a grid that lie farther apart are samples, and do not stand for all that is between them.
const FARTHEST_NEIGHBOUR: f64 = 5000.0;

impl Map<'_> {
    /// A panel for each of these fields. There is a value for each variable, and NaN is left blank.
    pub fn shade(&self, sheet: &mut Sheet, fields: &[usize], (values, scale): (&[f64], Diverging), heading: &str) {
        for &field in fields.iter().take(MAX_FIELDS) {
            let is_named = !self.fields[field].name.is_empty();
            sheet.panel(&if is_named { format!("{heading}: {}", self.field_name(field)) } else { heading.into() });
            let colour = |variable: usize| (!values[variable].is_nan()).then(|| scale.colour(values[variable]));
            let (cells, dots) = self.coloured(field, colour);
            self.panel(sheet, &cells, &(dots + &self.station_names(&[field], &mut self.placer())));
        }
        self.note_further_fields(sheet, fields.len());
    }

    /// Says so if there are more fields than a figure shows.
    pub fn note_further_fields(&self, sheet: &mut Sheet, fields: usize) {
        if fields > MAX_FIELDS {
            sheet.note(&format!("These are the first {MAX_FIELDS} of {fields} fields."));
        }
    }

    /// The cells of those variables of a field that have a colour, and dots for the ones that have no known size.
    pub fn coloured(&self, field: usize, colour: impl Fn(usize) -> Option<&'static str>) -> (String, String) {
        let (mut classes, mut dots) = (BTreeMap::<_, Vec<_>>::new(), String::new());
        let grid = self.fields[field].grid.as_ref();
        for (variable, site) in self.sites_of(&[field]) {
            let Some(colour) = colour(variable) else { continue };
            match grid.zip(site.cell).and_then(|(grid, cell)| corners(&self.view, grid, cell)) {
                Some(corners) => join(classes.entry(colour).or_default(), corners),
                None => dots += &dot(self.view.locate(site.position), self.dot_radius(), colour, GREY),
            }
        }
        // The outline closes the hairlines between cells.
        let class = |(colour, cells): (&str, Vec<[Point; 4]>)| {
            let data: String =
                cells.iter().flat_map(|&cell| self.view.copies(cell)).map(|cell| through(cell) + "z").collect();
            path(&data, &format!("fill=\"{colour}\" stroke=\"{colour}\" stroke-width=\"0.6\""))
        };
        (classes.into_iter().map(class).collect(), dots)
    }

    /// The units of a field; empty if they are unknown.
    pub fn field_units(&self, field: usize) -> &str {
        &self.fields[field].units
    }

    pub(super) fn dot_radius(&self) -> f64 {
        (0.45 * self.view.spacing).clamp(2.5, 7.0)
    }
}

/// Adds a cell, or lengthens the last if it goes on in the same level strip. That keeps fine grids small.
fn join(cells: &mut Vec<[Point; 4]>, cell: [Point; 4]) {
    let meets = |last: &[Point; 4]| distance(last[1], cell[0]) + distance(last[2], cell[3]) < 0.01;
    match cells.last_mut().filter(|last| meets(last) && last[0][1] == cell[1][1] && last[3][1] == cell[2][1]) {
        Some(last) => [last[1], last[2]] = [cell[1], cell[2]],
        None => cells.push(cell),
    }
}

/// A cell reaches halfway to its neighbours. One that has none along its row or its column has no known size.
fn corners(view: &View, grid: &Grid, cell: usize) -> Option<[Point; 4]> {
    let ([rows, columns], own) = (grid.shape(), view.degrees(grid.centre(cell)));
    // Degrees are no guide to the shape of a curvilinear cell near a pole.
    let in_pixels = view.projection != Projection::Flat && matches!(grid, Grid::Curvilinear { .. });
    let place = |position: Position| {
        let degrees = [own[0] + eastward(own[0], position.lon), position.lat];
        if in_pixels { view.project(degrees) } else { degrees }
    };
    let centre = place(grid.centre(cell));
    let is_near = |other: &Position| other.is_valid() && other.distance(grid.centre(cell)) <= FARTHEST_NEIGHBOUR;
    let halfway = |at: usize, length: usize, stride: usize| {
        let half = |neighbour: Option<usize>| {
            let there = place(neighbour.map(|cell| grid.centre(cell)).filter(is_near)?);
            Some([0, 1].map(|axis| (there[axis] - centre[axis]) / 2.0))
        };
        let (back, on) = (half((at > 0).then(|| cell - stride)), half((at + 1 < length).then(|| cell + stride)));
        let opposite = |step: Point| step.map(|length| -length);
        Some([back.or(on.map(opposite))?, on.or(back.map(opposite))?])
    };
    let (across, along) = (halfway(cell / columns, rows, columns)?, halfway(cell % columns, columns, 1)?);
    Some([(0, 0), (0, 1), (1, 1), (1, 0)].map(|(row, column)| {
        let [x, y] = [0, 1].map(|axis| centre[axis] + across[row][axis] + along[column][axis]);
        if in_pixels { [x, y] } else { view.project([x, y.clamp(-90.0, 90.0)]) }
    }))
}
