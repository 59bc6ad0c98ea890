//! The steps of a fit of the linear path. Every choice goes by the errors in all the plan's folds.

use super::expert::{Expert, Reads, STRENGTHS};
use super::judge::Judge;
use super::sums::Sums;
use crate::forecast::blend;
use crate::forecast::features::Habits;
use crate::forecast::panel::{Panel, spread};
use crate::forecast::plan::Plan;
use faer::{Col, Mat, Scale};
use hindcause_engine::base::{Error, Result};
use rayon::prelude::*;

/// Choices are judged on at most this many steps of the horizon.
const JUDGED_STEPS: usize = 24;
/// A regression with a smaller share is not worth solving.
const LEAST_SHARE: f64 = 0.005;
/// If a variable's level is not stationary, the mean-reverting forecasts lose this much of their share in its blend.
const DISTRUST: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Blend,
    /// One regression on a mean-centred window, for each variable alone, with the window's deviation and a constant
    /// if those help.
    Ridge {
        chooses: bool,
    },
}

/// What is known of one variable.
pub(super) struct Evidence {
    /// Of all that each fold fits, and then of any refit.
    sums: Vec<Sums>,
    /// For each fold.
    judges: Vec<Judge>,
}

/// The errors at each strength, and those for each look-back.
type Curve = [f64; STRENGTHS.len()];
pub(super) type Curves = Vec<Curve>;
/// A variable's strength for each look-back, and the products of its forecasts' errors.
pub(super) type Trial = (Vec<usize>, Mat<f64>);

pub(super) struct Fitter<'a> {
    pub panel: &'a Panel,
    pub plan: &'a Plan,
    habits: &'a [Habits],
    style: Style,
    /// So many for each look-back in turn. The last of them chooses the strength.
    experts: Vec<Expert>,
    pub kinds: usize,
    judged: Vec<usize>,
    /// For each expert and each of the sums, its weights for all variables together. Empty for the baseline.
    shared: Vec<Vec<Mat<f64>>>,
}

fn least(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
}

impl<'a> Fitter<'a> {
    pub fn new(panel: &'a Panel, plan: &'a Plan, habits: &'a [Habits], style: Style) -> Self {
        let kinds: &[Reads] = match style {
            Style::Blend => &[Reads::Seasons, Reads::Level],
            Style::Ridge { .. } => &[Reads::Nothing, Reads::Deviation, Reads::DeviationAndConstant],
        };
        let rungs = 0..plan.layout.lookbacks.len();
        let experts =
            rungs.flat_map(|rung| kinds.iter().map(move |&reads| Expert::new(&plan.layout, rung, reads))).collect();
        let judged = spread(&Vec::from_iter(0..plan.layout.horizon), JUDGED_STEPS);
        Fitter { panel, plan, habits, style, experts, kinds: kinds.len(), judged, shared: Vec::new() }
    }

    /// For each look-back, the expert that chooses its strength.
    fn leaders(&self) -> Vec<usize> {
        (self.kinds - 1..self.experts.len()).step_by(self.kinds).collect()
    }

    pub fn evidence(&self, variable: usize) -> Evidence {
        let (Plan { layout, folds, later, .. }, own) = (self.plan, (variable, &self.habits[variable]));
        let mut sums: Vec<Sums> = Vec::new();
        for origins in folds.iter().map(|fold| &fold.added).chain(later) {
            let added = Sums::new(self.panel, self.plan, own, origins, self.style == Style::Blend);
            sums.push(sums.last().into_iter().fold(added, Sums::plus));
        }
        let judges = folds.iter().map(|fold| Judge::new(self.panel, layout, own, &fold.judged, &self.judged));
        Evidence { sums, judges: judges.collect() }
    }

    /// What an expert's weights for these steps are drawn toward.
    fn prior(&self, expert: usize, part: usize, steps: &[usize]) -> Mat<f64> {
        match self.shared.get(expert) {
            Some(all) => Mat::from_fn(all[part].nrows(), steps.len(), |row, at| all[part][(row, steps[at])]),
            None => self.experts[expert].zeros(steps.len()),
        }
    }

