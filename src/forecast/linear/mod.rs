//! The linear path: for each variable, a blend of ridge regressions that is itself one linear map.
//!
//! Each regression is drawn toward the one that suits all variables together. That one, and what is typical of the
//! penalties and the blend, come from a sample of the variables; the others are then fitted one at a time.

mod blend;
mod expert;
mod sums;

use super::features::{Habits, Layout, Windows};
use super::panel::{Panel, spread};
use super::plan::Plan;
use crate::base::{Error, Progress, Result};
use expert::{Expert, Reads};
use faer::{Col, Mat, Scale};
use rayon::prelude::*;
use sums::{Judge, Sums, Weighing};

const STRENGTHS: [f64; 10] = [1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 5.0, 100.0];
/// Choices are judged on at most this many steps of the horizon.
const JUDGED_STEPS: usize = 24;
/// The sample has at most this many variables, and this many numbers in its sums.
const SAMPLE: [usize; 2] = [128, 100_000_000];
/// A regression with a smaller share is not worth solving.
const LEAST_SHARE: f64 = 0.005;

/// Weights of steps by features, for each variable.
pub(super) type Maps = Vec<Mat<f32>>;

/// Forecasts as steps by origins.
pub(super) fn forecast(map: &Mat<f32>, windows: &Windows) -> Mat<f64> {
    let departures = map * &windows.features;
    Mat::from_fn(map.nrows(), windows.means.len(), |step, at| windows.means[at] + f64::from(departures[(step, at)]))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Blend,
    /// The usual baseline: one regression on a mean-centred window, for each variable alone. Its look-back is the
    /// longest, or the best of them.
    Ridge {
        chooses: bool,
    },
}

pub(super) struct Linear {
    /// Fitted to the training rows, and then, if the plan says so, to the validation rows too.
    pub trained: Maps,
    pub refitted: Option<Maps>,
    /// The overall share of each look-back, and then of persistence and of the mean.
    pub shares: Vec<f64>,
    /// The penalty that suits the variables best together, for each look-back.
    pub strengths: Vec<f64>,
}

/// The sums of one variable, or of several together.
struct Evidence {
    training: Sums,
    validation: Sums,
    both: Option<Sums>,
}

/// The validation errors of one variable, for each look-back and strength.
type Curves = Vec<[f64; STRENGTHS.len()]>;

struct Fitter<'a> {
    panel: &'a Panel,
    plan: &'a Plan,
    layout: &'a Layout,
    habits: &'a [Habits],
    style: Style,
    /// For each look-back in turn. Its last one chooses the strength.
    experts: Vec<Expert>,
    judged: Vec<usize>,
    /// For each expert, its weights for all variables together: on the training rows, and on both parts.
    shared: Vec<[Mat<f64>; 2]>,
}

pub(super) fn fit(panel: &Panel, plan: &Plan, habits: &[Habits], style: Style, progress: Progress) -> Result<Linear> {
    let (layout, variables) = (&plan.layout, panel.variables());
    let kinds: &[Reads] = if style == Style::Blend { &[Reads::Seasons, Reads::Level] } else { &[Reads::Nothing] };
    let experts =
        (0..layout.lookbacks.len()).flat_map(|rung| kinds.iter().map(move |&reads| Expert::new(layout, rung, reads)));
    let judged = spread(&Vec::from_iter(0..layout.horizon), JUDGED_STEPS);
    let mut fitter =
        Fitter { panel, plan, layout, habits, style, experts: experts.collect(), judged, shared: Vec::new() };

    let room = SAMPLE[1] / (3 * layout.width() * (layout.width() + layout.horizon));
    let mut sample = spread(&Vec::from_iter(0..variables), room.clamp(1, SAMPLE[0]));
    sample.dedup();
    let gather = |&variable: &usize| progress.report(0.0).map(|()| fitter.evidence(variable));
    let evidence = sample.par_iter().map(gather).collect::<Result<Vec<_>>>()?;
    fitter.shared = fitter.share(&evidence)?;
    progress.report(0.5 * sample.len() as f64 / variables as f64)?;

    let curves: Vec<Curves> = evidence.par_iter().map(|own| fitter.curves(own)).collect();
    let total = |rung: usize| std::array::from_fn(|at| curves.iter().map(|own| own[rung][at]).sum());
    let typical: Curves = (0..layout.lookbacks.len()).map(total).collect();
    let trials = evidence.par_iter().zip(&curves).map(|(own, curves)| fitter.trial(own, curves, &typical));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    let errors = trials.iter().map(|trial| trial.1.clone()).reduce(|sum, errors| sum + errors);
    let overall = fitter.overall(&errors.expect("there is a variable"));

    let finish = |variable: usize| {
        progress.report(0.5 + 0.5 * variable as f64 / variables as f64)?;
        if let Ok(at) = sample.binary_search(&variable) {
            return fitter.finish(variable, &evidence[at], &trials[at], &overall);
        }
        let own = fitter.evidence(variable);
        fitter.finish(variable, &own, &fitter.trial(&own, &fitter.curves(&own), &typical)?, &overall)
    };
    let (trained, refitted): (_, Vec<_>) =
        (0..variables).into_par_iter().map(finish).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let shares = Vec::from_iter(overall.iter().copied());
    let (of_experts, simple) = shares.split_at(fitter.experts.len());
    Ok(Linear {
        trained,
        refitted: refitted.into_iter().collect(),
        shares: of_experts.chunks(kinds.len()).map(|own| own.iter().sum()).chain(simple.iter().copied()).collect(),
        strengths: typical.iter().map(|errors| STRENGTHS[fitter.strength(*errors)]).collect(),
    })
}

