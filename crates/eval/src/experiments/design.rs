//! The worlds and weights of each experiment.

use super::experiment::Experiment;
use super::published::{self, Published};
use crate::{Regime, Violation, World};
use hindcause_models::cadre::Estimator;
use hindcause_models::cadre::paper::PaperSettings;

/// One row of an experiment.
#[derive(Clone, Debug)]
pub struct Setting {
    /// What it belongs to.
    pub experiment: Experiment,
    /// What sets it apart from the other rows, such as `observed=6`.
    pub label: String,
    /// The world.
    pub world: World,
    /// The paper estimator's sparsity and acyclicity weights, where the experiment sets them.
    pub swept_weights: Option<(f64, f64)>,
    /// What the authors report, from their own generator.
    pub published: Published,
}

impl Setting {
    /// The paper estimator's sparsity and acyclicity weights.
    pub fn weights(&self) -> (f64, f64) {
        self.swept_weights.unwrap_or_else(default_weights)
    }

    /// The structured estimator has no weights to sweep, and gets a single row beside those that do.
    pub(super) fn applies_to(&self, estimator: Estimator) -> bool {
        self.experiment != Experiment::A13 || self.swept_weights.is_some() == (estimator == Estimator::Paper)
    }
}

fn default_weights() -> (f64, f64) {
    (PaperSettings::default().sparsity, PaperSettings::default().acyclicity)
}

impl Experiment {
    /// In the paper's order.
    pub const ALL: [Experiment; 8] =
        [Self::Samples, Self::Dimensions, Self::Table2, Self::A8, Self::A10, Self::A11, Self::A12, Self::A13];

    /// Its place in the paper, and what it varies.
    pub fn title(self) -> &'static str {
        match self {
            Self::Samples => "Figure 4, top: the number of rows, with 6 variables",
            Self::Dimensions => "Figure 4, bottom: the number of variables",
            Self::Table2 => "Table 2: the latent regimes, with 10 variables",
            Self::A8 => "Table A8: the number of variables",
            Self::A10 => "Table A10: the number of drivers, with 6 variables",
            Self::A11 => "Table A11: violated assumptions, with 6 variables",
            Self::A12 => "Table A12: drivers of second order",
            Self::A13 => "Table A13: the paper estimator's weights, with 6 variables",
        }
    }

    /// Its rows, in the order of [`published::rows`].
    pub(super) fn settings(self) -> Vec<Setting> {
        let six = || World { observed: 6, ..World::default() };
        let row = |label: String, world| Setting {
            experiment: self,
            label,
            world,
            swept_weights: None,
            published: Published::default(),
        };
        let sizes = |sizes: &[usize], latent_order| {
            let world = |observed| World { observed, latent_order, ..six() };
            Vec::from_iter(sizes.iter().map(|&observed| row(format!("observed={observed}"), world(observed))))
        };
        let mut settings = match self {
            Self::Samples => [200, 1000, 5000, 10_000, 20_000]
                .map(|steps| row(format!("steps={steps}"), World { steps, ..six() }))
                .into(),
            Self::Dimensions => sizes(&[3, 6, 8, 10], 1),
            Self::Table2 => [Regime::Independent, Regime::Sparse, Regime::Dense]
                .map(|regime| row(format!("regime={regime:?}").to_lowercase(), World { observed: 10, regime, ..six() }))
                .into(),
            Self::A8 => sizes(&[3, 6, 8, 10, 20, 50, 80, 100, 200], 1),
            Self::A10 => [2, 3, 4].map(|latent| row(format!("latents={latent}"), World { latent, ..six() })).into(),
            Self::A11 => {
                [("none", None), ("a2", Some(Violation::A2)), ("a3", Some(Violation::A3)), ("a5", Some(Violation::A5))]
                    .map(|(name, violation)| row(format!("violation={name}"), World { violation, ..six() }))
                    .into()
            }
            Self::A12 => sizes(&[3, 6, 8, 10, 100], 2),
            Self::A13 => {
                const WEIGHTS: [f64; 6] = [1e-5, 5e-5, 1e-4, 5e-4, 1e-3, 1e-2];
                let swept = |label, weights| Setting { swept_weights: Some(weights), ..row(label, six()) };
                let (sparsity, acyclicity) = default_weights();
                let alphas = WEIGHTS.map(|alpha| swept(format!("sparsity={alpha:e}"), (alpha, acyclicity)));
                let betas = WEIGHTS.map(|beta| swept(format!("acyclicity={beta:e}"), (sparsity, beta)));
                alphas.into_iter().chain(betas).chain([row("no weights".into(), six())]).collect()
            }
        };
        settings.iter_mut().zip(published::rows(self)).for_each(|(setting, figures)| setting.published = figures);
        settings
    }
}
