//! All that a linear method needs of a table: its correlations, its deviations, and its rows with their persistence.

use crate::scales::{Scales, ScalesBuilder};
use crate::series::{Series, require_distinct};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use hindcause_engine::base::{Error, Result};

const MAX_VARIABLES: usize = 5000;
/// Rows are gathered this many at a time, for a fast product.
const BLOCK: usize = 256;

/// The second moments of a table.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Moments {
    names: Vec<String>,
    rows: usize,
    incomplete_rows: usize,
    means: Vec<f64>,
    sd: Vec<f64>,
    #[serde(with = "square")]
    correlation: Mat<f64>,
    /// Of the standardised columns.
    scales: Scales,
}

/// A square matrix as its entries.
mod square {
    use faer::Mat;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter((0..matrix.ncols()).flat_map(|column| matrix.col_as_slice(column))).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mat<f64>, D::Error> {
        let entries = Vec::<f64>::deserialize(deserializer)?;
        let side = entries.len().isqrt();
        Ok(Mat::from_fn(side, side, |row, column| entries[column * side + row]))
    }
}

fn check_names(names: &[String]) -> Result<()> {
    Error::require((1..=MAX_VARIABLES).contains(&names.len()), || {
        format!("the table has {} variables; it must have from 1 to {MAX_VARIABLES}", names.len())
    })?;
    require_distinct(names)
}

impl Moments {
    /// From a covariance or correlation matrix in row-major order, and the number of independent rows that it came from.
    pub fn from_covariance(names: Vec<String>, covariance: &[f64], rows: usize) -> Result<Moments> {
        check_names(&names)?;
        let n = names.len();
        Error::require(covariance.len() == n * n, || {
            format!("a covariance matrix of {n} variables has {} numbers, not {}", n * n, covariance.len())
        })?;
        let matrix = MatRef::from_row_major_slice(covariance, n, n);
        let is_possible = |i: usize, j: usize| {
            let bound = matrix[(i, i)].sqrt() * matrix[(j, j)].sqrt();
            bound.is_finite()
                && (matrix[(i, j)] - matrix[(j, i)]).abs() <= 1e-6 * bound
                && matrix[(i, j)].abs() <= (1.0 + 1e-6) * bound
        };
        if let Some((i, j)) = (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))).find(|&(i, j)| !is_possible(i, j)) {
            return Err(Error::Input(format!(
                "the entries for {:?} and {:?} cannot be those of a covariance matrix",
                names[i], names[j]
            )));
        }
        Moments::from_lower(names, matrix, &vec![1.0; n], rows, 0)
    }

    /// From rows in memory, one after another. Those with a NaN are left out.
    pub fn from_rows(names: Vec<String>, values: &[f64]) -> Result<Moments> {
        let (width, mut builder) = (names.len(), MomentsBuilder::new(names)?);
        values.chunks(width).try_for_each(|row| builder.push(row))?;
        builder.finish()
    }

    /// Of a series' complete rows.
    pub fn of(series: &Series) -> Result<Moments> {
        let mut builder = MomentsBuilder::new(series.names().to_vec())?;
        (0..series.steps()).try_for_each(|step| builder.push(series.row(step)))?;
        builder.finish()
    }

    /// From the lower triangle of the covariance of the variables over their `units`.
    fn from_lower(
        names: Vec<String>,
        lower: MatRef<f64>,
        units: &[f64],
        rows: usize,
        incomplete_rows: usize,
    ) -> Result<Moments> {
        Error::require(rows >= 8, || format!("at least 8 complete rows are needed, and there are {rows}"))?;
        let spread = Vec::from_iter((0..names.len()).map(|i| lower[(i, i)].sqrt()));
        let inverse = Vec::from_iter(spread.iter().map(|&spread| if spread > 0.0 { spread.recip() } else { 0.0 }));
        let entry = |i: usize, j: usize| {
            if i == j {
                1.0
            } else {
                (lower[(i.max(j), i.min(j))] * inverse[i.max(j)] * inverse[i.min(j)]).clamp(-1.0, 1.0)
            }
        };
        let (correlation, sd) = (
            Mat::from_fn(names.len(), names.len(), entry),
            Vec::from_iter(spread.iter().zip(units).map(|(spread, unit)| spread * unit)),
        );
        match sd.iter().position(|sd| !sd.is_finite()) {
            Some(column) => {
                Err(Error::Input(format!("the values of {:?} span too many orders of magnitude", names[column])))
            }
            None => {
                let (means, scales) = (vec![0.0; names.len()], Scales::default());
                Ok(Moments { names, rows, incomplete_rows, means, sd, correlation, scales })
            }
        }
    }

    /// The variables.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The rows that were used.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows that were left out for a missing value.
    pub fn incomplete_rows(&self) -> usize {
        self.incomplete_rows
    }

    /// The mean of each variable; 0 for moments from a covariance matrix.
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    /// The standard deviation of each variable.
    pub fn sd(&self) -> &[f64] {
        &self.sd
    }

    /// A constant variable is uncorrelated with all others.
    #[doc(hidden)]
    pub fn correlation(&self) -> &Mat<f64> {
        &self.correlation
    }

    /// None for moments from a covariance matrix.
    #[doc(hidden)]
    pub fn scales(&self) -> &Scales {
        &self.scales
    }
}

