//! A graph as a matrix of zeros and ones for each lag.

use super::findings::ADJACENCY;
use crate::Folder;
use crate::tables::as_text;
use hindcause_engine::base::Result;
use hindcause_series::{CausalGraph, Warning};
use std::collections::BTreeSet;
use std::io::{self, Write};

/// Each takes two bytes.
const MAX_ENTRIES: usize = 25_000_000;
const CORNER: &str = "cause (row) by effect (column); 1 both ways at lag 0 is a link of unknown direction";

pub(super) fn stage(folder: &mut Folder, graph: &CausalGraph) -> Result<Option<Warning>> {
    let lags = graph.edges.iter().map(|edge| edge.lag).max().unwrap_or(0) + 1;
    let entries = graph.names.len().pow(2).saturating_mul(lags);
    if entries > MAX_ENTRIES {
        let message = format!(
            "{ADJACENCY} is not written: it would have {entries} entries, and the limit is {MAX_ENTRIES}. edges.csv lists those that are not zero."
        );
        return Ok(Some(Warning::new("export-too-large", message)));
    }
    folder.stage(ADJACENCY, |file| write(file, graph, lags)).map(|()| None)
}

fn write(file: impl Write, graph: &CausalGraph, lags: usize) -> io::Result<()> {
    let reversed = graph.edges.iter().filter(|edge| !edge.oriented).map(|edge| (edge.lag, edge.effect, edge.cause));
    let ones = BTreeSet::from_iter(graph.edges.iter().map(|edge| (edge.lag, edge.cause, edge.effect)).chain(reversed));
    let (mut writer, mut ones) = (csv::Writer::from_writer(file), ones.into_iter().peekable());
    let names = Vec::from_iter(graph.names.iter().map(|name| as_text(name)));
    writer.write_record(["lag", CORNER].into_iter().chain(names.iter().map(|name| &**name)))?;
    for lag in 0..lags {
        for (cause, name) in names.iter().enumerate() {
            let entry = |effect| if ones.next_if_eq(&(lag, cause, effect)).is_some() { "1" } else { "0" };
            writer.write_record([&lag.to_string(), &**name].into_iter().chain((0..names.len()).map(entry)))?;
        }
    }
    writer.flush()
}
