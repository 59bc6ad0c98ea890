//! The paths that a change takes, from the cause on the left to what lies furthest from it on the right.

use super::PATHS;
use crate::figures::network::{arrows, clearest_first, lags};
use crate::svg::arrow::{Curve, Pen, Pens};
use crate::svg::colour::{Diverging, GREY, INK};
use crate::svg::text::{self, Anchor, LINE, Placer, label};
use crate::svg::{Area, Figure, MARGIN, Point, Sheet, WIDTH, distance, dot, titled};
use crate::words::{self, count, significant, two_places};
use hindcause_models::cadre::effects::Responses;
use hindcause_series::Edge;
use std::collections::BTreeMap;

const MAX_NODES: usize = 10;
const MAX_COLUMNS: usize = 5;
const RADIUS: f64 = 8.0;
const ROW: f64 = 96.0;

/// The variables to draw, each with its column. They grow from the cause, always by the one that responds most among
/// those that an edge leads to.
fn columns(found: &Responses) -> BTreeMap<usize, usize> {
    let size = |at: usize| found.response.column(at).map(|change| (change / found.sd[at]).powi(2)).sum::<f64>();
    let mut columns = BTreeMap::from([(found.cause, 0)]);
    while columns.len() < MAX_NODES {
        let onward = found.paths.edges.iter().filter(|edge| !columns.contains_key(&edge.effect));
        let onward = onward.filter_map(|edge| Some((edge.effect, columns.get(&edge.cause)? + 1)));
        let next = onward
            .filter(|next| next.1 < MAX_COLUMNS)
            .max_by(|a, b| size(a.0).total_cmp(&size(b.0)).then(b.1.cmp(&a.1)));
        let Some((variable, column)) = next else { break };
        columns.insert(variable, column);
    }
    columns
}

/// If the cause has an edge to another variable.
pub fn of_paths(found: &Responses) -> Option<Figure> {
    let (graph, columns) = (&found.paths, columns(found));
    let last = columns.values().copied().max().filter(|&last| last > 0)?;
    let in_column = |column: usize| Vec::from_iter(columns.iter().filter(|own| *own.1 == column).map(|own| *own.0));
    let height = ROW * (0..=last).map(|column| in_column(column).len()).max()?.max(2) as f64;
    let mut sheet =
        Sheet::new(PATHS, &text::shorten(&format!("Paths from {}", graph.names[found.cause]), 0.72 * WIDTH));
    let area = Area { left: MARGIN, top: sheet.reserve(height + 10.0), width: WIDTH - 2.0 * MARGIN, height };
    let (width, mut points) = (area.width / (last + 1) as f64, BTreeMap::<usize, Point>::new());
    for column in 0..=last {
        // Each lies near its first cause, so that few arrows cross.
        let mut own = in_column(column);
        let source = |&variable: &usize| {
            graph.edges.iter().filter(|edge| edge.effect == variable).find_map(|edge| points.get(&edge.cause))
        };
        own.sort_by_cached_key(|variable| source(variable).map(|point| point[1] as i64));
        let (x, gap) = (area.left + width * (column as f64 + 0.5), height / own.len() as f64);
        points.extend(
            own.iter().enumerate().map(|(row, &variable)| (variable, [x, area.top + gap * (row as f64 + 0.5)])),
        );
    }

    let is_drawn = |edge: &&Edge| points.contains_key(&edge.cause) && points.contains_key(&edge.effect);
    let edges = crate::figures::by_strength(graph.edges.iter().filter(is_drawn));
    let (arrows, mut placer) = (arrows(&edges), Placer::new(area));
    let pens = Pens { scale: Diverging::for_weights(edges.iter().map(|edge| edge.standardised_weight)), widest: 4.5 };
    let curve = |edge: &Edge| {
        // An arrow that does not lead to the next column bows round the nodes on its way.
        let (from, to, leads_on) =
            (points[&edge.cause], points[&edge.effect], columns[&edge.effect] == columns[&edge.cause] + 1);
        let has_twin =
            arrows.iter().any(|own| (own[0].cause, own[0].effect, own[0].lag) == (edge.cause, edge.effect, 0));
        let aside = if leads_on { 0.0 } else { 34.0 } + if edge.lag > 0 && has_twin { 18.0 } else { 0.0 };
        Curve::bowed(from, to, aside / distance(from, to))
    };
    let curves = Vec::from_iter(arrows.iter().map(|edges| curve(edges[0])));
    for (edges, curve) in arrows.iter().zip(&curves).rev() {
        let marks =
            Pen { is_dashed: edges[0].lag > 0, ..pens.of(edges[0]) }.draw(curve.trimmed(RADIUS + 1.5, RADIUS + 2.5));
        sheet.add(titled(
            &Vec::from_iter(edges.iter().map(|edge| words::weighted_edge(graph, edge))).join("; "),
            &marks,
        ));
    }
    for (&variable, &[x, y]) in &points {
        let fill = if variable == found.cause { INK } else { "white" };
        let mut marks = dot([x, y], RADIUS, fill, INK);
        placer.claim(Area::around([x, y], 3.0 * RADIUS, 3.0 * RADIUS));
        let lines = [text::shorten(&graph.names[variable], width - 8.0), significant(found.totals()[variable], 3)];
        for (words, y) in lines.iter().zip([y - RADIUS - 11.0, y + RADIUS + 11.0]) {
            let behind = Area::around([x, y], text::width(words), LINE - 2.0);
            placer.claim(behind);
            marks += &(behind.rect("fill=\"white\" fill-opacity=\"0.8\"") + &label([x, y], Anchor::Middle, words));
        }
        sheet.add(titled(&graph.names[variable], &marks));
    }
    for (number, edges) in arrows.iter().enumerate() {
        let lags = if edges[0].lag > 0 { format!(" (lag {})", lags(edges)) } else { String::new() };
        sheet.add(placer.place(&(two_places(edges[0].standardised_weight) + &lags), clearest_first(&curves, number)));
    }

    let lagged = Pen { colour: GREY, width: 1.6, has_head: true, is_dashed: true }.sample("lagged");
    sheet.key(pens.signs(edges.iter().any(|edge| !edge.oriented)).into_iter().chain([lagged]));
    let responding = crate::answers::by_size(&found.response, &found.sd).len();
    if points.len() < responding {
        sheet.note(&format!("These are {} of the {} that respond.", points.len(), count(responding, "variable")));
    }
    Some(sheet.finish(
        "The edges that carry the change, with their weights in standard deviations. The cause is the black dot. Under \
         each variable is its summed response, in its units. mediators.csv has how much of that passes through each other.",
    ))
}
