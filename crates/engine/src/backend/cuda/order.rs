//! The order in which blocks take the jobs of a step, and what each kernel waits for.

use super::chain::Chain;
use super::cost::{BLOCKS, Cost, FETCH, HANDOVER, MULTIPROCESSORS};
use super::rewrite::Works;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) struct Order {
    /// Each as a chain and the number of a part. A job comes after all the jobs of the chains that it needs.
    pub jobs: Vec<(usize, usize)>,
    /// How many blocks to launch.
    pub blocks: usize,
    /// The estimated time of a step in nanoseconds.
    pub time: u64,
}

impl Order {
    /// With no more blocks than help, so that small fits can run side by side on one GPU.
    pub fn new(works: &Works, chains: &[Chain]) -> Order {
        let fastest = Order::simulated(works, chains, BLOCKS);
        let fewer = [8, 4, 2].into_iter().map(|share| Order::simulated(works, chains, BLOCKS / share));
        let good_enough = fastest.time + fastest.time / 50;
        fewer.into_iter().find(|order| order.time < good_enough).unwrap_or(fastest)
    }

    /// List scheduling: the block that is free first takes the most urgent job that is about to be ready.
    fn simulated(works: &Works, chains: &[Chain], blocks: usize) -> Order {
        let mut chain_of = vec![0; works.works.len()];
        for (index, chain) in chains.iter().enumerate() {
            chain.links.iter().for_each(|link| chain_of[link.work] = index);
        }
        let outside = |work: usize| {
            works.needs[work].iter().copied().filter({
                let chain_of = &chain_of;
                move |&need| chain_of[need] != chain_of[work]
            })
        };
        let (mut missing, mut needed_by) = (vec![0; chains.len()], vec![Vec::new(); chains.len()]);
        for (work, &chain) in chain_of.iter().enumerate() {
            for need in outside(work) {
                missing[chain] += 1;
                needed_by[chain_of[need]].push(chain);
            }
        }
        // A chain whose needs are all listed, with the time at which each of its kernels can start and what it takes.
        let open = |index: usize, end: &[u64]| {
            let chain = &chains[index];
            let sharing = chain.jobs(works).min(blocks).div_ceil(MULTIPROCESSORS) as u64;
            let times = chain.links.iter().map(|link| {
                let cost = Cost::of(&works.works[link.work], chain.place(works, link, 0).1, works.precision);
                (
                    outside(link.work).map(|need| end[need] + HANDOVER).max().unwrap_or(0),
                    cost.waiting + sharing * cost.busy,
                )
            });
            Open { chain: index, listed: 0, times: times.collect() }
        };

        let mut end = vec![0; works.works.len()];
        let mut opened =
            Vec::from_iter((0..chains.len()).filter(|&chain| missing[chain] == 0).map(|chain| open(chain, &end)));
        let (mut free, mut jobs) = (BinaryHeap::from(vec![Reverse(0); blocks]), Vec::new());
        while !opened.is_empty() {
            let mut time = free.pop().map_or(0, |Reverse(time)| time) + FETCH;
            let rank = |open: &Open| (open.times[0].0.max(time + HANDOVER), Reverse(chains[open.chain].urgency));
            let best = (0..opened.len()).min_by_key(|&at| rank(&opened[at])).unwrap_or(0);
            let Open { chain, listed, times } = &mut opened[best];
            for (link, &(ready, taken)) in chains[*chain].links.iter().zip(times.iter()) {
                time = time.max(ready) + taken;
                end[link.work] = time.max(end[link.work]);
            }
            free.push(Reverse(time));
            jobs.push((*chain, *listed));
            *listed += 1;
            if *listed == chains[*chain].jobs(works) {
                for &later in &needed_by[opened.remove(best).chain] {
                    missing[later] -= 1;
                    opened.extend((missing[later] == 0).then(|| open(later, &end)));
                }
            }
        }
        Order { blocks: blocks.min(2 * jobs.len()), jobs, time: end.into_iter().max().unwrap_or(0) + HANDOVER }
    }

    /// The chains, each after those that it needs.
    pub fn chains(&self) -> impl Iterator<Item = usize> {
        self.jobs.iter().filter(|(_, part)| *part == 0).map(|&(chain, _)| chain)
    }
}

struct Open {
    chain: usize,
    listed: usize,
    times: Vec<(u64, u64)>,
}

pub(super) struct Waits {
    /// For each kernel, the fewest kernels of other chains that its tasks must wait for.
    pub direct: Vec<Vec<usize>>,
    /// For each kernel, whether all the tasks of each other kernel are sure to be done when it starts.
    pub is_after: Vec<Vec<bool>>,
}

impl Waits {
    pub fn new(works: &Works, chains: &[Chain], order: &Order) -> Waits {
        let count = works.works.len();
        let mut waits = Waits { direct: vec![Vec::new(); count], is_after: vec![Vec::new(); count] };
        // For each kernel, its turn, and what is done once all its own tasks are.
        let (mut turn, mut done_with) = (vec![0; count], vec![Vec::new(); count]);
        let mut turns = 0..;
        for Chain { links, .. } in order.chains().map(|chain| &chains[chain]) {
            let mut is_done = vec![false; count];
            for (position, work) in links.iter().map(|link| link.work).enumerate() {
                let mut needs = works.needs[work].clone();
                needs.retain(|&need| links.iter().all(|link| link.work != need));
                needs.sort_by_key(|&need| Reverse(turn[need]));
                for need in needs {
                    if !is_done[need] {
                        waits.direct[work].push(need);
                        is_done.iter_mut().zip(&done_with[need]).for_each(|(is_done, also)| *is_done |= also);
                    }
                }
                (waits.is_after[work], done_with[work], turn[work]) =
                    (is_done.clone(), is_done.clone(), turns.next().unwrap_or(0));
                links[..=position].iter().for_each(|link| done_with[work][link.work] = true);
            }
        }
        waits
    }
}
