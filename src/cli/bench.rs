//! `bench step`.

use super::console::to_stdout;
use clap::{Args, Subcommand};
use hindcause_engine::backend::Device;
use hindcause_engine::base::Result;
use hindcause_engine::plan::{Plan, Tiling};
use hindcause_engine::{Isa, fma_peak_gflops};
use hindcause_models::cadre::paper::{PaperSettings, benchmark_program, time_step};
use serde_json::json;
use std::time::Duration;

#[derive(Subcommand)]
pub(super) enum Bench {
    /// Time a whole f32 training step of the paper estimator, and print one line of JSON
    Step(Step),
    /// Check the CUDA kernels against the reference, then time each beside cuBLAS
    Gpu {
        /// A few tiny cases only, as for a run under compute-sanitizer
        #[arg(long)]
        quick: bool,
        /// Only print how each benchmark step is divided among the blocks, which needs no GPU
        #[arg(long, conflicts_with = "quick")]
        schedule: bool,
    },
}

#[derive(Args)]
pub(super) struct Step {
    /// Observed variables
    #[arg(long, default_value_t = 6)]
    observed: usize,
    /// Hidden drivers
    #[arg(long, alias = "latents", default_value_t = 3)]
    latent: usize,
    /// The width of the flow priors
    #[arg(long, default_value_t = PaperSettings::default().prior_width)]
    width: usize,
    /// Pairs of steps in a batch
    #[arg(long, default_value_t = PaperSettings::default().batch)]
    batch: usize,
    /// About how long to measure for
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(0..=600))]
    seconds: u64,
}

pub(super) fn step(arguments: &Step, seed: u64, device: Device) -> Result<()> {
    let &Step { observed, latent, width, batch, seconds } = arguments;
    let settings = PaperSettings { prior_width: width, batch, ..PaperSettings::default() };
    let program = benchmark_program(observed, latent, &settings, seed)?;
    let time = time_step(&mut *device.backend(&program)?, Duration::from_secs(seconds))?.as_secs_f64();
    let flops = Plan::new(&program, Tiling::WHOLE).flops();
    let (gflops, rounded) = (flops as f64 / time / 1e9, |value: f64| (value * 1e4).round() / 1e4);
    let mut line = json!({
        "observed": observed, "latent": latent, "width": width, "batch": batch,
        "device": if device == Device::Auto { Device::Cpu } else { device },
        "ms_per_step": rounded(time * 1e3), "flops_per_step": flops, "gflops": gflops.round(),
    });
    if !device.is_gpu() {
        let peak = fma_peak_gflops(Isa::best());
        (line["simd"], line["threads"]) = (json!(Isa::best().name()), json!(rayon::current_num_threads()));
        (line["peak_gflops"], line["share_of_peak"]) = (json!(peak.round()), json!(rounded(gflops / peak)));
    }
    to_stdout(&line.to_string())
}
