//! Edges on a map, with a panel for each lag and each pair of fields.

use super::doubt::Probabilities;
use super::{MAP, MEMORY, by_strength, timing};
use crate::map::Map;
use crate::svg::arrow::{Curve, Pens};
use crate::svg::colour::{Diverging, GREY};
use crate::svg::text::shorten;
use crate::svg::{Area, Figure, Point, SYMBOL, distance, dot, titled};
use crate::words::{self, count, strongest, thousands};
use hindcause_series::{CausalGraph, Edge, Site, Wind};
use std::collections::{BTreeMap, BTreeSet};

const MAX_PANELS: usize = 9;
const MAX_DOTS: usize = 5000;
/// In pixels, the distance within which the ends of an edge coincide, and the shortest that any other is drawn.
const ONE_PLACE: f64 = 0.01;
const LEAST_LENGTH: f64 = 9.0;
/// A panel takes edges until it has a pixel of line for so many of its own; each counts as at least a short one.
const AREA_PER_LENGTH: f64 = 14.0;
const SHORT: f64 = 22.0;
/// Up to so many edges have their heads kept clear of names, and their lags written if these differ.
const LABELLED: usize = 80;

/// What one end of an edge belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Field(usize),
    /// A variable that has no place.
    Index(usize),
}

/// What the edges of one panel have in common. Panels come in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    is_across_fields: bool,
    ends: [End; 2],
    /// 2 stands for all longer ones too.
    lag: usize,
    /// Between two fields, links of unknown direction have a panel of their own.
    is_unoriented: bool,
}

fn group(map: &Map, edge: &Edge) -> Group {
    let end = |variable: usize| map.sites[variable].map_or(End::Index(variable), |site| End::Field(site.field));
    let [cause, effect] = [edge.cause, edge.effect].map(end);
    let ends = if edge.oriented { [cause, effect] } else { [cause.min(effect), cause.max(effect)] };
    let is_across_fields = cause != effect;
    Group { is_across_fields, ends, lag: edge.lag.min(2), is_unoriented: is_across_fields && !edge.oriented }
}

/// The groups of edges that get a panel, each with its strongest first, and the number of edges in the others.
fn panels<'a>(map: &Map, graph: &'a CausalGraph) -> (Vec<(Group, Vec<&'a Edge>)>, usize) {
    let mut groups = BTreeMap::<Group, Vec<&Edge>>::new();
    for edge in by_strength(graph.cross_edges()) {
        if map.sites[edge.cause].or(map.sites[edge.effect]).is_some() {
            groups.entry(group(map, edge)).or_default().push(edge);
        }
    }
    let mut groups = Vec::from_iter(groups);
    let total = |edges: &[&Edge]| edges.iter().map(|edge| edge.standardised_weight.abs()).sum::<f64>();
    groups.sort_by(|a, b| total(&b.1).total_cmp(&total(&a.1)));
    let left_out = groups.drain(MAX_PANELS.min(groups.len())..).map(|group| group.1.len()).sum();
    groups.sort_by_key(|group| group.0);
    (groups, left_out)
}

/// The ends of an edge. They coincide for two fields at one place, and where only one end has a place.
fn route(map: &Map, edge: &Edge) -> Option<[Point; 2]> {
    let [cause, effect] = [edge.cause, edge.effect].map(|variable| map.sites[variable]);
    Some(map.view.route(cause.or(effect)?.position, effect.or(cause)?.position))
}

/// Bowing keeps a long edge off the short ones along its row, and a lagged one off its opposite. On a fine grid an
/// edge is drawn on past both its ends, until its direction shows.
fn curve(map: &Map, edge: &Edge, [from, to]: [Point; 2]) -> Curve {
    let length = distance(from, to);
    let bow = if edge.lag > 0 || length > 1.6 * map.view.spacing { (30.0 / length).min(0.09) } else { 0.0 };
    let beyond = (LEAST_LENGTH - length).max(0.0) / 2.0;
    Curve::bowed(from, to, bow).trimmed(-beyond, -beyond)
}

fn heading(map: &Map, graph: &CausalGraph, group: Group, edges: &[&Edge], shown: &str) -> String {
    let name = |end: End| match end {
        End::Field(field) => map.field_name(field),
        End::Index(variable) => shorten(&graph.names[variable], 160.0),
    };
    let ends = match (name(group.ends[0]), name(group.ends[1])) {
        _ if !group.is_across_fields && map.fields().len() == 1 => String::new(),
        (field, _) if !group.is_across_fields => format!(", within {field}"),
        (first, second) if group.is_unoriented => format!(", between {first} and {second}"),
        (first, second) => format!(", from {first} to {second}"),
    };
    format!("{}{ends}: {shown}", timing(edges))
}

/// The places of some fields as small dots, unless they are so many that they would only grey the map.
fn places(map: &Map, fields: &[usize]) -> String {
    if map.sites_of(fields).nth(MAX_DOTS).is_some() {
        return String::new();
    }
    let radius = (0.05 * map.view.spacing).clamp(0.6, 2.0);
    let dot = |(_, site): (usize, Site)| {
        let [x, y] = map.view.locate(site.position);
        format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\"/>")
    };
    format!("<g fill=\"{GREY}\">{}</g>", String::from_iter(map.sites_of(fields).map(dot)))
}

