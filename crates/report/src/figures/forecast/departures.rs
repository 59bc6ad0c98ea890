//! Maps of a forecast. They show how far it is from what is usual, since the values would show little but the climate.

use super::{units, when};
use crate::map::Map;
use crate::svg::Figure;
use crate::svg::axis::round_up;
use crate::svg::colour::Diverging;
use crate::svg::text::shorten;
use hindcause_series::Series;
use hindcause_series::prepare::{Baseline, Preparation};
use std::collections::BTreeSet;

pub(super) const FILE: &str = "forecast_map.svg";
const MAX_FIELDS: usize = 3;

/// The first, middle and last step of the first member. `series` has the columns of the forecast `mean`, in its order.
pub fn of_departures(series: &Series, mean: &Series) -> Option<Figure> {
    let map = Map::new(mean.names(), mean.geography()?)?;
    let (usual, from) = [(true, "mean cycle"), (false, "mean")].into_iter().find_map(|(anomalies, name)| {
        let baseline = Baseline::fit(series, &[], &Preparation { anomalies, ..Preparation::default() }).ok()?;
        Some((baseline.at(mean).ok()?, name))
    })?;
    let (last, fields) = (mean.member_ranges()[0].end - 1, map.fields());
    let steps = if fields.len() > 1 { BTreeSet::from([0, last]) } else { BTreeSet::from([0, last / 2, last]) };
    let departures = |&step: &usize| Vec::from_iter(mean.row(step).iter().zip(usual.row(step)).map(|(a, b)| a - b));
    let departures = Vec::from_iter(steps.iter().map(departures));

    let mut sheet = map.sheet(FILE, "Forecast, less what is usual");
    for &field in fields.iter().take(MAX_FIELDS) {
        let variables = Vec::from_iter(map.sites_of(&[field]).map(|(variable, _)| variable));
        let scale = Diverging::for_most(departures.iter().flat_map(|all| variables.iter().map(|&at| all[at])));
        for (&step, values) in steps.iter().zip(&departures) {
            map.shade(&mut sheet, &[field], (values, scale), &format!("Step {}, {}", step + 1, when(mean, step)));
        }
        let units = shorten(units(mean, variables[0]), 200.0);
        let units = if units.is_empty() { "the data's units" } else { &units };
        sheet.colour_bar(scale, &format!("Departure from the {from}, in {units}"));
    }
    if fields.len() > MAX_FIELDS {
        sheet.note(&format!("These are the first {MAX_FIELDS} of {} fields.", fields.len()));
    }
    mean.member(0).iter().for_each(|member| sheet.note(&format!("This is the first series, {member}.")));
    map.credit(&mut sheet);
    Some(sheet.finish(format!(
        "The forecast at each place, less that place's {from} over all the data. Departures fade where the model can \
         say little. The values themselves are in forecast.nc, with their bounds."
    )))
}

impl Diverging {
    /// A round scale that holds all but a few of the values. NaN is passed over.
    pub(super) fn for_most(values: impl Iterator<Item = f64>) -> Diverging {
        let mut sizes = Vec::from_iter(values.map(f64::abs).filter(|size| size.is_normal()));
        sizes.sort_by(f64::total_cmp);
        let most = sizes.get(sizes.len() * 49 / 50).copied().unwrap_or(1.0);
        Diverging { top: round_up(most) }
    }
}
