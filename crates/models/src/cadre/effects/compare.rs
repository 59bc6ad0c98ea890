//! Whether the edges differ between two sets of rows.
//!
//! One model is fitted to all rows. That chooses the edges without regard to any difference, so testing them needs no
//! correction for the choice. Each equation's weights are then estimated again on either side. The edges that the model
//! lacks are tested too, since one that exists on a single side, or changes its sign, may not show in all rows together.
//!
//! The null distribution is a wild block bootstrap. Each difference is a sum of scores over blocks of consecutive rows.
//! If nothing has changed, each block's score is as likely to have the other sign, so the signs are drawn at random.

use super::period::steps_in;
use super::regression::{Doubts, Regression, Term};
use crate::cadre::model::Model;
use crate::cadre::system::System;
use faer::{Col, ColRef, Mat, Scale};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_engine::linalg::dense::{product, solve, take_rows, with_ridge};
use hindcause_engine::linalg::sequential::{Times, dot};
use hindcause_series::prepare::Season;
use hindcause_series::{Series, Warning};
use rayon::prelude::*;

/// Each side is cut into so many blocks, but into none shorter than the second number.
const BLOCKS: [usize; 2] = [50, 3];
const RESAMPLES: usize = 1999;
/// About the most resampled statistics that are kept. They are pooled over the edges for each edge's p-value.
const POOLED: usize = 4_000_000;
/// The share of the false discovery rate that is spent on the edges that the model lists.
const LISTED_SHARE: f64 = 0.7;

/// Two sets of rows of a series, which have none in common.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sides {
    /// Each is a span of dates such as `1950:1985`, or the labels of two rows with a colon between them.
    Periods([String; 2]),
    /// The effects lie in the season, and their causes may lie before it.
    Seasons([Season; 2]),
    /// The labels of two series that were [stacked](Series::stack).
    Members([String; 2]),
}

/// How one edge differs between the sides.
#[derive(Clone, Debug, PartialEq)]
pub struct EdgeDifference {
    /// A column's name.
    pub cause: String,
    /// A column's name.
    pub effect: String,
    /// How many steps the effect comes later.
    pub lag: usize,
    /// False for a link within a step whose direction is not known.
    pub oriented: bool,
    /// Whether the model of all rows has the edge.
    pub listed: bool,
    /// Its weight on either side, in the data's units.
    pub weights: [f64; 2],
    /// The standard error of the second less the first.
    pub standard_error: f64,
    /// What a weight of 1 in standard deviations is in the data's units.
    pub unit: f64,
    /// The chance of so large a difference if this edge has not changed.
    pub p_value: f64,
    /// The least false discovery rate at which it counts as changed. It is never below the overall p-value.
    pub q_value: f64,
}

impl EdgeDifference {
    /// The second weight less the first.
    pub fn difference(&self) -> f64 {
        self.weights[1] - self.weights[0]
    }

    /// Whether it counts as changed at the false discovery rate [`Comparison::LEVEL`].
    pub fn has_changed(&self) -> bool {
        self.q_value <= Comparison::LEVEL
    }
}

/// What [`Sides::compare`] finds.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The names of the sides.
    pub sides: [String; 2],
    /// The rows that were used on either side.
    pub rows: [usize; 2],
    /// The chance of differences as large as these, if no edge has changed.
    pub p_value: f64,
    /// The edges of the model, and any others that have changed. The surest change comes first.
    pub edges: Vec<EdgeDifference>,
    /// How many edges were tested, with all those that the model lacks.
    pub tested: usize,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

impl Comparison {
    /// The level of the overall test, and the false discovery rate among the edges that count as changed.
    pub const LEVEL: f64 = 0.05;
}

/// An edge with the score of each block, scaled to a sum of squares of 1.
struct Test {
    edge: EdgeDifference,
    scores: Vec<f64>,
}

impl Sides {
    /// For each step of a series, the side that it is on. It is an error if one is on both.
    pub fn of_steps(&self, series: &Series) -> Result<Vec<Option<usize>>> {
        let (mut sides, all) = (vec![None; series.steps()], 0..series.steps());
        for side in 0..2 {
            let steps = match self {
                Sides::Periods(periods) => steps_in(series, &periods[side], None)?,
                Sides::Seasons(seasons) => {
                    let within = seasons[side].within(series)?;
                    all.clone().filter(|&step| within[step]).collect()
                }
                Sides::Members(labels) => {
                    let is_own = |label: &str| {
                        label.strip_prefix(&labels[side]).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                    };
                    all.clone().filter(|&step| series.member(step).is_some_and(is_own)).collect()
                }
            };
            Error::require(!steps.is_empty(), || format!("the data have no rows of {:?}", self.names()[side]))?;
            for step in steps {
                Error::require(sides[step].replace(side).is_none(), || {
                    format!("the row {:?} lies on both sides of the comparison", series.time(step))
                })?;
            }
        }
        Ok(sides)
    }

    fn names(&self) -> [String; 2] {
        match self {
            Sides::Periods(names) | Sides::Members(names) => names.clone(),
            Sides::Seasons(seasons) => seasons.each_ref().map(Season::to_string),
        }
    }