/// The edges, which come strongest first, with the places and labels of their panel.
fn marks(
    map: &Map,
    graph: &CausalGraph,
    probabilities: &Probabilities,
    pens: Pens,
    fields: &[usize],
    edges: &[&Edge],
) -> String {
    let (mut placer, mut layers) = (map.placer(), [String::new(), String::new()]);
    let is_sparse = edges.len() <= LABELLED;
    for edge in edges.iter().filter(|edge| is_sparse && edge.oriented) {
        if let Some(ends) = route(map, edge).filter(|&[from, to]| distance(from, to) > ONE_PLACE) {
            placer.claim(Area::around(curve(map, edge, ends).trimmed(0.0, 10.0).to, 8.0, 8.0));
        }
    }
    let mut labels = map.station_names(fields, &mut placer);
    let shows_lags = is_sparse && edges.iter().any(|edge| edge.lag != edges[0].lag);
    for (edge, ends) in edges.iter().rev().filter_map(|edge| Some((edge, route(map, edge)?))) {
        let (pen, length) = (pens.of(edge), distance(ends[0], ends[1]));

        let (gap, mut drawn) = ((0.09 * length.min(map.view.spacing)).min(5.0), String::new());
        for [from, to] in map.view.copies(ends) {
            let curve = (length > ONE_PLACE).then(|| curve(map, edge, [from, to]));
            drawn += &match curve {
                Some(curve) => pen.draw(curve.trimmed(gap, gap)),
                None => dot(from, 2.0 + 1.6 * pen.width, pen.colour, "white"),
            };
            if shows_lags {
                let [x, y] = curve.map_or(from, |curve| curve.at(0.5));
                let beside = [[x, y - 9.0], [x - 10.0, y], [x + 10.0, y], [x, y + 9.0]];
                labels += &placer.place(&edge.lag.to_string(), beside);
            }
        }
        layers[usize::from(edge.oriented)] +=
            &titled(&probabilities.title(graph, edge), &probabilities.shade(&[edge], drawn));
    }
    places(map, fields) + &layers.concat() + &labels
}

/// The edges into some cells that are spread evenly over the map, of which about `room` fit.
fn evenly_spread<'a>(map: &Map, edges: &[&'a Edge], room: usize) -> Vec<&'a Edge> {
    let apart = map.view.spacing * ((edges.len() as f64 / room.max(1) as f64).sqrt().ceil() - 0.5);
    let effects = BTreeSet::from_iter(edges.iter().map(|edge| edge.effect));
    let kept = map.thinned(effects.into_iter(), apart);
    edges.iter().copied().filter(|edge| kept.binary_search(&edge.effect).is_ok()).collect()
}

