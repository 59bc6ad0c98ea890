//! The CaDRe paper's experiments on simulated data, for both estimators. Our generator is not the authors', so their
//! figures are carried along as context only.

mod design;
mod experiment;
mod published;
mod scores;

pub use design::Setting;
pub use experiment::Experiment;
pub use published::Published;
pub use scores::{Metric, Scores, Spread};

use crate::World;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_models::cadre::paper::PaperSettings;
use hindcause_models::cadre::{Cadre, Estimator};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

const MAX_SEEDS: usize = 1000;
/// Both estimators, in the order of the results.
pub const ESTIMATORS: [Estimator; 2] = [Estimator::Structured, Estimator::Paper];

/// What to run.
#[derive(Clone, Debug, PartialEq, serde::Serialize, Settings)]
pub struct Study {
    /// Run only these experiments, separated by commas.
    #[setting(value = "A,B", default = "all")]
    pub only: Vec<Experiment>,
    /// Run only this estimator.
    #[setting(default = "both")]
    pub estimator: Option<Estimator>,
    /// The first seed. Each seed draws a world, and starts the fits to it.
    pub seed: u64,
    /// The worlds in each setting, with consecutive seeds from the first on.
    #[setting]
    pub seeds: usize,
    /// The training steps of the paper estimator.
    #[setting]
    pub paper_steps: usize,
    /// Skip worlds with more variables than this.
    #[setting(value = "D")]
    pub max_observed: Option<usize>,
    /// The same for the paper estimator alone, which is very slow from 100 variables on.
    #[setting(value = "D")]
    pub paper_max_observed: Option<usize>,
}

impl Default for Study {
    fn default() -> Study {
        Study {
            only: Vec::new(),
            estimator: None,
            seed: 0,
            seeds: 5,
            paper_steps: PaperSettings::default().steps,
            max_observed: None,
            paper_max_observed: None,
        }
    }
}

/// One estimator in one setting.
#[derive(Clone, Debug)]
pub struct Cell {
    /// A row of one of the paper's tables.
    pub setting: Setting,
    /// What was fitted.
    pub estimator: Estimator,
    /// One for each seed; none if the world has too many variables.
    pub trials: Vec<Trial>,
}

/// One fit.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Of the world and of the fit.
    pub seed: u64,
    /// The scores, or why the fit broke down.
    pub outcome: std::result::Result<Scores, String>,
}

impl Cell {
    /// The scores of the fits that did not break down.
    pub fn scores(&self) -> impl Iterator<Item = &Scores> {
        self.trials.iter().filter_map(|trial| trial.outcome.as_ref().ok())
    }

    /// A metric over all the fits that have it.
    pub fn spread(&self, metric: Metric) -> Option<Spread> {
        Spread::of(&Vec::from_iter(self.scores().filter_map(|scores| scores.get(metric))))
    }
}

/// A world, and the settings of a fit to it.
type Job = (World, Cadre);

impl Study {
    /// Runs the fits on the threads of the current rayon pool. The cells are in order of experiment, setting and estimator.
    pub fn run(&self, progress: Progress) -> Result<Vec<Cell>> {
        Error::require((1..=MAX_SEEDS).contains(&self.seeds), || {
            format!("the number of seeds must be from 1 to {MAX_SEEDS}, not {}", self.seeds)
        })?;
        Error::require(self.paper_steps > 0, || "the paper estimator needs at least 1 training step".into())?;
        let jobs = self.distinct_jobs();
        Error::require(!jobs.is_empty(), || "the limit on the variables leaves nothing to fit".into())?;

        // A bridge hands out jobs in order, and never starts one on a thread that is in the middle of another.
        let done = AtomicUsize::new(0);
        let run = |job| {
            let share = done.load(Ordering::Relaxed) as f64 / jobs.len() as f64;
            let trial = trial(job, progress.part(share, share))?;
            done.fetch_add(1, Ordering::Relaxed);
            Ok((job, trial))
        };
        let trials: Vec<(&Job, Trial)> = jobs.iter().par_bridge().map(run).collect::<Result<_>>()?;
        let cell = |(setting, estimator)| {
            let find = |job: &Job| trials.iter().find(|(other, _)| *other == job).map(|(_, trial)| trial.clone());
            Cell { trials: self.jobs(&setting, estimator).iter().filter_map(find).collect(), setting, estimator }
        };
        Ok(self.cells().map(cell).collect())
    }

