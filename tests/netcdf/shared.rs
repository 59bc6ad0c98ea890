//! Real files, whose folder `HINDCAUSE_SHARED` names. `HINDCAUSE_PYTHON` names a Python with xarray and netCDF4.

use crate::support::*;
use hindcause::data::table::{Source, TableOptions, read_series};
use hindcause::data::{Position, netcdf};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(serde::Deserialize)]
struct Expected {
    dates: Option<Vec<String>>,
    lat: Vec<f64>,
    lon: Vec<f64>,
    ids: Option<Vec<String>>,
    cells: Vec<Vec<Option<f64>>>,
}

fn data() -> PathBuf {
    Path::new(&std::env::var_os("HINDCAUSE_SHARED").unwrap()).join("data")
}

fn netcdf_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| netcdf_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(netcdf::is_netcdf(&std::fs::read(&path).unwrap()).then_some(path)),
    }
}

fn xarray(file: &Path) -> BTreeMap<String, Expected> {
    let python = std::env::var_os("HINDCAUSE_PYTHON").unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/netcdf/xarray_values.py");
    let output = Command::new(python).arg(script).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED, and Python in HINDCAUSE_PYTHON"]
fn on_real_files_every_variable_has_the_values_places_and_dates_of_xarray_in_python() {
    let files = netcdf_files(data());
    assert!(!files.is_empty());
    for file in files {
        let variables = xarray(&file);
        let mut listed = Vec::from_iter(netcdf::variables(&file).unwrap().into_iter().map(|variable| variable.name));
        listed.sort();
        assert!(listed.iter().eq(variables.keys()), "{file:?}: {listed:?}");
        for (name, expected) in variables {
            let series = read(&file, &format!("--var {name}")).unwrap().data;
            let dates = series.dates().map(|dates| Vec::from_iter(dates.steps.iter().map(|date| format!("{date:#}"))));
            assert_eq!(dates, expected.dates, "{file:?}");
            assert!(expected.ids.is_none_or(|ids| ids == series.names()), "{file:?}");

            let key = |lat: f64, lon: f64| [lat, lon].map(|degrees| (degrees as f32).to_bits());
            let keys = expected.lat.iter().zip(expected.lon).map(|(&lat, lon)| key(lat, lon));
            let mut cells: HashMap<_, _> = keys.zip(expected.cells).collect();
            for (column, site) in series.geography().unwrap().sites.iter().enumerate() {
                let Position { lat, lon } = site.unwrap().position;
                let found = Vec::from_iter(series.column(column).map(|value| (!value.is_nan()).then_some(value)));
                assert_eq!(Some(found), cells.remove(&key(lat, lon)), "{file:?}: {name} at {lat} {lon}");
            }
            assert!(cells.is_empty(), "{file:?}: {name} lacks {} cells", cells.len());
        }
    }
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED"]
fn on_real_files_blocks_of_a_curvilinear_grid_are_weighted_as_by_the_models_own_areas() {
    let file = data().join("netcdf/FOSI.SST.eastern_pacific.nc");
    let [sst, areas, block] = ["", "--var TAREA", "--coarsen 37"].map(|options| read(&file, options).unwrap().data);
    let sea = sst.row(0).iter().zip(areas.row(0)).filter(|(value, _)| !value.is_nan());
    let mean = sea.clone().map(|(value, area)| value * area).sum::<f64>() / sea.clone().map(|cell| cell.1).sum::<f64>();
    let plain = sea.clone().map(|cell| cell.0).sum::<f64>() / sea.count() as f64;
    assert!((block.row(0)[0] - mean).abs() < 0.02 * (plain - mean).abs(), "{:?} {mean} {plain}", block.row(0));
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED"]
fn on_real_files_a_table_named_by_its_cells_gets_its_grid() {
    let file = data().join("climate/kaplan_sst_anom.csv.gz");
    let series = read_series(Source::Path(&file), &TableOptions::default()).unwrap().data;
    assert_eq!(grid(&series).unwrap().shape(), [12, 22]);
    let blocks = region("--lat 5S:5N --lon 190:240 --coarsen 2").apply(series).unwrap();
    assert_eq!(grid(&blocks), Some(&rectilinear(&[0.0], &[-165.0, -155.0, -145.0, -135.0, -125.0])));
}
