//! What the data say about the columns of a lagged design, once the drivers' effects have been taken out.

use super::Rules;
use super::dispersion::{self, Dispersion};
use super::noise::NoiseModel;
use super::offers::{self, Offer};
use super::partial::Partial;
use super::penalties::{Floor, Inflation, Penalties, Penalty};
use super::rows::Rows;
use crate::cadre::constants::{BORNE_OUT, ODDS_FOR_AN_ARROW};
use crate::cadre::covariance::Covariance;
use crate::cadre::structure::{Equation, Innovation, Scene, Structure};
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{lagged_rows, moments, take_rows, whitener, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

pub(in crate::cadre) struct Evidence<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) covariance: Covariance<'a>,
    pub(super) samples: f64,
    pub(super) penalties: Penalties,
    pub(super) rows: Option<Rows<'a>>,
    /// Of each column.
    pub(super) innovations: Vec<Innovation>,
    /// For each variable, the basis terms that may be worth their penalty.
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

impl<'a> Evidence<'a> {
    /// Gaussian noise of constant variance, and linear edges. This cannot tell Markov-equivalent graphs apart.
    /// Penalties follow from the structure so far.
    pub fn pooled(rules: Rules<'a>, covariance: Covariance<'a>, samples: usize, so_far: &Structure) -> Self {
        let penalties = Penalties::new(rules, so_far, samples as f64, Inflation::NONE, Floor::Plain);
        let innovations = kept_innovations(so_far, covariance.width());
        Evidence { rules, covariance, samples: samples as f64, penalties, rows: None, innovations, offers: Vec::new() }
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
        // Trends and cycles are taken out once more. Their estimates err, and where the noise is small beside a
        // variable's range, that error would pass for edges.
        let features = faer::concat![[take_rows(sample.features, &steps), take_rows(rules.deterministic, &steps)]];
        // The ridge keeps hidden units that nearly repeat each other from fitting noise.
        let ridge = if sample.features.ncols() > 1 { 1e-3 } else { 1e-9 };
        let white = whitener(with_ridge(moments(features.as_ref(), features.as_ref()), ridge).as_ref())?;
        let (noise, white_features) =
            (NoiseModel::new(regimes, rules.in_time.then_some(&steps)), features.times(white.transpose()));
        let regression_weights = vec![Vec::new(); rules.variables];
        let periods = if rules.in_time { dispersion::periods(&steps) } else { Vec::new() };
        let deterministic = Mat::from_fn(steps.len(), rules.deterministic.ncols() + 1, |row, at| {
            at.checked_sub(1).map_or(1.0, |at| rules.deterministic[(steps[row], at)])
        });
        let mut rows = Rows {
            deterministic,
            periods,
            scene,
            steps,
            design: Mat::new(),
            innovations: Vec::new(),
            noise_floor,
            noise,
            regression_weights,
            white_features,
        };
        rows.design = rows.given_drivers(lagged_rows(scene.data.values.as_ref(), &rows.steps, sample.lags));
        let covariance =
            Covariance::new([Cow::Borrowed(&rows.design)].into_iter(), rows.design.shape().into(), noise_floor);
        let penalties = Penalties::new(rules, so_far, labels.len() as f64, Inflation::NONE, rows.floor(rules));
        let evidence = Evidence { penalties, ..Evidence::pooled(rules, covariance, labels.len(), so_far) };
        let evidence = if rules.in_time { evidence.with_fresh_innovations() } else { evidence };
        rows.innovations.resize(rows.design.ncols(), OnceLock::new());
        Ok(Evidence { rows: Some(rows), ..evidence })
    }

    /// The parents of an equation, and then the innovations that it follows.
    pub(super) fn candidates_of(&self, equation: &Equation) -> Vec<usize> {
        equation.parents.iter().copied().chain(equation.followed().map(|column| self.innovation_of(column))).collect()
    }

    /// The values of a candidate, which is a column of the design or an innovation. Without rows there are none.
    pub(super) fn values(&self, candidate: usize) -> &[f64] {
        let Some(rows) = &self.rows else { return &[] };
        match self.as_innovation(candidate) {
            Some(innovation) if !innovation.past.is_empty() => rows.innovations[innovation.column].get_or_init(|| {
                let value = |row| innovation.terms().map(|(column, weight)| weight * rows.design[(row, column)]).sum();
                (0..rows.steps.len()).map(value).collect()
            }),
            innovation => rows.design.col_as_slice(innovation.map_or(candidate, |own| own.column)),
        }
    }

