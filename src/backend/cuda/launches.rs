//! Writes the table, and lists the launches that make a step.

use super::Precision;
use super::encode::{Encoded, MAX_SHARED, Runner, encode};
use super::jobs::Jobs;
use super::table::{self, Entry, Mode, Table};
use crate::base::{Error, Result};
use crate::plan::Plan;
use std::collections::BTreeMap;

/// Blocks beyond this many for one op only add overhead; each then takes several parts in turn.
const MAX_BLOCKS: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub entry: Entry,
    pub blocks: u32,
    pub shared_bytes: u32,
    /// Where the table lists the job of each block.
    pub jobs: u32,
}

pub(super) struct Launches {
    pub table: Table,
    pub launches: Vec<Launch>,
    pub arena_length: usize,
}

impl Launches {
    pub fn new(plan: &Plan, precision: Precision) -> Result<Launches> {
        let Jobs { jobs, arena_length, .. } = Jobs::new(plan, precision);
        // The kernels count in 32 bits, with room to step past the end.
        if arena_length > i32::MAX as usize {
            return Err(Error::Device(format!(
                "a step needs {:.1} GB of GPU memory, and the back end can address 8.5",
                arena_length as f64 * 4e-9
            )));
        }
        let mut table = Table::default();
        // For each level and entry point: the job of each block, and the floats of shared memory.
        let mut grids: BTreeMap<(usize, Entry), (Vec<u32>, usize)> = BTreeMap::new();
        for job in jobs {
            let encoded = |runner| job.kernels.iter().map(|kernel| encode(kernel, runner)).collect::<Vec<Encoded>>();
            let ops = encoded(match job.mode {
                Mode::ShareOneOp => Runner::Grid(precision),
                Mode::Sequence => Runner::OneBlock,
                Mode::Chain => Runner::Chain,
            });
            let (entry, blocks) = match job.mode {
                Mode::ShareOneOp => (ops[0].entry(), ops[0].blocks.min(MAX_BLOCKS)),
                Mode::Sequence => (Entry::Sequence, job.tiles),
                Mode::Chain => (Entry::Chain, ops[0].blocks),
            };
            let (grid, shared) = grids.entry((job.level, entry)).or_default();
            *shared = ops.iter().map(|op| op.shared).fold(*shared, usize::max);
            if *shared > MAX_SHARED {
                return Err(Error::Device("a matrix is too large to invert on the GPU".into()));
            }
            let place = |Encoded { op, views, steps, .. }: &Encoded| table::Op {
                views: table.push(views),
                steps: table.push(steps),
                step_count: steps.len() as u32,
                ..*op
            };
            let placed: Vec<_> = ops.iter().map(place).collect();
            let job = table::Job {
                mode: job.mode,
                ops: table.push(&placed),
                op_count: ops.len() as u32,
                first_block: grid.len() as u32,
                blocks: blocks as u32,
            };
            grid.extend(std::iter::repeat_n(table.push(&[job]), blocks));
        }
        let launch = |((_, entry), (grid, shared)): (_, (Vec<u32>, usize))| Launch {
            entry,
            blocks: grid.len() as u32,
            shared_bytes: 4 * shared as u32,
            jobs: table.push(&grid),
        };
        let launches = grids.into_iter().map(launch).collect();
        Ok(Launches { table, launches, arena_length })
    }
}
