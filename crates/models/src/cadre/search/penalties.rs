//! What each term of an equation must add to the log likelihood.
//!
//! The penalty of a parent is that of BIC for one weight, plus the prior log odds against an edge of its class. Those
//! odds are estimated from the share of the possible edges that the graph has so far. So the first edge needs strong
//! evidence, and an edge in a dense graph needs less.

use super::Rules;
use crate::cadre::constants::{MIN_EFFECT, ODDS_FOR_A_VALUE};
use crate::cadre::covariance::with_neighbours;
use crate::cadre::structure::{Kind, Structure};
use faer::MatRef;
use hindcause_engine::linalg::dense::lagged_rows;

/// The median of χ² with one degree of freedom, and the standard error of its logarithm for one value.
const NULL_MEDIAN: [f64; 2] = [0.455, 2.33];

#[derive(Clone, Copy)]
enum Class {
    SameStep,
    Lagged,
    OwnPast,
    SharedNoise,
}

impl Class {
    fn of(column: usize, effect: usize, variables: usize) -> Class {
        match () {
            _ if column < variables => Class::SameStep,
            _ if column % variables == effect => Class::OwnPast,
            _ => Class::Lagged,
        }
    }

    fn of_innovation(column: usize, effect: usize, variables: usize) -> Class {
        if column < variables { Class::SharedNoise } else { Class::of(column, effect, variables) }
    }
}

/// The inflation factor: the median test statistic of the absent edges, divided by its value under the model. It is 1
/// when the model is right. The penalties are multiplied by it, so that misspecification does not turn into edges.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Inflation {
    pub same_step: f64,
    pub lagged: f64,
}

impl Inflation {
    pub const NONE: Inflation = Inflation { same_step: 1.0, lagged: 1.0 };

    /// From the correlations of `noise`, the scaled residuals of `structure`, over these steps.
    pub(super) fn new(structure: &Structure, rules: Rules, noise: MatRef<f64>, steps: &[usize]) -> Self {
        let (variables, mut same_step, mut lagged) = (rules.variables, Vec::new(), Vec::new());
        let design = lagged_rows(noise, steps, structure.longest_lag().min(1));
        let is_linked = |column: usize, effect: usize| structure.equations[effect].has_term(column);
        let at_lag = |first: usize| {
            let all =
                with_neighbours(rules.constraints, design.subcols(first, variables), design.subcols(0, variables));
            all.map(move |(cause, effect, correlation)| (first + cause, effect, correlation))
        };
        for (column, effect, correlation) in (0..design.ncols()).step_by(variables).flat_map(at_lag) {
            if rules.allows(column, effect) && !is_linked(column, effect) {
                let statistic = steps.len() as f64 * correlation.powi(2);
                match Class::of(column, effect, variables) {
                    Class::SameStep if column < effect && !is_linked(effect, column) => same_step.push(statistic),
                    Class::Lagged => lagged.push(statistic),
                    _ => (),
                }
            }
        }
        // Two standard errors below the estimate, which is rough when there are few variables.
        let [same_step, lagged] = [same_step, lagged].map(|mut statistics| {
            let (count, [median, error]) = (statistics.len(), NULL_MEDIAN);
            statistics.sort_by(f64::total_cmp);
            let found = statistics.get(count / 2).copied().unwrap_or(0.0);
            (found / median * (-2.0 * error / (count as f64).sqrt()).exp()).max(1.0)
        });
        Inflation { same_step, lagged }
    }
}

/// The share of the variance that an edge must explain, in units of [`MIN_EFFECT`].
#[derive(Clone, Copy)]
pub(super) enum Floor {
    /// For a time series. The search tests whether an effect holds from period to period, so even a weak one can count.
    None = 0,
    Plain = 1,
    /// For a model with drivers. They are estimated from the same rows, and their error gives weak spurious effects.
    BesideDrivers = 2,
}

impl Floor {
    pub fn of(rules: Rules, has_drivers: bool) -> Floor {
        match () {
            _ if has_drivers => Floor::BesideDrivers,
            _ if rules.in_time => Floor::None,
            _ => Floor::Plain,
        }
    }
}

/// The penalty of one term, in units of log likelihood.
#[derive(Clone, Copy)]
pub(super) struct Penalty {
    /// The penalty before inflation and before any floor.
    pub nominal: f64,
    /// The penalty that is added to the cost of an equation.
    pub cost: f64,
    /// The gain in likelihood that it needs to stay in the equation. Overdispersion raises only this. If it raised the
    /// cost too, it would bias the choice between two well supported models of one link.
    pub hurdle: f64,
    pub overdispersion: f64,
}

impl Penalty {
    /// For a term whose test statistic varies this many times more than the likelihood assumes.
    pub fn dispersed(self, factor: f64) -> Penalty {
        let overdispersion = self.overdispersion.max(factor);
        Penalty { hurdle: self.hurdle.max(self.nominal * overdispersion), overdispersion, ..self }
    }

    pub fn plus(self, log_odds: f64) -> Penalty {
        Penalty { nominal: self.nominal + log_odds, cost: self.cost + log_odds, hurdle: self.hurdle + log_odds, ..self }
    }
}

pub(super) struct Penalties {
    variables: usize,
    samples: f64,
    /// For each class: how many parents it has, and could have.
    counts: [(f64, f64); 4],
    /// For each class, the penalty of one more before any floor.
    parents: [f64; 4],
    /// The variables without a position, and the further penalty of an edge between one of them and a cell, for being
    /// selected among all cells.
    unplaced: (Vec<usize>, f64),
    pub inflation: Inflation,
    floor: Floor,
}

