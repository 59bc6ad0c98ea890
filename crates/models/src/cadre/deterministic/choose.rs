//! Forward selection of the deterministic terms.
//!
//! A term is tested in each variable's autoregression, so that persistence is not taken for a trend or a cycle. Its
//! likelihood ratio is then divided by the level of the remaining spectrum around its frequency, which allows for any
//! persistence that the autoregression misses.

use super::spectrum::Spectra;
use super::terms::{Term, regressors};
use crate::cadre::constants::{
    AUTOREGRESSION_ORDER, FALSE_ALARM, FEWEST_REPEATS, MOST_REGRESSORS, PEAKS, ROWS_PER_REGRESSOR,
};
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{add_product, lagged_rows, moments, solve, whitener, with_ridge};
use hindcause_engine::linalg::sequential::{Times, dot};
use hindcause_series::Standardised;
use rayon::prelude::*;

/// The terms that the data call for, and whether each member of a panel needs a level of its own.
pub(super) fn choose(
    data: &Standardised,
    times: &[f64],
    last: f64,
    members: &[usize],
    calendar: &[f64],
    only_calendar: bool,
) -> Result<(Vec<Term>, bool)> {
    let lags =
        (0..=AUTOREGRESSION_ORDER).rev().find(|&lags| 2 * data.usable_steps(lags).len() >= data.steps()).unwrap_or(0);
    let steps = data.usable_steps(lags);
    let (times, members): (Vec<f64>, Vec<usize>) = steps.iter().map(|&step| (times[step], members[step])).unzip();
    let room = MOST_REGRESSORS.min(steps.len() / ROWS_PER_REGRESSOR);
    if room == 0 {
        return Ok((Vec::new(), false));
    }
    let mut selection = Selection {
        variables: data.variables(),
        left: lagged_rows(data.values.as_ref(), &steps, lags),
        taken: Mat::zeros(steps.len(), 0),
        members: vec![0; steps.len()],
        spectra: Spectra::new(&times, last),
        times: &times,
        last,
    };
    centre_members(&mut selection.left, &selection.members);
    let has_levels = selection.take_levels(members)?;
    let mut terms = Vec::new();
    loop {
        let fits = |term: &Term| !terms.contains(term) && selection.taken.ncols() + term.width() <= room;
        let proposals = Vec::from_iter(selection.proposals(calendar, only_calendar)?.into_iter().filter(fits));
        let merits = proposals.par_iter().map(|&term| selection.merit(term)).collect::<Result<Vec<_>>>()?;
        let best =
            merits.into_iter().zip(proposals).filter(|(merit, _)| *merit > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, term)) = best else { return Ok((terms, has_levels)) };
        selection.take(term)?;
        terms.push(term);
    }
}

/// The gain in log likelihood that the best of `tests` irrelevant terms exceeds only with the probability
/// [`FALSE_ALARM`]. This is Laurent and Massart's bound on the tail of χ².
fn chance_gain(regressors: usize, tests: f64) -> f64 {
    let (freedom, surprise) = (regressors as f64, (tests / FALSE_ALARM).ln());
    0.5 * freedom + (freedom * surprise).sqrt() + surprise
}

struct Selection<'a> {
    variables: usize,
    /// The variables at each lag, less what the terms so far explain.
    left: Mat<f64>,
    /// The regressors of those terms, made uncorrelated and of variance 1.
    taken: Mat<f64>,
    /// For each row, the number of its level.
    members: Vec<usize>,
    spectra: Option<Spectra<'a>>,
    times: &'a [f64],
    last: f64,
}

/// The combination of a variable's lags, from 0 on, that leaves its innovations.
fn whitening(own: &Mat<f64>) -> Result<Mat<f64>> {
    let all = moments(own.as_ref(), own.as_ref());
    let weights = solve(with_ridge(all.get(1.., 1..).to_owned(), RIDGE).as_ref(), all.get(1.., ..1))?;
    Ok(Mat::from_fn(own.ncols(), 1, |lag, _| if lag == 0 { 1.0 } else { -weights[(lag - 1, 0)] }))
}

fn innovations(own: &Mat<f64>) -> Result<Vec<f64>> {
    Ok(own.times(whitening(own)?).col_as_slice(0).to_vec())
}

