//! Prediction intervals from the quantiles of past errors, widened and narrowed with each window's own deviation.

use super::bins::Bins;
use super::features::{Habits, WILD, Windows};
use faer::Mat;

/// The share of values that an interval should hold.
pub const COVERAGE: f64 = 0.9;
/// The width of such an interval for normal errors, in standard deviations.
pub(super) const DEVIATIONS: f64 = 3.29;
/// Errors may grow with either of these powers of the window's deviation.
const POWERS: [f64; 2] = [0.5, 1.0];
const GROWTH: f64 = 0.3;
/// The steps of a bin whose errors are read.
const STEPS_PER_BIN: usize = 4;

/// The interval of one variable.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Spread {
    power: f64,
    /// The deviation beyond which it widens in proportion. Without one, that is where windows become rare.
    #[serde(default)]
    knee: Option<f64>,
    /// How far it reaches down and up after a window of the usual deviation, for each bin of steps.
    reaches: Vec<[f64; 2]>,
}

/// The errors of some forecasts, as steps by origins with NaN where a value is missing, and their windows' deviations.
pub(super) struct Errors {
    pub errors: Mat<f64>,
    pub scales: Vec<f64>,
}

/// Below the threshold the width grows more slowly than the window's deviation, since a calm spell may end at any time.
/// Above it the width is proportional, as the errors of a growing series are.
fn factor(habits: &Habits, scale: f64, (power, knee): (f64, Option<f64>)) -> f64 {
    let usual = scale.min(knee.unwrap_or(habits.wild / WILD));
    (usual / habits.scale).powf(power) * scale / usual
}

impl Spread {
    /// Each part counts alike. The power is the one whose intervals have the least quantile loss.
    pub fn fit(parts: &[Errors], habits: &Habits) -> Spread {
        let (tail, bins) = (0.5 * (1.0 - COVERAGE), Bins::new(parts[0].errors.nrows(), GROWTH));
        let knee = Some(habits.scale);
        let with_power = |power: f64| {
            let factors = Vec::from_iter(
                parts
                    .iter()
                    .map(|part| Vec::from_iter(part.scales.iter().map(|&scale| factor(habits, scale, (power, knee))))),
            );
            let mut loss = 0.0;
            let reaches = bins.0.iter().map(|bin| {
                // Each is an error over its factor, its weight, and the factor.
                let mut all = Vec::new();
                for (part, factors) in parts.iter().zip(&factors) {
                    for step in bin.clone().step_by(bin.len().div_ceil(STEPS_PER_BIN)) {
                        let errors = part.errors.row(step).iter().zip(factors).filter(|(error, _)| !error.is_nan());
                        all.extend(errors.map(|(error, &factor)| [error / factor, 1.0 / factors.len() as f64, factor]));
                    }
                }
                all.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
                let beyond = tail * all.iter().map(|error| error[1]).sum::<f64>();
                let quantile = |mut errors: &mut dyn Iterator<Item = &[f64; 3]>| {
                    let mut passed = 0.0;
                    (&mut errors).find_map(|error| {
                        passed += error[1];
                        (passed >= beyond).then_some(error[0])
                    })
                };
                let [low, high] = [
                    quantile(&mut all.iter()).unwrap_or(0.0).min(0.0),
                    quantile(&mut all.iter().rev()).unwrap_or(0.0).max(0.0),
                ];
                let outside = |error: f64| (low - error).max(error - high).max(0.0);
                loss += all
                    .iter()
                    .map(|&[error, weight, factor]| weight * factor * (tail * (high - low) + outside(error)))
                    .sum::<f64>();
                [low, high]
            });
            let spread = Spread { power, knee, reaches: reaches.collect() };
            (loss, spread)
        };
        POWERS.into_iter().map(with_power).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are powers").1
    }

    /// The lower and the upper bounds of forecasts, which are steps by origins.
    pub fn bounds(&self, habits: &Habits, forecasts: &Mat<f64>, windows: &Windows) -> [Mat<f64>; 2] {
        let factors =
            Vec::from_iter(windows.scales.iter().map(|&scale| factor(habits, scale, (self.power, self.knee))));
        let between = Bins::new(forecasts.nrows(), GROWTH).interpolation();
        [0, 1].map(|side| {
            let reach = |&(bins, share): &([usize; 2], f64)| {
                (1.0 - share) * self.reaches[bins[0]][side] + share * self.reaches[bins[1]][side]
            };
            let reaches = Vec::from_iter(between.iter().map(reach));
            windows.limited(Mat::from_fn(reaches.len(), factors.len(), |step, at| {
                forecasts[(step, at)] + reaches[step] * factors[at]
            }))
        })
    }

    /// Whether it belongs to this horizon, which one from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn fits(&self, horizon: usize) -> bool {
        self.reaches.len() == Bins::new(horizon, GROWTH).0.len()
    }
}
