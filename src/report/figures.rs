//! Figures as standalone SVG.

use crate::cadre::Fit;
use crate::data::{CausalGraph, Series};

pub(super) const NAMES: [&str; 4] = ["edges.svg", "latents.svg", "latent_edges.svg", "training.svg"];
pub(super) const POSITIVE: &str = "#b2182b";
pub(super) const NEGATIVE: &str = "#2166ac";

const MATRIX: &str = "Each row is a cause and each column its effect. Red is positive and blue negative; stronger is darker. \
        A square is a same-step edge, a diamond a lagged one, and a pair of rings a link whose direction is unknown.";

pub(super) struct Figure {
    pub file: &'static str,
    pub heading: &'static str,
    pub caption: &'static str,
    pub svg: String,
}

/// Makes any text safe between tags or in quotes. XML allows no control characters at all.
pub(super) fn escape(text: &str) -> String {
    let printable = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    printable.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The figures that have something to show.
pub(super) fn of(fit: &Fit) -> Vec<Figure> {
    let others = [
        ("Drivers", "Each has mean 0 and variance 1. Its sign is arbitrary.", drivers(&fit.hidden.drivers)),
        ("Edges among the drivers", MATRIX, matrix(fit.model.latent_graph())),
        (
            "Training",
            "The loss, stage after stage. It jumps where a stage changes the graph or the penalties.",
            training(&fit.training.curve),
        ),
    ];
    let named = NAMES[1..].iter().zip(others);
    let others = named.filter_map(|(file, (heading, caption, svg))| Some(Figure { file, heading, caption, svg: svg? }));
    of_graph(fit.model.graph()).into_iter().chain(others).collect()
}

pub(super) fn of_graph(graph: &CausalGraph) -> Option<Figure> {
    Some(Figure { file: NAMES[0], heading: "Edges", caption: MATRIX, svg: matrix(graph)? })
}

pub(super) fn document(width: f64, height: f64, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width:.0} {height:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" font-family=\"sans-serif\" font-size=\"11\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}

pub(super) fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escape(content))
}

pub(super) fn frame(x: f64, y: f64, width: f64, height: f64) -> String {
    format!(
        "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"none\" stroke=\"#bbb\"/>\n"
    )
}

fn matrix(graph: &CausalGraph) -> Option<String> {
    let shortened: Vec<String> = graph.names.iter().map(|name| name.chars().take(24).collect()).collect();
    let (count, margin) =
        (shortened.len() as f64, 28.0 + 6.8 * shortened.iter().map(|name| name.chars().count()).max()? as f64);
    let cell = (720.0 / count).min(26.0);
    let (side, centre) = (cell * count, |variable: usize| margin + cell * (variable as f64 + 0.5));
    let mut body = frame(margin, margin, side, side) + &text(margin + side / 2.0, 12.0, "middle", "effect");
    body += &format!("<g transform=\"rotate(-90)\">{}</g>", text(-margin - side / 2.0, 12.0, "middle", "cause"));
    for (variable, name) in shortened.iter().enumerate().step_by((13.0 / cell).ceil() as usize) {
        let at = centre(variable);
        body += &format!("<path d=\"M{margin:.1} {at:.1}h{side:.1}M{at:.1} {margin:.1}v{side:.1}\" stroke=\"#eee\"/>");
        body += &text(margin - 5.0, at + 4.0, "end", name);
        body += &format!("<g transform=\"rotate(-90)\">{}</g>", text(5.0 - margin, at + 4.0, "start", name));
    }
    for edge in &graph.edges {
        let (x, y, radius) = (centre(edge.effect), centre(edge.cause), (0.42 * cell).max(1.0));
        let (colour, opacity) =
            (if edge.weight > 0.0 { POSITIVE } else { NEGATIVE }, 0.3 + 0.7 * edge.standardised_weight.abs().min(1.0));
        let ring = |x: f64, y: f64| {
            format!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{:.1}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{:.1}\"/>",
                0.8 * radius,
                0.4 * radius
            )
        };
        let mark = match edge.lag {
            0 if !edge.oriented => ring(x, y) + &ring(y, x),
            0 => format!(
                "<rect x=\"{:.1}\" y=\"{:.1}\" width=\"{size:.1}\" height=\"{size:.1}\"/>",
                x - radius,
                y - radius,
                size = 2.0 * radius
            ),
            _ => format!(
                "<path d=\"M{x:.1} {:.1}l{radius:.1} {radius:.1} -{radius:.1} {radius:.1} -{radius:.1} -{radius:.1}z\"/>",
                y - radius
            ),
        };
        let label = format!(
            "{} {} {}, lag {}: {:.2}",
            graph.names[edge.cause],
            if edge.oriented { "→" } else { "—" },
            graph.names[edge.effect],
            edge.lag,
            edge.standardised_weight
        );
        body += &format!("<g fill=\"{colour}\" opacity=\"{opacity:.2}\"><title>{}</title>{mark}</g>\n", escape(&label));
    }
    (!graph.edges.is_empty()).then(|| document(margin + side + 8.0, margin + side + 8.0, &body))
}

