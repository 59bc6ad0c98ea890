//! Results as files: tables, figures, the report page, and the folder that holds them.

pub mod answers;
pub mod cadre;
mod checkpoint;
pub mod experiments;
pub mod export;
pub mod figures;
mod file;
mod folder;
pub mod forecast;
mod loadings;
mod map;
mod page;
pub mod slcd;
mod staging;
mod svg;
pub mod tables;
pub mod transport;
mod words;

pub use checkpoint::CheckpointFile;
pub use file::TableFile;
pub use folder::{Folder, Run};
use hindcause_series::Wind;
pub use page::Page;

/// What a report says about a run, beyond its result.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// Names the data.
    pub title: String,
    /// How the data were read and prepared, a sentence for each step.
    pub preparation: Vec<String>,
    /// The flow to draw under the edges.
    pub wind: Option<Wind>,
    /// How the result compares with the wind, known indices or a truth, a sentence for each score.
    pub scores: Vec<String>,
}

/// The names of the tables of a fit. A simulation's truth has the same ones, after [`TRUE`].
pub const TABLES: [&str; 4] = ["edges.csv", "latent_edges.csv", "latents.csv", "sources.csv"];
/// What the names of a simulation's truth start with.
pub const TRUE: &str = "true_";
const DATA: &str = "data.csv";
const PAGE: &str = "report.html";

/// A variant of an enum, as the summary spells it.
pub fn name_of(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
