//! Steps in bins that widen with distance from the origin, since what is far off matters only in outline.

use std::ops::Range;

pub(super) struct Bins(pub Vec<Range<usize>>);

impl Bins {
    /// Each is about `growth` times as wide as its distance from the origin.
    pub fn new(steps: usize, growth: f64) -> Bins {
        let next =
            |start: usize| (start < steps).then(|| start..steps.min(start + 1.max((start as f64 * growth) as usize)));
        Bins(std::iter::successors(next(0), |bin| next(bin.end)).collect())
    }

    pub fn means(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        self.0.iter().map(|bin| values[bin.clone()].iter().sum::<f64>() / bin.len() as f64)
    }

    /// For each step: the two bins whose middles it lies between, and how near it is to the second.
    pub fn interpolation(&self) -> Vec<([usize; 2], f64)> {
        let middles = Vec::from_iter(self.0.iter().map(|bin| 0.5 * (bin.start + bin.end - 1) as f64));
        let between = |step: usize| {
            let first = middles.partition_point(|&middle| middle <= step as f64) - 1;
            match middles.get(first + 1) {
                Some(next) => ([first, first + 1], (step as f64 - middles[first]) / (next - middles[first])),
                None => ([first; 2], 0.0),
            }
        };
        (0..self.0.last().map_or(0, |last| last.end)).map(between).collect()
    }
}