/// Takes a table one row at a time, in memory that hardly grows with the rows.
pub struct MomentsBuilder {
    names: Vec<String>,
    /// The first row, which is taken from all: a constant column is then exactly zero.
    origin: Vec<f64>,
    /// What each column is divided by, so that no square overflows or vanishes; zero while it has not varied.
    units: Vec<f64>,
    /// Variables by waiting rows, with room for one more column.
    block: Mat<f64>,
    waiting: usize,
    rows: usize,
    incomplete_rows: usize,
    mean: Vec<f64>,
    /// The lower triangle of the sums of products about the mean.
    products: Mat<f64>,
    scales: ScalesBuilder,
}

impl MomentsBuilder {
    /// For a table with these columns.
    pub fn new(names: Vec<String>) -> Result<MomentsBuilder> {
        check_names(&names)?;
        let (n, origin) = (names.len(), Vec::new());
        let (block, products) = (Mat::zeros(n, BLOCK + 1), Mat::zeros(n, n));
        Ok(MomentsBuilder {
            names,
            origin,
            units: vec![0.0; n],
            block,
            waiting: 0,
            rows: 0,
            incomplete_rows: 0,
            mean: vec![0.0; n],
            products,
            scales: ScalesBuilder::default(),
        })
    }

    /// Adds a row, or counts it as incomplete if it has a NaN.
    pub fn push(&mut self, row: &[f64]) -> Result<()> {
        let fits = row.len() == self.names.len() && !row.iter().any(|value| value.is_infinite());
        Error::require(fits, || format!("each row must have {} numbers, none of them infinite", self.names.len()))?;
        if row.iter().any(|value| value.is_nan()) {
            self.incomplete_rows += 1;
            return Ok(());
        }
        if self.origin.is_empty() {
            self.origin = row.to_vec();
        }
        for (((place, value), origin), unit) in
            self.block.col_as_slice_mut(self.waiting).iter_mut().zip(row).zip(&self.origin).zip(&mut self.units)
        {
            if *unit == 0.0 {
                *unit = (value - origin).abs();
            }
            *place = if *unit == 0.0 { 0.0 } else { (value - origin) / *unit };
        }
        self.scales.push(self.block.col_as_slice(self.waiting));
        self.waiting += 1;
        if self.waiting == BLOCK {
            self.merge();
        }
        Ok(())
    }

    /// Centres the block on its own mean, and adds the shift between the two means as one more row (Chan et al. 1979).
    fn merge(&mut self) {
        let (added, before) = (self.waiting as f64, self.rows as f64);
        let mut own_mean = vec![0.0; self.mean.len()];
        for row in 0..self.waiting {
            own_mean.iter_mut().zip(self.block.col_as_slice(row)).for_each(|(sum, value)| *sum += value / added);
        }
        for row in 0..self.waiting {
            self.block.col_as_slice_mut(row).iter_mut().zip(&own_mean).for_each(|(value, mean)| *value -= mean);
        }
        for ((shift, mean), own) in
            self.block.col_as_slice_mut(self.waiting).iter_mut().zip(&mut self.mean).zip(own_mean)
        {
            *shift = (own - *mean) * (added * before / (added + before)).sqrt();
            *mean += (own - *mean) * added / (added + before);
        }
        let (rows, dense) = (self.block.subcols(0, self.waiting + 1), BlockStructure::Rectangular);
        matmul(
            &mut self.products,
            BlockStructure::TriangularLower,
            Accum::Add,
            rows,
            dense,
            rows.transpose(),
            dense,
            1.0,
            Par::Seq,
        );
        self.rows += std::mem::take(&mut self.waiting);
    }

    /// The moments of the complete rows.
    pub fn finish(mut self) -> Result<Moments> {
        if self.waiting > 0 {
            self.merge();
        }
        let units = Vec::from_iter(self.units.iter().map(|unit| unit / (self.rows as f64 - 1.0).sqrt()));
        let means =
            self.origin.iter().zip(&self.units).zip(&self.mean).map(|((origin, unit), mean)| origin + unit * mean);
        let moments = Moments::from_lower(self.names, self.products.as_ref(), &units, self.rows, self.incomplete_rows)?;
        let factors = self.units.iter().zip(&moments.sd).map(|(unit, &sd)| if sd > 0.0 { unit / sd } else { 0.0 });
        let scales = self.scales.finish().select(&Vec::from_iter(factors.enumerate()));
        Ok(Moments { means: means.collect(), scales, ..moments })
    }
}
