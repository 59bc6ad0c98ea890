//! What CaDRe found in the training rows, in the form that the network reads.

use crate::forecast::panel::Panel;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::forecast) struct Causes {
    /// Each driver as a weighted sum of the variables at the same step.
    pub encoder: Vec<Vec<f64>>,
    /// For each variable, its parents and then its children, with weights whose sizes add up to 1.
    pub relatives: Vec<[Vec<(usize, f64)>; 2]>,
}

impl Causes {
    /// Each driver at every step.
    pub fn drivers(&self, panel: &Panel) -> Vec<Vec<f64>> {
        let driver = |weights: &Vec<f64>| mix(panel, weights.iter().copied().enumerate(), 0..panel.steps());
        self.encoder.iter().map(driver).collect()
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
