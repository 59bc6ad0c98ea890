//! Whether a solution fits SLCD's model, by Fisher's z test on every pair, in its effective rows.

use super::fitter::Scoring;
use super::layers::Layers;
use super::row::{EXACT, FEW_ROWS, Row};

/// The chance that one family of tests calls a true model a misfit, which costs the user the whole graph. With few
/// rows it is larger, since the tests would otherwise miss too many real misfits.
fn level(rows: usize) -> f64 {
    if rows < FEW_ROWS { 0.01 } else { 0.002 }
}

/// How well the data fit the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Every dependent column is an exact combination of uncorrelated roots.
    Exact,
    /// The same, plus noise of its own.
    Noisy,
    /// The same, with noise on the roots too. That shrinks the weights a little.
    MeasurementNoise,
    /// The model does not hold, so no edge is claimed.
    Misfit,
    /// No column depends on any other.
    Empty,
}

pub(super) struct Judgement {
    pub verdict: Verdict,
    pub reason: &'static str,
    /// For a misfit, the columns that fail the test, the worst first.
    pub at_fault: Vec<usize>,
}

impl Judgement {
    /// With few rows the tests have little power, but an identity that the solution says cannot hold refutes it outright.
    pub fn given_identities(self, layers: &Layers, identities: &[(usize, Row)]) -> Judgement {
        let refutes = |(column, row): &&(usize, Row)| {
            let (mut own_noise, mut on_roots) = (0.0, std::collections::BTreeMap::<usize, f64>::new());
            for (column, coefficient) in row.terms().chain([(*column, -1.0)]) {
                let own = &layers.rows[column];
                own_noise += coefficient * coefficient * own.variance * f64::from(!layers.is_root(column));
                own.terms()
                    .chain(layers.is_root(column).then_some((column, 1.0)))
                    .for_each(|(root, weight)| *on_roots.entry(root).or_default() += coefficient * weight);
            }
            own_noise + on_roots.values().map(|weight| weight * weight).sum::<f64>() > 100.0 * row.variance.max(1e-5)
        };
        match identities.iter().filter(|_| !matches!(self.verdict, Verdict::Exact | Verdict::Misfit)).find(refutes) {
            None => self,
            Some((column, row)) => {
                let reason = "Some columns obey a linear identity that uncorrelated roots cannot explain.";
                Judgement { verdict: Verdict::Misfit, reason, at_fault: [&[*column], row.parents()].concat() }
            }
        }
    }
}

/// The size of a standard normal that is exceeded with this probability, by its tail's asymptotic series.
fn critical_value(probability: f64) -> f64 {
    let improve = |z: f64, _| {
        (-2.0 * (probability * z * std::f64::consts::FRAC_PI_2.sqrt() / (1.0 - 1.0 / (z * z + 2.0))).ln()).sqrt()
    };
    (0..4).fold(3.0, improve)
}

