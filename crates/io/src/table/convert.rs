//! Turns a sheet of cells into a series.

use super::columns::{Roles, labelling};
use super::long::Widened;
use super::sheet::Sheet;
use super::text::require_decoded;
use super::time::{self, Reading};
use super::{Raw, Table, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Dates, Series, Warning};
use std::collections::HashMap;

/// In the order of their first rows.
pub(super) fn rows_by_label(labels: Vec<String>) -> Vec<(String, Vec<usize>)> {
    let mut members = HashMap::<_, Vec<_>>::new();
    labels.into_iter().enumerate().for_each(|(row, label)| members.entry(label).or_default().push(row));
    let mut members = Vec::from_iter(members);
    members.sort_by_key(|(_, rows)| rows[0]);
    members
}

impl Sheet {
    /// Oldest row first. `warnings` are those so far, and the hash is left to the caller.
    pub fn into_table(self, options: &TableOptions, mut warnings: Vec<Warning>) -> Result<Raw> {
        Error::require(!self.cells.is_empty(), || "the table has no rows below its header".into())?;
        let Some(Widened { sheet, chosen }) = self.widened(options, &mut warnings)? else {
            return self.into_wide_table(options, warnings);
        };
        let mut raw =
            sheet.into_wide_table(&TableOptions { missing: options.missing, ..Default::default() }, warnings)?;
        raw.table.unused.extend(self.names);
        Ok(Raw { rows: None, chosen, ..raw })
    }

    /// Each column that holds measurements is one variable.
    fn into_wide_table(mut self, options: &TableOptions, mut warnings: Vec<Warning>) -> Result<Raw> {
        let (width, cells) = (self.names.len(), &self.cells);
        let labels = labelling(&self.names, &self.profiles, options)?.and_then(|position| self.texts.remove(&position));
        let members =
            labels.map_or_else(|| vec![(String::new(), Vec::from_iter(0..cells.len() / width))], rows_by_label);
        require_decoded(members.iter().map(|(label, _)| label))?;
        if members.len() > 1 {
            for (position, profile) in self.profiles.iter_mut().enumerate() {
                profile
                    .split(members.iter().map(|(_, rows)| rows.iter().map(move |row| cells[row * width + position])));
            }
        }
        let mut roles = Roles::new(&self.names, &self.profiles, self.index, options, &mut warnings)?;
        let mut stamps = roles.clock.stamps(cells.chunks(width), &mut self.texts);
        let (mut parts, mut raised, mut order) = (Vec::new(), Vec::new(), Vec::new());
        for (label, rows) in members {
            let stamps =
                stamps.as_mut().map(|all| Vec::from_iter(rows.iter().map(|&row| std::mem::take(&mut all[row]))));
            let mut warnings = Vec::new();
            parts.push((label.clone(), self.member(&rows, stamps, &mut roles, &mut order, &mut warnings)?));
            raised.push((label, warnings));
        }
        warnings.extend(Warning::once_each(raised));
        warnings.extend(roles.codes_warning());
        let data = super::stack(parts)?.located_by_names().categorised_by_names();
        let table = Table { data, unused: roles.unused(&self.names), warnings, sha256: String::new() };
        Ok(Raw { table, texts: roles.texts, rows: Some(order), chosen: Vec::new() })
    }

    /// The series of some rows, which may have stamps.
    fn member(
        &self,
        rows: &[usize],
        mut stamps: Option<Vec<String>>,
        roles: &mut Roles,
        order: &mut Vec<usize>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Series> {
        let mut reading = match &stamps {
            Some(stamps) => time::read(&self.names[roles.clock.parts[0]], stamps, self.decimal, warnings),
            None => Reading::as_given(rows.len()),
        };
        if roles.clock.parts.len() > 1 && 2 * reading.timeline.seams.len() > rows.len() {
            let message = "The columns for the parts of the date do not tell most rows apart, so the rows are taken as evenly spaced, in the order given.";
            *warnings = vec![Warning::new("time-not-understood", message.into())];
            (reading, stamps) = (Reading::as_given(rows.len()), None);
        }
        let (Reading { timeline, dates }, width) = (reading, self.names.len());
        let mut values = Vec::with_capacity(rows.len() * roles.variables.len());
        for &index in &timeline.order {
            // With a clock, a missing step shows as a jump in it, and a blank row is only padding. Without one, it is
            // that step, unless it stands between two series.
            let (row, blanks) = (rows[index], &self.blanks);
            let follows_on = row == 0 || index > 0 && rows[index - 1] == row - 1;
            if stamps.is_none() && follows_on {
                let missing_steps = blanks.partition_point(|&at| at <= row) - blanks.partition_point(|&at| at < row);
                values.resize(values.len() + missing_steps * roles.variables.len(), f64::NAN);
            }
            order.push(row);
            values.extend(roles.pick(&self.cells[row * width..][..width]));
        }
        let mut series = Series::new(roles.names(), values)?.with_seams(timeline.seams)?;
        if let Some(mut stamps) = stamps {
            series =
                series.with_time(timeline.order.iter().map(|&index| std::mem::take(&mut stamps[index])).collect())?;
        }
        match dates {
            Some(Dates { calendar, steps }) => {
                series.with_dates(Dates { calendar, steps: timeline.order.iter().map(|&index| steps[index]).collect() })
            }
            None => Ok(series),
        }
    }
}
