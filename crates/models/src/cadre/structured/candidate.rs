//! One number of drivers, taken from its linear fit to a settled nonlinear one.

use super::descent::{optimiser, stage_length};
use super::infer::{Inference, infer};
use super::network::Shapes;
use super::{modulation, noise, readout, relaxed, start, training};
use crate::cadre::constants::{
    MAX_RELAXED_LAG, MAX_RELAXED_VARIABLES, NETWORK_FREEDOM, PINNING, RATE, ROUNDS, SPARE_NETWORK,
};
use crate::cadre::estimate::{Form, Warm};
use crate::cadre::gaps;
use crate::cadre::linear::{self, LinearFit};
use crate::cadre::problem::Problem;
use crate::cadre::search::{self, Directions, Evidence, Inflation, Sample, Support};
use crate::cadre::structure::{Kind, Scene, Structure};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::{lagged_rows, take_rows};
use hindcause_engine::nn::{Adam, Array, Weights};
use hindcause_engine::train::{Training, train_in};
use hindcause_series::{Edge, Standardised};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// What the latest search found besides the structure.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Findings {
    pub directions: Directions,
    pub inflation: Inflation,
}

pub(super) struct Conclusion {
    /// For each column that an equation reads, with that equation's variable.
    pub probabilities: BTreeMap<(usize, usize), f64>,
    /// See [`Evidence::cancelling_terms`].
    pub cancelling_terms: Vec<Edge>,
}

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub problem: &'a Problem,
    /// With its own draws of any gaps.
    pub data: Cow<'a, Standardised>,
    /// The steps at which the residuals count. A step counts as often as it is listed.
    pub steps: Vec<usize>,
    /// The longest lag that an edge may have.
    pub lags: usize,
    pub latent_lags: usize,
    pub structure: Structure,
    pub findings: Findings,
    pub weights: Weights,
    pub training: Training,
    has_searched: bool,
    /// Of the gaps' draws.
    entropy: f64,
}

impl<'a> Candidate<'a> {
    pub fn new(problem: &'a Problem, start: &LinearFit, rng: &mut Rng) -> Result<Self> {
        let (data, k, mut structure) = (&problem.data, start.latents(), start.structure.clone());
        // Their weights are for other drivers. The first search finds them again.
        structure
            .equations
            .iter_mut()
            .for_each(|equation| equation.basis_terms.retain(|basis_term| basis_term.kind != Kind::Modulation));
        // Without drivers, a search can see weaker effects than the linear fit did.
        let keeps_all_lags = problem.lags_are_given || k == 0 || problem.rank.is_degenerate_field();
        let lags = if keeps_all_lags { problem.lags } else { structure.longest_lag() };
        let (mut latent_lags, mut weights) = (0, noise::initial_weights(data.variables()));
        if k == 0 {
            weights.extend(
                ["centre", "log_scale"].map(|name| (name.into(), Array::from_fn([1, data.variables(), 1], |_| 0.0))),
            );
        } else {
            latent_lags =
                linear::latent_lags(start.lagged_moments.as_ref(), k, data.steps(), problem.latent_lags.clone())?;
            let (y, shapes) =
                (structure.residuals(Scene::without_drivers(data)), Shapes { latents: k, delay: start.delay() });
            weights = start::weights(y.as_ref(), start.drivers.as_ref(), shapes, latent_lags, rng)?;
        }
        Ok(Candidate::of(problem, structure, weights, [lags, latent_lags]))
    }

    /// All that a bootstrap needs of it.
    pub fn warm(&self, rng: Rng) -> Warm {
        let warm = Warm::new(Form::Structured(self.structure.clone()), self.weights.clone(), self.lags, rng);
        Warm {
            latent_lags: self.latent_lags,
            gaps: self.data.gaps.iter().map(|&gap| self.data.values[gap]).collect(),
            ..warm
        }
    }

    /// The reverse of that, for other steps.
    pub fn resumed(problem: &'a Problem, structure: &Structure, warm: &Warm, steps: Vec<usize>) -> Self {
        let mut resumed =
            Candidate::of(problem, structure.clone(), warm.weights.clone(), [warm.lags, warm.latent_lags]);
        if !warm.gaps.is_empty() {
            gaps::fill(resumed.data.to_mut(), &warm.gaps);
        }
        Candidate { steps, has_searched: true, ..resumed }
    }

    fn of(problem: &'a Problem, structure: Structure, weights: Weights, [lags, latent_lags]: [usize; 2]) -> Self {
        Candidate {
            problem,
            data: Cow::Borrowed(&problem.data),
            steps: problem.data.usable_steps(lags),
            lags,
            latent_lags,
            structure,
            findings: Findings { directions: Directions::default(), inflation: Inflation::NONE },
            weights,
            training: Training::default(),
            has_searched: false,
            entropy: 0.0,
        }
    }

    pub fn shapes(&self) -> Shapes {
        Shapes::of(&self.weights).unwrap_or(Shapes { latents: 0, delay: 0 })
    }

