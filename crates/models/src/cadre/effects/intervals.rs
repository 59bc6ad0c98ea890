//! Intervals for what an intervention changes, over draws of the equations and over the readings of their links.

use super::COVERAGE;
use super::intervention::Intervention;
use super::posterior::{Draw, Posterior};
use super::readings::{Impact, Reading};
use crate::cadre::system::System;
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_series::{Edge, Warning, list_names};
use rayon::prelude::*;

/// The fewest draws and the most. Between the two, there are as many as have this many values together.
const DRAWS: [usize; 2] = [120, 600];
const DRAWN_VALUES: usize = 12_000_000;
/// The most values that one draw may have.
pub(super) const MOST_VALUES: usize = 1_000_000;

/// What is uncertain about the outcome of an intervention.
pub(super) struct Uncertainty {
    /// For each draw, how far its outcome lies from that of the fitted equations.
    errors: Vec<Vec<f64>>,
    /// Draw number `n` has the reading `n` modulo this.
    readings: usize,
    /// For each value of the outcome, whether it differs between the readings.
    pub depends_on_reading: Vec<bool>,
    /// The links without a direction that the push reaches, numbered as the system's variables.
    crossed: Vec<Edge>,
}

impl Uncertainty {
    /// `outcome` picks the values that are wanted from a [difference](Intervention::difference).
    pub fn of(
        system: &System,
        intervention: &Intervention,
        outcome: impl Fn(Mat<f64>) -> Vec<f64> + Sync,
        seed: u64,
        progress: Progress,
    ) -> Result<Uncertainty> {
        let rng = &mut Rng::new(seed);
        let posterior = Posterior::new(System::for_effects(system.model, system.series, Some(rng.split()))?)?;
        let run = |draw: &Draw, impact: &Impact| outcome(intervention.difference(&draw.structure, impact, None));
        let impact = |reading: Reading, draw: &Draw, rng: Option<&mut Rng>| {
            reading.impact(&posterior.system, &posterior.doubts, draw, intervention.cause, rng)
        };
        let fitted = Draw::fitted(&posterior.system);
        let (centre, open) = (run(&fitted, &Impact::default()), impact(Reading::Open, &fitted, None));
        let (readings, depends_on_reading) = if open.crossed.is_empty() {
            (&[Reading::Closed][..], vec![false; centre.len()])
        } else {
            let [open, closed] = [&open, &impact(Reading::Closed, &fitted, None)].map(|impact| run(&fitted, impact));
            // A difference of a hundredth would not change what anyone concludes.
            let differ = |(a, b): (&f64, &f64)| (a - b).abs() > 0.01 * a.abs().max(b.abs());
            (&[Reading::Closed, Reading::Open, Reading::Mixed][..], open.iter().zip(&closed).map(differ).collect())
        };

        let draws = (DRAWN_VALUES / centre.len()).clamp(DRAWS[0], DRAWS[1]);
        let errors = progress.doing("drawing intervals").side_by_side(0..draws, |number, progress| {
            progress.report(0.0)?;
            let rng = &mut rng.nth_split(number);
            let draw = posterior.draw(rng)?;
            let values = run(&draw, &impact(readings[number % readings.len()], &draw, Some(rng)));
            Ok(values.iter().zip(&centre).map(|(value, centre)| value - centre).collect())
        })?;
        Ok(Uncertainty { errors, readings: readings.len(), depends_on_reading, crossed: open.crossed })
    }

    /// How far below and above each fitted value its interval reaches. It spans those of all the readings.
    pub fn margins(&self) -> Vec<[f64; 2]> {
        let margin = |at: usize| {
            let of_reading = |reading: usize| {
                let errors = self.errors.iter().skip(reading).step_by(self.readings).map(|errors| errors[at]);
                let mut errors = Vec::from_iter(errors);
                // The k-th smallest of n values has, on average, the share k / (n + 1) below it.
                let outer = (((errors.len() + 1) as f64 * 0.5 * (1.0 - COVERAGE)).round() as usize).max(1) - 1;
                [outer, errors.len() - 1 - outer].map(|rank| *errors.select_nth_unstable_by(rank, f64::total_cmp).1)
            };
            let widened = |[low, high]: [f64; 2], own: [f64; 2]| [low.min(own[0]), high.max(own[1])];
            (0..self.readings).map(of_reading).fold([0.0; 2], widened)
        };
        (0..self.depends_on_reading.len()).into_par_iter().map(margin).collect()
    }

    /// What to be wary of in the intervals.
    pub fn warnings(&self, system: &System) -> impl Iterator<Item = Warning> {
        let link = |edge: &Edge| format!("{} - {}", system.name(edge.cause), system.name(edge.effect));
        let crossed = format!(
            "The change reaches links whose direction the data do not show: {}. Each may carry it on or not, and the intervals span both readings.",
            list_names(&Vec::from_iter(self.crossed.iter().map(link)))
        );
        let other = "These rows are not those that the model was fitted to. The intervals take their width from them, and so may be too wide or too narrow.";
        let crossed = (!self.crossed.is_empty()).then(|| Warning::new("direction-unknown", crossed));
        crossed.into_iter().chain((!system.is_fitted).then(|| Warning::new("other-data", other.into())))
    }
}
