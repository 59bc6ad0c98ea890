//! The rows of each variable's regression, with time running forward or backward.
//!
//! What only smooths a field looks the same in both directions of time: diffusion, time averages, measurement noise,
//! and the remains of a driver. What moves or acts does not. So every arrow is checked against the reversed series.

use faer::{Mat, MatRef};
use hindcause_series::Standardised;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Time {
    Forward,
    Backward,
}

pub(super) struct Sample<'a> {
    pub data: &'a Standardised,
    /// Steps by drivers. Every regression has their values of one step before.
    pub drivers: MatRef<'a, f64>,
    /// The last step of each row. A step counts as often as it is listed.
    pub steps: &'a [usize],
    /// How many earlier steps a row has.
    pub lags: usize,
    /// For each variable, the steps that it lacks, in rising order.
    gaps: Vec<Vec<usize>>,
}

impl<'a> Sample<'a> {
    pub fn new(data: &'a Standardised, drivers: MatRef<'a, f64>, steps: &'a [usize], lags: usize) -> Self {
        let mut gaps = vec![Vec::new(); data.variables()];
        data.gaps.iter().for_each(|&(step, variable)| gaps[variable].push(step));
        Sample { data, drivers, steps, lags, gaps }
    }

    /// The column of a variable at a lag, as a structure numbers it.
    pub fn column(&self, variable: usize, lag: usize) -> usize {
        lag * self.data.variables() + variable
    }

    /// The drivers, then these columns, and then the effect; and the number of rows that count. A row is zero if it
    /// lacks the effect or its last value, since a gap is bridged by a line that knows the value after it.
    pub fn design(&self, time: Time, columns: &[Option<usize>], effect: usize) -> (Mat<f64>, usize) {
        let (latents, variables) = (self.drivers.ncols(), self.data.variables());
        let back = |lag: usize| if time == Time::Forward { lag } else { self.lags - lag };
        let last = back(self.lags.min(1));
        let mut design = Mat::zeros(self.steps.len(), latents + columns.len() + 1);
        for driver in 0..latents {
            let values = design.col_as_slice_mut(driver).iter_mut().zip(self.steps);
            values.for_each(|(value, step)| *value = self.drivers[(step - last, driver)]);
        }
        for (at, column) in columns.iter().chain([&Some(effect)]).enumerate() {
            let Some(column) = column else { continue };
            let (source, lag) = (self.data.values.col_as_slice(column % variables), back(column / variables));
            let values = design.col_as_slice_mut(latents + at).iter_mut().zip(self.steps);
            values.for_each(|(value, step)| *value = source[step - lag]);
        }
        let mut rows = self.steps.len();
        for (row, step) in self.steps.iter().enumerate() {
            if [back(0), last].iter().any(|lag| self.gaps[effect].binary_search(&(step - lag)).is_ok()) {
                design.row_mut(row).fill(0.0);
                rows -= 1;
            }
        }
        (design, rows.max(1))
    }
}
