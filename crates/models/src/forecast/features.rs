//! What the linear path reads of one variable at one origin. Its forecast is the window's mean plus a linear map of these.

use super::cycles::{Harmonic, amplitudes};
use super::panel::{Panel, spread};
use faer::{Mat, c64};
use hindcause_series::Cadence;
use std::f64::consts::TAU;
use std::ops::Range;

/// Added to a window's deviation, so that a flat window is not taken for a certain one.
pub(super) const LEAST_SCALE: f64 = 0.05;
/// The deviation is taken over at least this many rows, if the look-back has them.
const LEAST_RECENT: usize = 32;
/// The level counts as non-stationary if the means of this many periods hold this share of the variance.
const PERIODS: usize = 4;
const WANDERING: f64 = 0.5;
/// A window is an outlier, called wild, if its standard deviation is this many times the ninth decile of all windows'.
pub(super) const WILD: f64 = 3.0;
/// A swing is rare if it is this many times the median one.
const RARE: f64 = 1.3;

/// In order: the lags or the means of their groups, latest first, less the mean of them all; for each look-back its own mean less that one, and then
/// its level; the number 1; the window's deviation; and each harmonic in proportion to that deviation, with what
/// it then lacks of its usual size.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Layout {
    /// Rising.
    pub lookbacks: Vec<usize>,
    /// Where each group of neighbouring lags ends. If it is empty, every lag stands alone.
    #[serde(default)]
    pub group_ends: Vec<usize>,
    pub horizon: usize,
    pub harmonics: Vec<Harmonic>,
}

/// What is usual for one variable, in the training rows.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Habits {
    /// Of each harmonic, as a complex number.
    pub sizes: Vec<[f64; 2]>,
    /// The least and the greatest mean over each look-back. A level beyond them pulls no harder, as a series that has
    /// left its range need not come back.
    levels: Vec<[f64; 2]>,
    /// For each look-back, from 0 to 1: how far its level keeps coming back, instead of wandering off.
    pub steadiness: Vec<f64>,
    /// A floor and a ceiling of the standardised values. Only models of format 3 have them; later ones have their limits
    /// in the data's units.
    limits: [Option<f64>; 2],
    /// The mean deviation of a window, and that of a wild one.
    pub scale: f64,
    pub wild: f64,
    /// A [`swing`] beyond this is rare. Only a fit reads it.
    #[serde(default)]
    pub swing: f64,
}

/// The features of some origins.
pub(super) struct Windows {
    /// A column for each origin.
    pub features: Mat<f32>,
    pub means: Vec<f64>,
    /// The deviation of the recent part of each.
    pub scales: Vec<f64>,
    /// How far the latest level of each lies outside the range of those in the fit, as a share of that range.
    pub outside: Vec<f64>,
    /// What each forecast must stay between: the variable's limits, unless the window has passed them.
    limits: Vec<[f64; 2]>,
}

impl Windows {
    /// Values as steps by origins, kept within the limits.
    pub fn limited(&self, mut values: Mat<f64>) -> Mat<f64> {
        for (at, [floor, ceiling]) in self.limits.iter().enumerate() {
            values.col_as_slice_mut(at).iter_mut().for_each(|value| *value = value.max(*floor).min(*ceiling));
        }
        values
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    faer::ColRef::from_slice(values).sum() / values.len() as f64
}

fn deviation(values: &[f64]) -> f64 {
    let square = faer::ColRef::from_slice(values).squared_norm_l2() / values.len() as f64;
    (square - mean(values).powi(2)).max(0.0).sqrt() + LEAST_SCALE
}

/// How far the values that followed a window lay from its mean.
pub(super) fn swing(values: &[f64], level: f64) -> f64 {
    (values.iter().map(|value| (value - level).powi(2)).sum::<f64>() / values.len() as f64).sqrt() + LEAST_SCALE
}

/// A level that keeps coming back has about the same mean in every period. In a random walk, the periods' means hold most
/// of its variance. A few months cannot tell a long excursion from a new normal, so the folds alone do not decide.
fn steadiness(levels: &[f64]) -> f64 {
    let variance = |values: &[f64]| (deviation(values) - LEAST_SCALE).powi(2);
    let periods = Vec::from_iter(levels.chunks(levels.len().div_ceil(PERIODS)).map(mean));
    (1.0 - variance(&periods) / (WANDERING * variance(levels) + 1e-12)).max(0.0)
}

impl Layout {
    pub fn lookback(&self) -> usize {
        self.lookbacks[self.lookbacks.len() - 1]
    }

    /// The rows that a window's deviation is taken over: about as many as are forecast.
    pub fn recent(&self) -> usize {
        let least = self.horizon.max(LEAST_RECENT);
        self.lookbacks.iter().copied().find(|&rows| rows >= least).unwrap_or(self.lookback())
    }

    /// The lags that each of the first features is the mean of.
    pub fn lag_groups(&self) -> impl Iterator<Item = Range<usize>> {
        let end = |group: usize| self.group_ends.get(group).copied().unwrap_or(group + 1);
        (0..self.shift(0)).map(move |group| group.checked_sub(1).map_or(0, end)..end(group))
    }

    pub fn shift(&self, rung: usize) -> usize {
        2 * rung + if self.group_ends.is_empty() { self.lookback() } else { self.group_ends.len() }
    }

    pub fn level(&self, rung: usize) -> usize {
        self.shift(rung) + 1
    }

    pub fn one(&self) -> usize {
        self.shift(self.lookbacks.len())
    }

    /// The deviation and the harmonics.
    pub fn seasonal(&self) -> Range<usize> {
        self.one() + 1..self.width()
    }

