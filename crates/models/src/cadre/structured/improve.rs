//! The outer loop of a fit: propose other models, refit each, and accept the one with the best score.
//!
//! A search takes the drivers as given, and the drivers adapt to whatever graph they were trained under. So only the
//! score of a whole refitted model can show that another number of drivers, or another causal order, is better.

use super::candidate::Candidate;
use super::descent::stage_length;
use crate::cadre::constants::{
    CLOSE_CALL, DOUBT, ENOUGH_VARIABLES, MAX_REVERSALS, MAX_ROUNDS, MIN_STEPS_TO_COMPARE, PENALTY_SHARES, TIE,
};
use crate::cadre::linear::{self, LinearFit};
use crate::cadre::problem::Problem;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// Where a refit starts.
enum Proposal {
    Linear(Box<LinearFit>),
    /// The present model, under this causal order.
    Order(Vec<usize>),
}

/// A change that is proposed only once. The numbers of the first three are the drivers that the model had.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    FewerDrivers(usize),
    AnotherDriver(usize),
    EveryEdge(usize),
    Reversal((usize, usize)),
}

/// The best model, and the best score of each number of drivers if any were compared.
pub(super) fn best<'a>(
    problem: &'a Problem,
    starts: &[LinearFit],
    rng: &mut Rng,
    progress: Progress,
) -> Result<(Candidate<'a>, BTreeMap<usize, f64>)> {
    let mut best =
        Candidate::settled(problem, &starts[linear::best(starts)], &mut rng.split(), progress.part(0.0, 0.4))?;
    let (mut scores, mut tried, mut score) = (BTreeMap::new(), BTreeSet::new(), None);
    let can_compare = best.steps.len() >= MIN_STEPS_TO_COMPARE && !problem.rank.is_degenerate_field();
    for round in 0..if can_compare { MAX_ROUNDS } else { 0 } {
        let progress = progress.part(1.0 - 0.6 / f64::from(1 << round), 1.0 - 0.3 / f64::from(1 << round));
        let proposals = propose(&best, starts, &mut tried, rng, progress.part(0.0, 0.0))?;
        let Some(first) = proposals.first() else { break };
        // All get the same random numbers, so that their noise cancels from a comparison.
        let (shared, are_orders) = (rng.split(), matches!(first, Proposal::Order(_)));
        let refit = |(number, proposal)| refit(&best, proposal, &mut shared.clone(), progress.branch(number));
        let mut rivals = proposals.par_iter().enumerate().map(refit).collect::<Result<Vec<_>>>()?;
        // Among other orders, the present model competes as it is after the same further training.
        if !are_orders {
            rivals.insert(0, (score.map_or_else(|| best.score(), Ok)?, best.clone()));
        }
        for (score, rival) in &rivals {
            scores.entry(rival.shapes().latents).and_modify(|own| *own = score.max(*own)).or_insert(*score);
        }
        let (top, winner) = accept(rivals);
        let is_settled = are_orders && winner.structure.is_like(&best.structure);
        (score, best) = (Some(top), winner);
        if is_settled {
            break;
        }
    }
    Ok((best, scores))
}

/// The proposals of the first kind that has any left. The number of drivers is settled before the order.
fn propose(
    best: &Candidate,
    starts: &[LinearFit],
    tried: &mut BTreeSet<Change>,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Vec<Proposal>> {
    let (problem, structure, shapes) = (best.problem, &best.structure, best.shapes());
    let (k, variables, linear) = (shapes.latents, structure.variables(), |fit| Proposal::Linear(Box::new(fit)));
    // The linear model needs further drivers to mimic nonlinear edges, so it is fitted to the residuals of the
    // equations.
    if k > *problem.latents.start() && tried.insert(Change::FewerDrivers(k)) {
        let residuals = structure.residuals(best.infer(None)?.scene(&best.data));
        let again = problem.drivers_behind(&residuals, k, shapes.delay, rng, progress)?;
        if again.latents() < k {
            tried.insert(Change::AnotherDriver(again.latents()));
            return Ok(vec![linear(again.with_structure(structure.clone()))]);
        }
    }
    let with = |latents: usize| starts.iter().find(|start| start.latents() == latents);
    // With delays, one linear driver can replace several, so the linear scores are less informative and the margin is
    // wider.
    let margin = CLOSE_CALL * (shapes.delay + 1) as f64 / variables.max(10) as f64;
    if let (Some(present), Some(more)) = (with(k), with(k + 1))
        && k > 0
        && more.score > present.score - margin
        && tried.insert(Change::AnotherDriver(k))
    {
        tried.insert(Change::FewerDrivers(k + 1));
        return Ok(vec![linear(more.clone())]);
    }
    if variables >= ENOUGH_VARIABLES[0].min(ENOUGH_VARIABLES[1] * k) {
        return Ok(Vec::new());
    }
    // Drivers that are first fitted together with every possible edge cannot have absorbed an edge.
    if tried.insert(Change::EveryEdge(k)) {
        let orders = [structure.order.clone(), structure.order.iter().copied().rev().collect()];
        let fit =
            |order| problem.linear_fit(&structure.saturated(order, problem.rules()), k, shapes.delay, rng, progress);
        return orders
            .into_iter()
            .filter(|order| problem.rules().admits(order))
            .map(fit)
            .map(|fit| fit.map(linear))
            .collect();
    }
    let reversals = best.findings.directions.reversals.iter();
    let doubtful = reversals.filter(|(loss, _)| *loss < DOUBT * k as f64 / variables as f64).map(|&(_, link)| link);
    let untried = doubtful.filter(|&link| tried.insert(Change::Reversal(link)));
    let orders = untried.map(|(cause, effect)| structure.order_reversing(cause, effect));
    let mut orders = Vec::from_iter(orders.filter(|order| problem.rules().admits(order)).take(MAX_REVERSALS));
    if !orders.is_empty() {
        orders.insert(0, structure.order.clone());
    }
    Ok(orders.into_iter().map(Proposal::Order).collect())
}

fn refit<'a>(
    best: &Candidate<'a>,
    proposal: &Proposal,
    rng: &mut Rng,
    progress: Progress,
) -> Result<(f64, Candidate<'a>)> {
    let mut rival = match proposal {
        Proposal::Linear(start) => Candidate::settled(best.problem, start, rng, progress)?,
        Proposal::Order(order) => {
            let mut rival = best.clone();
            for share in PENALTY_SHARES {
                rival.search(Some(order), rng, progress)?;
                rival.descend(stage_length(rival.problem), share, rng, progress.part(0.0, 0.7))?;
            }
            rival.search(None, rng, progress)?;
            rival.finish(rng, progress.part(0.7, 1.0))?;
            rival
        }
    };
    Ok((rival.score()?, rival))
}

/// The one with the highest score. An edge has no known direction if a rival that ties with it has the reverse.
fn accept(mut rivals: Vec<(f64, Candidate)>) -> (f64, Candidate) {
    rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (top, mut winner) = rivals.remove(0);
    for (cause, effect) in rivals.iter().filter(|rival| rival.0 > top - TIE).flat_map(|rival| rival.1.structure.links())
    {
        winner.findings.directions.known.remove(&(effect, cause));
    }
    (top, winner)
}
