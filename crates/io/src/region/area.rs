//! The areas of cells and the middles of blocks.

use super::{Places, Window};
use hindcause_series::lattice::{convention, east_of, eastward};
use hindcause_series::{Grid, Position};
use std::ops::Range;

/// The area of a cell by its row and column, on a sphere of radius 1. A cell reaches halfway to its neighbours.
pub(super) fn areas(grid: &Grid) -> Box<dyn Fn(usize, usize) -> f64 + '_> {
    match grid {
        Grid::Rectilinear { lat, lon } => {
            let mut northward = Vec::from_iter(0..lat.len());
            northward.sort_by(|&a, &b| lat[a].total_cmp(&lat[b]));
            let sine = |lat: f64| lat.clamp(-90.0, 90.0).to_radians().sin();
            let heights = reaches(lat, &northward).into_iter().zip(lat);
            let heights = Vec::from_iter(heights.map(|([south, north], lat)| sine(lat + north) - sine(lat - south)));
            let widths = reaches(lon, &eastward(lon));
            Box::new(move |row, column| heights[row] * (widths[column][0] + widths[column][1]).to_radians())
        }
        Grid::Curvilinear { .. } => Box::new(|row, column| spanned(grid, row, column)),
    }
}

/// How many degrees each line's cells reach back and forward. Those at the ends reach equally far both ways.
fn reaches(lines: &[f64], order: &[usize]) -> Vec<[f64; 2]> {
    let halves = Vec::from_iter(order.windows(2).map(|pair| east_of(lines[pair[0]], lines[pair[1]]) / 2.0));
    let mut reaches = vec![[0.5; 2]; lines.len()];
    for (at, &line) in order.iter().enumerate().filter(|_| !halves.is_empty()) {
        reaches[line] = [halves[at.saturating_sub(1)], halves[at.min(halves.len() - 1)]];
    }
    reaches
}

/// The parallelogram that one step along the rows and one along the columns span.
fn spanned(grid: &Grid, row: usize, column: usize) -> f64 {
    let [height, width] = grid.shape();
    let at = |row: usize, column: usize| {
        (row < height && column < width)
            .then(|| grid.centre(row * width + column))
            .filter(|at| at.is_valid())
            .map(Position::vector)
    };
    let own = grid.centre(row * width + column).vector();
    let step = |before: Option<[f64; 3]>, after: Option<[f64; 3]>| {
        let steps = before.iter().chain(&after).count() as f64;
        (steps > 0.0).then(|| [0, 1, 2].map(|axis| (after.unwrap_or(own)[axis] - before.unwrap_or(own)[axis]) / steps))
    };
    let down = step(at(row.wrapping_sub(1), column), at(row + 1, column));
    let across = step(at(row, column.wrapping_sub(1)), at(row, column + 1));
    let square = |side: [f64; 3]| side.iter().map(|part| part * part).sum::<f64>();
    let area = match (down, across) {
        (Some(a), Some(b)) => {
            square([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]).sqrt()
        }
        _ => down.or(across).map_or(0.0, square),
    };
    // A cell without extent, as at a pole, still counts where it is the only one of its block.
    area.max(1e-20)
}

/// The grid of a window's blocks. Their middles do not depend on the data or the mask, so all files agree on them.
pub(super) fn block_grid(places: &Places, window: &Window) -> Option<Grid> {
    let [down, across] = &window.blocks;
    match places {
        Places::Stations(_) => None,
        Places::Grid(Grid::Rectilinear { lat, lon }) => {
            let wrap = convention(lon);
            let middle = |lines: &[f64], block: &[usize]| {
                let first = lines[block[0]];
                let beyond = block.iter().map(|&line| east_of(first, lines[line])).sum::<f64>() / block.len() as f64;
                if block.len() == 1 { first } else { tidy(wrap(first + beyond)) }
            };
            Some(Grid::Rectilinear {
                lat: down.iter().map(|block| middle(lat, &window.rows[block.clone()])).collect(),
                lon: across.iter().map(|block| middle(lon, &window.columns[block.clone()])).collect(),
            })
        }
        Places::Grid(Grid::Curvilinear { centres, .. }) => {
            let is_signed = centres.iter().any(|centre| centre.lon < 0.0);
            let middle = |rows: &Range<usize>, columns: &Range<usize>| {
                let (rows, columns) = (&window.rows[rows.clone()], &window.columns[columns.clone()]);
                let cells =
                    rows.iter().flat_map(|&row| columns.iter().map(move |&column| places.position(row, column)));
                match Vec::from_iter(cells.filter(|cell| cell.is_valid()))[..] {
                    [] => Position { lat: f64::NAN, lon: f64::NAN },
                    [only] => only,
                    ref all => centroid(all, is_signed),
                }
            };
            let centres = down.iter().flat_map(|rows| across.iter().map(|columns| middle(rows, columns))).collect();
            Some(Grid::Curvilinear { columns: across.len(), centres })
        }
    }
}

fn centroid(positions: &[Position], is_signed: bool) -> Position {
    let add = |sum: [f64; 3], one: [f64; 3]| [0, 1, 2].map(|axis| sum[axis] + one[axis]);
    let [x, y, z] = positions.iter().copied().map(Position::vector).fold([0.0; 3], add);
    let lon = tidy(y.atan2(x).to_degrees());
    Position {
        lat: tidy(z.atan2(x.hypot(y)).to_degrees()),
        lon: if is_signed || lon >= 0.0 { lon } else { lon + 360.0 },
    }
}

/// Without the rounding errors of a mean.
fn tidy(degrees: f64) -> f64 {
    (degrees * 1e6).round() / 1e6
}
