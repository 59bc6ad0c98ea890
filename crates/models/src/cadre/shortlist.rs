//! A variable that has no place, such as an index beside a field, may depend on any cell. Only the most promising
//! cells are searched for it, so that it needs no more rows or memory than a cell does.

use super::constants::{SHORTLIST_LAGS, SHORTLISTED_CELLS};
use faer::Mat;
use hindcause_engine::linalg::dense::{lagged_rows, moments, standardised, take_rows};
use hindcause_engine::linalg::sequential::dot;
use hindcause_series::{Constraints, Standardised};

pub(super) fn narrow(constraints: &mut Constraints, data: &Standardised) {
    let unplaced = constraints.unplaced().to_vec();
    if unplaced.is_empty() {
        return;
    }
    // Any two slow series correlate, so each is first freed of its own memory.
    let (values, all) = (&data.values, Vec::from_iter(0..data.steps()));
    let before = take_rows(values.as_ref(), &Vec::from_iter(all.iter().map(|&step| step - data.history[step].min(1))));
    let memory = Vec::from_iter((0..data.variables()).map(|i| dot(values.col(i), before.col(i)) / all.len() as f64));
    let news = standardised(
        Mat::from_fn(all.len(), memory.len(), |t, i| values[(t, i)] - memory[i] * before[(t, i)]).as_ref(),
    );
    let effects = Mat::from_fn(all.len(), unplaced.len(), |step, at| news[(step, unplaced[at])]);
    let correlations = moments(lagged_rows(news.as_ref(), &all, SHORTLIST_LAGS).as_ref(), effects.as_ref());
    for (&effect, correlations) in unplaced.iter().zip(correlations.col_iter()) {
        let promise = |cause: usize| {
            (0..=SHORTLIST_LAGS).fold(0.0, |most, lag| correlations[lag * memory.len() + cause].abs().max(most))
        };
        let mut cells =
            Vec::from_iter(constraints.neighbours(effect).filter(|cause| unplaced.binary_search(cause).is_err()));
        cells.sort_by(|&a, &b| promise(b).total_cmp(&promise(a)));
        cells.truncate(SHORTLISTED_CELLS);
        constraints.shortlist(effect, [cells, unplaced.clone()].concat());
    }
}
