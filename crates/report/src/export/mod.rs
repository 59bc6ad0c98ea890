//! Results in the formats of other tools: graphs for Graphviz and networkx, a matrix, and NetCDF.

mod adjacency;
mod dataset;
mod dot;
mod drawing;
mod findings;
mod graphml;
mod layout;
mod places;
mod results;
mod series;
mod time;

pub use findings::Findings;
pub use findings::RESULTS;
pub use places::read_places;
pub use series::write_series;

use crate::Folder;
use drawing::Drawing;
use findings::{ADJACENCY, find};
use hindcause_engine::base::Result;
use hindcause_series::{CausalGraph, Geography, Warning};

const GRAPH: [&str; 2] = ["graph.dot", "graph.graphml"];
const LATENT_GRAPH: [&str; 2] = ["latent_graph.dot", "latent_graph.graphml"];

/// The names of the files that [`stage_cadre`] may write.
pub fn cadre_files() -> Vec<String> {
    [slcd_files(), LATENT_GRAPH.into_iter().chain([RESULTS]).map(str::to_owned).collect()].concat()
}

/// The names of the files that [`stage_slcd`] may write.
pub fn slcd_files() -> Vec<String> {
    GRAPH.into_iter().chain([ADJACENCY]).map(str::to_owned).collect()
}

/// Writes both graphs, the adjacency matrix and the NetCDF file. The warnings say what was too large to write.
pub fn stage_cadre(folder: &mut Folder, findings: Findings) -> Result<Vec<Warning>> {
    let Findings { series, graph, latent_graph, confidence, .. } = findings;
    let places = layout::positions(series);
    let positions = Vec::from_iter(find(&graph.names, series.names()).into_iter().map(|variable| places[variable?]));
    let drawings = [Drawing::new(graph, positions, confidence), Drawing::new(latent_graph, Vec::new(), None)];
    stage_graph(folder, GRAPH, &drawings[0])?;
    stage_graph(folder, LATENT_GRAPH, &drawings[1])?;
    Ok([adjacency::stage(folder, graph)?, results::stage(folder, findings, &drawings)?].into_iter().flatten().collect())
}

/// Writes the graph and its adjacency matrix. The warnings say what was too large to write.
pub fn stage_slcd(folder: &mut Folder, graph: &CausalGraph) -> Result<Vec<Warning>> {
    let sites = Geography::from_names(&graph.names).map_or(Vec::new(), |geography| geography.sites);
    let positions = sites.into_iter().map(|site| Some(site?.position)).collect();
    stage_graph(folder, GRAPH, &Drawing::new(graph, positions, None))?;
    Ok(Vec::from_iter(adjacency::stage(folder, graph)?))
}

fn stage_graph(folder: &mut Folder, [dot, graphml]: [&str; 2], drawing: &Drawing) -> Result<()> {
    folder.stage(dot, |file| dot::write(file, drawing))?;
    folder.stage(graphml, |file| graphml::write(file, drawing))
}
