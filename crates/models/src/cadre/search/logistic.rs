//! The likelihood of a variable that has only a few values.
//!
//! A continuous density can fit a discrete variable without parents arbitrarily well, so such a variable would always
//! seem to be a cause. Logistic regression gives it a probability instead, which makes the two directions comparable.

use super::partial::solve_small;

/// Newton's method stops when a step gains less log likelihood than this, or after so many steps.
const NEWTON_TOLERANCE: f64 = 0.01;
const NEWTON_STEPS: usize = 20;
/// The precision of a prior on each weight, which keeps it finite when a regressor separates the classes.
const LOGISTIC_RIDGE: f64 = 0.01;

/// The negative log likelihood of the best multinomial logistic regression, over the rows whose class is known.
pub(super) fn cost(classes: &[Option<usize>], regressors: &[&[f64]]) -> f64 {
    // Class 0 is the reference. Each other has an intercept, and a weight for each regressor.
    let (others, width) = (classes.iter().flatten().copied().max().unwrap_or(0), regressors.len() + 1);
    let size = others * width;
    let (mut weights, mut change, mut best) = (vec![0.0; size], vec![0.0; size], f64::INFINITY);
    let (mut row, mut chances) = (vec![1.0; width], vec![0.0; others]);
    for _ in 0..NEWTON_STEPS {
        let (mut normal, mut cost) = (vec![0.0; size * (size + 1)], 0.0);
        for (at, (sums, weight)) in normal.chunks_mut(size + 1).zip(&weights).enumerate() {
            (sums[at], sums[size]) = (LOGISTIC_RIDGE, -LOGISTIC_RIDGE * weight);
            cost += 0.5 * LOGISTIC_RIDGE * weight * weight;
        }
        for (step, class) in classes.iter().enumerate().filter_map(|(step, &class)| Some((step, class?))) {
            row.iter_mut().zip(regressors).for_each(|(value, regressor)| *value = regressor[step]);
            for (log_odds, own) in chances.iter_mut().zip(weights.chunks(width)) {
                *log_odds = row.iter().zip(own).map(|(value, weight)| value * weight).sum();
            }
            let top = chances.iter().copied().fold(0.0, f64::max);
            cost += top - class.checked_sub(1).map_or(0.0, |own| chances[own]);
            chances.iter_mut().for_each(|chance| *chance = (*chance - top).exp());
            let total = (-top).exp() + chances.iter().sum::<f64>();
            chances.iter_mut().for_each(|chance| *chance /= total);
            cost += total.ln();
            for (at, sums) in normal.chunks_mut(size + 1).enumerate() {
                let (own, value) = (at / width, row[at % width]);
                sums[size] += value * (f64::from(class == own + 1) - chances[own]);
                for (other, sums) in sums[..size].chunks_mut(width).enumerate().skip(own) {
                    let weighed = value * chances[own] * (f64::from(other == own) - chances[other]);
                    sums.iter_mut().zip(&row).for_each(|(sum, value)| *sum += weighed * value);
                }
            }
        }
        if cost >= best {
            // The step went too far, so half of it is taken back.
            change.iter_mut().for_each(|change| *change *= 0.5);
            weights.iter_mut().zip(&change).for_each(|(weight, change)| *weight -= change);
        } else if std::mem::replace(&mut best, cost) - cost < NEWTON_TOLERANCE {
            break;
        } else {
            solve_small(&mut normal, &mut change);
            weights.iter_mut().zip(&change).for_each(|(weight, change)| *weight += change);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use approx::assert_abs_diff_eq;

    #[test]
    fn the_cost_is_the_entropy_of_the_classes_given_the_regressor() {
        let entropy = |shares: [f64; 3]| -1000.0 * shares.map(|share| share * share.ln()).iter().sum::<f64>();
        let group = Vec::from_iter((0..1000).map(|row| f64::from(row >= 500)));
        let class = |row: usize| if row < 500 { [0, 0, 0, 1, 2] } else { [0, 1, 1, 2, 2] }[row % 5];
        let classes = Vec::from_iter((0..1000).map(|row| Some(class(row))));
        assert_abs_diff_eq!(cost(&classes, &[]), entropy([0.4, 0.3, 0.3]), epsilon = 0.1);
        let given_group = 0.5 * (entropy([0.6, 0.2, 0.2]) + entropy([0.2, 0.4, 0.4]));
        assert_abs_diff_eq!(cost(&classes, &[&group]), given_group, epsilon = 0.1);
        assert!(cost(&Vec::from_iter(group.iter().map(|&value| Some(value as usize))), &[&group]) < 3.0);
    }
}
