//! The drivers of a field: its leading principal components, rotated until each has a region of its own.

use super::constants::{
    FAINT_SHARE, LEAST_STEP, NOISE_FLOOR, OBLIQUE_ROUNDS, PASSES, SPARE_COMPONENTS, STEP_ERRORS, VARIABLES_PER_DRIVER,
    VARIMAX_ITERATIONS, WEATHER_SHARE,
};
use super::mesh::Mesh;
use crate::cadre::problem::Problem;
use faer::{Col, Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::{column_scales, eigen, moments, product, regress, take_rows};
use hindcause_engine::linalg::sequential::{Times, dot, thin_q};
use std::collections::HashMap;

pub(super) struct Modes {
    /// Variables by drivers. Each driver is this combination of the standardised variables, and has a variance of 1.
    pub filter: Mat<f64>,
    /// Steps by drivers.
    pub series: Mat<f64>,
    /// The share of the variance that each of the leading principal components has.
    pub shares: Vec<f64>,
}

impl Modes {
    pub fn find(problem: &Problem, mesh: &Mesh) -> Result<Modes> {
        let (data, scales) = (&problem.data, scales(problem, mesh));
        if *problem.latents.end() == 0 {
            let (filter, series) = (Mat::zeros(data.variables(), 0), Mat::zeros(data.steps(), 0));
            return Ok(Modes { filter, series, shares: Vec::new() });
        }
        let mut rows = take_rows(data.values.as_ref(), &data.usable_steps(0));
        rows.col_iter_mut().zip(scales.iter()).for_each(|(mut column, &scale)| column *= faer::Scale(scale));
        let (variances, components) = principal_components(rows.as_ref(), problem.latents.end() + SPARE_COMPONENTS)?;
        let total = rows.squared_norm_l2() / rows.nrows() as f64;
        let variance = |component: usize| variances.get(component).map_or(0.0, |own| own.max(0.0));

        let least_step = LEAST_STEP.max((STEP_ERRORS * (2.0 / rows.nrows() as f64).sqrt()).exp());
        let ends_at_step = |&count: &usize| {
            count <= data.variables() / VARIABLES_PER_DRIVER
                && variance(count - 1) > least_step * variance(count).max(NOISE_FLOOR * total)
        };
        let fewest = *problem.latents.start();
        let count = (fewest + 1..=*problem.latents.end()).rev().find(ends_at_step).unwrap_or(fewest);

        // As in probabilistic principal component analysis, each component is shrunk by the weather that it holds.
        let kept = components.subcols(0, count.min(components.ncols()));
        let signal = |at: usize| 1.0 - WEATHER_SHARE * variance(count) / variance(at).max(f64::MIN_POSITIVE);
        let shrunk = Mat::from_fn(kept.nrows(), kept.ncols(), |i, at| scales[i] * kept[(i, at)] * signal(at));
        // The series that rebuild the components from the rotated patterns, by least squares.
        let unmixing = regress(regional_patterns(kept).as_ref(), kept, 1e-9 / kept.nrows() as f64)?;
        let filter = shrunk.times(unmixing.transpose());
        let series = product(data.values.as_ref(), filter.as_ref());
        let units = Col::from_iter(column_scales(series.as_ref()).iter().map(|(_, sd)| sd.max(NOISE_FLOOR).recip()));
        Ok(Modes {
            filter: filter * units.as_diagonal(),
            series: series * units.as_diagonal(),
            shares: (0..=*problem.latents.end()).map(|component| variance(component) / total).collect(),
        })
    }
}

/// What each standardised variable is multiplied by. Within a field, cells keep the data's units and count by their
/// area. Each field is then scaled so that what is new in a step has a variance of 1 on average, which lets a slow
/// field such as the ocean's temperature lead a noisy one such as the wind.
fn scales(problem: &Problem, mesh: &Mesh) -> Col<f64> {
    let (data, mut areas) = (&problem.data, vec![1.0; problem.data.variables()]);
    for cells in mesh.fields().filter(|cells| cells.iter().any(|cell| cell.area() > 0.0)) {
        cells.iter().for_each(|cell| areas[cell.variable] = cell.area());
    }
    // A variable without a place is a field of its own.
    let field = |variable: usize| mesh.sites[variable].map(|site| site.field).ok_or(variable);
    let mut largest = HashMap::<_, f64>::new();
    for (variable, column) in problem.columns.iter().enumerate() {
        let own = largest.entry(field(variable)).or_default();
        *own = own.max(column.sd);
    }
    // In units of the largest deviation, so that no square overflows.
    let size = |variable: usize| problem.columns[variable].sd / largest[&field(variable)] * areas[variable].sqrt();
    let (mut news, pairs) = (HashMap::<_, [f64; 2]>::new(), data.steps() - 1);
    for variable in 0..data.variables() {
        let values = data.values.col(variable);
        let memory = dot(values.subrows(0, pairs), values.subrows(1, pairs)) / values.squared_norm_l2();
        let [sum, count] = news.entry(field(variable)).or_default();
        (*sum, *count) = (*sum + size(variable).powi(2) * (1.0 - memory * memory).max(NOISE_FLOOR), *count + 1.0);
    }
    Col::from_fn(data.variables(), |variable| {
        let [sum, count] = news[&field(variable)];
        size(variable) * (count / sum.max(f64::MIN_POSITIVE)).sqrt()
    })
}

/// The variances of up to so many leading components, and their orthonormal patterns as columns.
fn principal_components(rows: MatRef<f64>, most: usize) -> Result<(Vec<f64>, Mat<f64>)> {
    // The start is the same for every seed, and so is the whole fit.
    let rng = &mut Rng::new(0);
    let mut basis = Mat::from_fn(rows.ncols(), most.min(rows.ncols()), |_, _| rng.normal());
    for _ in 0..PASSES {
        basis = thin_q(moments(rows, product(rows, basis.as_ref()).as_ref()).as_ref());
    }
    let scores = product(rows, basis.as_ref());
    let (variances, turn) = eigen(moments(scores.as_ref(), scores.as_ref()).as_ref())?;
    Ok((variances, basis.times(turn)))
}

/// Patterns that span the same space as these orthonormal ones, each as nearly confined to a region as it can be.
fn regional_patterns(components: MatRef<f64>) -> Mat<f64> {
    let mut patterns = varimax(components);
    for _ in 0..OBLIQUE_ROUNDS {
        for mut pattern in patterns.col_iter_mut() {
            let faint = FAINT_SHARE * pattern.norm_max();
            pattern.as_mut().iter_mut().filter(|value| value.abs() < faint).for_each(|value| *value = 0.0);
        }
        patterns = components.times(components.transpose().times(&patterns));
    }
    patterns
}

/// Kaiser's rotation, which maximises the variance of the squares in each pattern, by turning one pair at a time.
fn varimax(components: MatRef<f64>) -> Mat<f64> {
    let (mut patterns, cells) = (components.to_owned(), components.nrows() as f64);
    for _ in 0..VARIMAX_ITERATIONS {
        let mut largest: f64 = 0.0;
        for (first, second) in (0..patterns.ncols()).flat_map(|second| (0..second).map(move |first| (first, second))) {
            let (a, b) = patterns.two_cols_mut(first, second);
            let mut sums = [0.0; 4];
            for (x, y) in a.as_ref().iter().zip(b.as_ref().iter()) {
                let (u, v) = (x * x - y * y, 2.0 * x * y);
                sums.iter_mut().zip([u, v, u * u - v * v, 2.0 * u * v]).for_each(|(sum, term)| *sum += term);
            }
            let [u, v, real, imaginary] = sums;
            let angle = (imaginary - 2.0 * u * v / cells).atan2(real - (u * u - v * v) / cells) / 4.0;
            let (sin, cos) = angle.sin_cos();
            a.iter_mut().zip(b.iter_mut()).for_each(|(x, y)| (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x));
            largest = largest.max(angle.abs());
        }
        if largest < 1e-6 {
            break;
        }
    }
    patterns
}
