use crate::support::*;
use hindcause::data::{Calendar, Date, Dates, Series};
use hindcause::report::figures::{Loadings, of_drivers, of_training, of_varying_weights};
use hindcause::train::Training;

fn driver(values: Vec<f64>) -> Series {
    Series::new(vec!["z0".into()], values).unwrap()
}

fn drawn(driver: &Series) -> String {
    of_drivers(driver, &[Loadings(vec![1.0])], driver).remove(0).svg
}

#[test]
fn loadings_are_correlations_over_the_known_values_in_any_units() {
    let z = driver(vec![-1.0, 0.0, 1.0, 2.0]);
    let rows =
        [[1e9 + 1.0, 3e200, 7.0], [1e9 + 3.0, f64::NAN, 7.0], [1e9 + 2.0, -1e200, 7.0], [1e9 + 4.0, -3e200, 7.0]];
    let data = Series::new(["far", "huge", "flat"].map(str::to_owned).into(), rows.concat()).unwrap();
    let loadings = Loadings::of(&z, &data);
    let found = &loadings[0].0;
    assert!((found[0] - 0.8).abs() < 1e-12 && (found[1] + 1.0).abs() < 1e-12 && found[2].is_nan(), "{found:?}");
    let figure = of_drivers(&z, &loadings, &data).remove(0);
    assert!(figure.caption.contains("82%") && figure.caption.contains("huge (r = −1.00)"), "{}", figure.caption);
    let drawing = Drawing::of(&figure.svg);
    assert_near(stretches(drawing.marks("huge")[0])[0][1], [drawing.label("−1")[0], drawing.label("huge")[1]], 0.2);
}

#[test]
fn a_series_lies_over_its_dates_and_breaks_at_gaps_and_seams() {
    let years = [2000, 2001, 2002, 2003, 2004, 2007, 2008];
    let dates = Dates { calendar: Calendar::Day360, steps: years.map(|year| Date::new(year, 1, 1)).into() };
    let series = driver(vec![0.0, 1.0, f64::NAN, 0.0, 1.0, 2.0, 0.0]).with_dates(dates).unwrap();
    let svg = drawn(&series.with_seams(vec![5]).unwrap());
    let drawing = Drawing::of(&svg);
    let line = drawing.lines().remove(0);
    assert_eq!(Vec::from_iter(line.iter().map(Vec::len)), [2, 2, 2]);
    assert_near(line[2][0], [drawing.label("2007")[0], drawing.label("2")[1]], 0.2);
}

#[test]
fn short_spans_are_labelled_by_month_day_or_hour() {
    for (step, tick) in [(864_000, "2001-03"), (86_400, "2001-01-"), (3600, "2001-01-01 06:00 2001-01-01 12:00")] {
        let calendar = Calendar::Noleap;
        let steps = (0..20).map(|at| calendar.date(calendar.seconds(Date::new(2001, 1, 1)) + step * at)).collect();
        let svg = drawn(&driver(vec![1.0; 20]).with_dates(Dates { calendar, steps }).unwrap());
        assert!(Drawing::of(&svg).says(tick), "{tick}");
    }
}

#[test]
fn members_share_the_axis_and_are_named() {
    let members = vec![("warm".into(), driver(vec![1.0, 2.0, 1.0])), ("cold".into(), driver(vec![-1.0, -2.0]))];
    let svg = drawn(&Series::stack(members).unwrap());
    let drawing = Drawing::of(&svg);
    let [warm, cold] = &drawing.lines()[..] else { panic!("not two lines") };
    assert!(warm[0].len() == 3 && warm[0][1][0] == cold[0][1][0] && warm[0][1][1] < cold[0][1][1]);
    assert!(drawing.says("warm cold"));
}

#[test]
fn a_million_rows_stay_small_and_keep_their_peak() {
    let mut values = Vec::from_iter((0..1_000_000).map(|step| f64::from(step).sin()));
    values[600_001] = 10.0;
    let svg = drawn(&driver(values).with_seams((1..333_333).map(|seam| 3 * seam).collect()).unwrap());
    let drawing = Drawing::of(&svg);
    let peak = drawing.lines()[0].concat().into_iter().min_by(|a, b| a[1].total_cmp(&b[1])).unwrap();
    assert_near(peak, [drawing.label("600000")[0], drawing.label("10")[1]], 0.3);
    assert!(svg.len() < 60_000, "{}", svg.len());
}

#[test]
fn the_edges_that_vary_most_in_standard_deviations_are_shown() {
    let graph = graph(&["a", "b"], &Vec::from_iter((1..=5).map(|lag| edge(0, 1, lag, 0.5))));
    let mut varying = Vec::from_iter(graph.edges.iter().map(|&edge| (edge, "time".to_owned())));
    varying[0].0.weight = 500.0;
    let values = vec![490.0, 0.4, 0.1, 0.3, 0.2, 510.0, 0.6, 0.9, 0.7, 0.8];
    let weights = Series::new((1..=5).map(|lag| lag.to_string()).collect(), values).unwrap();
    let figure = of_varying_weights(&graph, &varying, &weights).unwrap();
    let drawing = Drawing::of(&figure.svg);
    let lags = drawing
        .texts()
        .into_iter()
        .filter_map(|text| text.strip_prefix("a → b, lag ")?.strip_suffix(": varies with time"));
    assert_eq!(Vec::from_iter(lags), ["3", "5", "4", "2"]);
}

#[test]
fn the_training_curve_lies_over_its_steps() {
    let figure = of_training(&Training { curve: vec![5.0, 3.0, 2.0, 2.0], steps: 200, skipped: 0 }).unwrap();
    let drawing = Drawing::of(&figure.svg);
    assert_near(drawing.lines()[0][0][1], [drawing.label("100")[0], drawing.label("3")[1]], 0.2);
    let flat = of_training(&Training { curve: vec![2.0; 2], steps: 51, skipped: 0 }).unwrap();
    assert!(
        Drawing::of(&flat.svg).lines()[0].len() == 1
            && of_training(&Training { curve: vec![2.0], ..Training::default() }).is_none()
    );
}
