//! Small NetCDF files, and short ways to read them.

use clap::Parser;
use hindcause::data::input::{Input, Loaded};
use hindcause::data::netcdf;
use hindcause::data::region::Region;
use hindcause::data::table::Table;
use hindcause::data::{Grid, Series};
use hindcause::{Error, Result};
pub use netcdf_writer::NcAttrValue::{Bytes, Doubles, Floats, Shorts};
use netcdf_writer::{DimensionId, NcAttrValue, NcFileBuilder, NcWriteOptions, NcWriteType, VariableId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// Builds a classic file. Attributes go to the variable that was added last.
#[derive(Default)]
pub struct Nc {
    file: NcFileBuilder,
    dimensions: HashMap<String, DimensionId>,
    last: Option<VariableId>,
}

impl Nc {
    /// With a time coordinate of so many days.
    pub fn days(count: usize) -> Nc {
        Nc::default().axis("time", &count_to(count)).text("units", "days since 2000-01-01")
    }

    pub fn dimension(mut self, name: &str, size: usize) -> Nc {
        self.dimensions.insert(name.into(), self.file.add_dimension(name, size as u64).unwrap());
        self
    }

    pub fn unlimited(mut self, name: &str) -> Nc {
        self.dimensions.insert(name.into(), self.file.add_unlimited_dimension(name).unwrap());
        self
    }

    /// A dimension and its coordinate.
    pub fn axis<T: NcWriteType>(self, name: &str, values: &[T]) -> Nc {
        self.dimension(name, values.len()).variable(name, name, values)
    }

    pub fn grid(self, lat: &[f64], lon: &[f64]) -> Nc {
        self.axis("lat", lat).axis("lon", lon)
    }

    fn ids(&self, dimensions: &str) -> Vec<DimensionId> {
        dimensions.split_whitespace().map(|name| self.dimensions[name]).collect()
    }

    pub fn variable<T: NcWriteType>(mut self, name: &str, dimensions: &str, values: &[T]) -> Nc {
        let variable = self.file.add_variable::<T>(name, &self.ids(dimensions)).unwrap();
        self.file.write_variable(variable, values).unwrap();
        Nc { last: Some(variable), ..self }
    }

    pub fn letters(mut self, name: &str, dimensions: &str, bytes: &[u8]) -> Nc {
        let variable = self.file.add_char_variable(name, &self.ids(dimensions)).unwrap();
        self.file.write_char_variable(variable, bytes).unwrap();
        Nc { last: Some(variable), ..self }
    }

    pub fn attribute(mut self, name: &str, value: NcAttrValue) -> Nc {
        self.file.add_variable_attribute(self.last.unwrap(), name, value).unwrap();
        self
    }

    pub fn text(self, name: &str, text: &str) -> Nc {
        self.attribute(name, NcAttrValue::Chars(text.into()))
    }

    pub fn history(mut self, text: &str) -> Nc {
        self.file.add_attribute("history", NcAttrValue::Chars(text.into())).unwrap();
        self
    }

    pub fn bytes(&self, options: NcWriteOptions) -> Vec<u8> {
        self.file.to_vec(options).unwrap().1
    }

    pub fn save(&self) -> TempPath {
        save(&self.bytes(NcWriteOptions::classic()))
    }

    pub fn read(&self, options: &str) -> Table<Series> {
        read(&self.save(), options).unwrap()
    }

    pub fn error(&self, options: &str) -> String {
        refusal(read(&self.save(), options))
    }
}

pub fn save(bytes: &[u8]) -> TempPath {
    let path = NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/netcdf/fixtures").join(name)
}

#[derive(Parser)]
#[command(no_binary_name = true)]
pub struct Options {
    #[command(flatten)]
    input: hindcause::cli::Options<Input>,
}

pub fn region(options: &str) -> Region {
    Options::try_parse_from(options.split_whitespace()).unwrap().input.region.clone()
}

/// Through the whole input layer, which joins files and says what it did.
pub fn load(files: &[&Path], options: &str) -> Result<Loaded<Series>> {
    let Options { input } = Options::try_parse_from(options.split_whitespace()).unwrap();
    input.read(&Vec::from_iter(files.iter().map(PathBuf::from)))
}

/// With options as on the command line.
pub fn read(path: &Path, options: &str) -> Result<Table<Series>> {
    let Options { input } = Options::try_parse_from(options.split_whitespace()).unwrap();
    netcdf::read(path, &input.selection, &input.region, input.preparation.time)
}

#[track_caller]
pub fn refusal<T>(result: Result<T>) -> String {
    match result {
        Err(Error::Input(message)) => message,
        Err(other) => panic!("{other:?}"),
        Ok(_) => panic!("it was accepted"),
    }
}

#[track_caller]
pub fn assert_says(message: impl AsRef<str>, part: &str) {
    assert!(message.as_ref().contains(part), "{:?} lacks {part:?}", message.as_ref());
}

/// NaN equals NaN.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * b.abs().max(1.0) || a.is_nan() && b.is_nan();
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

pub fn count_to(end: usize) -> Vec<f64> {
    (0..end).map(|number| number as f64).collect()
}

pub fn values(series: &Series) -> Vec<f64> {
    (0..series.steps()).flat_map(|step| series.row(step)).copied().collect()
}

pub fn times(series: &Series) -> Vec<String> {
    (0..series.steps()).map(|step| series.time(step)).collect()
}

pub fn codes(table: &Table<Series>) -> Vec<&str> {
    table.warnings.iter().map(|warning| warning.code).collect()
}

pub fn grid(series: &Series) -> Option<&Grid> {
    series.geography().unwrap().fields[0].grid.as_ref()
}

pub fn rectilinear(lat: &[f64], lon: &[f64]) -> Grid {
    Grid::Rectilinear { lat: lat.to_vec(), lon: lon.to_vec() }
}
