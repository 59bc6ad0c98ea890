//! Screens every possible bend with a score test, so that the search weighs only those few that have a chance.
//! Where all edges are linear and constant there are none, and only the screening is paid for.

use super::Rules;
use super::evidence::Rows;
use super::prices::Prices;
use crate::base::Result;
use crate::cadre::structure::{Kind, Structure};
use crate::linalg::dense::{moments, standardised, whitener, with_ridge};
use faer::{Mat, MatRef};
use rayon::prelude::*;

/// A bend that has no weights yet: its parent and its kind.
pub(super) type Offer = (usize, Kind);

/// The most bends of one equation, and the most new ones offered to it.
pub(super) const MAX_BENDS: usize = 12;
const MAX_NEW: usize = 6;
/// The share of its price that a bend must promise. The test underrates it, as no other weight can adjust.
const PROMISE: f64 = 0.3;

/// For each variable, the bends that it has and the most promising others. `residuals` are those of `structure`.
pub(super) fn screen(
    rules: Rules,
    rows: &Rows,
    prices: &Prices,
    structure: &Structure,
    residuals: Mat<f64>,
) -> Result<Vec<Vec<Offer>>> {
    let (residuals, latents) = (standardised(residuals.as_ref()), rows.scene.levers.ncols());
    // The promise of a bend for each of these residuals, beyond what its parent does linearly.
    let promise = |(parent, kind): Offer, residuals: MatRef<f64>| -> Result<Vec<f64>> {
        let (mut units, linear) =
            (rows.given_drivers(kind.units(parent, rows.scene, &rows.steps)), rows.design.subcols(parent, 1));
        units -= linear * (linear.transpose() * &units * faer::Scale(1.0 / (linear.squared_norm_l2() + 1e-9)));
        let white = whitener(with_ridge(moments(units.as_ref(), units.as_ref()), 1e-4).as_ref())?;
        let scale = 0.5 * rows.steps.len() as f64 / prices.of_bend(kind, kind.width(latents));
        Ok((white * moments(units.as_ref(), residuals))
            .col_iter()
            .map(|scores| scale * scores.squared_norm_l2())
            .collect())
    };

    let kinds = [
        (Kind::Curve, rules.nonlinear),
        (Kind::Drift, rules.varying),
        (Kind::Modulation, rules.varying && latents > 0),
    ];
    let kinds = Vec::from_iter(kinds.into_iter().filter_map(|(kind, is_allowed)| is_allowed.then_some(kind)));
    let dependants = rules.pairs.map(|_| rules.constraints.dependants());
    let of_parent = |parent: usize| {
        let near = dependants.as_ref().map(|all| &all[parent % rules.variables]);
        let own = near.map(|near| Mat::from_fn(residuals.nrows(), near.len(), |row, at| residuals[(row, near[at])]));
        let mut found = Vec::new();
        for &kind in &kinds {
            for (at, promise) in
                promise((parent, kind), own.as_ref().unwrap_or(&residuals).as_ref())?.into_iter().enumerate()
            {
                let effect = near.map_or(at, |near| near[at]);
                found.extend((promise > PROMISE && rules.allows(parent, effect)).then_some((
                    effect,
                    (parent, kind),
                    promise,
                )));
            }
        }
        Ok(found)
    };
    let of_products = |effect: usize| {
        let parents = if rules.nonlinear { &structure.equations[effect].parents[..] } else { &[] };
        let pairs = (0..parents.len()).flat_map(|a| (0..a).map(move |b| (parents[b], Kind::Product(parents[a]))));
        pairs
            .map(|offer| Ok((effect, offer, promise(offer, residuals.subcols(effect, 1))?[0])))
            .collect::<Result<Vec<_>>>()
    };
    let found = (0..rows.design.ncols())
        .into_par_iter()
        .map(of_parent)
        .chain((0..rules.variables).into_par_iter().map(of_products));
    let mut found = found.collect::<Result<Vec<_>>>()?.concat();
    found.sort_by(|a, b| b.2.total_cmp(&a.2));

    let mut offers = vec![Vec::new(); rules.variables];
    structure.bends().for_each(|(bend, effect)| offers[effect].push((bend.parent, bend.kind)));
    for (effect, offer, promise) in found {
        let is_full = offers[effect].len() >= structure.equations[effect].bends.len() + MAX_NEW;
        if promise > PROMISE && !is_full && !offers[effect].contains(&offer) {
            offers[effect].push(offer);
        }
    }
    offers.iter_mut().for_each(|offers| offers.sort_unstable());
    Ok(offers)
}
