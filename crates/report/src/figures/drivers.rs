//! Each hidden driver's pattern and its course in time.

use super::lines::TimeAxis;
use hindcause_models::cadre::MAX_LATENTS;
use hindcause_series::Series;

use crate::loadings::Loadings;
use crate::map::{MAX_FIELDS, Map};
use crate::svg::axis::Axis;
use crate::svg::colour::{self, Diverging, GREY};
use crate::svg::text::{self, Anchor, label};
use crate::svg::{Area, Figure, MARGIN, Sheet, WIDTH, line, titled};
use crate::words::{count, percent, two_places};

const MAX_BARS: usize = 24;
const BAR: f64 = 17.0;

pub(super) fn files() -> impl Iterator<Item = String> {
    (0..MAX_LATENTS).map(|driver| format!("driver_z{driver}.svg"))
}

/// A driver's pattern in each field, with a scale of its own.
fn draw_pattern(map: &Map, sheet: &mut Sheet, name: &str, pattern: &[f64]) {
    for field in map.fields().into_iter().take(MAX_FIELDS) {
        let scale = Diverging::covering(map.sites_of(&[field]).map(|(variable, _)| pattern[variable]));
        map.shade(sheet, &[field], (pattern, scale), &format!("Pattern of {name}"));
        let units = match map.field_units(field) {
            "" => "the data's units".into(),
            units => text::shorten(units, 160.0),
        };
        sheet.colour_bar(scale, &format!("Change for one standard deviation of {name}, in {units}"));
    }
}

/// For each driver, its pattern and its loadings on a map, bars for variables that have no place, and then its series.
pub fn of_drivers(drivers: &Series, loadings: &[Loadings], data: &Series) -> Vec<Figure> {
    let (names, time) = (data.names(), TimeAxis::of(drivers));
    let map = data.geography().and_then(|geography| Map::new(names, geography));
    let patterns = if map.is_some() { Loadings::patterns(loadings, drivers, data) } else { Vec::new() };
    let figure = |(driver, (file, loadings)): (usize, (String, &Loadings))| {
        let name = &drivers.names()[driver];
        let (title, heading) = (format!("Hidden driver {name}"), format!("Correlation with {name}"));
        let mut sheet = map.as_ref().map_or_else(|| Sheet::new(&file, &title), |map| map.sheet(&file, &title));
        if let Some(map) = &map {
            draw_pattern(map, &mut sheet, name, &patterns[driver]);
            map.shade(&mut sheet, &map.fields(), (&loadings.0, Diverging::CORRELATION), &heading);
            sheet.colour_bar(Diverging::CORRELATION, "Correlation");
        }
        let is_placeless = |&variable: &usize| map.as_ref().is_none_or(|map| map.sites[variable].is_none());
        bars(&mut sheet, &heading, names, loadings, loadings.ranked((0..names.len()).filter(is_placeless)));
        sheet.panel(&format!("{name} over time"));
        time.chart(&mut sheet, 140.0, "Standard deviations", |step| drivers.row(step)[driver]);
        time.key(&mut sheet);
        map.iter().for_each(|map| map.credit(&mut sheet));

        let closest = loadings.ranked(0..names.len()).first().map_or(String::new(), |&variable| {
            format!(" It is closest to {} (r = {}).", names[variable], two_places(loadings.0[variable]))
        });
        let share = percent(loadings.explained());
        sheet.finish(format!(
            "On its own, {name} accounts for {share} of a variable's variance on average.{closest} Its sign is arbitrary: \
             pattern and series may be turned over together."
        ))
    };
    files().zip(loadings).enumerate().map(figure).collect()
}

/// `variables` come with the largest loading first. If all fit they are put in the data's order, the same for each driver.
fn bars(sheet: &mut Sheet, heading: &str, names: &[String], Loadings(loadings): &Loadings, mut variables: Vec<usize>) {
    match variables.len() {
        0 => return,
        all if all > MAX_BARS => {
            sheet.panel(&format!("{heading}: the closest {MAX_BARS} of {}", count(all, "variable")));
            variables.truncate(MAX_BARS);
        }
        _ => {
            sheet.panel(heading);
            variables.sort_unstable();
        }
    }
    let labels = Vec::from_iter(variables.iter().map(|&variable| text::shorten(&names[variable], 260.0)));
    let (left, height) = ((MARGIN + text::widest(&labels) + 6.0).max(62.0), BAR * variables.len() as f64 + 6.0);
    let area = Area { left, top: sheet.reserve(height + 32.0) + 6.0, width: WIDTH - left - 56.0, height };
    let axis = Axis::numbers([-1.0, 1.0], 4.0);
    sheet.add(axis.below(area) + &area.frame());
    let zero = axis.x(area, 0.0);
    for (row, (&variable, name)) in variables.iter().zip(&labels).enumerate() {
        let (loading, y) = (loadings[variable], area.top + 3.0 + BAR * (row as f64 + 0.5));
        let marks = line([zero, y], [axis.x(area, loading), y], colour::of_sign(loading), BAR - 6.0)
            + &label([left - 6.0, y], Anchor::End, name)
            + &label([WIDTH - MARGIN, y], Anchor::End, &two_places(loading));
        sheet.add(titled(&names[variable], &marks));
    }
    sheet.add(line([zero, area.top], [zero, area.bottom()], GREY, 0.8));
}
