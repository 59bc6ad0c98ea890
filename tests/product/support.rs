//! Small series and fits for the tests of CaDRe.

use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::{Cadre, Fit};
use hindcause::data::Series;

pub fn fit(series: &Series) -> Fit {
    Cadre::default().fit(series, Progress::SILENT).unwrap()
}

pub fn series(columns: &[(&str, Vec<f64>)]) -> Series {
    let values = (0..columns[0].1.len()).flat_map(|step| columns.iter().map(move |(_, values)| values[step]));
    Series::new(columns.iter().map(|(name, _)| name.to_string()).collect(), values.collect()).unwrap()
}

pub fn columns(series: &Series) -> Vec<(&str, Vec<f64>)> {
    series.names().iter().enumerate().map(|(i, name)| (name.as_str(), series.column(i).collect())).collect()
}

pub fn noise(steps: usize, memory: f64, rng: &mut Rng) -> Vec<f64> {
    std::iter::successors(Some(rng.normal()), |value| Some(memory * value + rng.normal())).take(steps).collect()
}

pub fn warning<'a>(fit: &'a Fit, code: &str) -> &'a str {
    &fit.warnings
        .iter()
        .find(|warning| warning.code == code)
        .unwrap_or_else(|| panic!("no {code} in {:?}", fit.warnings))
        .message
}

pub fn links(fit: &Fit) -> Vec<String> {
    let (graph, mut links) = (fit.model.graph(), Vec::new());
    for edge in graph.cross_edges() {
        links.push(format!(
            "{} {} {} {}",
            graph.names[edge.cause],
            if edge.oriented { "->" } else { "--" },
            graph.names[edge.effect],
            edge.lag
        ));
    }
    links.sort();
    links
}

pub fn choice(fit: &Fit, setting: &str) -> usize {
    fit.choices.iter().find(|choice| choice.setting == setting).unwrap().value
}

pub fn codes(fit: &Fit) -> Vec<&str> {
    fit.warnings.iter().map(|warning| warning.code).collect()
}
