//! Forecasts with their intervals, after the values that led up to them.

use super::{evenly, units, when};
use crate::figures::lines::{BAND, Chart, TimeAxis};
use crate::svg::axis::{Axis, range};
use crate::svg::colour::{GREY, INK, LINES};
use crate::svg::text::shorten;
use crate::svg::{Figure, SYMBOL, Sheet, line};
use crate::words::{count, stated_percent, thousands};
use hindcause_models::forecast::{Backtest, Forecast};
use hindcause_series::{Dates, Series};
use std::ops::Range;

pub(super) const OUTLOOK: [&str; 3] = ["forecast.svg", "forecast_2.svg", "forecast_3.svg"];
pub(super) const EXAMPLES: &str = "examples.svg";
/// On one sheet.
const PANELS: usize = 8;
/// The panels that stand for many variables or windows.
const FEW: usize = 6;
const MAX_MEMBERS: usize = 4;

/// One variable around one origin.
struct Window {
    /// The steps before the origin, and then those that are forecast.
    times: Series,
    /// What happened, from the first step on, as far as is known.
    values: Vec<f64>,
    /// The forecast, its lower bound and its upper.
    ahead: Vec<[f64; 3]>,
}

/// The rows that are drawn before an origin, from `start` on.
fn lead_up(start: usize, origin: usize, horizon: usize) -> Range<usize> {
    origin.saturating_sub((2 * horizon).max(48)).max(start)..origin
}

/// The times of some rows of one series after another.
fn times(parts: &[(&Series, Range<usize>)]) -> Series {
    let rows = || parts.iter().flat_map(|(series, rows)| rows.clone().map(move |row| (*series, row)));
    let labels = Vec::from_iter(rows().map(|(series, row)| series.time(row)));
    let dates = rows().map(|(series, row)| Some(series.dates()?.steps[row])).collect::<Option<_>>();
    let labelled = Series::without_variables(labels.len()).with_time(labels).expect("each step has a label");
    match parts[0].0.dates().zip(dates) {
        Some((first, steps)) => labelled.redated(Dates { calendar: first.calendar, steps }),
        None => labelled,
    }
}

impl Window {
    fn draw(&self, sheet: &mut Sheet, heading: &str, units: &str, height: f64) {
        let (time, origin) = (TimeAxis::of(&self.times), self.times.steps() - self.ahead.len());
        let up = Axis::padded(range(self.values.iter().chain(self.ahead.as_flattened()).copied()), height / 18.0);
        sheet.panel(heading);
        let chart = Chart::new(sheet, height, (&time.axis, time.name), (up, &shorten(units, height)));
        // From the latest value on, so that even a single step has a width.
        let ahead = [[self.values[origin - 1]; 3]].into_iter().chain(self.ahead.iter().copied());
        let ahead = Vec::from_iter(time.positions[origin - 1..].iter().copied().zip(ahead));
        let now = chart.at([ahead[0].0, 0.0])[0];
        sheet.add(
            chart.band(ahead.iter().map(|&(x, [_, lower, upper])| (x, [lower, upper])))
                + &line([now, chart.area.top], [now, chart.area.bottom()], GREY, 0.7),
        );
        sheet.add(chart.line(time.positions.iter().zip(&self.values).map(|(&x, &value)| ([x, value], false)), INK));
        sheet.add(chart.line(ahead.iter().map(|&(x, [mean, ..])| ([x, mean], false)), LINES[0]));
    }
}

fn key(sheet: &mut Sheet, values: &str, coverage: f64) {
    let symbol = |colour, width| line([0.0, 0.0], [SYMBOL, 0.0], colour, width);
    sheet.key([
        (symbol(INK, 2.0), values.into()),
        (symbol(LINES[0], 2.0), "forecast".into()),
        (symbol(BAND, 11.0), format!("{} interval", stated_percent(coverage))),
    ]);
}

/// So many variables: up to half from those that have no place, such as an index beside a field, and then the others.
fn sample(series: &Series, variables: Vec<usize>, most: usize) -> Vec<usize> {
    let (placed, others): (Vec<_>, Vec<_>) =
        variables.into_iter().partition(|&at| series.geography().is_some_and(|all| all.sites[at].is_some()));
    let others = evenly(&others, most.div_ceil(2).max(most.saturating_sub(placed.len())));
    [&others[..], &evenly(&placed, most - others.len())].concat()
}

/// A variable, with a member's rows in the data and in the forecast.
pub type Panel = (usize, [Range<usize>; 2]);

/// The variables and members of a forecast that get a panel.
pub struct Shown {
    pub panels: Vec<Panel>,
    /// Says which they are, if not all.
    pub note: String,
}

