//! Changes over time, with their intervals.

use super::{CUMULATIVE, REPLAY, RESPONSES};
use crate::answers::{Answer, by_size};
use crate::figures::lines::{BAND, Chart, TimeAxis, tiles};
use crate::figures::units;
use crate::svg::axis::{Axis, range};
use crate::svg::colour::{FAINT, INK, LINES};
use crate::svg::text::shorten;
use crate::svg::{Area, Figure, SYMBOL, Sheet, WIDTH, dot, line};
use crate::words::{count, percent};
use hindcause_models::cadre::effects::{COVERAGE, Effect, Replay, Responses, WhatIf};
use hindcause_series::Series;

const RESPONSE_PANELS: usize = 12;
const REPLAY_PANELS: usize = 6;
/// Up to so many steps are each marked with a dot.
const DOTTED: usize = 25;

/// The cause, the variables that change most, and then others.
fn shown(changes: &Series, sd: &[f64], cause: usize, most: usize) -> Vec<usize> {
    let mut shown = vec![cause];
    for at in by_size(changes, sd).into_iter().chain(0..sd.len()) {
        shown.extend((shown.len() < most && !shown.contains(&at)).then_some(at));
    }
    shown
}

fn sample(colour: &str, width: f64, meaning: &str) -> (String, String) {
    (line([0.0, 0.0], [SYMBOL, 0.0], colour, width), meaning.to_owned())
}

fn note_others(sheet: &mut Sheet, shown: usize, all: usize, file: &str) {
    if shown < all {
        sheet
            .note(&format!("These are the {shown} of {} that change most. All are in {file}.", count(all, "variable")));
    }
}

/// The responses step by step, and their sums.
pub fn of_responses(question: &Effect, found: &Responses) -> Vec<Figure> {
    let (names, steps) = (found.response.names(), found.response.steps());
    let shown = shown(&found.response, &found.sd, found.cause, RESPONSE_PANELS);
    let across = Axis::numbers([0.0, (steps - 1).max(1) as f64], (steps - 1).clamp(1, 6) as f64);
    let figure = |file: &str, title: &str, (centre, [low, high]): (&Series, &[Series; 2]), direct: Option<&Series>| {
        let mut sheet = Sheet::new(file, &shorten(&format!("{title} when {}", Answer::change(question)), 0.72 * WIDTH));
        for (tile, &at) in tiles(&mut sheet, shown.len()).into_iter().zip(&shown) {
            let points =
                |series: &Series| Vec::from_iter(series.column(at).enumerate().map(|(step, y)| [step as f64, y]));
            let all = [centre, low, high].into_iter().chain(direct).flat_map(|series| series.column(at));
            let up = Axis::padded(range(all.chain([0.0])), 5.0);
            let heading = format!("{}{}", names[at], if found.direction_unknown[at] { " *" } else { "" });
            let chart = Chart::in_tile(&mut sheet, tile, &heading, (&across, "Step"), (up, units(centre, at)));
            let bounds = points(low).into_iter().zip(high.column(at)).map(|([step, low], high)| (step, [low, high]));
            sheet.add(chart.band(bounds) + &chart.level(0.0));
            let lines = direct.map(|direct| (direct, LINES[1])).into_iter().chain([(centre, LINES[0])]);
            for (series, colour) in lines {
                sheet.add(chart.line(points(series).into_iter().map(|point| (point, false)), colour));
            }
            let dots = points(centre).into_iter().filter(|_| steps <= DOTTED);
            sheet.add(dots.map(|point| dot(chart.at(point), 1.8, LINES[0], "none")).collect());
        }
        let interval = sample(BAND, 11.0, &format!("{} interval", percent(COVERAGE)));
        let key = [sample(LINES[0], 2.0, "by all paths"), interval];
        sheet.key(key.into_iter().chain(direct.map(|_| sample(LINES[1], 2.0, "direct part, where it differs"))));
        if shown.iter().any(|&at| found.direction_unknown[at]) {
            sheet.note("* The response depends on a link of unknown direction, and the interval spans its readings.");
        }
        note_others(&mut sheet, shown.len(), names.len(), "effects.csv");
        sheet
    };
    let by_step = figure(RESPONSES, "Response", (&found.response, &found.interval), Some(&found.direct)).finish(
        "The mean change of each variable at each step, in its own units. The band allows for the errors of the weights \
         and for edges that may be wrong or missing. It takes the model's assumptions as given.",
    );
    let summed = (steps > 1).then(|| {
        figure(CUMULATIVE, "Summed response", (&found.cumulative, &found.cumulative_interval), None)
            .finish("The sum of the changes from step 0 up to each step, in each variable's units.")
    });
    [by_step].into_iter().chain(summed).collect()
}

/// What happened beside what would have. Of several series, the first is drawn.
pub fn of_replay(question: &WhatIf, found: &Replay) -> Figure {
    let first = Vec::from_iter(found.observed.member_ranges().swap_remove(0));
    let (times, names) = (found.observed.at(&first), found.observed.names());
    let (time, shown) = (TimeAxis::of(&times), shown(&found.difference, &found.sd, found.cause, REPLAY_PANELS));
    let title = format!("With {} changed during {}", question.cause, question.during);
    let mut sheet = Sheet::new(REPLAY, &shorten(&title, 0.72 * WIDTH));
    for &at in &shown {
        let value = |series: &Series, row: usize| series.row(row)[at];
        let bounds = |row: usize| {
            let bounds = found.interval.as_ref().map(|bounds| bounds.each_ref().map(|bound| value(bound, row)));
            bounds.unwrap_or([f64::NAN; 2]).map(|change| value(&found.observed, row) + change)
        };
        let values =
            first.iter().flat_map(|&row| [[value(&found.observed, row), value(&found.replayed, row)], bounds(row)]);
        sheet.panel(&names[at]);
        let up = Axis::padded(range(values.flatten()), 5.0);
        let chart = Chart::new(&mut sheet, 105.0, (&time.axis, time.name), (up, &shorten(units(&times, at), 105.0)));
        let set = first.iter().filter(|&&row| found.is_set[row]);
        let [left, right] = range(set.map(|&row| chart.at([time.positions[row], 0.0])[0]));
        let period = Area { left, width: (right - left).max(2.0), ..chart.area };
        sheet.add(period.rect(&format!("fill=\"{FAINT}\" fill-opacity=\"0.6\"")));
        sheet.add(chart.band(first.iter().map(|&row| (time.positions[row], bounds(row)))));
        for (series, colour) in [(&found.replayed, LINES[0]), (&found.observed, INK)] {
            let point = |&row: &usize| ([time.positions[row], value(series, row)], times.seams().contains(&row));
            sheet.add(chart.line(first.iter().map(point), colour));
        }
    }
    let interval = found.interval.as_ref().map(|_| sample(BAND, 11.0, &format!("{} interval", percent(COVERAGE))));
    let key = [sample(INK, 2.0, "what happened"), sample(LINES[0], 2.0, "what would have happened")];
    sheet.key(key.into_iter().chain(interval).chain([sample(FAINT, 11.0, "the cause is set")]));
    note_others(&mut sheet, shown.len(), names.len(), "what_if.csv");
    if let Some(label) = times.member(0).filter(|_| first.len() < found.observed.steps()) {
        sheet.note(&format!("This is the first of several series, {}.", shorten(label, 300.0)));
    }
    sheet.finish(
        "The record, and its replay with the same noise, in each variable's units. Where the two agree, the change made \
         no difference. The band allows for the errors of the weights and for edges that may be wrong or missing.",
    )
}
