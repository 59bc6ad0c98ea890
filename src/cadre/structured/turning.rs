//! Tries doubtful edges the other way round, with the drivers free to adapt.
//!
//! With few variables for each driver, the drivers bend to whatever graph they were trained under, and a search that is
//! given them then agrees with that graph. Only the whole model's score can tell that another is better.

use super::candidate::Candidate;
use super::descent::stage_length;
use crate::base::random::Rng;
use crate::base::{Progress, Result};
use rayon::prelude::*;
use std::collections::BTreeSet;

const MAX_SWEEPS: usize = 3;
const MAX_TRIES: usize = 5;
/// An edge is doubtful if reversing it loses less of a step's log likelihood than this, times drivers over variables.
const DOUBT: f64 = 0.2;
/// About the noise in a difference of two scores. A turn that loses thrice this is not tried again.
const TIE: f64 = 0.002;
/// Shares of the sparsity penalty. A light one first lets edges that the old drivers hid grow back.
const THRIFTS: [f64; 2] = [0.3, 0.8];

pub(super) fn improve<'a>(mut best: Candidate<'a>, rng: &mut Rng, progress: Progress) -> Result<Candidate<'a>> {
    let (doubt, mut lost) = (DOUBT * best.shapes().latents as f64 / best.data.variables() as f64, BTreeSet::new());
    for sweep in 0..MAX_SWEEPS {
        let doubtful =
            best.findings.directions.reversals.iter().filter(|(loss, link)| *loss < doubt && !lost.contains(link));
        let is_admitted = |&(cause, effect): &(usize, usize)| {
            best.problem.rules().admits(&best.structure.order_reversing(cause, effect))
        };
        let links = Vec::from_iter(doubtful.map(|&(_, link)| link).filter(is_admitted).take(MAX_TRIES));
        if links.is_empty() {
            break;
        }
        // The present order goes first. All get the same training and the same random numbers, so that scores compare.
        let turned = links.iter().map(|&(cause, effect)| best.structure.order_reversing(cause, effect));
        let (orders, shared) = (Vec::from_iter([best.structure.order.clone()].into_iter().chain(turned)), rng.split());
        let progress = progress.part(sweep as f64 / MAX_SWEEPS as f64, (sweep + 1) as f64 / MAX_SWEEPS as f64);
        let rivals = orders
            .par_iter()
            .enumerate()
            .map(|(number, order)| challenge(best.clone(), order, shared.clone(), progress.branch(number)));
        let mut rivals = rivals.collect::<Result<Vec<_>>>()?;
        let turns = links.iter().zip(&rivals[1..]);
        lost.extend(turns.filter(|(_, rival)| rival.0 < rivals[0].0 - 3.0 * TIE).map(|(&link, _)| link));

        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (top, mut winner) = rivals.remove(0);
        for (cause, effect) in
            rivals.iter().filter(|rival| rival.0 > top - TIE).flat_map(|rival| rival.1.structure.links())
        {
            winner.findings.directions.known.remove(&(effect, cause));
        }
        let is_settled = winner.structure.is_like(&best.structure);
        best = winner;
        if is_settled {
            break;
        }
    }
    Ok(best)
}

fn challenge<'a>(
    mut rival: Candidate<'a>,
    order: &[usize],
    mut rng: Rng,
    progress: Progress,
) -> Result<(f64, Candidate<'a>)> {
    let (rng, steps) = (&mut rng, stage_length(rival.problem));
    for thrift in THRIFTS {
        rival.search(Some(order), rng, progress)?;
        rival.descend(steps, thrift, rng, progress.part(0.0, 0.7))?;
    }
    rival.search(None, rng, progress)?;
    rival.finish(rng, progress.part(0.7, 1.0))?;
    Ok((rival.score()?, rival))
}
