//! Tests of schedules. One follows every element, and so finds any race between blocks, however unlikely.

use super::cost::MULTIPROCESSORS;
use super::encode::encode;
use super::table::Kind;
use super::{Precision, Schedule};
use crate::base::shape;
use crate::cadre::paper::{PaperSettings, benchmark_program};
use crate::check;
use crate::graph::Program;
use std::collections::{BTreeSet, HashSet};

/// A kernel, and the job that runs a part of it.
#[derive(Clone, Copy, PartialEq)]
struct Task {
    work: usize,
    job: usize,
}

#[derive(Clone, Default)]
struct Element {
    /// The last task to write it, and as part of which buffer.
    writer: Option<(Task, usize)>,
    readers: Vec<Task>,
}

/// Returns the first fault.
fn check(schedule: &Schedule) -> Result<(), String> {
    let Schedule { works, chains, order, waits, arena } = schedule;
    let mut memory = vec![Element::default(); arena.length];
    // For each kernel, those that are done when all its tasks are. It follows from the direct waits alone.
    let mut done_with: Vec<HashSet<usize>> = vec![HashSet::new(); works.works.len()];
    let mut listed = vec![0; works.works.len()];
    for (job, &(chain, part)) in order.jobs.iter().enumerate() {
        let (chain, mut done) = (&chains[chain], HashSet::new());
        for (position, link) in chain.links.iter().enumerate() {
            let (task, (corner, size)) = (Task { work: link.work, job }, chain.place(works, link, part));
            waits.direct[link.work].iter().for_each(|&need| done.extend(&done_with[need]));
            listed[link.work] += 1;
            if listed[link.work] == chain.jobs(works) {
                done_with[link.work] =
                    done.iter().copied().chain(chain.links[..=position].iter().map(|link| link.work)).collect();
            }
            let is_earlier = |other: &Task| other.job == job || done.contains(&other.work);
            for (view, writes) in works.works[link.work].part(corner, size).accesses() {
                let distinct = [0, 1, 2].map(|axis| if view.strides[axis] == 0 { 1 } else { view.shape[axis] });
                for index in shape::indices(distinct) {
                    let within: usize = (0..3).map(|axis| index[axis] * view.strides[axis]).sum();
                    let element = &mut memory[arena.offsets[view.buffer] + view.offset + within];
                    let is_there =
                        element.writer.map_or(view.buffer < works.variables, |(_, buffer)| buffer == view.buffer);
                    let is_safe = element.writer.iter().all(|(writer, _)| is_earlier(writer))
                        && if writes { element.readers.iter().all(is_earlier) } else { is_there };
                    if !is_safe {
                        return Err(format!(
                            "part {part} of {:?} races at {index:?} of {view:?}",
                            works.works[link.work].kernel
                        ));
                    }
                    if writes {
                        *element = Element { writer: Some((task, view.buffer)), readers: Vec::new() };
                    } else if element.readers.last() != Some(&task) {
                        element.readers.push(task);
                    }
                }
            }
        }
    }
    Ok(())
}

fn step(observed: usize, prior_width: usize, batch: usize) -> Program {
    benchmark_program(observed, 3, &PaperSettings { prior_width, batch, ..Default::default() }, 0).unwrap()
}

#[test]
fn no_two_blocks_touch_an_element_without_an_order() {
    let compared =
        check::operations().chain(check::compositions(0..60)).map(Result::unwrap).chain(check::steps(false).unwrap());
    let steps = [step(6, 128, 256), step(20, 32, 256), step(40, 32, 100), step(3, 16, 5000)];
    for program in compared.map(|comparison| comparison.program).chain(steps) {
        check(&Schedule::new(&program, Precision::F32).unwrap()).unwrap();
    }
}

#[test]
fn a_missing_wait_is_found() {
    let mut schedule = Schedule::new(&step(4, 8, 32), Precision::F32).unwrap();
    schedule.waits.direct.iter_mut().rfind(|waits| !waits.is_empty()).unwrap().clear();
    assert!(check(&schedule).is_err());
}

#[test]
fn the_parity_cases_reach_every_method() {
    let mut reached = BTreeSet::new();
    for comparison in check::operations() {
        let Schedule { works, chains, arena, .. } =
            &Schedule::new(&comparison.unwrap().program, Precision::F32).unwrap();
        for (chain, link) in chains.iter().flat_map(|chain| chain.links.iter().map(move |link| (chain, link))) {
            let (work, (corner, size)) = (&works.works[link.work], chain.place(works, link, 0));
            let header = encode(work.part(corner, size), &work.kernel, &arena.offsets, Precision::F32).header;
            // A product counts only if it needs more strips than shared memory holds at once.
            if header.kind != Kind::TiledProduct || size[3] > 128 {
                reached.insert((header.kind as u32, header.variant));
            }
        }
    }
    let variants =
        |kind: Kind| Vec::from_iter(reached.iter().filter(|method| method.0 == kind as u32).map(|method| method.1));
    assert_eq!(variants(Kind::Map), [1, 4, 12]);
    assert_eq!(variants(Kind::Invert), [0, 4, 8, 16, 32, 64, 96, 128]);
    assert_eq!(variants(Kind::TiledProduct), [1, 2, 4, 8, 9]);
}

#[test]
fn large_steps_fill_the_gpu_and_reuse_their_memory() {
    for (observed, width) in [(20, 32), (20, 128), (84, 32), (84, 128)] {
        let schedule = Schedule::new(&step(observed, width, 256), Precision::F32).unwrap();
        assert!(schedule.blocks() >= MULTIPROCESSORS && schedule.jobs() >= 4 * schedule.blocks());
        assert!(schedule.arena.length < schedule.works.buffers.iter().sum::<usize>() * 9 / 10);
    }
}
