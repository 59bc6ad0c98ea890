use crate::base::{Error, Result};
use std::collections::HashSet;

/// Named variables over time. NaN marks a missing value.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    names: Vec<String>,
    steps: usize,
    values: Vec<f64>,
    time: Vec<String>,
    seams: Vec<usize>,
}

impl Series {
    /// `values` has one row after another, oldest first, with one number for each name.
    pub fn new(names: Vec<String>, values: Vec<f64>) -> Result<Series> {
        let whole = !names.is_empty() && values.len().is_multiple_of(names.len());
        Error::require(whole, || format!("{} values do not fill rows of {} columns", values.len(), names.len()))?;
        require_distinct(&names)?;
        if let Some(at) = values.iter().position(|value| value.is_infinite()) {
            return Err(Error::Input(format!(
                "column {:?} is infinite in data row {}",
                names[at % names.len()],
                at / names.len() + 1
            )));
        }
        Ok(Series { steps: values.len() / names.len(), names, values, time: Vec::new(), seams: Vec::new() })
    }

    /// Just a number of steps.
    pub fn without_variables(steps: usize) -> Series {
        Series { names: Vec::new(), steps, values: Vec::new(), time: Vec::new(), seams: Vec::new() }
    }

    /// Gives each step a label, which results repeat.
    pub fn with_time(self, time: Vec<String>) -> Result<Series> {
        Error::require(time.len() == self.steps, || format!("{} time labels for {} steps", time.len(), self.steps))?;
        Ok(Series { time, ..self })
    }

    /// Marks the steps that do not follow on from the one before. No lag reaches back across them.
    pub fn with_seams(self, mut seams: Vec<usize>) -> Result<Series> {
        Error::require(seams.iter().all(|&seam| seam < self.steps), || "a seam lies beyond the last step".into())?;
        seams.retain(|&seam| seam > 0);
        seams.sort_unstable();
        seams.dedup();
        Ok(Series { seams, ..self })
    }

    /// Other variables over the same steps. There may be none.
    pub(crate) fn alongside(&self, names: Vec<String>, mut value: impl FnMut(usize, usize) -> f64) -> Series {
        let values = (0..self.steps * names.len()).map(|at| value(at / names.len(), at % names.len())).collect();
        Series { names, steps: self.steps, values, time: self.time.clone(), seams: self.seams.clone() }
    }

    /// The variables.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// All variables at one step.
    pub fn row(&self, step: usize) -> &[f64] {
        &self.values[step * self.names.len()..][..self.names.len()]
    }

    /// One variable at all steps.
    pub fn column(&self, variable: usize) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().skip(variable).step_by(self.names.len()).copied()
    }

    /// A step's label, or else its number from zero.
    pub fn time(&self, step: usize) -> String {
        self.time.get(step).cloned().unwrap_or_else(|| step.to_string())
    }

    /// See [`Series::with_seams`].
    pub fn seams(&self) -> &[usize] {
        &self.seams
    }
}

pub(super) fn require_distinct(names: &[String]) -> Result<()> {
    let mut seen = HashSet::new();
    let repeated = names.iter().find(|name| !seen.insert(*name));
    repeated.map_or(Ok(()), |name| Err(Error::Input(format!("two columns are named {name:?}; rename one"))))
}
