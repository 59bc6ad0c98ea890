//! Time series with their dates and places, their preparation, causal graphs and background knowledge.

mod ancestry;
mod cadence;
pub mod calendar;
mod causal_graph;
pub mod coast;
mod geography;
mod grid;
mod knowledge;
pub mod lattice;
mod moments;
pub mod prepare;
mod scales;
mod series;
mod standardise;
mod structural_matrix;

pub use ancestry::Ancestry;
pub use cadence::{Cadence, month_start};
pub use calendar::{Calendar, Date, Dates, Span};
pub use causal_graph::{CausalGraph, Edge};
pub use coast::is_land;
pub use geography::{Field, Geography, Site, Wind};
pub use grid::{Grid, Position};
pub use knowledge::{Constraints, Reach};
pub use knowledge::{Knowledge, NamedEdge};
pub use lattice::{east_of, extent};
pub use moments::{Moments, MomentsBuilder};
pub use scales::{Scales, Spectrum};
pub use series::Series;
pub use series::{indicator_name, level_in, require_distinct};
pub use standardise::Column;
pub use standardise::{Standardised, runs, span, usable_columns};
pub use structural_matrix::{Errors, StructuralMatrix};

use hindcause_engine::base::{Error, Result, word};

/// The most values that a series may have, which is 2 GB.
pub const MAX_CELLS: usize = 250_000_000;

/// Refuses data that would take more memory than the limit.
pub fn require_size(rows: usize, columns: usize) -> Result<()> {
    Error::require(rows.saturating_mul(columns) <= MAX_CELLS, || {
        format!("the data have more than {MAX_CELLS} cells, which is the limit")
    })
}

/// Something that the user should know about a result.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Warning {
    /// A stable name for programs to test.
    #[serde(deserialize_with = "word::deserialize")]
    pub code: word::Word,
    /// A sentence for people.
    pub message: String,
}

impl Warning {
    /// A warning with this code and message.
    #[doc(hidden)]
    pub fn new(code: &'static str, message: String) -> Warning {
        Warning { code, message }
    }

    /// Gives each kind of warning of several labelled series once, with the series that it is about.
    #[doc(hidden)]
    pub fn once_each(mut raised: Vec<(String, Vec<Warning>)>) -> Vec<Warning> {
        if raised.len() == 1 {
            return raised.remove(0).1;
        }
        let mut kinds: Vec<(&Warning, Vec<&String>)> = Vec::new();
        for (label, warning) in raised.iter().flat_map(|(label, own)| own.iter().map(move |warning| (label, warning))) {
            match kinds.iter_mut().find(|(first, _)| first.code == warning.code) {
                Some((_, labels)) => labels.push(label),
                None => kinds.push((warning, vec![label])),
            }
        }
        let about = |(Warning { code, message }, labels): (&Warning, Vec<&String>)| match &labels[1..] {
            [] => Warning::new(code, format!("In {:?}: {message}", labels[0])),
            others => Warning::new(code, format!("In {:?}: {message} Likewise in {}.", labels[0], list_names(others))),
        };
        kinds.into_iter().map(about).collect()
    }

    /// Names the columns that are not used, if there are any.
    #[doc(hidden)]
    pub fn set_aside(code: &'static str, why: &str, names: &[impl AsRef<str>]) -> Option<Warning> {
        (!names.is_empty()).then(|| Warning::new(code, format!("Set aside as {why}: {}.", list_names(names))))
    }
}

/// Removes the columns that have no values, or fewer than half as many as the fullest. `describe` gives a column's name
/// and its number of values.
pub fn set_aside_unfilled<T>(
    columns: &mut Vec<T>,
    describe: impl Fn(&T) -> (&String, usize),
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let fullest = columns.iter().map(|column| describe(column).1).max().unwrap_or(0);
    for (code, why, least) in
        [("empty-columns", "empty", 1), ("sparse-columns", "more than half empty", fullest.div_ceil(2))]
    {
        let removed: Vec<T> = columns.extract_if(.., |column| describe(column).1 < least).collect();
        warnings.extend(Warning::set_aside(
            code,
            why,
            &Vec::from_iter(removed.iter().map(|column| describe(column).0)),
        ));
    }
    Error::require(!columns.is_empty(), || "there is nothing to fit: every column is empty".into())
}

/// Names in quotes, as many as fit into about a line.
pub fn list_names(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    const LINE: usize = 100;
    let mut shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    while shown.len() > 2 && shown.concat().chars().count() > LINE {
        shown.pop();
    }
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::list_names;

    #[test]
    fn long_names_make_short_lists() {
        let names = |length: usize| Vec::from_iter((0..20).map(|at| format!("{at:0length$}")));
        assert!(list_names(&names(2)).ends_with(r#""10", "11" and 8 more"#));
        assert!(list_names(&names(18)).ends_with(r#"04" and 15 more"#));
        assert!(list_names(&names(200)).ends_with(r#"01" and 18 more"#));
    }
}
