//! Small grids and graphs, and Python as a second reader.

use crate::shell::Shell;
use hindcause::data::{Calendar, CausalGraph, Date, Dates, Edge, Field, Geography, Grid, Series, Site};
use hindcause::report::export;
use serde_json::Value;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn axis(first: f64, step: f64, count: usize) -> Vec<f64> {
    (0..count).map(|at| first + step * at as f64).collect()
}

pub fn rectilinear(lat: &[f64], lon: &[f64]) -> Grid {
    Grid::Rectilinear { lat: lat.to_vec(), lon: lon.to_vec() }
}

/// Each field has every cell of the grid but `land`. `value` is given a step and a site.
pub fn fields(names: &[&str], grid: &Grid, land: &[usize], steps: usize, value: impl Fn(usize, Site) -> f64) -> Series {
    let cells = || (0..grid.shape().iter().product()).filter(|cell| !land.contains(cell));
    let of_field = |field| cells().map(move |cell| Site { field, cell: Some(cell), position: grid.centre(cell) });
    let sites = Vec::from_iter((0..names.len()).flat_map(of_field));
    let name = |site: &Site| {
        let prefix = if names.len() > 1 { format!("{}_", names[site.field]) } else { String::new() };
        format!("{prefix}lat{}_lon{}", site.position.lat, site.position.lon)
    };
    let values = (0..steps * sites.len()).map(|at| value(at / sites.len(), sites[at % sites.len()])).collect();
    let fields = names.iter().map(|&name| Field { name: name.into(), units: "K".into(), grid: Some(grid.clone()) });
    let geography = Geography { fields: fields.collect(), sites: sites.iter().copied().map(Some).collect() };
    Series::new(sites.iter().map(name).collect(), values).unwrap().with_geography(geography).unwrap()
}

/// One step a month from January of `year`, stamped on `day`.
pub fn monthly(series: Series, calendar: Calendar, year: i32, day: u8) -> Series {
    let steps =
        (0..series.steps()).map(|step| Date::new(year + step as i32 / 12, (step % 12) as u8 + 1, day)).collect();
    series.with_dates(Dates { calendar, steps }).unwrap()
}

pub fn table(names: &[&str], steps: usize, value: impl Fn(usize, usize) -> f64) -> Series {
    let values = (0..steps * names.len()).map(|at| value(at / names.len(), at % names.len())).collect();
    Series::new(names.iter().map(|&name| name.into()).collect(), values).unwrap()
}

/// Each edge is a cause, an effect, a lag and whether it is oriented.
pub fn graph(names: &[String], edges: &[(usize, usize, usize, bool)]) -> CausalGraph {
    let edge = |&(cause, effect, lag, oriented): &(usize, usize, usize, bool)| Edge {
        cause,
        effect,
        lag,
        weight: lag as f64 - 0.5,
        standardised_weight: 0.25,
        oriented,
    };
    CausalGraph::new(names.to_vec(), edges.iter().map(edge).collect())
}

pub fn save(shell: &Shell, name: &str, series: &Series) -> PathBuf {
    let path = shell.0.path().join(name);
    export::write_series(File::create(&path).unwrap(), series).unwrap();
    path
}

/// What `script` leaves in `found`, with warnings as errors. HINDCAUSE_PYTHON names the interpreter.
pub fn python(folder: &Path, script: &str) -> Value {
    let program = format!(
        "import json, warnings\nimport netCDF4, networkx as nx, numpy as np, pandas as pd, xarray as xr\n\
         warnings.simplefilter('error')\n{script}\n\
         print(json.dumps(found, default=lambda array: array.values.tolist()).replace('NaN', 'null'))"
    );
    let output = Command::new(std::env::var_os("HINDCAUSE_PYTHON").unwrap())
        .args(["-c", &program])
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
