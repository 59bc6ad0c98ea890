//! Circular variables, such as the direction of the wind. Each is forecast as its cosine and its sine.

use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Series;
use std::borrow::Cow;
use std::f64::consts::{PI, TAU};
use std::str::FromStr;

/// A column whose values go round in a circle.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Circular {
    /// The column's name.
    pub name: String,
    /// The value that is the same as zero, such as 360.
    pub period: f64,
}

impl FromStr for Circular {
    type Err = Error;

    fn from_str(text: &str) -> Result<Circular> {
        let read =
            |(name, period): (&str, &str)| Some(Circular { name: name.into(), period: period.trim().parse().ok()? });
        text.rsplit_once('=')
            .and_then(read)
            .ok_or_else(|| Error::Input("expected NAME=PERIOD, such as direction=360".into()))
    }
}

impl Circular {
    /// The name of the column that holds its sine.
    pub(super) fn sine(&self) -> String {
        format!("{} (sine)", self.name)
    }

    /// Its forecasts from those of its cosine and sine. Each has the means, the bounds and any quantiles, at these
    /// probabilities. The means are from 0 up to the period; the others lie around them, and so may pass either end.
    pub(super) fn joined(&self, cosines: &[Mat<f64>], sines: &[Mat<f64>], levels: &[f64]) -> Vec<Mat<f64>> {
        let part = |part: usize| {
            Mat::from_fn(cosines[0].nrows(), cosines[0].ncols(), |step, at| {
                let [cosine, sine] = [cosines, sines].map(|own| own[0][(step, at)]);
                let (mean, length) = (sine.atan2(cosine).rem_euclid(TAU) % TAU, cosine.hypot(sine));
                let Some(side) = part.checked_sub(1).map(|level| 2.0 * levels[level] - 1.0) else {
                    return mean / TAU * self.period;
                };
                // By the delta method, errors across the mean direction turn it by their size over its length. That can
                // be no more than if every direction were as likely as any other.
                let [along_cosine, along_sine] = [cosines, sines].map(|own| own[part][(step, at)] - own[0][(step, at)]);
                let across = (along_cosine * mean.sin()).hypot(along_sine * mean.cos());
                (mean + (across / length).min(PI * side.abs()).copysign(side)) / TAU * self.period
            })
        };
        (0..cosines.len()).map(part).collect()
    }
}

/// The series with each circular column's cosine in its place, and their sines after all other columns.
pub(super) fn unrolled<'s>(series: &'s Series, angles: &[Circular]) -> Result<Cow<'s, Series>> {
    if angles.is_empty() {
        return Ok(Cow::Borrowed(series));
    }
    let position = |Circular { name, period }: &Circular| {
        Error::require(period.is_finite() && *period > 0.0, || {
            format!("the period of {name:?} must be above 0, not {period}")
        })?;
        series
            .names()
            .iter()
            .position(|own| own == name)
            .ok_or_else(|| Error::Input(format!("the data has no column {name:?}")))
    };
    let (positions, columns) = (angles.iter().map(position).collect::<Result<Vec<_>>>()?, series.names().len());
    let names = Vec::from_iter(series.names().iter().cloned().chain(angles.iter().map(Circular::sine)));
    hindcause_series::require_distinct(&names)?;
    Ok(Cow::Owned(series.alongside(names, |row, column| {
        let radians = |angle: usize| series.row(row)[positions[angle]] / angles[angle].period * TAU;
        match (column.checked_sub(columns), positions.iter().position(|&own| own == column)) {
            (Some(angle), _) => radians(angle).sin(),
            (None, Some(angle)) => radians(angle).cos(),
            (None, None) => series.row(row)[column],
        }
    })))
}
