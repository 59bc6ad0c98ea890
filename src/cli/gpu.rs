//! `bench gpu`: everything to run on a GPU machine, in one command.

use super::console::to_stdout;
use crate::check::kernels::Workload;
use crate::check::{self, Comparison};
use hindcause_engine::backend::cuda::cublas::Cublas;
use hindcause_engine::backend::cuda::{Cuda, Gpu, KernelSummary, Precision, Schedule};
use hindcause_engine::base::{Error, Result};
use hindcause_engine::graph::Program;
use hindcause_models::cadre::paper::{PaperSettings, benchmark_program};
use std::collections::BTreeMap;
use std::time::Duration;

const PRECISIONS: [Precision; 3] = [Precision::F32, Precision::Tf32, Precision::Bf16];
/// The variables, the width and the batch of each benchmark step.
const STEPS: [[usize; 3]; 6] =
    [[6, 32, 256], [6, 128, 256], [20, 32, 256], [20, 128, 256], [84, 32, 256], [84, 128, 256]];

fn program([observed, prior_width, batch]: [usize; 3]) -> Result<Program> {
    benchmark_program(observed, 3, &PaperSettings { prior_width, batch, ..Default::default() }, 0)
}

/// How each benchmark step would run. This needs no GPU.
pub(super) fn schedules() -> Result<()> {
    to_stdout("One launch runs many steps. 90% of the arithmetic is in kernels with at least the fewest tasks.\n")?;
    to_stdout("Variables  Width  Kernels  Chains  Jobs  Blocks  MB moved  MB of arena  Fewest tasks")?;
    STEPS.into_iter().try_for_each(|sizes @ [observed, width, _]| {
        let schedule = Schedule::new(&program(sizes)?, Precision::F32)?;
        let (kernels, megabytes) = (schedule.kernels(), |bytes: usize| bytes as f64 * 1e-6);
        to_stdout(&format!(
            "{observed:>9}{width:>7}{:>9}{:>8}{:>6}{:>8}{:>10.1}{:>13.1}{:>14}",
            kernels.len(),
            kernels.iter().map(|kernel| kernel.chain + 1).max().unwrap_or(0),
            schedule.jobs(),
            schedule.blocks(),
            megabytes(kernels.iter().map(|kernel| kernel.bytes).sum()),
            megabytes(schedule.arena_bytes()),
            fewest_tasks(kernels)
        ))
    })
}

fn fewest_tasks(mut kernels: Vec<KernelSummary>) -> usize {
    kernels.sort_by_key(|kernel| kernel.tasks);
    let (all, mut passed) = (kernels.iter().map(|kernel| kernel.flops).sum::<u64>(), 0);
    let is_within_nine_tenths = |kernel: &&KernelSummary| {
        passed += kernel.flops;
        10 * passed > all
    };
    kernels.iter().find(is_within_nine_tenths).map_or(0, |kernel| kernel.tasks)
}

pub(super) fn run(quick: bool) -> Result<()> {
    to_stdout(&format!("Device: {}\n", Gpu::get()?.name()?))?;
    to_stdout(&format!("{:<28}{:>10}{:>10}{:>10}", "Largest relative error", "f32", "TF32", "bf16"))?;
    let operations = check::operations().step_by(if quick { 41 } else { 1 });
    let steps = check::steps(!quick)?.into_iter().take(if quick { 1 } else { usize::MAX }).map(Ok);
    let failures = parity(operations.chain(steps))?;
    if failures > 0 {
        return Err(Error::Device(format!("{failures} cases do not match the reference, so nothing was timed")));
    }
    kernels(Workload::all(quick), if quick { 1 } else { 200 })?;
    if quick { &[[4, 8, 32]] } else { &STEPS[..] }.iter().try_for_each(|&sizes| step_by_kind(sizes))
}

/// Returns how many cases fail.
fn parity(comparisons: impl Iterator<Item = Result<Comparison>>) -> Result<usize> {
    let mut rows: Vec<(&str, [f64; 3], Vec<_>)> = Vec::new();
    for comparison in comparisons {
        let comparison = comparison?;
        if rows.last().is_none_or(|row| row.0 != comparison.name) {
            rows.push((comparison.name, [0.0; 3], Vec::new()));
        }
        let last = rows.len() - 1;
        for (column, precision) in PRECISIONS.into_iter().enumerate() {
            let (error, (_, worst, failed)) =
                (comparison.error(&mut Cuda::new(&comparison.program, precision)?)?, &mut rows[last]);
            worst[column] = error.max(worst[column]);
            failed.extend((error > comparison.tolerance(precision.bits())).then_some((precision, comparison.shape)));
        }
    }
    for (name, [single, tensor, brain], failed) in &rows {
        let verdict = if failed.is_empty() { "ok".into() } else { format!("FAILED at {failed:?}") };
        to_stdout(&format!("{name:<28}{single:>10.1e}{tensor:>10.1e}{brain:>10.1e}  {verdict}"))?;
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

/// Kernels overlap, so each kind gets its share of the time for which the blocks worked.
fn step_by_kind(sizes @ [observed, width, _]: [usize; 3]) -> Result<()> {
    let mut cuda = Cuda::new(&program(sizes)?, Precision::F32)?;
    let times = cuda.profile()?;
    let mut totals: BTreeMap<&str, Duration> = BTreeMap::new();
    for (kernel, times) in cuda.schedule().kernels().iter().zip(&times) {
        *totals.entry(kernel.kind).or_default() += times.total;
    }
    let (step, all) = (times.iter().map(|times| times.end).max().unwrap_or_default(), totals.values().sum());
    let shares = totals.iter().map(|(kind, total)| format!("{kind} {:.0}%", 100.0 * total.div_duration_f64(all)));
    to_stdout(&format!("\nStep of {observed} variables at width {width}: {:.1} µs", micros(step)))?;
    to_stdout(&Vec::from_iter(shares).join(", "))
}