    fn cells(&self) -> impl Iterator<Item = (Setting, Estimator)> {
        let experiments = Experiment::ALL.into_iter().filter(|one| self.only.is_empty() || self.only.contains(one));
        let cells = experiments.flat_map(Experiment::settings).flat_map(|one| ESTIMATORS.map(|by| (one.clone(), by)));
        cells.filter(|(setting, by)| self.estimator.is_none_or(|chosen| chosen == *by) && setting.applies_to(*by))
    }

    /// Of the truth, a fit is told only the number of drivers and their order.
    fn jobs(&self, setting: &Setting, estimator: Estimator) -> Vec<Job> {
        let (world, (sparsity, acyclicity)) = (&setting.world, setting.weights());
        let (paper, own_limit) = match estimator {
            Estimator::Structured => (PaperSettings::default(), None),
            Estimator::Paper => (
                PaperSettings { steps: self.paper_steps, sparsity, acyclicity, ..PaperSettings::default() },
                self.paper_max_observed,
            ),
        };
        if [self.max_observed, own_limit].into_iter().flatten().any(|limit| world.observed > limit) {
            return Vec::new();
        }
        let (latents, latent_lags) = (Some(world.latent), Some(world.latent_order));
        let fit = |seed| Cadre { estimator, latents, latent_lags, seed, paper: paper.clone(), ..Cadre::default() };
        (0..self.seeds as u64).map(|offset| (world.clone(), fit(self.seed.wrapping_add(offset)))).collect()
    }

    /// The largest come first, so that the threads finish together.
    fn distinct_jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for job in self.cells().flat_map(|(setting, estimator)| self.jobs(&setting, estimator)) {
            if !jobs.contains(&job) {
                jobs.push(job);
            }
        }
        jobs.sort_by_key(|(world, fit)| std::cmp::Reverse((fit.estimator == Estimator::Paper, world.observed)));
        jobs
    }
}

fn trial((world, settings): &Job, progress: Progress) -> Result<Trial> {
    let truth = world.simulate(settings.seed)?;
    let outcome = match settings.fit(&truth.data, progress).and_then(|fit| Scores::new(&fit, &truth)) {
        Ok(scores) => Ok(scores),
        Err(error @ (Error::Numerical(_) | Error::Singular(_) | Error::OutOfDomain(_))) => Err(error.to_string()),
        Err(error) => return Err(error),
    };
    Ok(Trial { seed: settings.seed, outcome })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_that_tables_share_are_fitted_once() {
        let count = |study: Study| study.distinct_jobs().len();
        // 5 lengths, 8 more sizes, 2 more regimes, 2 more numbers of drivers, 3 violations and 5 of second order.
        assert_eq!(count(Study { estimator: Some(Estimator::Structured), seeds: 1, ..Study::default() }), 25);
        // Table A13 adds 5 values of each weight.
        assert_eq!(count(Study::default()), 5 * (25 + 35));
        assert_eq!(count(Study { paper_max_observed: Some(50), seeds: 1, ..Study::default() }), 25 + 31);
    }

    #[test]
    fn a_breakdown_is_an_outcome_and_a_bad_setting_is_not() {
        let fit = |paper| {
            let settings = Cadre { estimator: Estimator::Paper, latents: Some(3), paper, ..Cadre::default() };
            trial(&(World { observed: 4, steps: 100, ..World::default() }, settings), Progress::SILENT)
        };
        let overflowing = PaperSettings { steps: 1, sparsity: 1e300, ..PaperSettings::default() };
        assert!(fit(overflowing).unwrap().outcome.unwrap_err().contains("broke down"));
        assert!(matches!(fit(PaperSettings { steps: 0, ..PaperSettings::default() }), Err(Error::Input(_))));
    }
}
