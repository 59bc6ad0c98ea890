//! Prediction intervals and quantiles, from those of past errors. They widen and narrow with each window's own
//! deviation, with how far its level has left the fitted range, and with the time of day and year that is forecast.

use super::bins::Bins;
use super::block::Block;
use super::cycles::{self, Harmonic, Phases};
use super::features::{Habits, WILD, Windows};
use faer::{Mat, c64};

/// The share of values that an interval holds, unless another is asked for.
pub const COVERAGE: f64 = 0.9;
/// The width of that interval for normal errors, in standard deviations.
pub(super) const DEVIATIONS: f64 = 3.29;
/// Errors may grow with either of these powers of the window's deviation.
const POWERS: [f64; 2] = [0.5, 1.0];
const GROWTH: f64 = 0.3;
/// The steps of a bin whose errors are read.
const STEPS_PER_BIN: usize = 4;
/// The size of errors follows the calendar's harmonics up to this order, and keeps at least this share of its mean.
const HIGHEST_HARMONIC: usize = 3;
const LEAST_SEASONAL: f64 = 0.3;
/// Intervals widen by this many times the distance of a window's level from the fitted range, as a share of that range.
const OUTGROWING: f64 = 2.0;
/// As in Student's t, few errors leave their own spread in doubt. Intervals widen by this over the independent errors.
const DOUBT: f64 = 3.0;
/// Errors at one step overlap, so their number is divided by this power of the step to count the independent ones.
const OVERLAP: f64 = 0.75;

/// The intervals of one variable.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Spread {
    power: f64,
    /// The deviation beyond which it widens in proportion. Without one, that is where windows become rare.
    #[serde(default)]
    knee: Option<f64>,
    /// By how much it widens where the level has left the fitted range by that range's width.
    #[serde(default)]
    outgrowing: f64,
    /// Harmonics of the errors' size, each with its complex amplitude as a share of the mean.
    #[serde(default)]
    seasons: Vec<(Harmonic, [f64; 2])>,
    /// For each bin of steps, the quantiles of the errors after a usual window, at the probabilities of [`levels`].
    reaches: Vec<Vec<f64>>,
}

/// The probabilities that a model keeps quantiles for: those of the default interval, which measures the errors'
/// variance, and then any that were asked for.
pub(super) fn levels(coverage: f64, quantiles: &[f64]) -> Vec<f64> {
    let bounds = |coverage: f64| [0.5 * (1.0 - coverage), 0.5 * (1.0 + coverage)];
    let asked = (coverage != COVERAGE || !quantiles.is_empty()).then(|| [&bounds(coverage), quantiles].concat());
    bounds(COVERAGE).into_iter().chain(asked.into_iter().flatten()).collect()
}

/// The errors of forecasts from some origins of the panel, as steps by origins. They are NaN where they do not count.
pub(super) struct Errors<'a> {
    pub errors: Mat<f64>,
    pub windows: Windows,
    pub block: Block<'a>,
    /// How many origins they stand for.
    pub rows: usize,
}

/// An error over the factor that its interval has, with its weight and that factor.
struct Scaled {
    error: f64,
    weight: f64,
    factor: f64,
    /// The row that it is of.
    row: usize,
}

/// The quantile of sorted errors, between the two that are nearest. Their weights add up to 1.
fn quantile(sorted: &[Scaled], level: f64) -> f64 {
    let (mut passed, mut before) = (0.0, None);
    for &Scaled { error, weight, .. } in sorted {
        let middle = passed + 0.5 * weight;
        if middle >= level {
            return before.map_or(error, |(at, own)| own + (error - own) * (level - at) / (middle - at));
        }
        (passed, before) = (passed + weight, Some((middle, error)));
    }
    before.map_or(0.0, |(_, error)| error)
}

impl Spread {
    /// Each part counts alike. The power is the one whose default intervals have the least quantile loss.
    pub fn fit(parts: &[Errors], habits: &Habits, harmonics: &[Harmonic], levels: &[f64]) -> Spread {
        let (bins, rows) =
            (Bins::new(parts[0].errors.nrows(), GROWTH).0, parts.iter().map(|part| part.rows).sum::<usize>());
        let with_power = |power: f64| {
            let (knee, outgrowing) = (Some(habits.scale), OUTGROWING);
            let mut spread = Spread { power, knee, outgrowing, seasons: Vec::new(), reaches: Vec::new() };
            let mut all = Vec::from_iter(bins.iter().map(|bin| spread.scaled(parts, habits, bin.clone())));
            spread.seasons = seasons(&all, parts[0].block.phases, harmonics);
            let (tail, mut loss) = (levels[0], 0.0);
            for (errors, bin) in all.iter_mut().zip(&bins) {
                for own in errors.iter_mut() {
                    let seasonal = spread.seasonal(parts[0].block.phases, own.row);
                    (own.error, own.factor) = (own.error / seasonal, own.factor * seasonal);
                }
                errors.sort_unstable_by(|a, b| a.error.total_cmp(&b.error));
                let reaches = Vec::from_iter(levels.iter().map(|&level| quantile(errors, level)));
                let (low, high, median) = (reaches[0], reaches[1], quantile(errors, 0.5));
                let missed = |error: f64| tail * (high - low) + (low - error).max(error - high).max(0.0);
                loss += errors.iter().map(|own| own.weight * own.factor * missed(own.error)).sum::<f64>();
                let widening = 1.0 + DOUBT / (1.0 + rows as f64 / (bin.end as f64).powf(OVERLAP));
                spread.reaches.push(reaches.iter().map(|reach| median + widening * (reach - median)).collect());
            }
            (loss, spread)
        };
        POWERS.into_iter().map(with_power).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are powers").1
    }

