//! Some origins, and the times of the steps that are forecast from them.

use super::cycles::Phases;
use super::panel::Panel;
use hindcause_series::Series;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// Rows of the panel, which must rise.
    pub origins: &'a [usize],
    /// For each origin, the row of `phases` and `baseline` that has its first step.
    pub firsts: &'a [usize],
    pub phases: &'a Phases,
    /// The cycle and trend that were taken out of the data, if any.
    pub baseline: Option<&'a Series>,
}

impl<'a> Block<'a> {
    /// For origins whose steps are rows of the panel too.
    pub fn within(panel: &'a Panel, origins: &'a [usize], baseline: Option<&'a Series>) -> Self {
        Block { origins, firsts: origins, phases: &panel.phases, baseline }
    }

    /// The row of a step from the origin at this position.
    pub fn row(&self, step: usize, at: usize) -> usize {
        self.firsts[at] + step
    }

    /// The baseline of a column there.
    pub fn offset(&self, column: usize, step: usize, at: usize) -> f64 {
        self.baseline.map_or(0.0, |baseline| baseline.row(self.row(step, at))[column])
    }
}
