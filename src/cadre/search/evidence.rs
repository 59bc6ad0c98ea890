//! What the data say about the columns of a lagged design, once the drivers' effects have been taken out.

use super::dispersion::{self, Dispersion};
use super::noise::NoiseModel;
use super::offers::{self, Offer};
use super::partial::Partial;
use super::prices::{Floor, Inflation, Price, Prices};
use super::{Rules, innovations};
use crate::base::Result;
use crate::cadre::covariance::Covariance;
use crate::cadre::structure::{Equation, Innovation, Scene, Structure};
use crate::linalg::dense::{add_product, columns_in_parallel, lagged_rows, moments, take_rows, whitener, with_ridge};
use faer::{Mat, MatRef};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

/// The share of its weight that a parent keeps, without the more recent ones, for that to bear it out.
const BORNE_OUT: f64 = 0.4;

pub(in crate::cadre) struct Evidence<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) covariance: Covariance<'a>,
    pub(super) samples: f64,
    pub(super) prices: Prices,
    pub(super) rows: Option<Rows<'a>>,
    /// Of each variable.
    pub(super) innovations: Vec<Innovation>,
    /// For each variable, the bends that may be worth their price.
    offers: Vec<Vec<Offer>>,
}

/// The steps that a search reads, and what is known of each.
pub(in crate::cadre) struct Sample<'a, 'b> {
    pub scene: Scene<'a>,
    pub steps: &'b [usize],
    /// A label for each of those steps. Noise has a variance of its own under each label.
    pub regimes: &'b [usize],
    /// For all steps of the series: whatever is linear in these needs no edge to explain it.
    pub features: MatRef<'b, f64>,
    pub lags: usize,
    pub noise_floor: f64,
}

/// A sample, sorted by regime.
pub(super) struct Rows<'a> {
    pub scene: Scene<'a>,
    pub steps: Vec<usize>,
    pub design: Mat<f64>,
    /// Each variable's innovation; empty where that is the variable itself.
    innovations: Vec<Vec<f64>>,
    pub noise_floor: f64,
    pub noise: NoiseModel,
    /// For each variable, a factor for each row that evens out its noise; empty if the regimes do.
    pub evening: Vec<Vec<f32>>,
    white_features: Mat<f64>,
    /// Of each row, if they are in time and there are enough.
    periods: Vec<u8>,
}

impl Rows<'_> {
    /// The values of a candidate: a column of the design, or after those an innovation.
    pub fn values(&self, candidate: usize) -> &[f64] {
        match candidate.checked_sub(self.design.ncols()) {
            Some(variable) if !self.innovations[variable].is_empty() => &self.innovations[variable],
            variable => self.design.col_as_slice(variable.unwrap_or(candidate)),
        }
    }

    fn floor(&self, rules: Rules) -> Floor {
        match () {
            _ if self.scene.levers.ncols() > 0 => Floor::BesideDrivers,
            _ if rules.in_time => Floor::None,
            _ => Floor::Plain,
        }
    }

    pub fn dispersion(&self, effect: usize) -> Dispersion<'_> {
        Dispersion::new(self.values(self.design.ncols() + effect), &self.evening[effect], &self.periods)
    }

    /// What the drivers leave of some columns.
    pub fn given_drivers(&self, mut columns: Mat<f64>) -> Mat<f64> {
        let slopes = moments(self.white_features.as_ref(), columns.as_ref());
        add_product(columns.as_mut(), self.white_features.as_ref(), slopes.as_ref(), -1.0);
        columns
    }

    /// The residuals of a structure divided by their scales, and each one's [`Rows::evening`].
    fn scaled_noise(&self, structure: &Structure) -> (Mat<f64>, Vec<Vec<f32>>) {
        let mut noise = self.given_drivers(take_rows(structure.residuals(self.scene).as_ref(), &self.steps));
        let evening = columns_in_parallel(&mut noise).map(|(variable, noise)| {
            let (observed, equation) = (self.design.col_as_slice(variable), &structure.equations[variable]);
            let predicted =
                observed.iter().zip(&*noise).map(|(observed, noise)| observed - noise * equation.variance.sqrt());
            let scaled = self.noise.scale(observed, &Vec::from_iter(predicted), self.noise_floor);
            noise.iter_mut().zip(scaled.values).for_each(|(noise, value)| *noise = f64::from(value));
            scaled.factors
        });
        let evening = evening.collect();
        (noise, evening)
    }
}

