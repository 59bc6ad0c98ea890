//! Data whose truth is known.

use crate::call::Call;
use crate::options::Options;
use crate::outputs::{Edges, Table};
use hindcause::data::input::Trace;
use hindcause::eval::{Truth, TwoLayers, World};
use pyo3::prelude::*;

/// The data, the drivers and the noise terms, and both graphs.
#[pyfunction]
pub fn world<'py>(call: Call<'py>, settings: Options, seed: u64) -> PyResult<([Table; 3], [Edges<'py>; 2])> {
    let is_appendix = settings.0.get("generator").is_some_and(|generator| generator == "appendix");
    let world = settings.over(if is_appendix { World::appendix() } else { World::default() })?;
    let Truth { data, drivers, sources, graph, latent_graph } = call.run(move |_| world.simulate(seed))?;
    let tables = [data, drivers, sources].map(|series| Table::new(series, &Trace::default()));
    Ok((tables, [Edges::of(call.py, &graph)?, Edges::of(call.py, &latent_graph)?]))
}

/// The data and their graph.
#[pyfunction]
pub fn two_layers(call: Call, columns: usize, rows: usize, noise: f64, seed: u64) -> PyResult<(Table, Edges)> {
    let TwoLayers { data, graph, .. } = call.run(move |_| TwoLayers::random(columns, rows, noise, seed))?;
    Ok((Table::new(data, &Trace::default()), Edges::of(call.py, &graph)?))
}
