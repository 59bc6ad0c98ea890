//! Joins kernels into chains. A block runs its own part of each kernel of a chain in turn, with no other block to wait
//! for in between: a few samples go through all the layers of a network, or one matrix through all its algebra.

use super::cost::{self, Cost, HANDOVER};
use super::encode::most_words;
use super::rewrite::Works;
use super::table::JOB_WORDS;
use super::work::{DEPTH, Extent};

/// For each axis of a chain's first kernel, the axis of another that runs with it, if there is one.
type Axes = [Option<usize>; 4];
const OWN_AXES: Axes = [Some(0), Some(1), Some(2), Some(DEPTH)];

pub(super) struct Link {
    pub work: usize,
    pub axes: Axes,
}

pub(super) struct Chain {
    pub links: Vec<Link>,
    /// The size of a part of the first kernel.
    pub part: Extent,
    /// The longest time from its start to the end of the step.
    pub urgency: u64,
}

impl Link {
    /// This kernel's counterpart of a size or a corner in the first kernel. The axes that are not `cut` stay as `rest`.
    fn follow(&self, cut: impl Iterator<Item = usize>, first: Extent, mut rest: Extent) -> Option<Extent> {
        for axis in cut {
            rest[self.axes[axis]?] = first[axis];
        }
        Some(rest)
    }
}

fn cut_axes(extent: Extent, part: Extent) -> impl Iterator<Item = usize> {
    (0..4).filter(move |&axis| part[axis] < extent[axis])
}

impl Chain {
    /// How many jobs it has: one for each part.
    pub fn jobs(&self, works: &Works) -> usize {
        works.works[self.links[0].work].part_count(self.part)
    }

    /// The axes of the first kernel that are cut.
    pub fn cut_axes(&self, works: &Works) -> impl Iterator<Item = usize> + use<> {
        cut_axes(works.works[self.links[0].work].extent, self.part)
    }

    /// The corner and the size of a job's part of one kernel.
    pub fn place(&self, works: &Works, link: &Link, mut job: usize) -> (Extent, Extent) {
        let (extent, mut corner) = (works.works[self.links[0].work].extent, [0; 4]);
        for axis in (0..4).rev() {
            let count = extent[axis].div_ceil(self.part[axis]);
            (corner[axis], job) = (job % count * self.part[axis], job / count);
        }
        let follow = |first, rest| link.follow(self.cut_axes(works), first, rest).expect("a link follows every cut");
        (follow(corner, [0; 4]), follow(self.part, works.works[link.work].extent))
    }
}

struct Chaining<'w> {
    works: &'w Works,
    needed_by: Vec<Vec<usize>>,
    /// With each kernel on its own: its time, when it ends, and the longest time from its start to the step's end.
    alone: Vec<u64>,
    end: Vec<u64>,
    urgency: Vec<u64>,
    chains: Vec<Chain>,
    chain_of: Vec<Option<usize>>,
}

/// Every kernel in one chain. No chain needs another that needs it in turn.
pub(super) fn chains(works: &Works) -> Vec<Chain> {
    let count = works.works.len();
    let alone = Vec::from_iter(works.works.iter().map(|work| cost::best_part(work, works.precision).1));
    let (mut needed_by, mut end, mut urgency) = (vec![Vec::new(); count], alone.clone(), alone.clone());
    for (work, needs) in works.needs.iter().enumerate() {
        needs.iter().for_each(|&need| needed_by[need].push(work));
        end[work] += needs.iter().map(|&need| end[need]).max().unwrap_or(0);
    }
    for work in (0..count).rev() {
        urgency[work] += needed_by[work].iter().map(|&later| urgency[later]).max().unwrap_or(0);
    }
    // The longest paths through the step get the first choice.
    let mut firsts = Vec::from_iter(0..count);
    firsts.sort_by_key(|&work| std::cmp::Reverse(end[work] - alone[work] + urgency[work]));
    let mut chaining =
        Chaining { works, needed_by, alone, end, urgency, chains: Vec::new(), chain_of: vec![None; count] };
    for first in firsts {
        if chaining.chain_of[first].is_none() {
            let chain = chaining.best_start_of(chaining.path_from(first));
            chain.links.iter().for_each(|link| chaining.chain_of[link.work] = Some(chaining.chains.len()));
            chaining.chains.push(chain);
        }
    }
    chaining.chains
}

