//! Stepwise regression from a covariance matrix, as the searches of CaDRe and SLCD both do it.

/// Forward selection by orthogonal least squares. It keeps the partial variances and covariances of some candidate
/// columns and of a target, given the candidates taken so far. Columns go by their positions, and the target is last.
#[derive(Clone, Default)]
pub struct ForwardSelection {
    /// The residual variance of each column.
    pub variances: Vec<f64>,
    /// The partial covariance of each column with the target.
    pub with_target: Vec<f64>,
    /// The Cholesky factor of the columns taken, one column after another.
    factors: Vec<f64>,
}

impl ForwardSelection {
    /// Starts with nothing taken, from each column's variance and its covariance with the target. It reuses its memory.
    pub fn start(&mut self, variances: impl Iterator<Item = f64>, with_target: impl Iterator<Item = f64>) {
        self.variances.clear();
        self.variances.extend(variances);
        self.with_target.clear();
        self.with_target.extend(with_target);
        self.factors.clear();
    }

    /// The residual variance of the target.
    pub fn unexplained(&self) -> f64 {
        self.variances[self.variances.len() - 1]
    }

    /// The part of the covariance of two columns that the columns taken explain.
    pub fn explained(&self, a: usize, b: usize) -> f64 {
        self.factors.chunks_exact(self.variances.len()).map(|factor| factor[a] * factor[b]).sum()
    }

    /// Regresses every column on the one at this position, which has these covariances with them in the full matrix.
    pub fn take(&mut self, at: usize, covariances: impl Iterator<Item = f64>) {
        let (start, count) = (self.factors.len(), self.variances.len());
        if start == 0 {
            self.factors.reserve(8 * count);
        }
        self.factors.extend(covariances);
        let (earlier, factor) = self.factors.split_at_mut(start);
        // Taking two earlier columns in each pass halves the stores.
        let mut pairs = earlier.chunks_exact(2 * count);
        for (first, second) in pairs.by_ref().map(|pair| pair.split_at(count)) {
            let (shares, parts) = ([first[at], second[at]], first.iter().zip(second));
            factor.iter_mut().zip(parts).for_each(|(value, (a, b))| *value = *value - a * shares[0] - b * shares[1]);
        }
        if let Some(&share) = pairs.remainder().get(at) {
            factor.iter_mut().zip(pairs.remainder()).for_each(|(value, part)| *value -= part * share);
        }
        let scale = self.variances[at].sqrt().recip();
        let of_target = factor[count - 1] * scale;
        for ((variance, with_target), part) in self.variances.iter_mut().zip(&mut self.with_target).zip(factor) {
            *part *= scale;
            *variance -= *part * *part;
            *with_target -= *part * of_target;
        }
        self.variances[at] = 0.0;
    }
}

/// Goodnight's sweep operator on a `size` by `size` matrix of second moments. It adds column `k` to the regressors, or
/// takes it out again.
pub fn sweep(matrix: &mut [f64], size: usize, k: usize) {
    let (above, rest) = matrix.split_at_mut(k * size);
    let (pivot_row, below) = rest.split_at_mut(size);
    let reciprocal = std::mem::replace(&mut pivot_row[k], 1.0).recip();
    pivot_row.iter_mut().for_each(|entry| *entry *= reciprocal);
    for part in [above, below] {
        for row in part.chunks_exact_mut(size) {
            let factor = std::mem::replace(&mut row[k], 0.0);
            row.iter_mut().zip(&*pivot_row).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use approx::assert_abs_diff_eq;

    /// Of a, b and y = 2a - b + e, where a and b have the correlation 0.5, and all of a, b and e the variance 1.
    const COVARIANCE: [[f64; 3]; 3] = [[1.0, 0.5, 1.5], [0.5, 1.0, 0.0], [1.5, 0.0, 4.0]];

    #[test]
    fn forward_selection_gives_the_partial_moments() {
        let mut selection = ForwardSelection::default();
        selection.start((0..3).map(|at| COVARIANCE[at][at]), COVARIANCE[2].into_iter());
        selection.take(0, COVARIANCE[0].into_iter());
        assert_abs_diff_eq!(selection.with_target[1] / selection.variances[1], -1.0, epsilon = 1e-12);
        selection.take(1, COVARIANCE[1].into_iter());
        assert_abs_diff_eq!(selection.unexplained(), 1.0, epsilon = 1e-12);
    }

    #[test]
    fn a_sweep_gives_the_coefficients_and_a_second_one_undoes_it() {
        let mut matrix = COVARIANCE.concat();
        (0..2).for_each(|k| sweep(&mut matrix, 3, k));
        assert_abs_diff_eq!([matrix[2], matrix[5], matrix[8]][..], [2.0, -1.0, 1.0][..], epsilon = 1e-12);
        (0..2).for_each(|k| sweep(&mut matrix, 3, k));
        assert_abs_diff_eq!(matrix[..], COVARIANCE.concat()[..], epsilon = 1e-12);
    }
}
