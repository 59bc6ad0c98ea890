use approx::assert_abs_diff_eq;
use hindcause::backend::Backend;
use hindcause::check::relative_error;

pub fn read<B: Backend>(backend: &B, name: &str) -> Vec<f64> {
    backend.read(name).unwrap().into_iter().map(Into::into).collect()
}

/// So many, unless `HINDCAUSE_FUZZ=FIRST..END` asks for others.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("HINDCAUSE_FUZZ") else { return 0..count };
    let (first, end) = text.split_once("..").expect("a range such as 0..100000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    let error = relative_error(found, expected);
    println!("{what}: {error:.1e}");
    assert_abs_diff_eq!(error, 0.0, epsilon = tolerance);
}

#[test]
#[should_panic(expected = "assert_abs_diff_eq")]
fn a_nan_fails_the_comparison() {
    assert_close(&[f64::NAN], &[f64::NAN], f64::MAX, "NaN");
}