    /// For each of some variables, the errors of an expert that is fitted to `sums`. A strength that is too weak to be
    /// solved has an infinite error.
    fn judge(&self, expert: usize, sums: &[Sums], variables: &[Evidence]) -> Vec<Curve> {
        let mut curves = vec![Curve::default(); variables.len()];
        for (fold, sums) in sums[..self.plan.folds.len()].iter().enumerate() {
            let (equations, prior) =
                (self.experts[expert].equations(sums, &self.judged), self.prior(expert, fold, &self.judged));
            for (at, &strength) in STRENGTHS.iter().enumerate() {
                let weights = equations.solve(&prior, strength).map(|own| [self.experts[expert].widen(&own)]);
                for (curve, own) in curves.iter_mut().zip(variables) {
                    curve[at] +=
                        weights.as_ref().map_or(f64::INFINITY, |weights| own.judges[fold].errors(weights)[(0, 0)]);
                }
            }
        }
        curves
    }

    /// The curve of several variables together.
    pub fn typical(&self, curves: &[Curve]) -> Curve {
        let says = blend::says(curves.iter().map(|curve| curve[least(curve.iter().copied())]));
        std::array::from_fn(|at| curves.iter().zip(&says).map(|(curve, say)| curve[at] * say).sum())
    }

    /// Few trials cannot tell nearly equal errors apart, and the stronger penalty is then the safer.
    pub fn strength(&self, errors: Curve) -> usize {
        let margin = if self.style == Style::Blend { (self.plan.judged_trials().powi(2) + 4.0).recip() } else { 0.0 };
        let best = least(errors.into_iter());
        errors.iter().rposition(|&error| error <= errors[best] * (1.0 + margin)).unwrap_or(best)
    }

    /// Finds the weights that suit these variables together.
    pub fn share(&mut self, evidence: &[Evidence]) -> Result<()> {
        if self.style != Style::Blend {
            return Ok(());
        }
        let steps = Vec::from_iter(0..self.plan.layout.horizon);
        let total = |part: usize| {
            evidence[1..].iter().map(|own| &own.sums[part]).fold(evidence[0].sums[part].clone(), Sums::plus)
        };
        let totals = Vec::from_iter((0..evidence[0].sums.len()).map(total));
        let best = |expert: usize| self.strength(self.typical(&self.judge(expert, &totals, evidence)));
        let strengths: Vec<usize> = self.leaders().into_par_iter().map(best).collect();
        let shared = |expert: &Expert| {
            let solve =
                |sums| expert.equations(sums, &steps).solve_from(&expert.zeros(steps.len()), strengths[expert.rung]);
            totals.iter().map(solve).collect()
        };
        self.shared = self.experts.par_iter().map(shared).collect::<Result<_>>()?;
        Ok(())
    }

    pub fn curves(&self, own: &Evidence) -> Curves {
        self.leaders().into_iter().map(|expert| self.judge(expert, &own.sums, std::slice::from_ref(own))[0]).collect()
    }

    /// How many forecasts a blend is made of: the experts, and then persistence and the long-term mean.
    fn members(&self) -> usize {
        self.experts.len() + if self.style == Style::Blend { 2 } else { 0 }
    }

    /// Those of one member, as features by steps, fitted to one of the sums.
    fn weights(
        &self,
        member: usize,
        (own, part): (&Evidence, usize),
        strengths: &[usize],
        steps: &[usize],
    ) -> Result<Mat<f32>> {
        let layout = &self.plan.layout;
        let Some(expert) = self.experts.get(member) else {
            let simple = [(0, 1.0), (layout.level(layout.lookbacks.len() - 1), -1.0)];
            let (feature, weight) = simple[member - self.experts.len()];
            return Ok(Mat::from_fn(layout.width(), steps.len(), |row, _| if row == feature { weight } else { 0.0 }));
        };
        let equations = expert.equations(&own.sums[part], steps);
        Ok(expert.widen(&equations.solve_from(&self.prior(member, part, steps), strengths[expert.rung])?))
    }

