//! Everything about a step that is decided before it runs. None of it needs a GPU.

use super::arena::Arena;
use super::chain::{self, Chain};
use super::encode::{LARGEST_INVERSE, encode};
use super::order::{Order, Waits};
use super::rewrite::Works;
use super::table::{Table, Wait};
use super::{KernelSummary, Precision};
use crate::base::{Error, Result};
use crate::graph::Program;
use crate::plan::Kernel;

/// Counters lie this many words apart, each in a cache line of its own. The first deals out tickets.
const COUNTER_PITCH: u32 = 32;
/// Counts the tasks that nothing else in their step waits for. When they are done, so is the step.
const STEP_COUNTER: u32 = COUNTER_PITCH;

/// How a program's step is divided among the blocks of a GPU.
pub struct Schedule {
    pub(super) works: Works,
    pub(super) chains: Vec<Chain>,
    pub(super) order: Order,
    pub(super) waits: Waits,
    pub(super) arena: Arena,
}

pub(super) struct Encoded {
    pub table: Table,
    pub counter_words: usize,
    /// The kernel of each task.
    pub tasks: Vec<usize>,
}

impl Schedule {
    /// Fails if a matrix is too large to invert.
    pub fn new(program: &Program, precision: Precision) -> Result<Schedule> {
        let works = Works::new(program, precision);
        for work in &works.works {
            if let (Kernel::Invert(_), n) = (&work.kernel, work.extent[1])
                && n > LARGEST_INVERSE
            {
                return Err(Error::Device(format!("a GPU inverts matrices of up to {LARGEST_INVERSE} rows, not {n}")));
            }
        }
        let chains = chain::chains(&works);
        let order = Order::new(&works, &chains);
        let waits = Waits::new(&works, &chains, &order);
        Ok(Schedule { arena: Arena::new(&works, &chains, &order, &waits), works, chains, order, waits })
    }

    /// The blocks that are launched. They stay, and take one job after another.
    pub fn blocks(&self) -> usize {
        self.order.blocks
    }

    /// The jobs of a step. Each is one block's part of a chain of kernels.
    pub fn jobs(&self) -> usize {
        self.order.jobs.len()
    }

    /// The GPU memory for the variables and for everything that a step computes.
    pub fn arena_bytes(&self) -> usize {
        4 * self.arena.length
    }

    /// The kernels of a step, each after those that it needs.
    pub fn kernels(&self) -> Vec<KernelSummary> {
        let mut kernels = vec![KernelSummary::default(); self.works.works.len()];
        for (index, chain) in self.chains.iter().enumerate() {
            for link in &chain.links {
                let (work, tasks) = (&self.works.works[link.work], chain.jobs(&self.works));
                let part = chain.place(&self.works, link, 0).1;
                let task = encode(work.part([0; 4], part), &work.kernel, &self.arena.offsets, self.works.precision);
                kernels[link.work] = KernelSummary::new(work, part, task.header.variant, tasks, index);
            }
        }
        kernels
    }

    pub(super) fn encode(&self) -> Encoded {
        let Schedule { works, chains, order, waits, arena } = self;
        let (mut counters, mut task_counts) = (vec![0; works.works.len()], vec![0; works.works.len()]);
        let mut last_counter = STEP_COUNTER;
        for &work in waits.direct.iter().flatten() {
            if counters[work] == 0 {
                last_counter += COUNTER_PITCH;
                counters[work] = last_counter;
            }
        }
        let mut last_tasks = 0;
        for chain in chains {
            let jobs = chain.jobs(works) as u32;
            chain.links.iter().for_each(|link| task_counts[link.work] = jobs);
            if let Some(last) = chain.links.last().filter(|last| counters[last.work] == 0) {
                (counters[last.work], last_tasks) = (STEP_COUNTER, last_tasks + jobs);
            }
        }

        let mut table = Table(vec![0; order.jobs.len() + 1]);
        let mut places_of_waits = vec![(0, 0); works.works.len()];
        for (position, link) in chains.iter().flat_map(|chain| chain.links.iter().enumerate()) {
            let wait = |&work: &usize| Wait {
                counter: counters[work],
                first: task_counts[work],
                each_step: task_counts[work],
            };
            let mut own = Vec::from_iter(waits.direct[link.work].iter().map(wait));
            if position == 0 && own.is_empty() {
                own.push(Wait { counter: STEP_COUNTER, first: 0, each_step: last_tasks });
            }
            places_of_waits[link.work] = (table.push(&own), own.len() as u32);
        }
        // Jobs are read 16 bytes at a time.
        table.0.resize(table.0.len().next_multiple_of(4), 0);
        let mut tasks = Vec::new();
        for (ticket, &(chain, job)) in order.jobs.iter().enumerate() {
            table.0[ticket] = table.0.len() as u32;
            for (position, link) in chains[chain].links.iter().enumerate() {
                let (work, (corner, size)) = (&works.works[link.work], chains[chain].place(works, link, job));
                let mut task = encode(work.part(corner, size), &work.kernel, &arena.offsets, works.precision);
                (task.header.waits_at, task.header.wait_count) = places_of_waits[link.work];
                (task.header.counter, task.header.number) = (counters[link.work], tasks.len() as u32);
                table.push_task(task, position + 1 == chains[chain].links.len());
                tasks.push(link.work);
            }
        }
        table.0[order.jobs.len()] = table.0.len() as u32;
        Encoded { table, counter_words: last_counter as usize + 1, tasks }
    }
}