impl Penalties {
    pub fn new(rules: Rules, structure: &Structure, samples: f64, inflation: Inflation, floor: Floor) -> Penalties {
        let variables = rules.variables;
        let pairs = variables * (rules.most_neighbours - 1);
        let mut counts =
            [pairs / 2, pairs * rules.lags, variables * rules.lags, pairs / 2].map(|possible| (0.0, possible as f64));
        structure.links().for_each(|(parent, effect)| counts[Class::of(parent, effect, variables) as usize].0 += 1.0);
        for (column, effect) in structure.innovation_links() {
            counts[Class::of_innovation(column, effect, variables) as usize].0 += 1.0;
        }
        let unplaced = (rules.constraints.unplaced().to_vec(), (variables as f64 / rules.most_neighbours as f64).ln());
        let mut penalties = Penalties { variables, samples, counts, parents: [0.0; 4], unplaced, inflation, floor };
        let factors = [inflation.same_step, inflation.lagged, inflation.lagged, inflation.same_step];
        penalties.parents =
            [0, 1, 2, 3].map(|class| penalties.of_next(counts[class].0, counts[class].1) * factors[class]);
        penalties
    }

    fn of_weight(&self) -> f64 {
        0.5 * self.samples.ln()
    }

    fn floor(&self) -> f64 {
        0.5 * self.samples * MIN_EFFECT
    }

    fn of_next(&self, present: f64, possible: f64) -> f64 {
        let odds_against = ((possible - present) / (present + 0.5)).max(1.0);
        self.of_weight() + odds_against.ln()
    }

    fn floored(&self, penalty: f64) -> f64 {
        penalty.max(self.floor() * f64::from(self.floor as u8))
    }

    /// The log likelihood by which an edge must beat its reverse to count as oriented. It has no penalty for selection,
    /// since only the edges that were found are tested.
    pub fn of_direction(&self) -> f64 {
        (self.of_weight() * self.inflation.same_step).max(self.floor() * 0.5)
    }

    pub fn differ_from(&self, other: &Penalties) -> bool {
        self.parents
            .iter()
            .zip(other.parents)
            .any(|(&own, other)| (self.floored(own) / self.floored(other)).ln().abs() > 0.1)
    }

    pub fn of_parent(&self, column: usize, effect: usize) -> Penalty {
        self.of_term(Class::of(column, effect, self.variables), column, effect)
    }

    pub fn of_innovation(&self, column: usize, effect: usize) -> Penalty {
        let class = Class::of_innovation(column, effect, self.variables);
        self.of_term(class, column, effect).plus(if matches!(class, Class::Lagged) { ODDS_FOR_A_VALUE } else { 0.0 })
    }

    fn of_term(&self, class: Class, column: usize, effect: usize) -> Penalty {
        let ((unplaced, surcharge), (present, possible)) = (&self.unplaced, self.counts[class as usize]);
        let [from, to] = [column % self.variables, effect].map(|variable| unplaced.binary_search(&variable).is_ok());
        let (nominal, inflated) = (self.of_next(present, possible), self.parents[class as usize]);
        let cost = self.floored(inflated);
        Penalty { nominal, cost, hurdle: cost, overdispersion: inflated / nominal }.plus(if from == to {
            0.0
        } else {
            *surcharge
        })
    }

    /// A basis term must explain a larger share of the variance than an edge, since a linear model is easier to
    /// interpret. The share is largest for modulation by the drivers, with which a reversed edge can mimic the true
    /// one.
    pub fn of_basis_term(&self, kind: Kind, width: usize) -> Penalty {
        let inflation = self.inflation.same_step.max(self.inflation.lagged);
        let nominal = self.of_weight() * (width + 2) as f64;
        let cost = (nominal * inflation).max(self.floor() * if kind == Kind::Modulation { 4.0 } else { 2.0 });
        Penalty { nominal, cost, hurdle: cost, overdispersion: inflation }
    }

    /// The penalty of one loading. It is lighter than an edge's, since a driver's loadings are tested together.
    pub fn of_loading(&self) -> f64 {
        self.of_weight().max(0.5 * self.floor())
    }

    /// The total penalty of the parents of the structure that these penalties came from, as if they were added one at a
    /// time.
    fn of_all_parents(&self) -> f64 {
        let of_class = |&(present, possible): &(f64, f64)| {
            (0..present as usize).map(|earlier| self.floored(self.of_next(earlier as f64, possible))).sum::<f64>()
        };
        self.counts.iter().map(of_class).sum()
    }
}

impl Rules<'_> {
    /// The partial correlation at which a first edge between variables is found nine times in ten.
    pub fn detectable_correlation(self, samples: usize, has_drivers: bool) -> f64 {
        let (empty, floor) = (Structure::required(self.variables, self.constraints), Floor::of(self, has_drivers));
        let penalties = Penalties::new(self, &empty, samples as f64, Inflation::NONE, floor);
        let penalty = penalties
            .floored(penalties.parents[Class::SameStep as usize].max(penalties.parents[Class::Lagged as usize]));
        // Fisher's z has a standard error of one over the root of the rows, and 1.28 is the normal's ninth decile.
        (((2.0 * penalty).sqrt() + 1.28) / penalties.samples.sqrt()).tanh()
    }
}

impl Structure {
    /// The total penalty, per step, of these equations and this many loadings.
    pub fn complexity(&self, rules: Rules, samples: usize, loadings: usize) -> f64 {
        let penalties = Penalties::new(rules, self, samples as f64, Inflation::NONE, Floor::Plain);
        let basis_terms: f64 = self
            .basis_terms()
            .map(|(basis_term, _)| penalties.of_basis_term(basis_term.kind, basis_term.weights.len()).cost)
            .sum();
        (penalties.of_all_parents() + basis_terms + penalties.of_loading() * loadings as f64) / penalties.samples
    }
}
