//! The exact posterior of linear Gaussian drivers, in the steady state.
//!
//! Its precision matrix is block-banded and the same along each diagonal, so its Cholesky factor soon repeats too.
//! One row of that factor then gives the mean, the covariance and the likelihood of a series of any length.

use crate::cadre::constants::MAX_LATENTS;
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{solve, triangular_log_det, whitener, with_ridge};
use hindcause_engine::linalg::sequential::Times;

/// An autoregression, as the blocks `W` for which `Σ W[k] z(t - k)` is white noise.
pub(in crate::cadre) struct Dynamics(pub Vec<Mat<f64>>);

impl Dynamics {
    /// Least squares, from the second moments of `z(t), z(t - 1), …` for at least `order` lags.
    pub fn fit(moments: MatRef<f64>, latents: usize, order: usize) -> Result<Dynamics> {
        let (k, past) = (latents, latents * order);
        let with_past = moments.submatrix(k, 0, past, k);
        let weights = solve(with_ridge(moments.submatrix(k, k, past, past).to_owned(), 1e-9).as_ref(), with_past)?;
        let white =
            whitener(with_ridge(moments.submatrix(0, 0, k, k) - with_past.transpose().times(&weights), 1e-8).as_ref())?;
        let lagged: Vec<_> = (0..order).map(|lag| -white.times(weights.subrows(lag * k, k).transpose())).collect();
        Ok(Dynamics([vec![white], lagged].concat()))
    }

    /// The mean log density of a step, up to a constant, when the dynamics were fitted to the same steps.
    pub fn sharpness(&self) -> f64 {
        triangular_log_det(self.0[0].as_ref())
    }
}

pub(in crate::cadre) struct Posterior {
    /// Drivers by steps.
    pub mean: Mat<f64>,
    /// Of `z(t), z(t - 1), …` back to the order of the dynamics or the longest delay.
    pub covariance: Mat<f64>,
    /// What each step's log likelihood gains over that of drivers fixed at zero.
    pub gains: Vec<f64>,
}

/// A row of the factor: the inverse of its diagonal block, and then its blocks from the nearest to the farthest.
type Row = Vec<Mat<f64>>;

/// Each step's observation has the log likelihood `hᵀZ - ZᵀJZ / 2`, with `h` a column of `information`, `J` the
/// `precision`, and `Z` the drivers at that step and at as many before it as those have room for.
pub(super) fn smooth(dynamics: &Dynamics, precision: MatRef<f64>, information: MatRef<f64>) -> Result<Posterior> {
    let (row, k, steps) = (steady_row(dynamics, precision)?, dynamics.0[0].nrows(), information.ncols());
    // The first observations also carry information on the drivers before the series. Unless those drivers are
    // included, the steady-state factor overstates the likelihood of the first steps.
    let before = information.nrows() / k - 1;
    let mut gathered = Mat::<f64>::zeros(k, before + steps);
    for lag in 0..=before {
        let mut earlier = gathered.subcols_mut(before - lag, steps);
        earlier += information.subrows(lag * k, k);
    }
    let forward: Vec<_> = row[1..].iter().map(|block| -row[0].times(block)).collect();
    let backward: Vec<_> = row[1..].iter().map(|block| -row[0].transpose().times(block.transpose())).collect();

    let mut white = row[0].times(gathered);
    recur(&mut white, &forward, false);
    let constant = dynamics.sharpness() + triangular_log_det(row[0].as_ref());
    let gains = (before..white.ncols())
        .map(|step| constant + 0.5 * white.col_as_slice(step).iter().map(|value| value * value).sum::<f64>())
        .collect();
    let mut mean = row[0].transpose().times(white.subcols(before, steps));
    recur(&mut mean, &backward, true);
    Ok(Posterior { mean, covariance: stationary_covariance(&backward, row[0].transpose().times(&row[0])), gains })
}

fn steady_row(Dynamics(white): &Dynamics, precision: MatRef<f64>) -> Result<Row> {
    let k = white[0].nrows();
    let order = white.len().max(precision.nrows() / k) - 1;
    let band = |lag: usize| {
        let prior = (lag..white.len()).map(|i| white[i - lag].transpose().times(&white[i]));
        let observed = (lag..precision.nrows() / k).map(|i| precision.submatrix((i - lag) * k, i * k, k, k).to_owned());
        prior.chain(observed).fold(Mat::zeros(k, k), |sum, block| sum + block)
    };
    let bands: Vec<Mat<f64>> = (0..=order).map(band).collect();
    // The latest rows, newest first. Zero rows stand for the time before the series.
    let mut rows: Vec<Row> = vec![vec![Mat::zeros(k, k); order + 1]; order];
    for _ in 0..300 {
        let mut row = rows[0].clone();
        let mut diagonal = bands[0].clone();
        for lag in (1..=order).rev() {
            let above = &rows[lag - 1];
            let rest = (lag + 1..=order)
                .fold(bands[lag].clone(), |rest, far| rest - row[far].times(above[far - lag].transpose()));
            row[lag] = rest.times(above[0].transpose());
            diagonal -= row[lag].times(row[lag].transpose());
        }
        row[0] = whitener(diagonal.as_ref())?;
        let settled =
            row.iter().zip(&rows[order - 1]).all(|(new, old)| (new - old).norm_max() <= 1e-7 * (new.norm_max() + 1e-9));
        rows.rotate_right(1);
        rows[0] = row;
        if settled {
            break;
        }
    }
    Ok(rows.swap_remove(0))
}

