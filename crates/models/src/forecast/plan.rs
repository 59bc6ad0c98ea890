//! Which rows serve which purpose, how far back a fit looks, and what is refused.

use super::Forecaster;
use super::cycles::{Cycle, harmonics};
use super::features::Layout;
use super::instants::Instants;
use super::panel::Panel;
use super::split::MIN_WINDOWS;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Cadence;
use std::ops::Range;

pub(super) const MAX_LOOKBACK: usize = 5000;
/// The most weights of the linear path: variables times steps times features.
const MAX_WEIGHTS: usize = 250_000_000;
/// With fewer validation windows than this that do not overlap, choices and intervals are rough, and no joint path is tried.
pub(super) const FEW_TRIALS: f64 = 3.0;
/// By default the longest look-back is at most `LONGEST[0]`, or `LONGEST[1]` if each lag has `ROWS_PER_LAG` training
/// rows. It may also use up at most one in `LONGEST_SHARE` training windows.
const LONGEST: [usize; 2] = [720, 1440];
const ROWS_PER_LAG: usize = 24;
const LONGEST_SHARE: usize = 6;
/// Beside it there are up to three shorter ones, each this many times as short as the one before.
const RUNGS: usize = 4;
const RATIO: f64 = 2.5;
/// Old lags are read as means of neighbours. A group spans at most one part in so many of its age, and of a day, so that
/// all the harmonics of the day still show.
const GROUPS_PER_AGE: usize = 48;
const GROUPS_PER_CYCLE: f64 = 24.0;

/// One round of fitting to earlier windows and judging on the next ones.
#[derive(Clone)]
pub(super) struct Fold {
    /// The origins that it fits beside those of the folds before it, and those that it judges.
    pub added: Vec<usize>,
    pub judged: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Plan {
    pub layout: Layout,
    /// Of the panel's rows, and those of them that are for training.
    pub instants: Instants,
    pub rows: Vec<usize>,
    /// The origins of the windows that are fitted, of those that are judged, and of those that a refit adds.
    pub training: Vec<usize>,
    pub validation: Vec<usize>,
    pub later: Option<Vec<usize>>,
    /// The last has all the training windows and judges the validation windows. Any before it judge training windows.
    pub folds: Vec<Fold>,
    /// How many validation windows there are without overlap.
    pub trials: f64,
}

impl Plan {
    /// The panel ends with the validation rows, and its first `rows` instants are for training.
    pub fn new(
        settings: &Forecaster,
        panel: &Panel,
        instants: Instants,
        rows: usize,
        cadence: Option<Cadence>,
    ) -> Result<Plan> {
        let (horizon, harmonics, end) = (settings.horizon, harmonics(cadence, rows), instants.count());
        let origins = |targets: Range<usize>, known: usize| {
            let is_target = |row: usize| targets.contains(&instants.0[row]);
            Vec::from_iter(panel.origins(known, horizon).filter(|&row| is_target(row) && is_target(row + horizon - 1)))
        };

        let mut known = Vec::from_iter(origins(0..rows, 1).into_iter().map(|origin| panel.known(origin)));
        known.sort_unstable();
        // Whole days, or else whole years, have a mean that no cycle moves.
        let cycles = harmonics.iter().filter(|harmonic| harmonic.cycle != Cycle::Week);
        let cycle = cadence
            .zip(cycles.map(|harmonic| harmonic.cycle).next())
            .map_or(1.0, |(cadence, cycle)| cycle.length(cadence));
        let whole = |rows: f64| (if rows >= cycle { (rows / cycle).floor() * cycle } else { rows }).round() as usize;
        let mut layout = Layout { lookbacks: vec![0; RUNGS], group_ends: Vec::new(), horizon, harmonics };
        let room = (MAX_WEIGHTS / (panel.variables() * horizon)).saturating_sub(layout.width()).min(MAX_LOOKBACK);
        let most = (rows / ROWS_PER_LAG).clamp(LONGEST[0], LONGEST[1]);
        let affordable = known.get(known.len() / LONGEST_SHARE).map_or(1, |&rows| rows.min(most).min(room));
        let longest = settings.lookback.unwrap_or(whole(affordable as f64).max(1));
        Error::require(room > 0, || {
            format!(
                "{} variables at a horizon of {horizon} need more than {MAX_WEIGHTS} weights, which is the limit",
                panel.variables()
            )
        })?;
        Error::require((1..=room).contains(&longest), || {
            format!(
                "with {} variables and a horizon of {horizon} the look-back must be from 1 to {room}, not {longest}",
                panel.variables()
            )
        })?;
        let shorter = (1..RUNGS as i32).rev().map(|rung| whole(longest as f64 / RATIO.powi(rung)));
        layout.lookbacks = shorter.filter(|&rows| rows > 1).chain([longest]).collect();
        layout.lookbacks.dedup();
        let is_daily = layout.harmonics.first().is_some_and(|harmonic| harmonic.cycle == Cycle::Day);
        layout.group_ends =
            group_ends(&layout.lookbacks, if is_daily { (cycle / GROUPS_PER_CYCLE) as usize } else { 1 });

        let (training, validation) = (origins(0..rows, longest), origins(rows..end, 1));
        Error::require(training.len() >= MIN_WINDOWS && !validation.is_empty(), || {
            format!(
                "a look-back of {longest} and a horizon of {horizon} leave {} unbroken training windows in {rows} rows, and {} for validation; at least {MIN_WINDOWS} and 1 are needed",
                training.len(),
                validation.len()
            )
        })?;
        let all = origins(0..end, longest);
        let later = all.iter().copied().filter(|&origin| instants.0[origin + horizon - 1] >= rows);
        let later = (!settings.no_refit).then(|| later.collect());

        // Two more folds judge the training windows that lie in the later half of all windows.
        let half = instants.0[instants.sorted(&all)[all.len() / 2]].min(rows);
        let (mut folds, mut fitted) = (Vec::new(), 0);
        let ending = |ends: Range<usize>| {
            Vec::from_iter(training.iter().copied().filter(|&origin| ends.contains(&instants.0[origin + horizon - 1])))
        };
        for period in [half..half.midpoint(rows), half.midpoint(rows)..rows] {
            let judged = Vec::from_iter(all.iter().copied().filter(|&origin| period.contains(&instants.0[origin])));
            if !judged.is_empty() && ending(0..period.start).len() >= MIN_WINDOWS {
                folds.push(Fold { added: ending(fitted..period.start), judged });
                fitted = period.start;
            }
        }
        folds.push(Fold { added: ending(fitted..rows), judged: validation.clone() });
        let (trials, rows) = (trials(validation.len(), horizon), instants.rows(0..rows));
        Ok(Plan { layout, instants, rows, training, validation, later, folds, trials })
    }

    /// How many windows all the folds judge without overlap.
    pub fn judged_trials(&self) -> f64 {
        trials(self.folds.iter().map(|fold| fold.judged.len()).sum(), self.layout.horizon)
    }
}

/// Groups of at most `widest` lags, none of which reaches across the end of a look-back. Empty if all lags stand alone.
fn group_ends(lookbacks: &[usize], widest: usize) -> Vec<usize> {
    let next = |&start: &usize| {
        let limit = lookbacks.iter().copied().find(|&rows| rows > start)?;
        Some(limit.min(start + (start / GROUPS_PER_AGE).min(widest).max(1)))
    };
    let ends = Vec::from_iter(std::iter::successors(next(&0), next));
    if ends.last() == Some(&ends.len()) { Vec::new() } else { ends }
}

fn trials(windows: usize, horizon: usize) -> f64 {
    1.0 + (windows - 1) as f64 / horizon as f64
}