const LEFT: f64 = 80.0;
const WIDTH: f64 = 800.0;
const PANEL: f64 = 100.0;

/// A panel with one line. A long series is drawn as its lowest and highest value in each pixel, so no peak is lost.
fn panel(values: &[f64], top: f64, name: &str) -> String {
    let ((low, high), runs) = (range(values), values.chunks(values.len().div_ceil(WIDTH as usize)));
    let (across, height) =
        (WIDTH / (runs.len() - 1).max(1) as f64, |value: f64| top + PANEL * (high - value) / (high - low).max(1e-12));
    let points = runs.enumerate().map(|(run, values)| {
        format!(
            "{x:.1},{:.1} {x:.1},{:.1}",
            height(range(values).0),
            height(range(values).1),
            x = LEFT + across * run as f64
        )
    });
    frame(LEFT, top, WIDTH, PANEL)
        + &text(4.0, top + PANEL / 2.0 + 4.0, "start", name)
        + &text(LEFT - 4.0, top + 10.0, "end", &format!("{high:.2}"))
        + &text(LEFT - 4.0, top + PANEL, "end", &format!("{low:.2}"))
        + &format!(
            "<polyline fill=\"none\" stroke=\"{NEGATIVE}\" stroke-width=\"0.8\" points=\"{}\"/>\n",
            points.collect::<Vec<_>>().join(" ")
        )
}

fn panels(lines: &[(&str, Vec<f64>)], first: &str, last: &str) -> String {
    let top = |line: usize| 6.0 + (PANEL + 10.0) * line as f64;
    let body: String = lines.iter().enumerate().map(|(line, (name, values))| panel(values, top(line), name)).collect();
    let bottom = top(lines.len()) + 4.0;
    document(
        LEFT + WIDTH + 8.0,
        bottom + 8.0,
        &(body + &text(LEFT, bottom, "start", first) + &text(LEFT + WIDTH, bottom, "end", last)),
    )
}

fn drivers(drivers: &Series) -> Option<String> {
    let lines: Vec<_> =
        drivers.names().iter().enumerate().map(|(k, name)| (name.as_str(), drivers.column(k).collect())).collect();
    (!lines.is_empty()).then(|| panels(&lines, &drivers.time(0), &drivers.time(drivers.steps() - 1)))
}

fn training(curve: &[f64]) -> Option<String> {
    (!curve.is_empty()).then(|| panels(&[("loss", curve.to_vec())], "start", "end"))
}

/// Grids of positive values in row-major order, five to a line, on one logarithmic scale. Each axis is a name and its values.
pub(super) fn heat_maps(
    title: &str,
    panels: &[(String, Vec<f64>)],
    down: (&str, &[f64]),
    across: (&str, &[f64]),
) -> String {
    const CELL: f64 = 26.0;
    let logarithm = |value: f64| value.max(1e-12).log10();
    let (low, high) =
        range(&Vec::from_iter(panels.iter().flat_map(|(_, values)| values).map(|&value| logarithm(value))));
    let (width, height) = (CELL * across.1.len() as f64 + 50.0, CELL * down.1.len() as f64 + 50.0);
    let scale = format!(
        "{title}, from {:.0e} (white) to {:.0e} (red). Rows: {}. Columns: {}.",
        10f64.powf(low),
        10f64.powf(high),
        down.0,
        across.0
    );
    let mut body = text(10.0, 16.0, "start", &scale);
    for (index, (name, values)) in panels.iter().enumerate() {
        let (left, top) = (40.0 + width * (index % 5) as f64, 50.0 + height * (index / 5) as f64);
        body += &(text(left, top - 6.0, "start", name) + &frame(left, top, width - 50.0, height - 50.0));
        body.extend(
            down.1
                .iter()
                .enumerate()
                .map(|(row, value)| text(left - 4.0, top + CELL * (row as f64 + 0.65), "end", &value.to_string())),
        );
        body.extend(across.1.iter().enumerate().map(|(column, value)| {
            text(left + CELL * (column as f64 + 0.5), top + height - 37.0, "middle", &value.to_string())
        }));
        body.extend(values.iter().enumerate().map(|(at, &value)| {
            let (x, y, opacity) = (left + CELL * (at % across.1.len()) as f64, top + CELL * (at / across.1.len()) as f64, (logarithm(value) - low) / (high - low).max(1e-12));
            format!("<rect x=\"{x}\" y=\"{y}\" width=\"{CELL}\" height=\"{CELL}\" fill=\"{POSITIVE}\" fill-opacity=\"{opacity:.2}\"><title>{value:.2e}</title></rect>\n")
        }));
    }
    document(5.0 * width, 30.0 + height * panels.len().div_ceil(5) as f64, &body)
}

fn range(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| (low.min(value), high.max(value)))
}
