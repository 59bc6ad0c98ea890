//! Columns that were too nearly constant or empty in the training rows to be fitted, such as one that started late.

use hindcause_series::{Column, Series};
use std::collections::HashSet;

/// Its forecast is the mean of its latest values, and its interval is the range that it had.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Held {
    pub name: String,
    pub range: Option<[f64; 2]>,
    /// How many values before the latest are in that mean.
    #[serde(default)]
    earlier: usize,
}

/// For each of some values, its mean with so many before it, as far as there are any.
fn running_means(values: &[f64], earlier: usize) -> impl Iterator<Item = f64> {
    (0..values.len()).map(move |last| {
        let own = &values[last.saturating_sub(earlier)..=last];
        // Differences from the latest keep a constant exactly as it is.
        values[last] + own.iter().map(|value| value - values[last]).sum::<f64>() / own.len() as f64
    })
}

impl Held {
    /// The length of each mean is the power of two, up to the look-back, that has forecast the next value best.
    pub fn all(series: &Series, fitted: &[Column], lookback: usize) -> Vec<Held> {
        const LONGEST: usize = 32;
        let fitted = HashSet::<_>::from_iter(fitted.iter().map(|column| &column.name));
        let held = |(at, name): (usize, &String)| {
            let values = Vec::from_iter(series.column(at).filter(|value| !value.is_nan()));
            let range = values.iter().map(|&value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
            let error = |length: usize| -> f64 {
                running_means(&values, length - 1)
                    .zip(values.iter().skip(1))
                    .map(|(mean, next)| (mean - next).abs())
                    .sum()
            };
            let longest = if range.is_some_and(|[low, high]| low < high) { lookback.min(LONGEST) } else { 1 };
            let lengths = (0..=longest.ilog2()).map(|power| (error(1 << power), 1 << power));
            let length: usize = lengths.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |best| best.1);
            Held { name: name.clone(), range, earlier: length - 1 }
        };
        series.names().iter().enumerate().filter(|(_, name)| !fitted.contains(name)).map(held).collect()
    }

    /// Its forecast after each of the values of a column.
    pub fn levels(&self, column: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
        let present = Vec::from_iter(column.clone().filter(|value| !value.is_nan()));
        let mut means = running_means(&present, self.earlier);
        let mut level = self.range.map_or(f64::NAN, |[low, high]| 0.5 * (low + high));
        let after = |value: f64| {
            level = if value.is_nan() { level } else { means.next().unwrap_or(level) };
            level
        };
        column.map(after).collect()
    }
}
