//! Each CUDA kernel. Without a GPU it says so and measures nothing.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use hindcause::backend::cuda::Gpu;
use hindcause::check::kernels::Workload;

fn kernels(criterion: &mut Criterion) {
    if let Err(cause) = Gpu::get() {
        return eprintln!("SKIPPED, no kernel was measured: {cause}");
    }
    let mut group = criterion.benchmark_group("cuda");
    group.sample_size(10);
    for workload in Workload::all(false) {
        let time = |runs: u64| workload.time(runs.min(1000) as u32, None).unwrap().ours.mul_f64(runs as f64);
        group.bench_function(format!("{workload:?}"), |bencher| bencher.iter_custom(time));
    }
    group.finish();
}

criterion_group!(benches, kernels);
criterion_main!(benches);
