//! A fitted model as one system of equations that can be run forward, together with a record that it describes.
//!
//! The system's variables are the model's standardised columns and then its drivers, as they are reported. A driver has
//! a linear equation, from the graph among the drivers. A column has its fitted equation, with the best linear
//! approximation to the drivers' part as further terms. What the drivers do beyond that, and the noise, are the
//! equation's *input*. Noise that variables share within a step is input too, since it is no effect of one on another.

mod drivers;
mod paths;

pub(super) use paths::{Held, Paths};

use super::estimate::Form;
use super::model::Model;
use super::readout::blaming_the_model;
use super::structure::{Equation, InnovationTerm, Scene, Structure};
use super::structured;
use super::transform::Transform;
use faer::{Col, Mat};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Result};
use hindcause_engine::linalg::dense::{column_scales, regress};
use hindcause_series::{CausalGraph, Edge, Series, Standardised, list_names};

pub(super) struct System<'a> {
    pub model: &'a Model,
    pub series: &'a Series,
    /// Whether the series is the one that the model was fitted to.
    pub is_fitted: bool,
    /// How many of the variables are columns of the data.
    pub observed: usize,
    pub structure: Structure,
    /// For each variable, the same-step innovations that its noise follows.
    pub shared_noise: Vec<Vec<InnovationTerm>>,
    /// All variables at each step of the series, with gaps at their expected values.
    pub record: Standardised,
    pub bounded_drivers: Mat<f64>,
    /// The noise that each variable shares with no earlier one, as steps by variables.
    pub noise: Mat<f64>,
    /// The trends, cycles and levels of each column, on its fitted scale.
    pub calendar: Mat<f64>,
    transforms: Vec<Option<Transform>>,
    /// The columns' equations as they were fitted, without the drivers and with the shared noise.
    fitted: Structure,
}

impl<'a> System<'a> {
    /// The drivers are drawn from their posterior if there is an `rng`, and are otherwise at its mean.
    pub fn new(model: &'a Model, series: &'a Series, rng: Option<Rng>) -> Result<System<'a>> {
        let (data, start) = model.standardise(series)?;
        let (observed, latents, is_fitted) = (data.variables(), model.drivers.len(), model.was_fitted_to(&data));
        let (data, drivers, bounded_drivers, fitted, driven) = match &model.form {
            Form::Structured(structure) => {
                let (found, data) =
                    structured::completed(&data, structure, &model.weights, rng).map_err(blaming_the_model)?;
                let driven = found.explained * structure.noise_scales().as_diagonal();
                (
                    data.into_owned(),
                    model.reported(&found.drivers),
                    found.bounded_drivers,
                    structure.clone(),
                    Some(driven),
                )
            }
            // Its equations are implicit in a decoder, so its mean graph stands in for them.
            Form::Paper(_) => {
                let found = model.apply(series)?.drivers;
                let drivers = Mat::from_fn(data.steps(), latents, |step, driver| found.row(step)[driver]);
                let structure = linear(model.graph(), |edge| model.link(edge), &data)?;
                (data, drivers, Mat::zeros(series.steps(), 0), structure, None)
            }
        };
        let drivers = data.alongside(drivers);
        let among_drivers = |edge: &Edge| Some((edge.lag.checked_mul(latents)? + edge.cause, edge.effect));
        let latent = linear(model.latent_graph(), among_drivers, &drivers)?;

        let residuals = fitted.inputs(Scene { data: &data, bounded_drivers: bounded_drivers.as_ref() });
        let own_noise = driven.as_ref().map_or_else(|| residuals.clone(), |driven| &residuals - driven);
        let noise = faer::concat![[own_noise, latent.inputs(Scene::without_drivers(&drivers))]];
        let driven = driven.map_or(residuals, |driven| fitted.with_shared_part(driven));
        let loadings = loadings(&drivers, structured::delay(&model.weights), &driven)?;
        let (structure, shared_noise) = joined(&fitted, &latent, &loadings);

