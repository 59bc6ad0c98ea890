//! What can be said of a schedule without running it.

use hindcause::backend::cuda::{Precision, Schedule};
use hindcause::cadre::paper::{PaperSettings, benchmark_program};
use hindcause::check;
use hindcause::graph::Program;
use std::collections::BTreeSet;

fn schedule(program: &Program) -> Schedule {
    Schedule::new(program, Precision::F32).unwrap()
}

fn step(observed: usize, prior_width: usize, batch: usize) -> Schedule {
    schedule(&benchmark_program(observed, 3, &PaperSettings { prior_width, batch, ..Default::default() }, 0).unwrap())
}

#[test]
fn the_parity_cases_reach_every_method_and_have_no_race() {
    let mut reached = BTreeSet::new();
    for comparison in check::operations() {
        let schedule = schedule(&comparison.unwrap().program);
        schedule.check_for_races().unwrap();
        // A product counts only if it needs more strips than shared memory holds at once.
        let kernels = schedule.kernels().into_iter().filter(|kernel| kernel.kind != "product" || kernel.part[3] > 128);
        reached.extend(kernels.map(|kernel| (kernel.kind, kernel.variant)));
    }
    let variants = |kind| Vec::from_iter(reached.iter().filter(|method| method.0 == kind).map(|method| method.1));
    assert_eq!([variants("elementwise"), variants("sum")], [[1, 4, 12]; 2]);
    assert_eq!(variants("inverse"), [0, 4, 8, 16, 32, 64, 96, 128]);
    assert_eq!(variants("product"), [1, 2, 4, 8, 9]);
}

#[test]
fn whole_steps_and_random_graphs_have_no_race() {
    let compared = check::compositions(0..200).map(Result::unwrap).chain(check::steps(false).unwrap());
    let steps = [step(6, 128, 256), step(20, 32, 256), step(40, 32, 100), step(3, 16, 5000)];
    for schedule in compared.map(|comparison| schedule(&comparison.program)).chain(steps) {
        schedule.check_for_races().unwrap();
    }
}

#[test]
fn a_large_step_fills_the_gpu_and_reuses_its_memory() {
    let kernels = step(84, 128, 256).kernels();
    let flops = |tasks: usize| kernels.iter().filter(|own| own.tasks >= tasks).map(|own| own.flops).sum::<u64>();
    assert!(10 * flops(132) >= 9 * flops(0));
    // Without reuse, the matrices of the samples alone would take this much.
    let schedule = step(84, 32, 256);
    let matrices =
        schedule.kernels().iter().filter(|own| own.extent[..3] == [256, 84, 84] && own.kind != "sum").count();
    assert!(schedule.arena_bytes() < matrices * 4 * 256 * 84 * 84);
}
