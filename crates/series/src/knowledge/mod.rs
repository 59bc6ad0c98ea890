//! What is known about the graph before any data are seen.

mod constraints;
mod neighbourhood;

pub use constraints::Constraints;
pub use neighbourhood::Reach;

use crate::Series;
use hindcause_engine::base::{Error, Result};

/// An edge between two columns, by name.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct NamedEdge {
    /// A column's name.
    pub cause: String,
    /// A column's name.
    pub effect: String,
    /// Without one, an edge is forbidden at every lag, or required at lag 0.
    pub lag: Option<usize>,
}

impl NamedEdge {
    /// From `cause` to `effect`.
    pub fn new(cause: &str, effect: &str, lag: Option<usize>) -> NamedEdge {
        NamedEdge { cause: cause.to_owned(), effect: effect.to_owned(), lag }
    }

    /// Refuses it as a required edge unless `holds`.
    pub fn require(&self, holds: bool, why: impl FnOnce() -> String) -> Result<()> {
        Error::require(holds, || {
            let (NamedEdge { cause, effect, .. }, lag) = (self, self.lag.unwrap_or(0));
            format!("the edge {cause:?} -> {effect:?} at lag {lag} is required, but {}", why())
        })
    }
}

/// Background knowledge about the edges among the observed variables. A fit honours it exactly, or refuses it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Knowledge {
    /// Edges that the graph must have.
    pub required: Vec<NamedEdge>,
    /// Edges that it must not have. The opposite direction stays free.
    pub forbidden: Vec<NamedEdge>,
    /// Pairs with no edge in either direction.
    pub forbidden_links: Vec<NamedEdge>,
    /// Groups of columns, earliest first. No edge leads from a later tier to an earlier one, at any lag.
    pub tiers: Vec<Vec<String>>,
    /// No edge joins columns that are farther apart than this, in km along a great circle; infinity allows any. On a
    /// grid the default is each cell's nearest neighbours. Columns that have no place are free.
    pub max_distance: Option<f64>,
}

impl Knowledge {
    /// With each name of a column of categories replaced by those of all its [indicators](Series::category).
    pub fn for_indicators(&self, series: &Series) -> Knowledge {
        let indicators = (0..series.names().len()).filter_map(|at| Some((series.category(at)?.0, &series.names()[at])));
        let indicators = Vec::from_iter(indicators);
        let variables = |name: &String| {
            let own = Vec::from_iter(indicators.iter().filter(|own| own.0 == name).map(|own| own.1.clone()));
            if own.is_empty() { vec![name.clone()] } else { own }
        };
        let edges = |edges: &[NamedEdge]| {
            let mut all = Vec::new();
            for NamedEdge { cause, effect, lag } in edges {
                for cause in variables(cause) {
                    all.extend(variables(effect).iter().map(|effect| NamedEdge::new(&cause, effect, *lag)));
                }
            }
            all
        };
        Knowledge {
            required: edges(&self.required),
            forbidden: edges(&self.forbidden),
            forbidden_links: edges(&self.forbidden_links),
            tiers: self.tiers.iter().map(|tier| tier.iter().flat_map(variables).collect()).collect(),
            max_distance: self.max_distance,
        }
    }

    /// What is left to say once these columns are set aside. It is an error if an edge of one is required.
    pub fn without(&self, set_aside: &[String]) -> Result<Knowledge> {
        let set_aside = std::collections::HashSet::<_>::from_iter(set_aside);
        let lost = |edge: &NamedEdge| set_aside.get(&edge.cause).or(set_aside.get(&edge.effect)).copied();
        for edge in &self.required {
            if let Some(name) = lost(edge) {
                edge.require(false, || format!("the column {name:?} was set aside"))?;
            }
        }
        let mut left = self.clone();
        left.forbidden.retain(|edge| lost(edge).is_none());
        left.forbidden_links.retain(|edge| lost(edge).is_none());
        left.tiers.iter_mut().for_each(|tier| tier.retain(|name| !set_aside.contains(name)));
        Ok(left)
    }
}
