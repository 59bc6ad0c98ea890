/// Where a column was measured.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Place {
    /// The column's name.
    pub name: String,
    /// In degrees north.
    pub lat: f64,
    /// In degrees east.
    pub lon: f64,
}
