//! Running the equations forward, along many stretches of time at once.

use super::System;
use crate::cadre::constants::FIRST_LAGS;
use crate::cadre::structure::{Scene, Structure};
use faer::Mat;
use hindcause_engine::linalg::dense::take_rows;
use hindcause_series::{Standardised, runs};

/// Stretches of equal length, one below the other. Each begins with some rows of past, for its lags to reach into.
#[derive(Clone)]
pub(in crate::cadre) struct Paths {
    pub data: Standardised,
    pub bounded_drivers: Mat<f64>,
    /// For each row, the step of the record that it was copied from.
    pub origins: Vec<usize>,
    /// The rows of past, and those that follow them in each stretch.
    pub past: usize,
    pub length: usize,
}

/// A variable that does not follow its equation, with its value at each row of some paths. At a NaN it is free.
pub(in crate::cadre) type Held<'a> = (usize, &'a [f64]);

impl Paths {
    /// Copies the record from each of these steps on. Beyond either end of an unbroken run, that end stands in.
    pub fn new(system: &System, starts: &[usize], length: usize) -> Paths {
        let (record, past) = (&system.record, system.structure.longest_lag().max(FIRST_LAGS));
        let runs = Vec::from_iter(runs(system.series.seams(), record.steps()));
        let stretch = |&start: &usize| {
            let run = &runs[runs.partition_point(|run| run.end <= start)];
            (0..past + length).map(move |row| (start + row).saturating_sub(past).clamp(run.start, run.end - 1))
        };
        let origins = Vec::from_iter(starts.iter().flat_map(stretch));
        let seams = Vec::from_iter((1..starts.len()).map(|stretch| stretch * (past + length)));
        let mut data = Standardised::from_matrix(take_rows(record.values.as_ref(), &origins), &seams);
        data.clock = origins.iter().map(|&step| record.clock[step]).collect();
        Paths { data, bounded_drivers: take_rows(system.bounded_drivers.as_ref(), &origins), origins, past, length }
    }

    pub fn scene(&self) -> Scene<'_> {
        Scene { data: &self.data, bounded_drivers: self.bounded_drivers.as_ref() }
    }

    /// The row that each stretch has at this many steps after its start.
    pub fn rows_at(&self, step: usize) -> Vec<usize> {
        (self.past + step..self.origins.len()).step_by(self.past + self.length).collect()
    }

    /// Solves the equations at these rows, which lie in different stretches, from the rows before them. `inputs` has
    /// what is added to the terms of each equation, as rows by variables.
    pub fn advance(&mut self, structure: &Structure, rows: &[usize], inputs: &Mat<f64>, held: &[Held]) {
        let mut residuals = vec![0.0; rows.len()];
        for &variable in &structure.order {
            structure.residuals_into(variable, self.scene(), rows, &mut residuals);
            let scale = structure.equations[variable].variance.sqrt();
            let given = held.iter().find(|held| held.0 == variable).map(|held| held.1);
            let (values, inputs) = (self.data.values.col_as_slice_mut(variable), inputs.col_as_slice(variable));
            for (&row, residual) in rows.iter().zip(&residuals) {
                // Adding a correction keeps a value exactly as it is where nothing that it depends on has changed.
                let solved = values[row] + (inputs[row] - residual * scale);
                values[row] = given.map(|given| given[row]).filter(|value| !value.is_nan()).unwrap_or(solved);
            }
        }
    }
}
