//! WSHD and WTPR: a graph against the one in which each place causes its neighbour downwind.

use super::shuffle::{Pool, Reference};
use crate::flow::Neighbours;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{CausalGraph, Series, Wind};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Lengths that differ by less than this factor are the same but for rounding.
const SAME_LENGTH: f64 = 1.001;

/// How a graph compares with the wind graph. An edge counts once at whatever lags it has, and a link without a direction
/// counts half each way. Chance is the mean over all ways to shuffle the links among like pairs of neighbours.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct WindScore {
    /// The share of the wind's edges that the graph has.
    pub wtpr: f64,
    /// The same by chance.
    pub wtpr_chance: f64,
    /// The number of edges that only one of the graphs has.
    pub wshd: f64,
    /// The same by chance.
    pub wshd_chance: f64,
    /// `wshd` as a share of the ordered pairs of places.
    pub wshd_share: f64,
    /// The same by chance.
    pub wshd_share_chance: f64,
    /// The share of shuffled graphs that do at least as well, on either score.
    pub p_value: f64,
    /// The links along a wind edge that point its way, rather than the other.
    pub downwind: usize,
    /// Those that point against it.
    pub upwind: usize,
    /// The fitted variables that have a place and a wind. Only they are scored.
    pub places: usize,
    /// The fitted variables that have a place, but no wind.
    pub places_without_wind: usize,
    /// The edges of the wind graph.
    pub wind_edges: usize,
    /// The edges that were scored.
    pub edges: f64,
    /// Those of them that do not join neighbours. They are wrong in the shuffled graphs too.
    pub long_edges: f64,
}

/// The strength of each direction between two variables, from the lower number first: 1, ½ or 0.
type Links = BTreeMap<(usize, usize), [f64; 2]>;

/// `wind` belongs to the variables of `series`, which are matched with the graph's by name. Those that are not among
/// `fitted` could get no edge, and count as land. Edges between different fields are not scored.
pub fn score_wind<'a>(
    graph: &CausalGraph,
    series: &Series,
    fitted: impl IntoIterator<Item = &'a str>,
    wind: &Wind,
) -> Result<WindScore> {
    let (geography, names) = (crate::flow::require_places(series)?, series.names());
    Error::require(wind.0.len() == names.len(), || format!("{} winds for {} variables", wind.0.len(), names.len()))?;
    let fitted = HashSet::<&str>::from_iter(fitted);
    let is_placed = |variable: usize| geography.sites[variable].is_some() && fitted.contains(&*names[variable]);
    let is_scored = |variable: usize| is_placed(variable) && wind.0[variable].is_some();
    let site = |variable: usize| geography.sites[variable].filter(|_| is_scored(variable));
    let neighbours = Neighbours::new(geography, is_scored);
    let downwind = neighbours.downwind(wind);
    let wind_edges = downwind.iter().flatten().count();
    Error::require(wind_edges > 0, || "the wind leads from no fitted place to a neighbouring one".into())?;

    let mut links = links(graph, names);
    links.retain(|&(a, b), _| site(a).zip(site(b)).is_some_and(|(a, b)| a.field == b.field));
    let length = |(a, b): (usize, usize)| site(a).zip(site(b)).map_or(0.0, |(a, b)| a.position.distance(b.position));
    // A fit that was held to some distance is not compared with graphs that are free of it.
    let reach = SAME_LENGTH * links.keys().map(|&pair| length(pair)).fold(0.0, f64::max);
    let mut pools = [Pool::default(), Pool::default()];
    let (mut hits, mut pointing) = (0.0, [0, 0]);
    for ((a, b), is_close) in pairs(&neighbours).into_iter().filter(|&(pair, _)| length(pair) <= reach) {
        let (reference, link) = (Reference([downwind[a] == Some(b), downwind[b] == Some(a)]), links.get(&(a, b)));
        pools[usize::from(is_close)].add(reference, link.copied());
        if let Some(&[there, back]) = link {
            let (own, turned) = (reference.hits([there, back]), reference.hits([back, there]));
            hits += own;
            pointing[usize::from(own < turned)] += usize::from(own != turned);
        }
    }

    let mut sizes = vec![0usize; geography.fields.len()];
    (0..names.len()).filter_map(site).for_each(|site| sizes[site.field] += 1);
    let (places, possible) = (sizes.iter().sum(), sizes.iter().map(|n| n * n.saturating_sub(1)).sum::<usize>() as f64);
    let edges = links.values().flatten().fold(0.0, |sum, strength| sum + strength);
    let by_chance = pools[0].expected_hits() + pools[1].expected_hits();
    let distance = |hits: f64| edges + wind_edges as f64 - 2.0 * hits;
    Ok(WindScore {
        wtpr: hits / wind_edges as f64,
        wtpr_chance: by_chance / wind_edges as f64,
        wshd: distance(hits),
        wshd_chance: distance(by_chance),
        wshd_share: distance(hits) / possible,
        wshd_share_chance: distance(by_chance) / possible,
        downwind: pointing[0],
        upwind: pointing[1],
        places,
        places_without_wind: (0..names.len()).filter(|&variable| is_placed(variable)).count() - places,
        wind_edges,
        edges,
        long_edges: edges - pools[0].edges() - pools[1].edges(),
        p_value: Pool::p_value(pools, hits),
    })
}

