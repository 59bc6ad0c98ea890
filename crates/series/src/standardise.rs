//! From a series as it was given to the matrix that models work on.

use crate::{Series, Warning, set_aside_unfilled};
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

/// A column needs at least this many values that differ from its commonest one.
const MIN_VARYING: usize = 2;

/// A variable that a model uses, and how it is scaled.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its mean in the fitted data.
    pub mean: f64,
    /// Its standard deviation there.
    pub sd: f64,
}

impl Column {
    /// Whether it can scale values, which one from a damaged file may not.
    #[doc(hidden)]
    pub fn is_possible(&self) -> bool {
        self.sd > 0.0 && (self.mean / self.sd).is_finite()
    }

    /// Dividing first keeps the difference from overflowing.
    #[doc(hidden)]
    pub fn standardise(&self, value: f64) -> f64 {
        value / self.sd - self.mean / self.sd
    }
}

/// The columns that can be fitted, and a warning for each kind that cannot.
///
/// They are sorted by a property of their values that has no units, so that a fit does not depend on the order of the
/// columns in the file.
pub fn usable_columns(series: &Series) -> Result<(Vec<Column>, Vec<Warning>)> {
    let (mut usable, mut constant, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let present = |variable| series.column(variable).filter(|value| !value.is_nan());
    let mut filled = Vec::from_iter(
        series.names().iter().enumerate().map(|(variable, name)| (variable, name.clone(), present(variable).count())),
    );
    set_aside_unfilled(&mut filled, |(_, name, count)| (name, *count), &mut warnings)?;
    for (variable, name, _) in filled {
        let values: Vec<f64> = present(variable).collect();
        // If one value fills nearly the whole column, it is among the first few.
        let nearly_all =
            |common: &f64| values.iter().filter(|&value| value != common).take(MIN_VARYING).count() < MIN_VARYING;
        if values.iter().take(MIN_VARYING).any(nearly_all) {
            constant.push(name);
        } else {
            // In units of the largest value, so that no square overflows or vanishes.
            let (count, unit) =
                (values.len() as f64, values.iter().fold(0.0, |largest, value| value.abs().max(largest)));
            let mean = values.iter().map(|value| value / unit).sum::<f64>() / count;
            let centred: Vec<f64> = values.iter().map(|value| value / unit - mean).collect();
            let variance = centred.iter().map(|value| value * value).sum::<f64>() / count;
            let memory = centred.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / count / variance;
            usable
                .push(((memory * 1e6).round() as i64, Column { name, mean: mean * unit, sd: variance.sqrt() * unit }));
        }
    }
    Error::require(!usable.is_empty(), || "there is nothing to fit: every column is empty or constant".into())?;
    usable.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
    warnings.extend(Warning::set_aside("constant-columns", "constant", &constant));
    Ok((usable.into_iter().map(|(_, column)| column).collect(), warnings))
}

/// Some columns of a series, with mean 0 and variance 1.
#[derive(Clone)]
pub struct Standardised {
    /// Steps by variables. Gaps start out bridged by straight lines.
    pub values: Mat<f64>,
    /// The step and the variable of each missing value.
    pub gaps: Vec<(usize, usize)>,
    /// Where each variable is in the series.
    pub positions: Vec<usize>,
    /// For each step, how many before it belong to the same unbroken run.
    pub history: Vec<usize>,
    /// For each step, how far through the fitted period it is, from 0 to 1.
    pub clock: Vec<f64>,
    /// If only some steps may be fitted, whether each is one of them. Lags may still reach the others.
    pub counted: Option<Vec<bool>>,
    /// For each step, whether it has at least half its values.
    filled: Vec<bool>,
}

impl Standardised {
    /// Takes these columns from a series by name, and scales them.
    pub fn new(series: &Series, columns: &[Column]) -> Result<Standardised> {
        let numbers = HashMap::<_, usize>::from_iter(series.names().iter().zip(0..));
        let position = |column: &Column| {
            let found = numbers.get(&column.name).copied();
            found.ok_or_else(|| Error::Input(format!("the data has no column {:?}", column.name)))
        };
        let positions = columns.iter().map(position).collect::<Result<Vec<_>>>()?;
        let scaled = |step, j: usize| columns[j].standardise(series.row(step)[positions[j]]);
        let mut standardised =
            Standardised::from_matrix(Mat::from_fn(series.steps(), columns.len(), scaled), series.seams());
        standardised.positions = positions;
        standardised.set_ages(series.ages(), 0, span(series));
        Ok(standardised)
    }

    /// From values that are already scaled, as steps by variables.
    pub fn from_matrix(mut values: Mat<f64>, seams: &[usize]) -> Standardised {
        let (steps, variables) = (values.nrows(), values.ncols());
        let cells = (0..variables).flat_map(|variable| (0..steps).map(move |step| (step, variable)));
        let (mut gaps, mut missing) = (Vec::from_iter(cells.filter(|&cell| values[cell].is_nan())), vec![0; steps]);
        gaps.sort_unstable();
        gaps.iter().for_each(|&(step, _)| missing[step] += 1);
        let runs = runs(seams, steps);
        for variable in 0..variables {
            runs.clone().for_each(|run| bridge_gaps(&mut values.col_as_slice_mut(variable)[run]));
        }
        Standardised {
            values,
            gaps,
            positions: (0..variables).collect(),
            history: runs.flat_map(|run| 0..run.len()).collect(),
            clock: (0..steps).map(|step| (step as f64 + 0.5) / steps as f64).collect(),
            counted: None,
            filled: missing.iter().map(|missing| 2 * missing <= variables).collect(),
        }
    }

    /// Takes the values of one unbroken run from these rows. With room for their gaps it allocates nothing.
    pub fn refill(&mut self, rows: &[f64]) {
        let variables = self.variables();
        self.gaps.clear();
        for (step, row) in rows.chunks(variables).enumerate() {
            self.values.row_mut(step).iter_mut().zip(row).for_each(|(own, &value)| *own = value);
            self.gaps
                .extend((0..variables).filter(|&variable| row[variable].is_nan()).map(|variable| (step, variable)));
        }
        self.gaps.iter().for_each(|&(_, variable)| bridge_gaps(self.values.col_as_slice_mut(variable)));
    }

    /// Sets the clock from each step's age in its member, which starts at step `start` of a period of `span` steps.
    /// After the end of that the clock stands still.
    pub fn set_ages(&mut self, ages: impl IntoIterator<Item = usize>, start: usize, span: usize) {
        for (clock, age) in self.clock.iter_mut().zip(ages) {
            *clock = (start.saturating_add(age).min(span - 1) as f64 + 0.5) / span as f64;
        }
    }

    /// Other variables over the same steps.
    pub fn alongside(&self, values: Mat<f64>) -> Standardised {
        let (history, clock, filled) = (self.history.clone(), self.clock.clone(), self.filled.clone());
        let counted = self.counted.clone();
        Standardised {
            positions: (0..values.ncols()).collect(),
            values,
            gaps: Vec::new(),
            counted,
            history,
            clock,
            filled,
        }
    }

    /// These steps with a margin on either side, and the step that stands first in that.
    pub fn around(&self, steps: &Range<usize>, margin: usize) -> (Cow<'_, Standardised>, usize) {
        let (start, end) = (steps.start.saturating_sub(margin), self.steps().min(steps.end + margin));
        if end - start == self.steps() {
            return (Cow::Borrowed(self), 0);
        }
        let [first_gap, last_gap] = [start, end].map(|step| self.gaps.partition_point(|gap| gap.0 < step));
        let part = Standardised {
            values: self.values.subrows(start, end - start).to_owned(),
            gaps: self.gaps[first_gap..last_gap].iter().map(|&(step, variable)| (step - start, variable)).collect(),
            positions: self.positions.clone(),
            history: (start..end).map(|step| self.history[step].min(step - start)).collect(),
            clock: self.clock[start..end].to_vec(),
            counted: self.counted.as_ref().map(|counted| counted[start..end].to_vec()),
            filled: self.filled[start..end].to_vec(),
        };
        (Cow::Owned(part), start)
    }

    /// A column of the lagged design at these steps. Where the lag reaches before the start of a run, its first step
    /// stands in.
    pub fn lagged(&self, column: usize, steps: &[usize]) -> impl Iterator<Item = f64> {
        let (lag, values) = (column / self.variables(), self.values.col_as_slice(column % self.variables()));
        steps.iter().map(move |&step| values[step - lag.min(self.history[step])])
    }

    /// The number of time steps.
    pub fn steps(&self) -> usize {
        self.values.nrows()
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.values.ncols()
    }

    /// The counted steps that, with the `lags` before them, have no seam and at least half their values.
    pub fn usable_steps(&self, lags: usize) -> Vec<usize> {
        let mut filled_in_a_row = 0;
        let usable = |&step: &usize| {
            filled_in_a_row = if self.filled[step] { filled_in_a_row + 1 } else { 0 };
            self.history[step] >= lags
                && filled_in_a_row > lags
                && self.counted.as_ref().is_none_or(|counted| counted[step])
        };
        (0..self.steps()).filter(usable).collect()
    }
}

/// The unbroken runs of so many steps.
pub fn runs(seams: &[usize], steps: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let seams = seams.iter().copied();
    [0].into_iter().chain(seams.clone()).zip(seams.chain([steps])).map(|(start, end)| start..end)
}

/// The steps of the longest member.
pub fn span(series: &Series) -> usize {
    series.ages().into_iter().max().unwrap_or(0) + 1
}

fn bridge_gaps(column: &mut [f64]) {
    let mut start = 0;
    while let Some(first) = (start..column.len()).find(|&step| column[step].is_nan()) {
        let end = (first..column.len()).find(|&step| !column[step].is_nan()).unwrap_or(column.len());
        let (before, after) = (first.checked_sub(1).map(|step| column[step]), column.get(end).copied());
        let (from, to) = (before.or(after).unwrap_or(0.0), after.or(before).unwrap_or(0.0));
        for (offset, value) in column[first..end].iter_mut().enumerate() {
            *value = from + (to - from) * (offset + 1) as f64 / (end - first + 1) as f64;
        }
        start = end;
    }
}
