//! Alone in its binary, since the allocator counts for the whole process.
#![allow(unsafe_code, reason = "an allocator can only be implemented unsafely")]

use hindcause::backend::{Backend, Cpu};
use hindcause::base::Progress;
use hindcause::cadre::paper::{PaperSettings, benchmark_program};
use hindcause::cadre::{Cadre, Estimator};
use hindcause::data::Moments;
use hindcause::eval::{TwoLayers, World};
use hindcause::slcd::{Slcd, Solver, smoothed::Smoothing};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

struct Counting(AtomicUsize);

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting(AtomicUsize::new(0));

#[test]
fn warm_work_allocates_nothing() {
    // Threads allocate as they start and end, so all are up before the counting, and stay up.
    let pools = [1, 2].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    pools.iter().for_each(|pool| drop(pool.broadcast(|_| ())));
    two_hundred_training_steps(&pools);
    pools[0].install(iterations_of_smoothed_rank);
    streams(&pools[1]);
}

fn streams(pool: &rayon::ThreadPool) {
    let world = World { observed: 6, latent: 1, steps: 900, nonlinear: true, missing: 0.05, ..World::default() };
    let (data, structured) = (world.simulate(0).unwrap().data, Cadre { latents: Some(1), ..Cadre::default() });
    let paper = PaperSettings { steps: 50, prior_width: 8, threshold: 0.01, ..Default::default() };
    for settings in [Cadre { estimator: Estimator::Paper, paper, ..structured.clone() }, structured] {
        let model = pool.install(|| settings.fit(&data, Progress::SILENT)).unwrap().model;
        assert!(model.graph().edges.iter().any(|edge| model.variation(edge).parents));
        let mut stream = model.stream().unwrap();
        let ready = ALLOCATOR.0.load(Ordering::Relaxed);
        (0..data.steps()).for_each(|step| _ = stream.push(data.row(step)).unwrap());
        stream.update(&[f64::NAN; 60]).unwrap();
        assert_eq!(ALLOCATOR.0.load(Ordering::Relaxed), ready);
    }
}

/// Progress is reported as each stage of the annealing starts.
fn iterations_of_smoothed_rank() {
    let moments = Moments::of(&TwoLayers::random(70, 500, 0.1, 0).unwrap().data).unwrap();
    let allocations = |iterations| {
        let smoothing = Smoothing { iterations, finish: false, ..Default::default() };
        let (settings, stages) =
            (Slcd { solver: Solver::SmoothedRank, smoothing, ..Slcd::default() }, Mutex::new(Vec::with_capacity(8)));
        let at_each_stage = |_: &str, _| {
            stages.lock().unwrap().push(ALLOCATOR.0.load(Ordering::Relaxed));
            ControlFlow::Continue(())
        };
        settings.solve(&moments, Progress::new(&at_each_stage)).unwrap();
        let stages = stages.into_inner().unwrap();
        stages[3] - stages[1]
    };
    assert_eq!([allocations(5), allocations(100)], [0, 0]);
}

fn two_hundred_training_steps(pools: &[rayon::ThreadPool]) {
    for (threads, observed, batch) in [(1, 6, 256), (2, 20, 256), (2, 70, 32)] {
        pools[threads - 1].install(|| {
            let settings = PaperSettings { prior_width: 32, batch, ..Default::default() };
            let start = ALLOCATOR.0.load(Ordering::Relaxed);
            let mut cpu = Cpu::new(&benchmark_program(observed, 3, &settings, 0).unwrap());
            cpu.run(100).unwrap();
            let warm = ALLOCATOR.0.load(Ordering::Relaxed);
            cpu.run(200).unwrap();
            assert!(warm > start, "the allocator does not count");
            assert_eq!(ALLOCATOR.0.load(Ordering::Relaxed), warm, "{observed} variables on {threads} threads");
        });
    }
}