/// The Gaussian log likelihood of those residuals, up to a constant, from the columns' second moments.
fn log_likelihood(moments: Mat<f64>, rows: usize) -> Result<f64> {
    let white = whitener(with_ridge(moments.reverse_rows_and_cols().to_owned(), RIDGE).as_ref())?;
    Ok(rows as f64 * white[(white.nrows() - 1, white.nrows() - 1)].ln())
}

impl Selection<'_> {
    /// One variable at each lag.
    fn own(&self, variable: usize) -> Mat<f64> {
        Mat::from_fn(self.left.nrows(), self.left.ncols() / self.variables, |row, lag| {
            self.left[(row, lag * self.variables + variable)]
        })
    }

    fn take_levels(&mut self, members: Vec<usize>) -> Result<bool> {
        let further = members.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let is_called_for = |variable: usize| {
            let of = |own: &Mat<f64>| log_likelihood(moments(own.as_ref(), own.as_ref()), own.nrows());
            let mut own = self.own(variable);
            let without = of(&own)?;
            centre_members(&mut own, &members);
            Ok(of(&own)? - without > chance_gain(further, self.variables as f64))
        };
        let has_levels =
            further > 0 && (0..self.variables).map(is_called_for).collect::<Result<Vec<_>>>()?.contains(&true);
        if has_levels {
            centre_members(&mut self.left, &members);
            self.members = members;
        }
        Ok(has_levels)
    }

    /// What a term adds to those so far, as uncorrelated regressors of variance 1.
    fn novel(&self, term: Term) -> Result<Mat<f64>> {
        let mut own = regressors(&[term], self.times, self.last);
        centre_members(&mut own, &self.members);
        remove(&mut own, &self.taken);
        Ok(own.times(whitener(with_ridge(moments(own.as_ref(), own.as_ref()), RIDGE).as_ref())?.transpose()))
    }

    fn take(&mut self, term: Term) -> Result<()> {
        let novel = self.novel(term)?;
        remove(&mut self.left, &novel);
        self.taken = faer::concat![[self.taken, novel]];
        Ok(())
    }

    /// By how much the variable that gains most from a term beats chance.
    fn merit(&self, term: Term) -> Result<f64> {
        let (novel, rows) = (self.novel(term)?, self.left.nrows());
        let shared = moments(novel.as_ref(), self.left.as_ref());
        let gain = |variable: usize| {
            let columns = Vec::from_iter((variable..self.left.ncols()).step_by(self.variables));
            let entry = |of: &Mat<f64>, i: usize, j: usize| dot(of.col(columns[i]), of.col(columns[j]));
            let without = Mat::from_fn(columns.len(), columns.len(), |i, j| entry(&self.left, i, j) / rows as f64);
            let with = Mat::from_fn(columns.len(), columns.len(), |i, j| without[(i, j)] - entry(&shared, i, j));
            Ok((log_likelihood(with, rows)? - log_likelihood(without, rows)?, variable))
        };
        let gains = (0..self.variables).map(gain).collect::<Result<Vec<_>>>()?;
        let (gain, variable) = gains.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();

        let (frequency, rivals) = match term {
            Term::Trend => (0.0, 1.0),
            Term::Cycle(period) => (1.0 / period, 0.5 * rows as f64),
            Term::Shift(_) => (0.0, rows as f64),
        };
        let chance = chance_gain(term.width(), rivals * self.variables as f64);
        let Some(spectra) = self.spectra.as_ref().filter(|_| gain > chance) else { return Ok(gain - chance) };
        let mut own = self.own(variable);
        remove(&mut own, &novel);
        let gain = if let Term::Shift(from) = term {
            gain.min(self.gain_of_jump(variable, from, &whitening(&own)?))
        } else {
            gain
        };
        Ok(gain / spectra.periodogram(&innovations(&own)?).background(frequency).max(1.0) - chance)
    }

    /// In an autoregression, a step function changes the level gradually, so it would also fit a random walk. This is
    /// only the gain from the sudden jump, which is what subtracting a shift removes.
    fn gain_of_jump(&self, variable: usize, from: f64, whitening: &Mat<f64>) -> f64 {
        let mut jump = Mat::from_fn(self.times.len(), whitening.nrows(), |row, lag| {
            f64::from(self.times[row] - lag as f64 >= from)
        })
        .times(whitening);
        centre_members(&mut jump, &self.members);
        remove(&mut jump, &self.taken);
        let innovations = self.own(variable).times(whitening);
        let share = dot(jump.col(0), innovations.col(0)).powi(2)
            / (jump.squared_norm_l2() * innovations.squared_norm_l2() + RIDGE);
        -0.5 * self.times.len() as f64 * (-share).ln_1p()
    }

    /// The trend, the calendar's cycles, the likeliest shift, and the highest peaks of the innovations' spectra.
    fn proposals(&self, calendar: &[f64], only_calendar: bool) -> Result<Vec<Term>> {
        let mut all = vec![Term::Trend];
        all.extend(self.likeliest_shift());
        all.extend(calendar.iter().filter(|&&period| period <= self.last + 1.0).map(|&period| Term::Cycle(period)));
        let Some(spectra) = &self.spectra else { return Ok(all) };
        let peak = |variable: usize| {
            let peak =
                spectra.periodogram(&innovations(&self.own(variable))?).peak(FEWEST_REPEATS * spectra.resolution);
            Ok(peak.map(|(frequency, height)| (height, frequency, variable)))
        };
        let peaks = (0..self.variables).into_par_iter().map(peak).collect::<Result<Vec<_>>>()?;
        let mut peaks = Vec::from_iter(peaks.into_iter().flatten());
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(_, frequency, variable) in peaks.iter().take(PEAKS) {
            let frequency = spectra.refine(&innovations(&self.own(variable))?, frequency);
            // A harmonic of the calendar keeps its phase for ever, which a measured period does not.
            let harmonics = calendar.iter().map(|period| period / (period * frequency).round());
            let harmonic = harmonics
                .into_iter()
                .find(|period| *period >= 2.0 && (1.0 / period - frequency).abs() < 0.25 * spectra.resolution);
            all.extend(harmonic.or((!only_calendar).then_some(1.0 / frequency)).map(Term::Cycle));
        }
        Ok(all)
    }

    /// The time at which a new level would explain most of the variables, from running sums.
    fn likeliest_shift(&self) -> Option<Term> {
        let (rows, levels) = (self.times.len(), self.left.subcols(0, self.variables));
        let mut by_time = Vec::from_iter(0..rows);
        by_time.sort_by(|&a, &b| self.times[a].total_cmp(&self.times[b]));
        let add_squared_sums = |totals: &mut Vec<f64>, column: faer::ColRef<f64>| {
            let (mut sum, squares) = (0.0, column.squared_norm_l2() + RIDGE * rows as f64);
            for (total, &row) in totals.iter_mut().zip(&by_time) {
                *total += sum * sum / squares;
                sum += column[row];
            }
        };
        let (mut explained, mut known) = (vec![0.0; rows], vec![0.0; rows]);
        levels.col_iter().for_each(|column| add_squared_sums(&mut explained, column));
        self.taken.col_iter().for_each(|column| add_squared_sums(&mut known, column));
        let merit = |before: usize| {
            explained[before] / ((before * (rows - before)) as f64 / rows as f64 - known[before]).max(1.0)
        };
        let splits = (ROWS_PER_REGRESSOR..rows.saturating_sub(ROWS_PER_REGRESSOR))
            .filter(|&at| self.times[by_time[at - 1]] < self.times[by_time[at]]);
        splits.max_by(|&a, &b| merit(a).total_cmp(&merit(b))).map(|at| Term::Shift(self.times[by_time[at]]))
    }
}

/// Takes out of some columns what uncorrelated regressors of variance 1 explain.
fn remove(columns: &mut Mat<f64>, regressors: &Mat<f64>) {
    let slopes = moments(regressors.as_ref(), columns.as_ref());
    add_product(columns.as_mut(), regressors.as_ref(), slopes.as_ref(), -1.0);
}

pub(super) const RIDGE: f64 = 1e-9;

/// Subtracts from each column its mean within each run of equal numbers.
pub(super) fn centre_members(columns: &mut Mat<f64>, members: &[usize]) {
    for column in 0..columns.ncols() {
        let mut rest = columns.col_as_slice_mut(column);
        for run in members.chunk_by(|a, b| a == b) {
            let own = rest.split_off_mut(..run.len()).expect("each row has a member");
            let mean = own.iter().sum::<f64>() / own.len() as f64;
            own.iter_mut().for_each(|value| *value -= mean);
        }
    }
}
