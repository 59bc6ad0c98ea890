//! Numbers that stand for a missing value.

use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning, list_names};
use std::str::FromStr;

/// Which numbers stand for a missing value, besides empty cells and words such as `NA`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// The customary codes, such as -9999, where they lie far outside the rest of their column.
    #[default]
    Auto,
    /// None: every number is taken at face value.
    None,
    /// Just this one.
    Code(f64),
}

impl FromStr for Missing {
    type Err = Error;

    fn from_str(word: &str) -> Result<Missing> {
        match (word, word.parse::<f64>()) {
            ("auto", _) => Ok(Missing::Auto),
            ("none", _) => Ok(Missing::None),
            (_, Ok(code)) if code.is_finite() => Ok(Missing::Code(code)),
            _ => Err(Error::Input("expected a number, auto or none".into())),
        }
    }
}

/// The least and the greatest of some numbers, leaving out the customary codes.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub low: f64,
    pub high: f64,
    /// How many [long](LONG_CODE) codes were left out.
    long_codes: usize,
    /// Whether it is that of other columns.
    is_borrowed: bool,
}

impl Extent {
    pub const EMPTY: Extent = Extent { low: f64::INFINITY, high: f64::NEG_INFINITY, long_codes: 0, is_borrowed: false };

    pub fn add(&mut self, value: f64) {
        if is_customary_code(value) {
            self.long_codes += usize::from(value.abs() >= LONG_CODE);
        } else {
            (self.low, self.high) = (self.low.min(value), self.high.max(value));
        }
    }

    pub fn with(self, other: Extent) -> Extent {
        let long_codes = self.long_codes + other.long_codes;
        Extent { low: self.low.min(other.low), high: self.high.max(other.high), long_codes, ..self }
    }

    /// A column of nothing but codes, such as land, is judged by all the others.
    pub fn or(self, all: Extent) -> Extent {
        if self.low <= self.high { self } else { Extent { is_borrowed: true, ..all } }
    }

    /// Whether a customary code stands so far apart from these numbers that it is none of them.
    fn excludes(self, code: f64) -> bool {
        let Extent { low, high, long_codes, is_borrowed } = self;
        let (gap, range) = ((low - code).max(code - high), high - low);
        let is_far = low <= high && gap > range;
        if is_borrowed {
            return is_far && !is_among(&COMMON_CODES, code);
        }
        let recurs = code.abs() >= LONG_CODE && long_codes >= 3 && low < high && gap > range / 4.0;
        if is_among(&COMMON_CODES, code) {
            return recurs || is_far && low < high && code.abs() > 2.0 * low.abs().max(high.abs());
        }
        // A quantity that is hardly ever negative may have any range above that.
        is_far || recurs || low <= high && code < 10.0 * low.min(0.0)
    }
}

/// Measurements seldom hit a code of this size several times, while they hit nothing near it.
const LONG_CODE: f64 = 999.0;
const NEGATIVE_CODES: [f64; 7] = [-99.0, -99.9, -99.99, -999.0, -999.99, -32767.0, -32768.0];
/// The large ones are the fill values of NetCDF, GRIB and the climate models.
const CODES_OF_EITHER_SIGN: [f64; 13] =
    [999.9, 9999.0, 9999.9, 9999.99, 99999.0, 99999.9, 999999.0, 1e20, 9.999e20, 1e30, 1e36, 9.96921e36, 3.402823e38];
/// These are also common as percentages, prices and counts.
const COMMON_CODES: [f64; 6] = [-9.99, 99.0, 99.9, 99.99, 999.0, 999.99];

/// In single precision or better.
fn is_among(codes: &[f64], value: f64) -> bool {
    codes.iter().any(|code| (value - code).abs() < 1e-6 * code.abs())
}

/// Whether a number is one that customarily stands for a missing value.
fn is_customary_code(value: f64) -> bool {
    !(-9.9..98.0).contains(&value)
        && (is_among(&CODES_OF_EITHER_SIGN, value.abs())
            || is_among(&NEGATIVE_CODES, value)
            || is_among(&COMMON_CODES, value))
}

impl Missing {
    /// A customary code counts where it stands apart from the `rest` of its column.
    pub(crate) fn is_code(self, value: f64, rest: Extent) -> bool {
        match self {
            Missing::None => false,
            // The file may hold it in single precision.
            Missing::Code(code) => value == code || value == f64::from(code as f32),
            Missing::Auto => {
                (value < rest.low || value > rest.high) && is_customary_code(value) && rest.excludes(value)
            }
        }
    }

    /// Whether numbers with this least and greatest may have a code among them. A customary one would be outermost.
    pub(crate) fn may_be_among(self, [least, greatest]: [f64; 2]) -> bool {
        match self {
            Missing::None => false,
            Missing::Code(code) => [code, f64::from(code as f32)].iter().any(|code| (least..=greatest).contains(code)),
            Missing::Auto => is_customary_code(least) || is_customary_code(greatest),
        }
    }

    /// About codes that were found without being told of them, given how many each column had.
    pub(super) fn warning<'a>(self, found: impl Iterator<Item = (&'a String, usize)>) -> Option<Warning> {
        let (names, counts): (Vec<_>, Vec<_>) = found.filter(|&(_, count)| count > 0).unzip();
        let total: usize = counts.iter().sum();
        let message = format!(
            "{total} values such as -9999, far outside the rest of their column, were taken as missing in {}. --missing none keeps them.",
            list_names(&names)
        );
        (total > 0 && self == Missing::Auto).then(|| Warning::new("missing-codes", message))
    }

    /// Replaces the codes in a series with NaN. The cells of a field are judged together, as a file may have few steps.
    pub(super) fn blank(self, series: &mut Series, warnings: &mut Vec<Warning>) {
        self.blank_beside_means(series, &vec![None; series.names().len()], warnings);
    }

    /// The same, where variables that have a count in `left_out` are means from which so many codes were left out.
    pub(crate) fn blank_beside_means(
        self,
        series: &mut Series,
        left_out: &[Option<usize>],
        warnings: &mut Vec<Warning>,
    ) {
        let variables = series.names().len();
        let (sites, fields) = series.geography().map_or((&[][..], 0), |own| (&own.sites, own.fields.len()));
        let kind =
            |variable: usize| sites.get(variable).copied().flatten().map_or(fields + variable, |site| site.field);
        let (kinds, mut extents) = (Vec::from_iter((0..variables).map(kind)), vec![Extent::EMPTY; fields + variables]);
        for step in 0..series.steps() {
            kinds.iter().zip(series.row(step)).for_each(|(&kind, &value)| extents[kind].add(value));
        }
        let (all, mut counts) = (extents.iter().copied().fold(Extent::EMPTY, Extent::with), vec![0usize; variables]);
        for row in series.rows_mut() {
            for (((value, &kind), count), left_out) in row.iter_mut().zip(&kinds).zip(&mut counts).zip(left_out) {
                if left_out.is_none() && self.is_code(*value, extents[kind].or(all)) {
                    (*value, *count) = (f64::NAN, *count + 1);
                }
            }
        }
        let counts = left_out.iter().zip(counts).map(|(left_out, count)| left_out.unwrap_or(count));
        warnings.extend(self.warning(series.names().iter().zip(counts)));
    }
}