    pub fn trial(&self, own: &Evidence, curves: &Curves, typical: &Curves) -> Result<Trial> {
        // The variable's own errors get twice the weight of the errors pooled over all variables.
        let best = |(own, all): (&Curve, &Curve)| {
            self.strength(std::array::from_fn(|at| (own[at] * own[at] * all[at]).cbrt()))
        };
        let (strengths, mut errors) =
            (Vec::from_iter(curves.iter().zip(typical).map(best)), Mat::zeros(self.members(), self.members()));
        for (fold, judge) in own.judges.iter().enumerate() {
            let weights = (0..self.members()).map(|member| self.weights(member, (own, fold), &strengths, &self.judged));
            errors += judge.errors(&weights.collect::<Result<Vec<_>>>()?);
        }
        Ok((strengths, errors))
    }

    /// The folds overlap in what they fit, so their trials count half.
    fn trials(&self) -> f64 {
        0.5 * self.plan.judged_trials()
    }

    /// The shares for all variables.
    pub fn overall(&self, trials: &[Trial]) -> Col<f64> {
        let says = blend::says(trials.iter().map(|trial| trial.1.diagonal().column_vector().min().unwrap_or(1.0)));
        let errors = trials.iter().zip(says).map(|(trial, say)| &trial.1 * Scale(say));
        let errors = errors.fold(Mat::zeros(self.members(), self.members()), |sum, errors| sum + errors);
        let first = match self.style {
            Style::Blend => return blend::overall(&errors, self.trials()),
            Style::Ridge { chooses } => {
                if chooses {
                    0
                } else {
                    self.members() - self.kinds
                }
            }
        };
        let chosen = first + least((first..self.members()).map(|at| errors[(at, at)]));
        Col::from_fn(self.members(), |at| f64::from(at == chosen))
    }

    /// If the variable's level is not stationary, each mean-reverting regression gives some of its share to the
    /// regression on the same look-back that does not revert.
    fn own_shares(&self, variable: usize, overall: &Col<f64>, errors: &Mat<f64>) -> Col<f64> {
        let (mut shares, steadiness) = (blend::own(overall, errors, self.trials()), &self.habits[variable].steadiness);
        let (longest, mean) = (steadiness.len() - 1, shares.nrows() - 1);
        for (from, rung) in self.leaders().into_iter().zip(0..).chain([(mean, longest)]) {
            let moved = shares[from] * DISTRUST * (1.0 - steadiness[if from == mean { 0 } else { rung }]);
            shares[from] -= moved;
            shares[self.kinds * rung] += moved;
        }
        shares
    }

    /// A variable's map from the training rows, and that of any refit.
    pub fn finish(
        &self,
        variable: usize,
        own: &Evidence,
        (strengths, errors): &Trial,
        overall: &Col<f64>,
    ) -> Result<(Mat<f32>, Option<Mat<f32>>)> {
        let (steps, folds) = (Vec::from_iter(0..self.plan.layout.horizon), self.plan.folds.len());
        let mut shares =
            if self.style == Style::Blend { self.own_shares(variable, overall, errors) } else { overall.clone() };
        shares.iter_mut().filter(|share| **share < LEAST_SHARE).for_each(|share| *share = 0.0);
        let map = |part: usize| {
            let mut map = Mat::<f32>::zeros(steps.len(), self.plan.layout.width());
            for (member, share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
                map += self.weights(member, (own, part), strengths, &steps)?.transpose()
                    * Scale((share / shares.sum()) as f32);
            }
            Ok::<_, Error>(map)
        };
        Ok((map(folds - 1)?, (own.sums.len() > folds).then(|| map(folds)).transpose()?))
    }
}
