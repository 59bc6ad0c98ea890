//! A graph as heat maps, with a row for each cause and a column for each effect.

use super::{NAMED, by_strength, order, timing};
use crate::svg::colour::{self, Diverging, FAINT, GREY, INK};
use crate::svg::text::{self, Anchor, SMALL, label, upright};
use crate::svg::{Area, MARGIN, SYMBOL, Sheet, WIDTH, dot, line, path, stroke, through, titled};
use crate::words::{self, count, strongest, two_places};
use hindcause_series::{CausalGraph, Edge};
use std::collections::{BTreeSet, HashMap};

pub(super) const CAPTION: &str = "In the heat map each row is a cause and each column its effect. The colour is the change \
    of the effect for one standard deviation of the cause, in standard deviations.";
const LABEL_ROOM: f64 = 130.0;
/// The least side of a cell whose row is named, of one that holds its weight, and the most.
const CELL: [f64; 3] = [14.5, 36.0, 48.0];
const OVERVIEW: f64 = 560.0;
const MAX_MARKS: usize = 20_000;

/// The row, column and edge of each filled cell. A link of unknown direction fills two. Edges come strongest first.
fn cells<'a>(order: &[usize], edges: &[&'a Edge]) -> Vec<(usize, usize, &'a Edge)> {
    let (places, mut seen) = (HashMap::<_, usize>::from_iter(order.iter().zip(0..)), BTreeSet::new());
    let both = edges.iter().flat_map(|&edge| {
        let [row, column] = [edge.cause, edge.effect].map(|variable| places[&variable]);
        [(row, column, edge)].into_iter().chain((!edge.oriented).then_some((column, row, edge)))
    });
    both.filter(|&(row, column, _)| seen.insert((row, column))).collect()
}

fn square(area: Area, side: f64, row: usize, column: usize) -> Area {
    Area { left: area.left + side * column as f64, top: area.top + side * row as f64, width: side, height: side }
}

/// What is written in a cell, or the ring of a link of unknown direction.
fn inscription(cell: Area, edge: &Edge, scale: Diverging, shows_lag: bool) -> String {
    let ([x, y], ink) = (cell.centre(), scale.ink(edge.standardised_weight));
    let write =
        |down: f64, words: &str| text::styled([x, y + down], Anchor::Middle, words, &format!("{SMALL} fill=\"{ink}\""));
    let (weight, ring) = (two_places(edge.standardised_weight), |down: f64| dot([x, y + down], 2.6, "none", ink));
    match (cell.width >= CELL[1] && weight.chars().count() <= 5, edge.oriented, shows_lag) {
        (true, false, _) => write(-5.0, &weight) + &ring(8.0),
        (true, true, true) => write(-7.0, &weight) + &write(7.0, &format!("lag {}", edge.lag)),
        (true, true, false) => write(0.0, &weight),
        (false, false, _) => ring(0.0),
        (false, true, true) if edge.lag < 100 => write(0.0, &edge.lag.to_string()),
        _ => String::new(),
    }
}

/// One panel for same-step edges and one for lagged edges, side by side if they fit.
fn named(sheet: &mut Sheet, graph: &CausalGraph, order: &[usize], edges: &[&Edge], scale: Diverging) {
    let (same_step, lagged): (Vec<&Edge>, Vec<&Edge>) = edges.iter().partition(|edge| edge.lag == 0);
    let panels = Vec::from_iter([same_step, lagged].into_iter().filter(|edges| !edges.is_empty()));
    let (variables, full) = (order.len() as f64, WIDTH - 2.0 * MARGIN - 26.0);
    let room = (full - CELL[0] * variables).min(LABEL_ROOM + if variables < 20.0 { 60.0 } else { 0.0 });
    let names = Vec::from_iter(order.iter().map(|&variable| text::shorten(&graph.names[variable], room)));
    let room = text::widest(&names);
    let abreast = if (full - room - 20.0) / 2.0 / variables >= if variables < 9.0 { CELL[1] } else { CELL[0] } {
        panels.len()
    } else {
        1
    };
    let side = ((full - room - 20.0 * (abreast - 1) as f64) / abreast as f64 / variables).min(CELL[2]);
    let (size, lie_flat) = (side * variables, room + 4.0 <= side);
    let left = (WIDTH + room + 26.0 - (size + 20.0) * abreast as f64 + 20.0) / 2.0;
    let has_lags = graph.edges.iter().any(|edge| edge.lag > 0);
    let under = if lie_flat { 20.0 } else { room + 8.0 };

    for row_of_panels in panels.chunks(abreast) {
        let top = sheet.reserve(30.0 + size + under + 18.0) + 30.0;
        sheet.add(upright([left - room - 18.0, top + size / 2.0], Anchor::Middle, "Cause"));
        for (row, name) in names.iter().enumerate() {
            sheet.add(label([left - 5.0, top + side * (row as f64 + 0.5)], Anchor::End, name));
        }
        for (place, edges) in row_of_panels.iter().enumerate() {
            let area = Area { left: left + (size + 20.0) * place as f64, top, width: size, height: size };
            if has_lags {
                sheet.panel_at([area.left, top - 13.0], &timing(edges));
            }
            for (at, name) in names.iter().enumerate() {
                let (cell, under) = (square(area, side, at, at), area.bottom());
                sheet.add(line([area.left, cell.top], [area.right(), cell.top], FAINT, 0.6));
                sheet.add(line([cell.left, top], [cell.left, under], FAINT, 0.6));
                let x = cell.centre()[0];
                sheet.add(if lie_flat {
                    label([x, under + 11.0], Anchor::Middle, name)
                } else {
                    upright([x, under + 5.0], Anchor::End, name)
                });
            }
            let shows_lag = edges.iter().any(|edge| edge.lag != edges[0].lag);
            for (row, column, edge) in cells(order, edges) {
                let cell = square(area, side, row, column);
                let marks =
                    cell.filled(scale.colour(edge.standardised_weight)) + &inscription(cell, edge, scale, shows_lag);
                sheet.add(titled(&words::weighted_edge(graph, edge), &marks));
            }
            sheet.add(area.frame() + &label([area.centre()[0], area.bottom() + under + 8.0], Anchor::Middle, "Effect"));
        }
    }
}

