//! Positions on the Earth, and the grids that they form.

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

    /// Such as `lat-7.5_lon180`, with the shortest decimals that identify its degrees in single precision.
    pub fn name(self) -> String {
        // Sums of steps miss zero by a rounding error, which would print with a dozen zeros or a sign.
        let [lat, lon] = [self.lat, self.lon].map(|degrees| if degrees.abs() < 1e-9 { 0.0 } else { degrees as f32 });
        format!("lat{lat}_lon{lon}")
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

    /// The eastward and northward parts, to some scale, of the way in which the great circle to `other` sets out.
    #[doc(hidden)]
    pub fn heading(self, other: Position) -> (f64, f64) {
        let (from, to, apart) = (self.lat.to_radians(), other.lat.to_radians(), (other.lon - self.lon).to_radians());
        (apart.sin() * to.cos(), from.cos() * to.sin() - from.sin() * to.cos() * apart.cos())
    }

    /// From the centre of a sphere of radius 1.
    #[doc(hidden)]
    pub fn vector(self) -> [f64; 3] {
        let ((up, across), (east, front)) = (self.lat.to_radians().sin_cos(), self.lon.to_radians().sin_cos());
        [across * front, across * east, up]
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

    pub(super) fn is_valid(&self) -> bool {
        match self {
            Grid::Rectilinear { lat, lon } => {
                let within = |all: &[f64], most: f64| !all.is_empty() && all.iter().all(|one| one.abs() <= most);
                within(lat, 90.0) && within(lon, 360.0) && lat.is_sorted_by(|south, north| south < north)
            }
            Grid::Curvilinear { columns, centres } => !centres.is_empty() && centres.len().is_multiple_of(*columns),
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

/// The mean radius, in km.
pub(crate) const EARTH_RADIUS: f64 = 6371.0088;