    /// `model` must have been fitted to the rows of both sides together. The same seed gives the same p-values.
    pub fn compare(&self, model: &Model, series: &Series, seed: u64, progress: Progress) -> Result<Comparison> {
        let (sides, names, rng) = (self.of_steps(series)?, self.names(), &mut Rng::new(seed));
        let system = &System::for_effects(model, series, Some(rng.split()))?;
        let [first, second] = [0, 1].map(|side| {
            let blame = |cause| Error::Input(format!("{}: {cause}", names[side]));
            system.counted_steps(|step| sides[step] == Some(side)).map_err(blame)
        });
        let (steps, doubts) = ([first?, second?], Doubts::of(system)?);
        // The sides may have different trends and cycles, of which the model only took out the mean.
        let calendar = model.adjustment.deterministic.regressors(series, &series.ages());
        let tests = progress.doing("comparing edges").side_by_side(0..system.observed, |variable, progress| {
            progress.report(0.0)?;
            tests_of(system, &doubts, variable, &steps, &calendar)
        })?;
        let mut tests = Vec::from_iter(tests.into_iter().flatten());
        let (tested, p_value) = (tests.len(), assess(&mut tests, rng));

        let mut edges = Vec::from_iter(tests.into_iter().map(|test| test.edge));
        edges.retain(|edge| edge.listed || edge.has_changed());
        edges.sort_by(|a, b| a.q_value.total_cmp(&b.q_value).then(a.p_value.total_cmp(&b.p_value)));
        let (rows, warnings) = (steps.map(|steps| steps.len()), system.warnings(1)?);
        Ok(Comparison { sides: names, rows, p_value, edges, tested, warnings })
    }
}

/// One equation on one side: its linear terms and then its absent columns, each with the other terms taken out.
struct Side {
    partial: Mat<f64>,
    /// What the side's own weights leave of the noise.
    residuals: Col<f64>,
    /// For each column of `partial`, how far the side's weight lies from that of the model.
    shifts: Vec<f64>,
    /// How many of the columns are terms of the equation.
    terms: usize,
    /// The block of each row.
    blocks: Vec<usize>,
}

impl Side {
    fn new(regression: &Regression, calendar: &Mat<f64>, steps: &[usize]) -> Result<Side> {
        let Regression { terms, regressors, absent, noise, .. } = regression;
        let (rows, terms) = (noise.nrows(), terms.iter().filter(|term| term.0 != Term::Unit).count());
        let calendar = take_rows(calendar.as_ref(), &regression.steps);
        let x = faer::concat![[regressors.subcols(0, terms), calendar, Mat::<f64>::full(rows, 1, 1.0)]];
        Error::require(rows >= 2 * x.ncols(), || {
            format!(
                "a side of the comparison has {rows} usable rows, which are too few for an equation with {} terms",
                x.ncols()
            )
        })?;
        let gram = with_ridge(product(x.transpose(), x.as_ref()), 1e-8 * rows as f64);
        let inverse = solve(gram.as_ref(), Mat::identity(x.ncols(), x.ncols()).as_ref())?;
        let influence = x.times(&inverse);
        let left = |of: &Mat<f64>| of - influence.times(x.transpose().times(of));
        let own = Mat::from_fn(rows, terms, |row, at| influence[(row, at)] / inverse[(at, at)]);
        let partial = faer::concat![[own, left(absent)]];
        let shift = |column: ColRef<f64>| dot(column, noise.col(0)) / column.squared_norm_l2();
        // Residuals are smaller than the noise, by the degrees of freedom that were fitted.
        let residuals = left(noise).col(0) * Scale((rows as f64 / (rows - x.ncols()) as f64).sqrt());
        let count = (steps.len() / BLOCKS[1]).min(BLOCKS[0]);
        let block = |step: &usize| steps.partition_point(|own| own < step) * count / steps.len();
        let blocks = regression.steps.iter().map(block).collect();
        Ok(Side { shifts: partial.col_iter().map(shift).collect(), partial, residuals, terms, blocks })
    }

    /// Each block's part in how far a weight lies from `common`, its shift under the hypothesis of no change.
    fn scores(&self, at: usize, common: f64) -> [f64; BLOCKS[0]] {
        let (column, mut scores) = (self.partial.col(at), [0.0; BLOCKS[0]]);
        let unfitted = if at < self.terms { self.shifts[at] } else { 0.0 };
        let scale = column.squared_norm_l2().recip();
        for ((&x, &residual), &block) in column.iter().zip(self.residuals.iter()).zip(&self.blocks) {
            scores[block] += scale * x * (residual + x * (unfitted - common));
        }
        scores
    }
}