fn links(graph: &CausalGraph, names: &[String]) -> Links {
    let (numbers, mut links) = (HashMap::<_, usize>::from_iter(names.iter().zip(0..)), Links::new());
    for edge in graph.cross_edges() {
        let [Some(&cause), Some(&effect)] = [edge.cause, edge.effect].map(|end| numbers.get(&graph.names[end])) else {
            continue;
        };
        let link = links.entry((cause.min(effect), cause.max(effect))).or_default();
        if edge.oriented {
            link[usize::from(cause > effect)] = 1.0;
        } else {
            *link = link.map(|strength| strength.max(0.5));
        }
    }
    links
}

/// Each pair of neighbours once, and whether either is close to the other.
fn pairs(neighbours: &Neighbours) -> BTreeMap<(usize, usize), bool> {
    let mut pairs = BTreeMap::new();
    for (a, own) in neighbours.0.iter().enumerate() {
        for neighbour in own.iter().flat_map(|(_, around)| around) {
            if let Some(b) = neighbour.variable {
                *pairs.entry((a.min(b), a.max(b))).or_default() |= neighbour.is_close;
            }
        }
    }
    pairs
}

impl WindScore {
    /// The scores in plain words. `flow` is what to call it, such as `wind`.
    pub fn sentences(&self, flow: &str) -> Vec<String> {
        let WindScore { wtpr, wtpr_chance, wshd, wshd_chance, wshd_share, wshd_share_chance, p_value, .. } = self;
        let WindScore { downwind, upwind, places, places_without_wind, wind_edges, .. } = self;
        let verdict = if *p_value <= 0.05 { "better than chance" } else { "no better than chance" };
        let mut sentences = vec![
            format!(
                "WTPR {wtpr:.2} (chance {wtpr_chance:.2}): the share that the graph has of the {wind_edges} edges from a place to its neighbour along the {flow}."
            ),
            format!(
                "WSHD {wshd} (chance {wshd_chance:.1}): the edges that the graph has too many or too few. As a share of all pairs of the {places} places it is {wshd_share:.4} (chance {wshd_share_chance:.4})."
            ),
            format!(
                "That is {verdict}, which is the same links shuffled among neighbours (p = {p_value:.3}). Of the links that lie along the {flow}, {downwind} point with it and {upwind} against it."
            ),
        ];
        sentences.extend((*places_without_wind > 0).then(|| {
            format!("Places that were not scored, because the {flow} is not known there: {places_without_wind}.")
        }));
        sentences
    }
}
