//! Checks a fit's drivers and noise terms against what the model assumes of them.

use super::constants::{
    DRIVER_MEMORY, FEW_VALUES, INFLATION_STEPS, LONGEST_CHECKED_LAG, MAX_CHECKED_STEPS, NOISE_INFLATION, NOISE_MEMORY,
};
use super::estimate::Estimate;
use super::hidden::Hidden;
use super::problem::Problem;
use hindcause_series::{Series, Warning, list_names, runs};

/// A column with mean 0 and variance 1, and zeros for its gaps. It is clipped, so that a few spikes cannot make it seem
/// autocorrelated.
fn standardised(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let values = Vec::from_iter(values.take(MAX_CHECKED_STEPS));
    let present = values.iter().filter(|value| !value.is_nan());
    let (count, unit) =
        (present.clone().count() as f64, present.clone().fold(0.0, |largest, value| value.abs().max(largest)));
    let mean = present.clone().map(|value| value / unit).sum::<f64>() / count;
    let sd = (present.map(|value| (value / unit - mean).powi(2)).sum::<f64>() / count).sqrt();
    values
        .iter()
        .map(|value| (value / unit - mean) / sd)
        .map(|value| if value.is_finite() { value.clamp(-3.0, 3.0) } else { 0.0 })
        .collect()
}

pub(super) fn warnings(series: &Series, problem: &Problem, estimate: &Estimate, hidden: &Hidden) -> Vec<Warning> {
    let history =
        Vec::from_iter(runs(series.seams(), series.steps()).flat_map(|run| 0..run.len()).take(MAX_CHECKED_STEPS));
    let memory = |values: &[f64], lag: usize| {
        let products =
            (lag..values.len()).filter(|&step| history[step] >= lag).map(|step| values[step] * values[step - lag]);
        products.sum::<f64>() / values.len() as f64
    };
    let named = |series: &Series, applies: &dyn Fn(&[f64]) -> bool| {
        let columns = series.names().iter().enumerate().filter(|_| problem.rules().in_time);
        Vec::from_iter(
            columns.filter(|&(at, _)| applies(&standardised(series.column(at)))).map(|(_, name)| name.clone()),
        )
    };
    let warning = |code, names: Vec<String>, before: &str, after: &str| {
        (!names.is_empty()).then(|| Warning::new(code, format!("{before} {}. {after}", list_names(&names))))
    };

    let limit = NOISE_MEMORY.max(5.0 / (series.steps() as f64).sqrt());
    let remembering =
        named(&hidden.sources, &|noise| (1..=LONGEST_CHECKED_LAG).any(|lag| memory(noise, lag).abs() > limit));
    let wandering = named(&hidden.drivers, &|driver| {
        [20, 23, 29, 41].iter().all(|part| memory(driver, driver.len() / part) > DRIVER_MEMORY[0])
    });
    let mut forgetting =
        named(&hidden.drivers, &|driver| (1..=2).all(|lag| memory(driver, lag).abs() < DRIVER_MEMORY[1]));
    forgetting.retain(|_| hidden.drivers.names().len() > 1);
    let has_few_values = |&position: &usize| {
        let mut seen = Vec::new();
        series.column(position).filter(|value| !value.is_nan()).all(|value| {
            seen.extend((!seen.contains(&value)).then_some(value));
            seen.len() <= FEW_VALUES
        }) && seen.len() > 2
    };
    let mut discrete = Vec::from_iter(problem.data.positions.iter().copied().filter(has_few_values));
    discrete.sort_unstable();
    let inflation = estimate.inflation.same_step.max(estimate.inflation.lagged);
    let excused = 1.0 + (NOISE_INFLATION - 1.0) * (problem.data.steps() as f64 / INFLATION_STEPS).max(1.0);
    [
        warning(
            "noise-has-memory",
            remembering,
            "The model takes noise to be fresh at every step, but it is autocorrelated for",
            "A cycle, a trend or a longer lag is missing, and edges may stand in for it. Remove cycles and trends, or give more lags.",
        ),
        (inflation > excused).then(|| {
            let message = format!(
                "The model takes noise terms to be independent, but their squared correlations are {inflation:.0} times what chance gives. Edges had to stand out from that, so weak ones may be missing, and some may be shared causes that the drivers missed."
            );
            Warning::new("noise-correlated", message)
        }),
        warning(
            "drivers-wander",
            wandering,
            "The model takes drivers to be stationary, but the series is too short to show that for",
            "A trend or a random walk can pass for a driver, and its edges are unsure.",
        ),
        warning(
            "drivers-without-memory",
            forgetting,
            "Drivers are told apart by their dynamics, but there are hardly any in",
            "These may be mixtures of the true drivers.",
        ),
        warning(
            "few-values",
            discrete.into_iter().map(|position| series.names()[position].clone()).collect(),
            &format!("The model is for continuous and two-valued variables, but there are 3 to {FEW_VALUES} different values in"),
            "The directions of their edges are unsure.",
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}
