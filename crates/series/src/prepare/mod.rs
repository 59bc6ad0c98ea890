//! Preparation in time: a range, a season, means, anomalies and detrending, in that order.

mod average;
mod baseline;
mod cycle;
mod describe;
mod leftover;
mod regression;
mod season;
mod settings;

pub use average::Average;
pub use baseline::Baseline;
pub use leftover::cycles_left;
pub use season::Season;
pub use season::month_named;
pub use settings::Preparation;

use crate::{Cadence, Series, Span, Warning};
use average::Periods;
use hindcause_engine::base::{Error, Result};

const MAX_PERIOD: u32 = 1_000_000;

/// What was done to some data, and what to be wary of.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Record {
    /// A sentence for each step.
    pub steps: Vec<String>,
    /// What was set aside, left out or taken as missing.
    pub warnings: Vec<Warning>,
}

/// A series, and the name by which messages know it.
pub type Labelled = (String, Series);

impl Preparation {
    /// Prepares a series. Also gives the cycle and trend that were subtracted, if any were.
    pub fn apply(&self, series: Series, record: &mut Record) -> Result<(Series, Option<Baseline>)> {
        self.check()?;
        self.apply_joining(vec![("the series".into(), series)], |mut parts, _| Ok(parts.remove(0).1), None, record)
    }

    /// The steps that choose and average rows; and those that are fitted to data, and so must see no test rows.
    pub fn split_for_forecast(&self) -> Result<(Preparation, Preparation)> {
        self.check()?;
        let is_broken = self.season.as_ref().is_some_and(|season| !season.is_one_month())
            && !matches!(self.average, Some(Average::Season | Average::Year));
        Error::require(!is_broken, || "a forecast needs unbroken time, so --season needs --average season".into())?;
        let Preparation { time, season, average, .. } = self.clone();
        let fitted = Preparation { time: None, season: None, average: None, ..self.clone() };
        Ok((Preparation { time, season, average, ..Preparation::default() }, fitted))
    }

    /// Takes out the season, unless it makes rows of its own: means, or one month a year. A model with lags can then
    /// keep the other months, for the causes of what happens in the season.
    pub fn take_season(&mut self) -> Option<Season> {
        let keeps_steps = matches!(self.average, None | Some(Average::Hour | Average::Day | Average::Month));
        self.season.take_if(|season| keeps_steps && !season.is_one_month())
    }

    /// Refuses options that contradict each other.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        Error::require(self.anomalies || self.base.is_none() && self.period.is_none(), || {
            "--base and --period say how anomalies are taken; add --anomalies".into()
        })?;
        Error::require(self.period.is_none_or(|period| (1..=MAX_PERIOD).contains(&period)), || {
            format!("--period must be from 1 to {MAX_PERIOD}")
        })?;
        Error::require(self.average != Some(Average::Rows(0)), || "--average needs at least 1 row".into())
    }

    /// The time range together with the base period, if not all times are needed.
    #[doc(hidden)]
    pub fn span_needed(&self) -> Option<Span> {
        let (time, base) = (self.time?, self.base.or(self.time)?);
        Some(Span {
            first: time.first.min(base.first),
            last: time.last.zip(base.last).map(|(time, base)| time.max(base)),
        })
    }

    /// Prepares series of different variables as one. They are cut and averaged before they are joined, so they may
    /// differ in frequency, and a base period need not lie in their common span. A `fitted` baseline is used as it is.
    #[doc(hidden)]
    pub fn apply_joining(
        &self,
        parts: Vec<Labelled>,
        join: impl FnOnce(Vec<Labelled>, &mut Record) -> Result<Series>,
        fitted: Option<Baseline>,
        record: &mut Record,
    ) -> Result<(Series, Option<Baseline>)> {
        let (mut base, mut chosen) = (Vec::new(), Vec::new());
        for (label, series) in parts {
            let blame = |cause| Error::Input(format!("{label}: {cause}"));
            if let Some(span) = self.base.filter(|_| fitted.is_none()) {
                let cut = self.choose(&series, Some(("--base", span)), &mut Vec::new()).map_err(blame)?;
                base.push(cut.unwrap_or_else(|| series.clone()));
                record.warnings.extend(describe::base_beyond(&label, &series, span));
            }
            let time = self.time.map(|span| ("--time", span));
            let cut = self.choose(&series, time, &mut record.warnings).map_err(blame)?;
            chosen.push((label, cut.unwrap_or(series)));
        }
        record.steps.extend(self.describe_choice());
        let mut series = join(chosen, record)?;

        let is_new = fitted.is_none();
        let baseline = match fitted {
            None if self.anomalies || self.detrend => Some(Baseline::fit(&series, &base, self)?),
            fitted => fitted,
        };
        if let Some(baseline) = &baseline {
            series = baseline.subtract(series, &mut record.warnings)?;
            record.steps.extend(self.describe_baseline(baseline, is_new));
        }
        if let Some(Average::Rows(length)) = self.average {
            series = average::over_rows(&series, length, &mut record.warnings)?;
            record.steps.push(format!("Took means over each {length} rows."));
        }
        Ok((series, baseline))
    }

    fn periods(&self) -> Option<Periods<'_>> {
        match (self.average?, &self.season) {
            (Average::Rows(_), _) => None,
            (Average::Hour, _) => Some(Periods::Hours),
            (Average::Day, _) => Some(Periods::Days),
            (Average::Month, Some(season)) if season.is_one_month() => Some(Periods::Seasons(season)),
            (Average::Month, _) => Some(Periods::Months { length: 1, early: 0 }),
            (Average::Season | Average::Year, Some(season)) => Some(Periods::Seasons(season)),
            (Average::Season, None) => Some(Periods::Months { length: 3, early: 1 }),
            (Average::Year, None) => Some(Periods::Months { length: 12, early: 0 }),
        }
    }

    /// The steps within the season and the span of some option, averaged by the calendar; `None` if that is the
    /// whole series.
    fn choose(
        &self,
        series: &Series,
        span: Option<(&str, Span)>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Series>> {
        let asked =
            [span.map(|span| span.0), self.season.as_ref().map(|_| "--season"), self.periods().map(|_| "--average")];
        let Some(option) = asked.into_iter().flatten().next() else { return Ok(None) };
        let dates = series.dates().ok_or_else(|| Error::Input(format!("{option} needs dates, and there are none")))?;
        let mut steps = Vec::from_iter(0..series.steps());
        steps.retain(|&step| span.is_none_or(|(_, span)| span.contains(dates.steps[step])));
        Error::require(!steps.is_empty(), || {
            format!("no step lies within {option}; the data are {}", series.extent())
        })?;
        steps.retain(|&step| self.season.as_ref().is_none_or(|season| season.contains(dates.steps[step])));
        Error::require(!steps.is_empty(), || "no step lies in the months of --season".into())?;

        let cadence = Cadence::of(series);
        // One month of monthly data is one step a year, like the mean of any other season.
        let lone_month =
            self.season.as_ref().filter(|season| season.is_one_month() && cadence == Some(Cadence::Months(1)));
        let cut = (steps.len() < series.steps()).then(|| series.at(&steps));
        let Some(periods) = self.periods().or(lone_month.map(Periods::Seasons)) else { return Ok(cut) };
        let cadence = cadence.ok_or_else(|| Error::Input("--average needs more than one date".into()))?;
        average::over_periods(cut.as_ref().unwrap_or(series), cadence, periods, warnings).map(Some)
    }
}
