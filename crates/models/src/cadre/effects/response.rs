//! The mean response of every variable to a change of one.

use super::intervals::{MOST_VALUES, Uncertainty};
use super::intervention::{Intervention, Noise};
use super::readings::Impact;
use super::regression::Doubts;
use super::require_finite;
use crate::cadre::model::Model;
use crate::cadre::structure::{Equation, Structure};
use crate::cadre::system::{Paths, System};
use faer::Mat;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_series::{CausalGraph, Edge, Series, Warning};
use rayon::prelude::*;

/// Where the response depends on the state, it is a mean over changes at up to so many steps of the record. All those
/// stretches together have at most the second number of values.
const STARTS: [usize; 2] = [512, 2_000_000];
/// The same for each draw of the equations, which only has to show how far it lies from the fit.
const STARTS_OF_A_DRAW: [usize; 2] = [32, 8_000];
/// So many of the variables that respond most are tried as mediators.
const MEDIATORS: usize = 20;
/// A change of more than so many standard deviations takes the cause beyond what was fitted.
const FAR: f64 = 4.0;

/// A question about the effect of a variable or a hidden driver on all variables.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct Effect {
    /// The variable or the driver that is changed.
    #[setting(value = "NAME", required)]
    pub cause: String,
    /// Follow the response for this many steps after the change.
    #[setting(value = "H", required)]
    pub steps: usize,
    /// Raise the cause by this much at step 0, and then leave it alone.
    #[setting(value = "AMOUNT", default = "1", signed)]
    pub by: Option<f64>,
    /// Hold the cause at this value at all steps instead.
    #[setting(value = "VALUE", signed)]
    pub hold: Option<f64>,
    /// Compare that with holding it at this value.
    #[setting(value = "VALUE", default = "its mean", signed)]
    pub against: Option<f64>,
    /// The same seed gives the same intervals.
    #[setting]
    pub seed: u64,
}

/// The answer to an [`Effect`]. Each series has a row for each step from 0 on, and a column in the data's units for
/// each variable that the model has. If the cause is a driver, the drivers follow.
#[derive(Clone, Debug)]
pub struct Responses {
    /// The column of the cause.
    pub cause: usize,
    /// The mean change of each variable.
    pub response: Series,
    /// The bounds of its interval, which has the coverage [`COVERAGE`](super::COVERAGE).
    pub interval: [Series; 2],
    /// The sum of the responses up to each step.
    pub cumulative: Series,
    /// The bounds of its interval.
    pub cumulative_interval: [Series; 2],
    /// The part of the response that passes through no third variable.
    pub direct: Series,
    /// For each variable, whether its response depends on how some link without a direction is read.
    pub direction_unknown: Vec<bool>,
    /// For each variable, its standard deviation in the fitted data, without trends and cycles.
    pub sd: Vec<f64>,
    /// The variables that pass some of the change on.
    pub mediators: Vec<Mediator>,
    /// The edges that carry the change, among the variables of the series above.
    pub paths: CausalGraph,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

/// A variable that lies between the cause and some others.
#[derive(Clone, Debug)]
pub struct Mediator {
    /// Its column.
    pub variable: usize,
    /// For each variable, how much of its last cumulative response would be lost if the mediator did not respond. It is
    /// zero for the mediator itself.
    pub through: Vec<f64>,
}

impl Responses {
    /// The last cumulative response of each variable.
    pub fn totals(&self) -> &[f64] {
        self.cumulative.row(self.cumulative.steps() - 1)
    }
}

impl Effect {
    /// The response to raising `cause` by one of its units, over so many steps.
    pub fn new(cause: &str, steps: usize) -> Effect {
        Effect { cause: cause.to_owned(), steps, ..Effect::default() }
    }