    pub(super) fn dispersion(&self, effect: usize) -> Option<Dispersion<'_>> {
        let rows = self.rows.as_ref()?;
        Some(Dispersion::new(self.values(self.innovation_of(effect)), &rows.regression_weights[effect], &rows.periods))
    }

    /// What a candidate costs in an effect's equation.
    pub(super) fn penalty(&self, candidate: usize, effect: usize, dispersion: Option<&Dispersion>) -> Penalty {
        let of = |candidate: usize| dispersion.map_or(1.0, |dispersion| dispersion.of(self.values(candidate)));
        if let Some(innovation) = self.as_innovation(candidate) {
            return self.penalties.of_innovation(innovation.column, effect).dispersed(of(candidate));
        }
        let penalty = self.penalties.of_parent(candidate, effect);
        if candidate >= self.rules.variables || !self.may_follow(candidate, effect) {
            return penalty.dispersed(of(candidate));
        }
        // An arrow gets at least the overdispersion of the correlated innovations that it competes with.
        penalty.dispersed(of(candidate).max(of(self.innovation_of(candidate)))).plus(ODDS_FOR_AN_ARROW)
    }

    /// With the weights of the rows and the penalties that a finished structure implies, and with only its own basis terms.
    pub fn left_by(mut self, structure: &Structure, inflation: Inflation) -> Self {
        let own = |equation: &Equation| {
            equation.basis_terms.iter().map(|basis_term| (basis_term.parent, basis_term.kind)).collect()
        };
        self.offers = structure.equations.iter().map(own).collect();
        if let Some(rows) = &mut self.rows {
            rows.regression_weights = rows.scaled_noise(structure).1;
            self.penalties = Penalties::new(self.rules, structure, self.samples, inflation, rows.floor(self.rules));
        }
        self
    }

    /// Looks at what a structure leaves unexplained. That shows which rows tell most, and which basis terms to offer.
    pub fn in_light_of(mut self, structure: &Structure) -> Result<Self> {
        let refitted = structure.refit(&self);
        let Some(rows) = &mut self.rows else { return Ok(self) };
        let noise;
        (noise, rows.regression_weights) = rows.scaled_noise(&refitted);
        self.offers = offers::screen(self.rules, rows, &self.penalties, structure, noise)?;
        Ok(self)
    }

    /// Sets the penalties that a structure, searched on this evidence, implies. Returns whether they changed much.
    pub fn update_penalties(&mut self, structure: &Structure) -> bool {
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
            &mut self.penalties,
            Penalties::new(self.rules, structure, self.samples, inflation, rows.floor(self.rules)),
        );
        self.penalties.differ_from(&old)
    }

    /// The lagged links that act only as suppressor variables, by cancelling in other parents something that the model
    /// misses. They are sought only where lagged noise is correlated beyond chance. Such a term does not predict the
    /// effect once the other lagged parents are left out.
    pub fn cancelling_terms(&self, structure: &Structure) -> BTreeSet<(usize, usize)> {
        let (variables, is_misfit) = (self.rules.variables, self.penalties.inflation.lagged > 1.0);
        let is_cancelling = |&(parent, effect): &(usize, usize)| {
            let equation = &structure.equations[effect];
            let is_lagged = |column: usize| column >= variables && column % variables != effect;
            let is_plain = equation.basis_terms_of(parent).next().is_none() && !self.rules.requires(parent, effect);
            is_misfit && is_lagged(parent) && is_plain && {
                let mut columns = Vec::from_iter(equation.parents.iter().copied().filter(|&other| !is_lagged(other)));
                let at = columns.len();
                columns.extend([parent, effect]);
                let among = self.covariance.among(&columns);
                let mut partial = Partial::of_all(&among);
                (0..at).for_each(|other| partial.take(other));
                0.5 * self.samples * partial.gain(at) < self.penalties.of_parent(parent, effect).cost
                    && partial.slope(at) / equation.weight(parent) < BORNE_OUT
            }
        };
        structure.links().filter(is_cancelling).collect()
    }

    pub fn inflation(&self) -> Inflation {
        self.penalties.inflation
    }

    /// The penalty of one loading of a driver, for each step.
    pub fn loading_penalty(&self) -> f64 {
        self.penalties.of_loading() / self.samples
    }

    pub(super) fn offers(&self, variable: usize) -> &[Offer] {
        self.offers.get(variable).map_or(&[], Vec::as_slice)
    }
}

/// The innovation of each of so many columns as this structure has it, for fitting its weights again.
fn kept_innovations(structure: &Structure, columns: usize) -> Vec<Innovation> {
    let mut all = Vec::from_iter((0..columns).map(|column| Innovation { column, past: Vec::new() }));
    for term in structure.equations.iter().flat_map(|equation| &equation.innovations) {
        all[term.innovation.column] = term.innovation.clone();
    }
    all
}
