//! Some of the steps of a series, and their dates.

use super::Series;
use crate::calendar::DAY;
use crate::{Cadence, Date, Dates};
use std::ops::Range;

impl Series {
    /// Some of the steps, which must rise. There is a seam wherever any were left out.
    #[doc(hidden)]
    pub fn at(&self, steps: &[usize]) -> Series {
        let mut cut = self.alongside_at(steps, self.names.clone(), |row, variable| self.row(steps[row])[variable]);
        cut.members.reverse();
        cut.members.dedup_by_key(|member| member.0);
        cut.members.retain(|member| member.0 < steps.len());
        cut.members.reverse();
        cut.seams = (1..steps.len()).filter(|&row| !self.follows_on(steps[row - 1], steps[row])).collect();
        Series { geography: self.geography.clone(), ..cut }
    }

    /// With the geography of a series that has the same variables.
    #[doc(hidden)]
    pub fn placed_like(self, other: &Series) -> Series {
        Series { geography: other.geography.clone(), ..self }
    }

    /// Whether `step` comes straight after `before`, with no seam between them.
    #[doc(hidden)]
    pub fn follows_on(&self, before: usize, step: usize) -> bool {
        before + 1 == step && self.seams.binary_search(&step).is_err()
    }

    /// The steps of each [member](Series::member), or else all of them.
    #[doc(hidden)]
    pub fn member_ranges(&self) -> Vec<Range<usize>> {
        let starts = || self.members.iter().skip(1).map(|member| member.0);
        [0].into_iter().chain(starts()).zip(starts().chain([self.steps])).map(|(start, end)| start..end).collect()
    }

    /// The same values at other dates, which also become the labels. There must be one for each step.
    #[doc(hidden)]
    pub fn redated(self, dates: Dates) -> Series {
        Series { time: Default::default(), ..self }.with_dates(dates).expect("there is a date for each step")
    }

    /// Labels the steps with their dates, if they have any, as in ISO 8601.
    pub fn labelled_by_dates(mut self) -> Series {
        match self.dates.take() {
            Some(dates) => self.redated(dates),
            None => self,
        }
    }

    /// Such as `monthly from 1950-01-01 to 2020-12-01`; empty without dates.
    #[doc(hidden)]
    pub fn extent(&self) -> String {
        let dates = self.dates().map_or(&[][..], |dates| &dates.steps);
        let cadence = Cadence::of(self);
        let shown = |date: &Date| {
            if matches!(cadence, Some(Cadence::Seconds(..DAY))) { *date } else { Date { second: 0, ..*date } }
        };
        match (cadence, dates.iter().min().map(shown).zip(dates.iter().max().map(shown))) {
            (Some(cadence), Some((first, last))) => format!("{cadence} from {first} to {last}"),
            (None, Some((only, _))) => format!("of {only}"),
            (_, None) => String::new(),
        }
    }

    /// One step after another.
    #[doc(hidden)]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.values.chunks_mut(self.names.len().max(1))
    }
}
