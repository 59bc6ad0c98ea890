//! The errors of a backtest, by method, step and variable.

use faer::Mat;

/// A way to forecast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The fitted model.
    Model,
    /// The same without its joint path.
    LinearPath,
    /// Ridge regression on mean-centred windows, one for each variable, fitted on the same rows.
    Ridge,
    /// The latest value.
    Persistence,
    /// The mean cycle of the training rows, or their mean.
    Climatology,
}

impl Method {
    /// In the order of their scores.
    pub const ALL: [Method; 5] =
        [Method::Model, Method::LinearPath, Method::Ridge, Method::Persistence, Method::Climatology];
}

/// Mean errors over the values that are not missing; NaN if all are.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Score {
    /// Squared, in deviations of the training rows.
    pub mse: f64,
    /// Absolute, likewise.
    pub mae: f64,
    /// Squared, in the data's units.
    pub mse_in_units: f64,
    /// Absolute, likewise.
    pub mae_in_units: f64,
}

/// What some forecasts of one or more variables came to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores {
    sums: [Score; Method::ALL.len()],
    covered: usize,
    values: usize,
}

impl Scores {
    /// The errors of one method.
    pub fn of(&self, method: Method) -> Score {
        let Score { mse, mae, mse_in_units, mae_in_units } = self.sums[method as usize];
        let [mse, mae, mse_in_units, mae_in_units] =
            [mse, mae, mse_in_units, mae_in_units].map(|sum| sum / self.values as f64);
        Score { mse, mae, mse_in_units, mae_in_units }
    }

    /// The share of the values that lay within the model's intervals.
    pub fn coverage(&self) -> f64 {
        self.covered as f64 / self.values as f64
    }

    /// How many values were scored.
    pub fn values(&self) -> usize {
        self.values
    }

    pub(super) fn plus(mut self, other: &Scores) -> Scores {
        for (sum, own) in self.sums.iter_mut().zip(&other.sums) {
            (sum.mse, sum.mae) = (sum.mse + own.mse, sum.mae + own.mae);
            (sum.mse_in_units, sum.mae_in_units) =
                (sum.mse_in_units + own.mse_in_units, sum.mae_in_units + own.mae_in_units);
        }
        Scores { covered: self.covered + other.covered, values: self.values + other.values, ..self }
    }
}

/// Adds standardised forecasts of a variable with the deviation `sd` to the scores of each step. All are steps by origins.
pub(super) fn add(
    steps: &mut [Scores],
    actual: &Mat<f64>,
    forecasts: &[Mat<f64>; 5],
    [lower, upper]: &[Mat<f64>; 2],
    sd: f64,
) {
    for at in 0..actual.ncols() {
        let (forecasts, [lower, upper]) =
            (forecasts.each_ref().map(|all| all.col_as_slice(at)), [lower, upper].map(|all| all.col_as_slice(at)));
        for (step, (scores, &value)) in
            steps.iter_mut().zip(actual.col_as_slice(at)).enumerate().filter(|(_, pair)| !pair.1.is_nan())
        {
            for (sum, forecast) in scores.sums.iter_mut().zip(forecasts) {
                let error = (value - forecast[step]).abs();
                (sum.mse, sum.mae) = (sum.mse + error * error, sum.mae + error);
                (sum.mse_in_units, sum.mae_in_units) =
                    (sum.mse_in_units + (error * sd).powi(2), sum.mae_in_units + error * sd);
            }
            scores.covered += usize::from(lower[step] <= value && value <= upper[step]);
            scores.values += 1;
        }
    }
}