/// Adds to each column in turn the blocks times the columns one, two, … places before it, or after it when `reversed`.
fn recur(columns: &mut Mat<f64>, blocks: &[Mat<f64>], reversed: bool) {
    match columns.nrows() {
        ..=4 => recur_padded::<4>(columns, blocks, reversed),
        5..=12 => recur_padded::<12>(columns, blocks, reversed),
        _ => recur_padded::<MAX_LATENTS>(columns, blocks, reversed),
    }
}

/// Columns of a fixed length stay in registers. The newest term is added last, as only it waits for the step before.
fn recur_padded<const K: usize>(columns: &mut Mat<f64>, blocks: &[Mat<f64>], reversed: bool) {
    let (k, steps) = (columns.nrows(), columns.ncols());
    let padded =
        |column: faer::ColRef<f64>| std::array::from_fn::<_, K, _>(|row| if row < k { column[row] } else { 0.0 });
    let weights = Vec::from_iter(blocks.iter().rev().flat_map(|block| block.col_iter().map(padded)));
    // Zeros stand for the time before the start.
    let mut done = vec![0.0; k * (blocks.len() + steps) + K];
    for step in 0..steps {
        let place = if reversed { steps - 1 - step } else { step };
        let (mut sums, recent) = (padded(columns.col(place)), &mut done[k * step..][..weights.len() + K]);
        for (weights, earlier) in weights.iter().zip(&*recent) {
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * earlier);
        }
        recent[weights.len()..].copy_from_slice(&sums);
        columns.col_as_slice_mut(place).iter_mut().zip(sums).for_each(|(value, sum)| *value = sum);
    }
}

/// The posterior runs backward in time as an autoregression with these blocks and this noise.
fn stationary_covariance(blocks: &[Mat<f64>], noise: Mat<f64>) -> Mat<f64> {
    let (k, size) = (noise.nrows(), noise.nrows() * (blocks.len() + 1));
    let mut transition = Mat::from_fn(size, size, |i, j| {
        if i < k { blocks.get(j / k).map_or(0.0, |block| block[(i, j % k)]) } else { f64::from(i == j + k) }
    });
    let mut covariance = Mat::from_fn(size, size, |i, j| if i < k && j < k { noise[(i, j)] } else { 0.0 });
    // Each round doubles the number of steps that are summed.
    for _ in 0..12 {
        covariance += transition.times(&covariance).times(transition.transpose());
        transition = transition.times(&transition);
    }
    let newest_first = |i: usize| (blocks.len() - i / k) * k + i % k;
    Mat::from_fn(size, size, |i, j| covariance[(newest_first(i), newest_first(j))])
}

#[cfg(test)]
mod tests {
    use super::*;
    use approx::assert_abs_diff_eq;
    use hindcause_engine::base::random::Rng;

    #[test]
    fn no_gain_exceeds_what_the_observations_hold() {
        // A sharp observation whose delays nearly cancel, so that the steady state is far from the start.
        let (mut rng, dynamics) = (Rng::new(0), Dynamics(vec![faer::mat![[1.0]], faer::mat![[-0.5]]]));
        let (loadings, observed) = (faer::mat![[10.0, -30.0, 30.0, -10.5]], Mat::from_fn(1, 40, |_, _| rng.normal()));
        let (precision, information) = (loadings.transpose() * &loadings, loadings.transpose() * &observed);
        let gain: f64 = smooth(&dynamics, precision.as_ref(), information.as_ref()).unwrap().gains.iter().sum();
        assert!(gain < 0.5 * observed.squared_norm_l2(), "{gain}");
    }

    #[test]
    fn the_middle_of_a_series_matches_the_dense_posterior() {
        let (k, steps, mut rng) = (2, 120, Rng::new(0));
        let mut random = |scale: f64| Mat::from_fn(k, k, |_, _| scale * rng.normal());
        let dynamics = Dynamics(vec![faer::mat![[1.0, 0.0], [0.4, 1.5]], random(0.4), random(0.3)]);
        let loadings = vec![random(1.0), random(0.5)];
        let stacked = Mat::from_fn(k, 2 * k, |i, j| loadings[j / k][(i, j % k)]);
        let observed = Mat::from_fn(k, steps, |_, _| rng.normal());
        let (precision, information) = (stacked.transpose() * &stacked, stacked.transpose() * &observed);
        let posterior = smooth(&dynamics, precision.as_ref(), information.as_ref()).unwrap();

        let block = |blocks: &[Mat<f64>], i: usize, j: usize| {
            (i / k).checked_sub(j / k).and_then(|lag| blocks.get(lag)).map_or(0.0, |block| block[(i % k, j % k)])
        };
        let white = Mat::from_fn(k * steps, k * steps, |i, j| block(&dynamics.0, i, j));
        let seen = Mat::from_fn(k * steps, k * steps, |i, j| block(&loadings, i, j));
        let dense = white.transpose() * &white + seen.transpose() * &seen;
        let covariance = solve(dense.as_ref(), Mat::identity(k * steps, k * steps).as_ref()).unwrap();
        let mean = &covariance * seen.transpose() * Mat::from_fn(k * steps, 1, |i, _| observed[(i % k, i / k)]);
        let place = |i: usize| (60 - i / k) * k + i % k;
        for i in 0..3 * k {
            assert_abs_diff_eq!(posterior.mean[(i % k, 60 - i / k)], mean[(place(i), 0)], epsilon = 1e-5);
            (0..3 * k).for_each(|j| {
                assert_abs_diff_eq!(posterior.covariance[(i, j)], covariance[(place(i), place(j))], epsilon = 1e-5)
            });
        }
    }
}
