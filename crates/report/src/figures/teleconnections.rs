//! The drivers of a field on one map, each at its pattern, with the lagged links among them.

use super::by_strength;
use crate::loadings::Loadings;
use crate::map::Map;
use crate::svg::arrow::{Curve, Pens};
use crate::svg::colour::{Diverging, INK};
use crate::svg::text::{self, Anchor, Placer};
use crate::svg::{Area, Figure, SYMBOL, distance, dot, tinting, titled};
use crate::words::{count, percent, weighted_edge};
use hindcause_series::{CausalGraph, Edge, Position, Site};
use std::collections::BTreeMap;

pub(super) const FILE: &str = "teleconnections.svg";
/// Paul Tol's light colours and one more, each with a paler one for where a pattern has the opposite sign.
const REGIONS: [[&str; 2]; 10] = [
    ["#eedd88", "#f9f3d5"],
    ["#44bb99", "#cdede4"],
    ["#ffaabb", "#ffe4e9"],
    ["#99ddff", "#dff4ff"],
    ["#bbcc33", "#ebf0c2"],
    ["#ee8866", "#fadbd1"],
    ["#77aadd", "#d6e6f5"],
    ["#c2a5cf", "#ece4f1"],
    ["#aaaa00", "#e6e6b3"],
    ["#bbbbbb", "#e4e4e4"],
];
/// A driver's region is where its pattern has at least this share of its peak.
const OF_PEAK: f64 = 0.5;
/// In pixels: the radius of a driver's node, and the least distance between two nodes.
const NODE: f64 = 12.0;
const APART: f64 = 64.0;

/// The field that the drivers explain best.
fn leading_field(map: &Map, loadings: &[Loadings]) -> Option<usize> {
    let explained = |field: &usize| {
        let cells = Vec::from_iter(map.sites_of(&[*field]).filter(|own| own.1.cell.is_some()).map(|own| own.0));
        let squares = loadings.iter().flat_map(|own| cells.iter().map(|&cell| own.0[cell].powi(2)));
        squares.filter(|square| !square.is_nan()).sum::<f64>() / cells.len().max(1) as f64
    };
    let fields = map.fields().into_iter().map(|field| (explained(&field), field));
    fields.filter(|own| own.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1)
}

/// For each driver, the place where its pattern is highest among those that are clear of the earlier drivers.
fn places(map: &Map, field: usize, patterns: &[Vec<f64>]) -> Option<Vec<Position>> {
    let mut places = Vec::<Position>::new();
    for pattern in patterns {
        let rank = |(variable, site): (usize, Site)| {
            let is_clear =
                |&other: &Position| distance(map.view.locate(other), map.view.locate(site.position)) >= APART;
            (!pattern[variable].is_nan()).then(|| (places.iter().all(is_clear), pattern[variable], site.position))
        };
        let best = map.sites_of(&[field]).filter_map(rank).max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        places.push(best.2);
    }
    Some(places)
}

/// One arrow for the edges from one driver to another, which come strongest first, and the label of their lags.
fn link(
    map: &Map,
    graph: &CausalGraph,
    edges: &[&Edge],
    places: &[Position],
    pens: Pens,
    placer: &mut Placer,
) -> (String, String) {
    let mut lags = Vec::from_iter(edges.iter().map(|edge| edge.lag));
    lags.sort_unstable();
    let lags = Vec::from_iter(lags.iter().map(usize::to_string)).join(", ");
    let (mut marks, mut label) = (String::new(), String::new());
    for [from, to] in map.view.copies(map.view.route(places[edges[0].cause], places[edges[0].effect])) {
        // It bows further where it would otherwise seem to pass through a third driver.
        let least = (26.0 / distance(from, to)).min(0.2);
        let curves = [1.0, 1.6, 0.4, 2.2].map(|times| Curve::bowed(from, to, times * least));
        let is_clear = |curve: &Curve| {
            let others = (0..places.len()).filter(|&driver| driver != edges[0].cause && driver != edges[0].effect);
            let clears = |node| (1..40).all(|at| distance(curve.at(at as f64 / 40.0), node) > NODE + 5.0);
            others.map(|driver| map.view.locate(places[driver])).all(clears)
        };
        let curve = curves.into_iter().find(is_clear).unwrap_or(curves[0]).trimmed(NODE + 1.0, NODE + 2.0);
        marks += &pens.of(edges[0]).draw(curve);
        if label.is_empty() {
            label = placer.place(&lags, [0.5, 0.35, 0.65, 0.2, 0.8].map(|share| curve.at(share)));
        }
    }
    (titled(&Vec::from_iter(edges.iter().map(|edge| weighted_edge(graph, edge))).join("; "), &marks), label)
}