    pub fn infer(&self, rng: Option<Rng>) -> Result<Inference> {
        infer(&self.data, &self.structure, &self.weights, rng)
    }

    /// Starts from a linear fit, and trains and searches in turn.
    pub fn settled(problem: &'a Problem, start: &LinearFit, rng: &mut Rng, progress: Progress) -> Result<Self> {
        let mut candidate = Candidate::new(problem, start, rng)?;
        candidate.settle(rng, progress)?;
        Ok(candidate)
    }

    fn settle(&mut self, rng: &mut Rng, progress: Progress) -> Result<()> {
        let (k, field) = (self.shapes().latents, self.problem.rank.is_degenerate_field());
        let rounds = *ROUNDS.end();
        let part =
            |round: usize| progress.part(round as f64 / (rounds + 1) as f64, (round + 1) as f64 / (rounds + 1) as f64);
        for round in 1..=rounds {
            let earlier = self.structure.clone();
            self.descend(stage_length(self.problem), 1.0, rng, part(round - 1))?;
            self.search(None, rng, part(round))?;
            if field
                || (round >= *ROUNDS.start() || self.data.variables() >= PINNING * k)
                    && self.structure.is_like(&earlier)
            {
                break;
            }
        }
        self.finish(rng, part(rounds))
    }

    /// Trains with the structure fixed.
    pub fn finish(&mut self, rng: &mut Rng, progress: Progress) -> Result<()> {
        self.train(stage_length(self.problem), RATE, rng.split(), progress)
    }

    /// A bound on the log likelihood of a step, less the penalties for edges and drivers.
    pub fn score(&mut self) -> Result<f64> {
        let k = self.shapes().latents;
        let (variables, counted) = (self.data.variables(), self.steps.len());
        let bound = self.structure.log_jacobian() - self.loss()? + self.entropy / self.data.steps() as f64;
        let complexity = self.structure.complexity(self.problem.rules(), counted, k * (variables + k));
        let freedom = (NETWORK_FREEDOM + self.shapes().delay as f64) * (variables * k) as f64;
        Ok(bound - complexity - freedom / counted as f64 - SPARE_NETWORK * k as f64)
    }

    /// Trains any drivers, with the edges' weights moving too under this share of the sparsity penalty.
    pub fn descend(&mut self, steps: usize, share_of_penalty: f64, rng: &mut Rng, progress: Progress) -> Result<()> {
        progress.report(0.0)?;
        if self.shapes().latents > 0 {
            if !self.problem.rank.is_degenerate_field() && self.data.variables() <= MAX_RELAXED_VARIABLES {
                self.relax(share_of_penalty)?;
            }
            self.train(steps, RATE, rng.split(), progress)?;
            relaxed::remove(&mut self.weights);
        }
        Ok(())
    }

    /// Searches given a draw of the drivers and the gaps, in one causal order if that is given.
    pub fn search(&mut self, order: Option<&[usize]>, rng: &mut Rng, progress: Progress) -> Result<()> {
        progress.report(0.0)?;
        let inference = self.infer(Some(rng.split()))?;
        if !self.data.gaps.is_empty() {
            self.entropy = gaps::draw(self.data.to_mut(), &self.structure, inference.expectation(), Some(rng));
        }
        let mut rng = rng.split();
        let found;
        (found, self.findings) =
            progress.slot(&rng).remember(|| self.search_given(&inference, order, &mut rng, progress))?;
        self.adopt(found, &inference)
    }

    /// Changes the structure, and the networks so that they explain the same as before.
    fn adopt(&mut self, found: Structure, inference: &Inference) -> Result<()> {
        if self.shapes().latents > 0 {
            let scene = inference.scene(&self.data);
            let y = found.residuals(scene);
            let [features, change] = [&inference.features, &(&y - self.structure.residuals(scene))]
                .map(|all| take_rows(all.as_ref(), &self.steps));
            start::shift_decoder(&mut self.weights, features.as_ref(), change.as_ref())?;
            start::rescale_inputs(&mut self.weights, y.as_ref());
        }
        (self.structure, self.has_searched) = (found, true);
        Ok(())
    }

    fn evidence<'e>(&'e self, inference: &'e Inference, so_far: &Structure, rng: &mut Rng) -> Result<Evidence<'e>> {
        let sample = Sample {
            scene: inference.scene(&self.data),
            steps: &self.steps,
            regimes: &search::regimes(take_rows(inference.mean.as_ref(), &self.steps).as_ref(), rng),
            features: inference.features.as_ref(),
            lags: self.lags,
            noise_floor: self.problem.rank.noise_floor(),
        };
        Evidence::of_sample(self.problem.rules(), sample, so_far)
    }