        let mut record = data.alongside(faer::concat![[&data.values, &drivers.values]]);
        (record.positions, record.gaps) = (data.positions.clone(), data.gaps.clone());
        let transform = |name: &String| model.adjustment.transforms.get(name).copied();
        let transforms = model.columns.iter().map(|column| transform(&column.name)).collect();
        let calendar = model.calendar(series, start);
        Ok(System {
            model,
            series,
            is_fitted,
            observed,
            structure,
            shared_noise,
            record,
            bounded_drivers,
            noise,
            calendar,
            transforms,
            fitted,
        })
    }

    pub fn variables(&self) -> usize {
        self.structure.variables()
    }

    pub fn scene(&self) -> Scene<'_> {
        Scene { data: &self.record, bounded_drivers: self.bounded_drivers.as_ref() }
    }

    /// Whether a column of the lagged design is one of the drivers.
    pub fn is_driver(&self, column: usize) -> bool {
        column % self.variables() >= self.observed
    }

    pub fn name(&self, variable: usize) -> &'a String {
        let driver = || &self.model.latent_graph().names[variable - self.observed];
        self.model.columns.get(variable).map_or_else(driver, |column| &column.name)
    }

    /// The columns in the order that the fitted data had them, and then the drivers.
    pub fn in_given_order(&self) -> Vec<usize> {
        let columns = self.model.columns().filter_map(|name| self.model.variable(name));
        columns.chain(self.observed..self.variables()).collect()
    }

    /// The column or else the driver that has this name.
    pub fn named(&self, name: &str) -> Result<usize> {
        (0..self.variables()).find(|&variable| self.name(variable) == name).ok_or_else(|| {
            let known = list_names(&Vec::from_iter(self.model.columns()));
            let drivers = match &self.model.latent_graph().names[..] {
                [] => String::new(),
                names => format!(", and the drivers {}", list_names(names)),
            };
            Error::Input(format!("the model has no variable named {name:?}; it has {known}{drivers}"))
        })
    }

    /// The standard deviation of a variable on its fitted scale, which is in the data's units at a typical value.
    pub fn sd(&self, variable: usize) -> f64 {
        self.model.columns.get(variable).map_or(1.0, |column| column.sd)
    }

    /// Whether a change has the same effects, in the data's units, whenever it is made to a column.
    pub fn is_linear(&self) -> bool {
        self.structure.basis_terms().next().is_none() && self.transforms.iter().all(Option::is_none)
    }

    /// A variable's mean on its fitted scale, in the data's units.
    pub fn usual(&self, variable: usize) -> f64 {
        self.untransformed(variable, self.model.columns.get(variable).map_or(0.0, |column| column.mean))
    }

    /// What a standardised value stands for in the data's units, at a step of the record.
    pub fn to_units(&self, step: usize, variable: usize, value: f64) -> f64 {
        let Some(column) = self.model.columns.get(variable) else { return value };
        self.untransformed(variable, column.mean + self.calendar[(step, variable)] + column.sd * value)
    }

    /// The reverse of [`System::to_units`].
    pub fn to_standard(&self, step: usize, variable: usize, value: f64) -> f64 {
        let Some(column) = self.model.columns.get(variable) else { return value };
        let scaled = self.transforms[variable].map_or(value, |transform| transform.of(value));
        column.standardise(scaled - self.calendar[(step, variable)])
    }

    fn untransformed(&self, variable: usize, scaled: f64) -> f64 {
        self.transforms.get(variable).copied().flatten().map_or(scaled, |transform| transform.inverse(scaled))
    }
}

impl Structure {
    fn noise_scales(&self) -> Col<f64> {
        Col::from_fn(self.variables(), |variable| self.equations[variable].variance.sqrt())
    }

    /// Each variable less all the terms of its equation, as steps by variables.
    pub fn inputs(&self, scene: Scene) -> Mat<f64> {
        self.residuals(scene) * self.noise_scales().as_diagonal()
    }

