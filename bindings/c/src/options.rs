//! The command line's options, by name, as fields of the library's settings.

use super::status::{Outcome, bad_input};
use hindcause::cadre::Cadre;
use hindcause::data::input::Input;
use hindcause::data::region::{latitudes, longitudes};
use hindcause::data::table::Source;
use hindcause::data::{Knowledge, NamedEdge};
use hindcause::forecast::Forecaster;
use hindcause::slcd::Slcd;
use serde::de::value::{Error, StrDeserializer};
use std::fmt::Display;
use std::str::FromStr;

/// Each `set_` function says whether it knew the name. A value that it refuses changes nothing.
type Known = Outcome<bool>;

fn parse<T: FromStr<Err: Display>>(value: &str) -> Outcome<T> {
    value.parse().map_err(|cause: T::Err| bad_input(cause.to_string()))
}

/// The name of one of an enum's variants.
pub(crate) fn word<T: serde::de::DeserializeOwned>(value: &str) -> Outcome<T> {
    T::deserialize(StrDeserializer::<Error>::new(value)).map_err(|cause| bad_input(cause.to_string()))
}

fn switch(value: &str) -> Outcome<bool> {
    match value {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(bad_input("expected true or false".into())),
    }
}

fn list(value: &str) -> impl Iterator<Item = String> {
    value.split(',').map(str::to_owned)
}

pub(crate) fn set_input(input: &mut Input, name: &str, value: &str) -> Known {
    let Input { table, rename, selection, coordinates, region, preparation } = input;
    match name {
        "columns" => table.columns.extend(list(value)),
        "drop" => table.drop.extend(list(value)),
        "missing" => table.missing = parse(value)?,
        "decimal" => table.decimal = Some(word(value)?),
        "series" => table.series = Some(value.into()),
        "wide" => table.wide.extend(list(value)),
        "sheet" => table.sheet = Some(value.into()),
        "rename" => rename.extend(value.split(',').map(parse).collect::<Outcome<Vec<_>>>()?),
        "var" => selection.variables.extend(list(value)),
        "level" => selection.levels.extend(list(value)),
        "member" => selection.members.extend(list(value)),
        "select" => selection.entries.push(value.into()),
        "coordinates" => *coordinates = Some(value.into()),
        "lat" => region.lat = Some(latitudes(value)?),
        "lon" => region.lon = Some(longitudes(value)?),
        "coarsen" => region.coarsen = Some(parse(value)?),
        "only" => region.only = Some(word(value)?),
        "mask" => region.mask = Some(value.into()),
        "mask-var" => region.mask_var = Some(value.into()),
        "time" => preparation.time = Some(parse(value)?),
        "season" => preparation.season = Some(parse(value)?),
        "average" => preparation.average = Some(parse(value)?),
        "anomalies" => preparation.anomalies = switch(value)?,
        "base" => preparation.base = Some(parse(value)?),
        "period" => preparation.period = Some(parse(value)?),
        "detrend" => preparation.detrend = switch(value)?,
        _ => return Ok(false),
    }
    Ok(true)
}

pub(crate) fn set_cadre(cadre: &mut Cadre, name: &str, value: &str) -> Known {
    let Cadre { knowledge, paper, .. } = cadre;
    match name {
        "seed" => cadre.seed = parse(value)?,
        "device" => cadre.device = word(value)?,
        "estimator" => cadre.estimator = word(value)?,
        "latents" => cadre.latents = Some(parse(value)?),
        "lags" => cadre.lags = Some(parse(value)?),
        "latent-lags" => cadre.latent_lags = Some(parse(value)?),
        "driver-delay" => cadre.driver_delay = Some(parse(value)?),
        "linear-edges" => cadre.linear_edges = switch(value)?,
        "keep-trends" => cadre.keep_trends = switch(value)?,
        "constant-edges" => cadre.constant_edges = switch(value)?,
        "independent-rows" => cadre.independent_rows = switch(value)?,
        "bootstrap" => cadre.bootstrap = parse(value)?,
        "restarts" => cadre.restarts = Some(parse(value)?),
        "knowledge" => {
            let rules = hindcause::data::read_rules(Source::Path(value.as_ref()))?;
            knowledge.required.extend(rules.required);
            knowledge.forbidden.extend(rules.forbidden);
            knowledge.forbidden_links.extend(rules.forbidden_links);
        }
        "tier" => knowledge.tiers.push(value.split(',').map(|name| name.trim().to_owned()).collect()),
        "max-distance" => knowledge.max_distance = Some(if value == "none" { f64::INFINITY } else { parse(value)? }),
        "width" => paper.prior_width = parse(value)?,
        "depth" => paper.prior_depth = parse(value)?,
        "coder-width" => paper.coder_width = Some(parse(value)?),
        "batch" => paper.batch = parse(value)?,
        "steps" => paper.steps = parse(value)?,
        "rate" => paper.rate = parse(value)?,
        "kl-s" => paper.kl_s = parse(value)?,
        "kl-z" => paper.kl_z = parse(value)?,
        "sparsity" => paper.sparsity = parse(value)?,
        "acyclicity" => paper.acyclicity = parse(value)?,
        "threshold" => paper.threshold = parse(value)?,
        _ => return Ok(false),
    }
    Ok(true)
}

pub(crate) fn add_rule(knowledge: &mut Knowledge, rule: &str, edge: NamedEdge) -> Outcome {
    match rule {
        "require" => knowledge.required.push(edge),
        "forbid" => knowledge.forbidden.push(edge),
        "forbid-link" => knowledge.forbidden_links.push(edge),
        _ => return Err(bad_input(format!("the rule must be require, forbid or forbid-link, not {rule:?}"))),
    }
    Ok(())
}

pub(crate) fn set_slcd(slcd: &mut Slcd, name: &str, value: &str) -> Known {
    let smoothing = &mut slcd.smoothing;
    match name {
        "seed" => slcd.seed = parse(value)?,
        "solver" => slcd.solver = word(value)?,
        "tau" => slcd.tau = Some(parse(value)?),
        "sigma" => smoothing.sigma = parse(value)?,
        "lambda" => smoothing.lambda = Some(parse(value)?),
        "iterations" => smoothing.iterations = parse(value)?,
        "restarts" => smoothing.restarts = Some(parse(value)?),
        "no-finish" => smoothing.finish = !switch(value)?,
        "rounds" => smoothing.rounds = parse(value)?,
        "epsilon1" => smoothing.reconstruction_tolerance = Some(parse(value)?),
        "epsilon2" => smoothing.covariance_tolerance = Some(parse(value)?),
        _ => return Ok(false),
    }
    Ok(true)
}

pub(crate) fn set_forecaster(forecaster: &mut Forecaster, name: &str, value: &str) -> Known {
    match name {
        "seed" => forecaster.seed = parse(value)?,
        "device" => forecaster.device = word(value)?,
        "horizon" => forecaster.horizon = parse(value)?,
        "lookback" => forecaster.lookback = Some(parse(value)?),
        "split" => forecaster.split = Some(parse(value)?),
        "learned" => forecaster.learned = word(value)?,
        "no-refit" => forecaster.no_refit = switch(value)?,
        _ => return Ok(false),
    }
    Ok(true)
}
