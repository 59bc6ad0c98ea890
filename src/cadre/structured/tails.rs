//! The noise is Student's t, with a tail weight `1 / ν` for each variable. Were it Gaussian, drivers would be
//! invented to explain outliers.

use crate::graph::Tensor;
use faer::MatRef;

/// From practically Gaussian to ν = 1.5, down to which [`LOG_CONSTANT`] holds to 0.004.
const LIGHTEST: f64 = 0.004;
const HEAVIEST: f64 = 2.0 / 3.0;

/// `ln[Γ((ν + 1) / 2) / Γ(ν / 2) / √(ν / 2)]`, as the coefficients of its series in the tail weight and its cube.
const LOG_CONSTANT: [f64; 2] = [-1.0 / 4.0, 1.0 / 24.0];

/// The parameter at which the tails start: light, so that changes of scale are learnt as such.
pub(super) const START: f64 = -2.0;

/// The negative log density at these squared errors, without `ln √2π`. `parameter` is unbounded, one a row.
pub(super) fn misfit<'g>(squares: Tensor<'g>, variance: Tensor<'g>, parameter: Tensor<'g>) -> Tensor<'g> {
    let (tail, [linear, cubic]) = ((parameter.tanh() + 1.0) * (0.5 * (HEAVIEST - LIGHTEST)) + LIGHTEST, LOG_CONSTANT);
    (squares * tail / variance + 1.0).ln() * (0.5 / tail + 0.5) + variance.ln() * 0.5
        - tail * (tail.square() * cubic + linear)
}

/// The least mean misfit that a constant centre, scale and tail weight give each column, summed over the columns.
pub(super) fn least_misfit(errors: MatRef<f64>, min_variance: f64) -> f64 {
    let of_column = |column: faer::ColRef<f64>| {
        let mean = |of: &dyn Fn(f64) -> f64| column.iter().map(|&error| of(error)).sum::<f64>() / column.nrows() as f64;
        let (mut centre, mut variance, [linear, cubic]) = (0.0, 1.0, LOG_CONSTANT);
        let with_tail = |tail: f64| {
            for _ in 0..8 {
                let weight =
                    move |error: f64| (1.0 + tail) / (1.0 + tail * (error - centre) * (error - centre) / variance);
                centre = mean(&|error| weight(error) * error) / mean(&weight);
                variance = mean(&|error| weight(error) * (error - centre) * (error - centre)).max(min_variance);
            }
            let spread = mean(&|error| (tail * (error - centre) * (error - centre) / variance).ln_1p());
            spread * (0.5 / tail + 0.5) + 0.5 * variance.ln() - tail * (linear + cubic * tail * tail)
        };
        [LIGHTEST, 0.1, 0.2, 0.33, 0.5, HEAVIEST].into_iter().map(with_tail).fold(f64::INFINITY, f64::min)
    };
    errors.col_iter().map(of_column).sum()
}