fn least(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
}

impl Fitter<'_> {
    fn evidence(&self, variable: usize) -> Evidence {
        let sums = |origins: &[usize], weighing| {
            Sums::new(self.panel, self.layout, (variable, &self.habits[variable]), origins, weighing)
        };
        let fitting = if self.style == Style::Blend { Weighing::Scaled } else { Weighing::Even };
        let training = sums(&self.plan.training, fitting);
        let both = self.plan.later.as_ref().map(|later| sums(later, fitting).plus(&training));
        Evidence { training, validation: sums(&self.plan.validation, Weighing::Tame), both }
    }

    /// The experts that choose the strengths.
    fn leaders(&self) -> impl Iterator<Item = usize> {
        let kinds = self.experts.len() / self.layout.lookbacks.len();
        (kinds - 1..self.experts.len()).step_by(kinds)
    }

    fn at_judged(&self, weights: &Mat<f64>) -> Mat<f64> {
        Mat::from_fn(weights.nrows(), self.judged.len(), |row, at| weights[(row, self.judged[at])])
    }

    /// The validation error at each strength. One that is too weak to be solved has an infinite error.
    fn curve(&self, expert: &Expert, training: &Sums, judge: &Judge, prior: &Mat<f64>) -> [f64; STRENGTHS.len()] {
        let equations = expert.equations(training, &self.judged);
        let error = |weights| judge.errors(&[expert.widen(&weights, self.layout.width())])[(0, 0)];
        STRENGTHS.map(|strength| equations.solve(prior, strength).map_or(f64::INFINITY, error))
    }

    /// Few trials cannot tell nearly equal errors apart, and the stronger penalty is then the safer.
    fn strength(&self, errors: [f64; STRENGTHS.len()]) -> usize {
        let margin = if self.style == Style::Blend { (self.plan.trials.powi(2) + 4.0).recip() } else { 0.0 };
        let best = least(errors.into_iter());
        errors.iter().rposition(|&error| error <= errors[best] * (1.0 + margin)).unwrap_or(best)
    }

    fn share(&self, evidence: &[Evidence]) -> Result<Vec<[Mat<f64>; 2]>> {
        let steps = Vec::from_iter(0..self.layout.horizon);
        if self.style != Style::Blend {
            return Ok(self.experts.iter().map(|expert| [(); 2].map(|()| expert.zeros(steps.len()))).collect());
        }
        let total =
            |part: fn(&Evidence) -> &Sums| evidence[1..].iter().map(part).fold(part(&evidence[0]).clone(), Sums::plus);
        let parts = [total(|own| &own.training), total(|own| own.both.as_ref().unwrap_or(&own.training))];
        let judge = total(|own| &own.validation).judge(&self.judged);
        let shared = |expert: &Expert| {
            let best = self.strength(self.curve(expert, &parts[0], &judge, &expert.zeros(self.judged.len())));
            let [trained, both] = parts
                .each_ref()
                .map(|sums| solve_from(&expert.equations(sums, &steps), &expert.zeros(steps.len()), best));
            Ok([trained?, both?])
        };
        self.experts.par_iter().map(shared).collect()
    }

    fn curves(&self, evidence: &Evidence) -> Curves {
        let judge = evidence.validation.judge(&self.judged);
        let curve =
            |at: usize| self.curve(&self.experts[at], &evidence.training, &judge, &self.at_judged(&self.shared[at][0]));
        self.leaders().map(curve).collect()
    }

    /// Persistence and the long-term mean, which a blend may fall back on.
    fn simple(&self, steps: usize) -> Vec<Mat<f64>> {
        let both = [(0, 1.0), (self.layout.level(self.layout.lookbacks.len() - 1), -1.0)];
        let weights = |(feature, weight)| {
            Mat::from_fn(self.layout.width(), steps, |row, _| if row == feature { weight } else { 0.0 })
        };
        both.into_iter().filter(|_| self.style == Style::Blend).map(weights).collect()
    }

    /// A variable's strength for each look-back, and the products of its forecasts' validation errors.
    fn trial(&self, evidence: &Evidence, curves: &Curves, typical: &Curves) -> Result<(Vec<usize>, Mat<f64>)> {
        // Its own errors count twice as much as those of all.
        let best = |(own, all): (&[f64; STRENGTHS.len()], &[f64; STRENGTHS.len()])| {
            self.strength(std::array::from_fn(|at| (own[at] * own[at] * all[at]).cbrt()))
        };
        let strengths = Vec::from_iter(curves.iter().zip(typical).map(best));
        let weights = self.experts.iter().zip(&self.shared).map(|(expert, [prior, _])| {
            let equations = expert.equations(&evidence.training, &self.judged);
            Ok(expert
                .widen(&solve_from(&equations, &self.at_judged(prior), strengths[expert.rung])?, self.layout.width()))
        });
        let weights = [weights.collect::<Result<Vec<_>>>()?, self.simple(self.judged.len())].concat();
        Ok((strengths, evidence.validation.judge(&self.judged).errors(&weights)))
    }

    fn overall(&self, errors: &Mat<f64>) -> Col<f64> {
        let chosen = match self.style {
            Style::Blend => return blend::overall(errors, self.plan.trials),
            Style::Ridge { chooses: true } => least(errors.diagonal().column_vector().iter().copied()),
            Style::Ridge { chooses: false } => errors.nrows() - 1,
        };
        Col::from_fn(errors.nrows(), |at| f64::from(at == chosen))
    }

    /// What returns to the long-term mean keeps its share only as far as the variable's level is steady. The rest goes
    /// to the regression on the same look-back that does not.
    fn own_shares(&self, variable: usize, overall: &Col<f64>, errors: &Mat<f64>) -> Col<f64> {
        let (mut shares, steadiness) =
            (blend::own(overall, errors, self.plan.trials), &self.habits[variable].steadiness);
        let (longest, mean) = (steadiness.len() - 1, shares.nrows() - 1);
        for (from, rung) in self.leaders().zip(0..).chain([(mean, longest)]) {
            let moved = shares[from] * (1.0 - steadiness[if from == mean { 0 } else { rung }]);
            shares[from] -= moved;
            shares[2 * rung] += moved;
        }
        shares
    }

    fn finish(
        &self,
        variable: usize,
        evidence: &Evidence,
        (strengths, errors): &(Vec<usize>, Mat<f64>),
        overall: &Col<f64>,
    ) -> Result<(Mat<f32>, Option<Mat<f32>>)> {
        let (width, steps) = (self.layout.width(), Vec::from_iter(0..self.layout.horizon));
        let mut shares =
            if self.style == Style::Blend { self.own_shares(variable, overall, errors) } else { overall.clone() };
        shares.iter_mut().filter(|share| **share < LEAST_SHARE).for_each(|share| *share = 0.0);
        let (total, simple) = (shares.sum(), self.simple(steps.len()));
        let map = |sums: &Sums, part: usize| {
            let mut map = Mat::<f64>::zeros(width, steps.len());
            for (at, share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
                let weights = match self.experts.get(at) {
                    Some(expert) => {
                        let own = solve_from(
                            &expert.equations(sums, &steps),
                            &self.shared[at][part],
                            strengths[expert.rung],
                        )?;
                        &expert.widen(&own, width)
                    }
                    None => &simple[at - self.experts.len()],
                };
                map += weights * Scale(share / total);
            }
            Ok::<_, Error>(Mat::from_fn(steps.len(), width, |step, feature| map[(feature, step)] as f32))
        };
        Ok((map(&evidence.training, 0)?, evidence.both.as_ref().map(|both| map(both, 1)).transpose()?))
    }
}

/// At the first strength, from this one on, that rounding lets through.
fn solve_from(equations: &expert::Equations, prior: &Mat<f64>, first: usize) -> Result<Mat<f64>> {
    let solved = STRENGTHS[first..].iter().find_map(|&strength| equations.solve(prior, strength).ok());
    solved.ok_or_else(|| Error::Numerical("a regression of the linear path could not be solved".into()))
}