impl Chaining<'_> {
    /// What `edges` lead to from `starts`. Reaching one kernel of a chain reaches them all.
    fn reached(&self, starts: impl Iterator<Item = usize>, edges: &[Vec<usize>]) -> Vec<bool> {
        let (mut is_reached, mut open) = (vec![false; edges.len()], Vec::from_iter(starts));
        while let Some(work) = open.pop() {
            if !std::mem::replace(&mut is_reached[work], true) {
                open.extend(&edges[work]);
                open.extend(
                    self.chain_of[work].iter().flat_map(|&chain| &self.chains[chain].links).map(|link| link.work),
                );
            }
        }
        is_reached
    }

    /// The kernels that could follow `first`: always the most urgent reader of the last result, after anything else
    /// that lies between the path and that reader. A chain may end at those marked true.
    fn path_from(&self, first: usize) -> Vec<(Link, bool)> {
        let works = &self.works.works;
        let mut path = vec![(Link { work: first, axes: OWN_AXES }, true)];
        let mut words = most_words(&works[first].kernel);
        while works[first].chunks.is_none() {
            let readers = self.needed_by[path[path.len() - 1].0.work].iter().copied();
            let Some(next) =
                readers.filter(|&work| self.chain_of[work].is_none()).max_by_key(|&work| self.urgency[work])
            else {
                break;
            };
            let after = self.reached(path.iter().map(|(link, _)| link.work), &self.needed_by);
            let mut before = self.reached(std::iter::once(next), &self.works.needs);
            path.iter().for_each(|(link, _)| before[link.work] = false);
            let added = Vec::from_iter((0..works.len()).filter(|&work| after[work] && before[work]));
            words += added.iter().map(|&work| most_words(&works[work].kernel)).sum::<usize>();
            if words > JOB_WORDS
                || added.iter().any(|&work| self.chain_of[work].is_some() || works[work].chunks.is_some())
            {
                break;
            }
            for work in added {
                let axes = [0, 1, 2, DEPTH].map(|axis| self.axis_with(&path, axis, work));
                path.push((Link { work, axes }, work == next));
            }
        }
        path
    }

    /// The axis of `work` that runs with an axis of the path's first kernel, in everything that it needs of the path.
    fn axis_with(&self, path: &[(Link, bool)], axis: usize, work: usize) -> Option<usize> {
        let Works { works, needs, variables, .. } = self.works;
        let runs_with = |own: usize| {
            path.iter().filter(|(link, _)| needs[work].contains(&link.work)).all(|(link, _)| {
                let mut conflicts = works[link.work].conflicts(&works[work], *variables);
                link.axes[axis].is_some_and(|axis| conflicts.all(|(first, second)| first.runs_with(axis, second, own)))
            })
        };
        (0..DEPTH).find(|&own| works[work].is_divisible(own) && runs_with(own))
    }

    /// The size of part, and the length of the path, that save the most time over running each kernel on its own.
    fn best_start_of(&self, mut path: Vec<(Link, bool)>) -> Chain {
        let Works { works, needs, precision, .. } = self.works;
        let first = path[0].0.work;
        let ready = Vec::from_iter(path.iter().map(|(link, _)| {
            let outside = needs[link.work].iter().filter(|&&need| path.iter().all(|(link, _)| link.work != need));
            outside.map(|&need| self.end[need] + HANDOVER).max().unwrap_or(0)
        }));
        let mut best = (i64::MIN, 1, works[first].extent);
        for part in cost::parts(&works[first]) {
            let (jobs, mut length) = (works[first].part_count(part), 0);
            let mut time = self.end[first] - self.alone[first];
            for ((link, may_end), &ready) in path.iter().zip(&ready) {
                let work = &works[link.work];
                let Some(size) = link.follow(cut_axes(works[first].extent, part), part, work.extent) else { break };
                let (idle, taken) = match length {
                    0 => (0, cost::alone(work, size, *precision)),
                    _ => (ready.saturating_sub(time), Cost::of(work, size, *precision).of_all(jobs)),
                };
                // A kernel that these parts suit badly, or that would keep their blocks waiting, starts a new chain.
                if taken > self.alone[link.work] + HANDOVER || idle > 2 * HANDOVER {
                    break;
                }
                (time, length) = (time + idle + cost::occupying(jobs, idle) + taken, length + 1);
                let saved = self.end[link.work] as i64 - time as i64;
                if *may_end && saved > best.0 {
                    best = (saved, length, part);
                }
            }
        }
        path.truncate(best.1);
        Chain { links: path.into_iter().map(|(link, _)| link).collect(), part: best.2, urgency: self.urgency[first] }
    }
}
