//! What is known about the graph before any data are seen.

mod constraints;
mod neighbourhood;

pub use constraints::Constraints;
pub use neighbourhood::Reach;

use crate::Series;
use hindcause_engine::base::settings::Settings;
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
    #[doc(hidden)]
    pub fn require(&self, holds: bool, why: impl FnOnce() -> String) -> Result<()> {
        Error::require(holds, || {
            let (NamedEdge { cause, effect, .. }, lag) = (self, self.lag.unwrap_or(0));
            format!("the edge {cause:?} -> {effect:?} at lag {lag} is required, but {}", why())
        })
    }
}

/// Background knowledge about the edges among the observed variables. A fit honours it exactly, or refuses it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct Knowledge {
    /// Edges that the graph must have.
    pub required: Vec<NamedEdge>,
    /// Edges that it must not have. The opposite direction stays free.
    pub forbidden: Vec<NamedEdge>,
    /// Pairs with no edge in either direction.
    pub forbidden_links: Vec<NamedEdge>,
    /// One tier of variables; repeat it, earliest first. A later tier never causes an earlier one, at any lag.
    #[setting(name = "tier", value = "A,B,…", repeated, parse = tier)]
    pub tiers: Vec<Vec<String>>,
    /// Allow no edge between columns that are farther apart; `none` allows any.
    ///
    /// It is in km along a great circle, and infinity stands for `none`. Columns that have no place are free.
    #[setting(value = "KM|none", default = "neighbours, on a grid", signed, parse = distance)]
    pub max_distance: Option<f64>,
}

fn tier(names: &str) -> Result<Vec<String>> {
    Ok(names.split(',').map(|name| name.trim().to_owned()).collect())
}

fn distance(word: &str) -> Result<f64> {
    let km = if word == "none" { Ok(f64::INFINITY) } else { word.parse() };
    km.map_err(|_| Error::Input("expected a number of km, or none".into()))
}

impl Knowledge {
    /// Adds the other's required and forbidden edges and links.
    pub fn add_rules(&mut self, other: Knowledge) {
        self.required.extend(other.required);
        self.forbidden.extend(other.forbidden);
        self.forbidden_links.extend(other.forbidden_links);
    }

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
