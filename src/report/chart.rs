//! Line charts of shares, with error bars, as standalone SVG.

use super::figures::{NEGATIVE, POSITIVE, document, frame, text};
use crate::experiments::Spread;
use std::collections::BTreeSet;

const WIDTH: f64 = 210.0;
const HEIGHT: f64 = 150.0;
const GAP: (f64, f64) = (50.0, 70.0);
const COLOURS: [&str; 2] = [NEGATIVE, POSITIVE];

pub(super) struct Line {
    pub name: String,
    pub points: Vec<(usize, Spread)>,
}

pub(super) struct Panel {
    pub title: &'static str,
    pub axis: &'static str,
    pub lines: [Line; 2],
}

/// Rows of panels, which all have lines of the same names.
pub(super) fn grid(caption: &str, rows: &[Vec<Panel>]) -> String {
    let left = |column: usize| GAP.0 + (WIDTH + GAP.0) * column as f64;
    let top = |row: usize| 50.0 + (HEIGHT + GAP.1) * row as f64;
    let mut body = text(left(1), 18.0, "start", caption);
    for (index, (line, colour)) in rows[0][0].lines.iter().zip(COLOURS).enumerate() {
        let x = GAP.0 + 100.0 * index as f64;
        body += &format!("<path d=\"M{x} 14h16\" stroke=\"{colour}\" stroke-width=\"2\"/>");
        body += &text(x + 20.0, 18.0, "start", &line.name);
    }
    for (row, panels) in rows.iter().enumerate() {
        body.extend(panels.iter().enumerate().map(|(column, panel)| draw(panel, left(column), top(row))));
    }
    document(left(rows[0].len()) - 30.0, top(rows.len()) - 25.0, &body)
}

/// The sizes are spaced evenly, whatever their values. The scale runs from 0 to 1, or to a larger mean.
fn draw(panel: &Panel, left: f64, top: f64) -> String {
    let points = || panel.lines.iter().flat_map(|line| &line.points);
    let sizes = BTreeSet::from_iter(points().map(|point| point.0));
    let highest = points().fold(1.0, |highest, point| point.1.mean.ceil().max(highest));
    let x = |size: usize| left + WIDTH * (sizes.range(..size).count() as f64 + 0.5) / sizes.len() as f64;
    let y = |value: f64| top + HEIGHT * (1.0 - value / highest).clamp(0.0, 1.0);

    let mut body = frame(left, top, WIDTH, HEIGHT)
        + &text(left + WIDTH / 2.0, top - 8.0, "middle", panel.title)
        + &text(left + WIDTH / 2.0, top + HEIGHT + 30.0, "middle", panel.axis);
    body.extend([0.0, highest / 2.0, highest].map(|value| text(left - 4.0, y(value) + 4.0, "end", &value.to_string())));
    body.extend(sizes.iter().map(|&size| text(x(size), top + HEIGHT + 14.0, "middle", &size.to_string())));
    for (line, colour) in panel.lines.iter().zip(COLOURS) {
        let corners =
            Vec::from_iter(line.points.iter().map(|(size, spread)| format!("{:.1},{:.1}", x(*size), y(spread.mean))));
        body += &format!(
            "<g stroke=\"{colour}\" fill=\"{colour}\"><polyline fill=\"none\" points=\"{}\"/>",
            corners.join(" ")
        );
        for &(size, Spread { mean, sd }) in &line.points {
            let sd = sd.unwrap_or(0.0);
            let (x, [low, middle, high]) = (x(size), [mean - sd, mean, mean + sd].map(y));
            body += &format!(
                "<path d=\"M{x:.1} {low:.1}V{high:.1}\"/><circle cx=\"{x:.1}\" cy=\"{middle:.1}\" r=\"2.5\"/>"
            );
        }
        body += "</g>\n";
    }
    body
}
