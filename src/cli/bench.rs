//! `bench step`.

use super::arguments::Step;
use super::console::to_stdout;
use crate::backend::Cpu;
use crate::base::Result;
use crate::cadre::paper::{PaperSettings, benchmark_program, time_step};
use crate::simd::{Isa, fma_peak_gflops};
use serde_json::json;
use std::time::Duration;

pub(super) fn step(arguments: &Step, seed: u64) -> Result<()> {
    let &Step { observed, latent, width, batch, seconds } = arguments;
    let settings = PaperSettings { prior_width: width, batch, ..PaperSettings::default() };
    let mut cpu = Cpu::new(&benchmark_program(observed, latent, &settings, seed)?);
    let time = time_step(&mut cpu, Duration::from_secs(seconds))?.as_secs_f64();
    let (flops, peak) = (cpu.plan().flops(), fma_peak_gflops(Isa::best()));
    let (gflops, rounded) = (flops as f64 / time / 1e9, |value: f64| (value * 1e4).round() / 1e4);
    let line = json!({
        "observed": observed, "latent": latent, "width": width, "batch": batch,
        "device": "cpu", "simd": Isa::best().name(), "threads": rayon::current_num_threads(),
        "ms_per_step": rounded(time * 1e3), "flops_per_step": flops,
        "gflops": gflops.round(), "peak_gflops": peak.round(), "share_of_peak": rounded(gflops / peak),
    });
    to_stdout(&line.to_string())
}