    /// Keeps only the arrows that are more probable than not, given a fresh draw of the drivers. A lagged one that is not
    /// leaves the model, and one within a step loses its direction.
    pub fn conclude(&mut self, rng: &mut Rng) -> Result<Conclusion> {
        let (inference, variables) = (self.infer(Some(rng.split()))?, self.data.variables());
        let evidence =
            self.evidence(&inference, &self.structure, rng)?.left_by(&self.structure, self.findings.inflation);
        let (support, cancelling) =
            (self.structure.support(&evidence, &self.findings.directions), evidence.cancelling_terms(&self.structure));
        let (mut known, mut pruned) = (self.findings.directions.known.clone(), self.structure.clone());
        let mut changed = BTreeSet::new();
        for (&(column, effect), support) in &support {
            let is_doubtful = support.arrow < 0.5 || cancelling.contains(&(column, effect));
            if is_doubtful && column < variables {
                known.remove(&(column, effect));
            } else if is_doubtful && column % variables != effect {
                pruned.equations[effect].remove(column);
                changed.insert(effect);
            }
        }
        let mut cancelling_terms = self.edges()?;
        cancelling_terms.retain(|edge| cancelling.contains(&(edge.lag * variables + edge.cause, edge.effect)));
        let probability =
            |(link, support): (_, Support)| (link, if known.contains(&link) { support.arrow } else { support.link });
        let probabilities = support.into_iter().map(probability).collect();
        if !changed.is_empty() {
            let refitted = pruned.refit(&evidence);
            changed.into_iter().for_each(|effect| pruned.equations[effect] = refitted.equations[effect].clone());
            self.adopt(pruned, &inference)?;
        }
        self.findings.directions.known = known;
        Ok(Conclusion { probabilities, cancelling_terms })
    }

    fn search_given(
        &self,
        inference: &Inference,
        order: Option<&[usize]>,
        rng: &mut Rng,
        progress: Progress,
    ) -> Result<(Structure, Findings)> {
        // Without lags to orient them, the linear fit's directions are arbitrary, and evidence weighted by its residuals
        // would favour them. But any drivers were trained under them, so there they must stay.
        let is_afresh = !self.has_searched && self.structure.longest_lag() == 0 && self.shapes().latents == 0;
        let so_far = if is_afresh { self.structure.stripped(self.problem.rules()) } else { self.structure.clone() };
        let mut evidence = self.evidence(inference, &so_far, rng)?;
        let found = if self.problem.rank.is_degenerate_field() {
            so_far.search(&evidence, 0, rng, progress)?
        } else {
            evidence = evidence.in_light_of(&so_far)?;
            match order {
                Some(order) => so_far.search_in_order(&evidence, order, rng)?,
                None => so_far.search_until_penalties_settle(&mut evidence, rng, progress)?,
            }
        };
        let directions = search::directions(&found, &evidence);
        Ok((found, Findings { directions, inflation: evidence.inflation() }))
    }

    pub fn edges(&self) -> Result<Vec<Edge>> {
        let inference = self.infer(None)?;
        let mut edges =
            readout::edges(&self.structure, &self.findings.directions.known, inference.scene(&self.data), &self.steps);
        // That the categories of one column exclude each other is no finding.
        edges.retain(|edge| edge.lag > 0 || !self.problem.rules().discrete.are_siblings(edge.cause, edge.effect));
        Ok(edges)
    }

    /// Lets the linear weights of the structure move too, until [`relaxed::remove`].
    pub fn relax(&mut self, share_of_penalty: f64) -> Result<()> {
        let steps = &self.steps;
        let design = lagged_rows(self.data.values.as_ref(), steps, self.lags.min(MAX_RELAXED_LAG));
        let z = if self.lags == 0 {
            faer::Mat::zeros(steps.len(), 0)
        } else {
            take_rows(self.infer(None)?.features.subcols(0, self.shapes().delayed()), steps)
        };
        let past = design.get(.., self.data.variables()..);
        self.weights.extend(relaxed::initial_weights(
            &self.structure,
            self.problem.rules(),
            share_of_penalty,
            past,
            z.as_ref(),
        )?);
        Ok(())
    }

    pub fn train(&mut self, steps: usize, rate: f64, rng: Rng, progress: Progress) -> Result<()> {
        let training = self.run(optimiser(rate, steps), steps, false, rng, progress)?;
        self.training.extend(training);
        Ok(())
    }

    /// The loss on windows that cover the series evenly. Random ones would meet an outlier too often or too seldom.
    /// Every candidate gets the same draws, so that their noise cancels from a comparison.
    fn loss(&mut self) -> Result<f64> {
        const STEPS: usize = 400;
        Ok(self.run(optimiser(0.0, STEPS), STEPS, true, Rng::new(0), Progress::SILENT)?.mean_loss(STEPS))
    }

    fn run(&mut self, adam: Adam, steps: usize, sweeps: bool, rng: Rng, progress: Progress) -> Result<Training> {
        self.weights.extend(modulation::weights(&self.structure).map(|weights| (modulation::WEIGHTS.into(), weights)));
        let (slot, program) = (progress.slot(&rng), training::program(self, adam, sweeps.then_some(steps), rng)?);
        let training = train_in(slot, &program, steps, &mut self.weights, self.problem.device, progress)?;
        if let Some(weights) = self.weights.remove(modulation::WEIGHTS) {
            modulation::write_back(&weights, &mut self.structure);
        }
        Ok(training)
    }
}
