//! Each equation as a regression on the record: the terms that it has, and the edges that it could have had.

use crate::cadre::constants::{FIRST_LAGS, MAX_FITTED_STEPS};
use crate::cadre::faults::Faults;
use crate::cadre::limits;
use crate::cadre::model::Model;
use crate::cadre::structure::InnovationTerm;
use crate::cadre::system::System;
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Result};
use hindcause_engine::linalg::dense::regress;
use hindcause_series::{Edge, Series};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A variable that may depend on more variables than this is only offered those that it is linked with already.
const MOST_OFFERED: usize = 40;

/// A regressor of an equation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Value,
    Innovation,
    /// One hidden unit of a basis term.
    Unit,
}

/// What the model says of an edge that it lists.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    /// Numbered as the system's variables.
    pub edge: Edge,
    pub probability: f64,
}

/// The graph of a system, and what might be missing from it.
pub(super) struct Doubts {
    /// By the column of the design and the equation.
    pub listed: HashMap<(usize, usize), Listed>,
    /// For each variable, the columns of the design that its equation lacks and could have.
    pub absent: Vec<Vec<usize>>,
}

impl Doubts {
    pub fn of(system: &System) -> Result<Doubts> {
        let (model, variables, observed) = (system.model, system.variables(), system.observed);
        let probability = |at: usize| model.probabilities().map_or(1.0, |all| all[at]);
        let among_columns = model.graph().edges.iter().enumerate().filter_map(|(at, edge)| {
            let (parent, effect) = model.link(edge)?;
            Some(Listed { edge: Edge { cause: parent % observed, effect, ..*edge }, probability: probability(at) })
        });
        let among_drivers = model.latent_graph().edges.iter().map(|edge| Listed {
            edge: Edge { cause: observed + edge.cause, effect: observed + edge.effect, ..*edge },
            probability: 1.0,
        });
        // A real effect that happens to cancel an indirect one cannot be told from a term that only cleans another.
        let cancelled = system.cancelled().map(|(column, effect)| {
            let (cause, lag) = (column % variables, column / variables);
            let standardised_weight = system.structure.equations[effect].weight(column);
            let weight = standardised_weight * system.sd(effect) / system.sd(cause);
            Listed { edge: Edge { cause, effect, lag, weight, standardised_weight, oriented: true }, probability: 0.5 }
        });
        let all = Vec::from_iter(among_columns.chain(among_drivers).chain(cancelled));
        let mut linked = Vec::from_iter((0..variables).map(|variable| BTreeSet::from([variable])));
        for Listed { edge, .. } in &all {
            linked[edge.cause].insert(edge.effect);
            linked[edge.effect].insert(edge.cause);
        }

        let (constraints, _) = limits::constraints(&model.scope.knowledge, system.series, &model.columns)?;
        let lags = model.scope.lags.unwrap_or_else(|| system.structure.longest_lag()).min(FIRST_LAGS);
        let mut places = vec![0; variables];
        system.structure.order.iter().enumerate().for_each(|(place, &variable)| places[variable] = place);
        let absent = |effect: usize| {
            let (causes, lags) = match effect < observed {
                true if constraints.neighbours(effect).nth(MOST_OFFERED).is_some() => {
                    (Vec::from_iter(linked[effect].iter().copied().take(MOST_OFFERED)), lags)
                }
                true => (constraints.neighbours(effect).collect(), lags),
                false => ((observed..variables).collect(), 1),
            };
            let is_allowed = |&(lag, cause): &(usize, usize)| {
                (lag > 0 || places[cause] < places[effect])
                    && (effect >= observed || constraints.allows(cause, effect, lag))
                    && !system.structure.equations[effect].parents.contains(&(lag * variables + cause))
            };
            let offered = (0..=lags).flat_map(|lag| causes.iter().map(move |&cause| (lag, cause)));
            offered.filter(is_allowed).map(|(lag, cause)| lag * variables + cause).collect()
        };
        let keyed = |own: Listed| ((own.edge.lag * variables + own.edge.cause, own.edge.effect), own);
        Ok(Doubts { absent: (0..variables).map(absent).collect(), listed: all.into_iter().map(keyed).collect() })
    }
}

