//! `bench gpu`: everything to run on a GPU machine, in one command.

use super::console::to_stdout;
use crate::backend::cuda::cublas::Cublas;
use crate::backend::cuda::{Cuda, Gpu, Precision};
use crate::base::{Error, Result};
use crate::cadre::paper::{PaperSettings, benchmark_program};
use crate::check::kernels::Workload;
use crate::check::{self, BF16_TOLERANCE, Comparison, OPERATION_TOLERANCE, STEP_TOLERANCE};
use std::collections::BTreeMap;
use std::time::Duration;

pub(super) fn run(quick: bool) -> Result<()> {
    to_stdout(&format!(
        "Device: {}\n\n{:<28}{:>10}{:>10}",
        Gpu::get()?.name()?,
        "Largest relative error",
        "f32",
        "bf16"
    ))?;
    let operations = check::operations()
        .step_by(if quick { 41 } else { 1 })
        .map(|comparison| Ok((comparison?, OPERATION_TOLERANCE)));
    let steps = check::steps(!quick)?
        .into_iter()
        .take(if quick { 1 } else { usize::MAX })
        .map(|comparison| Ok((comparison, STEP_TOLERANCE)));
    let failures = parity(operations.chain(steps))?;
    if failures > 0 {
        return Err(Error::Device(format!("{failures} cases do not match the reference, so nothing was timed")));
    }
    let repeats = if quick { 1 } else { 50 };
    kernels(Workload::all(quick), repeats)?;
    let sizes: &[[usize; 3]] = if quick { &[[4, 8, 32]] } else { &[[6, 32, 256], [20, 128, 256], [84, 128, 256]] };
    sizes.iter().try_for_each(|&sizes| step_by_kernel(sizes, repeats))
}

/// Returns how many cases fail.
fn parity(comparisons: impl Iterator<Item = Result<(Comparison, f64)>>) -> Result<usize> {
    let mut rows: Vec<(&str, [f64; 2], Vec<_>)> = Vec::new();
    for comparison in comparisons {
        let (comparison, tolerance) = comparison?;
        if rows.last().is_none_or(|row| row.0 != comparison.name) {
            rows.push((comparison.name, [0.0; 2], Vec::new()));
        }
        let last = rows.len() - 1;
        for (column, (precision, tolerance)) in
            [(Precision::F32, tolerance), (Precision::Bf16, BF16_TOLERANCE)].into_iter().enumerate()
        {
            let (error, (_, worst, failed)) =
                (comparison.error(&mut Cuda::new(&comparison.program, precision)?)?, &mut rows[last]);
            worst[column] = error.max(worst[column]);
            failed.extend((error > tolerance).then_some((precision, comparison.shape)));
        }
    }
    for (name, [single, half], failed) in &rows {
        let verdict = if failed.is_empty() { "ok".into() } else { format!("FAILED at {failed:?}") };
        to_stdout(&format!("{name:<28}{single:>10.1e}{half:>10.1e}  {verdict}"))?;
    }
    Ok(rows.iter().map(|row| row.2.len()).sum())
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

fn kernels(workloads: Vec<Workload>, repeats: u32) -> Result<()> {
    let cublas = Cublas::open(repeats)?;
    let peer = if cublas.is_some() {
        "cuBLAS: its µs, its time over ours, its distance from our result"
    } else {
        "cuBLAS was not found"
    };
    to_stdout(&format!("\n{:<40}{:>10}  {peer}", "Kernel", "µs"))?;
    for workload in workloads {
        let timing = workload.time(repeats, cublas.as_ref())?;
        let describe = |&(name, time, distance): &(&str, Duration, f64)| {
            format!("  {name} {:.1} {:.2}x {distance:.0e}", micros(time), time.div_duration_f64(timing.ours))
        };
        to_stdout(&format!(
            "{:<40}{:>10.1}{}",
            format!("{workload:?}"),
            micros(timing.ours),
            timing.peers.iter().map(describe).collect::<String>()
        ))?;
    }
    Ok(())
}

fn step_by_kernel([observed, prior_width, batch]: [usize; 3], repeats: u32) -> Result<()> {
    let program = benchmark_program(observed, 3, &PaperSettings { prior_width, batch, ..Default::default() }, 0)?;
    let mut cuda = Cuda::new(&program, Precision::F32)?;
    let mut totals: BTreeMap<&str, (usize, Duration)> = BTreeMap::new();
    for (name, time) in cuda.launches().into_iter().zip(cuda.time_launches(repeats)?) {
        let (count, total) = totals.entry(name).or_default();
        (*count, *total) = (*count + 1, *total + time);
    }
    to_stdout(&format!(
        "\n{:<40}{:>10}{:>10}",
        format!("Step of {observed} variables at width {prior_width}"),
        "µs",
        "launches"
    ))?;
    totals
        .iter()
        .try_for_each(|(name, (count, total))| to_stdout(&format!("{name:<40}{:>10.1}{count:>10}", micros(*total))))
}