    pub fn width(&self) -> usize {
        self.one() + 2 + 4 * self.harmonics.len()
    }

    /// From these rows, in which there are these origins. Both are in order of time.
    pub fn habits(
        &self,
        panel: &Panel,
        variable: usize,
        (rows, origins): (&[usize], &[usize]),
        cadence: Option<Cadence>,
    ) -> Habits {
        let (mut window, mut scales, mut swings) = (vec![0.0; self.lookback()], Vec::new(), Vec::new());
        let mut all = vec![Vec::new(); self.lookbacks.len()];
        for origin in spread(origins, 2000) {
            panel.window(variable, origin, &mut window);
            scales.push(deviation(&window[..self.recent()]));
            swings.push(swing(&panel.bridged(variable)[origin..origin + self.horizon], mean(&window)));
            all.iter_mut().zip(&self.lookbacks).for_each(|(levels, &rows)| levels.push(mean(&window[..rows])));
        }
        let range =
            |levels: &Vec<f64>| [f64::min, f64::max].map(|pick| levels.iter().copied().reduce(pick).unwrap_or(0.0));
        let (levels, steadiness) =
            (all.iter().map(range).collect(), all.iter().map(|levels| steadiness(levels)).collect());
        scales.sort_by(f64::total_cmp);
        swings.sort_by(f64::total_cmp);
        let (wild, swing) = (WILD * scales[scales.len() * 9 / 10], RARE * swings[swings.len() / 2]);
        scales.iter_mut().for_each(|scale| *scale = scale.min(wild));
        let sizes = cadence.map(|cadence| sizes(panel, variable, rows, &self.harmonics, cadence));
        let (sizes, scale) = (sizes.unwrap_or_default(), mean(&scales));
        Habits { sizes, levels, steadiness, limits: [None; 2], scale, wild, swing }
    }

    pub fn windows(&self, panel: &Panel, variable: usize, habits: &Habits, origins: &[usize]) -> Windows {
        let mut all = Windows {
            features: Mat::zeros(self.width(), origins.len()),
            means: Vec::new(),
            scales: Vec::new(),
            outside: Vec::new(),
            limits: Vec::new(),
        };
        let (mut window, recent) = (vec![0.0; self.lookback()], self.recent());
        for (at, &origin) in origins.iter().enumerate() {
            panel.window(variable, origin, &mut window);
            let (whole, scale) = (mean(&window), deviation(&window[..recent]));
            let features = all.features.col_as_slice_mut(at);
            if self.group_ends.is_empty() {
                features.iter_mut().zip(&window).for_each(|(feature, value)| *feature = (value - whole) as f32);
            } else {
                for (feature, lags) in features.iter_mut().zip(self.lag_groups()) {
                    *feature = (window[lags.clone()].iter().sum::<f64>() / lags.len() as f64 - whole) as f32;
                }
            }
            for (rung, (&rows, [low, high])) in self.lookbacks.iter().zip(&habits.levels).enumerate() {
                let level = mean(&window[..rows]);
                (features[self.shift(rung)], features[self.level(rung)]) =
                    ((level - whole) as f32, level.max(*low).min(*high) as f32);
            }
            let tame = scale.min(habits.wild);
            (features[self.one()], features[self.one() + 1]) = (1.0, tame as f32);
            // In the variable's own phase and size, so that the same weights suit all variables.
            let waves = panel.phases.waves(&self.harmonics, origin - 1).zip(&habits.sizes);
            for (features, (wave, &[re, im])) in features[self.one() + 2..].chunks_mut(4).zip(waves) {
                let (usual, swell) = (wave * c64::new(re, im), tame / habits.scale);
                let [scaled, rest] = [swell, 1.0 - swell].map(|factor| usual * factor);
                features.copy_from_slice(&[scaled.re, scaled.im, rest.re, rest.im].map(|part| part as f32));
            }
            all.means.push(whole);
            all.scales.push(scale);
            let (level, [low, high]) = (mean(&window[..self.lookbacks[0]]), habits.levels[0]);
            all.outside.push((low - level).max(level - high).max(0.0) / (high - low + LEAST_SCALE));
            let [floor, ceiling] = habits.limits;
            all.limits.push([
                floor.filter(|floor| window.iter().all(|value| value >= floor)).unwrap_or(f64::NEG_INFINITY),
                ceiling.filter(|ceiling| window.iter().all(|value| value <= ceiling)).unwrap_or(f64::INFINITY),
            ]);
        }
        all
    }
}

#[cfg(feature = "files")]
impl Habits {
    /// Whether it belongs to this layout, which one from a damaged file may not.
    pub fn fits(&self, layout: &Layout) -> bool {
        (self.sizes.len(), self.levels.len()) == (layout.harmonics.len(), layout.lookbacks.len()) && self.scale > 0.0
    }
}

/// The complex size of each harmonic in some rows of a variable. It is taken from the changes between steps, which a trend
/// does not disturb.
fn sizes(panel: &Panel, variable: usize, rows: &[usize], harmonics: &[Harmonic], cadence: Cadence) -> Vec<[f64; 2]> {
    let (values, steps) = (panel.bridged(variable), rows.iter().filter(|&&step| step > 0 && panel.ahead(step) > 0));
    let changes = Vec::from_iter(steps.map(|&step| (step, values[step] - values[step - 1])));
    let size = |(amplitude, harmonic): (c64, &Harmonic)| {
        let size = amplitude / (1.0 - c64::cis(-TAU * harmonic.order as f64 / harmonic.cycle.length(cadence)));
        [size.re, size.im]
    };
    amplitudes(&panel.phases, harmonics, &changes).into_iter().zip(harmonics).map(size).collect()
}
