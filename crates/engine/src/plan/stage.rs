//! Groups kernels into stages.
//!
//! Two kernels share a stage when group `g` of one needs only group `g` of the other, or when both are small and
//! have a single group. Any other dependency puts the reader one level later.

use super::lower::Lowered;
use super::{Kernel, Tiling};
use std::collections::BTreeSet;

/// A stage whose buffers are not placed yet.
pub(super) struct Draft {
    pub kernels: Vec<usize>,
    /// The axis that tiles divide, and its length.
    pub axis: usize,
    pub extent: usize,
    pub after: Vec<usize>,
    pub work: usize,
}

#[derive(Clone, Copy)]
struct Dependency {
    on: usize,
    shares_stage: bool,
}

pub(super) fn schedule(lowered: &Lowered, tiling: Tiling) -> Vec<Draft> {
    let kernels = &lowered.kernels;
    let cuts: Vec<_> = kernels.iter().map(|kernel| cut(kernel, tiling)).collect();
    let dependencies = dependencies(lowered, &cuts);
    let levels = levels(&dependencies, &cuts);

    // Each kernel points toward the first kernel of its stage.
    let mut leader: Vec<usize> = (0..kernels.len()).collect();
    let first = |leader: &[usize], kernel| {
        std::iter::successors(Some(kernel), |&at| (leader[at] != at).then(|| leader[at])).last().unwrap_or(kernel)
    };
    for (kernel, needs) in dependencies.iter().enumerate() {
        for need in needs.iter().filter(|need| need.shares_stage && levels[need.on] == levels[kernel]) {
            let (a, b) = (first(&leader, kernel), first(&leader, need.on));
            (leader[a.max(b)], leader[kernel]) = (a.min(b), a.min(b));
        }
    }
    let mut leaders: Vec<usize> = (0..kernels.len()).filter(|&kernel| leader[kernel] == kernel).collect();
    leaders.sort_by_key(|&kernel| levels[kernel]);
    let stage_of: Vec<usize> = (0..kernels.len())
        .map(|kernel| first(&leader, kernel))
        .map(|first| leaders.iter().take_while(|&&other| other != first).count())
        .collect();

    let draft = |(stage, &leader): (usize, &usize)| {
        let members: Vec<usize> = (0..kernels.len()).filter(|&kernel| stage_of[kernel] == stage).collect();
        let after: BTreeSet<usize> =
            members.iter().flat_map(|&kernel| &dependencies[kernel]).map(|need| stage_of[need.on]).collect();
        let (work, (axis, extent)) = (members.iter().map(|&kernel| kernels[kernel].work()).sum(), cuts[leader]);
        Draft {
            kernels: members,
            axis,
            extent,
            after: after.into_iter().filter(|&other| other != stage).collect(),
            work,
        }
    };
    leaders.iter().enumerate().map(draft).collect()
}

/// The axis to divide a kernel along, and its length. Only a large kernel is divided within a group.
fn cut(kernel: &Kernel, tiling: Tiling) -> (usize, usize) {
    let [groups, rows, columns] = kernel.divisible();
    let is_product = matches!(kernel, Kernel::Product(_));
    match () {
        _ if groups > 1 || kernel.work() / 2 < tiling.work || rows * columns == 1 => (0, groups),
        _ if rows == 1 || is_product && columns > rows => (2, columns),
        _ => (1, rows),
    }
}

/// A reader waits for the writers of a buffer, and a writer for everyone who came before.
fn dependencies(lowered: &Lowered, cuts: &[(usize, usize)]) -> Vec<Vec<Dependency>> {
    let mut earlier: Vec<Vec<(usize, bool, bool)>> = vec![Vec::new(); lowered.buffers.len()];
    let of_kernel = |(index, kernel): (usize, &Kernel)| {
        let mut needs = Vec::new();
        for (view, how) in kernel.views() {
            let (axis, extent) = cuts[index];
            let groupwise = axis == 0 && (extent == 1 || view.keeps_groups && how.follows[0]);
            for &(other, _, other_groupwise) in
                earlier[view.buffer].iter().filter(|(other, wrote, _)| (*wrote || how.writes) && *other != index)
            {
                needs.push(Dependency {
                    on: other,
                    shares_stage: groupwise && other_groupwise && cuts[other] == cuts[index],
                });
            }
            earlier[view.buffer].push((index, how.writes, groupwise));
        }
        needs
    };
    lowered.kernels.iter().enumerate().map(of_kernel).collect()
}

/// Each kernel's earliest level and, for small kernels, the latest one that delays nothing. Small kernels that
/// differ in the second stay apart, so that urgent work does not wait for work that could run beside it.
fn levels(dependencies: &[Vec<Dependency>], cuts: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut earliest: Vec<usize> = Vec::new();
    for needs in dependencies {
        earliest.push(needs.iter().map(|need| earliest[need.on] + usize::from(!need.shares_stage)).max().unwrap_or(0));
    }
    let mut latest = vec![earliest.iter().copied().max().unwrap_or(0); earliest.len()];
    for (kernel, needs) in dependencies.iter().enumerate().rev() {
        if cuts[kernel].1 > 1 {
            latest[kernel] = earliest[kernel];
        }
        for need in needs {
            latest[need.on] = latest[need.on].min(latest[kernel] - usize::from(!need.shares_stage));
        }
    }
    earliest.into_iter().zip(latest).collect()
}
