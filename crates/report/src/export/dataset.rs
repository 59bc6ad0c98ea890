//! A NetCDF file in the making. Dimensions and variables are known by name.

use crate::tables::Digits;
use netcdf_writer::{DimensionId, NcAttrValue, NcFileBuilder, NcWriteOptions, NcWriteType, Result, VariableId};
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

/// The longest name that NetCDF allows, less room for a number.
const MAX_NAME: usize = 240;

/// Names and their texts. An empty text is left out.
pub(super) type Attributes<'a> = &'a [(&'a str, &'a str)];

pub(super) struct Dataset {
    builder: NcFileBuilder,
    dimensions: HashMap<String, DimensionId>,
    taken: HashSet<String>,
}

/// Writes what `fill` defines, in the classic format with 64-bit offsets, which every NetCDF library reads.
pub(super) fn write(file: impl Write, fill: impl FnOnce(&mut Dataset) -> Result<()>) -> io::Result<()> {
    let whole = || {
        let mut dataset = Dataset { builder: NcFileBuilder::new(), dimensions: HashMap::new(), taken: HashSet::new() };
        dataset.describe(&[("Conventions", "CF-1.8"), ("source", concat!("hindcause ", env!("CARGO_PKG_VERSION")))])?;
        fill(&mut dataset)?;
        dataset.builder.write(file, NcWriteOptions::offset64())
    };
    match whole() {
        Ok(_) => Ok(()),
        Err(netcdf_writer::Error::Io(cause)) => Err(cause),
        Err(cause) => Err(io::Error::other(cause)),
    }
}

fn filled<'a>(attributes: Attributes<'a>) -> impl Iterator<Item = (&'a str, NcAttrValue)> {
    attributes.iter().filter(|(_, text)| !text.is_empty()).map(|&(name, text)| (name, NcAttrValue::Chars(text.into())))
}

impl Dataset {
    /// A valid name that nothing has yet, as near to `wanted` as may be.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let valid =
            |(at, c): (usize, char)| if c.is_ascii_alphanumeric() || at > 0 && "-.".contains(c) { c } else { '_' };
        let stem = String::from_iter(wanted.chars().take(MAX_NAME).enumerate().map(valid));
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }

    /// Adds attributes of the whole file.
    pub fn describe(&mut self, attributes: Attributes) -> Result<()> {
        filled(attributes).try_for_each(|(name, text)| self.builder.add_attribute(name, text))
    }

    /// Returns the name that it got. The format has no dimension of length 0.
    pub fn dimension(&mut self, wanted: &str, length: usize) -> Result<String> {
        let name = self.fresh(wanted);
        self.dimensions.insert(name.clone(), self.builder.add_dimension(&name, length as u64)?);
        Ok(name)
    }

    /// A variable in which no value is missing.
    pub fn numbers<T: NcWriteType>(
        &mut self,
        name: &str,
        dimensions: &[&str],
        values: &[T],
        attributes: Attributes,
    ) -> Result<VariableId> {
        let variable = self.builder.add_variable::<T>(name, &self.identify(dimensions))?;
        self.builder.write_variable(variable, values)?;
        self.annotate(name, variable, attributes)?;
        Ok(variable)
    }

    /// A variable in which NaN marks a missing value.
    pub fn with_gaps(
        &mut self,
        name: &str,
        dimensions: &[&str],
        (values, digits): (impl Iterator<Item = f64> + Clone, Digits),
        attributes: Attributes,
    ) -> Result<()> {
        if !values.clone().all(|value| digits.is_single(value)) {
            let variable = self.numbers(name, dimensions, &Vec::from_iter(values), attributes)?;
            return self.builder.set_variable_fill_value(variable, f64::NAN);
        }
        let singles = Vec::from_iter(values.map(|value| value as f32));
        let variable = self.numbers(name, dimensions, &singles, attributes)?;
        self.builder.set_variable_fill_value(variable, f32::NAN)
    }

    /// One text for each place along a dimension.
    pub fn texts(
        &mut self,
        name: &str,
        dimension: &str,
        texts: &[impl AsRef<str>],
        attributes: Attributes,
    ) -> Result<()> {
        // A NUL would end the text.
        let texts = Vec::from_iter(texts.iter().map(|text| text.as_ref().replace('\0', "\u{fffd}")));
        let width = self.dimension(&format!("{name}_length"), texts.iter().map(String::len).fold(1, usize::max))?;
        let variable = self.builder.add_char_variable(name, &self.identify(&[dimension, &width]))?;
        self.builder.write_char_variable_strings(variable, &texts)?;
        self.annotate(name, variable, &[attributes, &[("_Encoding", "utf-8")]].concat())
    }

    fn identify(&self, dimensions: &[&str]) -> Vec<DimensionId> {
        dimensions.iter().map(|&name| self.dimensions[name]).collect()
    }

    fn annotate(&mut self, name: &str, variable: VariableId, attributes: Attributes) -> Result<()> {
        self.taken.insert(name.to_owned());
        filled(attributes).try_for_each(|(name, text)| self.builder.add_variable_attribute(variable, name, text))
    }
}
