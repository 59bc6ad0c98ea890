//! Where the variables of a series are on the Earth.

use std::collections::HashMap;

/// The mean radius, in km.
pub(crate) const EARTH_RADIUS: f64 = 6371.0088;

/// A point on the Earth.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    /// In degrees north.
    pub lat: f64,
    /// In degrees east, from -360 to 360.
    pub lon: f64,
}

impl Position {
    /// From a name that ends as `lat-7.5_lon180` does. Also gives what comes before that, less any `_`.
    pub fn from_name(name: &str) -> Option<(&str, Position)> {
        let (start, lon) = name.rsplit_once("_lon")?;
        let (field, lat) = start.rsplit_once("lat")?;
        let position = Position { lat: lat.parse().ok()?, lon: lon.parse().ok()? };
        position.is_valid().then_some((field.trim_end_matches('_'), position))
    }

    /// Whether its degrees are within ±90 and ±360.
    pub fn is_valid(self) -> bool {
        self.lat.abs() <= 90.0 && self.lon.abs() <= 360.0
    }

    /// In km along a great circle, by the haversine formula.
    pub fn distance(self, other: Position) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let narrowing = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let central = haversine(self.lat - other.lat) + narrowing * haversine(self.lon - other.lon);
        2.0 * EARTH_RADIUS * central.sqrt().min(1.0).asin()
    }
}

/// Cells in rows and columns. Cells are numbered row by row, and land is among them.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Grid {
    /// Each row has one latitude and each column one longitude.
    Rectilinear {
        /// Rising.
        lat: Vec<f64>,
        /// Eastward, and in the data's own convention, so they may jump back by 360 once.
        lon: Vec<f64>,
    },
    /// Each cell has a position of its own.
    Curvilinear {
        /// The length of a row.
        columns: usize,
        /// Of each cell; NaN where the data give none.
        centres: Vec<Position>,
    },
}

impl Grid {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Grid::Rectilinear { lat, lon } => [lat.len(), lon.len()],
            Grid::Curvilinear { columns, centres } => [centres.len() / columns, *columns],
        }
    }

    /// The middle of a cell.
    pub fn centre(&self, cell: usize) -> Position {
        match self {
            Grid::Rectilinear { lat, lon } => Position { lat: lat[cell / lon.len()], lon: lon[cell % lon.len()] },
            Grid::Curvilinear { centres, .. } => centres[cell],
        }
    }
}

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
        let sites = variables.into_iter().map(|variable| variable.map(&mut site)).collect();
        Geography { fields, sites }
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
