//! What a file has to offer, so that options meant for several files can be narrowed to this one.

use super::plan::Plan;
use super::steps::Steps;
use super::store::with_catalogue;
use super::{Levels, Selection, Store};
use hindcause_engine::base::Result;
use hindcause_series::{Series, Span};

/// What a dataset holds, as far as that can be told without reading its values.
pub struct Survey {
    /// The part of the selection that applies to the file.
    pub selection: Selection,
    /// The variables that this reads, each with its levels.
    pub variables: Vec<String>,
    /// The vertical levels of the variables.
    pub levels: Vec<Levels>,
    /// Whether the values have latitudes and longitudes.
    pub has_places: bool,
    /// Whether those places form a grid.
    pub has_grid: bool,
    /// If its dates all lie outside the span: what they are.
    pub outside: Option<String>,
}

/// Reads no data. Unless the selection `must_apply`, variables that the file lacks are left out of it.
pub fn survey(store: Store, selection: &Selection, must_apply: bool, span: Option<Span>) -> Result<Survey> {
    with_catalogue(store, |catalogue| {
        let mut selection = selection.clone();
        selection.variables.retain(|name| must_apply || catalogue.named(name).is_ok());
        let variables = catalogue.choose(&selection.variables)?;
        let plan = |selection: &Selection| {
            variables.iter().map(|variable| Plan::new(catalogue, variable, selection)).collect::<Result<Vec<_>>>()
        };
        if !must_apply && !selection.levels.is_empty() {
            let whole = plan(&Selection { levels: vec!["all".into()], ..selection.clone() })?;
            let mut offered = Vec::new();
            for entry in &selection.levels {
                offered.extend(Plan::any_has_level(&whole, entry)?.then(|| entry.clone()));
            }
            // A file that has levels to choose from, and none of those wanted, is refused.
            if !offered.is_empty() || whole.iter().all(|plan| plan.level.is_none()) {
                selection.levels = offered;
            }
        }
        let plans = plan(&selection)?;
        selection.members.retain(|_| must_apply || plans[0].members.is_some());
        let can_pick = |entry: &String| {
            entry.split_once('=').is_some_and(|(name, _)| plans.iter().any(|plan| plan.can_pick(name)))
        };
        selection.entries.retain(|entry| must_apply || can_pick(entry));

        let mut outside = None;
        if let Some(span) = span {
            let steps = Steps::new(catalogue, &plans, None, &mut Vec::new())?;
            let times = steps.mark(Series::without_variables(steps.indices.len()))?;
            outside = times
                .dates()
                .filter(|dates| !dates.steps.iter().any(|&date| span.contains(date)))
                .map(|_| times.extent());
        }
        let mut locations = plans.iter().filter_map(|plan| plan.axes.location.as_ref());
        let read = |plan: &Plan| Levels::of(plan).map_or_else(|| plan.variable.path.clone(), |own| own.to_string());
        Ok(Survey {
            selection,
            variables: plans.iter().map(read).collect(),
            levels: plans.iter().filter_map(Levels::of).collect(),
            has_places: locations.clone().next().is_some(),
            has_grid: locations.any(|location| location.is_grid()),
            outside,
        })
    })
}
