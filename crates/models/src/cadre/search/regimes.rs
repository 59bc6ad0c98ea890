use crate::cadre::constants::{MAX_REGIMES, STEPS_PER_REGIME};
use faer::{Mat, MatRef};
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::{standardised, take_rows};
use hindcause_engine::linalg::sequential::Times;

/// Labels each row of `drivers` by k-means, so that the noise variances are about constant within a label.
pub(in crate::cadre) fn regimes(drivers: MatRef<f64>, rng: &mut Rng) -> Vec<usize> {
    let (points, count) = (standardised(drivers), (drivers.nrows() / STEPS_PER_REGIME).clamp(1, MAX_REGIMES));
    let mut centres = take_rows(points.as_ref(), &rng.permutation(points.nrows())[..count]);
    let mut labels = Vec::new();
    for _ in 0..10 {
        let (overlaps, half_norms) = (
            centres.times(points.transpose()),
            Vec::from_iter(centres.row_iter().map(|centre| 0.5 * centre.squared_norm_l2())),
        );
        let nearest = |row: usize| {
            let closeness =
                overlaps.col_as_slice(row).iter().zip(&half_norms).map(|(overlap, half_norm)| overlap - half_norm);
            closeness.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(label, _)| label)
        };
        labels = (0..points.nrows()).map(nearest).collect();
        let (mut sums, mut sizes) = (Mat::<f64>::zeros(count, points.ncols()), vec![0.0; count]);
        for (row, &label) in labels.iter().enumerate() {
            sizes[label] += 1.0;
            (0..points.ncols()).for_each(|column| sums[(label, column)] += points[(row, column)]);
        }
        // A centre of a few outliers would be fitted exactly, so it goes back to the middle.
        centres = Mat::from_fn(count, points.ncols(), |label, column| {
            if sizes[label] < 20.0 { 0.0 } else { sums[(label, column)] / sizes[label] }
        });
    }
    let sizes: Vec<usize> = (0..count).map(|label| labels.iter().filter(|&&other| other == label).count()).collect();
    let largest = (0..count).max_by_key(|&label| sizes[label]).unwrap_or(0);
    labels.into_iter().map(|label| if sizes[label] < 20 { largest } else { label }).collect()
}
