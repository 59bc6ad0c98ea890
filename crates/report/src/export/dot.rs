//! The language of Graphviz.

use super::drawing::{CONVENTION, Drawing};
use hindcause_series::{east_of, extent};
use std::io::{self, Write};

/// Cells 5° apart then leave room for their names.
const POINTS_PER_DEGREE: f64 = 40.0;

pub(super) fn write(file: &mut dyn Write, drawing: &Drawing) -> io::Result<()> {
    writeln!(file, "// {CONVENTION}\ndigraph {{")?;
    let names = Vec::from_iter(drawing.printable_names().iter().map(|name| quoted(name)));
    let [west, _] = extent(drawing.positions());
    for (variable, name) in names.iter().enumerate() {
        // Graphviz reads entities such as `&lt;` in a label.
        write!(file, "  {name} [label={}", name.replace('&', "&amp;"))?;
        if let Some(at) = drawing.position(variable) {
            let [x, y] = [east_of(west, at.lon), at.lat].map(|degrees| degrees * POINTS_PER_DEGREE);
            write!(file, ", lat={}, lon={}, pos=\"{x:.1},{y:.1}\"", at.lat, at.lon)?;
        }
        writeln!(file, "];")?;
    }
    for (number, edge) in drawing.graph.edges.iter().enumerate() {
        write!(
            file,
            "  {} -> {} [lag={}, oriented={}",
            names[edge.cause], names[edge.effect], edge.lag, edge.oriented
        )?;
        for (name, value) in drawing.measures_of(number) {
            // To Graphviz, `weight` is a pull in the layout, and cannot be negative.
            write!(file, ", {}=\"{value:?}\"", if name == "weight" { "coefficient" } else { name })?;
        }
        write!(file, ", color=\"{}\"", if edge.weight < 0.0 { "#2166ac" } else { "#b2182b" })?;
        if edge.lag > 0 {
            write!(file, ", style=dashed, label=\"lag {}\"", edge.lag)?;
        }
        writeln!(file, "{}];", if edge.oriented { "" } else { ", dir=none" })?;
    }
    writeln!(file, "}}")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
}