    /// `driven` has the drivers' part in each equation. The drivers also move the innovations that an equation follows
    /// within the step, and that is added here.
    fn with_shared_part(&self, mut driven: Mat<f64>) -> Mat<f64> {
        let (variables, mut in_innovations) = (self.variables(), driven.clone());
        for &variable in &self.order {
            let equation = &self.equations[variable];
            let values = equation.parents.iter().zip(&equation.weights).map(|(&cause, &weight)| (cause, weight, false));
            let shared = equation.innovations.iter().map(|term| (term.innovation.column, term.weight, true));
            for (cause, weight, is_shared) in values.chain(shared).filter(|term| term.0 < variables) {
                for step in 0..driven.nrows() {
                    let part = weight * in_innovations[(step, cause)];
                    in_innovations[(step, variable)] += part;
                    driven[(step, variable)] += if is_shared { part } else { 0.0 };
                }
            }
        }
        driven
    }
}

/// The equations that have the mean weights of a graph. `link` gives an edge's column of the design and its equation.
fn linear(
    graph: &CausalGraph,
    link: impl Fn(&Edge) -> Option<(usize, usize)>,
    data: &Standardised,
) -> Result<Structure> {
    let mut equations = vec![Equation::linear(Vec::new(), Vec::new(), 1.0); data.variables()];
    for (edge, (parent, effect)) in graph.edges.iter().filter_map(|edge| Some((edge, link(edge)?))) {
        equations[effect].parents.push(parent);
        equations[effect].weights.push(edge.standardised_weight);
    }
    let mut structure = Structure::ordered(equations)
        .filter(|structure| structure.longest_lag() < super::constants::MAX_MOMENTS.isqrt())
        .ok_or_else(|| Error::Input("the model is damaged: a graph has a cycle or an impossible lag".into()))?;
    let scales = column_scales(structure.residuals(Scene::without_drivers(data)).as_ref());
    structure.equations.iter_mut().zip(scales).for_each(|(equation, (_, sd))| equation.variance = sd * sd);
    Ok(structure)
}

/// The regression of each column of `driven` on the drivers at each delay, which are in the rows of the result.
fn loadings(drivers: &Standardised, delay: usize, driven: &Mat<f64>) -> Result<Mat<f64>> {
    let (steps, width) = (Vec::from_iter(0..drivers.steps()), drivers.variables() * (delay + 1));
    let mut design = Mat::full(steps.len(), width + 1, 1.0);
    for column in 0..width {
        design.col_mut(column).iter_mut().zip(drivers.lagged(column, &steps)).for_each(|(entry, value)| *entry = value);
    }
    Ok(regress(design.as_ref(), driven.as_ref(), 1e-6)?.subrows(0, width).to_owned())
}

/// One structure for the columns and the drivers, and the shared noise that is taken out of each equation.
fn joined(fitted: &Structure, latent: &Structure, loadings: &Mat<f64>) -> (Structure, Vec<Vec<InnovationTerm>>) {
    let (observed, latents) = (fitted.variables(), latent.variables());
    let variables = observed + latents;
    let of_column = |column: usize| column / observed * variables + column % observed;
    let of_driver = |column: usize| column / latents * variables + observed + column % latents;
    let with_drivers = |(variable, equation): (usize, &Equation)| {
        let mut equation = equation.renumbered(of_column);
        equation.parents.extend((0..loadings.nrows()).map(of_driver));
        equation.weights.extend(loadings.col(variable).iter());
        equation
    };
    let mut equations = Vec::from_iter(fitted.equations.iter().enumerate().map(with_drivers));
    equations.extend(latent.equations.iter().map(|equation| equation.renumbered(of_driver)));
    let shared = |equation: &mut Equation| {
        equation.innovations.extract_if(.., |term| term.innovation.column < variables).collect()
    };
    let shared_noise = equations.iter_mut().map(shared).collect();
    let order = latent.order.iter().map(|driver| observed + driver).chain(fitted.order.iter().copied()).collect();
    (Structure { order, equations }, shared_noise)
}
