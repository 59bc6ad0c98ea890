//! What the exports are made from, and the names of their files.

use hindcause_models::cadre::{Confidence, Fit, Hidden, Transport};
use hindcause_series::{CausalGraph, Series};
use std::collections::HashMap;

/// The name of the NetCDF file of a fit.
pub const RESULTS: &str = "results.nc";

pub(super) const ADJACENCY: &str = "adjacency.csv";

/// What CaDRe found in a series, by fitting or by applying a model.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    /// The data. Its variables are matched with those of the rest by name.
    pub series: &'a Series,
    /// The drivers and the noise terms.
    pub hidden: &'a Hidden,
    /// The edges among the variables.
    pub graph: &'a CausalGraph,
    /// The edges among the drivers.
    pub latent_graph: &'a CausalGraph,
    /// As in [`Fit::confidence`](hindcause_models::cadre::Fit::confidence).
    pub confidence: Option<&'a [Confidence]>,
    /// That of a fit to `series`, if it has any.
    pub transport: &'a [Transport],
}

impl<'a> Findings<'a> {
    /// Those of a fit to `series`.
    pub fn of(series: &'a Series, fit: &'a Fit) -> Findings<'a> {
        let (graph, latent_graph) = (fit.model.graph(), fit.model.latent_graph());
        let (confidence, transport) = (fit.confidence.as_deref(), fit.model.transport());
        Findings { series, hidden: &fit.hidden, graph, latent_graph, confidence, transport }
    }
}

/// Where each of `names` is among others.
pub(super) fn find(names: &[String], among: &[String]) -> Vec<Option<usize>> {
    let positions = HashMap::<_, usize>::from_iter(among.iter().zip(0..));
    names.iter().map(|name| positions.get(name).copied()).collect()
}