pub(super) fn judge(scoring: Scoring, layers: &Layers) -> Judgement {
    let (n, correlation) = (scoring.columns(), scoring.correlation);
    let (roots, critical) =
        (Vec::from_iter(layers.roots()), critical_value(level(scoring.rows) / (n * (n - 1) / 2).max(1) as f64));
    let noisy = Vec::from_iter(layers.dependents().filter(|&column| layers.rows[column].variance > EXACT));
    let judgement = |verdict, reason| Judgement { verdict, reason, at_fault: Vec::new() };
    let left = scoring.persistence.map(|own| (own, Vec::from_iter((0..n).map(|at| own.left_by(at, &layers.rows[at])))));
    let inflation = |a: usize, b: usize| left.as_ref().map_or(1.0, |(own, left)| own.between(&left[a], &left[b]));
    // A test is (column, column, correlation found, correlation expected).
    let misfit = |reason, tests: &mut dyn Iterator<Item = (usize, usize, f64, f64)>| {
        let spread = |a: usize, b: usize| {
            (scoring.rows as f64 / inflation(a, b)
                - 3.0
                - (layers.rows[a].parents().len() + layers.rows[b].parents().len()) as f64)
                .max(1.0)
                .sqrt()
                .recip()
        };
        let (least, mut worst) = ((critical / (scoring.rows as f64).sqrt()).tanh(), vec![0.0; n]);
        for (a, b, found, expected) in tests.filter(|test| test.2.abs() > least || test.3 != 0.0) {
            let z = (found.clamp(-0.999_999, 0.999_999).atanh() - expected.clamp(-0.999_999, 0.999_999).atanh()).abs()
                / spread(a, b);
            (worst[a], worst[b]) = (z.max(worst[a]), z.max(worst[b]));
        }
        let mut at_fault = Vec::from_iter((0..n).filter(|&column| worst[column] > critical));
        at_fault.sort_by(|&a, &b| worst[b].total_cmp(&worst[a]));
        (!at_fault.is_empty()).then_some(Judgement { verdict: Verdict::Misfit, reason, at_fault })
    };

    if roots.len() == n {
        return judgement(Verdict::Empty, "No column is explained by the others better than chance would allow.");
    }
    let mut among_roots = roots
        .iter()
        .enumerate()
        .flat_map(|(at, &a)| roots[..at].iter().map(move |&b| (a, b, correlation[(b, a)], 0.0)));
    if let Some(misfit) =
        misfit("Some roots are correlated with each other, and the model needs them uncorrelated.", &mut among_roots)
    {
        return misfit;
    }
    if noisy.is_empty() {
        return judgement(Verdict::Exact, "Every dependent column is an exact combination of uncorrelated roots.");
    }
    let sd = Vec::from_iter(layers.rows.iter().map(|row| row.variance.sqrt()));
    let covariances = Vec::from_iter(noisy.iter().map(|&column| layers.residual_covariances(correlation, column)));
    let sd = &sd;
    let mut with_roots = noisy
        .iter()
        .zip(&covariances)
        .flat_map(|(&a, covariances)| roots.iter().map(move |&root| (a, root, covariances[root] / sd[a], 0.0)));
    if let Some(misfit) = misfit("What is left of some columns is still correlated with a root.", &mut with_roots) {
        return misfit;
    }
    let between = |(at, (&a, covariances)): (usize, (&usize, &Vec<f64>))| {
        Vec::from_iter(noisy[..at].iter().map(|&b| (a, b, layers.with_residual(covariances, b) / (sd[a] * sd[b]), 0.0)))
    };
    let mut pairs: Vec<_> = noisy.iter().zip(&covariances).enumerate().flat_map(between).collect();
    if misfit("", &mut pairs.iter().copied()).is_none() {
        return judgement(
            Verdict::Noisy,
            "Every dependent column is a combination of uncorrelated roots, plus noise of its own.",
        );
    }
    expect_noise_on_roots(layers, sd, &mut pairs);
    misfit(
        "What is left of some columns is correlated between them, as when dependents cause each other.",
        &mut pairs.into_iter(),
    )
    .unwrap_or_else(|| {
        judgement(Verdict::MeasurementNoise, "The columns fit uncorrelated roots that were measured with noise.")
    })
}

/// Noise of variance θ on a root enters the residual of each of its children, and so correlates them. Fits θ ≥ 0 for
/// each root by least squares, and writes the correlations that follow as those expected.
fn expect_noise_on_roots(layers: &Layers, sd: &[f64], pairs: &mut [(usize, usize, f64, f64)]) {
    let mut reach: Vec<Vec<(usize, f64)>> = vec![Vec::new(); sd.len()];
    for (pair, &(a, b, ..)) in pairs.iter().enumerate() {
        for (root, weight) in layers.rows[a].terms() {
            let theirs = layers.rows[b].terms().find(|&(parent, _)| parent == root);
            reach[root].extend(theirs.map(|(_, theirs)| (pair, weight * theirs / (sd[a] * sd[b]))));
        }
    }
    let mut noise = vec![0.0; sd.len()];
    for _ in 0..50 {
        for (noise, reach) in noise.iter_mut().zip(&reach).filter(|(_, reach)| !reach.is_empty()) {
            let pull: f64 = reach.iter().map(|&(pair, effect)| effect * (pairs[pair].2 - pairs[pair].3)).sum();
            let change = (pull / reach.iter().map(|(_, effect)| effect * effect).sum::<f64>()).max(-*noise);
            *noise += change;
            reach.iter().for_each(|&(pair, effect)| pairs[pair].3 += change * effect);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn critical_values_match_the_tables() {
        approx::assert_abs_diff_eq!(super::critical_value(0.01), 2.5758, epsilon = 0.005);
        approx::assert_abs_diff_eq!(super::critical_value(1e-6), 4.8916, epsilon = 0.001);
    }
}
