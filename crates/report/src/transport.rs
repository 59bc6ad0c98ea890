//! The transport of a field as named columns, which its table, the NetCDF file and Python all share.

use crate::tables::{Digits, as_text};
use hindcause_models::cadre::Transport;
use hindcause_series::{Cadence, Series};
use std::io::{self, Write};

/// The name of the table.
pub const FILE: &str = "transport.csv";

/// One of the numbers that each cell has.
pub struct Measure {
    /// Of its column.
    pub name: &'static str,
    /// What it is, in a few words.
    pub meaning: &'static str,
    /// As CF spells them. Those of a rate are for one step.
    pub units: &'static str,
    /// For each cell.
    pub values: Vec<f64>,
}

/// The length of a step, if the series has dates.
pub fn step_seconds(series: &Series) -> Option<f64> {
    Cadence::of(series).map(|cadence| cadence.seconds() as f64)
}

/// The velocity first, eastward and northward. It comes again in m/s if the length of a step is known.
pub fn measures(transport: &[Transport], seconds: Option<f64>) -> Vec<Measure> {
    let measure = |name, meaning, units, value: &dyn Fn(&Transport) -> f64| Measure {
        name,
        meaning,
        units,
        values: transport.iter().map(value).collect(),
    };
    let mut all = vec![
        measure("east", "eastward transport in one step", "km", &|cell| cell.velocity[0]),
        measure("north", "northward transport in one step", "km", &|cell| cell.velocity[1]),
        measure("east_error", "standard error of the eastward transport", "km", &|cell| cell.error[0]),
        measure("north_error", "standard error of the northward transport", "km", &|cell| cell.error[1]),
        measure("p_value", "p-value of the transport", "1", &|cell| cell.p_value),
        measure("mixing", "diffusivity over one step", "km2", &|cell| cell.mixing),
    ];
    if let Some(seconds) = seconds {
        all.push(measure("east_m_s", "eastward transport", "m s-1", &|cell| 1000.0 * cell.velocity[0] / seconds));
        all.push(measure("north_m_s", "northward transport", "m s-1", &|cell| 1000.0 * cell.velocity[1] / seconds));
    }
    all
}

/// `variable,lat,lon,east,north,significant`, and then the other measures. `series` is the fitted one.
pub(crate) fn write(file: impl Write, transport: &[Transport], series: &Series) -> io::Result<()> {
    let (mut writer, measures) = (csv::Writer::from_writer(file), measures(transport, step_seconds(series)));
    let (velocity, others) = measures.split_at(2);
    let names = |some: &[Measure]| Vec::from_iter(some.iter().map(|measure| measure.name));
    writer
        .write_record([&["variable", "lat", "lon"][..], &names(velocity), &["significant"], &names(others)].concat())?;
    for (row, cell) in transport.iter().enumerate() {
        let numbers = |some: &[Measure]| Vec::from_iter(some.iter().map(|own| Digits::Single.text(own.values[row])));
        let [lat, lon] = [cell.position.lat, cell.position.lon].map(|degrees| Digits::Single.text(degrees));
        let place = vec![as_text(&series.names()[cell.variable]).into_owned(), lat, lon];
        writer
            .write_record([place, numbers(velocity), vec![cell.significant.to_string()], numbers(others)].concat())?;
    }
    writer.flush()
}
