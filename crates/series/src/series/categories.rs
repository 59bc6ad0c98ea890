//! The variables that together stand for one column of categories.

use super::Series;
use std::collections::BTreeMap;

/// What the indicator of one level of a column is called.
pub fn indicator_name(column: &str, level: &str) -> String {
    format!("{column}={level}")
}

/// The level in the name of an indicator of this column.
pub fn level_in<'a>(name: &'a str, column: &str) -> Option<&'a str> {
    name.strip_prefix(column)?.strip_prefix('=')
}

impl Series {
    /// The column and the level, if the variable is one of the indicators of a column with three or more categories.
    pub fn category(&self, variable: usize) -> Option<(&str, &str)> {
        self.category_named(&self.names[variable])
    }

    /// [`Series::category`] for a variable's name.
    pub fn category_named<'a>(&'a self, name: &'a str) -> Option<(&'a str, &'a str)> {
        self.categories.iter().find_map(|column| Some((column.as_str(), level_in(name, column)?)))
    }

    /// The names that options and rules may use: those of the variables, and of the columns that have indicators.
    #[doc(hidden)]
    pub fn known_names(&self) -> impl Iterator<Item = &String> {
        self.names.iter().chain(&self.categories)
    }

    /// Takes the variables with names such as `region=south` to be indicators, if their column is among these.
    pub fn with_categories(mut self, columns: Vec<String>) -> Series {
        self.categories.extend(columns);
        self.categories.retain(|column| self.names.iter().any(|name| level_in(name, column).is_some()));
        self.categories.sort_unstable();
        self.categories.dedup();
        self
    }

    /// Does so wherever several variables are named like that, hold only 0 and 1, and are never 1 together.
    pub fn categorised_by_names(self) -> Series {
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        for (variable, name) in self.names.iter().enumerate() {
            if let Some((column, _)) = name.split_once('=').filter(|(column, _)| !column.is_empty()) {
                columns.entry(column.to_owned()).or_default().push(variable);
            }
        }
        let is_one_hot = |variables: &[usize], row: &[f64]| {
            let mut set = variables.iter().map(|&at| row[at]).filter(|&value| value != 0.0 && !value.is_nan());
            set.next().is_none_or(|value| value == 1.0) && set.next().is_none()
        };
        columns.retain(|column, variables| {
            variables.len() > 1
                && !self.names.contains(column)
                && (0..self.steps).all(|step| is_one_hot(variables, self.row(step)))
        });
        self.with_categories(columns.into_keys().collect())
    }
}
