//! The times that follow a series, in its own calendar.

use crate::base::Result;
use crate::data::calendar::DAY;
use crate::data::{Cadence, Calendar, Date, Dates, Series, month_start};

/// The next steps of each member, with the series' columns and no values yet.
pub(super) fn after(series: &Series, cadence: Option<Cadence>, steps: usize) -> Result<Series> {
    let of_member = |rows: std::ops::Range<usize>| {
        let blank = Series::new(series.names().to_vec(), vec![0.0; steps * series.names().len()])?;
        let timed = match series.dates().zip(cadence) {
            Some((dates, cadence)) => {
                let next = dates_after(dates.calendar, &dates.steps[rows.clone()], cadence).take(steps);
                blank.with_dates(Dates { calendar: dates.calendar, steps: next.collect() })?
            }
            None => blank.with_time(numbers_after(series, rows.clone()).take(steps).collect())?,
        };
        Ok((series.member(rows.start).unwrap_or_default().to_owned(), timed))
    };
    Series::stack(series.member_ranges().into_iter().map(of_member).collect::<Result<_>>()?)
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
        Cadence::Seconds(seconds) => {
            // Days of the week that three weeks of data never have, such as weekends, are passed over.
            let weekday = move |date: &Date| calendar.seconds(*date).div_euclid(DAY).rem_euclid(7);
            let is_long = seconds <= DAY && calendar.seconds(last) - calendar.seconds(past[0]) >= 21 * DAY;
            let seen = past.iter().fold(0, |seen, date| seen | 1 << weekday(date));
            let all = (1..).map(move |step| calendar.date(calendar.seconds(last) + step * seconds));
            Box::new(all.filter(move |date| !is_long || seen >> weekday(date) & 1 == 1))
        }
    }
}

/// Labels that are numbers go on in their usual step. Otherwise the rows are counted.
fn numbers_after(series: &Series, rows: std::ops::Range<usize>) -> impl Iterator<Item = String> {
    let labels = Vec::from_iter(rows.clone().rev().take(101).map(|row| series.time(row)));
    let numbers: Option<Vec<f64>> =
        labels.iter().map(|label| label.parse().ok().filter(|number: &f64| number.is_finite())).collect();
    let (last, step, decimals) = numbers.map_or((rows.len() as f64 - 1.0, 1.0, 0), |numbers| {
        let mut gaps = Vec::from_iter(numbers.windows(2).map(|pair| pair[0] - pair[1]));
        gaps.sort_by(f64::total_cmp);
        let usual = gaps.get(gaps.len() / 2).copied().filter(|&gap| gap > 0.0).unwrap_or(1.0);
        // Rounded labels differ in their last digit, which the mean of the usual gaps evens out.
        gaps.retain(|gap| (gap / usual - 1.0).abs() < 0.5);
        let decimals = labels.iter().filter_map(|label| Some(label.split_once('.')?.1.len())).max().unwrap_or(0);
        (numbers[0], if gaps.is_empty() { usual } else { gaps.iter().sum::<f64>() / gaps.len() as f64 }, decimals)
    });
    (1..).map(move |count| format!("{:.decimals$}", last + f64::from(count) * step))
}
