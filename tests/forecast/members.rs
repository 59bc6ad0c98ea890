//! Several series are cut at the same moments.

use crate::samples::{months, series};
use crate::shell::Shell;
use crate::support::*;
use hindcause::base::Progress;
use hindcause::data::Series;
use hindcause::forecast::{Forecaster, Split};

fn wave(member: usize, month: usize) -> f64 {
    (0.5 * month as f64 + 2.0 * member as f64).sin()
}

/// Months since 2000: the first member has 0 to 299, the second 24 to 299, and the third 0 to 249.
fn ensemble(value: impl Fn(usize, usize) -> f64) -> Series {
    let member = |(member, span): (usize, std::ops::Range<usize>)| {
        let values = series(&[("x", span.clone().map(|month| value(member, month)).collect())]);
        (format!("m{member}"), dated(values, months(2000, 300, 1)[span].to_vec()))
    };
    Series::stack([0..300, 24..300, 0..250].into_iter().enumerate().map(member).collect()).unwrap()
}

#[test]
fn no_member_is_fitted_while_another_is_tested() {
    let noisy = |member, month| wave(member, month) + 0.3 * crate::samples::scattered(300 * member + month);
    let settings = Forecaster { lookback: Some(8), ..Forecaster::new(2) };
    let spoiled = |first: usize| {
        let data = ensemble(|member, month| if month < first { noisy(member, month) } else { 50.0 });
        backtest(&settings, &data).fit.model
    };
    assert!(spoiled(240) == spoiled(300) && spoiled(239) != spoiled(300));
    let fit = linear(2).fit(&ensemble(noisy), Progress::SILENT).unwrap();
    assert_eq!(fit.split, Split { training: 240, validation: 300, test: 300 });
}

#[test]
fn the_windows_of_each_member_follow_one_another_in_the_files() {
    let shell = Shell::new();
    shell.save("data.csv", &ensemble(wave));
    for (option, [first, end]) in [("", [240, 300]), (" --split 150,200,260", [200, 260])] {
        shell.succeeds(&format!("backtest data.csv --horizon 2 --learned none --overwrite --out out{option}"));
        let of_member = |(member, end): (usize, usize)| (first..end - 1).map(move |month| (member, month));
        let windows = Vec::from_iter([end, end, 250].into_iter().enumerate().flat_map(of_member));
        let ((shape, predictions), origins) = (shell.array("out/predictions.npy"), shell.cells("out/origins.csv"));
        assert_eq!((shape, origins.len()), (vec![windows.len() as u64, 2, 1], 1 + windows.len()));
        assert_eq!(shell.summary("out")["counts"]["scored_values"], 2 * windows.len());
        for (at, &(member, month)) in windows.iter().enumerate() {
            assert_eq!(
                origins[1 + at],
                [at.to_string(), format!("m{member}"), months(2000, 300, 1)[month].to_string()]
            );
            (0..2)
                .for_each(|step| assert_near(f64::from(predictions[2 * at + step]), wave(member, month + step), 0.05));
        }
    }
}

#[test]
fn members_without_dates_are_cut_by_their_own_rows() {
    let member = |at: usize| (at.to_string(), series(&[("x", (0..100).map(|row| wave(at, row)).collect())]));
    let tested = backtest(&linear(2), &Series::stack((0..2).map(member).collect()).unwrap());
    let rows = Vec::from_iter(tested.origins().map(|origin| tested.row(origin)));
    assert_eq!(rows, Vec::from_iter((80..99).chain(180..199)));
}
