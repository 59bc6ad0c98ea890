//! Scales with round ticks, for numbers and for dates.

use super::colour::{FAINT, GREY};
use super::text::{self, Anchor, label};
use super::{Area, WIDTH, line};
use crate::words::significant;
use hindcause_series::{Calendar, Date};

pub struct Axis {
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

/// The lowest and highest of the finite values.
pub fn range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
}

/// The least of 1, 2 and 5 times a power of ten that is no smaller.
pub fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= value).unwrap_or(10.0)
}

pub fn multiples(step: f64, [low, high]: [f64; 2]) -> impl Iterator<Item = f64> {
    ((low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64).map(move |times| times as f64 * step)
}

impl Axis {
    /// With at most so many gaps between ticks. A range that is empty, or a single value, is widened.
    pub fn numbers([low, high]: [f64; 2], gaps: f64) -> Axis {
        let range = match high - low {
            span if span > 1e-5 * high.abs().max(1e-30) => [low, high],
            span if span >= 0.0 => [low - 0.1 * low.abs().max(1.0), high + 0.1 * low.abs().max(1.0)],
            _ => [-1.0, 1.0],
        };
        let ticks = multiples(round_up((range[1] - range[0]) / gaps), range);
        Axis { range, ticks: ticks.map(|tick| (tick, significant(tick, 7))).collect() }
    }

    /// The same, with a little room beyond the values.
    pub fn padded([low, high]: [f64; 2], gaps: f64) -> Axis {
        Axis::numbers([low - 0.06 * (high - low), high + 0.06 * (high - low)], gaps)
    }

    /// Whole numbers from 0, each with a label of its own.
    pub fn steps(last: usize, label: impl Fn(usize) -> String) -> Axis {
        let ticks = multiples(round_up(last as f64 / 8.0 + 0.01).max(1.0), [0.0, last as f64]);
        Axis { range: [0.0, last.max(1) as f64], ticks: ticks.map(|tick| (tick, label(tick as usize))).collect() }
    }

    /// Over [`Calendar::seconds`], with ticks where years, months, days or hours begin.
    pub fn dates(calendar: Calendar, [first, last]: [f64; 2]) -> Axis {
        const DAY: f64 = 86_400.0;
        let range = [first, last.max(first + 1.0)];
        let (span, date) = (range[1] - first, |seconds: f64| calendar.date(seconds as i64));
        let mut ticks = Vec::new();
        if span > 90.0 * DAY {
            let months = span / (30.4 * DAY) / 9.0;
            let step = [1.0, 2.0, 3.0, 6.0, 12.0].into_iter().find(|&step| step >= months);
            let step = step.unwrap_or(12.0 * round_up(months / 12.0));
            for months in multiples(step, range.map(|end| date(end).months() as f64)) {
                let (year, month) = (months.div_euclid(12.0) as i32, months.rem_euclid(12.0) as u8 + 1);
                let label = if step < 12.0 { format!("{year}-{month:02}") } else { year.to_string() };
                ticks.push((calendar.seconds(Date::new(year, month, 1)) as f64, label));
            }
            ticks.retain(|tick| tick.0 >= first);
        } else {
            let clock = [1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 10_800.0, 21_600.0, 43_200.0];
            let step = clock.into_iter().find(|&step| step >= span / 6.0).unwrap_or(DAY * (span / DAY / 7.0).ceil());
            let unwanted = if step < 60.0 {
                ""
            } else if step < DAY {
                ":00"
            } else {
                " 00:00:00"
            };
            for tick in multiples(step, range) {
                let full = format!("{:#}", date(tick)).replace('T', " ");
                ticks.push((tick, full[..full.len() - unwanted.len()].to_owned()));
            }
        }
        Axis { range, ticks }
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.range[0]) / (self.range[1] - self.range[0])
    }

    pub fn x(&self, area: Area, value: f64) -> f64 {
        area.left + area.width * self.share(value)
    }

    pub fn y(&self, area: Area, value: f64) -> f64 {
        area.bottom() - area.height * self.share(value)
    }

    /// Grid lines, and labels under the area. A label is left out where it would touch the one before.
    pub fn below(&self, area: Area) -> String {
        let (mut marks, mut free) = (String::new(), 0.0);
        for (tick, words) in &self.ticks {
            let (x, half) = (self.x(area, *tick), text::width(words) / 2.0);
            marks += &line([x, area.top], [x, area.bottom()], FAINT, 0.7);
            if x - half >= free && x + half <= WIDTH {
                marks += &line([x, area.bottom()], [x, area.bottom() + 4.0], GREY, 0.8);
                marks += &label([x, area.bottom() + 13.0], Anchor::Middle, words);
                free = x + half + 6.0;
            }
        }
        marks
    }

    /// Grid lines, and labels to the left of the area.
    pub fn beside(&self, area: Area) -> String {
        let tick = |(tick, words): &(f64, String)| {
            let y = self.y(area, *tick);
            line([area.left, y], [area.right(), y], FAINT, 0.7)
                + &line([area.left - 4.0, y], [area.left, y], GREY, 0.8)
                + &label([area.left - 7.0, y], Anchor::End, words)
        };
        self.ticks.iter().map(tick).collect()
    }
}
