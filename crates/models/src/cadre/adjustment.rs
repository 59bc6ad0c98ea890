//! What a model does to a series before its equations apply: transforms, and then the deterministic terms.

use super::choice::Choice;
use super::deterministic::Deterministic;
use super::excerpt::Excerpt;
use super::faults::Faults;
use super::field;
use super::settings::{Cadre, Estimator};
use super::transform::{self, Transform};
use hindcause_engine::base::Result;
use hindcause_series::{Series, Warning, list_names};
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Adjustment {
    /// By the columns' names.
    pub transforms: BTreeMap<String, Transform>,
    pub deterministic: Deterministic,
}

impl Adjustment {
    /// Chooses it, and leaves the excerpt of `series` adjusted and without faulty rows, of which the warnings tell.
    /// The paper estimator takes the data as they are.
    pub fn fit(settings: &Cadre, series: &Series, excerpt: &mut Excerpt) -> Result<(Adjustment, Vec<Warning>)> {
        let (mut adjustment, in_time) = (Adjustment::default(), !settings.independent_rows);
        if settings.estimator == Estimator::Paper {
            return Ok((adjustment, Vec::new()));
        }
        let faults = Faults::find(&excerpt.series, in_time);
        if !faults.is_empty() {
            faults.blank(excerpt.series.to_mut());
        }
        if !settings.linear_edges {
            adjustment.transforms = transform::choose(&excerpt.series, in_time)?;
            adjustment.transform(&mut excerpt.series);
        }
        if in_time && !settings.keep_trends {
            // In a field, an oscillation that the calendar does not explain is a driver or a wave, and so a finding.
            let only_calendar = series.dates().is_some() && field::is_expected(settings, series);
            adjustment.deterministic = Deterministic::fit(series, &excerpt.series, &excerpt.ages, only_calendar)?;
            adjustment.deterministic.subtract(&mut excerpt.series, &excerpt.ages, 0.0);
            excerpt.deterministic = adjustment.deterministic.regressors(&excerpt.series, &excerpt.ages);
            // The estimated size of a shift has an error, which leaves a small jump in all variables at once. So no lag
            // may cross it.
            let shifts = adjustment.deterministic.shifts(&excerpt.series, &excerpt.ages);
            if !shifts.is_empty() {
                let series = std::mem::replace(excerpt.series.to_mut(), Series::without_variables(0));
                let seams = [series.seams(), &shifts].concat();
                excerpt.series = Cow::Owned(series.with_seams(seams)?);
            }
        }
        Ok((adjustment, faults.warnings(&excerpt.series)))
    }

    /// For a series that starts at this time, unless its dates say otherwise.
    pub fn apply<'s>(&self, series: &'s Series, start: f64) -> Cow<'s, Series> {
        let mut adjusted = Cow::Borrowed(series);
        self.transform(&mut adjusted);
        self.deterministic.subtract(&mut adjusted, &series.ages(), start);
        adjusted
    }

    fn transform(&self, series: &mut Cow<Series>) {
        if self.transforms.is_empty() {
            return;
        }
        let own = Vec::from_iter(series.names().iter().map(|name| self.transforms.get(name)));
        for row in series.to_mut().rows_mut() {
            row.iter_mut().zip(&own).for_each(|(value, own)| *value = own.map_or(*value, |own| own.of(*value)));
        }
    }

    /// What was chosen, and why. `series` is the fitted one.
    pub fn choices(&self, series: &Series) -> Vec<Choice> {
        let choice = |setting, is_kind: fn(&Transform) -> bool, scale: &str, place: &str| {
            let names = Vec::from_iter(self.transforms.iter().filter(|own| is_kind(own.1)).map(|own| own.0));
            let reason = format!(
                "As {scale}, these variables are less skewed, and are not predicted much worse from the other values. Their weights hold at their {place}: {}.",
                list_names(&names)
            );
            (!names.is_empty()).then_some(Choice { setting, value: names.len(), reason })
        };
        [
            choice("logarithms", |own| matches!(own, Transform::Logarithm { .. }), "logarithms", "geometric means"),
            choice("square_roots", |own| matches!(own, Transform::SquareRoot { .. }), "square roots", "means"),
        ]
        .into_iter()
        .flatten()
        .chain(self.deterministic.choices(series))
        .collect()
    }
}
