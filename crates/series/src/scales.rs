//! How the variance of each column is spread over time scales, which tells how many independent rows a table is worth.
//!
//! Bartlett's formula gives the variance of the correlation between two independent series as the sum, over frequencies,
//! of the products of their spectra. Here the spectra are those of the Haar wavelet, which needs one pass over the rows.

/// The power at a scale is estimated from its first so many coefficients.
const KEPT: usize = 64;
/// A series counts as white unless its spectrum gains more than this in twice the log likelihood, beyond 1 a scale.
const EVIDENCE: f64 = 25.0;

/// The Haar coefficients that contrast neighbouring stretches of one length.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Scale {
    /// How many each column has.
    count: usize,
    /// The first of them, each for all columns.
    kept: Vec<Vec<f64>>,
}

/// The scales of a table, the shortest first.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Scales(Vec<Scale>);

/// For each scale of a series, its number of coefficients and their power, which is 1 on average. Empty for white noise.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Spectrum(Vec<(f64, f64)>);

impl Scale {
    /// The kept coefficients of a sum of columns.
    fn sums(&self, terms: impl Iterator<Item = (usize, f64)> + Clone) -> Vec<f64> {
        self.kept.iter().map(|row| terms.clone().map(|(at, weight)| weight * row[at]).sum()).collect()
    }
}

fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64
}

impl Scales {
    /// That of a sum of columns, each with its weight.
    pub fn spectrum(&self, terms: impl Iterator<Item = (usize, f64)> + Clone) -> Spectrum {
        let power = |scale: &Scale| mean_square(&scale.sums(terms.clone()));
        let powers = Vec::from_iter(self.0.iter().map(power));
        let mean = |weight: fn(&Scale) -> usize| {
            let total: f64 = self.0.iter().zip(&powers).map(|(scale, power)| weight(scale) as f64 * power).sum();
            total / self.0.iter().map(weight).sum::<usize>() as f64
        };
        let (of_kept, of_all) = (mean(|scale| scale.kept.len()), mean(|scale| scale.count));
        let gain = |(scale, power): (&Scale, &f64)| -(scale.kept.len() as f64) * (power / of_kept).max(1e-3).ln();
        let is_coloured =
            of_kept > 0.0 && self.0.iter().zip(&powers).map(gain).sum::<f64>() > EVIDENCE + powers.len() as f64;
        let scales = self.0.iter().zip(&powers).filter(|_| is_coloured);
        Spectrum(scales.map(|(scale, power)| (scale.count as f64, power / of_all)).collect())
    }

    /// The kept coefficients of such a sum, with a power of 1 at every scale. They are nearly independent of each other.
    pub fn whitened(&self, terms: impl Iterator<Item = (usize, f64)> + Clone) -> Vec<f64> {
        let whiten = |sums: Vec<f64>| {
            let spread = mean_square(&sums).sqrt().max(f64::MIN_POSITIVE);
            sums.into_iter().map(move |sum| sum / spread)
        };
        self.0.iter().map(|scale| scale.sums(terms.clone())).flat_map(whiten).collect()
    }

    /// Those of some of the columns, each with a factor.
    pub fn select(&self, columns: &[(usize, f64)]) -> Scales {
        let row = |row: &Vec<f64>| columns.iter().map(|&(at, factor)| factor * row[at]).collect();
        Scales(self.0.iter().map(|scale| Scale { kept: scale.kept.iter().map(row).collect(), ..*scale }).collect())
    }
}

impl Spectrum {
    /// Whether the rows count as independent.
    pub fn is_white(&self) -> bool {
        self.0.is_empty()
    }

    /// How many rows are worth one independent row, for the correlation between these two series. At least 1.
    pub fn inflation(&self, other: &Spectrum) -> f64 {
        let overlap: f64 = self.0.iter().zip(&other.0).map(|((count, own), (_, other))| count * own * other).sum();
        (overlap / self.0.iter().map(|(count, _)| count).sum::<f64>()).max(1.0)
    }
}

/// Takes a table one row at a time, in memory that grows with the logarithm of its rows.
#[derive(Default)]
pub(super) struct ScalesBuilder {
    scales: Vec<Scale>,
    /// For each scale, the length and the means of a stretch that waits for its neighbour.
    waiting: Vec<Option<Stretch>>,
}

type Stretch = (f64, Vec<f64>);

impl ScalesBuilder {
    pub fn push(&mut self, row: &[f64]) {
        let mut later = (1.0, row.to_vec());
        for scale in 0.. {
            self.waiting.resize(self.waiting.len().max(scale + 1), None);
            let Some(earlier) = self.waiting[scale].take() else { return self.waiting[scale] = Some(later) };
            later = self.join(scale, earlier, later);
        }
    }

    /// Records the contrast between two neighbours, and makes them one.
    fn join(&mut self, scale: usize, (first, mut means): Stretch, (second, later): Stretch) -> Stretch {
        self.scales.resize(self.scales.len().max(scale + 1), Scale::default());
        let (Scale { count, kept }, length) = (&mut self.scales[scale], first + second);
        *count += 1;
        if kept.len() < KEPT {
            let norm = (first * second / length).sqrt();
            kept.push(means.iter().zip(&later).map(|(mean, later)| norm * (later - mean)).collect());
        }
        let share = second / length;
        means.iter_mut().zip(later).for_each(|(mean, later)| *mean += share * (later - *mean));
        (length, means)
    }

    /// Each stretch that still waits is joined to all that came after it.
    pub fn finish(mut self) -> Scales {
        let mut rest = None;
        for (scale, earlier) in std::mem::take(&mut self.waiting).into_iter().enumerate() {
            rest = match (earlier, rest) {
                (Some(earlier), Some(later)) => Some(self.join(scale, earlier, later)),
                (earlier, later) => earlier.or(later),
            };
        }
        Scales(self.scales)
    }
}
