//! The deterministic terms of a series: a trend, cycles, level shifts, and a level for each member of a panel.
//!
//! Variables that follow the same calendar predict each other, so without these terms a fit draws arrows between them.
//! Every variable is regressed on all the terms that any needs. By the Frisch-Waugh-Lovell theorem, fitting the
//! residuals is then the same as having the terms in every equation, since a lagged trend or cycle is again one.

mod choose;
mod spectrum;
mod terms;

use super::choice::Choice;
use super::constants::{CLOCK, SAMPLED_VALUES};
use super::problem::rounded;
use choose::{RIDGE, centre_members};
use faer::{Mat, Scale};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{moments, solve, take_rows, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::{Column, Series, Standardised, usable_columns};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use terms::{Term, TimeAxis, regressors};

/// One variable's part, in its own units.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Coefficients {
    /// One for each regressor of the terms.
    weights: Vec<f64>,
    /// By the members' labels. They have a mean of zero, which any other member gets.
    levels: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Deterministic {
    axis: TimeAxis,
    terms: Vec<Term>,
    /// By the columns' names. It is empty if the series has no such terms.
    columns: BTreeMap<String, Coefficients>,
}

impl Deterministic {
    /// `rows` are those of `whole` that a fit learns from, and `ages` their places in its members. With
    /// `only_calendar`, the cycles are those of the calendar and their harmonics.
    pub fn fit(whole: &Series, rows: &Series, ages: &[usize], only_calendar: bool) -> Result<Deterministic> {
        // Whatever makes a series unusable is for the fit to report.
        let Ok((columns, _)) = usable_columns(rows) else { return Ok(Deterministic::default()) };
        let axis = TimeAxis::of(whole);
        let (times, ranges) = (axis.times(rows, ages, 0.0), rows.member_ranges());
        let mut members =
            Vec::from_iter(ranges.iter().enumerate().flat_map(|(number, range)| range.clone().map(move |_| number)));

        let sampled =
            Vec::from_iter(columns.iter().step_by((columns.len() * rows.steps()).div_ceil(SAMPLED_VALUES)).cloned());
        let mut sample = Standardised::new(rows, &sampled)?;
        faer::zip!(&mut sample.values).for_each(|faer::unzip!(value)| *value = rounded(*value));
        let (terms, has_levels) =
            choose::choose(&sample, &times, axis.last, &members, &axis.calendar_periods(rows), only_calendar)?;
        if terms.is_empty() && !has_levels {
            return Ok(Deterministic::default());
        }
        if !has_levels {
            members.fill(0);
        }

        let all = regressors(&terms, &times, axis.last);
        let mut centred = all.clone();
        centre_members(&mut centred, &members);
        let complete = moments(centred.as_ref(), centred.as_ref());
        let positions = HashMap::<_, usize>::from_iter(rows.names().iter().zip(0..));
        let regress = |column: &Column| {
            let values = Vec::from_iter(rows.column(positions[&column.name]).map(|value| column.standardise(value)));
            let present = Vec::from_iter((0..values.len()).filter(|&row| !values[row].is_nan()));
            let (mut y, own_members) = (
                Mat::from_fn(present.len(), 1, |at, _| values[present[at]]),
                Vec::from_iter(present.iter().map(|&row| members[row])),
            );
            centre_members(&mut y, &own_members);
            let own = (present.len() < values.len()).then(|| {
                let mut own = take_rows(all.as_ref(), &present);
                centre_members(&mut own, &own_members);
                own
            });
            let among = own.as_ref().map_or_else(|| complete.clone(), |own| moments(own.as_ref(), own.as_ref()));
            let x = own.as_ref().unwrap_or(&centred);
            let weights = solve(with_ridge(among, RIDGE).as_ref(), moments(x.as_ref(), y.as_ref()).as_ref())?;
            if (y - x.times(&weights)).squared_norm_l2() < CLOCK * present.len() as f64 {
                return Ok(None);
            }
            let fitted = all.times(&weights);
            let mean = |rows: &[usize]| {
                rows.iter().map(|&row| values[row] - fitted[(row, 0)]).sum::<f64>() / rows.len() as f64
            };
            let (runs, overall) =
                (present.chunk_by(|&a, &b| members[a] == members[b]).filter(|_| has_levels), mean(&present));
            let levels = runs
                .filter_map(|run| Some((rows.member(run[0])?.to_owned(), (mean(run) - overall) * column.sd)))
                .collect();
            let weights = (weights * Scale(column.sd)).col_as_slice(0).to_vec();
            Ok(Some((column.name.clone(), Coefficients { weights, levels })))
        };
        let columns = columns.par_iter().map(regress).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        Ok(Deterministic { axis, terms, columns })
    }

    /// Whether it matters when this series starts, and its dates do not say.
    pub fn needs_start(&self, series: &Series) -> bool {
        !self.terms.is_empty() && !self.axis.can_place(series)
    }

    /// The steps of a series, with these ages, at which a new level begins.
    pub fn shifts(&self, series: &Series, ages: &[usize]) -> Vec<usize> {
        let times = self.axis.times(series, ages, 0.0);
        let begins = |step: usize, term: &Term| matches!(*term, Term::Shift(from) if times[step - 1] < from && from <= times[step]);
        (1..times.len()).filter(|&step| self.terms.iter().any(|term| begins(step, term))).collect()
    }

    pub fn has_cycles(&self) -> bool {
        self.terms.iter().any(|term| matches!(term, Term::Cycle(_)))
    }

    /// The time of the first step after the fitted series.
    pub fn end(&self) -> f64 {
        self.axis.last.round() + 1.0
    }

    pub fn coefficients(&self, column: &str) -> Option<&Coefficients> {
        self.columns.get(column)
    }

    /// For each step of a series whose steps have these ages.
    pub fn regressors(&self, series: &Series, ages: &[usize]) -> Mat<f64> {
        regressors(&self.terms, &self.axis.times(series, ages, 0.0), self.axis.last)
    }

    /// Overwrites `values` with the regressors at a time. With room for them, it allocates nothing.
    pub fn regressors_at(&self, time: f64, values: &mut Vec<f64>) {
        values.clear();
        values.extend(self.terms.iter().flat_map(|term| term.at(time, self.axis.last)));
    }

    /// Takes the terms out of a series, whose steps have these ages. Without dates, it begins at the time `start`.
    pub fn subtract(&self, series: &mut Cow<Series>, ages: &[usize], start: f64) {
        if self.columns.is_empty() {
            return;
        }
        let own = Vec::from_iter(series.names().iter().map(|name| self.coefficients(name)));
        let (times, ranges, mut regressors) =
            (self.axis.times(series, ages, start), series.member_ranges(), Vec::new());
        let labels = Vec::from_iter(ranges.iter().map(|range| series.member(range.start).map(str::to_owned)));
        let mut rows = series.to_mut().rows_mut().zip(times);
        for (range, label) in ranges.into_iter().zip(labels) {
            let level = |own: &Coefficients| own.levels.get(label.as_ref()?).copied();
            let levels = Vec::from_iter(own.iter().map(|own| own.and_then(level).unwrap_or(0.0)));
            for (row, time) in rows.by_ref().take(range.len()) {
                self.regressors_at(time, &mut regressors);
                for ((value, own), level) in row.iter_mut().zip(&own).zip(&levels) {
                    *value -= level + own.map_or(0.0, |own| own.at(&regressors));
                }
            }
        }
    }

    /// What was chosen, and why. `series` is the fitted one.
    pub fn choices(&self, series: &Series) -> Vec<Choice> {
        let why =
            "They predict some variable beyond its own past and beyond chance, and so were taken out of every variable";
        let period = |term: &Term| {
            if let Term::Cycle(period) = term { Some(((period * 100.0).round() / 100.0).to_string()) } else { None }
        };
        let periods = Vec::from_iter(self.terms.iter().filter_map(period));
        // The members of a panel all shift at the same times.
        let mut shifts = Vec::from_iter(self.shifts(series, &series.ages()).into_iter().map(|step| series.time(step)));
        shifts.truncate(self.terms.iter().filter(|term| matches!(term, Term::Shift(_))).count());
        let levels = self.columns.values().map(|own| own.levels.len()).max().unwrap_or(0);
        [
            (
                "trend_degree",
                3 * usize::from(self.terms.contains(&Term::Trend)),
                format!("These are the terms of a polynomial in time. {why}."),
            ),
            ("cycles", periods.len(), format!("They have periods of {} steps. {why}.", periods.join(", "))),
            ("level_shifts", shifts.len(), format!("They begin at {}. {why}.", shifts.join(", "))),
            ("series_levels", levels, format!("These are the means of the separate series. {why}.")),
        ]
        .into_iter()
        .filter(|&(_, value, _)| value > 0)
        .map(|(setting, value, reason)| Choice { setting, value, reason })
        .collect()
    }

    /// Whether its parts fit together, which those from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_consistent(&self) -> bool {
        let width: usize = self.terms.iter().map(|term| term.width()).sum();
        self.axis.is_possible()
            && (self.terms.is_empty() || self.axis.last >= 1.0)
            && self.terms.iter().all(|term| !matches!(term, Term::Cycle(..2.0)))
            && self.columns.values().all(|own| own.weights.len() == width)
    }
}

impl Coefficients {
    /// The variable's trend, cycles and shifts, where the regressors have these values.
    pub fn at(&self, regressors: &[f64]) -> f64 {
        self.weights.iter().zip(regressors).map(|(weight, value)| weight * value).sum()
    }
}
