//! The equations of all variables of a field, and those of its drivers.

use super::mesh::{Cell, Mesh};
use super::regression::{self, Offer};
use super::sample::Sample;
use super::transport::Stencil;
use crate::cadre::structure::Equation;
use hindcause_engine::base::Result;
use hindcause_series::{Constraints, Edge, Standardised};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A variable's equation, with a variance of 1, and those of its terms that are reported, each with its probability.
pub(super) struct Fitted {
    pub equation: Equation,
    pub edges: Vec<(Edge, f64)>,
}

/// The other variables that are searched for lagged effects on one.
fn possible_causes(effect: usize, mesh: &Mesh, constraints: &Constraints) -> Vec<usize> {
    let is_given = constraints.reach().is_some_and(|reach| reach.is_given);
    let cell = mesh.sites[effect].filter(|own| own.cell.is_some() && !is_given);
    // By default a cell feels each other field where that is nearest, and its own only through its sides. In a smooth
    // field, further cells would be chosen just to sharpen those.
    let (mut nearest, mut causes) = (BTreeMap::new(), Vec::new());
    for cause in constraints.neighbours(effect).filter(|&cause| cause != effect) {
        match cell.zip(mesh.sites[cause]) {
            None => causes.push(cause),
            Some((own, site)) if site.field == own.field => (),
            Some((own, site)) => {
                let found = (own.position.distance(site.position), cause);
                let best = nearest.entry(site.field).or_insert(found);
                *best = if found < *best { found } else { *best };
            }
        }
    }
    causes.extend(nearest.into_values().map(|(_, cause)| cause));
    causes
}

fn equation(
    sample: &Sample,
    constraints: &Constraints,
    effect: usize,
    causes: &[usize],
    stencil: Option<(&Cell, &Stencil)>,
) -> Result<Fitted> {
    let (variables, column) = (sample.data.variables(), |&(cause, lag): &(usize, usize)| sample.column(cause, lag));
    // For each parent, its weight and, if it is reported, its probability.
    let mut terms = BTreeMap::new();
    if let Some((cell, stencil)) = stencil {
        let of_side =
            |side: usize| Some((sample.column(cell.causes[side]?, 1), (stencil.weights[side], stencil.arrows[side])));
        terms.extend((0..4).filter_map(of_side));
    }
    let required = Vec::from_iter(constraints.required(effect).iter().map(column));
    let is_allowed = |&(cause, lag): &(usize, usize)| lag <= sample.lags && constraints.allows(cause, effect, lag);
    // The neighbours' weights were fitted beside the cell's last value, so that stays.
    let mut kept =
        Vec::from_iter([(effect, 1)].iter().filter(|own| is_allowed(own)).map(column).chain(required.clone()));
    kept.retain(|own| !terms.contains_key(own));
    kept.sort_unstable();
    kept.dedup();
    let lagged = causes.iter().copied().chain([effect]);
    let lagged = lagged.flat_map(|cause| (1..=sample.lags).map(move |lag| (cause, lag)));
    let candidates = lagged.filter(is_allowed).map(|own| column(&own));
    let candidates = candidates.filter(|own| !terms.contains_key(own) && !kept.contains(own)).collect();

    let offer = Offer { fixed: terms.iter().map(|(&own, term)| (own, term.0)).collect(), kept, candidates };
    for term in regression::fit(sample, effect, &offer)? {
        terms.insert(term.column, (term.weight, Some(term.probability).filter(|&own| own > 0.5)));
    }
    let edge = |(parent, &(weight, probability)): (&usize, &(f64, Option<f64>))| {
        let (cause, lag) = (parent % variables, parent / variables);
        let probability = if required.contains(parent) { 1.0 } else { probability? };
        Some((Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: true }, probability))
    };
    Ok(Fitted {
        edges: terms.iter().filter_map(edge).collect(),
        equation: Equation::linear(terms.keys().copied().collect(), terms.values().map(|term| term.0).collect(), 1.0),
    })
}

/// For each variable. There is a stencil for each cell of the mesh, or none at all.
pub(super) fn of_variables(
    sample: &Sample,
    constraints: &Constraints,
    mesh: &Mesh,
    stencils: &[Stencil],
) -> Result<Vec<Fitted>> {
    let mut of_variable = vec![None; sample.data.variables()];
    mesh.cells.iter().zip(stencils).for_each(|(cell, stencil)| of_variable[cell.variable] = Some((cell, stencil)));
    let fit =
        |(effect, stencil)| equation(sample, constraints, effect, &possible_causes(effect, mesh, constraints), stencil);
    of_variable.into_par_iter().enumerate().map(fit).collect()
}

/// The lagged edges among the drivers. Within a step they may be correlated in any way.
pub(super) fn among_drivers(drivers: &Standardised, lags: usize) -> Result<Vec<Edge>> {
    let (steps, count) = (drivers.usable_steps(lags), drivers.variables());
    let (sample, free) = (Sample::new(drivers, drivers.values.subcols(0, 0), &steps, lags), Constraints::none(count));
    let mut edges = Vec::new();
    for effect in 0..count {
        let others = Vec::from_iter((0..count).filter(|&cause| cause != effect));
        edges.extend(equation(&sample, &free, effect, &others, None)?.edges.into_iter().map(|(edge, _)| edge));
    }
    Ok(edges)
}
