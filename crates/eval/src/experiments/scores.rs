//! What is measured of each fit.

use crate::{LatentScores, SizedScore, Truth, score_latents, score_sized, source_mcc};
use hindcause_engine::base::Result;
use hindcause_models::cadre::Fit;

/// One column of the results. Those that name no other graph are about the observed one, at all lags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The structural Hamming distance, as a count.
    Shd,
    /// The same over the possible edges.
    NormalisedShd,
    /// The true positive rate.
    Tpr,
    /// Absent where no edge was found.
    Precision,
    /// The harmonic mean of the last two.
    F1,
    /// The MCC of the noise terms.
    SourceMcc,
    /// The MCC of the drivers.
    DriverMcc,
    /// The normalised distance of the drivers' same-step graph.
    LatentSameStepShd,
    /// That of their lagged graph.
    LatentLaggedShd,
    /// The kernel R² of the drivers.
    KernelR2,
    /// The SMCC of the drivers.
    Smcc,
}

impl Metric {
    /// In the order of the columns.
    pub const ALL: [Metric; 11] = [
        Self::Shd,
        Self::NormalisedShd,
        Self::Tpr,
        Self::Precision,
        Self::F1,
        Self::SourceMcc,
        Self::DriverMcc,
        Self::LatentSameStepShd,
        Self::LatentLaggedShd,
        Self::KernelR2,
        Self::Smcc,
    ];
}

/// One fit against its truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    graph: SizedScore,
    source_mcc: f64,
    latent: LatentScores,
}

impl Scores {
    pub(super) fn new(fit: &Fit, truth: &Truth) -> Result<Scores> {
        Ok(Scores {
            graph: score_sized(fit.model.graph(), &truth.graph, truth.graph.names.len(), 0..=usize::MAX),
            source_mcc: source_mcc(&fit.hidden.sources, &truth.sources)?,
            latent: score_latents(
                (&fit.hidden.drivers, fit.model.latent_graph()),
                (&truth.drivers, &truth.latent_graph),
            )?,
        })
    }

    /// One metric, where it is defined.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        let graph = self.graph.score;
        match metric {
            Metric::Shd => Some(graph.shd as f64),
            Metric::NormalisedShd => self.graph.normalised_shd,
            Metric::Tpr => Some(graph.recall),
            // Counting an empty graph as perfectly precise would flatter the mean.
            Metric::Precision => (graph.found > 0).then_some(graph.precision),
            Metric::F1 => Some(graph.f1),
            Metric::SourceMcc => Some(self.source_mcc),
            Metric::DriverMcc => Some(self.latent.drivers.mcc),
            Metric::LatentSameStepShd => self.latent.same_step.normalised_shd,
            Metric::LatentLaggedShd => self.latent.lagged.normalised_shd,
            Metric::KernelR2 => self.latent.kernel_r2,
            Metric::Smcc => self.latent.smcc,
        }
    }
}

/// A metric over seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, which takes two values.
    pub sd: Option<f64>,
}

impl Spread {
    pub(super) fn of(values: &[f64]) -> Option<Spread> {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0.0).then(|| Spread { mean, sd: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()) })
    }
}
