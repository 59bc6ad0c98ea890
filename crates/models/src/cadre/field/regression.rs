//! One variable's equation, with the lagged parents that stepwise selection finds for it.

use super::constants::{FALSE_EDGES, LEAST_EFFECT, MAX_CANDIDATES, NOISE_FLOOR};
use super::sample::{Sample, Time};
use crate::cadre::constants::MAX_PARENTS;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{moments, regress, solve, with_ridge};
use hindcause_engine::linalg::sequential::{Times, dot};

/// What an equation may have. Parents are numbered as the columns of a structure, and none is listed twice.
#[derive(Default)]
pub(super) struct Offer {
    /// Those whose weights are already known.
    pub fixed: Vec<(usize, f64)>,
    /// Those that it has in any case.
    pub kept: Vec<usize>,
    pub candidates: Vec<usize>,
}

pub(super) struct Term {
    pub column: usize,
    pub weight: f64,
    pub probability: f64,
}

/// Second moments among the drivers, some columns and, last, the effect.
struct Gram {
    moments: Mat<f64>,
    rows: f64,
}

impl Gram {
    fn new(sample: &Sample, time: Time, columns: &[usize], effect: usize) -> Gram {
        let (design, rows) = sample.design(time, &Vec::from_iter(columns.iter().copied().map(Some)), effect);
        let scale = faer::Scale(design.nrows() as f64 / rows as f64);
        Gram { moments: with_ridge(moments(design.as_ref(), design.as_ref()) * scale, NOISE_FLOOR), rows: rows as f64 }
    }

    fn block(&self, rows: &[usize], columns: &[usize]) -> Mat<f64> {
        Mat::from_fn(rows.len(), columns.len(), |i, j| self.moments[(rows[i], columns[j])])
    }

    /// What each of `others` would add to the log likelihood, beside the regressors that are chosen.
    fn gains(&self, chosen: &[usize], others: &[usize]) -> Result<Vec<f64>> {
        let all = [others, &[self.moments.nrows() - 1]].concat();
        let shared = self.block(chosen, &all);
        let slopes = solve(self.block(chosen, chosen).as_ref(), shared.as_ref())?;
        let left = |a: usize, b: usize| self.moments[(all[a], all[b])] - dot(shared.col(a), slopes.col(b));
        let effect = others.len();
        let gain =
            |at: usize| -0.5 * self.rows * (-left(at, effect).powi(2) / (left(at, at) * left(effect, effect))).ln_1p();
        Ok((0..effect).map(gain).collect())
    }

    /// For each regressor, the root of twice what it adds to the log likelihood, with the sign of its weight.
    fn statistics(&self, chosen: &[usize]) -> Result<Vec<f64>> {
        let (all, effect) = ([chosen, &[self.moments.nrows() - 1]].concat(), chosen.len());
        let precision = solve(self.block(&all, &all).as_ref(), Mat::identity(all.len(), all.len()).as_ref())?;
        let statistic = |at: usize| {
            let correlation = -precision[(at, effect)] / (precision[(at, at)] * precision[(effect, effect)]).sqrt();
            (-self.rows * (-correlation * correlation).ln_1p()).sqrt().copysign(correlation)
        };
        Ok((0..effect).map(statistic).collect())
    }
}

/// The candidates that are most like what the other parents leave of the effect.
fn shortlisted(sample: &Sample, effect: usize, given: &[usize], candidates: &[usize]) -> Result<Vec<usize>> {
    if candidates.len() <= MAX_CANDIDATES {
        return Ok(candidates.to_vec());
    }
    let (design, _) = sample.design(Time::Forward, &Vec::from_iter(given.iter().copied().map(Some)), effect);
    let (parents, values) = design.split_at_col(design.ncols() - 1);
    let left = values - parents.times(regress(parents, values, NOISE_FLOOR)?);
    let likeness = |&column: &usize| {
        let products = sample.data.lagged(column, sample.steps).zip(left.col_as_slice(0)).map(|(a, b)| a * b);
        (products.sum::<f64>().abs(), column)
    };
    let mut ranked = Vec::from_iter(candidates.iter().map(likeness));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(ranked[..MAX_CANDIDATES].iter().map(|own| own.1).collect())
}

