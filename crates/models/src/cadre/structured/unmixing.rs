//! Same-step unmixing: finds the same-step edges among the drivers.
//!
//! Let `w = (I - B) z` be the drivers less their same-step effects. Every acyclic `B` describes the same process, so the
//! likelihood cannot choose, and gradient descent cannot cross from one sparse description to another. The right one
//! leaves the fewest dependencies, when those of a mean and those of a scale are counted apart. If `G` has the slopes
//! of both in the past of `w`, their slopes in the past of `z` are `G (I - B)`, so each column of `B` is a small
//! sparse regression.

use crate::cadre::constants::{HALF_COUNT, SAME_STEP_COUNT};
use faer::{Col, Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{column_scales, regress, solve, standardised, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::Ancestry;

/// The best `B`, as `[effect, cause]`. Each row of `design` has `w` at one step and then at the steps before.
pub(super) fn same_step(design: MatRef<f64>, k: usize) -> Result<Mat<f64>> {
    let (scales, design) = (column_scales(design), standardised(design));
    let past = design.subcols(k, design.ncols() - k);
    let means = regress(past, design.subcols(0, k), 1e-4)?;
    let innovations = design.subcols(0, k) - past.times(&means);
    let noise = column_scales(innovations.as_ref());
    let sizes = Mat::from_fn(past.nrows(), k, |row, i| innovations[(row, i)].abs() / noise[i].1 / 0.8);
    let spreads = regress(past, sizes.as_ref(), 1e-4)?;
    // Rows by mean or scale, then lag, then driver. A change of log scale tells twice as much as one of the mean.
    let slopes = Mat::from_fn(2 * past.ncols(), k, |row, j| {
        let (input, i) = (row % past.ncols() / k * k + j, row % k);
        noise[j].1 * if row < past.ncols() { means[(input, i)] / noise[i].1 } else { spreads[(input, i)] * 2f64.sqrt() }
    });
    let column = Column { slopes: slopes.as_ref(), half: HALF_COUNT.max(3.0 / (past.nrows() as f64).sqrt()) };

    // The drivers choose their children in the order of their gains, and an edge that would close a cycle is not
    // offered.
    let others = |j: usize| Vec::from_iter((0..k).filter(|&i| i != j));
    let mut gains = (0..k).map(|j| Ok((column.best(j, &others(j))?.0, j))).collect::<Result<Vec<_>>>()?;
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut b, mut ancestry) = (Mat::zeros(k, k), Ancestry::new(k));
    for (_, j) in gains {
        let allowed = Vec::from_iter((0..k).filter(|&i| !ancestry.leads(i, j)));
        for (i, weight) in column.best(j, &allowed)?.1 {
            b[(i, j)] = weight * noise[i].1 * scales[i].1 / (noise[j].1 * scales[j].1);
            ancestry.try_add(j, i);
        }
    }
    Ok(b)
}

struct Column<'a> {
    slopes: MatRef<'a, f64>,
    half: f64,
}

impl Column<'_> {
    fn count(&self, left: &Col<f64>) -> f64 {
        left.iter().map(|slope| slope * slope / (slope * slope + self.half * self.half)).sum()
    }

    /// How many dependencies on driver `j` its best set of children saves, and their weights.
    fn best(&self, j: usize, allowed: &[usize]) -> Result<(f64, Vec<(usize, f64)>)> {
        let (mut best, mut children) = ((0.0, Vec::new()), Vec::new());
        // Forward selection goes on for one step without a gain, since two children may help only together.
        while children.len() < allowed.len().min(best.1.len() + 2) {
            let extended = allowed.iter().filter(|child| !children.contains(*child));
            let tries =
                extended.map(|&child| self.fit(j, &[&children[..], &[child]].concat())).collect::<Result<Vec<_>>>()?;
            let next = tries.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("a child is left");
            children = next.1.iter().map(|&(child, _)| child).collect();
            if next.0 > best.0 {
                best = next;
            }
        }
        Ok(best)
    }

    /// By reweighted least squares, from the weights that cancel the children's slopes in their means, or in their scales.
    fn fit(&self, j: usize, children: &[usize]) -> Result<(f64, Vec<(usize, f64)>)> {
        let (target, rows) = (self.slopes.col(j).to_owned(), self.slopes.nrows());
        let columns = Mat::from_fn(rows, children.len(), |row, child| self.slopes[(row, children[child])]);
        let mut best = (f64::NEG_INFINITY, Vec::new());
        for first in [0, rows / 2] {
            let mut emphasis = Col::from_fn(rows, |row| f64::from(children.iter().any(|child| row == first + child)));
            for _ in 0..8 {
                let weighed = emphasis.as_diagonal() * &columns;
                let weights = solve(
                    with_ridge(weighed.transpose().times(&columns), 1e-6).as_ref(),
                    weighed.transpose().times(&target).as_mat(),
                )?;
                let left = &target - columns.times(weights.col(0));
                let saved = self.count(&target) - self.count(&left) - SAME_STEP_COUNT * children.len() as f64;
                if saved > best.0 {
                    best = (saved, children.iter().copied().zip(weights.col(0).iter().copied()).collect());
                }
                emphasis = Col::from_fn(rows, |row| (1.0 + (left[row] / self.half).powi(2)).powi(-2));
            }
        }
        Ok(best)
    }
}
