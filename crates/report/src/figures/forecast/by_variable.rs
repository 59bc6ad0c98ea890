//! A backtest's errors for each variable: on a map, and as dots for those that are few or have no place.

use super::{evenly, method_colour, method_name, methods};
use crate::figures::NAMED;
use crate::map::Map;
use crate::svg::axis::{Axis, multiples, range};
use crate::svg::colour::{Diverging, FAINT};
use crate::svg::text::{self, Anchor, label};
use crate::svg::{Area, Figure, MARGIN, SYMBOL, Sheet, WIDTH, dot, line, titled};
use crate::words::{count, significant};
use hindcause_models::forecast::{Backtest, Method, Scores};
use hindcause_series::Series;

pub(super) const MAP: &str = "skill_map.svg";
pub(super) const DOTS: &str = "errors_by_variable.svg";
const ROW: f64 = 18.0;
/// Smaller errors are drawn as this, since a logarithmic scale has no zero.
const LEAST: f64 = 1e-8;

/// The percentage of a baseline's squared error that the model saves.
fn skill(scores: &Scores, baseline: Method) -> f64 {
    100.0 * (1.0 - scores.of(Method::Model).mse / scores.of(baseline).mse)
}

/// Those that would be empty are left out.
pub fn of_errors_by_variable(series: &Series, backtest: &Backtest) -> impl Iterator<Item = Figure> {
    let (names, scores) = (series.names(), &backtest.by_variable);
    let map = series.geography().and_then(|geography| Map::new(names, geography));
    let is_listed = |&at: &usize| names.len() <= NAMED || map.as_ref().is_none_or(|map| map.sites[at].is_none());
    let listed = Vec::from_iter((0..names.len()).filter(|&at| scores[at].values() > 0).filter(is_listed));
    map.map(|map| skill_map(&map, scores)).into_iter().chain(dots(names, backtest, listed))
}

fn skill_map(map: &Map, scores: &[Scores]) -> Figure {
    let mut sheet = map.sheet(MAP, "Skill");
    for baseline in [Method::Climatology, Method::Persistence, Method::Ridge] {
        let skills = Vec::from_iter(scores.iter().map(|scores| skill(scores, baseline)));
        let scale = Diverging { top: Diverging::for_most(skills.iter().copied()).top.min(100.0) };
        let name = method_name(baseline).to_lowercase();
        map.shade(&mut sheet, &map.fields(), (&skills, scale), &format!("Against {name}"));
        sheet.colour_bar(scale, &format!("Squared error saved against {name}, %"));
    }
    map.credit(&mut sheet);
    sheet.finish(
        "Over all test windows and steps. Red is where the model does better than the baseline, and blue where it does \
         worse. Each map has its own scale. All errors are in scores_by_variable.csv.",
    )
}

/// Over the logarithms to base 10.
fn logarithmic([low, high]: [f64; 2]) -> Axis {
    let range = [low - 0.2, high + 0.2];
    let factors: &[f64] = if high - low > 3.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let ticks = multiples(1.0, [range[0] - 1.0, range[1]])
        .flat_map(|power| factors.iter().map(move |factor| power + factor.log10()));
    let ticks = ticks.filter(|tick| (range[0]..=range[1]).contains(tick));
    Axis { range, ticks: ticks.map(|tick| (tick, significant(10f64.powf(tick), 1))).collect() }
}

fn dots(names: &[String], backtest: &Backtest, mut variables: Vec<usize>) -> Option<Figure> {
    variables.first()?;
    let (mut sheet, scores, all) = (Sheet::new(DOTS, "Errors by variable"), &backtest.by_variable, variables.len());
    if all > NAMED {
        variables.sort_by(|&a, &b| skill(&scores[b], Method::Ridge).total_cmp(&skill(&scores[a], Method::Ridge)));
        variables = [&variables[..1], &evenly(&variables[1..all - 1], NAMED - 2), &variables[all - 1..]].concat();
    }
    let labels = Vec::from_iter(variables.iter().map(|&at| text::shorten(&names[at], 220.0)));
    let (left, height) = ((MARGIN + text::widest(&labels) + 6.0).max(62.0), ROW * variables.len() as f64 + 6.0);
    let area = Area { left, top: sheet.reserve(height + 66.0) + 20.0, width: WIDTH - left - 90.0, height };
    let (methods, power) = (methods(backtest), |at: usize, method| scores[at].of(method).mse.max(LEAST).log10());
    let axis =
        logarithmic(range(variables.iter().flat_map(|&at| methods.iter().map(move |&method| power(at, method)))));
    sheet.add(
        axis.below(area) + &area.frame() + &label([WIDTH - MARGIN, area.top - 10.0], Anchor::End, "Against ridge"),
    );
    let name = "Mean squared error, in deviations of the training rows";
    sheet.add(label([area.centre()[0], area.bottom() + 30.0], Anchor::Middle, name));

    // Ridge is a ring, so that it shows around the model where the two agree.
    let mark = |at, method| match (method, method_colour(method)) {
        (Method::Ridge, colour) => dot(at, 5.5, "none", colour),
        (_, colour) => dot(at, 3.0, colour, colour),
    };
    for (row, (&at, name)) in variables.iter().zip(&labels).enumerate() {
        let (y, excess) = (area.top + 3.0 + ROW * (row as f64 + 0.5), -skill(&scores[at], Method::Ridge));
        let excess =
            if excess.abs() < 1000.0 { format!("{excess:+.1}%").replace('-', "−") } else { "far worse".into() };
        let mut marks = line([left, y], [area.right(), y], FAINT, 0.7) + &label([left - 6.0, y], Anchor::End, name);
        marks.extend(methods.iter().rev().map(|&method| mark([axis.x(area, power(at, method)), y], method)));
        sheet.add(titled(&names[at], &(marks + &label([WIDTH - MARGIN, y], Anchor::End, &excess))));
    }
    sheet.key(methods.iter().map(|&method| (mark([SYMBOL / 2.0, 0.0], method), method_name(method).into())));
    if all > NAMED {
        let all = count(all, "variable");
        sheet.note(&format!("Shown: {NAMED} of {all}, at even steps from the best against ridge to the worst."));
    }
    Some(sheet.finish(
        "Over all test windows and steps, on a logarithmic scale; left is better. The last column is the model's error \
         against that of ridge regression. All are in scores_by_variable.csv.",
    ))
}
