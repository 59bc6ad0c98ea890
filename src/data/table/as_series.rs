//! Reads a whole table into memory, in order of time.

use super::columns::{Roles, first_column};
use super::layout::Layout;
use super::scan::{Entry, scan};
use super::several::{Members, stack};
use super::time;
use super::{Source, Table, TableOptions};
use crate::base::{Error, Result};
use crate::data::{Series, Timeline};
use std::collections::BTreeMap;

pub(super) const MAX_CELLS: usize = 250_000_000;

pub(super) fn read(source: Source, options: &TableOptions) -> Result<Table<Series>> {
    // For each blank row, how many others come before it; and every cell of the columns that may tell the time.
    let (mut warnings, mut cells, mut blanks, mut labels) =
        (Vec::new(), Vec::new(), Vec::new(), BTreeMap::<usize, Vec<String>>::new());
    let mut members = Members::default();
    let ((layout, mut profiles), sha256) = source.with_text(|start, text| {
        let layout = Layout::detect(start, options, &mut warnings)?;
        let labelling = layout.names.iter().position(|name| Some(name) == options.series.as_ref());
        let profiles = scan(text, &layout, &mut warnings, |entry| {
            match entry {
                Entry::Blank => blanks.push(cells.len() / layout.names.len()),
                Entry::Cells(row, values) => {
                    if cells.is_empty() {
                        let may_tell_time = |&(position, cell): &(usize, &str)| {
                            position == first_column(&layout.names, options)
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
                    let label = labelling.map(|position| row.cells.get(position).unwrap_or_default());
                    Error::require(label != Some(""), || {
                        format!("line {} does not say which series it belongs to", row.line)
                    })?;
                    members.add(label.unwrap_or_default(), cells.len() / values.len());
                    cells.extend_from_slice(values);
                }
            }
            Error::require(cells.len() + blanks.len() * layout.names.len() <= MAX_CELLS, || {
                format!("the table has more than {MAX_CELLS} cells, which is the limit")
            })
        })?;
        Ok((layout, profiles))
    })?;

    let (members, width, cells) = (members.into_rows(), layout.names.len(), &cells);
    if members.len() > 1 {
        for (position, profile) in profiles.iter_mut().enumerate() {
            profile.split(members.iter().map(|(_, rows)| rows.iter().map(move |row| cells[row * width + position])));
        }
    }
    let mut roles = Roles::new(&layout.names, &profiles, options, &mut warnings)?;
    let joined = |dates: Vec<String>, times: Vec<String>| {
        dates.iter().zip(times).map(|(date, time)| format!("{date} {time}")).collect()
    };
    let mut stamps = roles.clock.iter().map_while(|position| labels.remove(position)).reduce(joined);
    let mut parts = Vec::new();
    for (label, rows) in members {
        let mut warnings = Vec::new();
        let stamps = stamps.as_mut().map(|all| Vec::from_iter(rows.iter().map(|&row| std::mem::take(&mut all[row]))));
        let timeline = match &stamps {
            Some(stamps) => time::timeline(&layout.names[roles.clock[0]], stamps, layout.decimal, &mut warnings),
            None => Timeline::as_given(rows.len()),
        };
        let mut values = Vec::with_capacity(rows.len() * roles.variables.len());
        for &index in &timeline.order {
            // With a clock, a missing step shows as a jump in it, and a blank row is only padding. Without one, it is
            // that step, unless it stands between two series.
            let row = rows[index];
            let follows_on = row == 0 || index > 0 && rows[index - 1] == row - 1;
            if stamps.is_none() && follows_on {
                let missing_steps = blanks.partition_point(|&at| at <= row) - blanks.partition_point(|&at| at < row);
                values.resize(values.len() + missing_steps * roles.variables.len(), f64::NAN);
            }
            values.extend(roles.pick(&cells[row * width..][..width]));
        }
        let mut series = Series::new(roles.names(), values)?.with_seams(timeline.seams)?;
        if let Some(stamps) = stamps {
            series = series.with_time(timeline.order.iter().map(|&index| stamps[index].clone()).collect())?;
        }
        parts.push((label, series, warnings));
    }
    let data = stack(parts, &mut warnings)?.located_by_names();
    warnings.extend(roles.codes_warning());
    Ok(Table { data, unused: roles.unused(&layout.names), warnings, sha256 })
}