/// The terms that are kept or chosen. The fixed weights are left free during the choice, so that no other parent can
/// earn its place by making up for their pooling.
pub(super) fn fit(sample: &Sample, effect: usize, offer: &Offer) -> Result<Vec<Term>> {
    let given = Vec::from_iter(offer.fixed.iter().map(|term| term.0).chain(offer.kept.iter().copied()));
    let columns = [&given[..], &shortlisted(sample, effect, &given, &offer.candidates)?].concat();
    let (gram, latents) = (Gram::new(sample, Time::Forward, &columns, effect), sample.drivers.ncols());
    let (first_kept, first_candidate) = (latents + offer.fixed.len(), latents + given.len());
    let is_own_past = |at: usize| columns[at - latents] % sample.data.variables() == effect;
    let for_one_weight = 0.5 * gram.rows.ln();
    let for_being_picked = for_one_weight.max((sample.data.variables() as f64 / FALSE_EDGES).ln());
    let for_an_edge = (for_being_picked + (offer.candidates.len() as f64).ln()).max(0.5 * gram.rows * LEAST_EFFECT);
    let penalty = |at: usize| if at < first_candidate || is_own_past(at) { for_one_weight } else { for_an_edge };

    let mut chosen = Vec::from_iter(0..first_candidate);
    let mut others = Vec::from_iter(first_candidate..latents + columns.len());
    while !others.is_empty() && chosen.len() - latents < MAX_PARENTS {
        let profits = gram.gains(&chosen, &others)?.into_iter().zip(&others).map(|(gain, &at)| gain - penalty(at));
        let best = profits.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 > 0.0);
        let Some((best, _)) = best else { break };
        chosen.push(others.remove(best));
    }

    // Another variable counts only as far as it predicts the effect better than it would with time reversed.
    let is_checked = |at: usize| at >= first_candidate && !is_own_past(at);
    let reversed = chosen.iter().any(|&at| is_checked(at)).then(|| Gram::new(sample, Time::Backward, &columns, effect));
    let profits = loop {
        let forward = gram.statistics(&chosen)?;
        let backward = reversed.as_ref().map(|gram| gram.statistics(&chosen)).transpose()?;
        let profit = |place: usize| {
            let (at, own) = (chosen[place], forward[place]);
            let reversible = backward.as_ref().filter(|_| is_checked(at)).map_or(0.0, |all| all[place] * own.signum());
            0.5 * (own.abs() - reversible.clamp(0.0, own.abs())).powi(2) - penalty(at)
        };
        let profits = Vec::from_iter((0..chosen.len()).map(profit));
        let worst = (first_candidate..chosen.len()).min_by(|&a, &b| profits[a].total_cmp(&profits[b]));
        let Some(worst) = worst.filter(|&worst| profits[worst] <= 0.0) else { break profits };
        chosen.remove(worst);
    };

    let free = [&chosen[..latents], &chosen[first_kept..]].concat();
    let fixed = Mat::from_fn(offer.fixed.len(), 1, |at, _| offer.fixed[at].1);
    let unexplained =
        gram.block(&free, &[latents + columns.len()]) - gram.block(&free, &chosen[latents..first_kept]).times(fixed);
    let weights = solve(gram.block(&free, &free).as_ref(), unexplained.as_ref())?;
    let term = |place: usize| Term {
        column: columns[chosen[place] - latents],
        weight: weights[(place - offer.fixed.len(), 0)],
        // The log odds are halved, as for any other series.
        probability: 1.0 / (1.0 + (-0.5 * profits[place]).exp()),
    };
    Ok((first_kept..chosen.len()).map(term).collect())
}
