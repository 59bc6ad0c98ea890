//! What a fit was allowed to find, and what it left out. A model keeps it, since that bounds the doubt about its graph.

use super::estimate::Link;
use hindcause_engine::base::Result;
use hindcause_series::prepare::Season;
use hindcause_series::{Knowledge, Series};

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Scope {
    /// The longest lag that was searched. Models that were stored without it have none.
    pub lags: Option<usize>,
    pub knowledge: Knowledge,
    /// The months in which the equations hold, if not in all.
    pub season: Option<Season>,
    /// The [cancelling terms](super::Fit::corrections) that were taken out of the equations.
    pub cancelled: Vec<Link>,
}

impl Scope {
    /// For each step of a series, whether the equations hold there. Rows without dates are taken to be in season.
    pub fn in_season(&self, series: &Series) -> Result<Vec<bool>> {
        self.season
            .as_ref()
            .filter(|_| series.dates().is_some())
            .map_or_else(|| Ok(vec![true; series.steps()]), |season| season.within(series))
    }
}
