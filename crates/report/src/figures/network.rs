//! A graph as nodes and arrows. Nodes lie in two columns or on a ring, one to a line, so their labels cannot collide.

use super::doubt::Probabilities;
use super::{NAMED, order};
use crate::svg::arrow::{Curve, Pen, Pens};
use crate::svg::colour::{Diverging, GREY, INK};
use crate::svg::text::{self, Anchor, Placer, label};
use crate::svg::{Area, MARGIN, Point, Sheet, WIDTH, distance, dot, titled};
use crate::words::{self, count, thousands, two_places};
use hindcause_series::{CausalGraph, Edge};
use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;

pub(super) const CAPTION: &str = "Each arrow runs from a cause to its effect. Red is a positive effect and blue a negative \
    one, and wider is stronger. A pale line without a head is a link whose direction the data do not show.";
const MAX_ARROWS: usize = 120;
/// Up to so many arrows are labelled with their weights.
const WEIGHTED: usize = 20;
/// Up to so many variables, those without edges are drawn too, and same-step edges are straight.
const SMALL: usize = 8;
const LABEL_ROOM: f64 = 210.0;

/// The edges that one arrow stands for, strongest first: a same-step edge, or all lagged ones from a cause to an effect.
pub(super) fn arrows<'a>(edges: &[&'a Edge]) -> Vec<Vec<&'a Edge>> {
    let (mut arrows, mut numbers) = (Vec::new(), BTreeMap::new());
    for &edge in edges {
        let number = *numbers.entry((edge.cause, edge.effect, edge.lag > 0)).or_insert(arrows.len());
        arrows.resize(arrows.len().max(number + 1), Vec::new());
        arrows[number].push(edge);
    }
    arrows
}

/// Evenly round a circle of radius 1, with none at the very top or bottom, where a label would lie along the edges.
fn polygon(variables: &[usize]) -> Vec<(usize, Point)> {
    let turned = if variables.len().is_multiple_of(4) { 0.5 } else { 0.0 };
    let place = |(at, &variable): (usize, &usize)| {
        let (sin, cos) = (TAU * (at as f64 + turned) / variables.len() as f64).sin_cos();
        (variable, [-cos, sin])
    };
    variables.iter().enumerate().map(place).collect()
}

/// From -1 down to 1 at one side, on a straight line or on half a circle.
fn column(variables: &[usize], side: f64, is_round: bool) -> Vec<(usize, Point)> {
    let place = |(row, &variable): (usize, &usize)| {
        let even = (2 * row + 1) as f64 / variables.len() as f64 - 1.0;
        // Between even heights and even angles, which leaves no wide gap at the top of the ring.
        let down = 0.65 * even + 0.35 * (even * TAU / 4.0).sin();
        (variable, if is_round { [side * (1.0 - down * down).sqrt(), down] } else { [side, even] })
    };
    variables.iter().enumerate().map(place).collect()
}

struct Layout {
    area: Area,
    is_ring: bool,
    /// Each variable's point, and whether its label is to the left.
    nodes: BTreeMap<usize, (Point, bool)>,
}

impl Layout {
    /// Causes face their effects if no variable is both. Otherwise the order runs anticlockwise.
    fn new(sheet: &mut Sheet, graph: &CausalGraph, edges: &[&Edge]) -> Layout {
        let mut order = order::linked_together(graph, edges.iter().copied());
        let unlinked =
            (0..graph.names.len()).filter(|variable| graph.names.len() <= SMALL && !order.contains(variable));
        let unlinked = Vec::from_iter(unlinked);
        order.extend(&unlinked);
        let causes = BTreeSet::from_iter(edges.iter().map(|edge| edge.cause));
        let is_ring = !unlinked.is_empty() || edges.iter().any(|edge| causes.contains(&edge.effect));
        let (left, right): (Vec<usize>, Vec<usize>) = match order.split_at(order.len().div_ceil(2)) {
            (first, second) if is_ring => (first.to_vec(), second.iter().rev().copied().collect()),
            _ => order.iter().partition(|variable| causes.contains(variable)),
        };
        let height = match left.len().max(right.len()) as f64 {
            1.0 => 90.0,
            rows if is_ring => (260.0 + 14.0 * rows).min(130.0 * rows),
            rows => (240.0 + 14.0 * rows).min(70.0 * rows),
        };
        let room = text::widest(order.iter().map(|&variable| &graph.names[variable])).min(LABEL_ROOM);
        let width = (WIDTH - 2.0 * (MARGIN + room + 14.0)).min(if is_ring { (1.3 * height).max(300.0) } else { 420.0 });
        let area = Area::around([WIDTH / 2.0, sheet.reserve(height + 24.0) + 10.0 + height / 2.0], width, height);
        let places = match is_ring && order.len() <= SMALL {
            true => polygon(&order),
            false => [column(&left, -1.0, is_ring), column(&right, 1.0, is_ring)].concat(),
        };
        let ([x, y], half) = (area.centre(), [width / 2.0, height / 2.0]);
        let node = |(variable, [across, down]): (usize, Point)| {
            (variable, ([x + across * half[0], y + down * half[1]], across < 0.0))
        };
        Layout { area, is_ring, nodes: places.into_iter().map(node).collect() }
    }

