//! Time labels in ISO 8601, as far as they say more than a date holds: a fraction of a second, and a zone.

use hindcause_series::{Calendar, Date};

pub(super) struct Written<'a> {
    /// By the local clock.
    pub date: Date,
    /// Of a second, and the number of its digits.
    pub fraction: (f64, usize),
    /// Such as `Z` or `+02:00`, or empty.
    pub zone: &'a str,
}

impl<'a> Written<'a> {
    pub fn read(label: &'a str) -> Option<Written<'a>> {
        // The rules of a named zone are not known here, so only its offset is kept.
        let (day, time) = label.split('[').next()?.split_once(['T', 't', ' '])?;
        let (clock, zone) = time.split_at(time.find(['+', '-', 'Z', 'z']).unwrap_or(time.len()));
        let (clock, digits) = clock.split_once(['.', ',']).unwrap_or((clock, ""));
        let numbers = |text: &str, mark| text.split(mark).map(|part| part.parse().ok()).collect::<Option<Vec<u16>>>();
        let (&[year @ 100..=9999, month @ 1..=12, day @ 1..=31], clock) =
            (&numbers(day, '-')?[..], numbers(clock, ':')?)
        else {
            return None;
        };
        let second = clock.into_iter().zip([3600, 60, 1]).map(|(count, unit)| unit * u32::from(count)).sum();
        let date = Date { second, ..Date::new(year.into(), month as u8, day as u8) };
        let fraction = format!("0.{digits}").parse().ok().filter(|fraction| *fraction < 1.0)?;
        Some(Written { date, fraction: (fraction, digits.len().min(9)), zone })
    }

    /// The seconds from another to this one, by the local clock.
    pub fn since(&self, other: &Written) -> f64 {
        let [own, others] = [self, other].map(|written| Calendar::default().seconds(written.date));
        (own - others) as f64 + (self.fraction.0 - other.fraction.0)
    }

    /// The label of so many seconds later, with this many decimals.
    pub fn later(&self, seconds: f64, decimals: usize) -> String {
        let (calendar, unit) = (Calendar::default(), 10i64.pow(decimals as u32));
        let ticks = ((self.fraction.0 + seconds) * unit as f64).round() as i64;
        let date = calendar.date(calendar.seconds(self.date) + ticks / unit);
        let fraction = if decimals > 0 { format!(".{:0decimals$}", ticks % unit) } else { String::new() };
        format!("{date:#}{fraction}{}", self.zone)
    }
}