/// Nothing without a driver, or without a grid.
pub(super) fn figure(map: &Map, graph: &CausalGraph, loadings: &[Loadings], patterns: &[Vec<f64>]) -> Option<Figure> {
    let field = leading_field(map, loadings)?;
    let places = places(map, field, patterns)?;
    let peak = |own: &Vec<f64>| map.sites_of(&[field]).map(|(cell, _)| own[cell].abs()).fold(0.0, f64::max);
    let peaks = Vec::from_iter(patterns.iter().map(peak));
    let colour = |variable: usize| {
        let shares = patterns.iter().zip(&peaks).map(|(own, peak)| own[variable] / peak).enumerate();
        let (driver, share) =
            shares.filter(|own| own.1.abs() >= OF_PEAK).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        Some(REGIONS[driver % REGIONS.len()][usize::from(share < 0.0)])
    };

    let (mut placer, mut nodes) = (map.placer(), String::new());
    for (name, &place) in graph.names.iter().zip(&places) {
        let at = map.view.locate(place);
        placer.claim(Area::around(at, 2.0 * NODE, 2.0 * NODE));
        nodes += &dot(at, NODE, "white", INK);
        nodes += &text::styled(at, Anchor::Middle, name, " font-weight=\"bold\"");
    }
    let mut pairs = BTreeMap::<_, Vec<&Edge>>::new();
    by_strength(graph.cross_edges())
        .into_iter()
        .for_each(|edge| pairs.entry((edge.cause, edge.effect)).or_default().push(edge));
    let pens =
        Pens { scale: Diverging::for_weights(graph.cross_edges().map(|edge| edge.standardised_weight)), widest: 4.0 };
    let (arrows, labels): (String, String) =
        pairs.values().map(|edges| link(map, graph, edges, &places, pens, &mut placer)).unzip();

    let mut sheet = map.sheet(FILE, "Teleconnections");
    let name = if map.fields().len() > 1 { format!(" in {}", map.field_name(field)) } else { String::new() };
    sheet.panel(&format!("{}{name}, with {} among them", count(places.len(), "driver"), count(pairs.len(), "link")));
    map.panel(&mut sheet, &tinting(&map.coloured(field, colour).0), &(arrows + &nodes + &labels));
    let swatch = |colour: &str| Area { left: 0.0, top: -6.0, width: SYMBOL, height: 12.0 }.filled(colour);
    let regions =
        graph.names.iter().zip(REGIONS.iter().cycle()).map(|(name, colours)| (swatch(colours[0]), name.clone()));
    let has_opposite =
        map.sites_of(&[field]).filter_map(|own| colour(own.0)).any(|own| REGIONS.iter().any(|pair| pair[1] == own));
    sheet.key(regions.chain(has_opposite.then(|| (swatch(REGIONS[0][1]), "paler: the opposite sign".into()))));
    if !pairs.is_empty() {
        sheet.key(pens.signs(false).into_iter().chain(pens.strengths()));
        sheet.note("The numbers on an arrow are its lags, in steps.");
    }
    map.credit(&mut sheet);
    Some(sheet.finish(format!(
        "Each driver stands near the peak of its pattern, and colours the cells where that has at least {} of the peak. \
         An arrow says that one driver predicts another, given the past of all of them.",
        percent(OF_PEAK)
    )))
}
