//! Settles the number of drivers in the nonlinear model, and guards against its local optima.

use super::candidate::Candidate;
use super::turning;
use crate::base::random::Rng;
use crate::base::{Progress, Result};
use crate::cadre::Problem;
use crate::cadre::linear::{self, LinearFit};
use rayon::prelude::*;

/// A linear fit is worth trying in the nonlinear model if it is within this of the best, divided by the variables (at
/// least 10). With few, the linear model can hardly tell a driver from some edges; the changing noise scales can.
const CLOSE_CALL: f64 = 1.5;
/// With fewer steps the networks fit too much noise for their scores to settle anything.
const MIN_STEPS_TO_ARBITRATE: usize = 1000;
/// What each driver beyond the linear model's choice must gain. Any driver gains a little as a spare network.
const UNCALLED_DRIVER: f64 = 0.08;
const MAX_SECOND_THOUGHTS: usize = 2;
/// With this many variables in all, or for each driver, they pin the drivers down whatever the graph.
const ENOUGH_VARIABLES: [usize; 2] = [16, 3];

struct Contest<'a> {
    problem: &'a Problem,
    /// The linear model's latest choice.
    called_for: usize,
    best: Option<(f64, Candidate<'a>)>,
    /// Each number of drivers that was tried, with its score.
    scores: Vec<(usize, f64)>,
}

pub(super) struct Chosen<'a> {
    pub best: Candidate<'a>,
    /// Each number of drivers that competed, with its best score.
    pub scores: Vec<(usize, f64)>,
    /// The linear model's last choice.
    pub called_for: usize,
}

pub(super) fn merit(score: f64, candidate: &Candidate, called_for: usize) -> f64 {
    score - UNCALLED_DRIVER * candidate.shapes().latents.saturating_sub(called_for) as f64
}

pub(super) fn choose<'a>(
    problem: &'a Problem,
    starts: &[LinearFit],
    rng: &mut Rng,
    progress: Progress,
) -> Result<Chosen<'a>> {
    let first = &starts[linear::best(starts)];
    if problem.data.usable_steps(problem.lags).len() < MIN_STEPS_TO_ARBITRATE || problem.rank.is_degenerate_field() {
        let rng = &mut rng.split();
        let mut only = Candidate::new(problem, first, rng)?;
        only.settle(rng, progress)?;
        return Ok(Chosen { best: only, scores: Vec::new(), called_for: first.latents() });
    }
    let mut contest = Contest { problem, called_for: first.latents(), best: None, scores: Vec::new() };
    // With delays, one linear driver can stand in for several, so their scores say less still.
    let margin = CLOSE_CALL * (first.delay() + 1) as f64 / problem.data.variables().max(10) as f64;
    contest.climb(starts, margin, rng, progress.part(0.0, 0.5))?;
    for _ in 0..if starts.len() > 1 { MAX_SECOND_THOUGHTS } else { 0 } {
        if !contest.ask_again(rng, progress.part(0.5, 0.6))? {
            break;
        }
    }
    let [in_all, for_each] = ENOUGH_VARIABLES;
    let is_loose = problem.data.variables() < in_all.min(for_each * contest.leader().shapes().latents);
    if is_loose {
        contest.start_saturated(rng, progress.part(0.6, 0.7))?;
    }

    let mut best = contest.leader().clone();
    if is_loose {
        best = turning::improve(best, rng, progress.part(0.7, 1.0))?;
    }
    contest.scores.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    contest.scores.dedup_by_key(|(latents, _)| *latents);
    Ok(Chosen { best, scores: contest.scores, called_for: contest.called_for })
}

impl<'a> Contest<'a> {
    fn leader(&self) -> &Candidate<'a> {
        &self.best.as_ref().expect("the best linear fit is entered first").1
    }

    /// Returns whether one of them took the lead.
    fn enter(&mut self, starts: Vec<&LinearFit>, rng: &mut Rng, progress: Progress) -> Result<bool> {
        let settle = |(start, mut rng): (&LinearFit, Rng)| {
            let mut candidate = Candidate::new(self.problem, start, &mut rng)?;
            candidate.settle(&mut rng, progress)?;
            Ok((candidate.score()?, candidate))
        };
        let (jobs, mut leads) = (Vec::from_iter(starts.into_iter().map(|start| (start, rng.split()))), false);
        for (score, candidate) in jobs.into_par_iter().map(settle).collect::<Result<Vec<_>>>()? {
            self.scores.push((candidate.shapes().latents, score));
            let merit = |score, candidate| merit(score, candidate, self.called_for);
            if self.best.as_ref().is_none_or(|best| merit(score, &candidate) > merit(best.0, &best.1)) {
                (self.best, leads) = (Some((score, candidate)), true);
            }
        }
        Ok(leads)
    }

    /// Goes from the best linear fit to a neighbouring number of drivers for as long as that scores higher, among those
    /// within `margin` of it.
    fn climb(&mut self, starts: &[LinearFit], margin: f64, rng: &mut Rng, progress: Progress) -> Result<()> {
        let first = &starts[linear::best(starts)];
        let mut centre = first.latents();
        loop {
            let is_new = |start: &&LinearFit| self.scores.iter().all(|&(latents, _)| latents != start.latents());
            let is_near = |start: &&LinearFit| start.latents().abs_diff(centre) <= 1;
            let is_close =
                |start: &&LinearFit| start.latents() == first.latents() || start.score > first.score - margin;
            if !self.enter(starts.iter().filter(is_near).filter(is_close).filter(is_new).collect(), rng, progress)? {
                return Ok(());
            }
            centre = self.leader().shapes().latents;
        }
    }

    /// The linear model needs further drivers to mimic bent edges, or to make up for turned ones. So it is asked again,
    /// about what the best equations leave. Returns whether that led to a better model.
    fn ask_again(&mut self, rng: &mut Rng, progress: Progress) -> Result<bool> {
        let (leader, shapes) = (self.leader(), self.leader().shapes());
        if shapes.latents == 0 {
            return Ok(false);
        }
        let residuals = leader.structure.residuals(leader.infer(None)?.scene(&leader.data));
        let again =
            self.problem.drivers_behind(&residuals, shapes.latents, shapes.delay, rng, progress.part(0.0, 0.0))?;
        let again = again.with_structure(leader.structure.clone());
        if leader.structure.bends().next().is_some() {
            self.called_for = again.latents();
        }
        Ok(again.latents() < shapes.latents && self.enter(vec![&again], rng, progress)?)
    }

    /// Drivers that start beside every possible edge have taken over none.
    fn start_saturated(&mut self, rng: &mut Rng, progress: Progress) -> Result<bool> {
        let (problem, leader) = (self.problem, self.leader());
        let (structure, shapes) = (&leader.structure, leader.shapes());
        let mut orders = vec![structure.order.clone(), structure.order.iter().copied().rev().collect()];
        orders.retain(|order| problem.rules().admits(order));
        let fit = |order| {
            problem.linear_fit(
                &structure.saturated(order, problem.rules()),
                shapes.latents,
                shapes.delay,
                rng,
                progress.part(0.0, 0.0),
            )
        };
        let fits = orders.into_iter().map(fit).collect::<Result<Vec<_>>>()?;
        self.enter(fits.iter().collect(), rng, progress)
    }
}
