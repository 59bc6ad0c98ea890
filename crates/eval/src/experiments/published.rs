//! The figures that the paper reports for CaDRe. They come from another generator, so they are context, not targets.

use super::{Experiment, Metric, Spread};

/// The authors' figures for one row of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Published {
    figures: Vec<(Metric, Spread)>,
    /// What else a reader must know about them; often nothing.
    pub note: &'static str,
}

impl Published {
    /// The metrics that the paper reports, in the order of its columns.
    pub const METRICS: [Metric; 8] = [
        Metric::NormalisedShd,
        Metric::Tpr,
        Metric::Precision,
        Metric::SourceMcc,
        Metric::DriverMcc,
        Metric::LatentSameStepShd,
        Metric::LatentLaggedShd,
        Metric::KernelR2,
    ];

    /// One figure, if the paper gives it.
    pub fn get(&self, metric: Metric) -> Option<Spread> {
        self.figures.iter().find(|figure| figure.0 == metric).map(|figure| figure.1)
    }
}

/// The means and the deviations of [`Published::METRICS`].
type Row = ([f64; 8], [f64; 8]);

const A8: [Row; 9] = [
    ([0.00, 1.00, 1.00, 0.9775, 0.9721, 0.27, 0.26, 0.90], [0.00, 0.00, 0.00, 0.01, 0.01, 0.05, 0.03, 0.05]),
    ([0.18, 0.83, 0.80, 0.9583, 0.9505, 0.24, 0.33, 0.92], [0.06, 0.03, 0.04, 0.02, 0.01, 0.06, 0.09, 0.01]),
    ([0.29, 0.78, 0.76, 0.9020, 0.9601, 0.36, 0.31, 0.93], [0.05, 0.05, 0.04, 0.03, 0.03, 0.11, 0.12, 0.02]),
    ([0.43, 0.65, 0.63, 0.8504, 0.9652, 0.29, 0.40, 0.92], [0.05, 0.08, 0.14, 0.07, 0.02, 0.04, 0.05, 0.02]),
    ([0.09, 0.92, 0.89, 0.9573, 0.9742, 0.10, 0.18, 0.96], [0.01, 0.02, 0.01, 0.12, 0.08, 0.01, 0.04, 0.01]),
    ([0.13, 0.87, 0.85, 0.9318, 0.9619, 0.16, 0.22, 0.93], [0.02, 0.17, 0.19, 0.01, 0.01, 0.02, 0.06, 0.02]),
    ([0.15, 0.84, 0.83, 0.9223, 0.9550, 0.18, 0.25, 0.94], [0.02, 0.08, 0.10, 0.07, 0.09, 0.02, 0.13, 0.03]),
    ([0.17, 0.80, 0.81, 0.9131, 0.9565, 0.21, 0.29, 0.93], [0.02, 0.05, 0.02, 0.02, 0.02, 0.01, 0.10, 0.03]),
    ([0.16, 0.74, 0.72, 0.8950, 0.9603, 0.22, 0.35, 0.92], [0.07, 0.06, 0.04, 0.02, 0.03, 0.02, 0.12, 0.04]),
];
const A10: [Row; 3] = [
    ([0.12, 0.86, 0.85, 0.9864, 0.9741, 0.15, 0.21, 0.95], [0.04, 0.02, 0.04, 0.01, 0.03, 0.03, 0.05, 0.01]),
    ([0.18, 0.83, 0.80, 0.9583, 0.9505, 0.24, 0.33, 0.92], [0.06, 0.02, 0.04, 0.02, 0.01, 0.06, 0.09, 0.01]),
    ([0.23, 0.80, 0.74, 0.9041, 0.8931, 0.33, 0.48, 0.91], [0.02, 0.06, 0.01, 0.02, 0.03, 0.03, 0.05, 0.02]),
];
const A11: [Row; 4] = [
    ([0.18, 0.83, 0.80, 0.9583, 0.9505, 0.24, 0.33, 0.92], [0.06, 0.03, 0.04, 0.02, 0.02, 0.19, 0.09, 0.01]),
    ([0.26, 0.71, 0.68, 0.7563, 0.8820, 0.36, 0.41, 0.67], [0.07, 0.05, 0.05, 0.04, 0.04, 0.07, 0.08, 0.03]),
    ([0.31, 0.67, 0.64, 0.8645, 0.8478, 0.39, 0.46, 0.78], [0.05, 0.13, 0.06, 0.07, 0.08, 0.12, 0.14, 0.21]),
    ([0.35, 0.65, 0.60, 0.7052, 0.9325, 0.41, 0.47, 0.85], [0.11, 0.12, 0.10, 0.13, 0.03, 0.08, 0.10, 0.02]),
];
const A12: [Row; 5] = [
    ([0.31, 0.91, 0.93, 0.9780, 0.9825, 0.26, 0.30, 0.93], [0.01, 0.02, 0.03, 0.01, 0.01, 0.06, 0.04, 0.04]),
    ([0.19, 0.81, 0.79, 0.9560, 0.9520, 0.25, 0.34, 0.91], [0.07, 0.04, 0.08, 0.03, 0.01, 0.05, 0.08, 0.02]),
    ([0.27, 0.80, 0.70, 0.9040, 0.9610, 0.34, 0.32, 0.93], [0.06, 0.04, 0.05, 0.09, 0.10, 0.09, 0.10, 0.03]),
    ([0.45, 0.64, 0.62, 0.8470, 0.9630, 0.30, 0.39, 0.91], [0.06, 0.10, 0.13, 0.06, 0.03, 0.06, 0.06, 0.10]),
    ([0.18, 0.81, 0.80, 0.9100, 0.9570, 0.22, 0.28, 0.92], [0.03, 0.04, 0.03, 0.03, 0.02, 0.02, 0.09, 0.13]),
];
/// MCC and R².
const TABLE2: [(f64, f64); 3] = [(0.9811, 0.9626), (0.9306, 0.9102), (0.6750, 0.9204)];
/// SHD for six sparsity weights and three acyclicity weights. At the last three the loss exploded.
const A13: [f64; 9] = [0.23, 0.22, 0.18, 0.27, 0.32, 0.67, 0.37, 0.18, 0.20];
/// In Tables A8 and A12, the rows from this one on are starred.
const FIRST_MASKED: usize = 4;

