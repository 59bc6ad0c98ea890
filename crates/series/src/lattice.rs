//! Finds the order of longitudes, and the grid that a set of positions lies on.

use crate::{Grid, Position};

/// Coordinates that differ by no more degrees than this are the same. Single precision resolves 3e-5 at 360.
pub const SAME_DEGREE: f64 = 5e-5;
/// Positions that fill less of a grid than this are stations. Land alone fills about 0.3 of a global one.
const LEAST_FILLED: f64 = 0.1;

/// Degrees eastward from one longitude to another, below 360. The same meridian gives about 0, never about 360.
pub fn east_of(from: f64, to: f64) -> f64 {
    (to - from + SAME_DEGREE).rem_euclid(360.0) - SAME_DEGREE
}

/// The indices of the longitudes from west to east, starting after the stretch of the globe that they leave out, or
/// else at the lowest. A meridian that is given again is left out.
pub fn eastward(lon: &[f64]) -> Vec<usize> {
    let lowest = lon.iter().copied().fold(f64::INFINITY, f64::min);
    let east = |index: usize| east_of(lowest, lon[index]);
    let mut order = Vec::from_iter(0..lon.len());
    order.sort_by(|&a, &b| east(a).total_cmp(&east(b)));
    order.dedup_by(|later, kept| {
        let same = east(*later) - east(*kept) <= SAME_DEGREE;
        *kept = if same { *later.min(kept) } else { *kept };
        same
    });
    let gap = |at: usize| east(order[at]) - east(order[at - 1]);
    let widest = (1..order.len()).max_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    if let Some(start) = widest.filter(|&at| gap(at) > 1.5 * (360.0 - east(order[order.len() - 1]))) {
        order.rotate_left(start);
    }
    order
}

/// The longitude at which some places start, as in [`eastward`], and the degrees from there east to the last.
pub fn extent(places: impl Iterator<Item = Position>) -> [f64; 2] {
    let lon = Vec::from_iter(places.map(|place| place.lon));
    let order = eastward(&lon);
    order.first().zip(order.last()).map_or([0.0; 2], |(&west, &east)| [lon[west], east_of(lon[west], lon[east])])
}

/// Turns a longitude that was reached by going east from one of these back into their convention.
pub fn convention(lon: &[f64]) -> impl Fn(f64) -> f64 + use<> {
    let signed = lon.iter().any(|&lon| lon < 0.0) && lon.iter().all(|&lon| lon <= 180.0);
    move |lon| if lon >= 360.0 || signed && lon > 180.0 { lon - 360.0 } else { lon }
}

/// The rectilinear grid that the positions lie on, and the cell of each. Scattered positions have none.
pub(super) fn find_grid(positions: &[Position]) -> Option<(Grid, Vec<usize>)> {
    positions.iter().all(|position| position.is_valid()).then_some(())?;
    let (mut lat, lon): (Vec<f64>, Vec<f64>) = positions.iter().map(|position| (position.lat, position.lon)).unzip();
    lat.sort_by(f64::total_cmp);
    lat.dedup_by(|later, kept| *later - *kept <= SAME_DEGREE);
    let lon = Vec::from_iter(eastward(&lon).into_iter().map(|index| lon[index]));

    let most = positions.len() as f64 / LEAST_FILLED;
    let (rows, columns) = (completed(&lat, most, |lat| lat), completed(&lon, most, convention(&lon)));
    // Any positions lie where their own rows and columns cross. On a grid, many share them.
    let share_lines = positions.len() >= lat.len() + lon.len();
    let is_line = |across: &[f64], along: &Option<Vec<f64>>| {
        across.len() == 1 && positions.len() > 2 && along.as_ref().is_some_and(|all| all.len() < 2 * positions.len())
    };
    (share_lines || is_line(&lat, &columns) || is_line(&lon, &rows)).then_some(())?;
    let (lat, lon) = (rows.unwrap_or(lat), columns.unwrap_or(lon));
    ((lat.len() * lon.len()) as f64 <= most).then_some(())?;

    let line = |lines: &[f64], at: f64| {
        lines.partition_point(|&own| east_of(lines[0], own) < east_of(lines[0], at) - 2.0 * SAME_DEGREE)
    };
    let mut taken = vec![false; lat.len() * lon.len()];
    let cells = positions.iter().map(|position| {
        let cell = line(&lat, position.lat) * lon.len() + line(&lon, position.lon);
        (!std::mem::replace(taken.get_mut(cell)?, true)).then_some(cell)
    });
    let cells = cells.collect::<Option<_>>()?;
    Some((Grid::Rectilinear { lat, lon }, cells))
}

/// Evenly spaced lines with the absent ones put in, as where a whole row is land. `None` if they are uneven.
fn completed(lines: &[f64], most: f64, wrap: impl Fn(f64) -> f64) -> Option<Vec<f64>> {
    let gaps = Vec::from_iter(lines.windows(2).map(|pair| east_of(pair[0], pair[1])));
    let spacing = gaps.iter().copied().fold(f64::INFINITY, f64::min);
    let is_even = gaps.iter().all(|gap| (gap / spacing - (gap / spacing).round()).abs() < 0.1);
    (is_even && gaps.iter().sum::<f64>() / spacing <= most).then_some(())?;
    let mut all = Vec::new();
    for (&line, gap) in lines.iter().zip(gaps) {
        let parts = (gap / spacing).round();
        all.push(line);
        all.extend((1..parts as usize).map(|part| wrap(line + gap * part as f64 / parts)));
    }
    all.extend(lines.last());
    Some(all)
}
