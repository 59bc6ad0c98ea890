//! Moves the values of a field into the result, or averages them there, a piece at a time.

use super::Blocks;
use super::blocks::Share;
use crate::table::{Extent, Missing};
use hindcause_engine::base::Result;
use hindcause_series::Warning;

/// Some steps of some cells, in any layout. Each pair is an offset into `values`, and what it adds to the number of
/// the step or of the cell. A value lies at the sum of one offset from each list.
pub(crate) struct Patch<'a> {
    pub values: &'a [f64],
    pub steps: &'a [(usize, usize)],
    pub rows: &'a [(usize, usize)],
    pub columns: &'a [(usize, usize)],
}

impl Patch<'_> {
    /// Visits the step, the cell, its share and the value, wherever a cell that is used has a value.
    fn visit(&self, shares: &[Share], mut visit: impl FnMut(usize, usize, Share, f64)) {
        for &(start, step) in self.steps {
            for &(offset, first) in self.rows {
                let values = &self.values[start + offset..];
                for &(at, cell) in self.columns {
                    let (value, share) = (values[at], shares[first + cell]);
                    if share.weight > 0.0 && !value.is_nan() {
                        visit(step, first + cell, share, value);
                    }
                }
            }
        }
    }

    /// Gives each run of values that lie side by side in a result without means, with its step and its first column.
    fn runs(&self, shares: &[Share], mut take: impl FnMut(usize, usize, &[f64])) {
        let runs = Vec::from_iter(self.columns.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b));
        for &(start, step) in self.steps {
            for (&(offset, first), run) in self.rows.iter().flat_map(|row| runs.iter().map(move |run| (row, run))) {
                let values = &self.values[start + offset + run[0].0..][..run.len()];
                let shares = &shares[first + run[0].1..][..run.len()];
                // The cells that are used have consecutive columns, so the ends tell whether all are.
                let (west, east) = (shares[0], shares[run.len() - 1]);
                if west.weight > 0.0 && east.weight > 0.0 && east.column + 1 == west.column + run.len() {
                    take(step, west.column, values);
                } else {
                    let used = shares.iter().zip(values.chunks(1)).filter(|(share, _)| share.weight > 0.0);
                    used.for_each(|(share, value)| take(step, share.column, value));
                }
            }
        }
    }
}

/// What one cell holds over all steps.
#[derive(Clone, Copy)]
struct Tally {
    sum: f64,
    count: usize,
    range: [f64; 2],
}

impl Tally {
    const EMPTY: Tally = Tally { sum: 0.0, count: 0, range: [f64::INFINITY, f64::NEG_INFINITY] };

    fn add(&mut self, value: f64) {
        let [least, greatest] = self.range;
        *self = Tally { sum: self.sum + value, count: self.count + 1, range: [least.min(value), greatest.max(value)] };
    }
}

/// The table of the result, which is filled a field at a time from the left.
pub(crate) struct Averager {
    values: Vec<f64>,
    width: usize,
    /// The first column that is still empty.
    next: usize,
    /// How many means were taken around a gap, and how many could not be.
    gaps: [usize; 2],
}

impl Averager {
    pub fn new(steps: usize, width: usize) -> Averager {
        Averager { values: vec![f64::NAN; steps * width], width, next: 0, gaps: [0; 2] }
    }

