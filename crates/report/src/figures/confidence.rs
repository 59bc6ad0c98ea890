//! What a bootstrap says of the strongest edges.

use crate::svg::axis::{Axis, range};
use crate::svg::colour::{self, GREY};
use crate::svg::text::{self, Anchor, label};
use crate::svg::{Area, Figure, MARGIN, SYMBOL, Sheet, WIDTH, dot, line, titled};
use crate::words::{self, percent, strongest};
use hindcause_models::cadre::Confidence;
use hindcause_series::CausalGraph;

pub(super) const FILE: &str = "bootstrap.svg";
const MAX_FITTED: usize = 30;
/// Of the edges that the fit lacks, so many are shown if at least half the replicates have them.
const MAX_MISSED: usize = 6;
const ROW: f64 = 18.0;

/// `confidence` is as in [`Fit::confidence`](hindcause_models::cadre::Fit::confidence), for this graph.
pub fn of_confidence(graph: &CausalGraph, confidence: &[Confidence]) -> Option<Figure> {
    let (fitted, missed) = confidence.split_at(graph.edges.len());
    let is_cross = |found: &&Confidence| found.edge.cause != found.edge.effect;
    let mut rows = Vec::from_iter(fitted.iter().filter(is_cross));
    rows.sort_by(|a, b| b.edge.standardised_weight.abs().total_cmp(&a.edge.standardised_weight.abs()));
    let (all, in_fit) = (rows.len(), rows.len().min(MAX_FITTED));
    rows.truncate(in_fit);
    rows.extend(missed.iter().filter(is_cross).filter(|found| found.frequency >= 0.5).take(MAX_MISSED));
    rows.first()?;

    let mut sheet = Sheet::new(FILE, "Confidence in the edges");
    let labels =
        Vec::from_iter(rows.iter().map(|found| words::edge(graph, &found.edge, |name| text::shorten(name, 135.0))));
    let (left, height) = (MARGIN + text::widest(&labels) + 6.0, ROW * rows.len() as f64 + 6.0);
    let top = sheet.reserve(height + 54.0) + 28.0;
    let shares = Area { left: WIDTH - 186.0, top, width: 130.0, height };
    let weights = Area { left, top, width: shares.left - left - 36.0, height };
    let interval = |found: &Confidence| found.interval.map(|end| found.edge.standardise(end));
    let reach = rows.iter().flat_map(|found| interval(found).into_iter().chain([found.edge.standardised_weight, 0.0]));
    let weight_axis = Axis::padded(range(reach), weights.width / 50.0);
    let share_axis = Axis { range: [0.0, 1.0], ticks: [0.0, 0.5, 1.0].map(|share| (share, percent(share))).into() };
    for (area, axis, heading) in [(weights, &weight_axis, "Standardised weight"), (shares, &share_axis, "Found again")]
    {
        sheet.panel_at([area.left, top - 13.0], heading);
        sheet.add(axis.below(area) + &area.frame());
    }
    let x = |weight: f64| weight_axis.x(weights, weight);
    sheet.add(line([x(0.0), top], [x(0.0), weights.bottom()], GREY, 0.8));

    for (row, (found, name)) in rows.iter().zip(&labels).enumerate() {
        let (y, [low, high]) = (top + 3.0 + ROW * (row as f64 + 0.5), interval(found));
        let colour = colour::of_sign(found.edge.standardised_weight);
        let marks = [
            label([left - 6.0, y], Anchor::End, name),
            if (high - low).is_finite() { line([x(low), y], [x(high), y], colour, 1.6) } else { String::new() },
            dot([x(found.edge.standardised_weight), y], 3.0, if row < in_fit { colour } else { "white" }, colour),
            line([shares.left, y], [share_axis.x(shares, found.frequency), y], "#8b949e", ROW - 7.0),
            label([WIDTH - MARGIN, y], Anchor::End, &percent(found.frequency)),
        ];
        sheet.add(titled(&words::weighted_edge(graph, &found.edge), &marks.concat()));
    }
    let symbol = |fill: &str| dot([SYMBOL / 2.0, 0.0], 3.0, fill, GREY);
    let entries = [
        (symbol(GREY), "weight in the fit".into()),
        (line([0.0, 0.0], [SYMBOL, 0.0], GREY, 1.6), "middle 95% of the replicates".into()),
    ];
    sheet.key(
        entries.into_iter().chain((rows.len() > in_fit).then(|| (symbol("white"), "not in the fit: median".into()))),
    );
    sheet.note(&format!("Shown from the fit: {} between variables.", strongest(in_fit, all, "edge")));
    Some(sheet.finish(
        "The fit was repeated on resampled data. Each interval covers the weights of the replicates, with zero where one lacks \
         the edge, and each bar is the share of replicates that have it. All are in bootstrap.csv.",
    ))
}
