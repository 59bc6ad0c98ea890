//! Each batched routine on 256 f32 matrices, and a loop over faer's inverse beside them.
//! Set `RAYON_NUM_THREADS=1` to compare like with like.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::{factor, inverse};
use faer::{Mat, MatMut, MatRef, Par};
use hindcause::base::random::Rng;
use hindcause::linalg::{Acyclicity, Batch};
use std::time::Duration;

const COUNT: usize = 256;

type Routine = fn(Batch<f32>, &[f32], &mut [f32], &mut [f32]) -> hindcause::Result<()>;

const ROUTINES: [(&str, Routine); 7] = [
    ("inverse", |batch, _, _, out| batch.inverse(out)),
    ("inverse_gradient", |batch, upstream, _, out| batch.inverse_gradient(upstream, out)),
    ("log_det", |batch, _, values, out| batch.log_det(values, Some(out))),
    ("causal_graph", |batch, _, _, out| batch.causal_graph(out)),
    ("causal_graph_gradient", |batch, upstream, _, out| batch.causal_graph_gradient(upstream, out)),
    ("polynomial_acyclicity", |batch, _, values, out| batch.acyclicity(Acyclicity::Polynomial, values, Some(out))),
    ("log_det_acyclicity", |batch, _, values, out| batch.acyclicity(Acyclicity::LogDet { s: 4.0 }, values, Some(out))),
];

/// Well conditioned, and each with its rows in another order, so that pivoting is paid for.
fn matrices(n: usize) -> Vec<f32> {
    let (mut rng, mut entries) = (Rng::new(0), Vec::new());
    for _ in 0..COUNT {
        let order = rng.permutation(n);
        entries.extend(
            (0..n * n).map(|at| (f64::from(order[at / n] == at % n) + 0.1 * rng.normal() / (n as f64).sqrt()) as f32),
        );
    }
    entries
}

fn batched(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("batched");
    group.sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(600));
    group.throughput(Throughput::Elements(COUNT as u64));
    for n in [3, 6, 10, 20, 32, 48, 64, 84, 128] {
        let (matrices, mut values, mut out) = (matrices(n), vec![0.0; COUNT], vec![0.0; COUNT * n * n]);
        let batch = Batch::new(&matrices, n).unwrap();
        for (name, routine) in ROUTINES {
            group.bench_function(BenchmarkId::new(name, n), |bencher| {
                bencher.iter(|| routine(batch, &matrices, &mut values, &mut out).unwrap())
            });
        }

        // faer at its best: its low-level calls, with no allocation. It sees the transposes, which costs it no copy.
        let scratch = factor::lu_in_place_scratch::<usize, f32>(n, n, Par::Seq, Default::default())
            .or(inverse::inverse_scratch::<usize, f32>(n, Par::Seq));
        let (mut lu, mut forward, mut backward, mut buffer) =
            (Mat::zeros(n, n), vec![0usize; n], vec![0; n], MemBuffer::new(scratch));
        group.bench_function(BenchmarkId::new("faer_loop", n), |bencher| {
            bencher.iter(|| {
                for (matrix, out) in matrices.chunks(n * n).zip(out.chunks_mut(n * n)) {
                    let stack = MemStack::new(&mut buffer);
                    lu.copy_from(MatRef::from_column_major_slice(matrix, n, n));
                    let (_, order) = factor::lu_in_place(
                        lu.as_mut(),
                        &mut forward,
                        &mut backward,
                        Par::Seq,
                        stack,
                        Default::default(),
                    );
                    inverse::inverse(
                        MatMut::from_column_major_slice_mut(out, n, n),
                        lu.as_ref(),
                        lu.as_ref(),
                        order,
                        Par::Seq,
                        stack,
                    );
                }
            });
        });
    }
    group.finish();
}

criterion_group!(benches, batched);
criterion_main!(benches);
