//! What CaDRe found, as one NetCDF file.

use super::dataset::{self, Dataset};
use super::drawing::{CONVENTION, Drawing};
use super::findings::find;
use super::layout::{self, Block};
use super::places::COLUMN;
use super::time::{Axis, Steps};
use super::{Findings, RESULTS};
use crate::Folder;
use crate::loadings::Loadings;
use crate::tables::Digits;
use crate::transport::{measures, step_seconds};
use hindcause_series::{Edge, Warning};
use netcdf_writer::Result;

/// The file is put together in memory, where each value takes 16 bytes or more.
const MAX_NOISE: usize = 25_000_000;

pub(super) fn stage(
    folder: &mut Folder,
    findings: Findings,
    [graph, latent_graph]: &[Drawing; 2],
) -> hindcause_engine::base::Result<Option<Warning>> {
    let (blocks, steps) = (layout::blocks(findings.series), Steps::of(findings.series));
    let values = steps.rows().saturating_mul(layout::width(&blocks));
    let with_noise = values <= MAX_NOISE;
    let fill = |dataset: &mut Dataset| {
        dataset.describe(&[("title", "Hidden drivers and causal graphs"), ("edge_convention", CONVENTION)])?;
        define_arrays(dataset, findings, &steps, &blocks, with_noise)?;
        define_edges(dataset, "edge", graph)?;
        define_edges(dataset, "latent_edge", latent_graph)
    };
    folder.stage(RESULTS, |file| dataset::write(file, fill))?;
    let message = format!(
        "{RESULTS} lacks the noise terms: they would take {values} values, land included, and the limit is {MAX_NOISE}. sources.csv has them."
    );
    Ok((!with_noise).then(|| Warning::new("export-too-large", message)))
}

fn define_arrays(
    dataset: &mut Dataset,
    findings: Findings,
    steps: &Steps,
    blocks: &[Block],
    with_noise: bool,
) -> Result<()> {
    let (series, drivers, sources) = (findings.series, &findings.hidden.drivers, &findings.hidden.sources);
    let (steps, count) = (steps.define(dataset)?, drivers.names().len());
    let frames = layout::frames(dataset, series, blocks)?;
    if count > 0 {
        dataset.dimension("driver", count)?;
        dataset.texts("driver", "driver", drivers.names(), &[])?;
        let gap = vec![f64::NAN; count];
        let values = steps.rows.iter().flat_map(|step| step.map_or(&gap[..], |step| drivers.row(step))).copied();
        let attributes =
            [("long_name", "hidden driver"), ("units", "1"), ("coordinates", &steps.coordinates.join(" "))];
        dataset.with_gaps(
            "drivers",
            &[&steps.dimensions[..], &["driver"]].concat(),
            (values, Digits::Single),
            &attributes,
        )?;
    }
    let (columns, loadings) = (find(series.names(), sources.names()), Loadings::of(drivers, series));
    let patterns = Loadings::patterns(&loadings, drivers, series);
    let once = Axis { dimensions: Vec::new(), coordinates: Vec::new(), rows: vec![Some(0)] };
    let (measures, mut cells) = (measures(findings.transport, step_seconds(series)), vec![None; series.names().len()]);
    findings.transport.iter().enumerate().for_each(|(row, cell)| cells[cell.variable] = Some(row));
    let each_driver =
        Axis { dimensions: vec!["driver"], coordinates: Vec::new(), rows: (0..count).map(Some).collect() };
    for (block, frame) in blocks.iter().zip(&frames) {
        let (field, units) = block.field.map_or(("", ""), |field| (&field.name, &field.units));
        let named = |array: &str| match field {
            _ if blocks.len() == 1 => array.to_owned(),
            _ if block.field.is_none() => format!("{array}_other"),
            "" => array.to_owned(),
            _ => format!("{array}_{field}"),
        };
        if count > 0 {
            let attributes = [("long_name", "correlation with the driver"), ("units", "1")];
            let loading = |driver: usize, variable: usize| loadings[driver].0[variable];
            block.define(dataset, (&named("loading"), &attributes), (&each_driver, frame), Digits::All, loading)?;
            let attributes =
                [("long_name", "change for one standard deviation of the driver, given the others"), ("units", units)];
            let pattern = |driver: usize, variable: usize| patterns[driver][variable];
            block.define(dataset, (&named("pattern"), &attributes), (&each_driver, frame), Digits::All, pattern)?;
        }
        if block.variables().any(|variable| cells[variable].is_some()) {
            let mut define = |name: &str, meaning: &str, units: &str, value: &dyn Fn(usize) -> f64| {
                let (name, attributes) =
                    (named(&format!("transport_{name}")), [("long_name", meaning), ("units", units)]);
                let of_variable = |_, variable: usize| cells[variable].map_or(f64::NAN, value);
                block.define(dataset, (&name, &attributes), (&once, frame), Digits::Single, of_variable)
            };
            for own in &measures {
                define(own.name, own.meaning, own.units, &|row| own.values[row])?;
            }
            let meaning = "1 where the transport is significant, and 0 where it is not";
            define("significant", meaning, "1", &|row| f64::from(findings.transport[row].significant))?;
        }
        if block.field.is_some() {
            let was_fitted = |&column: &usize| sources.column(column).any(|value| !value.is_nan());
            let column =
                |_, variable: usize| columns[variable].filter(was_fitted).map_or(f64::NAN, |column| column as f64);
            let attributes = [("long_name", "position among the variables of sources.csv, from 0")];
            block.define(dataset, (&named(COLUMN), &attributes), (&once, frame), Digits::All, column)?;
        }
        if with_noise {
            let noise = |step, variable: usize| columns[variable].map_or(f64::NAN, |column| sources.row(step)[column]);
            block.define(
                dataset,
                (&named("noise"), &[("long_name", "noise term"), ("units", units)]),
                (&steps, frame),
                Digits::Single,
                noise,
            )?;
        }
    }
    Ok(())
}

fn define_edges(dataset: &mut Dataset, dimension: &str, drawing: &Drawing) -> Result<()> {
    let (edges, named) = (&drawing.graph.edges, |column: &str| format!("{dimension}_{column}"));
    if edges.is_empty() {
        return Ok(());
    }
    dataset.dimension(dimension, edges.len())?;
    for (end, variable) in [("cause", (|edge| edge.cause) as fn(&Edge) -> usize), ("effect", |edge| edge.effect)] {
        let names = Vec::from_iter(edges.iter().map(|edge| &drawing.graph.names[variable(edge)]));
        dataset.texts(&named(end), dimension, &names, &[])?;
        if drawing.positions().next().is_some() {
            let positions = edges.iter().map(|edge| drawing.position(variable(edge)));
            layout::define_positions(dataset, &(named(end) + "_"), &[dimension], positions)?;
        }
    }
    let lags = Vec::from_iter(edges.iter().map(|edge| edge.lag as i32));
    dataset.numbers(&named("lag"), &[dimension], &lags, &[("long_name", "steps from cause to effect")])?;
    // This is how xarray stores a Boolean.
    let oriented = Vec::from_iter(edges.iter().map(|edge| i8::from(edge.oriented)));
    let attributes = [("long_name", "whether the direction is known"), ("dtype", "bool")];
    dataset.numbers(&named("oriented"), &[dimension], &oriented, &attributes)?;
    drawing.measures.iter().try_for_each(|measure| {
        dataset.with_gaps(
            &named(measure.name),
            &[dimension],
            (measure.values.iter().copied(), Digits::All),
            &[("long_name", measure.meaning)],
        )
    })
}
