//! Screens every possible basis term with a score test, so that the search weighs only those few that have a chance.
//! Where all edges are linear and constant there are none, and only the screening is paid for.

use super::Rules;
use super::penalties::Penalties;
use super::rows::Rows;
use crate::cadre::constants::{MAX_NEW_BASIS_TERMS, MOST_PAIRED, PROMISE};
use crate::cadre::structure::{Kind, Structure};
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{add_product, moments, standardised, whitener, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// A basis term that has no weights yet: its parent and its kind.
pub(super) type Offer = (usize, Kind);

/// So many parents that have the same effects share one pass over their residuals.
const TOGETHER: usize = 4;

/// The columns of `residuals` and the basis terms that promise enough for them, beyond what their parents do linearly.
fn promising(
    rows: &Rows,
    penalties: &Penalties,
    offers: &[Offer],
    residuals: MatRef<f32>,
) -> Result<Vec<(usize, Offer, f64)>> {
    let width = |kind: Kind| kind.width(rows.scene.bounded_drivers.ncols());
    let mut all = Mat::<f32>::zeros(rows.steps.len(), offers.iter().map(|offer| width(offer.1)).sum());
    let (mut whiteners, mut first) = (Vec::new(), 0);
    for &(parent, kind) in offers {
        let (mut units, linear) =
            (rows.given_drivers(kind.units(parent, rows.scene, &rows.steps)), rows.design.subcols(parent, 1));
        let slopes = linear.transpose().times(&units);
        add_product(units.as_mut(), linear, slopes.as_ref(), -1.0 / (linear.squared_norm_l2() + 1e-9));
        whiteners.push((first, whitener(with_ridge(moments(units.as_ref(), units.as_ref()), 1e-4).as_ref())?));
        faer::zip!(all.subcols_mut(first, width(kind)), &units).for_each(|faer::unzip!(own, unit)| *own = *unit as f32);
        first += width(kind);
    }
    let (sums, mut found) = (all.transpose().times(residuals).map(|&sum| f64::from(sum)), Vec::new());
    for (&(parent, kind), (first, white)) in offers.iter().zip(whiteners) {
        let scale = 0.5 / (rows.steps.len() as f64 * penalties.of_basis_term(kind, width(kind)).cost);
        let scores = white.times(sums.subrows(first, width(kind)));
        let promises = scores.col_iter().map(|own| scale * own.squared_norm_l2()).enumerate();
        found.extend(
            promises.filter(|&(_, promise)| promise > PROMISE).map(|(at, promise)| (at, (parent, kind), promise)),
        );
    }
    Ok(found)
}

/// For each variable, the basis terms that it has and the most promising others. `residuals` are those of `structure`.
pub(super) fn screen(
    rules: Rules,
    rows: &Rows,
    penalties: &Penalties,
    structure: &Structure,
    residuals: Mat<f64>,
) -> Result<Vec<Vec<Offer>>> {
    let residuals = standardised(residuals.as_ref()).map(|&value| value as f32);
    let latents = rows.scene.bounded_drivers.ncols();
    let kinds = [
        (Kind::Curve, rules.nonlinear),
        (Kind::Drift, rules.varying),
        (Kind::Modulation, rules.varying && latents > 0),
    ];
    let kinds = Vec::from_iter(kinds.into_iter().filter_map(|(kind, is_allowed)| is_allowed.then_some(kind)));
    let of_parents = |parents: &[usize]| {
        let offers = Vec::from_iter(parents.iter().flat_map(|&parent| kinds.iter().map(move |&kind| (parent, kind))));
        let found = promising(rows, penalties, &offers, residuals.as_ref())?.into_iter();
        Result::Ok(Vec::from_iter(found.filter(|&(effect, (parent, _), _)| rules.allows(parent, effect))))
    };
    let of_products = |effect: usize| {
        let (parents, mut found) =
            (if rules.nonlinear { &structure.equations[effect].parents[..] } else { &[] }, Vec::new());
        for (at, &other) in parents.iter().enumerate() {
            let offers = Vec::from_iter(parents[..at].iter().map(|&parent| (parent, Kind::Product(other))));
            let own = promising(rows, penalties, &offers, residuals.subcols(effect, 1))?;
            found.extend(own.into_iter().map(|(_, offer, promise)| (effect, offer, promise)));
        }
        Ok(found)
    };
    // Two causes may have an interaction and no main effects, so that neither is a parent yet. All pairs at lag 1 are
    // therefore screened.
    let pairs_are_few = rules.nonlinear && rules.variables <= MOST_PAIRED && rows.design.ncols() > rules.variables;
    let last_step = rules.variables..rules.variables * if pairs_are_few { 2 } else { 1 };
    let of_pairs = |other: usize| {
        let offers = Vec::from_iter((last_step.start..other).map(|parent| (parent, Kind::Product(other))));
        let mut found = promising(rows, penalties, &offers, residuals.as_ref())?;
        found.retain(|&(effect, (parent, _), _)| rules.allows(parent, effect) && rules.allows(other, effect));
        Ok(found)
    };
    let screened = 0..rows.design.ncols().min((rules.screened_lags + 1) * rules.variables);
    let parents = Vec::from_iter(BTreeSet::from_iter(screened.chain(structure.links().map(|(parent, _)| parent))));
    let found = parents
        .par_chunks(TOGETHER)
        .map(of_parents)
        .chain((0..rules.variables).into_par_iter().map(of_products))
        .chain(last_step.clone().into_par_iter().map(of_pairs));
    let mut found = found.collect::<Result<Vec<_>>>()?.concat();
    found.sort_by(|a, b| b.2.total_cmp(&a.2));

    let mut offers = vec![Vec::new(); rules.variables];
    structure.basis_terms().for_each(|(basis_term, effect)| offers[effect].push((basis_term.parent, basis_term.kind)));
    for (effect, offer, _) in found {
        let is_full = offers[effect].len() >= structure.equations[effect].basis_terms.len() + MAX_NEW_BASIS_TERMS;
        if !is_full && !offers[effect].contains(&offer) {
            offers[effect].push(offer);
        }
    }
    offers.iter_mut().for_each(|offers| offers.sort_unstable());
    Ok(offers)
}