    /// `series` should be the one that the model was fitted to, since the intervals take their width from it.
    pub fn estimate(&self, model: &Model, series: &Series, progress: Progress) -> Result<Responses> {
        self.check(model)?;
        let system = &System::for_effects(model, series, None)?;
        let cause = system.named(&self.cause)?;
        let shown = Vec::from_iter(
            system.in_given_order().into_iter().filter(|&own| system.is_driver(cause) || !system.is_driver(own)),
        );
        let steps = system.counted_steps(|_| true)?;
        let is_uniform = system.is_linear() && !system.is_driver(cause);
        let full = self.intervention(system, cause, &steps, if is_uniform { [1; 2] } else { STARTS })?;
        let response = mean_by_step(&full.paths, &full.fitted_difference()?, &shown);
        let (cumulative, length) = (cumulated(&response), self.steps + 1);

        let few =
            self.intervention(system, cause, &steps, if system.is_linear() { [1; 2] } else { STARTS_OF_A_DRAW })?;
        let outcome = |difference: Mat<f64>| {
            let response = mean_by_step(&few.paths, &difference, &shown);
            let parts = [cumulated(&response), response];
            parts.iter().rev().flat_map(|part| part.col_iter().flat_map(|column| column.iter().copied())).collect()
        };
        let uncertainty = Uncertainty::of(system, &few, outcome, self.seed, progress)?;
        let margins = uncertainty.margins();

        let names = Vec::from_iter(shown.iter().map(|&variable| system.name(variable).clone()));
        let table = |value: &dyn Fn(usize, usize) -> f64| {
            Series::without_variables(length).alongside(names.clone(), value).placed_by_name(series)
        };
        let interval = |centre: &Mat<f64>, margins: &[[f64; 2]]| {
            [0, 1].map(|side| table(&|step, at| centre[(step, at)] + margins[at * length + step][side]))
        };
        let run = |structure: &Structure, blocked: Option<usize>| {
            mean_by_step(&full.paths, &full.difference(structure, &Impact::default(), blocked), &shown)
        };
        let direct = run(&system.structure.only_from(cause), None);
        let sd = Vec::from_iter(shown.iter().map(|&variable| system.sd(variable)));
        let sizes = Vec::from_iter(response.col_iter().zip(&sd).map(|(own, sd)| own.norm_l2() / sd));
        let paths = paths(system, &shown, &names, &sizes)?;
        let position = shown.iter().take_while(|&&own| own != cause).count();
        let mediator = |variable: usize| {
            let without = run(&system.structure, Some(shown[variable]));
            let lost = |at: usize| if at == variable { 0.0 } else { (response.col(at) - without.col(at)).sum() };
            Mediator { variable, through: (0..shown.len()).map(lost).collect() }
        };

        let mut warnings = system.warnings(length)?;
        warnings.extend(uncertainty.warnings(system).chain(self.extrapolation(system, cause)));
        let by_variable = uncertainty.depends_on_reading.chunks(length).take(shown.len());
        Ok(Responses {
            cause: position,
            interval: interval(&response, &margins),
            cumulative_interval: interval(&cumulative, &margins[length * shown.len()..]),
            response: table(&|step, at| response[(step, at)]),
            cumulative: table(&|step, at| cumulative[(step, at)]),
            direct: table(&|step, at| direct[(step, at)]),
            direction_unknown: by_variable.map(|steps| steps.contains(&true)).collect(),
            mediators: mediators(&paths, position, &sizes).into_par_iter().map(mediator).collect(),
            sd,
            paths,
            warnings,
        })
    }

    fn check(&self, model: &Model) -> Result<()> {
        [("by", self.by), ("hold", self.hold), ("against", self.against)]
            .into_iter()
            .try_for_each(|(option, value)| require_finite(option, value))?;
        Error::require(self.by.is_none() || self.hold.is_none(), || "give `by` or `hold`, not both".into())?;
        Error::require(self.against.is_none() || self.hold.is_some(), || "`against` needs `hold`".into())?;
        let variables = model.columns().count() + model.latent_graph().names.len();
        let most = (MOST_VALUES / (2 * variables)).min(10_001) - 1;
        Error::require(self.steps <= most, || {
            format!("a response of {variables} variables can have at most {most} steps, not {}", self.steps)
        })
    }

    /// At some of these steps, spread over the record. `[most, values]` limits how many.
    fn intervention<'a>(
        &self,
        system: &'a System,
        cause: usize,
        steps: &[usize],
        [most, values]: [usize; 2],
    ) -> Result<Intervention<'a>> {
        let (length, history) = (self.steps + 1, &system.record.history);
        let has_room = |&&step: &&usize| history.get(step + self.steps).is_some_and(|&run| run >= self.steps);
        let roomy = Vec::from_iter(steps.iter().filter(has_room).copied());
        let steps = if 2 * roomy.len() >= steps.len() { &roomy } else { steps };
        let count = (values / (length * system.variables())).clamp(1, most).min(steps.len());
        // Multiples of the golden ratio are spread evenly, and keep step with no cycle.
        let scattered =
            |at: usize| steps[((0.5 + at as f64 * 0.618_033_988_749_895).fract() * steps.len() as f64) as usize];
        let starts = if count == steps.len() { steps.to_vec() } else { (0..count).map(scattered).collect() };