/// All variables that have an edge, without their names.
fn overview(sheet: &mut Sheet, graph: &CausalGraph, scale: Diverging) {
    let (order, edges) = (order::linked_together(graph, &graph.edges), by_strength(&graph.edges));
    let shown = edges.len().min(MAX_MARKS);
    let (variables, drawn) = (count(order.len(), "variable"), strongest(shown, edges.len(), "edge"));
    sheet.panel(&format!("The whole graph, with linked variables side by side: {variables} and {drawn}"));
    let top = sheet.reserve(OVERVIEW + 30.0) + 4.0;
    let (area, side) =
        (Area::around([WIDTH / 2.0, top + OVERVIEW / 2.0], OVERVIEW, OVERVIEW), OVERVIEW / order.len() as f64);
    let mut classes = vec![String::new(); colour::CLASSES.len()];
    for (row, column, edge) in cells(&order, &edges[..shown]) {
        classes[scale.class(edge.standardised_weight)] +=
            &(through([square(area, side, row, column).centre()]) + "h.01");
    }
    // The palest first, so that the strongest lie on top.
    let mut layers = Vec::from_iter(classes.iter().zip(colour::CLASSES).enumerate());
    layers.sort_by_key(|&(class, _)| (2 * class + 1).abs_diff(colour::CLASSES.len()));
    for (_, (marks, colour)) in layers {
        sheet.add(path(marks, &(stroke(colour, side.max(2.4)) + " stroke-linecap=\"square\"")));
    }
    sheet.add(area.rect(&stroke(GREY, 0.8)) + &upright([area.left - 14.0, area.centre()[1]], Anchor::Middle, "Cause"));
    sheet.add(label([area.centre()[0], area.bottom() + 14.0], Anchor::Middle, "Effect"));
}

/// There must be an edge.
pub(super) fn draw(sheet: &mut Sheet, graph: &CausalGraph) {
    let scale = Diverging::for_weights(graph.edges.iter().map(|edge| edge.standardised_weight));
    let is_large = graph.names.len() > NAMED;
    let edges = match order::strongest_part(graph, NAMED) {
        _ if !is_large => by_strength(&graph.edges),
        part if part.is_empty() => by_strength(&graph.edges).into_iter().take(NAMED).collect(),
        part => part,
    };
    let order = if is_large {
        order::linked_together(graph, edges.iter().copied())
    } else {
        Vec::from_iter(0..graph.names.len())
    };
    if is_large {
        let all = count(graph.names.len(), "variable");
        sheet.note(&format!("Named here is the most strongly linked part of the graph: {} of {all}.", order.len()));
    }
    named(sheet, graph, &order, &edges, scale);
    if edges.iter().any(|edge| !edge.oriented) {
        sheet.key([(dot([SYMBOL / 2.0, 0.0], 2.6, "none", INK), "direction unknown, so drawn both ways".into())]);
    }
    if BTreeSet::from_iter(edges.iter().map(|edge| edge.lag).filter(|&lag| lag > 0)).len() > 1 {
        sheet.note("A whole number in a cell is its lag. Of several lags for one pair, the strongest is shown.");
    }
    if edges.len() < graph.edges.len() {
        overview(sheet, graph, scale);
    }
    sheet.colour_bar(scale, "Standardised weight");
}