/// In the order of the experiment's settings. Figure 4 has no numbers.
pub(super) fn rows(experiment: Experiment) -> Vec<Published> {
    let full = |(position, (means, sds)): (usize, &Row)| Published {
        figures: (0..8).map(|at| (Published::METRICS[at], Spread { mean: means[at], sd: Some(sds[at]) })).collect(),
        note: if position >= FIRST_MASKED { "with a mask of allowed edges" } else { "" },
    };
    let table = |rows: &[Row]| rows.iter().enumerate().map(full).collect();
    let means = |means: &[(Metric, f64)]| Published {
        figures: means.iter().map(|&(metric, mean)| (metric, Spread { mean, sd: None })).collect(),
        note: "",
    };
    match experiment {
        Experiment::Samples | Experiment::Dimensions => Vec::new(),
        Experiment::Table2 => TABLE2.map(|(mcc, r2)| means(&[(Metric::DriverMcc, mcc), (Metric::KernelR2, r2)])).into(),
        Experiment::A8 => table(&A8),
        Experiment::A10 => table(&A10),
        Experiment::A11 => table(&A11),
        Experiment::A12 => table(&A12),
        Experiment::A13 => {
            let exploded = std::iter::repeat_n(Published { figures: Vec::new(), note: "the loss exploded" }, 3);
            A13.into_iter().map(|shd| means(&[(Metric::NormalisedShd, shd)])).chain(exploded).collect()
        }
    }
}
