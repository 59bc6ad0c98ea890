//! Nonlinear edges as curves.

use super::lines::{Chart, tiles};
use crate::svg::axis::{Axis, range};
use crate::svg::colour::{INK, LINES};
use crate::svg::text::shorten;
use crate::svg::{Figure, SYMBOL, Sheet, line};
use crate::words::{self, count};
use hindcause_models::cadre::effects::EdgeCurve;
use hindcause_series::CausalGraph;

pub(super) const FILE: &str = "edge_curves.svg";
const MAX_PANELS: usize = 9;

/// The first of these curves of a graph's edges, if there are any.
pub fn of_curves(graph: &CausalGraph, curves: &[EdgeCurve]) -> Option<Figure> {
    curves.first()?;
    let (mut sheet, shown) = (Sheet::new(FILE, "Nonlinear edges"), &curves[..curves.len().min(MAX_PANELS)]);
    let mut notes = Vec::new();
    for ((tile, curve), letter) in tiles(&mut sheet, shown.len()).into_iter().zip(shown).zip('a'..) {
        let others = curve.interaction.iter().flat_map(|(_, sides)| sides.iter().zip([LINES[0], LINES[1]]));
        let lines = Vec::from_iter(others.chain([(&curve.effects, INK)]));
        let across = Axis::numbers(range(curve.causes.iter().copied()), 5.0);
        let up = Axis::padded(range(lines.iter().flat_map(|line| line.0.iter().copied())), 5.0);
        let heading = words::edge(graph, &curve.edge, |name| shorten(name, 0.28 * tile.width));
        let chart = Chart::in_tile(&mut sheet, tile, &heading, (&across, &graph.names[curve.edge.cause]), (up, ""));
        sheet.add(chart.level(0.0));
        for (effects, colour) in lines {
            sheet.add(chart.line(curve.causes.iter().zip(effects).map(|(&x, &y)| ([x, y], false)), colour));
        }
        notes.extend(curve.interaction.iter().map(|(other, _)| {
            format!("({letter}) {} at lag {}", shorten(&graph.names[other.cause], 200.0), other.lag)
        }));
    }
    if !notes.is_empty() {
        let key = [
            (INK, "other parents at their means"),
            (LINES[0], "one is a deviation lower"),
            (LINES[1], "it is a deviation higher"),
        ];
        sheet.key(key.map(|(colour, meaning)| (line([0.0, 0.0], [SYMBOL, 0.0], colour, 2.0), meaning.to_owned())));
        sheet.note(&format!("The parent that the edge interacts with: {}.", notes.join("; ")));
    }
    if shown.len() < curves.len() {
        sheet.note(&format!("These {MAX_PANELS} are the least linear of {}.", count(curves.len(), "such edge")));
    }
    Some(sheet.finish(
        "What an edge adds to its effect at each value of its cause, both in the data's units and without trends and \
         cycles. The other figures show its mean slope.",
    ))
}