fn tests_of(
    system: &System,
    doubts: &Doubts,
    effect: usize,
    steps: &[Vec<usize>; 2],
    calendar: &Mat<f64>,
) -> Result<Vec<Test>> {
    // An edge that the model has only as an innovation is tested in that form.
    let absent = Vec::from_iter(
        doubts.absent[effect].iter().copied().filter(|&own| !doubts.listed.contains_key(&(own, effect))),
    );
    let regressions = steps.each_ref().map(|steps| Regression::new(system, effect, &absent, steps));
    let [first, second] = [0, 1].map(|side| Side::new(&regressions[side], calendar, &steps[side]));
    let sides = [first?, second?];
    let columns = Vec::from_iter(regressions[0].terms[..sides[0].terms].iter().map(|term| term.1).chain(absent));
    let test = |(at, &column): (usize, &usize)| {
        let (listed, cause) = (doubts.listed.get(&(column, effect)), column % system.variables());
        let information = sides.each_ref().map(|side| side.partial.col(at).squared_norm_l2());
        let is_estimable = (0..2).all(|side| information[side] > 1e-6 * sides[side].blocks.len() as f64);
        let is_edge = (listed.is_some() || at >= sides[0].terms) && !columns[..at].contains(&column);
        if !is_estimable || !is_edge {
            return None;
        }
        let shifts = sides.each_ref().map(|side| side.shifts[at]);
        let common = (information[0] * shifts[0] + information[1] * shifts[1]) / (information[0] + information[1]);
        let scores = [sides[0].scores(at, common).map(|score| -score), sides[1].scores(at, common)].concat();
        let size = |scores: &[f64]| scores.iter().map(|score| score * score).sum::<f64>().sqrt();
        let (norm, unit) = (size(&scores), system.sd(effect) / system.sd(cause));
        let edge = EdgeDifference {
            cause: system.name(cause).clone(),
            effect: system.name(effect).clone(),
            lag: column / system.variables(),
            oriented: listed.map_or(column >= system.variables(), |own| own.edge.oriented),
            listed: listed.is_some(),
            weights: shifts.map(|shift| unit * (listed.map_or(0.0, |own| own.edge.standardised_weight) + shift)),
            standard_error: unit * size(&[0, 1].map(|side| sides[side].scores(at, shifts[side])).concat()),
            unit,
            p_value: 1.0,
            q_value: 1.0,
        };
        (norm > 0.0).then(|| Test { edge, scores: scores.iter().map(|score| score / norm).collect() })
    };
    Ok(columns.iter().enumerate().filter_map(test).collect())
}

/// Gives each edge its p-value and its q-value, and returns the overall p-value.
fn assess(tests: &mut [Test], rng: &mut Rng) -> f64 {
    let listed = tests.iter().filter(|test| test.edge.listed).count();
    let shares = match (listed, tests.len() - listed) {
        (0, others) => [1.0 / others as f64; 2],
        (listed, 0) => [1.0 / listed as f64; 2],
        (listed, others) => [(1.0 - LISTED_SHARE) / others as f64, LISTED_SHARE / listed as f64],
    };
    let share = |test: &Test| shares[usize::from(test.edge.listed)];
    // The first row keeps every sign, and so gives the statistics of the data.
    let sign = |row: usize, _| if row > 0 && rng.below(2) == 0 { -1.0 } else { 1.0 };
    let (signs, kept) =
        (Mat::from_fn(RESAMPLES + 1, 2 * BLOCKS[0], sign), (POOLED / tests.len().max(1)).clamp(1, RESAMPLES));
    let of_part = |part: &[Test]| {
        let statistics = signs.times(Mat::from_fn(signs.ncols(), part.len(), |block, at| part[at].scores[block]));
        let (mut overall, mut pooled) = (Col::<f64>::zeros(signs.nrows()), Vec::new());
        for (column, test) in statistics.col_iter().zip(part) {
            // This lies between a sum of squares, which finds many small changes, and a maximum, which finds one.
            overall.iter_mut().zip(column.iter()).for_each(|(sum, t)| *sum += share(test) * (t * t / 3.0).exp());
            pooled.extend(column.subrows(1, kept).iter().map(|t| t.abs()));
        }
        (overall, pooled)
    };
    let (parts, pooled): (Vec<_>, Vec<_>) = tests.par_chunks(512).map(of_part).unzip();
    let overall = parts.into_iter().fold(Col::zeros(signs.nrows()), |sum, part| sum + part);
    let p_value = overall.iter().filter(|&&own| own >= overall[0]).count() as f64 / overall.nrows() as f64;

    let mut pooled = pooled.concat();
    pooled.par_sort_unstable_by(f64::total_cmp);
    for Test { edge, scores } in tests.iter_mut() {
        let statistic = scores.iter().sum::<f64>().abs();
        let beyond = pooled.len() - pooled.partition_point(|&own| own < statistic);
        edge.p_value = (beyond + 1) as f64 / (pooled.len() + 1) as f64;
    }
    // The procedure of Benjamini and Hochberg, with weights.
    let weighted = |test: &Test| test.edge.p_value / share(test);
    tests.sort_by(|a, b| weighted(a).total_cmp(&weighted(b)));
    tests.iter_mut().enumerate().rev().fold(1.0, |least: f64, (rank, test)| {
        let least = least.min(weighted(test) / (rank + 1) as f64);
        test.edge.q_value = least.max(p_value);
        least
    });
    p_value
}
