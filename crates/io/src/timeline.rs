//! Puts steps in order of time, and finds the breaks that no lag may cross.

use hindcause_series::Warning;

/// The steps of a series in order of time.
pub(crate) struct Timeline {
    pub order: Vec<usize>,
    /// Positions in `order` that do not follow on from the one before.
    pub seams: Vec<usize>,
}

impl Timeline {
    pub fn as_given(rows: usize) -> Timeline {
        Timeline { order: (0..rows).collect(), seams: Vec::new() }
    }

    /// Times that repeat belong to several runs or to a fault, so such rows are not sorted into each other.
    pub fn from_times(times: &[f64]) -> Timeline {
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        if order.windows(2).any(|pair| times[pair[0]] == times[pair[1]]) {
            order.sort_unstable();
            if 2 * times.windows(2).filter(|pair| pair[1] < pair[0]).count() > times.len() {
                order.reverse();
            }
        }
        let seams = Timeline::breaks(&Vec::from_iter(order.iter().map(|&step| times[step])));
        Timeline { order, seams }
    }

    /// The positions at which time repeats, goes back, or jumps by more than one and a half usual steps.
    pub fn breaks(times: &[f64]) -> Vec<usize> {
        let gaps: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let mut sorted = gaps.clone();
        sorted.sort_by(f64::total_cmp);
        // Below the median, since half the gaps are jumps in a season of two months.
        let usual = sorted.get(sorted.len() / 3).copied().unwrap_or(1.0);
        (1..times.len()).filter(|&position| gaps[position - 1] <= 0.0 || gaps[position - 1] > 1.5 * usual).collect()
    }

    /// Says what was reordered or broken. `labels` are the stamps, as given, in the column or variable `name`.
    /// Only a column `can_be_dropped`.
    pub fn warn(&self, name: &str, can_be_dropped: bool, labels: &[String], warnings: &mut Vec<Warning>) {
        if !self.order.is_sorted() {
            warnings.push(Warning::new(
                "rows-sorted",
                format!("The rows were put in order of {name:?}, and results follow that order."),
            ));
        }
        if let Some(&first) = self.seams.first() {
            let [before, after] = [first - 1, first].map(|position| &labels[self.order[position]]);
            let remedy = format!("; drop {name:?} to treat the rows as evenly spaced");
            let message = format!(
                "Time repeats, jumps or goes back in {} places, first from {before:?} to {after:?}. No lag crosses them{}.",
                self.seams.len(),
                if can_be_dropped { &remedy } else { "" }
            );
            warnings.push(Warning::new("time-breaks", message));
        }
    }
}
