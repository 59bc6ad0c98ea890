//! The page of a backtest.

use super::Page;
use super::cadre::of_data;
use super::forecast::{choices, of_model};
use crate::figures::forecast::{self as figures, method_name, when};
use crate::words::{count, significant, stated_percent, thousands};
use crate::{About, Run};
use hindcause_models::forecast::{Backtest, Method, Score, Scores};
use hindcause_series::{Series, Warning};

pub const UNSCORED: &str = "Nothing could be scored: every test value is missing, or lies past a break in time.";
/// Coverage that misses its aim by more than this is pointed out.
const SLACK: f64 = 0.05;

/// The report on a backtest.
pub fn of_backtest(run: &Run, series: &Series, backtest: &Backtest, (about, warnings): (&About, &[Warning])) -> Page {
    let (Backtest { fit, overall, .. }, horizon) = (backtest, backtest.by_step.len());
    let [first, last] = backtest.span();
    let tested = format!(
        "The test has {} of {}, in rows from {} to {} that the fit has not seen.",
        count(backtest.origins().len(), "forecast"),
        count(horizon, "step"),
        when(series, first),
        when(series, last)
    );
    let (mut findings, is_scored) = (vec![of_data(series, false), tested, of_model(fit)], overall.values() > 0);
    if is_scored {
        findings.splice(2..2, of_errors(backtest));
        findings.extend([of_joint_path(overall), of_coverage(overall, fit.model.coverage())]);
    } else {
        findings.push(UNSCORED.into());
    }

    let mut page = Page::new("Backtest", about, findings, warnings);
    if is_scored {
        page.errors(backtest);
        page.figures("By step", [figures::of_errors_by_step(backtest), figures::of_coverage(backtest)]);
    }
    page.figures("By variable", figures::of_errors_by_variable(series, backtest));
    page.figures("Examples", figures::of_examples(series, backtest));
    page.figures("Training", figures::of_learning(fit));
    page.about(about, warnings);
    page.settings(run, &choices(run, fit));
    page
}

/// The model's squared error against another's, as in `4.1% below`.
fn against(scores: &Scores, other: Method) -> String {
    match scores.of(Method::Model).mse / scores.of(other).mse {
        ratio if ratio.is_infinite() => "above the zero of".into(),
        ratio if ratio >= 2.0 => format!("{} times that of", significant(ratio, 2)),
        ratio if ratio >= 1.0005 => format!("{:.1}% above that of", 100.0 * (ratio - 1.0)),
        ratio if ratio <= 0.9995 => format!("{:.1}% below that of", 100.0 * (1.0 - ratio)),
        _ => "about the same as that of".into(),
    }
}

fn of_errors(Backtest { overall, by_variable, .. }: &Backtest) -> Vec<String> {
    let [ridge, persistence, climatology] =
        [Method::Ridge, Method::Persistence, Method::Climatology].map(|other| against(overall, other));
    let mut errors = vec![format!(
        "The model's mean squared error is {}, in deviations of the training rows. That is {ridge} ridge regression, \
         {persistence} persistence, and {climatology} climatology.",
        significant(overall.of(Method::Model).mse, 3)
    )];
    let scored = || by_variable.iter().filter(|scores| scores.values() > 0);
    let wins = scored().filter(|scores| scores.of(Method::Model).mse < scores.of(Method::Ridge).mse).count();
    let all = scored().count();
    errors.extend(
        (all > 1).then(|| format!("It beats ridge regression on {} of {}.", thousands(wins), count(all, "variable"))),
    );
    errors
}

fn of_joint_path(overall: &Scores) -> String {
    match overall.of(Method::Model) == overall.of(Method::LinearPath) {
        true => "So the joint path adds nothing to these forecasts, and no drivers or edges enter them.".into(),
        false => format!(
            "With the joint path, the test error is {} the linear path alone.",
            against(overall, Method::LinearPath)
        ),
    }
}

fn of_coverage(overall: &Scores, aim: f64) -> String {
    let verdict = match overall.coverage() - aim {
        miss if miss < -SLACK => ", so they were too narrow",
        miss if miss > SLACK => ", so they were wider than needed",
        _ => "",
    };
    format!(
        "The {} intervals held {:.1}% of the test values{verdict}.",
        stated_percent(aim),
        100.0 * overall.coverage()
    )
}

impl Page {
    fn errors(&mut self, Backtest { overall, ridge_lookback, .. }: &Backtest) {
        let row = |method| {
            let Score { mse, mae, mse_in_units, mae_in_units } = overall.of(method);
            let numbers = [mse, mae, mse / overall.of(Method::Ridge).mse, mse_in_units, mae_in_units];
            let numbers = numbers.map(|number| if number.is_finite() { significant(number, 4) } else { String::new() });
            [method_name(method).to_owned()].into_iter().chain(numbers).collect()
        };
        let lead = format!(
            "Mean squared and absolute errors over {}; lower is better. The first two are in deviations of the training \
             rows. The last two are in the data's units, where large variables count most. Ridge regression reads {} \
             of each variable. Persistence repeats the latest value, and climatology the mean cycle of the training rows.",
            count(overall.values(), "test value"),
            count(*ridge_lookback, "row")
        );
        let columns = ["Method", "MSE", "MAE", "MSE / ridge", "MSE in units", "MAE in units"];
        self.table("Errors", &lead, &columns, Method::ALL.map(row));
    }
}