impl<'a> Evidence<'a> {
    /// Gaussian noise of constant variance, and linear edges. This cannot tell Markov-equivalent graphs apart.
    /// Prices follow from the structure so far.
    pub fn pooled(rules: Rules<'a>, covariance: Covariance<'a>, samples: usize, so_far: &Structure) -> Self {
        let prices = Prices::new(rules, so_far, samples as f64, Inflation::NONE, Floor::Plain);
        let innovations = innovations::kept(so_far);
        Evidence { rules, covariance, samples: samples as f64, prices, rows: None, innovations, offers: Vec::new() }
    }

    /// Noise of any shape and changing variance, either of which makes directions knowable.
    pub fn of_sample(rules: Rules<'a>, sample: Sample<'a, '_>, so_far: &Structure) -> Result<Self> {
        let Sample { scene, regimes: labels, noise_floor, .. } = sample;
        let mut sorted: Vec<usize> = (0..labels.len()).collect();
        sorted.sort_by_key(|&row| labels[row]);
        let mut regimes: Vec<Range<usize>> = Vec::new();
        for regime in sorted.chunk_by(|&a, &b| labels[a] == labels[b]) {
            let start = regimes.last().map_or(0, |earlier| earlier.end);
            regimes.push(start..start + regime.len());
        }
        let steps = Vec::from_iter(sorted.iter().map(|&row| sample.steps[row]));
        let features = take_rows(sample.features, &steps);
        // The ridge keeps hidden units that nearly repeat each other from fitting noise.
        let ridge = if features.ncols() > 1 { 1e-3 } else { 0.0 };
        let white = whitener(with_ridge(moments(features.as_ref(), features.as_ref()), ridge).as_ref())?;
        let (noise, white_features) =
            (NoiseModel::new(regimes, rules.in_time.then_some(&steps)), features * white.transpose());
        let evening = vec![Vec::new(); rules.variables];
        let periods = if rules.in_time { dispersion::periods(&steps) } else { Vec::new() };
        let mut rows = Rows {
            periods,
            scene,
            steps,
            design: Mat::new(),
            innovations: Vec::new(),
            noise_floor,
            noise,
            evening,
            white_features,
        };
        rows.design = rows.given_drivers(lagged_rows(scene.data.values.as_ref(), &rows.steps, sample.lags));
        let covariance = Covariance::new(
            rules.pairs,
            [Cow::Borrowed(&rows.design)].into_iter(),
            rows.design.shape().into(),
            noise_floor,
        );
        let prices = Prices::new(rules, so_far, labels.len() as f64, Inflation::NONE, rows.floor(rules));
        let evidence = Evidence { prices, ..Evidence::pooled(rules, covariance, labels.len(), so_far) };
        let evidence = if rules.in_time { evidence.with_fresh_innovations() } else { evidence };
        let values = |innovation: &Innovation| {
            let value =
                |row: usize| innovation.terms().map(|(column, weight)| weight * rows.design[(row, column)]).sum();
            (0..if innovation.past.is_empty() { 0 } else { labels.len() }).map(value).collect()
        };
        rows.innovations = evidence.innovations.iter().map(values).collect();
        Ok(Evidence { rows: Some(rows), ..evidence })
    }

    /// The parents of an equation, and then the innovations that it follows.
    pub(super) fn candidates_of(&self, equation: &Equation) -> Vec<usize> {
        equation.parents.iter().copied().chain(equation.sharers().map(|other| self.innovation_of(other))).collect()
    }

    /// What a candidate costs in an effect's equation.
    pub(super) fn price(&self, candidate: usize, effect: usize, dispersion: Option<&Dispersion>) -> Price {
        let of = |candidate: usize| {
            self.rows.as_ref().zip(dispersion).map_or(1.0, |(rows, dispersion)| dispersion.of(rows.values(candidate)))
        };
        if let Some(innovation) = self.as_innovation(candidate) {
            return self.prices.of_shared_noise(innovation.variable, effect).dispersed(of(candidate));
        }
        let price = self.prices.of_parent(candidate, effect);
        if candidate >= self.rules.variables || !self.may_share(candidate, effect) {
            return price.dispersed(of(candidate));
        }
        // An arrow must not get in where the evidence is too uneven for shared noise to.
        price.dispersed(of(candidate).max(of(self.innovation_of(candidate)))).plus(innovations::ODDS_FOR_AN_ARROW)
    }

