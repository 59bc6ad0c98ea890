//! What CaDRe finds in the training rows, in a form that reads the past only.

use crate::cadre::Cadre;
use crate::forecast::panel::{Panel, spread};
use faer::Mat;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::{regress, solve, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::{Column, Series};
use std::collections::HashMap;

/// CaDRe reads only the latest rows: at most this many, and about this many values.
const MAX_ROWS: usize = 16_000;
const MAX_VALUES: usize = 2_000_000;
/// Beyond this many variables it tries a single lag.
const MANY: usize = 200;
const ENCODER_ROWS: usize = 2000;
const ENCODER_RIDGE: f64 = 0.01;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::forecast) struct Causes {
    /// Each driver as a weighted sum of the variables at the same step. CaDRe's own encoder reads later steps too, so
    /// this one is fitted to what that finds in the training rows.
    pub encoder: Vec<Vec<f64>>,
    /// For each variable, its parents and then its children, with weights whose sizes add up to 1.
    pub relatives: Vec<[Vec<(usize, f64)>; 2]>,
}

impl Causes {
    /// `series` has the panel's rows, of which `rows` are for training. Those are in order of time.
    pub fn find(
        series: &Series,
        panel: &Panel,
        columns: &[Column],
        rows: &[usize],
        cadre: Cadre,
        progress: Progress,
    ) -> Result<Causes> {
        let variables = columns.len();
        let most = (MAX_VALUES / variables).clamp(2 * variables.min(2000), MAX_ROWS);
        let mut steps = rows[rows.len().saturating_sub(most)..].to_vec();
        steps.sort_unstable();
        // The network is nonlinear itself, so linear edges are enough. It reads the variables with their trends, so the
        // drivers must have them too.
        let settings = Cadre {
            linear_edges: true,
            constant_edges: true,
            keep_trends: true,
            lags: (variables > MANY).then_some(1),
            ..cadre
        };
        let fit = settings.fit(&series.at(&steps), progress)?;

        let (graph, mut relatives) = (fit.model.graph(), vec![[Vec::new(), Vec::new()]; variables]);
        let numbers = HashMap::<_, usize>::from_iter(columns.iter().map(|column| &column.name).zip(0..));
        for edge in graph.cross_edges() {
            if let [Some(&cause), Some(&effect)] = [edge.cause, edge.effect].map(|at| numbers.get(&graph.names[at])) {
                relatives[effect][0].push((cause, edge.standardised_weight));
                relatives[cause][1].push((effect, edge.standardised_weight));
            }
        }
        for group in relatives.iter_mut().flatten() {
            // So that the order of the columns changes no sum.
            group.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let total: f64 = group.iter().map(|(_, weight)| weight.abs()).sum();
            group.iter_mut().for_each(|(_, weight)| *weight /= total + 1e-12);
        }

        let (chosen, drivers) = (spread(&Vec::from_iter(0..steps.len()), ENCODER_ROWS), &fit.hidden.drivers);
        let x = Mat::from_fn(chosen.len(), variables, |at, variable| panel.latest(variable, steps[chosen[at]]));
        let z = Mat::from_fn(chosen.len(), drivers.names().len(), |at, driver| drivers.row(chosen[at])[driver]);
        let encoder = if z.ncols() == 0 {
            Mat::new()
        } else if variables <= chosen.len() {
            regress(x.as_ref(), z.as_ref(), ENCODER_RIDGE)?
        } else {
            let gram = with_ridge(x.times(x.transpose()), ENCODER_RIDGE * chosen.len() as f64);
            x.transpose().times(solve(gram.as_ref(), z.as_ref())?)
        };
        Ok(Causes { encoder: (0..z.ncols()).map(|driver| encoder.col_as_slice(driver).to_vec()).collect(), relatives })
    }

    /// Each driver at every step.
    pub fn drivers(&self, panel: &Panel) -> Vec<Vec<f64>> {
        let driver = |weights: &Vec<f64>| mix(panel, weights.iter().copied().enumerate(), 0..panel.steps());
        self.encoder.iter().map(driver).collect()
    }

    pub fn edges(&self) -> usize {
        self.relatives.iter().map(|[parents, _]| parents.len()).sum()
    }
}

/// A weighted sum of the variables' latest values, at these steps.
pub(super) fn mix(
    panel: &Panel,
    weights: impl Iterator<Item = (usize, f64)>,
    steps: std::ops::Range<usize>,
) -> Vec<f64> {
    let mut sums = vec![0.0; steps.len()];
    for (variable, weight) in weights {
        sums.iter_mut().zip(steps.clone()).for_each(|(sum, step)| *sum += weight * panel.latest(variable, step));
    }
    sums
}
