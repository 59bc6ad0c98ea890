//! Time series, causal graphs, and reading tables.

mod causal_graph;
mod series;
mod standardise;
#[cfg(feature = "files")]
pub mod table;

pub use causal_graph::{CausalGraph, Edge};
pub use series::Series;
pub use standardise::Column;
pub(crate) use standardise::{Standardised, usable_columns};

/// Something that the user should know about a result.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Warning {
    /// A stable name for programs to test.
    pub code: &'static str,
    /// A sentence for people.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: &'static str, message: String) -> Warning {
        Warning { code, message }
    }
}

/// Names in quotes, shortened when there are many.
pub(crate) fn list_names(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
