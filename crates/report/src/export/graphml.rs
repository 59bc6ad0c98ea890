//! GraphML, as networkx, igraph and Gephi read it.

use super::drawing::{CONVENTION, Drawing};
use std::io::{self, Write};

pub(super) fn write(file: &mut dyn Write, drawing: &Drawing) -> io::Result<()> {
    writeln!(file, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(file, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    let places = ["lat", "lon"].into_iter().filter(|_| drawing.positions().next().is_some());
    let keys = [("convention", "graph", "string"), ("lag", "edge", "int"), ("oriented", "edge", "boolean")]
        .into_iter()
        .chain(drawing.measures.iter().map(|measure| (measure.name, "edge", "double")))
        .chain(places.map(|name| (name, "node", "double")));
    for (name, owner, kind) in keys {
        writeln!(file, r#"  <key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#)?;
    }
    // GraphML can mix directed and undirected edges, but networkx refuses such a file.
    writeln!(file, "  <graph edgedefault=\"directed\">\n    <data key=\"convention\">{CONVENTION}</data>")?;
    let names = Vec::from_iter(drawing.printable_names().iter().map(|name| escaped(name)));
    for (variable, name) in names.iter().enumerate() {
        write!(file, r#"    <node id="{name}">"#)?;
        if let Some(at) = drawing.position(variable) {
            write!(file, r#"<data key="lat">{}</data><data key="lon">{}</data>"#, at.lat, at.lon)?;
        }
        writeln!(file, "</node>")?;
    }
    for (number, edge) in drawing.graph.edges.iter().enumerate() {
        write!(file, r#"    <edge source="{}" target="{}">"#, names[edge.cause], names[edge.effect])?;
        write!(file, r#"<data key="lag">{}</data><data key="oriented">{}</data>"#, edge.lag, edge.oriented)?;
        drawing
            .measures_of(number)
            .try_for_each(|(name, value)| write!(file, r#"<data key="{name}">{value:?}</data>"#))?;
        writeln!(file, "</edge>")?;
    }
    writeln!(file, "  </graph>\n</graphml>")
}

/// In an attribute, a parser would turn a plain tab or line break into a space.
fn escaped(text: &str) -> String {
    let escape = |c: char| if "&<>\"\t\n\r".contains(c) { format!("&#{};", u32::from(c)) } else { c.to_string() };
    text.chars().map(escape).collect()
}
