//! Looks for effects at longer lags than a fit has tried.

use super::LinearFit;
use crate::cadre::constants::{FALSE_ALARM, LONG_LAG_EFFECT};
use crate::cadre::covariance::with_neighbours;
use crate::cadre::search::Rules;
use crate::cadre::structure::Scene;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{lagged_rows, regress, standardised, take_rows};
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::Standardised;

/// The longest lag, up to `most`, at which one noise term of the fit predicts another. If there is none, it is the lag
/// of the rules.
pub(in crate::cadre) fn longest_lag(fit: &LinearFit, data: &Standardised, rules: Rules, most: usize) -> Result<usize> {
    if most <= rules.lags {
        return Ok(rules.lags);
    }
    let drivers = lagged_rows(fit.drivers.as_ref(), &Vec::from_iter(0..data.steps()), fit.delay());
    let residuals = fit.structure.residuals(Scene::without_drivers(data));
    let noise =
        standardised((&residuals - drivers.times(regress(drivers.as_ref(), residuals.as_ref(), 1e-6)?)).as_ref());
    // The noise is clipped, so that two outliers that happen to lie some lag apart do not count as an effect.
    let noise =
        standardised(Mat::from_fn(noise.nrows(), noise.ncols(), |step, i| noise[(step, i)].clamp(-3.0, 3.0)).as_ref());

    let steps = data.usable_steps(most);
    let tests = (rules.variables * rules.most_neighbours * (most - rules.lags)) as f64;
    let by_chance = 2.0 * (tests / FALSE_ALARM).ln();
    let (least, now) = (LONG_LAG_EFFECT.max(by_chance / steps.len() as f64), take_rows(noise.as_ref(), &steps));
    let matters = |&lag: &usize| {
        let earlier = take_rows(noise.as_ref(), &Vec::from_iter(steps.iter().map(|step| step - lag)));
        with_neighbours(rules.constraints, earlier.as_ref(), now.as_ref()).any(|(cause, effect, correlation)| {
            // White's form of the statistic, which a few coinciding events cannot make large.
            let products = || earlier.col(cause).iter().zip(now.col(effect).iter()).map(|(a, b)| a * b);
            correlation.powi(2) > least
                && rules.constraints.allows(cause, effect, lag)
                && products().sum::<f64>().powi(2) > by_chance * products().map(|own| own * own).sum::<f64>()
        })
    };
    Ok((rules.lags + 1..=most).rev().find(matters).unwrap_or(rules.lags))
}
