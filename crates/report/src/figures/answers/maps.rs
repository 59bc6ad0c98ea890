//! Changes on a map.

use super::{REPLAY_MAP, RESPONSE_MAP};
use crate::answers::Answer;
use crate::figures::units;
use crate::map::Map;
use crate::svg::colour::Diverging;
use crate::svg::text::shorten;
use crate::svg::{Figure, Sheet, WIDTH};
use crate::words::percent;
use hindcause_models::cadre::effects::{COVERAGE, Effect, Replay, Responses, WhatIf};
use hindcause_series::Series;

/// Beyond so many steps, only every so many are drawn.
const MAX_STEPS: usize = 13;
const MAX_FIELDS: usize = 3;

/// For each field, its panels on one scale. Each panel has a heading and a value for each variable of `series`.
fn shade(map: &Map, sheet: &mut Sheet, series: &Series, cause: usize, panels: &[(String, Vec<f64>)]) {
    for &field in map.fields().iter().take(MAX_FIELDS) {
        let variables = Vec::from_iter(map.sites_of(&[field]).map(|(variable, _)| variable));
        // The cause itself would bleach the rest.
        let others = variables.iter().filter(|&&variable| variable != cause);
        let scale = Diverging::covering(others.flat_map(|&variable| panels.iter().map(move |panel| panel.1[variable])));
        panels.iter().for_each(|(heading, values)| map.shade(sheet, &[field], (values, scale), heading));
        let units = units(series, variables[0]);
        sheet.colour_bar(
            scale,
            &if units.is_empty() { "Change".into() } else { format!("Change ({})", shorten(units, 300.0)) },
        );
    }
    map.credit(sheet);
}

/// A map for each step, if the variables have places.
pub fn of_response_maps(question: &Effect, found: &Responses) -> Option<Figure> {
    let (series, [low, high]) = (&found.response, &found.interval);
    let map = Map::new(series.names(), series.geography()?)?;
    let panel = |step: usize| {
        let if_sure =
            |at: usize| if low.row(step)[at] * high.row(step)[at] > 0.0 { series.row(step)[at] } else { f64::NAN };
        (format!("Step {step}"), Vec::from_iter((0..series.names().len()).map(if_sure)))
    };
    let panels = Vec::from_iter((0..series.steps()).step_by(series.steps().div_ceil(MAX_STEPS)).map(panel));
    let mut sheet =
        map.sheet(RESPONSE_MAP, &shorten(&format!("Response when {}", Answer::change(question)), 0.72 * WIDTH));
    shade(&map, &mut sheet, series, found.cause, &panels);
    Some(sheet.finish(format!(
        "The mean change at each place, step after step and on one scale. A place is left blank where the {} interval \
         of its change takes in zero. All values are in effects.csv and response.nc.",
        percent(COVERAGE)
    )))
}

/// The mean difference over the period, if the variables have places.
pub fn of_replay_map(question: &WhatIf, found: &Replay) -> Option<Figure> {
    let series = &found.difference;
    let map = Map::new(series.names(), series.geography()?)?;
    let rows = Vec::from_iter((0..series.steps()).filter(|&row| found.is_set[row]));
    let mean = |at: usize| rows.iter().map(|&row| series.row(row)[at]).sum::<f64>() / rows.len() as f64;
    let means = (0..series.names().len()).map(mean).map(|mean| if mean == 0.0 { f64::NAN } else { mean });
    let mut sheet = map.sheet(REPLAY_MAP, &shorten(&format!("With {} changed", question.cause), 0.72 * WIDTH));
    shade(
        &map,
        &mut sheet,
        series,
        found.cause,
        &[(format!("Mean difference during {}", question.during), means.collect())],
    );
    Some(sheet.finish("What would have happened less what did. A place that the change does not reach is left blank."))
}
