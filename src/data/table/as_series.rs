//! Reads a whole table into memory, in order of time.

use super::columns::Roles;
use super::layout::Layout;
use super::scan::{Entry, scan};
use super::time::{self, Timeline};
use super::{Source, Table, TableOptions};
use crate::base::{Error, Result};
use crate::data::Series;
use std::collections::BTreeMap;

const MAX_CELLS: usize = 250_000_000;

pub(super) fn read(source: Source, options: &TableOptions) -> Result<Table<Series>> {
    // For each blank row, how many others come before it; and every cell of the columns that may tell the time.
    let (mut warnings, mut cells, mut blanks, mut labels) =
        (Vec::new(), Vec::new(), Vec::new(), BTreeMap::<usize, Vec<String>>::new());
    let ((layout, profiles), sha256) = source.with_text(|start, text| {
        let layout = Layout::detect(start, options, &mut warnings)?;
        let profiles = scan(text, &layout, &mut warnings, |entry| {
            match entry {
                Entry::Blank => blanks.push(cells.len() / layout.names.len()),
                Entry::Cells(row, values) => {
                    if cells.is_empty() {
                        let may_tell_time = |&(position, cell): &(usize, &str)| {
                            position == 0
                                || time::is_time_name(&layout.names[position])
                                || time::is_date(cell)
                                || time::is_time_of_day(cell)
                        };
                        labels.extend(
                            row.cells
                                .iter()
                                .take(values.len())
                                .enumerate()
                                .filter(may_tell_time)
                                .map(|(position, _)| (position, Vec::new())),
                        );
                    }
                    labels.iter_mut().for_each(|(&position, labels)| {
                        labels.push(row.cells.get(position).unwrap_or_default().to_owned())
                    });
                    cells.extend_from_slice(values);
                }
            }
            Error::require(cells.len() + blanks.len() * layout.names.len() <= MAX_CELLS, || {
                format!("the table has more than {MAX_CELLS} cells, which is the limit")
            })
        })?;
        Ok((layout, profiles))
    })?;

    let (mut roles, width) = (Roles::new(&layout.names, &profiles, options, &mut warnings)?, layout.names.len());
    let joined = |dates: Vec<String>, times: Vec<String>| {
        dates.iter().zip(times).map(|(date, time)| format!("{date} {time}")).collect()
    };
    let stamps = roles.clock.iter().map_while(|position| labels.remove(position)).reduce(joined);
    let timeline = match &stamps {
        Some(stamps) => Timeline::new(&layout.names[roles.clock[0]], stamps, layout.decimal, &mut warnings),
        None => Timeline::as_given(cells.len() / width),
    };
    let mut values = Vec::with_capacity(timeline.order.len() * roles.variables.len());
    for &row in &timeline.order {
        // With a clock, a missing step shows as a jump in it, and a blank row is only padding. Without one, it is that step.
        let missing_steps = if stamps.is_some() {
            0
        } else {
            blanks.partition_point(|&at| at <= row) - blanks.partition_point(|&at| at < row)
        };
        values.resize(values.len() + missing_steps * roles.variables.len(), f64::NAN);
        values.extend(roles.pick(&cells[row * width..][..width]));
    }
    warnings.extend(roles.codes_warning());
    let mut data = Series::new(roles.names(), values)?.with_seams(timeline.seams)?;
    if let Some(stamps) = stamps {
        data = data.with_time(timeline.order.iter().map(|&row| stamps[row].clone()).collect())?;
    }
    Ok(Table { data, unused: roles.unused(&layout.names), warnings, sha256 })
}
