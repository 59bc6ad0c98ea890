//! The variables of several inputs: their names, which of them are used, and which inputs share them.

use crate::table::TableOptions;
use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::{Labelled, Record};
use hindcause_series::{Position, Series, Warning, list_names};
use std::collections::{HashMap, HashSet};

/// If the inputs hold several fields, puts its field's name before a name such as `lat0_lon5`, or a station's.
pub(super) fn qualify(parts: &mut [Labelled]) {
    let fields = parts.iter().filter_map(|part| part.1.geography()).flat_map(|geography| &geography.fields);
    if HashSet::<_>::from_iter(fields.map(|field| &field.name).filter(|name| !name.is_empty())).len() < 2 {
        return;
    }
    for (_, series) in parts {
        let Some(geography) = series.geography().cloned() else { continue };
        for (name, site) in series.names_mut().iter_mut().zip(&geography.sites) {
            let field = site.map_or("", |site| &geography.fields[site.field].name);
            let has_it = Position::from_name(name).map_or(name.starts_with(field), |(own, _)| !own.is_empty());
            if !field.is_empty() && !has_it {
                *name = format!("{field}_{name}");
            }
        }
    }
}

/// Keeps the variables that the options choose, and adds the names of the others to `unused`.
pub(super) fn choose(
    parts: Vec<Labelled>,
    options: &TableOptions,
    unused: &mut Vec<String>,
    record: &mut Record,
) -> Result<Vec<Labelled>> {
    let [chosen, dropped] =
        [&options.columns, &options.drop].map(|list| HashSet::from_iter(list.iter().map(String::as_str)));
    let (mut kept, mut idle) = (Vec::new(), Vec::new());
    for (label, series) in parts {
        let is_in = |list: &HashSet<&str>, name: &str| {
            list.contains(name) || series.category_named(name).is_some_and(|(column, _)| list.contains(column))
        };
        let is_used = |name: &str| (chosen.is_empty() || is_in(&chosen, name)) && !is_in(&dropped, name);
        unused.extend(series.known_names().filter(|name| !is_used(name)).cloned());
        match Vec::from_iter((0..series.names().len()).filter(|&at| is_used(&series.names()[at]))) {
            none if none.is_empty() => idle.push(label),
            variables => kept.push((label, series.select(&variables))),
        }
    }
    Error::require(!kept.is_empty(), || match options.drop.is_empty() {
        true => format!("none of the columns {} is one of {}", list_names(unused), list_names(&options.columns)),
        false => "--columns and --drop leave no variable".into(),
    })?;
    record.warnings.extend(Warning::set_aside("unused-files", "having none of the chosen variables", &idle));
    Ok(kept)
}

/// Sorts inputs into groups that have the same variables, in the order given. Groups may have none in common.
pub(super) fn group(parts: Vec<Labelled>) -> Result<Vec<Vec<Labelled>>> {
    let (mut groups, mut owners) = (Vec::<Vec<Labelled>>::new(), HashMap::<String, usize>::new());
    for (label, series) in parts {
        match series.names().iter().find_map(|name| owners.get(name)) {
            Some(&group) => {
                let (first_label, first) = &groups[group][0];
                first.require_same_variables([first_label, &label], &series).map_err(|cause| {
                    Error::Input(format!(
                        "{cause}. Inputs are joined on time only if no name is in both; rename or --drop some"
                    ))
                })?;
                groups[group].push((label, series));
            }
            None => {
                owners.extend(series.names().iter().map(|name| (name.clone(), groups.len())));
                groups.push(vec![(label, series)]);
            }
        }
    }
    Ok(groups)
}

/// Removes the cells of a grid that never have a value, unless they were asked for by name, and adds them to `unused`.
pub(super) fn without_land(
    series: Series,
    asked: &[String],
    unused: &mut Vec<String>,
    record: &mut Record,
) -> Result<Series> {
    let Some(geography) = series.geography().filter(|_| asked.is_empty()) else { return Ok(series) };
    let mut land = Vec::from_iter(
        (0..series.names().len()).filter(|&at| geography.sites[at].is_some_and(|site| site.cell.is_some())),
    );
    let cells = land.len();
    (0..series.steps()).for_each(|step| land.retain(|&at| series.row(step)[at].is_nan()));
    if land.is_empty() {
        return Ok(series);
    }
    Error::require(land.len() < cells, || "no cell of the field has a value at the times and places asked for".into())?;
    record.steps.push(format!("Left out {} of the {cells} cells, which have no values, as over land.", land.len()));
    unused.extend(land.iter().map(|&at| series.names()[at].clone()));
    let kept = Vec::from_iter((0..series.names().len()).filter(|at| land.binary_search(at).is_err()));
    Ok(series.select(&kept))
}