    /// With the weights of the rows and the prices that a finished structure implies, and with only its own bends.
    pub fn left_by(mut self, structure: &Structure, inflation: Inflation) -> Self {
        let own = |equation: &Equation| equation.bends.iter().map(|bend| (bend.parent, bend.kind)).collect();
        self.offers = structure.equations.iter().map(own).collect();
        if let Some(rows) = &mut self.rows {
            rows.evening = rows.scaled_noise(structure).1;
            self.prices = Prices::new(self.rules, structure, self.samples, inflation, rows.floor(self.rules));
        }
        self
    }

    /// Looks at what a structure leaves unexplained. That shows which rows tell most, and which bends to offer.
    pub fn in_light_of(mut self, structure: &Structure) -> Result<Self> {
        let refitted = structure.refit(&self);
        let Some(rows) = &mut self.rows else { return Ok(self) };
        let noise;
        (noise, rows.evening) = rows.scaled_noise(&refitted);
        self.offers = offers::screen(self.rules, rows, &self.prices, structure, noise)?;
        Ok(self)
    }

    /// Sets the prices that a structure, searched on this evidence, implies. Returns whether they changed much.
    pub fn reprice(&mut self, structure: &Structure) -> bool {
        let Some(rows) = &self.rows else { return false };
        let (noise, mut in_time) =
            (rows.scaled_noise(structure).0, Mat::zeros(rows.scene.data.steps(), self.rules.variables));
        for variable in 0..noise.ncols() {
            rows.steps
                .iter()
                .zip(noise.col_as_slice(variable))
                .for_each(|(&step, &value)| in_time[(step, variable)] = value);
        }
        let inflation = Inflation::new(structure, self.rules, in_time.as_ref(), &rows.steps);
        let old = std::mem::replace(
            &mut self.prices,
            Prices::new(self.rules, structure, self.samples, inflation, rows.floor(self.rules)),
        );
        self.prices.differ_from(&old)
    }

    /// The lagged links that only correct for other parents. If an effect answers its parent's own shocks but not what
    /// that inherited, its equation needs the grandparent to take the inheritance out again, although the grandparent
    /// has no effect on it. Such a term says nothing about the effect once the more recent lagged parents are left out.
    /// When the model misses something, terms at any lag are recruited to clean each other, so all are left out.
    pub fn corrections(&self, structure: &Structure) -> BTreeSet<(usize, usize)> {
        let (variables, is_misfit) = (self.rules.variables, self.prices.inflation.lagged > 1.0);
        let is_correction = |&(parent, effect): &(usize, usize)| {
            let equation = &structure.equations[effect];
            let is_lagged = |column: usize| column >= variables && column % variables != effect;
            let is_between =
                |column: usize| is_lagged(column) && (is_misfit || column / variables < parent / variables);
            let is_plain = equation.bends_of(parent).next().is_none() && !self.rules.requires(parent, effect);
            is_lagged(parent) && is_plain && {
                let mut columns = Vec::from_iter(
                    equation.parents.iter().copied().filter(|&other| other != parent && !is_between(other)),
                );
                let at = columns.len();
                columns.extend([parent, effect]);
                let among = self.covariance.among(&columns);
                let mut partial = Partial::of_all(&among);
                (0..at).for_each(|other| partial.take(other));
                0.5 * self.samples * partial.gain(at) < self.prices.of_parent(parent, effect).cost
                    && partial.slope(at) / equation.weight(parent) < BORNE_OUT
            }
        };
        structure.links().filter(is_correction).collect()
    }

    pub fn inflation(&self) -> Inflation {
        self.prices.inflation
    }

    /// The price of one loading of a driver, for each step.
    pub fn loading_price(&self) -> f64 {
        self.prices.of_loading() / self.samples
    }

    pub(super) fn offers(&self, variable: usize) -> &[Offer] {
        self.offers.get(variable).map_or(&[], Vec::as_slice)
    }
}
