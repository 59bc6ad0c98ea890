use super::{Isa, Vector, dispatch, enabled};
use std::hint::black_box;
use std::time::Instant;

/// Measures the f32 multiply-add rate of all the threads of the current rayon pool together, in GFLOP/s.
pub fn fma_peak_gflops(isa: Isa) -> f64 {
    let trial = || rayon::broadcast(|_| dispatch!(isa, f32, gflops())).iter().sum();
    std::iter::repeat_with(trial).take(7).fold(0.0, f64::max)
}

fn gflops<V: Vector>() -> f64 {
    // Enough independent chains to fill two pipelines, and few enough for 16 registers.
    const CHAINS: usize = 12;
    const ROUNDS: usize = 4_000_000;
    let start = Instant::now();
    enabled!(V, {
        let (factor, term) = black_box((V::of(0.5), V::of(1.0)));
        let mut chains = black_box([term; CHAINS]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = chain.mul_add(factor, term);
            }
        }
        black_box(chains);
    });
    (2 * CHAINS * ROUNDS * V::LANES) as f64 / start.elapsed().as_secs_f64() / 1e9
}
