//! The transport of a field, as arrows over its cells.

use super::doubt::faded;
use crate::map::{MAX_FIELDS, Map};
use crate::svg::arrow::Pen;
use crate::svg::colour::{INK, round_above};
use crate::svg::{Figure, SYMBOL, Sheet, tinting, titled};
use crate::words::{count, significant, thousands};
use hindcause_models::cadre::Transport;
use hindcause_series::Wind;
use std::collections::BTreeMap;

pub(super) const FILE: &str = "transport.svg";
/// Cynthia Brewer's blues, from slow to fast, and a grey for cells without significant transport.
const SPEEDS: [&str; 5] = ["#e3eef8", "#cfe1f2", "#b5d4e9", "#93c4de", "#6baed6"];
const UNSURE: &str = "#f6f6f7";
/// In pixels: the least distance between two arrows, the length of the longest, and that of one that still shows.
const APART: f64 = 19.0;
const LONGEST: f64 = 46.0;
const SHORTEST: f64 = 2.0;
/// The scale ends near the speed that this share of the cells stay under, so that a few wild ones do not shrink the rest.
const COVERED: f64 = 0.95;

fn speed(cell: &Transport) -> f64 {
    cell.velocity[0].hypot(cell.velocity[1])
}

/// A round speed at which the scale ends. It covers twice the usual error too, so that mere noise looks small.
fn top_speed(cells: &[&Transport]) -> f64 {
    let quantile = |share: f64, value: fn(&&Transport) -> f64| {
        let mut values = Vec::from_iter(cells.iter().map(value));
        values.sort_by(f64::total_cmp);
        values[(share * (values.len() - 1) as f64) as usize]
    };
    round_above(
        quantile(COVERED, |cell| speed(cell)).max(quantile(0.5, |cell| 2.0 * cell.error[0].hypot(cell.error[1]))),
    )
}

fn title(cell: &Transport) -> String {
    let [east, north] =
        [0, 1].map(|at| format!("{} ± {}", significant(cell.velocity[at], 3), significant(cell.error[at], 2)));
    format!("{}: {east} km east and {north} km north a step", cell.position.name())
}

fn panel(map: &Map, sheet: &mut Sheet, field: usize, cells: &[&Transport], wind: Option<&Wind>, seconds: Option<f64>) {
    let by_variable = BTreeMap::from_iter(cells.iter().map(|&cell| (cell.variable, cell)));
    let (top, shown) = (top_speed(cells), map.thinned(by_variable.keys().copied(), APART));
    let longest = (0.95 * map.view.spacing * (APART / map.view.spacing).ceil()).min(LONGEST);
    let pen = Pen { colour: INK, width: (longest / 24.0).clamp(1.0, 1.6), has_head: true, is_dashed: false };
    let arrow = |variable: &usize| {
        let (cell, length) = (by_variable[variable], longest * (speed(by_variable[variable]) / top).min(1.0));
        let marks = (length >= SHORTEST).then(|| pen.draw(map.along(cell.position, cell.velocity, length)))?;
        Some(titled(&title(cell), &if cell.significant { marks } else { faded(&marks) }))
    };
    let colour = |variable: usize| {
        let cell = by_variable.get(&variable)?;
        let class = ((speed(cell) / top * SPEEDS.len() as f64) as usize).min(SPEEDS.len() - 1);
        Some(if cell.significant { SPEEDS[class] } else { UNSURE })
    };
    let (wind, wind_key) = wind.and_then(|wind| map.wind_at(wind, &shown, [longest, 4.0 + longest / 14.0])).unzip();

    let sure = cells.iter().filter(|cell| cell.significant).count();
    let name = if map.fields().len() > 1 { format!(" of {}", map.field_name(field)) } else { String::new() };
    let thinned =
        if shown.len() < cells.len() { format!(", with arrows at {}", thousands(shown.len())) } else { String::new() };
    sheet.panel(&format!(
        "Velocity{name}: significant in {} of {}{thinned}",
        thousands(sure),
        count(cells.len(), "cell")
    ));
    let (shaded, _) = map.coloured(field, colour);
    map.panel(
        sheet,
        &tinting(&shaded),
        &(wind.unwrap_or_default() + &String::from_iter(shown.iter().filter_map(arrow))),
    );

    let km = top * SYMBOL / longest;
    let metric = seconds.map_or(String::new(), |seconds| format!(" ({} m/s)", significant(1000.0 * km / seconds, 2)));
    let (symbol, meaning) = pen.sample(&format!("{} km a step{metric}", significant(km, 2)));
    let unsure = (sure < cells.len()).then(|| (faded(&symbol), "not significant".to_owned()));
    sheet.key([(symbol, meaning)].into_iter().chain(unsure).chain(wind_key));
    if sure > 0 {
        let bounds = (0..=SPEEDS.len()).map(|at| significant(top * at as f64 / SPEEDS.len() as f64, 3));
        sheet.classes(&SPEEDS, bounds, "Speed where it is significant, in km a step");
    }
}

/// `seconds` is the length of a step, if that is known. Nothing if no cell is on the map.
pub(super) fn figure(map: &Map, transport: &[Transport], wind: Option<&Wind>, seconds: Option<f64>) -> Option<Figure> {
    let mut fields = BTreeMap::<usize, Vec<&Transport>>::new();
    for (cell, site) in transport.iter().filter_map(|cell| Some((cell, map.sites[cell.variable]?))) {
        fields.entry(site.field).or_default().push(cell);
    }
    fields.first_key_value()?;
    let mut sheet = map.sheet(FILE, "Transport");
    fields.iter().take(MAX_FIELDS).for_each(|(&field, cells)| panel(map, &mut sheet, field, cells, wind, seconds));
    map.note_further_fields(&mut sheet, fields.len());
    map.credit(&mut sheet);
    Some(sheet.finish(
        "Where anomalies move from one step to the next. Dark arrows on blue cells are significant, with a false \
         discovery rate of 5%. The numbers are in transport.csv.",
    ))
}
