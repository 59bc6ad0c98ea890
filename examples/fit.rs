//! Fits CaDRe on a pool of your own, with a progress line and a time limit.

use hindcause::eval::{World, score_graph};
use hindcause::{Cadre, Progress};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // For your own data: Series::new(names, values).
    let truth = World { observed: 20, steps: 3000, ..World::default() }.simulate(1)?;

    let deadline = Instant::now() + Duration::from_secs(600);
    let observer = |activity: &str, share: f64| {
        eprint!("\r{:3.0}% {activity:<30}", 100.0 * share);
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let fit = pool.install(|| Cadre::default().fit(&truth.data, Progress::new(&observer)))?;
    eprintln!();

    let graph = fit.model.graph();
    for edge in graph.cross_edges() {
        let arrow = if edge.oriented { "->" } else { "--" };
        println!("{} {arrow} {}: {:.2}", graph.names[edge.cause], graph.names[edge.effect], edge.weight);
    }
    fit.warnings.iter().for_each(|warning| println!("{}: {}", warning.code, warning.message));
    let f1 = score_graph(graph, &truth.graph).f1;
    println!("{} hidden drivers; the graph's F1 is {f1:.2}", fit.hidden.drivers.names().len());
    assert!(f1 > 0.8);
    Ok(())
}
