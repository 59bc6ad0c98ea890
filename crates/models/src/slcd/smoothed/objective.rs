//! The paper's objective on standardised columns, with its gradient.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par, unzip, zip};

/// Smooths the L1 term's corner.
const CORNER: f64 = 1e-4;

/// How one constraint's residual `c` enters: `multiplier · c` without any stiffness, or else as the augmented Lagrangian
/// of `c ≤ tolerance`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constraint {
    /// The Lagrange multiplier.
    pub multiplier: f64,
    /// The weight of the quadratic term.
    pub stiffness: f64,
    /// What the residual may be.
    pub tolerance: f64,
}

impl Constraint {
    /// Its term's slope in the residual, which is also the next multiplier.
    pub(super) fn slope(&self, residual: f64) -> f64 {
        (self.multiplier + self.stiffness * (residual - self.tolerance)).max(0.0)
    }

    fn value(&self, residual: f64) -> f64 {
        if self.stiffness > 0.0 {
            (self.slope(residual).powi(2) - self.multiplier.powi(2)) / (2.0 * self.stiffness)
        } else {
            self.multiplier * residual
        }
    }
}

/// With `g(x) = 1 - exp(-x² / σ²)` and `s` the singular values of `D`, the objective is
/// `Σ g(sᵢ) + λ Σ g(dᵢᵢ) + β Σ √(dᵢⱼ² + 1e-4)`, plus a term for each constraint.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// σ.
    pub sigma: f64,
    /// λ.
    pub lambda: f64,
    /// β. The paper has no such term.
    pub beta: f64,
    /// On `tr((I - D) C (I - D)ᵀ)`, for `X = D X`; and on `‖C - D Dᵀ‖²`, for the induced covariance.
    pub constraints: [Constraint; 2],
}

/// The objective at one matrix.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Evaluation {
    /// All the terms.
    pub total: f64,
    /// The paper's J: the smoothed rank, plus λ times the smoothed count of the diagonal.
    pub objective: f64,
    /// The two constraints' residuals.
    pub residuals: [f64; 2],
}

/// Evaluates the objective for one correlation matrix, without allocating.
///
/// The gradient of the smoothed rank is `U diag(g'(s)) Vᵀ`. No decomposition is needed for it: the rank is
/// `n - tr E` and its gradient `2 E D / σ²`, with `E = exp(-D Dᵀ / σ²)`. That takes only symmetric products, and repeated
/// or zero singular values are nothing special.
pub struct Objective<'a> {
    correlation: MatRef<'a, f64>,
    gram: Mat<f64>,
    powers: [Mat<f64>; 3],
    exponential: Mat<f64>,
    spare: Mat<f64>,
}

/// A product that is known to be symmetric.
fn symmetric_product(out: &mut Mat<f64>, a: MatRef<f64>, b: MatRef<f64>) {
    let (n, dense) = (out.nrows(), BlockStructure::Rectangular);
    // For a small matrix, mirroring costs more than half the product.
    if n < 64 {
        return matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
    }
    triangular::matmul(&mut *out, BlockStructure::TriangularLower, Accum::Replace, a, dense, b, dense, 1.0, Par::Seq);
    for column in 1..n {
        let (left, mut right) = out.as_mut().split_at_col_mut(column);
        right.as_mut().col_mut(0).subrows_mut(0, column).copy_from(left.as_ref().row(column).transpose());
    }
}

fn add_to_diagonal(matrix: &mut Mat<f64>, value: f64) {
    (0..matrix.nrows()).for_each(|i| matrix[(i, i)] += value);
}

impl<'a> Objective<'a> {
    pub(in crate::slcd) fn new(correlation: MatRef<'a, f64>) -> Self {
        let zeros = || Mat::zeros(correlation.nrows(), correlation.nrows());
        Objective {
            correlation,
            gram: zeros(),
            powers: [zeros(), zeros(), zeros()],
            exponential: zeros(),
            spare: zeros(),
        }
    }

    /// For the correlations of a table.
    pub fn for_moments(moments: &'a hindcause_series::Moments) -> Self {
        Objective::new(moments.correlation().as_ref())
    }

