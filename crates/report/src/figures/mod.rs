//! Figures as standalone SVG, from plain graphs and series. `docs/report.md` says how to read them.

pub(super) mod answers;
mod causal_map;
mod confidence;
mod curves;
mod doubt;
mod drivers;
pub(super) mod forecast;
mod lines;
mod matrix;
mod network;
mod order;
pub(super) mod shares;
pub(super) mod sweep;
mod teleconnections;
mod transport;
mod weights;

pub use crate::loadings::Loadings;
pub use crate::svg::Figure;
pub use confidence::of_confidence;
pub use curves::of_curves;
pub use drivers::of_drivers;
pub use lines::of_training;
pub use weights::of_varying_weights;

use crate::map::Map;
use crate::svg::Sheet;
use doubt::Probabilities;
use hindcause_models::cadre::Model;
use hindcause_series::{CausalGraph, Edge, Geography, Series, Wind};

const MAP: &str = "map.svg";
const MEMORY: &str = "memory.svg";
const GRAPH: &str = "graph.svg";
const MATRIX: &str = "edges.svg";
const LATENT_GRAPH: &str = "latent_edges.svg";
/// The most variables that a figure names.
const NAMED: usize = 44;

/// The names that the figures of [`of_graph`] may have.
pub(super) fn graph_files() -> Vec<String> {
    [MAP, MEMORY, GRAPH, MATRIX].map(str::to_owned).into()
}

/// The names that the figures of a CaDRe fit may have.
pub(super) fn fit_files() -> Vec<String> {
    let others = [
        transport::FILE,
        teleconnections::FILE,
        LATENT_GRAPH,
        weights::FILE,
        curves::FILE,
        confidence::FILE,
        lines::TRAINING,
    ]
    .map(str::to_owned);
    graph_files().into_iter().chain(others).chain(drivers::files()).collect()
}

/// Maps where the variables have places, and a graph and a heat map where they are few or have none. `geography` and
/// `wind` are about the graph's variables, in order. Figures that would be empty are left out.
pub fn of_graph(graph: &CausalGraph, geography: Option<&Geography>, wind: Option<&Wind>) -> Vec<Figure> {
    of_edges(graph, &Probabilities::default(), geography, wind, false)
}

/// As [`of_graph`] for the graph of a model, with the edges that are not sure drawn faded.
pub fn of_model(model: &Model, geography: Option<&Geography>, wind: Option<&Wind>) -> Vec<Figure> {
    of_edges(
        model.graph(),
        &Probabilities::new(model.graph(), model.probabilities().unwrap_or_default()),
        geography,
        wind,
        !model.transport().is_empty(),
    )
}

/// The transport of a model that has any. `seconds` is the length of a step, if that is known.
pub fn of_transport(model: &Model, geography: &Geography, wind: Option<&Wind>, seconds: Option<f64>) -> Option<Figure> {
    model.transport().first()?;
    transport::figure(&Map::new(&model.graph().names, geography)?, model.transport(), wind, seconds)
}

/// The drivers of data on a grid, each at its pattern, with the edges of `graph` among them.
pub fn of_teleconnections(
    graph: &CausalGraph,
    drivers: &Series,
    loadings: &[Loadings],
    data: &Series,
) -> Option<Figure> {
    let map = Map::new(data.names(), data.geography()?)?;
    teleconnections::figure(&map, graph, loadings, &Loadings::patterns(loadings, drivers, data))
}

fn of_edges(
    graph: &CausalGraph,
    probabilities: &Probabilities,
    geography: Option<&Geography>,
    wind: Option<&Wind>,
    is_pooled: bool,
) -> Vec<Figure> {
    let map = geography.and_then(|geography| Map::new(&graph.names, geography));
    let mut figures = Vec::new();
    if let Some(map) = &map {
        figures.push(causal_map::edges(map, graph, probabilities, wind, is_pooled));
        figures.extend(causal_map::memory(map, graph));
    }
    let many_on_map = map.filter(|_| graph.names.len() > NAMED);
    let is_off_map = |edge: &&Edge| {
        many_on_map.as_ref().is_none_or(|map| map.sites[edge.cause].is_none() || map.sites[edge.effect].is_none())
    };
    let rest =
        CausalGraph { names: graph.names.clone(), edges: graph.edges.iter().filter(is_off_map).copied().collect() };
    if rest.cross_edges().next().is_some() {
        let title = if many_on_map.is_some() { "Edges of the variables that have no place" } else { "Causal graph" };
        let mut sheet = Sheet::new(GRAPH, title);
        network::draw(&mut sheet, &rest, probabilities);
        figures.push(sheet.finish(network::CAPTION));
    }
    if many_on_map.is_none() && !graph.edges.is_empty() {
        let mut sheet = Sheet::new(MATRIX, "Weights of the edges");
        matrix::draw(&mut sheet, graph);
        figures.push(sheet.finish(matrix::CAPTION));
    }
    figures
}

/// The edges among the drivers as a graph and as a heat map, if there are any.
pub fn of_latent_graph(graph: &CausalGraph) -> Option<Figure> {
    graph.edges.first()?;
    let mut sheet = Sheet::new(LATENT_GRAPH, "Edges among the hidden drivers");
    if graph.cross_edges().next().is_some() {
        sheet.panel("Between drivers");
        network::draw(&mut sheet, graph, &Probabilities::default());
    }
    matrix::draw(&mut sheet, graph);
    Some(sheet.finish(format!("How the drivers act on each other and on their own future. {}", matrix::CAPTION)))
}

/// The strongest first, and otherwise in the order given.
pub(super) fn by_strength<'a>(edges: impl IntoIterator<Item = &'a Edge>) -> Vec<&'a Edge> {
    let mut edges = Vec::from_iter(edges);
    edges.sort_by(|a, b| b.standardised_weight.abs().total_cmp(&a.standardised_weight.abs()));
    edges
}

/// Names a set of edges by their lags.
fn timing(edges: &[&Edge]) -> String {
    match super::svg::axis::range(edges.iter().map(|edge| edge.lag as f64)) {
        [_, 0.0] => "Without lag".into(),
        [first, last] if first == last => format!("Lag {first}"),
        [first, last] => format!("Lags {first} to {last}"),
    }
}

/// Empty if they are not known.
fn units(series: &hindcause_series::Series, variable: usize) -> &str {
    series.geography().and_then(|all| Some(all.fields[all.sites[variable]?.field].units.as_str())).unwrap_or_default()
}
