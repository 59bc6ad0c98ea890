//! Finds any race between the blocks of a schedule, however unlikely it is to show in a run.

use super::Schedule;
use crate::base::{Error, Result, shape};
use rustc_hash::FxHashSet as HashSet;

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

impl Schedule {
    /// Fails if two blocks touch an element without an order, or if one reads a buffer that was overwritten. It follows
    /// every element, so it is for tests.
    pub fn check_for_races(&self) -> Result<()> {
        let Schedule { works, chains, order, waits, arena } = self;
        let mut memory = vec![Element::default(); arena.length];
        // For each kernel, those that are done when all its tasks are. It follows from the direct waits alone.
        let mut done_with: Vec<HashSet<usize>> = vec![HashSet::default(); works.works.len()];
        let mut listed = vec![0; works.works.len()];
        for (job, &(chain, part)) in order.jobs.iter().enumerate() {
            let (chain, mut done) = (&chains[chain], HashSet::default());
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
                            return Err(Error::Device(format!(
                                "part {part} of {:?} races at {index:?} of {view:?}",
                                works.works[link.work].kernel
                            )));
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
}

#[cfg(test)]
mod tests {
    use crate::backend::cuda::{Precision, Schedule};
    use crate::base::random::Rng;
    use crate::graph::Graph;
    use crate::nn::{Adam, Noise, Parameters, ResidualMlp, Weights};

    #[test]
    fn a_missing_wait_is_found() {
        let (mut rng, mut weights, graph) = (Rng::new(0), Weights::new(), Graph::new());
        ResidualMlp::initialise(&mut weights, "network", 4, [8, 64, 8], 8, &mut rng);
        let parameters = Parameters::new(&graph, &weights);
        let x = Noise::new(Adam::step(&graph), rng).normal([4, 8, 256]);
        Adam::default()
            .minimise(ResidualMlp::new(&parameters, "network", x).direct.square().mean(), &parameters.used());
        let program = graph.finish();
        let mut schedule = Schedule::new(&program.unwrap(), Precision::F32).unwrap();
        assert!(schedule.check_for_races().is_ok());
        schedule.waits.direct.iter_mut().rfind(|waits| !waits.is_empty()).unwrap().clear();
        assert!(schedule.check_for_races().is_err());
    }
}
