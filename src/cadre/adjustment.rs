//! What a model does to a series before its equations apply: logarithms, and then the deterministic terms.

use super::deterministic::Deterministic;
use super::excerpt::Excerpt;
use super::faults::Faults;
use super::logarithm::{self, Logarithm};
use super::{Cadre, Choice, Estimator};
use crate::base::Result;
use crate::data::{Series, Warning, list_names};
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Adjustment {
    /// By the columns' names.
    pub logarithms: BTreeMap<String, Logarithm>,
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
            adjustment.logarithms = logarithm::choose(&excerpt.series, in_time)?;
            adjustment.take_logarithms(&mut excerpt.series);
        }
        if in_time && !settings.keep_trends {
            adjustment.deterministic = Deterministic::fit(series, &excerpt.series, &excerpt.ages)?;
            adjustment.deterministic.subtract(&mut excerpt.series, &excerpt.ages, 0.0);
            // The size of a shift is never quite right, which leaves a jump in all variables at once. No lag crosses it.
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
        self.take_logarithms(&mut adjusted);
        self.deterministic.subtract(&mut adjusted, &series.ages(), start);
        adjusted
    }

    fn take_logarithms(&self, series: &mut Cow<Series>) {
        if self.logarithms.is_empty() {
            return;
        }
        let own = Vec::from_iter(series.names().iter().map(|name| self.logarithms.get(name)));
        for row in series.to_mut().rows_mut() {
            row.iter_mut().zip(&own).for_each(|(value, own)| *value = own.map_or(*value, |own| own.of(*value)));
        }
    }

    /// What was chosen, and why. `series` is the fitted one.
    pub fn choices(&self, series: &Series) -> Vec<Choice> {
        let logged = (!self.logarithms.is_empty()).then(|| Choice {
            setting: "logarithms",
            value: self.logarithms.len(),
            reason: format!(
                "These variables are predicted better as logarithms, and their weights hold at their geometric means: {}.",
                list_names(&Vec::from_iter(self.logarithms.keys()))
            ),
        });
        logged.into_iter().chain(self.deterministic.choices(series)).collect()
    }
}
