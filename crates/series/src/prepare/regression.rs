//! Least squares of each variable on a cycle, with gaps left out.

use super::cycle::Cycle;
use crate::Series;
use faer::{Col, ColRef, Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::eigen;
use hindcause_engine::linalg::sequential::{Times, dot};

/// Directions with less than this share of the largest variance are not in the data, as in a single season.
const NEGLIGIBLE: f64 = 1e-10;

/// One variable within one slot of the cycle.
pub(super) struct Regression {
    /// The cycle's terms that best fit the values, and those that best fit time itself.
    pub of_values: Col<f64>,
    pub of_time: Col<f64>,
    /// The sums of products of what is left of time with the values, and with itself. Their ratio is the trend.
    pub trend: [f64; 2],
}

fn pseudo_inverse(symmetric: MatRef<f64>) -> Result<Mat<f64>> {
    let (values, vectors) = eigen(symmetric)?;
    let inverse = |at: usize| if values[at] > NEGLIGIBLE * values[0] { values[at].recip() } else { 0.0 };
    Ok((&vectors * Col::from_fn(values.len(), inverse).as_diagonal()).times(vectors.transpose()))
}

fn add_square(sums: &mut [f64], factors: &[f64]) {
    for (row, left) in sums.chunks_mut(factors.len()).zip(factors) {
        row.iter_mut().zip(factors).for_each(|(sum, right)| *sum += left * right);
    }
}

/// What one variable has added up in a slot.
#[derive(Clone, Default)]
struct Tally {
    count: usize,
    /// Its first value, which is taken from all: a constant then has exactly that level, and no cycle or trend.
    origin: f64,
    /// The products of the factors with each other over its gaps; empty if it has none.
    gaps: Vec<f64>,
}

/// Calls `visit` with each slot and variable that has enough values. `times` has the time of each step.
pub(super) fn regress(
    series: &Series,
    times: &[f64],
    cycle: Cycle,
    mut visit: impl FnMut(usize, usize, Regression),
) -> Result<()> {
    // Time is one more factor, after the cycle's.
    let (terms, width) = (cycle.terms(), cycle.terms() + 1);
    let (mut factors, mut slots) = (vec![0.0; width], vec![Vec::new(); cycle.slots()]);
    (0..series.steps()).for_each(|step| slots[cycle.place(series, step, times[step], &mut factors)].push(step));

    for (slot, steps) in slots.iter().enumerate().filter(|(_, steps)| !steps.is_empty()) {
        let mut tallies = vec![Tally::default(); series.names().len()];
        let (mut squares, mut products) = (vec![0.0; width * width], vec![0.0; width * tallies.len()]);
        for &step in steps {
            cycle.place(series, step, times[step], &mut factors);
            factors[terms] = times[step];
            add_square(&mut squares, &factors);
            for ((tally, products), &value) in tallies.iter_mut().zip(products.chunks_mut(width)).zip(series.row(step))
            {
                if value.is_nan() {
                    tally.gaps.resize(width * width, 0.0);
                    add_square(&mut tally.gaps, &factors);
                    continue;
                }
                if tally.count == 0 {
                    tally.origin = value;
                }
                tally.count += 1;
                products.iter_mut().zip(&factors).for_each(|(sum, factor)| *sum += factor * (value - tally.origin));
            }
        }

        let system = |gaps: &[f64]| {
            let entry = |row, column| squares[row * width + column] - gaps.get(row * width + column).unwrap_or(&0.0);
            let squares = Mat::from_fn(width, width, entry);
            pseudo_inverse(squares.submatrix(0, 0, terms, terms)).map(|inverse| (squares, inverse))
        };
        let whole = system(&[])?;
        for (variable, (tally, products)) in tallies.iter().zip(products.chunks(width)).enumerate() {
            // With fewer values, a smooth cycle would pass through every one.
            if tally.count < 2 * terms - 1 {
                continue;
            }
            let own = (!tally.gaps.is_empty()).then(|| system(&tally.gaps)).transpose()?;
            let (squares, inverse) = own.as_ref().unwrap_or(&whole);
            let with_time = squares.col(terms).subrows(0, terms);
            let (mut of_values, of_time) =
                (inverse.times(ColRef::from_slice(&products[..terms])), inverse.times(with_time));
            let trend = [
                products[terms] - dot(with_time, of_values.as_ref()),
                squares[(terms, terms)] - dot(with_time, of_time.as_ref()),
            ];
            of_values[0] += tally.origin;
            visit(slot, variable, Regression { of_values, of_time, trend });
        }
    }
    Ok(())
}
