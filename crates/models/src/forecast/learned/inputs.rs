//! What the network reads at an origin: outlines of the variable's past, of its linear forecast, and of the past of its
//! parents, its children and the drivers.

use super::causes::{Causes, mix};
use crate::forecast::bins::Bins;
use crate::forecast::features::{LEAST_SCALE, Layout, Windows, mean};
use crate::forecast::panel::Panel;
use faer::Mat;

/// How fast bins widen: for the variable itself, and for the others.
const FINE: f64 = 0.3;
const COARSE: f64 = 1.0;
/// Inputs are cut off at this size, as a network says nothing sensible far from where it was trained.
const BOUND: f64 = 5.0;
/// The harmonics that it reads, counting the parts of each.
const MAX_SEASONAL: usize = 16;

pub(in crate::forecast) struct Inputs<'a> {
    panel: &'a Panel,
    layout: &'a Layout,
    causes: &'a Causes,
    drivers: Vec<Vec<f64>>,
    own: Bins,
    others: Bins,
    /// Of the horizon. The network corrects the mean of each.
    pub steps: Bins,
}

/// Running sums of a series and of its squares, from some step on.
struct Running {
    start: usize,
    sums: Vec<[f64; 2]>,
}

impl Running {
    fn new(start: usize, values: &[f64]) -> Running {
        let sums = values.iter().scan([0.0; 2], |sums, value| {
            *sums = [sums[0] + value, sums[1] + value * value];
            Some(*sums)
        });
        Running { start, sums: [[0.0; 2]].into_iter().chain(sums).collect() }
    }

    /// The mean and the mean square over these lags before an origin.
    fn means(&self, origin: usize, lags: std::ops::Range<usize>) -> [f64; 2] {
        let [late, early] = [lags.start, lags.end].map(|lag| self.sums[origin - lag - self.start]);
        [0, 1].map(|power| (late[power] - early[power]) / lags.len() as f64)
    }
}

impl<'a> Inputs<'a> {
    pub fn new(panel: &'a Panel, layout: &'a Layout, causes: &'a Causes) -> Self {
        let (own, others, steps) = bins(layout);
        Inputs { panel, layout, causes, drivers: causes.drivers(panel), own, others, steps }
    }

    /// The numbers of inputs and outputs.
    pub fn sizes(layout: &Layout, causes: &Causes) -> [usize; 2] {
        let ((own, others, steps), tracks) = (bins(layout), causes.encoder.len() + 2 * causes.relatives.len().min(1));
        let seasonal = (2 * layout.harmonics.len()).min(MAX_SEASONAL);
        [own.0.len() + steps.0.len() + 3 + seasonal + tracks * (others.0.len() + 1), steps.0.len()]
    }

    /// A column for each origin. They must rise, and `linear` has their forecasts.
    pub fn at(&self, variable: usize, origins: &[usize], windows: &Windows, linear: &Mat<f64>) -> Mat<f32> {
        let (lookback, recent) = (self.layout.lookback(), self.layout.recent());
        let span = origins[0].saturating_sub(lookback)..origins[origins.len() - 1];
        let relatives = self.causes.relatives.get(variable).into_iter().flatten();
        let relatives =
            relatives.map(|group| Running::new(span.start, &mix(self.panel, group.iter().copied(), span.clone())));
        let tracks = Vec::from_iter(
            relatives.chain(self.drivers.iter().map(|driver| Running::new(span.start, &driver[span.clone()]))),
        );

        let mut all = Mat::zeros(Inputs::sizes(self.layout, self.causes)[0], origins.len());
        let (mut lags, mut inputs) = (Vec::new(), Vec::new());
        for (at, &origin) in origins.iter().enumerate() {
            let (whole, scale) = (windows.means[at], windows.scales[at]);
            lags.clear();
            lags.extend(windows.features.col_as_slice(at)[..lookback].iter().map(|&lag| whole + f64::from(lag)));
            let level = mean(&lags[..recent]);
            inputs.clear();
            inputs.extend(
                self.own
                    .means(&lags)
                    .chain(self.steps.means(linear.col_as_slice(at)))
                    .map(|value| (value - level) / scale),
            );
            inputs.extend([level, lags[0], scale.ln()]);
            let waves = self.panel.phases.waves(&self.layout.harmonics, origin - 1);
            inputs.extend(waves.flat_map(|wave| [wave.re, wave.im]).take(MAX_SEASONAL));
            let known = self.panel.known(origin);
            for track in &tracks {
                let [level, square] = track.means(origin, 0..recent.min(known));
                let scale = (square - level * level).max(0.0).sqrt() + LEAST_SCALE;
                let outline = |bin: &std::ops::Range<usize>| {
                    if bin.start < known {
                        (track.means(origin, bin.start..bin.end.min(known))[0] - level) / scale
                    } else {
                        0.0
                    }
                };
                inputs.extend(self.others.0.iter().map(outline).chain([level]));
            }
            all.col_as_slice_mut(at)
                .iter_mut()
                .zip(&inputs)
                .for_each(|(input, value)| *input = value.clamp(-BOUND, BOUND) as f32);
        }
        all
    }
}

fn bins(layout: &Layout) -> (Bins, Bins, Bins) {
    (Bins::new(layout.lookback(), FINE), Bins::new(layout.lookback(), COARSE), Bins::new(layout.horizon, FINE))
}
