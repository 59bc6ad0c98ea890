//! Errors over a grid of two settings, as small heat maps.

use crate::svg::axis::range;
use crate::svg::text::{self, Anchor, SMALL};
use crate::svg::{Area, Sheet, WIDTH, titled};
use crate::words::significant;

const ABREAST: usize = 5;
/// Cynthia Brewer's oranges and reds.
const COLOURS: [&str; 7] = ["#fef0d9", "#fdd49e", "#fdbb84", "#fc8d59", "#ef6548", "#d7301f", "#990000"];

/// Named grids of positive values in row-major order, on one logarithmic scale. Each axis is a name and its values.
pub fn heat_maps(
    (file, title): (&str, &str),
    panels: &[(String, Vec<f64>)],
    down: (&str, &[f64]),
    across: (&str, &[f64]),
) -> String {
    let logarithm = |value: f64| value.max(1e-12).log10();
    let [low, high] = range(panels.iter().flat_map(|(_, values)| values).map(|&value| logarithm(value)));
    let (low, decades) = (low.floor(), ((high - low.floor()) / COLOURS.len() as f64).ceil().max(1.0));
    let (mut sheet, pitch) = (Sheet::new(file, title), (WIDTH - 10.0) / ABREAST as f64);
    let (columns, side) = (across.1.len(), (pitch - 40.0) / across.1.len() as f64);
    let small = |at, anchor, words: &str| text::styled(at, anchor, words, SMALL);
    for panels in panels.chunks(ABREAST) {
        let height = side * down.1.len() as f64;
        let top = sheet.reserve(height + 58.0) + 38.0;
        for (place, (name, values)) in panels.iter().enumerate() {
            let area = Area { left: 40.0 + pitch * place as f64, top, width: pitch - 40.0, height };
            let centre =
                |row: usize, column: usize| [area.left + side * (column as f64 + 0.5), top + side * (row as f64 + 0.5)];
            for (line, words) in name.split(", ").enumerate() {
                sheet.add(small([area.left, top - 23.0 + 14.0 * line as f64], Anchor::Start, words));
            }
            for (row, value) in down.1.iter().enumerate() {
                sheet.add(small([area.left - 4.0, centre(row, 0)[1]], Anchor::End, &value.to_string()));
            }
            for (column, value) in across.1.iter().enumerate() {
                sheet.add(small([centre(0, column)[0], area.bottom() + 10.0], Anchor::Middle, &value.to_string()));
            }
            for (at, &value) in values.iter().enumerate() {
                let colour = COLOURS[(((logarithm(value) - low) / decades) as usize).min(COLOURS.len() - 1)];
                let cell = Area::around(centre(at / columns, at % columns), side, side);
                sheet.add(titled(&significant(value, 3), &cell.filled(colour)));
            }
            sheet.add(area.frame());
        }
    }
    let bounds = (0..=COLOURS.len()).map(|at| format!("1e{}", low + decades * at as f64));
    sheet.classes(&COLOURS, bounds, &format!("{title}. Rows: {}. Columns: {}.", down.0, across.0));
    sheet.finish("").svg
}
