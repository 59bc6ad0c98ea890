//! Figures with a labelled row for each part of a departure, or for each edge that is compared.

use super::{DIFFERENCES, PARTS};
use crate::map::Map;
use crate::svg::axis::{Axis, range};
use crate::svg::colour::{self, Diverging, GREY, INK, LINES};
use crate::svg::text::{self, Anchor, label, shorten};
use crate::svg::{Area, Figure, MARGIN, SYMBOL, Sheet, WIDTH, dot, line};
use crate::words::{self, count, percent, significant};
use hindcause_models::cadre::effects::{Attribution, Comparison, Contributions, Source};
use hindcause_series::Series;
use std::collections::HashMap;

const MAX_PARTS: usize = 14;
const MAX_EDGES: usize = 30;
const ROW: f64 = 19.0;

/// Draws a frame with a row for each pair of labels, one on either side, and a line at zero. Gives where a value lies
/// in a row.
fn rows(
    sheet: &mut Sheet,
    labels: &[[String; 2]],
    values: [f64; 2],
    name: &str,
) -> impl Fn(usize, f64) -> [f64; 2] + use<> {
    let [left, right] = [0, 1].map(|side| MARGIN + 8.0 + text::widest(labels.iter().map(|own| &own[side])));
    let height = ROW * labels.len() as f64 + 6.0;
    let area = Area { left, top: sheet.reserve(height + 48.0) + 6.0, width: WIDTH - left - right, height };
    let axis = Axis::padded(range(values.into_iter().chain([0.0])), 7.0);
    let zero = axis.x(area, 0.0);
    sheet.add(axis.below(area) + &area.frame() + &line([zero, area.top], [zero, area.bottom()], GREY, 0.8));
    sheet.add(label([area.centre()[0], area.bottom() + 30.0], Anchor::Middle, &shorten(name, area.width)));
    let at = move |row: usize, value: f64| [axis.x(area, value), area.top + 3.0 + ROW * (row as f64 + 0.5)];
    for (row, [name, note]) in labels.iter().enumerate() {
        let y = at(row, 0.0)[1];
        sheet.add(label([left - 6.0, y], Anchor::End, name) + &label([WIDTH - MARGIN, y], Anchor::End, note));
    }
    at
}

/// The largest parts as bars, and the shocks on a map if the variables of `series` have places.
pub fn of_parts(question: &Attribution, found: &Contributions, series: &Series) -> Figure {
    let departure = found.value - found.usual;
    let telling =
        found.parts.iter().take(MAX_PARTS).filter(|part| part.amount.abs() > 1e-3 * found.parts[0].amount.abs());
    let mut bars = Vec::from_iter(telling.map(|part| (words::source(part, |name| shorten(name, 200.0)), part.amount)));
    if found.parts.len() > MAX_PARTS {
        bars.push(("all others".into(), found.parts[bars.len()..].iter().map(|part| part.amount).sum()));
    }
    bars.push(("the whole departure".into(), departure));

    let title = shorten(&format!("The departure of {} at {}", question.variable, question.at), 0.72 * WIDTH);
    let map = series.geography().and_then(|geography| Map::new(series.names(), geography));
    let mut sheet = map.as_ref().map_or_else(|| Sheet::new(PARTS, &title), |map| map.sheet(PARTS, &title));
    let labels = Vec::from_iter(bars.iter().map(|(name, amount)| [name.clone(), significant(*amount, 3)]));
    let at = rows(
        &mut sheet,
        &labels,
        range(bars.iter().map(|bar| bar.1)),
        &format!("In the units of {}", question.variable),
    );
    for (row, &(_, amount)) in bars.iter().enumerate() {
        let colour = if row + 1 == bars.len() { INK } else { colour::of_sign(amount) };
        sheet.add(line(at(row, 0.0), at(row, amount), colour, ROW - 7.0));
    }
    if let Some(map) = &map {
        let shocks =
            found.parts.iter().filter(|part| matches!(part.source, Source::Shock | Source::Own) && part.amount != 0.0);
        let shocks = HashMap::<_, _>::from_iter(shocks.map(|part| (&part.name, part.amount)));
        let values = Vec::from_iter(series.names().iter().map(|name| shocks.get(name).copied().unwrap_or(f64::NAN)));
        let scale = Diverging::covering(values.iter().copied());
        map.shade(&mut sheet, &map.fields(), (&values, scale), "From the shocks at each place");
        sheet.colour_bar(scale, "Part of the departure");
        map.credit(&mut sheet);
    }
    sheet.finish(
        "Each bar is what one source contributed, by all paths and over all earlier steps. Red raised the variable and \
         blue lowered it. Together they make the black bar. All are in attribution.csv.",
    )
}

/// Each edge's weight on either side, if any edge was compared.
pub fn of_differences(found: &Comparison) -> Option<Figure> {
    found.edges.first()?;
    let edges = &found.edges[..found.edges.len().min(MAX_EDGES)];
    let weights = |row: usize| edges[row].weights.map(|weight| weight / edges[row].unit);
    let labels = edges.iter().map(|edge| {
        let verdict =
            format!("{}q = {}", if edge.has_changed() { "changed, " } else { "" }, significant(edge.q_value, 2));
        [words::compared(edge, |name| shorten(name, 130.0)), verdict]
    });
    let mut sheet = Sheet::new(DIFFERENCES, "Weights on either side");
    let at = rows(
        &mut sheet,
        &Vec::from_iter(labels),
        range((0..edges.len()).flat_map(weights)),
        "Weight in standard deviations",
    );
    for (row, edge) in edges.iter().enumerate() {
        let [first, second] = weights(row).map(|weight| at(row, weight));
        sheet.add(if edge.has_changed() { line(first, second, INK, 2.5) } else { line(first, second, GREY, 0.8) });
        sheet.add(dot(first, 4.0, "white", LINES[0]) + &dot(second, 4.0, LINES[1], LINES[1]));
    }
    let [first, second] = found.sides.each_ref().map(|side| shorten(side, 250.0));
    sheet.key([
        (dot([SYMBOL / 2.0, 0.0], 4.0, "white", LINES[0]), first),
        (dot([SYMBOL / 2.0, 0.0], 4.0, LINES[1], LINES[1]), second),
        (line([0.0, 0.0], [SYMBOL, 0.0], INK, 2.5), "changed".into()),
    ]);
    if edges.len() < found.edges.len() {
        sheet.note(&format!(
            "These are the first {MAX_EDGES} of {} in differences.csv.",
            count(found.edges.len(), "edge")
        ));
    }
    Some(sheet.finish(format!(
        "The edge with the surest change comes first. An edge counts as changed if its q is at most {}: of such edges, \
         that share is expected to be false alarms. The other differences are no larger than chance could make them.",
        percent(Comparison::LEVEL)
    )))
}