        let paths = Paths::new(system, &starts, length);
        let set = |steps: usize, value: &dyn Fn(usize) -> f64| {
            let mut values = vec![f64::NAN; paths.origins.len()];
            (0..steps).flat_map(|step| paths.rows_at(step)).for_each(|row| values[row] = value(row));
            values
        };
        let recorded = |row: usize| system.to_units(paths.origins[row], cause, paths.data.values[(row, cause)]);
        let values = match self.hold {
            None => (set(1, &|row| recorded(row) + self.by.unwrap_or(1.0)), None),
            Some(value) => {
                let against = self.against.unwrap_or_else(|| system.usual(cause));
                (set(length, &|_| value), Some(set(length, &|_| against)))
            }
        };
        Intervention::new(system, cause, paths, values, Noise::Unchanged)
    }

    fn extrapolation(&self, system: &System, cause: usize) -> Option<Warning> {
        let distance = |value: Option<f64>| value.map_or(0.0, |value| (value - system.usual(cause)).abs());
        let change =
            self.hold.map_or(self.by.unwrap_or(1.0).abs(), |_| distance(self.hold).max(distance(self.against)));
        let deviations = change / system.sd(cause);
        let message = format!(
            "The change is {deviations:.0} standard deviations of {:?}, far beyond what was fitted, and the model is not linear. Ask about a smaller one.",
            self.cause
        );
        let scales = system.is_linear() && !system.is_driver(cause);
        (deviations > FAR && !scales).then(|| Warning::new("beyond-fitted-range", message))
    }
}

/// The mean over the stretches, as steps by these variables.
fn mean_by_step(paths: &Paths, difference: &Mat<f64>, variables: &[usize]) -> Mat<f64> {
    let rows = Vec::from_iter((0..paths.length).map(|step| paths.rows_at(step)));
    Mat::from_fn(paths.length, variables.len(), |step, at| {
        rows[step].iter().map(|&row| difference[(row, variables[at])]).sum::<f64>() / rows[step].len() as f64
    })
}

fn cumulated(response: &Mat<f64>) -> Mat<f64> {
    let mut sums = response.clone();
    for variable in 0..sums.ncols() {
        (1..sums.nrows()).for_each(|step| sums[(step, variable)] += sums[(step - 1, variable)]);
    }
    sums
}

impl Structure {
    /// With only the terms that each equation has for its own variable and for `cause`.
    fn only_from(&self, cause: usize) -> Structure {
        let variables = self.variables();
        let pruned = |(variable, equation): (usize, &Equation)| {
            let is_kept = |column: usize| [variable, cause].contains(&(column % variables));
            let mut equation = equation.clone();
            (equation.parents, equation.weights) =
                equation.parents.iter().zip(&equation.weights).filter(|term| is_kept(*term.0)).unzip();
            equation
                .basis_terms
                .retain(|basis_term| basis_term.kind.parents(basis_term.parent).into_iter().any(is_kept));
            equation.innovations.retain(|term| is_kept(term.innovation.column));
            equation.innovations.iter_mut().for_each(|term| term.innovation.past.retain(|own| is_kept(own.0)));
            equation
        };
        Structure { order: self.order.clone(), equations: self.equations.iter().enumerate().map(pruned).collect() }
    }
}

/// The edges between different variables that respond, which are those with a size above zero.
fn paths(system: &System, shown: &[usize], names: &[String], sizes: &[f64]) -> Result<CausalGraph> {
    let (variables, doubts) = (system.variables(), Doubts::of(system)?);
    let mut positions = vec![None; variables];
    shown.iter().enumerate().filter(|&(at, _)| sizes[at] > 0.0).for_each(|(at, &own)| positions[own] = Some(at));
    let edge = |(column, effect): (usize, usize)| {
        let (cause, lag) = (column % variables, column / variables);
        let loading = || {
            let standardised_weight = system.structure.equations[effect].weight(column);
            let weight = standardised_weight * system.sd(effect);
            system.is_driver(cause).then_some(Edge { cause, effect, lag, weight, standardised_weight, oriented: true })
        };
        let edge = doubts.listed.get(&(column, effect)).map(|listed| listed.edge).or_else(loading)?;
        (cause != effect).then_some(Edge { cause: positions[cause]?, effect: positions[effect]?, ..edge })
    };
    let links =
        std::collections::BTreeSet::from_iter(system.structure.links().chain(system.structure.innovation_links()));
    Ok(CausalGraph::new(names.to_vec(), links.into_iter().filter_map(edge).collect()))
}

/// The variables that have an edge onward, the one that responds most first.
fn mediators(paths: &CausalGraph, cause: usize, sizes: &[f64]) -> Vec<usize> {
    let causes = std::collections::BTreeSet::from_iter(paths.edges.iter().map(|edge| edge.cause));
    let mut mediators = Vec::from_iter(causes.into_iter().filter(|&variable| variable != cause));
    mediators.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    mediators.truncate(MEDIATORS);
    mediators
}
