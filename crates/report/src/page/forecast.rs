//! The page of a forecast, and what that of a backtest shares with it.

use super::Page;
use super::cadre::of_data;
use crate::figures::forecast::{self as figures, Panel, Shown, when};
use crate::words::{count, significant, stated_percent};
use crate::{About, Run};
use hindcause_models::cadre::Choice;
use hindcause_models::forecast::{Fit, Forecast};
use hindcause_series::{Series, Warning};

/// Up to so many forecasts are also put into words.
const TOLD: usize = 3;

/// Without a fit, the forecast came from a saved model.
pub fn of_forecast(
    run: &Run,
    series: &Series,
    forecast: &Forecast,
    fit: Option<&Fit>,
    (about, warnings): (&About, &[Warning]),
) -> Page {
    let (series, mean) = (&series.clone().ordered_like(&forecast.mean), &forecast.mean);
    let (shown, horizon) = (Shown::of(series, forecast), mean.member_ranges()[0].len());
    let row = |(variable, [past, future]): &Panel| {
        let latest = past.clone().rev().map(|row| series.row(row)[*variable]).find(|value| !value.is_nan());
        let [last, lower, upper] =
            [mean, &forecast.lower, &forecast.upper].map(|part| part.row(future.end - 1)[*variable]);
        let number = |value: f64| rounded(value, upper - lower);
        let [latest, first] = [latest.unwrap_or(f64::NAN), mean.row(future.start)[*variable]].map(number);
        [
            Shown::name(series, *variable, past.start),
            latest,
            first,
            number(last),
            format!("{} to {}", number(lower), number(upper)),
        ]
    };
    let (rows, aim) = (Vec::from_iter(shown.panels.iter().map(row)), stated_percent(forecast.coverage));

    let span = match mean.member(0) {
        Some(_) => " after the end of each series".into(),
        None if horizon == 1 => format!(": {}", when(mean, 0)),
        None => format!(", from {} to {}", when(mean, 0), when(mean, horizon - 1)),
    };
    let mut findings = vec![of_data(series, false), format!("The forecast covers {}{span}.", count(horizon, "step"))];
    findings.extend(rows.iter().filter(|_| rows.len() <= TOLD).map(|[name, latest, _, last, interval]| {
        format!(
            "{name} stood at {latest}. At the last step it should be about {last}, with a {aim} interval of {interval}."
        )
    }));
    findings.push(fit.map_or("It comes from a saved model, and nothing was fitted to these data.".into(), of_model));
    findings.push(format!(
        "The intervals are meant to hold {aim} of the values, if the future behaves like the past. The command backtest \
         measures that, and the errors, on rows that the model has not seen."
    ));

    let mut page = Page::new("Forecast", about, findings, warnings);
    page.figures("Maps", figures::of_departures(series, mean));
    page.figures("Forecast", figures::of_outlook(series, forecast, &shown));
    let lead = format!("The interval is that of the last step. {}", shown.note);
    let columns = ["Variable", "Latest", "First step", "Last step", "Interval"];
    page.table("Values", lead.trim_end(), &columns, rows.into_iter().map(Vec::from));
    page.figures("Training", fit.and_then(figures::of_learning));
    page.about(about, warnings);
    page.settings(run, &fit.map_or(Vec::new(), |fit| choices(run, fit)));
    page
}

/// With the digits that tell values apart within an interval of this width.
fn rounded(value: f64, width: f64) -> String {
    let digits = ((value / width).abs().log10().ceil() + 2.0).clamp(3.0, 10.0);
    if value.is_nan() { "unknown".into() } else { significant(value, (digits as usize).max(3)) }
}

fn chosen(fit: &Fit, setting: &str) -> usize {
    fit.choices.iter().find(|choice| choice.setting == setting).map_or(0, |choice| choice.value)
}

/// What the model is made of.
pub(super) fn of_model(fit: &Fit) -> String {
    let linear = format!("The model reads the latest {}", count(fit.model.lookback(), "row"));
    let reads =
        format!("{} and {}", count(chosen(fit, "latents"), "hidden driver"), count(chosen(fit, "edges"), "edge"));
    match chosen(fit, "learned_percent") {
        0 => format!("{linear}, by its linear path alone, which forecasts each variable from its own past."),
        share => format!("{linear}. Its joint path, which has {reads}, gives {share}% of a forecast on average."),
    }
}

/// The horizon and the parts of the split, and then what the fit chose.
pub(super) fn choices(run: &Run, Fit { model, split, choices, .. }: &Fit) -> Vec<Choice> {
    let validation = match run.settings["model"]["no_refit"] == true {
        true => "They come next, and judge every choice. Nothing is fitted to them.",
        false => "They come next, and judge every choice. Then the model is fitted again, to them too.",
    };
    let rows = [
        ("horizon", model.horizon(), "So many steps are forecast at once."),
        ("training_rows", split.training, "They come first, and everything is fitted to them."),
        ("validation_rows", split.validation - split.training, validation),
        ("test_rows", split.test - split.validation, "They come last, and are only scored."),
    ];
    let rows = rows.into_iter().filter(|row| row.1 > 0);
    rows.map(|(setting, value, reason)| Choice { setting, value, reason: reason.into() })
        .chain(choices.clone())
        .collect()
}
