//! A whole training step of the paper estimator. Throughput counts the FLOPs of its products and inverses.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hindcause::backend::{Backend, Cpu};
use hindcause::cadre::paper::{PaperSettings, benchmark_program};
use std::time::Instant;

fn step(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("step");
    group.sample_size(10);
    for (observed, width) in [6, 20, 84].into_iter().flat_map(|observed| [(observed, 32), (observed, 128)]) {
        let program =
            benchmark_program(observed, 3, &PaperSettings { prior_width: width, ..Default::default() }, 0).unwrap();
        group.throughput(Throughput::Elements(Cpu::new(&program).plan().flops()));
        group.bench_function(format!("{observed}x{width}"), |bencher| {
            bencher.iter_custom(|steps| {
                let mut cpu = Cpu::new(&program);
                cpu.run(1).unwrap();
                let start = Instant::now();
                cpu.run(steps as usize).unwrap();
                start.elapsed()
            });
        });
    }
    group.finish();
}

criterion_group!(benches, step);
criterion_main!(benches);
