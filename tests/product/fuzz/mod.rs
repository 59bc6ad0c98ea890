//! Damaged inputs give an error or sound values: no panic, no hang, no huge allocation and no silent NaN.
//!
//! A case follows from its number alone. `HINDCAUSE_FUZZ=FIRST..END` runs those cases of each test, not just the first few.

mod models;
mod mutate;
mod netcdf;
mod parsers;

use crate::shell::Shell;
use hindcause::base::random::Rng;
use hindcause::data::Series;
use hindcause::{Error, Result};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

/// Batches of cases run in a process of their own, which the system ends at 500 MB or after a minute's computing.
const LIMITS: &str = "ulimit -c 0; ulimit -d 500000; ulimit -t 60; exec \"$@\"";
const BATCH: u64 = 250;

fn cases_in(variable: &str) -> Option<Range<u64>> {
    let text = std::env::var(variable).ok()?;
    let (first, end) = text.split_once("..").expect("a range such as 0..100000");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

/// A case succeeds, is refused, or panics at what it finds wrong.
fn fuzz(count: u64, case: impl Fn(&Shell, &mut Rng) -> Result<()>) {
    let Some(batch) = cases_in("HINDCAUSE_FUZZ_BATCH") else {
        return supervise(cases_in("HINDCAUSE_FUZZ").unwrap_or(0..count));
    };
    let shell = Shell::new();
    for number in batch {
        eprintln!("case {number}");
        match catch_unwind(AssertUnwindSafe(|| case(&shell, &mut Rng::new(number)))) {
            Ok(Ok(())) => eprintln!("accepted"),
            Ok(Err(Error::Input(_) | Error::Numerical(_))) => eprintln!("refused"),
            Ok(Err(other)) => eprintln!("the input was not blamed: {other:?}"),
            Err(_) => (),
        }
    }
}

fn supervise(cases: Range<u64>) {
    let test = std::thread::current().name().unwrap().to_owned();
    let (mut next, mut accepted, mut refused, mut faults) = (cases.start, 0, 0, Vec::new());
    while next < cases.end {
        let mut shell = Command::new("sh");
        shell.args(["-c", LIMITS, "sh"]).arg(std::env::current_exe().unwrap()).args([&test, "--exact", "--nocapture"]);
        shell.env("HINDCAUSE_FUZZ_BATCH", format!("{next}..{}", cases.end.min(next + BATCH)));
        let output = shell.env("RAYON_NUM_THREADS", "1").env("RUST_BACKTRACE", "0").output().unwrap();
        let log = format!("\n{}", String::from_utf8_lossy(&output.stderr));
        assert!(log.contains("\ncase "), "no case ran: {log}");
        for report in log.split("\ncase ").skip(1) {
            next += 1;
            match report.lines().last() {
                Some("accepted") => accepted += 1,
                Some("refused") => refused += 1,
                _ => faults.push(format!("case {} ({})", report.trim().replace('\n', " | "), output.status)),
            }
        }
    }
    println!("{test}: {accepted} accepted, {refused} refused, {} faults", faults.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // Otherwise the damage is too light or too heavy to show anything.
    assert!(cases.count() < 100 || 20 * u64::min(accepted, refused) > accepted + refused);
}

fn values(series: &Series) -> impl Iterator<Item = f64> {
    (0..series.steps()).flat_map(|step| series.row(step)).copied()
}
