//! Forecasts for given future values of some variables.

use crate::samples::series;
use crate::shell::Shell;
use crate::support::*;
use hindcause::base::Progress;
use hindcause::forecast::{Forecast, Forecaster};

#[test]
fn a_given_cause_moves_its_effect_and_a_given_effect_moves_nothing() {
    let data = leading(1500);
    let model = Forecaster { scenarios: true, ..learning() }.fit(&data, Progress::SILENT).unwrap().model;
    let free = model.forecast(&data).unwrap();
    let given = |name, values: &[f64]| model.forecast_given(&data, Some(&series(&[(name, values.to_vec())]))).unwrap();
    let change =
        |scenario: &Forecast, step: usize, column: usize| scenario.mean.row(step)[column] - free.mean.row(step)[column];

    // `late` repeats `early` two steps on.
    let raised = given("early", &[free.mean.row(0)[0] + 2.0]);
    assert_eq!([raised.lower.row(0)[0], raised.upper.row(0)[0]], [raised.mean.row(0)[0]; 2]);
    for (step, column, expected) in [(0, 0, 2.0), (1, 0, 0.6), (1, 1, 0.0), (2, 1, 2.0), (2, 2, 0.0)] {
        assert_near(change(&raised, step, column), expected, 0.12);
    }
    let pushed = given("late", &[3.0, f64::NAN, 3.0]);
    (0..3).for_each(|step| assert_near(change(&pushed, step, 0), 0.0, 1e-9));
    assert_eq!([pushed.mean.row(0)[1], pushed.mean.row(2)[1]], [3.0; 2]);
}

#[test]
fn the_program_reads_a_scenario_and_refuses_one_that_does_not_fit() {
    let shell = Shell::new();
    shell.save("data.csv", &leading(600));
    shell.write("plan.csv", "early\n2.5\n2.5\n");
    shell.succeeds("forecast data.csv --horizon 3 --lookback 8 --given plan.csv --out fit");
    let cells = shell.cells("fit/forecast.csv");
    assert_eq!([&cells[1][1], &cells[2][1]], ["2.5"; 2]);
    assert_near(cells[3][2].parse().unwrap(), 2.5, 0.3);
    assert!(shell.read("fit/report.html").contains("This is a scenario: plan.csv"));
    shell.succeeds("forecast data.csv --model fit --given plan.csv --out again");
    assert_eq!(shell.cells("again/forecast.csv"), cells);

    shell.write("long.csv", "early\n1\n2\n3\n4\n");
    shell.write("unknown.csv", "rain\n1\n2\n");
    shell.refuses("forecast data.csv --model fit --given long.csv --out no", "the forecast has 3 steps");
    shell.refuses("forecast data.csv --model fit --given unknown.csv --out no", "none of the columns \"rain\"");
    shell.succeeds("forecast data.csv --horizon 3 --learned own --out own");
    shell.refuses("forecast data.csv --model own --given plan.csv --out no", "no causal equations");
}
