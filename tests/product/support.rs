//! Small series and fits.

use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::{Cadre, Fit};
use hindcause::data::input::Loaded;
use hindcause::data::{Calendar, Date, Series};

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

/// So many months from a January on, each stamped on this day.
pub fn months(year: i32, count: usize, day: u8) -> Vec<Date> {
    (0..count).map(|month| Date::new(year + month as i32 / 12, (month % 12) as u8 + 1, day)).collect()
}

/// So many steps of so many hours, from a new year on.
pub fn hours(calendar: Calendar, year: i32, count: usize, step: i64) -> Vec<Date> {
    (0..count as i64).map(|at| calendar.date(calendar.seconds(Date::new(year, 1, 1)) + 3600 * step * at)).collect()
}

pub fn days(year: i32, count: usize) -> Vec<Date> {
    hours(Calendar::default(), year, count, 24)
}

/// Numbers below 100 that neither count the rows nor have a short cycle.
pub fn scattered(row: usize) -> f64 {
    (row * row % 97) as f64 + 0.5
}

pub fn column(series: &Series, variable: usize) -> Vec<f64> {
    series.column(variable).collect()
}

pub fn dates(series: &Series) -> Vec<String> {
    series.dates().unwrap().steps.iter().map(Date::to_string).collect()
}

pub fn raised<T>(loaded: &Loaded<T>) -> Vec<&str> {
    loaded.record.warnings.iter().map(|warning| warning.code).collect()
}
