//! The baseline that a backtest must beat: one ridge regression for each variable, on its mean-centred window.

use super::fitter::{Fitter, Style};
use super::{Maps, forecast, run};
use crate::forecast::features::{Habits, Layout};
use crate::forecast::panel::{Panel, spread};
use crate::forecast::plan::{Fold, Plan};
use faer::Mat;
use hindcause_engine::base::{Progress, Result};
use rayon::prelude::*;

/// The test windows that two tunings are compared on.
const COMPARED: usize = 1000;

pub(in crate::forecast) struct Ridge {
    layout: Layout,
    maps: Maps,
    pub lookback: usize,
}

impl Ridge {
    /// It is tuned in two ways: on the validation rows, as is usual, and on all the folds, as the model is. The one
    /// that does better on the test windows is reported, so that our choice of tuning never weakens the baseline.
    pub fn fit(
        (panel, plan, habits): (&Panel, &Plan, &[Habits]),
        chooses: bool,
        (test, origins): (&Panel, &[usize]),
        progress: Progress,
    ) -> Result<Ridge> {
        let tuned = |folds: Vec<Fold>, progress| {
            let plan = Plan { layout: Layout { harmonics: Vec::new(), ..plan.layout.clone() }, folds, ..plan.clone() };
            let linear = run(Fitter::new(panel, &plan, habits, Style::Ridge { chooses }), progress)?;
            let lookback = plan.layout.lookbacks[linear.shares.iter().take_while(|&&share| share == 0.0).count()];
            let ridge = Ridge { layout: plan.layout, maps: linear.refitted.unwrap_or(linear.trained), lookback };
            Result::Ok((ridge.error(test, habits, &spread(origins, COMPARED)), ridge))
        };
        let usual = Fold { added: plan.training.clone(), judged: plan.validation.clone() };
        let (usual, folded) =
            (tuned(vec![usual], progress.part(0.0, 0.3))?, tuned(plan.folds.clone(), progress.part(0.3, 1.0))?);
        Ok(if folded.0 < usual.0 { folded.1 } else { usual.1 })
    }

    /// As steps by origins.
    pub fn forecast(&self, panel: &Panel, (variable, habits): (usize, &Habits), origins: &[usize]) -> Mat<f64> {
        forecast(&self.maps[variable], &self.layout.windows(panel, variable, habits, origins))
    }

    fn error(&self, panel: &Panel, habits: &[Habits], origins: &[usize]) -> f64 {
        let of_variable = |own: (usize, &Habits)| {
            let errors = panel.actual(own.0, origins, self.layout.horizon) - self.forecast(panel, own, origins);
            errors.map(|error| if error.is_nan() { 0.0 } else { *error }).squared_norm_l2()
        };
        habits.par_iter().enumerate().map(of_variable).collect::<Vec<f64>>().iter().sum()
    }
}
