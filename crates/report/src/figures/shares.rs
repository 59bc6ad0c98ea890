//! Small line charts of shares, with error bars.

use crate::svg::axis::Axis;
use crate::svg::colour::LINES;
use crate::svg::text::{Anchor, label};
use crate::svg::{Area, SYMBOL, Sheet, WIDTH, dot, line, path, stroke, through};
use hindcause_eval::experiments::Spread;
use std::collections::BTreeSet;

const HEIGHT: f64 = 130.0;
/// The room for the labels of a panel's scale.
const GAP: f64 = 40.0;

pub struct Line {
    pub name: String,
    pub points: Vec<(usize, Spread)>,
}

pub struct Panel {
    pub title: &'static str,
    pub axis: &'static str,
    pub lines: [Line; 2],
}

/// Rows of panels, which all have lines of the same names.
pub fn grid(file: &str, title: &str, rows: &[Vec<Panel>]) -> String {
    let mut sheet = Sheet::new(file, title);
    for panels in rows.iter().flat_map(|panels| panels.chunks(2)) {
        let (top, pitch) = (sheet.reserve(HEIGHT + 72.0) + 30.0, (WIDTH - 20.0) / 2.0);
        for (column, panel) in panels.iter().enumerate() {
            draw(
                &mut sheet,
                panel,
                Area { left: GAP + pitch * column as f64, top, width: pitch - GAP, height: HEIGHT },
            );
        }
    }
    let entry = |(own, colour): (&Line, &str)| (line([0.0, 0.0], [SYMBOL, 0.0], colour, 2.0), own.name.clone());
    sheet.key(rows[0][0].lines.iter().zip(LINES).map(entry));
    sheet.finish("").svg
}

/// The sizes are spaced evenly, whatever their values. The scale runs from 0 to 1, or to a larger mean.
fn draw(sheet: &mut Sheet, panel: &Panel, area: Area) {
    let points = || panel.lines.iter().flat_map(|line| &line.points);
    let sizes = BTreeSet::from_iter(points().map(|point| point.0));
    let highest = points().fold(1.0, |highest, point| point.1.mean.ceil().max(highest));
    let rank = |size: usize| sizes.range(..size).count() as f64;
    let ticks = sizes.iter().map(|&size| (rank(size), size.to_string())).collect();
    let (across, up) = (Axis { range: [-0.5, sizes.len() as f64 - 0.5], ticks }, Axis::numbers([0.0, highest], 2.0));
    let at = |size: usize, value: f64| [across.x(area, rank(size)), up.y(area, value.clamp(0.0, highest))];

    sheet.panel_at([area.left, area.top - 13.0], panel.title);
    sheet.add(across.below(area) + &up.beside(area) + &area.frame());
    sheet.add(label([area.centre()[0], area.bottom() + 30.0], Anchor::Middle, panel.axis));
    for (Line { points, .. }, colour) in panel.lines.iter().zip(LINES) {
        sheet.add(path(&through(points.iter().map(|(size, spread)| at(*size, spread.mean))), &stroke(colour, 1.2)));
        for &(size, Spread { mean, sd }) in points {
            let sd = sd.unwrap_or(0.0);
            sheet.add(
                line(at(size, mean - sd), at(size, mean + sd), colour, 1.0) + &dot(at(size, mean), 2.0, colour, colour),
            );
        }
    }
}
