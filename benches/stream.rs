//! One window of a fitted `structured` model becomes drivers and a graph.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use hindcause::eval::World;
use hindcause::{Cadre, Progress};
use std::hint::black_box;

fn stream(criterion: &mut Criterion) {
    let plain = World { observed: 84, steps: 5000, ..World::default() };
    let varying = World { lagged_per_node: 1.0, nonlinear: true, weight_modulation: 0.8, ..plain.clone() };
    for (name, world) in [("84", plain), ("84, with lagged and varying edges", varying)] {
        let data = world.simulate(0).unwrap().data;
        let mut stream = Cadre::default().fit(&data, Progress::SILENT).unwrap().model.stream().unwrap();
        let mut values = Vec::from_iter((0..data.steps()).flat_map(|step| data.row(step)).copied());
        let length = stream.rows() * data.names().len();
        for gaps in ["complete", "every tenth value missing"] {
            let mut windows = values.chunks_exact(length).cycle();
            criterion.bench_function(&format!("stream/{name}, {gaps}"), |bencher| {
                bencher.iter(|| _ = black_box(stream.update(windows.next().unwrap()).unwrap()))
            });
            values.iter_mut().step_by(10).for_each(|value| *value = f64::NAN);
        }
    }
}

criterion_group!(benches, stream);
criterion_main!(benches);
