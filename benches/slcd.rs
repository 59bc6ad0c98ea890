//! SLCD from the correlation matrix: one gradient, whole solves with their verdict, and a batch of small problems.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use hindcause::base::Progress;
use hindcause::data::Moments;
use hindcause::eval::TwoLayers;
use hindcause::slcd::smoothed::{Constraint, Objective, Smoothing, Terms};
use hindcause::slcd::{Slcd, Solver};
use rayon::prelude::*;
use std::time::Duration;

fn table1(number: usize, seed: u64) -> Moments {
    Moments::of(&TwoLayers::paper(number, 1000, seed).unwrap().data).unwrap()
}

fn slcd(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("slcd");
    group
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let (exchange, one_start) = (Slcd::default(), Smoothing { restarts: Some(1), ..Default::default() });
    let smoothed = Slcd { solver: Solver::SmoothedRank, smoothing: one_start, ..Slcd::default() };
    for n in [7, 50, 200, 1000] {
        let data = if n == 7 { TwoLayers::paper(5, 1000, 0) } else { TwoLayers::random(n, 1000, 0.3, 0) }.unwrap().data;
        // So that `python/slcd_peer.py` solves the same tables.
        let bytes =
            Vec::from_iter((0..data.steps()).flat_map(|row| data.row(row)).flat_map(|value| value.to_ne_bytes()));
        std::fs::write(format!("{}/slcd-{n}.f64", env!("CARGO_TARGET_TMPDIR")), bytes).unwrap();
        let moments = Moments::of(&data).unwrap();
        let constraints = [50.0, 25.0].map(|multiplier| Constraint { multiplier, ..Default::default() });
        let (terms, mut objective) =
            (Terms { sigma: 0.3, lambda: 1.0, beta: 1.0, constraints }, Objective::for_moments(&moments));
        // At the solution, where the last and dearest stage spends its time.
        let (mut d, mut gradient, solution) =
            (vec![0.0; n * n], vec![0.0; n * n], exchange.solve(&moments, Progress::SILENT).unwrap());
        solution.graph.edges.iter().for_each(|edge| d[edge.cause * n + edge.effect] = edge.standardised_weight);
        solution.roots.iter().for_each(|root| d[root * (n + 1)] = 1.0);
        group.bench_function(BenchmarkId::new("gradient", n), |bencher| {
            bencher.iter(|| objective.evaluate(&terms, &d, &mut gradient))
        });
        for (name, settings) in [("exchange", &exchange), ("smoothed_rank", &smoothed)] {
            group.bench_function(BenchmarkId::new(name, n), |bencher| {
                bencher.iter(|| settings.solve(&moments, Progress::SILENT).unwrap())
            });
        }
    }
    for (number, moments) in (1..5).map(|number| (number, table1(number, 0))) {
        group.bench_function(BenchmarkId::new("exchange_dataset", number), |bencher| {
            bencher.iter(|| exchange.solve(&moments, Progress::SILENT).unwrap())
        });
    }
    let batch = Vec::from_iter((0..1000).map(|seed| table1(1 + seed % 5, seed as u64)));
    group.throughput(Throughput::Elements(batch.len() as u64));
    group.bench_function("exchange_batch", |bencher| {
        bencher.iter(|| {
            batch
                .par_iter()
                .map(|moments| exchange.solve(moments, Progress::SILENT).unwrap().roots.len())
                .sum::<usize>()
        })
    });
    group.finish();
}

criterion_group!(benches, slcd);
criterion_main!(benches);
