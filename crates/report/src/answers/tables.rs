//! Answers as tables, which become CSV files and the records of the Python package.

use super::Answer;
use crate::name_of;
use crate::tables::{Digits, as_text};
use hindcause_io::table::SERIES;
use hindcause_models::cadre::effects::{Comparison, Contributions, EdgeDifference, Replay, Responses};
use hindcause_series::Series;
use std::io::{self, Write};

const EFFECTS: &str = "effects.csv";
const MEDIATORS: &str = "mediators.csv";
const WHAT_IF: &str = "what_if.csv";
const ATTRIBUTION: &str = "attribution.csv";
const DIFFERENCES: &str = "differences.csv";
pub(super) const FILES: [&str; 5] = [EFFECTS, MEDIATORS, WHAT_IF, ATTRIBUTION, DIFFERENCES];

/// A column of a table.
pub enum Cells<'a> {
    /// The names of variables.
    Names(Vec<&'a str>),
    /// Any other text.
    Texts(Vec<String>),
    /// Steps or lags.
    Counts(Vec<usize>),
    /// NaN marks a missing value.
    Numbers(Vec<f64>),
    /// True or false.
    Flags(Vec<bool>),
}

/// Columns of equal length.
pub struct Table<'a> {
    /// Such as `effects.csv`.
    pub file: &'static str,
    /// How many rows it has.
    pub rows: usize,
    /// Each with its name.
    pub columns: Vec<(&'static str, Cells<'a>)>,
}

impl Table<'_> {
    pub(super) fn write(&self, file: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(self.columns.iter().map(|column| column.0))?;
        for row in 0..self.rows {
            writer.write_record(self.columns.iter().map(|(_, cells)| match cells {
                Cells::Names(names) => as_text(names[row]).into_owned(),
                Cells::Texts(texts) => as_text(&texts[row]).into_owned(),
                Cells::Counts(counts) => counts[row].to_string(),
                Cells::Numbers(numbers) => Digits::All.text(numbers[row]),
                Cells::Flags(flags) => flags[row].to_string(),
            }))?;
        }
        writer.flush()
    }
}

impl Answer {
    /// The main table comes first.
    pub fn tables(&self) -> Vec<Table<'_>> {
        match self {
            Answer::Effect(_, found) => vec![effects(found), mediators(found)],
            Answer::WhatIf(_, found) => vec![what_if(found)],
            Answer::Attribution(_, found) => vec![attribution(found)],
            Answer::Comparison(found) => vec![differences(found)],
        }
    }
}

/// The variable and the step of each value of a series, one variable after another.
fn places(series: &Series) -> impl Iterator<Item = (usize, usize)> {
    (0..series.names().len()).flat_map(|at| (0..series.steps()).map(move |step| (at, step)))
}

fn stacked<'a>(series: &Series) -> Cells<'a> {
    Cells::Numbers(places(series).map(|(at, step)| series.row(step)[at]).collect())
}

fn effects(found: &Responses) -> Table<'_> {
    let (names, all) = (found.response.names(), || places(&found.response));
    let columns = vec![
        ("cause", Cells::Names(all().map(|_| &names[found.cause][..]).collect())),
        ("effect", Cells::Names(all().map(|(at, _)| &names[at][..]).collect())),
        ("step", Cells::Counts(all().map(|(_, step)| step).collect())),
        ("response", stacked(&found.response)),
        ("low", stacked(&found.interval[0])),
        ("high", stacked(&found.interval[1])),
        ("cumulative", stacked(&found.cumulative)),
        ("cumulative_low", stacked(&found.cumulative_interval[0])),
        ("cumulative_high", stacked(&found.cumulative_interval[1])),
        ("direct", stacked(&found.direct)),
        ("direction_unknown", Cells::Flags(all().map(|(at, _)| found.direction_unknown[at]).collect())),
    ];
    Table { file: EFFECTS, rows: all().count(), columns }
}

fn mediators(found: &Responses) -> Table<'_> {
    let (names, totals) = (found.response.names(), found.totals());
    let of_effect = |at: usize| found.mediators.iter().map(move |own| (at, own.variable, own.through[at]));
    let rows = Vec::from_iter((0..names.len()).flat_map(of_effect).filter(|row| row.2 != 0.0));
    let columns = vec![
        ("cause", Cells::Names(rows.iter().map(|_| &names[found.cause][..]).collect())),
        ("effect", Cells::Names(rows.iter().map(|row| &names[row.0][..]).collect())),
        ("mediator", Cells::Names(rows.iter().map(|row| &names[row.1][..]).collect())),
        ("cumulative", Cells::Numbers(rows.iter().map(|row| row.2).collect())),
        ("share", Cells::Numbers(rows.iter().map(|row| row.2 / totals[row.0]).collect())),
    ];
    Table { file: MEDIATORS, rows: rows.len(), columns }
}

fn what_if(found: &Replay) -> Table<'_> {
    let (series, all) = (&found.observed, || places(&found.observed));
    let bound = |side: usize| match &found.interval {
        Some(bounds) => stacked(&bounds[side]),
        None => Cells::Numbers(all().map(|_| f64::NAN).collect()),
    };
    let mut columns = vec![
        ("time", Cells::Texts(all().map(|(_, step)| series.time(step)).collect())),
        ("variable", Cells::Names(all().map(|(at, _)| &series.names()[at][..]).collect())),
        ("observed", stacked(series)),
        ("replayed", stacked(&found.replayed)),
        ("difference", stacked(&found.difference)),
        ("low", bound(0)),
        ("high", bound(1)),
    ];
    let members = all().map(|(_, step)| series.member(step).map(str::to_owned)).collect::<Option<_>>();
    columns.extend(members.map(|members| (SERIES, Cells::Texts(members))));
    Table { file: WHAT_IF, rows: all().count(), columns }
}

fn attribution(Contributions { value, usual, parts, .. }: &Contributions) -> Table<'_> {
    let columns = vec![
        ("source", Cells::Texts(parts.iter().map(|part| name_of(part.source)).collect())),
        ("name", Cells::Names(parts.iter().map(|part| &part.name[..]).collect())),
        ("amount", Cells::Numbers(parts.iter().map(|part| part.amount).collect())),
        ("share", Cells::Numbers(parts.iter().map(|part| part.amount / (value - usual)).collect())),
    ];
    Table { file: ATTRIBUTION, rows: parts.len(), columns }
}

fn differences(Comparison { edges, .. }: &Comparison) -> Table<'_> {
    let numbers = |value: fn(&EdgeDifference) -> f64| Cells::Numbers(edges.iter().map(value).collect());
    let flags = |value: fn(&EdgeDifference) -> bool| Cells::Flags(edges.iter().map(value).collect());
    let columns = vec![
        ("cause", Cells::Names(edges.iter().map(|edge| &edge.cause[..]).collect())),
        ("effect", Cells::Names(edges.iter().map(|edge| &edge.effect[..]).collect())),
        ("lag", Cells::Counts(edges.iter().map(|edge| edge.lag).collect())),
        ("first", numbers(|edge| edge.weights[0])),
        ("second", numbers(|edge| edge.weights[1])),
        ("difference", numbers(EdgeDifference::difference)),
        ("standard_error", numbers(|edge| edge.standard_error)),
        ("p_value", numbers(|edge| edge.p_value)),
        ("q_value", numbers(|edge| edge.q_value)),
        ("changed", flags(EdgeDifference::has_changed)),
        ("oriented", flags(|edge| edge.oriented)),
        ("in_graph", flags(|edge| edge.listed)),
    ];
    Table { file: DIFFERENCES, rows: edges.len(), columns }
}
