//! Moves the values of a field into the result, or averages them there, a piece at a time.

use super::Blocks;
use super::blocks::Share;
use crate::base::Result;
use crate::data::Warning;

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
    /// every value once, and is called a second time if blocks have gaps.
    pub fn add(
        &mut self,
        blocks: &Blocks,
        layers: usize,
        mut scan: impl FnMut(&mut dyn FnMut(Patch)) -> Result<()>,
    ) -> Result<()> {
        let (first, width, columns) = (self.next, self.width, layers * blocks.width());
        self.next += columns;
        let shares = Vec::from_iter((0..layers).flat_map(|layer| {
            blocks.shares.iter().map(move |share| Share { column: layer * blocks.width() + share.column, ..*share })
        }));
        let (steps, values) = (self.values.len() / width, &mut self.values);
        if !blocks.is_averaged {
            return scan(&mut |patch| {
                patch.visit(&shares, |step, _, share, value| values[step * width + first + share.column] = value)
            });
        }

        let clear = |values: &mut [f64]| values.chunks_mut(width).for_each(|row| row[first..][..columns].fill(0.0));
        clear(values);
        let mut cells = vec![(0.0, 0); shares.len()];
        scan(&mut |patch| {
            patch.visit(&shares, |step, cell, share, value| {
                values[step * width + first + share.column] += share.weight * value;
                cells[cell] = (cells[cell].0 + value, cells[cell].1 + 1);
            })
        })?;
        // A cell that never has a value is land, and no part of its block.
        let means = Vec::from_iter(cells.iter().map(|&(sum, count)| sum / count as f64));
        let (mut areas, mut levels) = (vec![0.0; columns], vec![0.0; columns]);
        for (share, mean) in shares.iter().zip(&means).filter(|(_, mean)| !mean.is_nan()) {
            areas[share.column] += share.weight;
            levels[share.column] += share.weight * mean;
        }
        if cells.iter().all(|&(_, count)| count == 0 || count == steps) {
            for row in values.chunks_mut(width) {
                row[first..].iter_mut().zip(&areas).for_each(|(sum, area)| *sum /= area);
            }
            return Ok(());
        }

        // The plain mean would jump whenever a warm or a cold cell drops out. Departures from the cells' own means do not.
        clear(values);
        let mut covered = vec![0.0; steps * columns];
        scan(&mut |patch| {
            patch.visit(&shares, |step, cell, share, value| {
                values[step * width + first + share.column] += share.weight * (value - means[cell]);
                covered[step * columns + share.column] += share.weight;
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
        Ok(())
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