    /// On the ring, edges between near nodes bend inward, clear of the nodes between them and of the labels.
    fn curve(&self, edge: &Edge) -> Curve {
        let [from, to] = [edge.cause, edge.effect].map(|variable| self.nodes[&variable].0);
        let (length, is_lagged) = (distance(from, to), edge.lag > 0);
        let curve = Curve::bowed(from, to, if is_lagged { (20.0 / length).min(0.1) } else { 0.0 });
        let inward =
            (0.35 * length + if is_lagged { 60.0 } else { 30.0 }) / distance(curve.control, self.area.centre());
        if self.is_ring && self.nodes.len() > SMALL {
            curve.drawn_to(self.area.centre(), inward.min(0.6))
        } else {
            curve
        }
    }
}

/// Points along one of some curves, with those that are clear of the others first, and among them the middle one.
pub(super) fn clearest_first(curves: &[Curve], own: usize) -> [Point; 7] {
    let clearance = |point: Point| {
        let others = curves[..own].iter().chain(&curves[own + 1..]);
        let samples = others.flat_map(|curve| (0..=32).map(|at| curve.at(f64::from(at) / 32.0)));
        samples.map(|sample| distance(sample, point)).fold(20.0, f64::min) as u32
    };
    let mut points = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74].map(|share| curves[own].at(share));
    points.sort_by_cached_key(|&point| std::cmp::Reverse(clearance(point)));
    points
}

pub(super) fn lags(edges: &[&Edge]) -> String {
    let lags = Vec::from_iter(BTreeSet::from_iter(edges.iter().map(|edge| edge.lag)).iter().map(usize::to_string));
    text::shorten(&lags.join(", "), 70.0)
}

/// There must be an edge between two variables.
pub(super) fn draw(sheet: &mut Sheet, graph: &CausalGraph, probabilities: &Probabilities) {
    let mut part = order::strongest_part(graph, NAMED);
    part.retain(|edge| edge.cause != edge.effect);
    let mut arrows = arrows(&part);
    arrows.truncate(MAX_ARROWS);
    let shown = arrows.concat();
    let layout = Layout::new(sheet, graph, &shown);
    let (radius, widest) = if layout.nodes.len() > 16 { (4.0, 3.0) } else { (6.0, 4.5) };
    let pens = Pens { scale: Diverging::for_weights(shown.iter().map(|edge| edge.standardised_weight)), widest };

    let mut placer = Placer::new(Area::around(layout.area.centre(), WIDTH, layout.area.height + 24.0));
    for edges in arrows.iter().rev() {
        let pen = Pen { is_dashed: edges[0].lag > 0, ..pens.of(edges[0]) };
        let title = Vec::from_iter(edges.iter().map(|edge| probabilities.title(graph, edge))).join("; ");
        let marks = pen.draw(layout.curve(edges[0]).trimmed(radius + 1.5, radius + 2.5));
        sheet.add(titled(&title, &probabilities.shade(edges, marks)));
    }
    for (&variable, &([x, y], is_left)) in &layout.nodes {
        let name = text::shorten(&graph.names[variable], LABEL_ROOM);
        let (side, anchor, reach) =
            if is_left { (-1.0, Anchor::End, -text::width(&name)) } else { (1.0, Anchor::Start, text::width(&name)) };
        let start = x + side * (radius + 5.0);
        placer.claim(Area::around([x, y], 4.0 * radius, 4.0 * radius));
        placer.claim(Area::around([start + reach / 2.0, y], reach.abs(), text::LINE));
        sheet.add(titled(
            &graph.names[variable],
            &(dot([x, y], radius, "white", INK) + &label([start, y], anchor, &name)),
        ));
    }
    let has_weights = arrows.len() <= WEIGHTED;
    let curves = Vec::from_iter(arrows.iter().map(|edges| layout.curve(edges[0])));
    for (number, edges) in arrows.iter().enumerate() {
        let words = match (has_weights, edges[0].lag > 0) {
            (true, true) => format!("{} (lag {})", two_places(edges[0].standardised_weight), lags(edges)),
            (true, false) => two_places(edges[0].standardised_weight),
            (false, true) => lags(edges),
            (false, false) => continue,
        };
        sheet.add(placer.place(&words, clearest_first(&curves, number)));
    }

    let dashed = Pen { colour: GREY, width: 1.6, has_head: true, is_dashed: true };
    let lagged = dashed.sample(if has_weights { "lagged" } else { "lagged, labelled with its lags" });
    sheet.key(
        pens.signs(shown.iter().any(|edge| !edge.oriented)).into_iter().chain(probabilities.key(shown.iter().copied())),
    );
    sheet.key(pens.strengths().into_iter().chain(shown.iter().any(|edge| edge.lag > 0).then_some(lagged)));
    let (all, unlinked) = (graph.cross_edges().count(), graph.names.len() - layout.nodes.len());
    if shown.len() < all {
        sheet.note(&format!(
            "The strongest part of the graph, grown from its strongest edge: {} of {}, and {} of {}.",
            layout.nodes.len(),
            count(graph.names.len(), "variable"),
            thousands(shown.len()),
            count(all, "edge")
        ));
    } else if unlinked > 0 {
        let others = graph.names.iter().enumerate().filter(|own| !layout.nodes.contains_key(&own.0));
        let others = Vec::from_iter(others.map(|own| text::shorten(own.1, LABEL_ROOM)));
        let which = if unlinked > NAMED { count(unlinked, "variable") } else { words::some_names(&others) };
        sheet.note(&format!("Not drawn, as they have none of these edges: {which}."));
    }
}