/// Where weights are pooled over neighbours, the strongest edges would crowd into a few patches and leave the rest of
/// the map blank. With `is_pooled`, a panel that is full therefore takes an even sample.
pub(super) fn edges(
    map: &Map,
    graph: &CausalGraph,
    probabilities: &Probabilities,
    wind: Option<&Wind>,
    is_pooled: bool,
) -> Figure {
    let (mut sheet, (panels, left_out)) = (map.sheet(MAP, "Causal map"), panels(map, graph));
    let all = || panels.iter().flat_map(|panel| &panel.1);
    let scale = Diverging::for_weights(all().map(|edge| edge.standardised_weight));
    let pens = Pens { scale, widest: (0.14 * map.view.spacing).clamp(1.6, 4.0) };
    let (wind, wind_key) = wind.and_then(|wind| map.wind(wind)).unzip();
    let wind = wind.unwrap_or_default();
    let length = |edge: &Edge| route(map, edge).map_or(0.0, |[from, to]| distance(from, to));

    for (group, edges) in &panels {
        let mut left = map.view.area.width * map.view.area.height / AREA_PER_LENGTH;
        let fits = |edge: &&&Edge| {
            left -= length(edge).max(SHORT);
            left > 0.0
        };
        let (shown, how_many) = match edges.iter().take_while(fits).count() {
            room if is_pooled && room < edges.len() && !group.is_across_fields => {
                let shown = evenly_spread(map, edges, room);
                let how_many = format!("{} of {}, evenly spread", thousands(shown.len()), count(edges.len(), "edge"));
                (shown, how_many)
            }
            room => (edges[..room].to_vec(), strongest(room, edges.len(), "edge")),
        };
        let mut fields = Vec::from_iter(
            group.ends.iter().filter_map(|end| if let End::Field(field) = *end { Some(field) } else { None }),
        );
        fields.sort_unstable();
        sheet.panel(&heading(map, graph, *group, edges, &how_many));
        map.panel(&mut sheet, &wind, &marks(map, graph, probabilities, pens, &fields, &shown));
    }
    if panels.is_empty() {
        sheet.note("No edge leads to or from these places.");
        map.panel(&mut sheet, &wind, &marks(map, graph, probabilities, pens, &map.fields(), &[]));
        sheet.key(wind_key);
    } else {
        sheet.key(pens.signs(all().any(|edge| !edge.oriented)).into_iter().chain(probabilities.key(all().copied())));
        sheet.key(pens.strengths().into_iter().chain(wind_key));
    }
    if all().any(|edge| length(edge) <= ONE_PLACE) {
        let meaning = "an edge within one place, or with a variable that has none; larger is stronger";
        sheet.key([(dot([SYMBOL / 2.0, 0.0], 5.5, GREY, "white"), meaning.into())]);
    }
    if left_out > 0 {
        sheet.note(&format!("Not drawn: {} between other pairs of fields, or at other lags.", count(left_out, "edge")));
    }
    let placeless = Vec::from_iter(graph.names.iter().zip(&map.sites).filter(|own| own.1.is_none()).map(|own| own.0));
    if !placeless.is_empty() {
        sheet.note(&format!("Variables without a place: {}.", words::some_names(&placeless)));
    }
    map.credit(&mut sheet);
    sheet.finish(
        "Each arrow runs from a cause to its effect. Red is a positive \
         effect and blue a negative one, and wider is stronger. A pale line without a head is a link whose direction \
         the data do not show.",
    )
}

/// Each variable's effect on its own future.
pub(super) fn memory(map: &Map, graph: &CausalGraph) -> Option<Figure> {
    let mut sums = vec![None::<f64>; graph.names.len()];
    for edge in graph.edges.iter().filter(|edge| edge.cause == edge.effect && map.sites[edge.cause].is_some()) {
        *sums[edge.cause].get_or_insert(0.0) += edge.standardised_weight;
    }
    let fields = sums.iter().zip(&map.sites).filter_map(|(sum, site)| Some(sum.and(*site)?.field));
    let fields = Vec::from_iter(BTreeSet::from_iter(fields));
    fields.first()?;
    let sums = Vec::from_iter(sums.into_iter().map(|sum| sum.unwrap_or(f64::NAN)));
    let (mut sheet, scale) = (map.sheet(MEMORY, "Memory of each place"), Diverging::for_weights(sums.iter().copied()));
    map.shade(&mut sheet, &fields, (&sums, scale), "Effect on its own future");
    sheet.colour_bar(scale, "Standardised weight of its own past, summed over lags");
    map.credit(&mut sheet);
    Some(sheet.finish(
        "How strongly each place follows its own past, given its other causes. A place without such an edge is blank.",
    ))
}
