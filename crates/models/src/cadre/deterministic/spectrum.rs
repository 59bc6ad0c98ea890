//! Periodograms of values at times that may have gaps or repeats.

use crate::cadre::constants::SPECTRAL_NEIGHBOURS;
use faer::c64;
use realfft::{RealFftPlanner, RealToComplex};
use std::f64::consts::{LN_2, TAU};
use std::sync::Arc;

/// Times that span more steps than this, which only scattered dates can, are not searched for cycles.
const LONGEST_SPAN: f64 = 4e6;

pub(super) struct Spectra<'a> {
    times: &'a [f64],
    transform: Arc<dyn RealToComplex<f64>>,
    /// The distance between independent frequencies, in cycles a step.
    pub resolution: f64,
}

/// Scaled so that white noise has a mean of 1.
pub(super) struct Periodogram {
    power: Vec<f64>,
    /// The entries from one independent frequency to the next.
    spacing: f64,
}

impl<'a> Spectra<'a> {
    /// The times run from 0 to `last`.
    pub fn new(times: &'a [f64], last: f64) -> Option<Self> {
        // Padding with zeros puts a frequency near the top of every peak.
        let length = (2 * (last.min(LONGEST_SPAN) as usize + 2)).next_power_of_two();
        (last <= LONGEST_SPAN).then(|| Spectra {
            times,
            transform: RealFftPlanner::new().plan_fft_forward(length),
            resolution: 1.0 / (last + 1.0),
        })
    }

    pub fn periodogram(&self, values: &[f64]) -> Periodogram {
        let (mut input, mut output) = (self.transform.make_input_vec(), self.transform.make_output_vec());
        self.times.iter().zip(values).for_each(|(time, value)| input[time.round() as usize] += value);
        self.transform.process(&mut input, &mut output).expect("the transform made both vectors");
        let squares = values.iter().map(|value| value * value).sum::<f64>().max(f64::MIN_POSITIVE);
        Periodogram {
            power: output.iter().map(|sum| sum.norm_sqr() / squares).collect(),
            spacing: self.resolution * input.len() as f64,
        }
    }

    /// The top of the peak that lies within a quarter of the resolution, by a ternary search.
    pub fn refine(&self, values: &[f64], frequency: f64) -> f64 {
        let power = |frequency: f64| {
            self.times
                .iter()
                .zip(values)
                .map(|(time, value)| c64::cis(TAU * frequency * time) * value)
                .sum::<c64>()
                .norm_sqr()
        };
        let [mut low, mut high] = [-0.25, 0.25].map(|side| frequency + side * self.resolution);
        for _ in 0..12 {
            let [left, right] = [0.49, 0.51].map(|share| low + share * (high - low));
            (low, high) = if power(left) > power(right) { (low, right) } else { (left, high) };
        }
        (0.5 * (low + high)).min(0.5)
    }
}

impl Periodogram {
    fn length(&self) -> f64 {
        2.0 * (self.power.len() - 1) as f64
    }

    /// The level of the spectrum around a frequency. As a median, it ignores other peaks.
    pub fn background(&self, frequency: f64) -> f64 {
        let (centre, count) = (
            (frequency * self.length() / self.spacing) as usize,
            ((self.power.len() - 1) as f64 / self.spacing) as usize,
        );
        let first =
            centre.saturating_sub(SPECTRAL_NEIGHBOURS).min(count.saturating_sub(2 * SPECTRAL_NEIGHBOURS)).max(1);
        let mut near = Vec::from_iter(
            (first..=count.min(first + 2 * SPECTRAL_NEIGHBOURS))
                .map(|at| self.power[(at as f64 * self.spacing) as usize]),
        );
        near.sort_by(f64::total_cmp);
        near.get(near.len() / 2).map_or(1.0, |median| median / LN_2)
    }

    /// The frequency, from `lowest` on, that stands out most from its background, and by which factor.
    pub fn peak(&self, lowest: f64) -> Option<(f64, f64)> {
        let (first, width) =
            ((lowest * self.length()).ceil() as usize, (2.0 * SPECTRAL_NEIGHBOURS as f64 * self.spacing) as usize);
        let highest = |(band, power): (usize, &[f64])| {
            let (at, power) = power.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
            let frequency = (first + band * width + at) as f64 / self.length();
            Some((frequency, power / self.background(frequency).max(1.0)))
        };
        self.power.get(first..)?.chunks(width).enumerate().filter_map(highest).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