impl<'a> System<'a> {
    /// The system that answers questions. It has the cancelling terms that the fit took out, since those may be real, and
    /// without them the weights of the real edges beside them are biased.
    pub(super) fn for_effects(model: &'a Model, series: &'a Series, rng: Option<Rng>) -> Result<System<'a>> {
        let mut system = System::new(model, series, rng)?;
        let mut cancelled = BTreeMap::<_, Vec<_>>::new();
        system.cancelled().for_each(|(column, effect)| cancelled.entry(effect).or_default().push(column));
        // A few new rows can be explained, but cannot weigh a term.
        let Some(Ok(steps)) = (!cancelled.is_empty()).then(|| system.counted_steps(|_| true)) else {
            return Ok(system);
        };
        for (variable, columns) in cancelled {
            let Regression { terms, regressors, absent, noise, .. } =
                Regression::new(&system, variable, &columns, &steps);
            let linear = terms.iter().take_while(|term| term.0 != Term::Unit).count();
            let shifts =
                regress(faer::concat![[regressors.subcols(0, linear), absent]].as_ref(), noise.as_ref(), 1e-6)?;
            let (equation, mut shifts) = (&mut system.structure.equations[variable], shifts.col(0).iter().copied());
            let innovations = equation.innovations.iter_mut().chain(&mut system.shared_noise[variable]);
            let (all, mut changes) = (Vec::from_iter(0..series.steps()), Vec::new());
            for ((weight, &column), shift) in equation.weights.iter_mut().zip(&equation.parents).zip(&mut shifts) {
                *weight += shift;
                changes.push((column, shift));
            }
            for (term, shift) in innovations.zip(&mut shifts) {
                term.weight += shift;
                changes.extend(term.innovation.terms().map(|(column, weight)| (column, weight * shift)));
            }
            for (column, weight) in columns.into_iter().zip(shifts) {
                equation.parents.push(column);
                equation.weights.push(weight);
                changes.push((column, weight));
            }
            for (column, shift) in changes {
                let noise = system.noise.col_as_slice_mut(variable).iter_mut();
                noise.zip(system.record.lagged(column, &all)).for_each(|(noise, value)| *noise -= shift * value);
            }
        }
        Ok(system)
    }

    /// The column of the design and the equation of each cancelling term.
    pub(super) fn cancelled(&self) -> impl Iterator<Item = (usize, usize)> {
        let renumbered = |column: usize| column / self.observed * self.variables() + column % self.observed;
        self.model.scope.cancelled.iter().map(move |&(column, effect)| (renumbered(column), effect))
    }

    /// The steps, among those that `is_wanted` accepts, that a fit would learn from.
    pub(super) fn counted_steps(&self, is_wanted: impl Fn(usize) -> bool) -> Result<Vec<usize>> {
        let lags = self.structure.longest_lag().max(self.model.scope.lags.unwrap_or(0).min(FIRST_LAGS));
        let (faults, in_season) = (Faults::find(self.series, lags > 0), self.model.scope.in_season(self.series)?);
        let mut steps = self.record.usable_steps(lags);
        steps.retain(|&step| in_season[step] && is_wanted(step) && !(step - lags..=step).any(|own| faults.has(own)));
        let needed = limits::rows_needed(0);
        Error::require(steps.len() >= needed, || {
            format!("only {} rows can be used, and at least {needed} are needed", steps.len())
        })?;
        let kept = steps.len().min(MAX_FITTED_STEPS);
        Ok((0..kept).map(|at| steps[at * steps.len() / kept]).collect())
    }
}

/// One equation at some steps of the record.
pub(super) struct Regression {
    /// The steps at which the variable was observed.
    pub steps: Vec<usize>,
    /// The kind, the column of the design and the weight of each term: values, lagged innovations, shared noise, and
    /// then the units of each basis term.
    pub terms: Vec<(Term, usize, f64)>,
    /// Steps by terms.
    pub regressors: Mat<f64>,
    /// Steps by absent columns.
    pub absent: Mat<f64>,
    /// One column.
    pub noise: Mat<f64>,
}

impl Regression {
    pub fn new(system: &System, variable: usize, absent: &[usize], steps: &[usize]) -> Regression {
        let (equation, record) = (&system.structure.equations[variable], &system.record);
        let is_observed = |&step: &usize| record.gaps.binary_search(&(step, variable)).is_err();
        let steps = Vec::from_iter(steps.iter().copied().filter(is_observed));
        let innovations = || equation.innovations.iter().chain(&system.shared_noise[variable]);
        let values = equation.parents.iter().zip(&equation.weights);
        let mut terms = Vec::from_iter(values.map(|(&parent, &weight)| (Term::Value, parent, weight)));
        terms.extend(innovations().map(|term| (Term::Innovation, term.innovation.column, term.weight)));
        let first_unit = terms.len();
        for basis_term in &equation.basis_terms {
            terms.extend(basis_term.weights.iter().map(|&weight| (Term::Unit, basis_term.parent, weight)));
        }

        let add = |sums: &mut [f64], (column, weight): (usize, f64)| {
            sums.iter_mut().zip(record.lagged(column, &steps)).for_each(|(sum, value)| *sum += weight * value);
        };
        let mut regressors = Mat::zeros(steps.len(), terms.len());
        for (at, &parent) in equation.parents.iter().enumerate() {
            add(regressors.col_as_slice_mut(at), (parent, 1.0));
        }
        for (at, InnovationTerm { innovation, .. }) in (equation.parents.len()..).zip(innovations()) {
            innovation.terms().for_each(|term| add(regressors.col_as_slice_mut(at), term));
        }
        equation.basis_terms.iter().fold(first_unit, |first, basis_term| {
            let units = basis_term.kind.units(basis_term.parent, system.scene(), &steps);
            regressors.subcols_mut(first, units.ncols()).copy_from(&units);
            first + units.ncols()
        });
        let mut others = Mat::zeros(steps.len(), absent.len());
        absent.iter().enumerate().for_each(|(at, &column)| add(others.col_as_slice_mut(at), (column, 1.0)));
        let mut noise = Mat::from_fn(steps.len(), 1, |row, _| system.noise[(steps[row], variable)]);
        // Centring all three stands for an intercept.
        for mut column in [&mut regressors, &mut others, &mut noise].into_iter().flat_map(Mat::col_iter_mut) {
            let mean = column.as_ref().sum() / steps.len() as f64;
            column.as_mut().iter_mut().for_each(|value| *value -= mean);
        }
        Regression { steps, terms, regressors, absent: others, noise }
    }
}
