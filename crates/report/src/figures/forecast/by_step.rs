//! A backtest's errors and coverage along the horizon.

use super::{method_colour, method_name, methods};
use crate::figures::lines::Chart;
use crate::svg::axis::{Axis, multiples, range, round_up};
use crate::svg::{Figure, SYMBOL, Sheet, dot, line};
use crate::words::{stated_percent, thousands};
use hindcause_models::forecast::{Backtest, Method, Scores};

pub(super) const ERRORS: &str = "errors_by_step.svg";
pub(super) const COVERED: &str = "coverage.svg";
const HEIGHT: f64 = 160.0;
/// Up to so many steps are marked by dots.
const DOTTED: usize = 24;

/// A line for each method, on a scale that takes in `levels`. The first of those is ruled.
fn chart(
    sheet: &mut Sheet,
    steps: &[Scores],
    methods: &[Method],
    (name, levels): (&str, &[f64]),
    value: impl Fn(&Scores, Method) -> f64,
) {
    let last = steps.len() as f64;
    let ticks = multiples(round_up(last / 12.0).max(1.0), [2.0, last]);
    let ticks = [1.0].into_iter().chain(ticks).map(|tick| (tick, thousands(tick as usize)));
    let across = Axis { range: [0.5, last + 0.5], ticks: ticks.collect() };
    let points =
        |method| Vec::from_iter(steps.iter().zip(1..).map(|(scores, at)| [f64::from(at), value(scores, method)]));
    let values = methods.iter().flat_map(|&method| points(method)).map(|point| point[1]);
    let up = Axis::padded(range(values.chain(levels.iter().copied())), HEIGHT / 24.0);
    let chart = Chart::new(sheet, HEIGHT, (&across, "Steps ahead"), (up, name));
    sheet.add(chart.level(levels[0]));
    for &method in methods.iter().rev() {
        let (points, colour) = (points(method), method_colour(method));
        sheet.add(chart.line(points.iter().map(|&point| (point, false)), colour));
        let dots = points.into_iter().filter(|point| steps.len() <= DOTTED && point[1].is_finite());
        sheet.add(dots.map(|point| dot(chart.at(point), 2.0, colour, colour)).collect());
    }
}

/// The squared error of each method, and the model's against that of ridge regression.
pub fn of_errors_by_step(backtest: &Backtest) -> Figure {
    let (mut sheet, steps, all) = (Sheet::new(ERRORS, "Errors by step"), &backtest.by_step, methods(backtest));
    sheet.panel("Mean squared error, in deviations of the training rows");
    chart(&mut sheet, steps, &all, ("MSE", &[0.0]), |scores, method| scores.of(method).mse);
    sheet.panel("Against ridge regression: below zero is better");
    let own = &all[..all.partition_point(|&method| (method as usize) < Method::Ridge as usize)];
    let excess = |scores: &Scores, method| 100.0 * (scores.of(method).mse / scores.of(Method::Ridge).mse - 1.0);
    chart(&mut sheet, steps, own, ("Difference in MSE, %", &[0.0, -1.0, 1.0]), excess);
    let symbol = |method| line([0.0, 0.0], [SYMBOL, 0.0], method_colour(method), 2.0);
    sheet.key(all.iter().map(|&method| (symbol(method), method_name(method).into())));
    let joint = match own.len() {
        1 => "The model is its linear path alone.",
        _ => "The gap between the two blue lines is what the joint path adds.",
    };
    sheet
        .finish(format!("Over all test windows and variables; lower is better. {joint} All are in scores_by_step.csv."))
}

/// The share of the values that the intervals held.
pub fn of_coverage(backtest: &Backtest) -> Figure {
    let (mut sheet, aim) = (Sheet::new(COVERED, "Coverage of the intervals"), 100.0 * backtest.fit.model.coverage());
    let scale = ("Values within, %", &[aim, aim - 10.0, 100.0][..]);
    chart(&mut sheet, &backtest.by_step, &[Method::Model], scale, |scores, _| 100.0 * scores.coverage());
    sheet.finish(format!(
        "The share of the test values that lay within the intervals. The aim is {}, the grey line: below it the \
         intervals were too narrow, and above it too wide.",
        stated_percent(backtest.fit.model.coverage())
    ))
}
