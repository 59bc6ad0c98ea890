//! CaDRe: hidden drivers, and causal graphs over them and over the observed variables, from a time series.

mod adjustment;
mod bootstrap;
mod choice;
mod constants;
mod covariance;
mod deterministic;
mod diagnose;
mod discrete;
pub mod effects;
mod equations;
mod estimate;
mod excerpt;
mod explain;
mod faults;
mod field;
mod gaps;
mod hidden;
mod limits;
mod linear;
mod model;
pub mod paper;
mod problem;
mod rank;
mod readout;
mod scope;
mod search;
mod settings;
mod shortlist;
mod starts;
#[cfg(feature = "files")]
mod store;
mod stream;
mod structure;
mod structured;
mod system;
mod transform;

pub use bootstrap::Confidence;
pub(crate) use bootstrap::Replicates;
pub use choice::Choice;
#[cfg(feature = "files")]
#[doc(hidden)]
pub use constants::MAX_LATENTS;
pub(crate) use equations::Equations;
pub use estimate::Variation;
pub use field::Transport;
pub use hidden::Hidden;
pub use model::Model;
pub use settings::{Cadre, Estimator};
pub(crate) use starts::Starts;
pub use stream::{Now, Stream};
#[doc(hidden)]
pub use structured::example_steps as structured_steps;

use adjustment::Adjustment;
use excerpt::Excerpt;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_engine::train::Training;
use hindcause_series::{Edge, Series, Warning};
use scope::Scope;

/// The result of a fit.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Fit {
    /// The model, with both graphs.
    pub model: Model,
    /// The drivers and noise terms of the fitted series.
    pub hidden: Hidden,
    /// With a bootstrap: for each edge of the graph, in order, and then for each other that some replicate has.
    pub confidence: Option<Vec<Confidence>>,
    /// Lagged terms that only made up for something that the model misses, and so were taken out of it.
    pub corrections: Vec<Edge>,
    /// The number of drivers, the lags and the forms of the edges, each with its reason.
    pub choices: Vec<Choice>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
    /// The course of training.
    pub training: Training,
}

impl Cadre {
    /// Fits the model, on the threads of the current rayon pool.
    pub fn fit(&self, series: &Series, progress: Progress) -> Result<Fit> {
        self.device.check()?;
        // A replicate is about a tenth of the work of a start.
        let starts = self.restarts.unwrap_or(1).max(1) as f64;
        let share = starts / (starts + 0.1 * self.bootstrap as f64);
        let mut excerpt = Excerpt::new(series, self);
        let (adjustment, left_out) = Adjustment::fit(self, series, &mut excerpt)?;
        let excerpt = &excerpt;
        let starts::Best { problem, mut warnings, mut estimate, merits } =
            starts::best(self, excerpt, progress.part(0.0, share))?;
        let resampling = progress.part(share, 1.0).doing("bootstrapping");
        let mut replicates = bootstrap::replicates(self, excerpt, &problem, &estimate, resampling)?;
        // An exact identity can be solved for any of its columns, as far as the knowledge lets it.
        let dependent = &problem.rank.dependent;
        let all = estimate.edges.iter_mut().chain(replicates.iter_mut().flatten());
        for edge in all.filter(|edge| edge.lag == 0 && dependent[edge.cause] && dependent[edge.effect]) {
            edge.oriented &= !problem.constraints.allows(edge.effect, edge.cause, 0);
        }

        let broke_down =
            || Error::Numerical("the fit broke down: a driver, a noise term or a weight is not finite".into());
        // A model that overflows on the very data that it was fitted to is no fault of the input.
        let link = |edge: &Edge| (edge.lag * problem.columns.len() + edge.cause, edge.effect);
        let scope = Scope {
            lags: Some(problem.lags),
            knowledge: self.knowledge.clone(),
            season: self.season.clone(),
            cancelled: estimate.corrections.iter().map(link).collect(),
        };
        let (model, hidden) = Model::new(series, &problem.columns, (adjustment, scope), &estimate)
            .map_err(|cause| if matches!(cause, Error::Input(_)) { broke_down() } else { cause })?;
        if !model.graph().edges.iter().chain(&model.latent_graph().edges).all(|edge| edge.weight.is_finite()) {
            return Err(broke_down());
        }
        warnings.extend(left_out);
        warnings.extend(explain::warnings(self, series, &problem, &estimate, &model));
        warnings.extend(diagnose::warnings(series, &problem, &estimate, &hidden));
        let convert =
            |edges: &Vec<Edge>| model::in_data_units(edges, series, &problem.columns, &problem.data.positions).edges;
        let replicates = Vec::from_iter(replicates.iter().map(convert));
        progress.report(1.0)?;
        Ok(Fit {
            confidence: (self.bootstrap > 0).then(|| bootstrap::summarise(&model.graph().edges, &replicates)),
            corrections: convert(&estimate.corrections),
            choices: explain::choices(self, series, &problem, &merits, &estimate, &model),
            model,
            hidden,
            warnings,
            training: estimate.training,
        })
    }
}
