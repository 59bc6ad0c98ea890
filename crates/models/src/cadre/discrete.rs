//! The variables that are not continuous: switches, categories, and amounts that often repeat a value.
//!
//! They are told apart before the series is adjusted, since taking a trend or a cycle out blurs their values.

use super::constants::TIED;
use hindcause_series::{Column, Series};
use std::collections::BTreeMap;

/// Variables go by their names until a problem has numbered them.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Discrete<Variable: Ord = usize> {
    /// For each variable that has only two values, whether it has the higher one at each step.
    pub outcomes: BTreeMap<Variable, Vec<Option<bool>>>,
    /// For each indicator of a category, the column that it comes from.
    categories: BTreeMap<Variable, String>,
    pub tied: Vec<Variable>,
}

impl Discrete<String> {
    pub fn of(series: &Series) -> Self {
        let mut found = Discrete::default();
        for (at, name) in series.names().iter().enumerate() {
            let values = series.column(at);
            let repeats = values.clone().zip(values.clone().skip(1)).filter(|(a, b)| a == b).count();
            found.tied.extend((repeats as f64 > TIED * series.steps() as f64).then(|| name.clone()));
            let Some(outcomes) = outcomes(values) else { continue };
            found.outcomes.insert(name.clone(), outcomes);
            found.categories.extend(series.category(at).map(|(column, _)| (name.clone(), column.to_owned())));
        }
        found.tied.sort_unstable();
        found
    }

    pub fn numbered(&self, columns: &[Column]) -> Discrete {
        let names = || columns.iter().map(|column| &column.name).enumerate();
        Discrete {
            outcomes: names().filter_map(|(at, name)| Some((at, self.outcomes.get(name)?.clone()))).collect(),
            categories: names().filter_map(|(at, name)| Some((at, self.categories.get(name)?.clone()))).collect(),
            tied: names().filter(|(_, name)| self.tied.binary_search(name).is_ok()).map(|(at, _)| at).collect(),
        }
    }
}

impl Discrete {
    /// The indicators of the column that this variable is an indicator of; none if it is no indicator.
    pub fn indicators(&self, variable: usize) -> Vec<usize> {
        self.categories.keys().copied().filter(|&other| self.are_siblings(variable, other)).collect()
    }

    /// Whether both are indicators of one column.
    pub fn are_siblings(&self, a: usize, b: usize) -> bool {
        self.categories.get(&a).is_some_and(|column| self.categories.get(&b) == Some(column))
    }

    /// For each of these steps, which of some two-valued variables has its higher value, counting from 1; 0 if none has.
    pub fn classes(&self, variables: &[usize], steps: &[usize]) -> Vec<Option<usize>> {
        let outcomes = Vec::from_iter(variables.iter().map(|variable| &self.outcomes[variable]));
        let class = |&step: &usize| {
            outcomes.iter().zip(1..).try_fold(0, |class, (own, number)| Some(if own[step]? { number } else { class }))
        };
        steps.iter().map(class).collect()
    }
}

/// Nothing unless there are exactly two different values.
fn outcomes(values: impl Iterator<Item = f64> + Clone) -> Option<Vec<Option<bool>>> {
    let mut present = values.clone().filter(|value| !value.is_nan());
    let first = present.next()?;
    let second = present.find(|&value| value != first)?;
    let outcome = |value: f64| (!value.is_nan()).then_some(value == first.max(second));
    present.all(|value| value == first || value == second).then(|| values.map(outcome).collect())
}
