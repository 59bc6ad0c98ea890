//! Fits a model once, and then follows the drivers and the graph as rows arrive. The loop allocates nothing.

use hindcause::eval::World;
use hindcause::{Cadre, Progress, Series};

const FITTED: usize = 4000;

fn main() -> hindcause::Result<()> {
    // Here the drivers also move the edges' weights.
    let world = World { observed: 16, latent: 2, steps: FITTED + 10, weight_modulation: 0.8, ..World::default() };
    let all = world.simulate(2)?.data;
    let past = Series::new(all.names().to_vec(), (0..FITTED).flat_map(|step| all.row(step)).copied().collect())?;
    let model = Cadre::default().fit(&past, Progress::SILENT)?.model;

    let graph = model.graph();
    let watched = graph.edges.iter().position(|edge| model.variation(edge).drivers).expect("some edge is modulated");
    let (cause, effect) = (&graph.names[graph.edges[watched].cause], &graph.names[graph.edges[watched].effect]);

    let mut stream = model.stream()?;
    for step in FITTED..all.steps() {
        let now = stream.push(all.row(step))?;
        println!("step {step}: drivers {:5.2?}, {cause} -> {effect} {:.2}", now.drivers, now.weights[watched]);
    }
    Ok(())
}