    /// The errors at some of the steps of a bin.
    fn scaled(&self, parts: &[Errors], habits: &Habits, bin: std::ops::Range<usize>) -> Vec<Scaled> {
        let mut all = Vec::new();
        for Errors { errors, windows, block, .. } in parts {
            let factors = self.factors(habits, windows);
            for step in bin.clone().step_by(bin.len().div_ceil(STEPS_PER_BIN)) {
                let counted =
                    errors.row(step).iter().zip(&factors).enumerate().filter(|(_, (error, _))| !error.is_nan());
                all.extend(counted.map(|(at, (error, &factor))| Scaled {
                    error: error / factor,
                    weight: 1.0 / factors.len() as f64,
                    factor,
                    row: block.row(step, at),
                }));
            }
        }
        let total: f64 = all.iter().map(|own| own.weight).sum();
        all.iter_mut().for_each(|own| own.weight /= total);
        all
    }

    /// For each window. Below the knee the width grows more slowly than the window's deviation, since a calm spell may end at
    /// any time. Above it the width is proportional, as the errors of a growing series are.
    fn factors(&self, habits: &Habits, windows: &Windows) -> Vec<f64> {
        let factor = |(&scale, outside): (&f64, &f64)| {
            let usual = scale.min(self.knee.unwrap_or(habits.wild / WILD));
            (usual / habits.scale).powf(self.power) * scale / usual * (1.0 + self.outgrowing * outside.min(1.0))
        };
        windows.scales.iter().zip(&windows.outside).map(factor).collect()
    }

    fn seasonal(&self, phases: &Phases, row: usize) -> f64 {
        let waves = self.seasons.iter().map(|&(harmonic, [re, im])| (phases.wave(harmonic, row) * c64::new(re, im)).re);
        (1.0 + waves.sum::<f64>()).max(LEAST_SEASONAL)
    }

    /// The quantiles around some forecasts, each as steps by origins. Those that bound an interval hold the forecast.
    pub fn quantiles(&self, habits: &Habits, forecasts: &Mat<f64>, windows: &Windows, block: Block) -> Vec<Mat<f64>> {
        let (of_windows, (horizon, origins)) = (self.factors(habits, windows), forecasts.shape());
        let rows = block.row(0, 0)..block.row(horizon, origins - 1);
        let seasonal = Vec::from_iter(rows.clone().map(|row| self.seasonal(block.phases, row)));
        let between = Bins::new(horizon, GROWTH).interpolation();
        let of_level = |level: usize| {
            let reach = |bin: usize| match level {
                0 | 2 => self.reaches[bin][level].min(0.0),
                1 | 3 => self.reaches[bin][level].max(0.0),
                _ => self.reaches[bin][level],
            };
            let reaches =
                Vec::from_iter(between.iter().map(|&([a, b], share)| (1.0 - share) * reach(a) + share * reach(b)));
            windows.limited(Mat::from_fn(horizon, origins, |step, at| {
                forecasts[(step, at)] + reaches[step] * of_windows[at] * seasonal[block.row(step, at) - rows.start]
            }))
        };
        (0..self.reaches[0].len()).map(of_level).collect()
    }

    /// Whether it belongs to this horizon, these harmonics and so many levels, which one from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn fits(&self, horizon: usize, harmonics: &[Harmonic], levels: usize) -> bool {
        self.reaches.len() == Bins::new(horizon, GROWTH).0.len()
            && self.reaches.iter().all(|reaches| reaches.len() == levels)
            && self.seasons.iter().all(|(harmonic, _)| harmonics.contains(harmonic))
    }
}

/// The harmonics of the errors' size, from those of each bin of steps.
fn seasons(bins: &[Vec<Scaled>], phases: &Phases, harmonics: &[Harmonic]) -> Vec<(Harmonic, [f64; 2])> {
    // No error counts for more than this many mean ones, or a single storm would make a season.
    const LARGEST: f64 = 5.0;
    let mut by_row = std::collections::BTreeMap::<usize, [f64; 2]>::new();
    for errors in bins {
        let mean = errors.iter().map(|own| own.error.abs()).sum::<f64>() / errors.len() as f64 + 1e-30;
        for own in errors {
            let [sum, count] = by_row.entry(own.row).or_default();
            (*sum, *count) = (*sum + (own.error.abs() / mean).min(LARGEST), *count + 1.0);
        }
    }
    let mut sizes = Vec::from_iter(by_row.into_iter().map(|(row, [sum, count])| (row, sum / count)));
    let mean = sizes.iter().map(|own| own.1).sum::<f64>() / sizes.len() as f64 + 1e-30;
    sizes.iter_mut().for_each(|own| own.1 = own.1 / mean - 1.0);
    let harmonics = Vec::from_iter(harmonics.iter().copied().filter(|harmonic| harmonic.order <= HIGHEST_HARMONIC));
    // Part of any amplitude is chance. For sizes that vary by as much as their mean, that part has about this square.
    let chance = 4.0 / sizes.len() as f64;
    let amplitudes = cycles::amplitudes(phases, &harmonics, &sizes).into_iter();
    let beyond_chance = amplitudes.map(|own| own * (1.0 - 2.0 * chance / own.norm_sqr()).max(0.0));
    harmonics
        .into_iter()
        .zip(beyond_chance)
        .filter(|own| own.1 != c64::ZERO)
        .map(|(own, size)| (own, [size.re, size.im]))
        .collect()
}
