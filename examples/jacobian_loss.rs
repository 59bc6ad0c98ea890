//! An objective of your own that contains a Jacobian: nonlinear Granger causality. A network predicts each step from
//! the one before, and pays for every entry of its Jacobian, so only the true causes keep a slope.

use hindcause::autodiff::jacobian;
use hindcause::backend::{Backend, Cpu};
use hindcause::base::random::Rng;
use hindcause::graph::Graph;
use hindcause::nn::{Adam, Array, Noise, Parameters, ResidualMlp, Weights};

const VARIABLES: usize = 4;
const STEPS: usize = 4000;
const BATCH: usize = 256;

fn main() -> hindcause::Result<()> {
    // A chain, 0 -> 1 -> 2 -> 3. Its effects are even functions, which no correlation shows.
    let (mut rng, mut rows) = (Rng::new(0), vec![[0.0f64; VARIABLES]]);
    for step in 0..STEPS {
        let effect = |variable: usize| if variable == 0 { 0.0 } else { (1.5 * rows[step][variable - 1]).cos() - 0.5 };
        rows.push(std::array::from_fn(|variable| 1.5 * effect(variable) + 0.7 * rng.normal()));
    }
    // Tensors are [groups, features, samples]. Each sample here is one step above the next.
    let pairs = Array::from_fn([1, 2 * VARIABLES, STEPS], |[_, i, step]| rows[step + i / VARIABLES][i % VARIABLES]);
    let mut weights = Weights::new();
    ResidualMlp::initialise(&mut weights, "next", 1, [VARIABLES, 32, VARIABLES], VARIABLES, &mut rng);

    let graph = Graph::new();
    let parameters = Parameters::new(&graph, &weights);
    let batch = Noise::new(Adam::step(&graph), rng).columns(pairs.variable(&graph, "pairs"), BATCH);
    let (before, after) = (batch.rows(0..VARIABLES).watch(), batch.rows(VARIABLES..2 * VARIABLES));
    let predicted = ResidualMlp::new(&parameters, "next", before).direct;
    // The root mean square, over the samples, of each [effect, cause] entry.
    let strengths = (jacobian(predicted, before).square().sum_along(0) * (1.0 / BATCH as f64) + 1e-6).sqrt();
    let loss = (predicted - after).square().mean() + strengths.sum() * 0.01;
    Adam { rate: 0.005, ..Adam::default() }.minimise(loss, &parameters.used());
    graph.output("strengths", strengths);

    let mut cpu = Cpu::new(&graph.finish()?);
    cpu.run(3000)?;
    let mut found = Vec::new();
    for (effect, row) in cpu.values("strengths")?.chunks(VARIABLES).enumerate() {
        println!("{row:.2?}");
        found.extend((0..VARIABLES).filter(|&cause| row[cause] > 0.3).map(|cause| (cause, effect)));
    }
    assert_eq!(found, [(0, 1), (1, 2), (2, 3)]);
    Ok(())
}
