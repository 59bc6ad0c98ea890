//! Where the variables of a series are on the Earth.

use crate::grid::{Grid, Position};
use crate::lattice::find_grid;
use hindcause_engine::base::{Error, Result};
use std::collections::HashMap;

/// One quantity, at one level, that is known in many places.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Field {
    /// Such as `sst`; may be empty.
    pub name: String,
    /// Empty if unknown.
    pub units: String,
    /// `None` for stations.
    pub grid: Option<Grid>,
}

/// Where one variable is.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Site {
    /// Which of the [`Geography::fields`] it belongs to.
    pub field: usize,
    /// Its cell in that field's grid, if there is one.
    pub cell: Option<usize>,
    /// Of the station, or of the cell's middle.
    pub position: Position,
}

/// Where the variables of a series are.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Geography {
    /// What was measured.
    pub fields: Vec<Field>,
    /// For each variable; `None` for one that has no place, such as an index.
    pub sites: Vec<Option<Site>>,
}

impl Geography {
    /// From each variable's field, by name, and its position. A field whose positions lie on a grid gets that grid.
    pub fn from_positions<'a>(variables: impl IntoIterator<Item = Option<(&'a str, Position)>>) -> Geography {
        let (mut fields, mut numbers) = (Vec::new(), HashMap::new());
        let mut site = |(name, position): (&'a str, Position)| {
            let field = *numbers.entry(name).or_insert_with(|| {
                fields.push(Field { name: name.to_owned(), ..Field::default() });
                fields.len() - 1
            });
            Site { field, cell: None, position }
        };
        let mut sites: Vec<_> = variables.into_iter().map(|variable| variable.map(&mut site)).collect();
        let mut by_field = Vec::from_iter(fields.iter().map(|_| Vec::new()));
        sites.iter_mut().flatten().for_each(|site| by_field[site.field].push(site));
        for (field, sites) in fields.iter_mut().zip(by_field) {
            if let Some((grid, cells)) = find_grid(&Vec::from_iter(sites.iter().map(|site| site.position))) {
                sites.into_iter().zip(cells).for_each(|(site, cell)| site.cell = Some(cell));
                field.grid = Some(grid);
            }
        }
        Geography { fields, sites }
    }

    /// Fails unless every grid is whole, and every site is on the Earth, in a field, and in a cell of its grid if it
    /// has one.
    pub fn check(&self) -> Result<()> {
        for Field { name, grid, .. } in &self.fields {
            Error::require(grid.as_ref().is_none_or(Grid::is_valid), || {
                format!(
                    "the grid of the field {name:?} needs whole rows, degrees within ±90 and ±360, and rising latitudes"
                )
            })?;
        }
        for &Site { field, cell, position } in self.sites.iter().flatten() {
            Error::require(position.is_valid(), || {
                format!("latitude {} and longitude {} must be degrees within ±90 and ±360", position.lat, position.lon)
            })?;
            let cells =
                self.fields.get(field).map(|field| field.grid.as_ref().map(|grid| grid.shape().iter().product()));
            let fits = match (cells, cell) {
                (Some(Some(cells)), Some(cell)) => cell < cells,
                (Some(None), None) => true,
                _ => false,
            };
            Error::require(fits, || {
                format!("the site {} names a field or a cell that does not exist", position.name())
            })?;
        }
        Ok(())
    }

    /// From names such as `lat-7.5_lon180` and `sst_lat0_lon5`, if there are any.
    pub fn from_names(names: &[String]) -> Option<Geography> {
        let geography = Geography::from_positions(names.iter().map(|name| Position::from_name(name)));
        (!geography.fields.is_empty()).then_some(geography)
    }
}

/// A mean flow, such as the wind or a current, where each variable of a series is: eastward and northward.
#[derive(Clone, Debug, PartialEq)]
pub struct Wind(pub Vec<Option<[f64; 2]>>);
