//! The subset mean correlation coefficient: how well some of the drivers follow series that are known.

use super::align::align;
use super::correlation::{Pair, best_pairs, loadings, pearson, total, without_gaps};
use hindcause_engine::base::Result;
use hindcause_series::Series;
use hindcause_series::prepare::{Preparation, Record, Season, cycles_left};
use std::slice;

/// How often the best of unrelated drivers passes [`Likeness::chance`].
const LEVEL: f64 = 0.05;
/// Autocorrelations are summed up to this lag at most.
const MAX_LAG: usize = 400;
/// Further series get no sentence.
const DESCRIBED: usize = 20;

/// A different driver for each known series.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct KnownMatch {
    /// The mean absolute Pearson correlation over the known series. Surplus drivers cost nothing, and a series that
    /// is left without one counts as zero.
    pub smcc: f64,
    /// The name of the driver, the name of the known series, and their correlation.
    pub pairs: Vec<Pair>,
    /// The steps of the drivers that some known table has too.
    pub rows: usize,
    /// For each known series the driver most like it, whichever others that one is like too.
    pub best: Vec<Likeness>,
    /// The same match with the mean seasonal cycle taken from both sides, if either has one.
    pub without_cycle: Option<Box<KnownMatch>>,
}

/// A known series, and the driver that is most like it.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Likeness {
    /// The known series.
    pub known: String,
    /// The driver.
    pub driver: String,
    /// Their Pearson correlation. The sign of a driver is arbitrary.
    pub r: f64,
    /// The steps that both have.
    pub rows: usize,
    /// How many independent ones those are worth, by Bartlett's formula.
    pub effective_rows: f64,
    /// The size of r that the best of equally many unrelated drivers, with as much memory, passes one time in twenty.
    pub chance: f64,
}

/// [`match_indices`] for one table.
pub fn match_known(found: &Series, known: &Series) -> Result<KnownMatch> {
    match_indices(found, slice::from_ref(known), None)
}

/// Rows are matched by date, so monthly ones by year and month; or by their labels; or by position where a side has
/// none. Each series keeps all the rows that it has. `season` has the months that the data were cut to.
pub fn match_indices(found: &Series, known: &[Series], season: Option<&Season>) -> Result<KnownMatch> {
    if found.names().is_empty() {
        return Ok(KnownMatch { smcc: 0.0, pairs: Vec::new(), rows: 0, best: Vec::new(), without_cycle: None });
    }
    let (found, known, rows) = align(found, known, season)?;
    let mut matched = KnownMatch { rows, ..match_steps(&found, &known)? };
    if [&found, &known].into_iter().any(|series| !cycles_left(series).is_empty()) {
        let anomalies =
            |series| Preparation { anomalies: true, ..Preparation::default() }.apply(series, &mut Record::default());
        // A record can be long enough to show a daily cycle, and too short to give the seasonal one.
        if let (Ok((found, _)), Ok((known, _))) = (anomalies(found), anomalies(known)) {
            matched.without_cycle = Some(Box::new(KnownMatch { rows, ..match_steps(&found, &known)? }));
        }
    }
    Ok(matched)
}

/// Fails as [`match_indices`] would for drivers with the steps of `series`.
#[cfg(feature = "files")]
pub(crate) fn require_matchable(series: &Series, known: &[Series], season: Option<&Season>) -> Result<()> {
    if series.names().is_empty() {
        return Ok(());
    }
    align(&series.alongside(vec![String::new()], |_, _| 0.0), known, season).map(drop)
}

/// Both have the same steps.
pub(super) fn match_steps(found: &Series, known: &Series) -> Result<KnownMatch> {
    let all = loadings(found, known);
    let r = |driver: usize, series: usize| Some(all[series][driver]).filter(|r| !r.is_nan()).unwrap_or(0.0);
    let likeness = |series: usize| {
        let driver =
            (0..found.names().len()).rev().max_by(|&a, &b| r(a, series).abs().total_cmp(&r(b, series).abs()))?;
        let (a, b) = without_gaps(found.column(driver).zip(known.column(series)));
        let effective_rows = effective_rows(&a, &b);
        // Fisher's transform of r is nearly normal, and any driver could have been the best.
        let chance =
            (upper_quantile(LEVEL / (2 * found.names().len()) as f64) / (effective_rows - 3.0).max(0.0).sqrt()).tanh();
        let (known, name) = (known.names()[series].clone(), found.names()[driver].clone());
        Some(Likeness { known, driver: name, r: r(driver, series), rows: a.len(), effective_rows, chance })
    };
    let pairs = best_pairs(found, known, r)?;
    Ok(KnownMatch {
        smcc: total(&pairs) / known.names().len() as f64,
        pairs,
        rows: known.steps(),
        best: (0..known.names().len()).filter_map(likeness).collect(),
        without_cycle: None,
    })
}

/// The sum stops where the two autocorrelations first differ in sign, since what follows is mostly noise.
fn effective_rows(a: &[f64], b: &[f64]) -> f64 {
    let memory = |values: &[f64], lag: usize| pearson(&values[lag..], &values[..values.len() - lag]);
    let products = (1..=MAX_LAG.min(a.len() / 4)).map(|lag| memory(a, lag) * memory(b, lag));
    a.len() as f64 / (1.0 + 2.0 * products.take_while(|&product| product > 0.0).sum::<f64>())
}

/// What a standard normal exceeds with a probability below ½, to 5e-4 (Abramowitz and Stegun, 26.2.23).
fn upper_quantile(probability: f64) -> f64 {
    let t = (-2.0 * probability.ln()).sqrt();
    t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
}

impl KnownMatch {
    /// The scores in plain words.
    pub fn sentences(&self) -> Vec<String> {
        if self.best.is_empty() {
            return vec!["SMCC 0.00: there are no drivers to compare with the known series.".into()];
        }
        let other = self.without_cycle.as_deref();
        let describe = |(at, own): (usize, &Likeness)| {
            let Likeness { known, driver, r, rows, effective_rows, chance } = own;
            let without_cycle = other.map(|other| &other.best[at]).map(|Likeness { driver, r, chance, .. }| {
                format!(" With the seasonal cycle taken from both, it is most like {driver}: r = {r:.2}, and chance can reach {chance:.2}.")
            });
            format!(
                "{known} is most like {driver}: r = {r:.2} over {rows} steps. They are worth about {effective_rows:.0} independent ones, so chance can reach {chance:.2}.{}",
                without_cycle.unwrap_or_default()
            )
        };
        let without_cycle =
            other.map_or(String::new(), |other| format!(" ({:.2} without the seasonal cycle)", other.smcc));
        let (drivers, known) = (self.pairs.len(), self.best.len());
        let smcc = if drivers < known {
            let closest = self.best.iter().map(|own| own.r.abs()).sum::<f64>() / known as f64;
            format!(
                "There are {known} known series and only {drivers} hidden driver{}, so not every series can have its own. With the driver that is most like it, a series has a mean |r| of {closest:.2}. SMCC, which counts a series without a driver of its own as zero, is {:.2}{without_cycle}.",
                if drivers == 1 { "" } else { "s" },
                self.smcc
            )
        } else {
            format!(
                "SMCC {:.2}{without_cycle}: the mean |r| when each known series has a driver of its own.",
                self.smcc
            )
        };
        [smcc].into_iter().chain(self.best.iter().enumerate().take(DESCRIBED).map(describe)).collect()
    }
}