impl Shown {
    /// `series` has the forecast's columns, in its order.
    pub fn of(series: &Series, forecast: &Forecast) -> Shown {
        let members = Vec::from_iter(series.member_ranges().into_iter().zip(forecast.mean.member_ranges()));
        let (columns, drawn) = (series.names().len(), &members[..members.len().min(MAX_MEMBERS)]);
        let mut variables = Vec::from_iter(0..columns);
        variables.retain(|&at| forecast.mean.column(at).any(|value| !value.is_nan()));
        if variables.len() * drawn.len() > PANELS * OUTLOOK.len() {
            let varies = |&at: &usize| forecast.lower.column(at).zip(forecast.upper.column(at)).any(|(a, b)| a < b);
            variables.retain(varies);
            variables = sample(series, variables, FEW.div_ceil(drawn.len()));
        }
        let parts = [
            (variables.len() < columns).then(|| format!("{} of {}", variables.len(), count(columns, "variable"))),
            (drawn.len() < members.len())
                .then(|| format!("the first {MAX_MEMBERS} of {} series", thousands(members.len()))),
        ];
        let parts = Vec::from_iter(parts.into_iter().flatten()).join(", in ");
        let of_variable = |at| drawn.iter().map(move |(past, future)| (at, [past.clone(), future.clone()]));
        Shown {
            panels: variables.into_iter().flat_map(of_variable).collect(),
            note: if parts.is_empty() { parts } else { format!("Shown: {parts}. All are in forecast.csv.") },
        }
    }

    /// The name of a variable, and of the member that has this row.
    pub fn name(series: &Series, variable: usize, row: usize) -> String {
        let name = &series.names()[variable];
        series.member(row).map_or(name.clone(), |member| format!("{name}, series {member}"))
    }
}

/// The latest values and the forecast, on as many sheets as they need.
pub fn of_outlook(
    series: &Series,
    Forecast { mean, lower, upper, coverage, .. }: &Forecast,
    shown: &Shown,
) -> Vec<Figure> {
    let per_sheet = shown.panels.len().div_ceil(shown.panels.len().div_ceil(PANELS).max(1)).max(1);
    let figure = |(file, panels): (&str, &[Panel])| {
        let mut sheet = Sheet::new(file, if file == OUTLOOK[0] { "Forecast" } else { "Forecast, continued" });
        for (variable, [past, future]) in panels.iter().cloned() {
            let past = lead_up(past.start, past.end, future.len());
            let window = Window {
                times: times(&[(series, past.clone()), (mean, future.clone())]),
                values: past.clone().map(|row| series.row(row)[variable]).collect(),
                ahead: future.map(|row| [mean, lower, upper].map(|part| part.row(row)[variable])).collect(),
            };
            let height = if shown.panels.len() > 2 { 105.0 } else { 220.0 };
            window.draw(&mut sheet, &Shown::name(series, variable, past.start), units(series, variable), height);
        }
        key(&mut sheet, "data", *coverage);
        sheet.note(&shown.note);
        sheet.finish(format!(
            "The latest values, and from the grey line on the forecast, in the data's units. At each step, {} of the \
             values should fall within the band. A forecast is a mean, so it is smoother than what will happen.",
            stated_percent(*coverage)
        ))
    };
    OUTLOOK.into_iter().zip(shown.panels.chunks(per_sheet)).map(figure).collect()
}

/// Some test windows against what happened, if any variable was scored.
pub fn of_examples(series: &Series, backtest: &Backtest) -> Option<Figure> {
    let (horizon, columns, ages) = (backtest.by_step.len(), series.names().len(), series.ages());
    let origins = Vec::from_iter(backtest.origins());
    let scored = (0..columns).filter(|&at| backtest.by_variable[at].values() > 0);
    let variables = sample(series, scored.collect(), FEW);
    variables.first()?;

    let mut sheet = Sheet::new(EXAMPLES, "Example forecasts");
    let origins = evenly(&origins, variables.len().max(FEW / 2));
    for at in 0..origins.len().max(variables.len()) {
        let (origin, variable) = (origins[at % origins.len()], variables[at % variables.len()]);
        let (all, origin) = (backtest.predictions_f64(origin..origin + 1, true).next()?, backtest.row(origin));
        let parts = |step| [&all.mean, &all.lower, &all.upper].map(|part| part[step * columns + variable]);
        let rows = lead_up(origin - ages[origin], origin, horizon).start..origin + horizon;
        let window = Window {
            times: times(&[(series, rows.clone())]),
            values: rows.map(|row| series.row(row)[variable]).collect(),
            ahead: (0..horizon).map(parts).collect(),
        };
        let heading = format!("{}, from {}", Shown::name(series, variable, origin), when(series, origin));
        window.draw(&mut sheet, &heading, units(series, variable), 105.0);
    }
    key(&mut sheet, "what happened", backtest.fit.model.coverage());
    Some(sheet.finish(
        "Each forecast knew only what lies left of the grey line. The windows and variables are spread evenly, with no \
         regard to their errors. All are in predictions.npy.",
    ))
}
