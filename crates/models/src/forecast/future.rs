//! The times that follow a series, in its own calendar.

use super::hours::Hours;
use super::written::Written;
use hindcause_engine::base::Result;
use hindcause_series::{Cadence, Calendar, Date, Dates, Series, month_start};
use std::ops::Range;

/// The next steps of each member, with the series' columns and no values yet.
pub(super) fn after(series: &Series, cadence: Option<Cadence>, steps: usize) -> Result<Series> {
    let of_member = |rows: Range<usize>| {
        let blank = Series::new(series.names().to_vec(), vec![0.0; steps * series.names().len()])?;
        let timed = match series.dates().zip(cadence) {
            Some((dates, cadence)) => dated(blank, series, rows.clone(), dates, cadence)?,
            None => blank.with_time(labels_after(series, rows.clone(), steps))?,
        };
        Ok((series.member(rows.start).unwrap_or_default().to_owned(), timed))
    };
    Series::stack(series.member_ranges().into_iter().map(of_member).collect::<Result<_>>()?)
}

/// Stamps with a zone go on by the local clock, at their latest offset.
fn dated(blank: Series, series: &Series, rows: Range<usize>, dates: &Dates, cadence: Cadence) -> Result<Series> {
    let (calendar, past, label) = (dates.calendar, &dates.steps[rows.clone()], series.time(rows.end - 1));
    let Some(last) = Written::read(&label).filter(|last| !last.zone.is_empty()) else {
        let steps = dates_after(calendar, past, cadence).take(blank.steps()).collect();
        return blank.with_dates(Dates { calendar, steps });
    };
    let local = |row: usize| Written::read(&series.time(row)).map_or(dates.steps[row], |written| written.date);
    let next = Vec::from_iter(dates_after(calendar, &Vec::from_iter(rows.map(local)), cadence).take(blank.steps()));
    let offset = calendar.seconds(last.date) - calendar.seconds(past[past.len() - 1]);
    let steps = next.iter().map(|&date| calendar.date(calendar.seconds(date) - offset)).collect();
    let labels = next.iter().map(|date| format!("{date:#}{}", last.zone)).collect();
    blank.with_time(labels)?.with_dates(Dates { calendar, steps })
}

fn dates_after(calendar: Calendar, past: &[Date], cadence: Cadence) -> Box<dyn Iterator<Item = Date> + '_> {
    let last = past[past.len() - 1];
    match cadence {
        Cadence::Months(months) => Box::new((1..).map(move |step| {
            // A month is stamped as it was a year before, unless stamps keep to the month's end.
            let month = month_start(last.months() + step * months);
            let like = past.iter().rev().take(12).find(|date| date.month == month.month).unwrap_or(&last);
            let (end, is_at_end) =
                (calendar.last_day(month), [like, &last].iter().all(|date| date.day == calendar.last_day(**date)));
            Date { day: if is_at_end { end } else { like.day.min(end) }, second: like.second, ..month }
        })),
        Cadence::Seconds(step) => {
            let hours = Hours::of(&Vec::from_iter(past.iter().map(|&date| calendar.seconds(date))), step);
            let next = move |&time: &i64| Some(hours.as_ref().map_or(time + step, |hours| hours.after(time)));
            let times = std::iter::successors(Some(calendar.seconds(last)), next);
            Box::new(times.skip(1).map(move |time| calendar.date(time)))
        }
    }
}

/// Numbers, and stamps with fractions of a second, go on in their usual step. Otherwise the rows are counted.
fn labels_after(series: &Series, rows: Range<usize>, steps: usize) -> Vec<String> {
    let labels = Vec::from_iter(rows.clone().rev().take(101).map(|row| series.time(row)));
    let counts = (1..=steps).map(|count| count as f64);
    if let Some(stamps) = labels.iter().map(|label| Written::read(label)).collect::<Option<Vec<_>>>() {
        let step = usual_step(stamps.windows(2).map(|pair| pair[0].since(&pair[1])));
        let decimals = stamps.iter().map(|stamp| stamp.fraction.1).max().unwrap_or(0);
        return counts.map(|count| stamps[0].later(count * step, decimals)).collect();
    }
    let numbers: Option<Vec<f64>> =
        labels.iter().map(|label| label.parse().ok().filter(|number: &f64| number.is_finite())).collect();
    let (last, step, decimals) = numbers.map_or((rows.len() as f64 - 1.0, 1.0, 0), |numbers| {
        let decimals = labels.iter().filter_map(|label| Some(label.split_once('.')?.1.len())).max().unwrap_or(0);
        (numbers[0], usual_step(numbers.windows(2).map(|pair| pair[0] - pair[1])), decimals)
    });
    counts.map(|count| format!("{:.decimals$}", last + count * step)).collect()
}

fn usual_step(gaps: impl Iterator<Item = f64>) -> f64 {
    let mut gaps = Vec::from_iter(gaps);
    gaps.sort_by(f64::total_cmp);
    let usual = gaps.get(gaps.len() / 2).copied().filter(|&gap| gap > 0.0).unwrap_or(1.0);
    // Rounded labels differ in their last digit, which the mean of the usual gaps evens out.
    gaps.retain(|gap| (gap / usual - 1.0).abs() < 0.5);
    if gaps.is_empty() { usual } else { gaps.iter().sum::<f64>() / gaps.len() as f64 }
}
