//! Questions to a fitted model: what a change does, what would have happened, why something did, and whether the
//! network is the same in two sets of rows. `docs/effects.md` has the methods.

mod attribution;
mod compare;
mod curves;
mod intervals;
mod intervention;
mod period;
mod posterior;
mod readings;
mod regression;
mod response;
mod what_if;

pub use attribution::{Attribution, Contribution, Contributions, Source};
pub use compare::{Comparison, EdgeDifference, Sides};
pub use curves::EdgeCurve;
pub use response::{Effect, Mediator, Responses};
pub use what_if::{Replay, WhatIf};

use super::system::System;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Warning;

/// The share of the cases in which an interval should hold the truth.
pub const COVERAGE: f64 = 0.9;

/// In a stationary series, a shock of the size of a variable's noise moves nothing by more than one standard deviation,
/// since its effects are part of that variance. A model in which it moves something by this many is unstable.
const UNSTABLE: f64 = 5.0;

fn require_finite(option: &str, value: Option<f64>) -> Result<()> {
    Error::require(value.is_none_or(f64::is_finite), || format!("`{option}` must be a finite number"))
}

impl System<'_> {
    /// What to be wary of in any answer about this many consecutive steps.
    fn warnings(&self, steps: usize) -> Result<Vec<Warning>> {
        let mut warnings = self.model.warnings_for(self.series)?;
        if !self.model.is_additive() {
            let message = "The paper estimator has no explicit equations, so its mean weights stand in for them, as a linear model.";
            warnings.push(Warning::new("linearised", message.into()));
        }
        if !self.model.scope.cancelled.is_empty() {
            let message = "The answer uses the cancelling terms that the fit took out of its graph, since they may be real. Intervals allow that they are not.";
            warnings.push(Warning::new("cancelling-terms-used", message.into()));
        }
        let in_season = self.model.scope.in_season(self.series)?;
        let longest = in_season.chunk_by(|a, b| a == b).filter(|run| run[0]).map(<[bool]>::len).max().unwrap_or(0);
        if let Some(season) = self.model.scope.season.as_ref().filter(|_| steps > longest) {
            let message = format!(
                "The equations were fitted for {season}, which has {longest} steps. This answer spans {steps}, and takes them to hold in the other months too."
            );
            warnings.push(Warning::new("beyond-season", message));
        }
        Ok(warnings)
    }
}
