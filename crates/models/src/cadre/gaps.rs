//! Missing values are integrated out of the likelihood, by stochastic expectation-maximisation: each is drawn from what
//! the model makes of all the others, the model is fitted again, and so on. No draw reaches a result.

use super::constants::{GAP_REFITS, GAP_SWEEPS};
use super::linear::{Design, Dynamics};
use super::structure::{Scene, Structure};
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::with_ridge;
use hindcause_series::Standardised;
use std::collections::BTreeSet;

/// An error that a variable enters: that of an equation, some steps later.
#[derive(Clone, Copy)]
struct Reach {
    equation: usize,
    lag: usize,
}

/// Gibbs sampling, for errors that are independent Gaussians and locally linear in the data.
struct Sampler<'a> {
    /// Equations by steps.
    errors: Mat<f64>,
    /// Of the errors, as steps by equations; 1 if there are none.
    variances: Option<MatRef<'a, f64>>,
    /// For each variable.
    reaches: Vec<Vec<Reach>>,
}

impl Sampler<'_> {
    /// The gaps' new values, and their entropy up to a constant. `slope` is that of an error, at its step, in a variable.
    /// Without `rng`, each value goes to its conditional mean.
    fn run(
        mut self,
        data: &Standardised,
        slope: impl Fn(usize, Reach, usize) -> f64,
        mut rng: Option<&mut Rng>,
    ) -> (Vec<f64>, f64) {
        let (mut values, mut entropy, mut terms) =
            (Vec::from_iter(data.gaps.iter().map(|&gap| data.values[gap])), 0.0, Vec::new());
        for _ in 0..GAP_SWEEPS {
            entropy = 0.0;
            for (&(step, variable), value) in data.gaps.iter().zip(&mut values) {
                let is_reached =
                    |reach: &&Reach| data.history.get(step + reach.lag).is_some_and(|&history| history >= reach.lag);
                let reaches = self.reaches[variable].iter().filter(is_reached);
                terms.clear();
                terms.extend(
                    reaches.map(|&reach| (reach.equation, step + reach.lag, slope(variable, reach, step + reach.lag))),
                );
                let (mut precision, mut pull) = (1e-9, 0.0);
                for &(equation, step, slope) in &terms {
                    let weighed = slope / self.variances.map_or(1.0, |variances| variances[(step, equation)]);
                    (precision, pull) = (precision + weighed * slope, pull - weighed * self.errors[(equation, step)]);
                }
                let change = (pull + precision.sqrt() * rng.as_mut().map_or(0.0, |rng| rng.normal())) / precision;
                terms.iter().for_each(|&(equation, step, slope)| self.errors[(equation, step)] += slope * change);
                (*value, entropy) = (*value + change, entropy - 0.5 * precision.ln());
            }
        }
        (values, entropy)
    }
}

pub(super) fn fill(data: &mut Standardised, values: &[f64]) {
    data.gaps.iter().zip(values).for_each(|(&gap, &value)| data.values[gap] = value);
}

/// The covariance of some columns, shrunk toward no correlation as steps get scarce. The variances stay.
fn shrunk(design: &Design, columns: &[usize]) -> Mat<f64> {
    let scarcity = columns.len() as f64 / design.steps.len() as f64;
    with_ridge(design.covariance.among(columns), scarcity.powi(2)) / faer::Scale(1.0 + scarcity.powi(2))
}

/// Draws the gaps from a dense autoregression, which favours no graph and no number of drivers.
pub(super) fn draw_without_structure(data: &mut Standardised, lags: usize, rng: &mut Rng) -> Result<()> {
    let variables = data.variables();
    for _ in 0..if data.gaps.is_empty() { 0 } else { GAP_REFITS } {
        let design = Design::new(data, lags, data.usable_steps(lags), 1e-8);
        let shrunk = shrunk(&design, &Vec::from_iter(0..design.covariance.width()));
        let Dynamics(white) = Dynamics::fit(shrunk.as_ref(), variables, lags)?;
        let weights = Mat::from_fn(variables, variables * (lags + 1), |i, j| white[j / variables][(i, j % variables)]);
        let all =
            Vec::from_iter((0..=lags).flat_map(|lag| (0..variables).map(move |equation| Reach { equation, lag })));
        let sampler =
            Sampler { errors: design.combine(weights.as_ref()), variances: None, reaches: vec![all; variables] };
        let (values, _) =
            sampler.run(data, |variable, reach, _| white[reach.lag][(reach.equation, variable)], Some(rng));
        fill(data, &values);
    }
    Ok(())
}

/// What a fitted model says of each residual of its structure, as steps by variables.
pub(super) struct Expectation<'a> {
    pub bounded_drivers: MatRef<'a, f64>,
    pub means: MatRef<'a, f64>,
    pub variances: MatRef<'a, f64>,
}

/// Draws the gaps from a fitted model, or without `rng` moves them toward their expected values. Returns the entropy
/// of the draws, up to a constant.
pub(super) fn draw(
    data: &mut Standardised,
    structure: &Structure,
    expected: Expectation,
    rng: Option<&mut Rng>,
) -> f64 {
    let (variables, scene) = (data.variables(), Scene { data, bounded_drivers: expected.bounded_drivers });
    let mut reaches = Vec::from_iter((0..variables).map(|equation| vec![Reach { equation, lag: 0 }]));
    for (equation, own) in structure.equations.iter().enumerate() {
        for column in BTreeSet::from_iter(own.columns()) {
            reaches[column % variables].push(Reach { equation, lag: column / variables });
        }
    }
    let slope = |variable: usize, Reach { equation: effect, lag }: Reach, step: usize| {
        let (equation, column) = (&structure.equations[effect], lag * variables + variable);
        let indirect: f64 = equation.innovation_weights().filter(|term| term.0 == column).map(|term| term.1).sum();
        (if column == effect { 1.0 } else { -equation.slopes(column, scene, &[step])[0] - indirect })
            / equation.variance.sqrt()
    };
    let errors = (structure.residuals(scene) - expected.means).transpose().to_owned();
    let (values, entropy) = Sampler { errors, variances: Some(expected.variances), reaches }.run(data, slope, rng);
    fill(data, &values);
    entropy
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_keep_the_variance_of_the_data_however_few_the_steps() {
        let rng = &mut Rng::new(0);
        for (steps, variables) in [(2000, 10), (60, 200)] {
            let values =
                Mat::from_fn(steps, variables, |_, _| if rng.below(10) == 0 { f64::NAN } else { rng.normal() });
            let mut data = Standardised::from_matrix(values, &[]);
            draw_without_structure(&mut data, 1, rng).unwrap();
            let variance = data.gaps.iter().map(|&gap| data.values[gap].powi(2)).sum::<f64>() / data.gaps.len() as f64;
            approx::assert_abs_diff_eq!(variance, 1.0, epsilon = 0.15);
        }
    }
}
