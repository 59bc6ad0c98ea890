//! The levels at which variables are read: saying which they are, and keeping apart files that have different ones.

use super::names::is_among;
use super::plan::Plan;
use super::selection::pascals_in;
use hindcause_engine::base::Result;
use hindcause_series::Series;
use hindcause_series::prepare::Labelled;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Levels beyond this many are counted, and not listed.
const LISTED: usize = 12;

/// Where in the vertical one variable of one input is read.
#[derive(Clone)]
pub struct Levels {
    variable: String,
    /// Such as `500 hPa` or `2 m`. A pressure is in hPa whatever the file has, so equal levels are equal here.
    heights: Vec<String>,
    /// What tells the first of them in a name, such as `plev50000`.
    suffix: String,
}

impl Levels {
    /// Nothing for a variable without a vertical coordinate.
    pub(super) fn of(plan: &Plan) -> Option<Levels> {
        let pick = plan.levels()?;
        let units = pick.units.as_ref()?;
        let height = |label: &String| match label.parse::<f64>().ok().zip(pascals_in(units)) {
            Some((number, pascals)) => format!("{} hPa", (number * pascals / 100.0) as f32),
            None if is_among(units, &["", "1", "level"]) => format!("level {label}"),
            None if is_among(units, &["meter", "meters", "metre", "metres"]) => format!("{label} m"),
            None => format!("{label} {units}"),
        };
        let (heights, suffix) = (pick.labels.iter().map(height).collect(), format!("{}{}", pick.name, pick.labels[0]));
        Some(Levels { variable: plan.variable.path.clone(), heights, suffix })
    }

    /// Says which levels were read from the inputs. A variable that is at one level in one input and at another in the
    /// next gets the level into its name, as when one file has both.
    pub(crate) fn tell(levels: &[Vec<Levels>], parts: Vec<Labelled>, steps: &mut Vec<String>) -> Result<Vec<Labelled>> {
        let (mut sentences, mut suffixes) = (BTreeSet::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for own in levels.iter().flatten() {
            let sentence = format!("Took {own}.");
            steps.extend(sentences.insert(sentence.clone()).then_some(sentence));
            suffixes.entry(&own.variable).or_default().entry(&own.heights).or_insert(&own.suffix);
        }
        let rename = |((label, mut series), levels): (Labelled, &Vec<Levels>)| {
            for Levels { variable, heights, .. } in levels {
                if heights.len() == 1 && suffixes[variable].len() > 1 {
                    series = renamed(series, variable, &format!("{variable}_{}", suffixes[variable][heights]))?;
                }
            }
            Ok((label, series))
        };
        parts.into_iter().zip(levels).map(rename).collect()
    }
}

/// Such as `ta at 500 hPa, 850 hPa`.
impl fmt::Display for Levels {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Levels { variable, heights, .. } = self;
        match &heights[..] {
            [first, .., last] if heights.len() > LISTED => {
                write!(out, "{variable} at {} levels, from {first} to {last}", heights.len())
            }
            _ => write!(out, "{variable} at {}", heights.join(", ")),
        }
    }
}

/// Gives a variable a `new` name, in its field and in the columns that are called after it.
fn renamed(mut series: Series, old: &str, new: &str) -> Result<Series> {
    let mut geography = series.geography().cloned();
    for (at, name) in series.names_mut().iter_mut().enumerate() {
        let field = geography.as_ref().and_then(|own| Some(&own.fields[own.sites[at]?.field].name));
        if let Some(place) = name.strip_prefix(old).filter(|_| field.unwrap_or(name) == old) {
            *name = format!("{new}{place}");
        }
    }
    for field in geography.iter_mut().flat_map(|own| &mut own.fields).filter(|field| field.name == old) {
        field.name = new.to_owned();
    }
    match geography {
        Some(geography) => series.with_geography(geography),
        None => Ok(series),
    }
}
