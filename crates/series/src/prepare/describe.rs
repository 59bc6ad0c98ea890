//! What a preparation did, in words.

use super::average::Periods;
use super::{Baseline, Preparation};
use crate::{Cadence, Date, Series, Span, Warning};

impl Preparation {
    pub(super) fn describe_choice(&self) -> impl Iterator<Item = String> {
        let periods = self.periods().map(|periods| match periods {
            Periods::Hours => "hour",
            Periods::Days => "day",
            Periods::Months { length: 1, .. } => "month",
            Periods::Months { length: 12, .. } => "year",
            Periods::Months { .. } => "of the seasons DJF, MAM, JJA and SON",
            Periods::Seasons(_) => "year's season",
        });
        let sentences = [
            self.time.map(|span| format!("Kept the steps {}.", describe_span(span))),
            self.season.as_ref().map(|season| format!("Kept the months {season}.")),
            periods.map(|period| format!("Took means over each {period}.")),
        ];
        sentences.into_iter().flatten()
    }

    pub(super) fn describe_baseline(&self, baseline: &Baseline, is_new: bool) -> impl Iterator<Item = String> {
        let fitted = if is_new { "over the data used" } else { "as in the model's fit" };
        let base = self.base.filter(|_| is_new).map_or(fitted.into(), describe_span);
        let sentences = [
            self.anomalies
                .then(|| format!("Took anomalies: each variable less {}, {base}.", baseline.describe_cycle())),
            self.detrend.then(|| format!("Removed each variable's linear trend, {fitted}.")),
        ];
        sentences.into_iter().flatten()
    }
}

/// Such as `from 1981-01 to 2010-12`.
fn describe_span(Span { first, last }: Span) -> String {
    let end = |word: &str, date: Option<Date>, whole_month: u8| {
        let day = Date { second: 0, ..date? }.to_string();
        Some(format!("{word} {}", if date?.day == whole_month { &day[..day.len() - 3] } else { &day }))
    };
    let ends = [end("from", first, 1), end(if first.is_some() { "to" } else { "up to" }, last, 31)];
    if first.or(last).is_none() { "of all times".into() } else { Vec::from_iter(ends.into_iter().flatten()).join(" ") }
}

/// Says so if the data cover only a part of the base period.
pub(super) fn base_beyond(label: &str, series: &Series, span: Span) -> Option<Warning> {
    let (dates, slack) =
        (&series.dates()?.steps, if let Cadence::Months(months) = Cadence::of(series)? { months } else { 1 });
    let starts_late =
        span.first.zip(dates.iter().min()).is_some_and(|(asked, own)| own.months() - asked.months() >= slack);
    let ends_early =
        span.last.zip(dates.iter().max()).is_some_and(|(asked, own)| asked.months() - own.months() >= slack);
    let message = format!("{label} covers only a part of the base period, so the anomalies are against that part.");
    (starts_late || ends_early).then(|| Warning::new("base-incomplete", message))
}
