//! The rows that a fit learns from: all, or stretches from throughout a long series.

use super::constants::{MAX_FITTED_STEPS, STRETCH};
use super::discrete::Discrete;
use super::settings::Cadre;
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::by_columns;
use hindcause_series::{Series, span};
use std::borrow::Cow;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Excerpt<'a> {
    pub series: Cow<'a, Series>,
    /// [`Series::ages`] in the whole series, and the steps of its longest member.
    pub ages: Vec<usize>,
    pub span: usize,
    pub discrete: Discrete<String>,
    /// For each row, the regressors of the trends and cycles that have been taken out.
    #[serde(with = "by_columns")]
    pub deterministic: Mat<f64>,
}

impl<'a> Excerpt<'a> {
    pub fn new(series: &'a Series, settings: &Cadre) -> Excerpt<'a> {
        let (ages, span) = (series.ages(), span(series));
        if series.steps() <= MAX_FITTED_STEPS {
            return Excerpt::of(Cow::Borrowed(series), ages, span);
        }
        let lags = settings.knowledge.required.iter().map(|edge| edge.lag).chain([settings.lags]).flatten().max();
        let stretch = lags.unwrap_or(0).saturating_mul(STRETCH[1]).clamp(STRETCH[0], MAX_FITTED_STEPS);
        let steps = stretches(filled_steps(series), stretch);
        Excerpt::of(Cow::Owned(series.at(&steps)), steps.iter().map(|&step| ages[step]).collect(), span)
    }

    fn of(series: Cow<'a, Series>, ages: Vec<usize>, span: usize) -> Excerpt<'a> {
        Excerpt { discrete: Discrete::of(&series), deterministic: Mat::zeros(series.steps(), 0), series, ages, span }
    }

    pub fn to_owned(&self) -> Excerpt<'static> {
        let series = Cow::Owned(Series::clone(&self.series));
        Excerpt {
            series,
            ages: self.ages.clone(),
            span: self.span,
            discrete: self.discrete.clone(),
            deterministic: self.deterministic.clone(),
        }
    }
}

/// Those with at least half as many values as the fullest.
fn filled_steps(series: &Series) -> Vec<usize> {
    let counts =
        Vec::from_iter((0..series.steps()).map(|step| series.row(step).iter().filter(|x| !x.is_nan()).count()));
    let fullest = counts.iter().copied().max().unwrap_or(0);
    (0..series.steps()).filter(|&step| 2 * counts[step] >= fullest).collect()
}

/// One stretch from each equal part of the series. Their positions within the parts vary, so that they do not all fall
/// into the same phase of a cycle.
fn stretches(steps: Vec<usize>, length: usize) -> Vec<usize> {
    if steps.len() <= MAX_FITTED_STEPS {
        return steps;
    }
    let (count, mut rng) = (MAX_FITTED_STEPS / length, Rng::new(0));
    let stretch = |part: usize| {
        let part = &steps[part * steps.len() / count..(part + 1) * steps.len() / count];
        &part[rng.below(part.len() - length + 1)..][..length]
    };
    (0..count).flat_map(stretch).copied().collect()
}