    /// Adds the columns of a field with so many layers, whose cells are numbered one layer after another. `scan` gives
    /// every value once, and is called again if blocks have gaps or codes. Gives, for each new column that holds means,
    /// how many codes for a `missing` value were left out of them. Other columns keep their codes.
    pub fn add(
        &mut self,
        blocks: &Blocks,
        layers: usize,
        missing: Missing,
        mut scan: impl FnMut(&mut dyn FnMut(Patch)) -> Result<()>,
    ) -> Result<Vec<Option<usize>>> {
        let (first, width, columns) = (self.next, self.width, layers * blocks.width());
        self.next += columns;
        let shares = Vec::from_iter((0..layers).flat_map(|layer| {
            blocks.shares.iter().map(move |share| Share { column: layer * blocks.width() + share.column, ..*share })
        }));
        let (steps, values) = (self.values.len() / width, &mut self.values);
        if !blocks.is_averaged {
            scan(&mut |patch| {
                patch.runs(&shares, |step, column, run| {
                    values[step * width + first + column..][..run.len()].copy_from_slice(run)
                })
            })?;
            return Ok(vec![None; columns]);
        }

        let clear = |values: &mut [f64]| values.chunks_mut(width).for_each(|row| row[first..][..columns].fill(0.0));
        // Once codes are suspected, `rests` has the extent of each layer's other values.
        let (mut rests, mut left_out) = (Vec::new(), vec![0; columns]);
        let layer = |cell: usize| cell / blocks.shares.len();
        let is_code =
            |rests: &[Extent], cell: usize, value| !rests.is_empty() && missing.is_code(value, rests[layer(cell)]);
        let cells = loop {
            clear(values);
            let mut cells = vec![Tally::EMPTY; shares.len()];
            scan(&mut |patch| {
                patch.visit(&shares, |step, cell, share, value| {
                    if is_code(&rests, cell, value) {
                        left_out[share.column] += 1;
                    } else {
                        values[step * width + first + share.column] += share.weight * value;
                        cells[cell].add(value);
                    }
                })
            })?;
            if !rests.is_empty() || !cells.iter().any(|cell| missing.may_be_among(cell.range)) {
                break cells;
            }
            rests = vec![Extent::EMPTY; layers];
            scan(&mut |patch| patch.visit(&shares, |_, cell, _, value| rests[layer(cell)].add(value)))?;
            let all = rests.iter().copied().fold(Extent::EMPTY, Extent::with);
            rests.iter_mut().for_each(|rest| *rest = rest.or(all));
        };
        let left_out = left_out.into_iter().map(Some).collect();
        // A cell that never has a value is land, and no part of its block.
        let means = Vec::from_iter(cells.iter().map(|cell| cell.sum / cell.count as f64));
        let (mut areas, mut levels) = (vec![0.0; columns], vec![0.0; columns]);
        for (share, mean) in shares.iter().zip(&means).filter(|(_, mean)| !mean.is_nan()) {
            areas[share.column] += share.weight;
            levels[share.column] += share.weight * mean;
        }
        if cells.iter().all(|cell| cell.count == 0 || cell.count == steps) {
            for row in values.chunks_mut(width) {
                row[first..].iter_mut().zip(&areas).for_each(|(sum, area)| *sum /= area);
            }
            return Ok(left_out);
        }

        // The plain mean would jump whenever a warm or a cold cell drops out. Departures from the cells' own means do not.
        clear(values);
        let mut covered = vec![0.0; steps * columns];
        scan(&mut |patch| {
            patch.visit(&shares, |step, cell, share, value| {
                if !is_code(&rests, cell, value) {
                    values[step * width + first + share.column] += share.weight * (value - means[cell]);
                    covered[step * columns + share.column] += share.weight;
                }
            })
        })?;
        for (row, covered) in values.chunks_mut(width).zip(covered.chunks(columns)) {
            for (column, (value, &covered)) in row[first..].iter_mut().zip(covered).enumerate() {
                let part = covered / areas[column];
                let is_enough = part > 0.5 - 1e-9;
                *value = if is_enough { levels[column] / areas[column] + *value / covered } else { f64::NAN };
                self.gaps[usize::from(!is_enough)] += usize::from(part > 0.0 && part < 1.0 - 1e-9);
            }
        }
        Ok(left_out)
    }

    /// Adds a column as it is.
    pub(super) fn add_column(&mut self, column: impl Iterator<Item = f64>) {
        self.values.chunks_mut(self.width).zip(column).for_each(|(row, value)| row[self.next] = value);
        self.next += 1;
    }

    /// The values, one row after another.
    pub fn finish(self, warnings: &mut Vec<Warning>) -> Vec<f64> {
        if let [bridged, lost] = self.gaps
            && bridged + lost > 0
        {
            let message = format!(
                "{} block means lack some of their cells. {bridged} follow the other cells' departures from their own means, so they do not jump; {lost} lack over half of their area and are missing.",
                bridged + lost
            );
            warnings.push(Warning::new("gaps-in-blocks", message));
        }
        self.values
    }
}