    /// `d` and `gradient` are n by n, one column after another.
    ///
    /// # Panics
    /// If they have another length.
    pub fn evaluate(&mut self, terms: &Terms, d: &[f64], gradient: &mut [f64]) -> Evaluation {
        let (n, sharpness) = (self.correlation.nrows(), terms.sigma.powi(-2));
        let mut sparsity = 0.0;
        for (slope, entry) in gradient.iter_mut().zip(d) {
            let size = (entry * entry + CORNER).sqrt();
            (*slope, sparsity) = (terms.beta * entry / size, sparsity + size);
        }
        let (d, mut gradient) =
            (MatRef::from_column_major_slice(d, n, n), MatMut::from_column_major_slice_mut(gradient, n, n));
        symmetric_product(&mut self.gram, d, d.transpose());
        self.exponentiate(-sharpness);
        let mut objective = 0.0;
        for i in 0..n {
            let near_zero = (-sharpness * d[(i, i)] * d[(i, i)]).exp();
            objective += 1.0 - self.exponential[(i, i)] + terms.lambda * (1.0 - near_zero);
            gradient[(i, i)] += 2.0 * terms.lambda * sharpness * d[(i, i)] * near_zero;
        }

        // (D - I) C, and D Dᵀ - C.
        self.spare.copy_from(self.correlation);
        matmul(&mut self.spare, Accum::Add, d, self.correlation, -1.0, Par::Seq);
        let mut reconstruction = self.spare.diagonal().column_vector().sum();
        zip!(&self.spare, d).for_each(|unzip!(left, entry)| reconstruction -= left * entry);
        self.gram -= self.correlation;
        let residuals = [reconstruction, self.gram.squared_norm_l2()];
        let [first, second] = [0, 1].map(|which| terms.constraints[which].slope(residuals[which]));
        zip!(&mut gradient, &self.spare).for_each(|unzip!(slope, left)| *slope -= 2.0 * first * left);
        zip!(&mut self.gram, &self.exponential)
            .for_each(|unzip!(factor, exponential)| *factor = 4.0 * second * *factor + 2.0 * sharpness * exponential);
        matmul(gradient, Accum::Add, &self.gram, d, 1.0, Par::Seq);
        let total = objective
            + terms.beta * sparsity
            + terms.constraints[0].value(residuals[0])
            + terms.constraints[1].value(residuals[1]);
        Evaluation { total, objective, residuals }
    }

    /// `exp(factor · gram)` for a negative factor, by halving it, a Taylor series of degree 9, and squaring.
    fn exponentiate(&mut self, factor: f64) {
        const INVERSE_FACTORIALS: [f64; 10] = [
            1.0,
            1.0,
            0.5,
            1.0 / 6.0,
            1.0 / 24.0,
            1.0 / 120.0,
            1.0 / 720.0,
            1.0 / 5040.0,
            1.0 / 40_320.0,
            1.0 / 362_880.0,
        ];
        let bound = -factor * self.gram.col_iter().map(|column| column.norm_l1()).fold(0.0, f64::max);
        let halvings = (2.0 * bound).log2().ceil().clamp(0.0, 60.0) as i32;
        // The eigenvalues now lie between -1/2 and 0. About the middle of that, the series is good to 3e-13.
        let ([first, second, third], scale) = (&mut self.powers, factor * 0.5f64.powi(halvings));
        zip!(&mut *first, &self.gram).for_each(|unzip!(power, entry)| *power = scale * entry);
        add_to_diagonal(first, 0.25);
        symmetric_product(second, first.as_ref(), first.as_ref());
        symmetric_product(third, second.as_ref(), first.as_ref());
        let coefficients = INVERSE_FACTORIALS.map(|inverse| inverse * (-0.25f64).exp());
        zip!(&mut self.exponential, &*third).for_each(|unzip!(sum, power)| *sum = coefficients[9] * power);
        for lowest in [6, 3, 0] {
            if lowest < 6 {
                symmetric_product(&mut self.spare, self.exponential.as_ref(), third.as_ref());
                std::mem::swap(&mut self.spare, &mut self.exponential);
            }
            zip!(&mut self.exponential, &*first, &*second)
                .for_each(|unzip!(sum, a, b)| *sum += coefficients[lowest + 1] * a + coefficients[lowest + 2] * b);
            add_to_diagonal(&mut self.exponential, coefficients[lowest]);
        }
        for _ in 0..halvings {
            symmetric_product(&mut self.spare, self.exponential.as_ref(), self.exponential.as_ref());
            std::mem::swap(&mut self.spare, &mut self.exponential);
        }
    }
}
