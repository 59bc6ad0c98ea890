//! From a program to the work of one step: its kernels, without needless copies and with long sums in chunks.

use super::Precision;
use super::cost::{self, HANDOVER};
use super::work::{Chunks, DEPTH, Work};
use crate::base::shape;
use crate::graph::Program;
use crate::plan::{Kernel, Lowered, Map, Operand, Target, View, lower};

const GPU: Target = Target { prefers_lanes: |size| size <= 12, sums_vector_products: true };

/// Kernels in an order that is safe to run, and what each must wait for.
pub(super) struct Works {
    pub works: Vec<Work>,
    pub needs: Vec<Vec<usize>>,
    /// The length of each buffer. The first ones are the variables.
    pub buffers: Vec<usize>,
    pub variables: usize,
    pub precision: Precision,
}

impl Works {
    pub fn new(program: &Program, precision: Precision) -> Works {
        let Lowered { kernels, buffers, variables } = lower(program, GPU);
        let mut buffers = Vec::from_iter(buffers.iter().map(|buffer| shape::count(buffer.shape)));
        let mut works = Vec::new();
        for kernel in without_copies(kernels, &buffers, variables) {
            works.extend(in_chunks(Work::new(flattened(kernel), None), &mut buffers, precision));
        }

        let mut users: Vec<Vec<usize>> = vec![Vec::new(); buffers.len()];
        let needs_of = |(index, work): (usize, &Work)| {
            let mut needs = Vec::from_iter(work.accesses.iter().flat_map(|access| &users[access.view.buffer]).copied());
            needs.sort_unstable();
            needs.dedup();
            needs.retain(|&earlier| works[earlier].conflicts(work, variables).next().is_some());
            work.accesses.iter().for_each(|access| users[access.view.buffer].push(index));
            needs
        };
        Works { needs: works.iter().enumerate().map(needs_of).collect(), works, buffers, variables, precision }
    }
}

/// A buffer that is copied whole into a stretch of another, as for a concatenation, can lie there from the start.
fn without_copies(mut kernels: Vec<Kernel>, buffers: &[usize], variables: usize) -> Vec<Kernel> {
    let mut uses = vec![0; buffers.len()];
    kernels.iter().flat_map(Kernel::accesses).for_each(|(view, _)| uses[view.buffer] += 1);
    let mut moved: Vec<Option<View>> = vec![None; buffers.len()];
    kernels.retain(|kernel| {
        let Kernel::Map(Map { expression, out }) = kernel else { return true };
        let (Operand::Input(0), &[from]) = (expression.result, &expression.inputs[..]) else { return true };
        let is_whole = from.distinct() == buffers[from.buffer] && from.distinct() == shape::count(from.shape);
        // A variable that the step also reads must keep its old value until the end.
        let is_free = out.buffer >= variables || uses[out.buffer] == 1;
        let moves = is_whole
            && is_free
            && from.strides == out.strides
            && from.buffer >= variables
            && moved[from.buffer].is_none();
        if moves {
            moved[from.buffer] = Some(*out);
        }
        !moves
    });
    for (view, _) in kernels.iter_mut().flat_map(Kernel::views_mut) {
        while let Some(home) = moved[view.buffer] {
            (view.buffer, view.offset) = (home.buffer, home.offset + view.offset);
        }
    }
    kernels
}

/// Adam's tensors as single rows.
fn flattened(mut kernel: Kernel) -> Kernel {
    if let Kernel::Adam(adam) = &mut kernel {
        for view in [&mut adam.parameter, &mut adam.mean, &mut adam.square, &mut adam.gradient] {
            *view = View::row_major(view.buffer, view.offset, [1, 1, shape::count(view.shape)]);
        }
    }
    kernel
}

/// Few results of long sums would leave most of the GPU idle. Where it pays, blocks sum chunks of the terms, and a
/// second kernel adds those up in order.
fn in_chunks(work: Work, buffers: &mut Vec<usize>, precision: Precision) -> Vec<Work> {
    const SHORTEST: usize = 128;
    let (axes, out) = match &work.kernel {
        Kernel::Product(product) if product.slope.is_none() && !product.in_lanes => (DEPTH..DEPTH + 1, product.out),
        Kernel::Map(map) if map.sums() => (0..DEPTH, map.out),
        _ => return vec![work],
    };
    let summed = Vec::from_iter(axes.filter(|&axis| !work.is_divisible(axis) && work.extent[axis] > 1));
    let terms: usize = summed.iter().map(|&axis| work.extent[axis]).product();
    // The results of a sum fill a stretch of memory, so the second kernel can see them as one row.
    let (results, buffer) = (out.distinct(), buffers.len());
    let in_chunks_of = |(axis, length): (usize, usize)| {
        let partial = View::row_major(buffer, 0, [1, work.extent[axis].div_ceil(length), results]);
        let mut first = work.kernel.clone();
        for (view, _) in first.views_mut().into_iter().filter(|(_, how)| how.writes) {
            (view.buffer, view.offset) = (buffer, 0);
        }
        let total = View { shape: partial.shape, ..View::row_major(out.buffer, out.offset, [1, 1, results]) };
        vec![
            Work::new(first, Some(Chunks { axis, length, stride: results })),
            Work::new(Kernel::Map(Map::copy(partial, total)), None),
        ]
    };
    let time = |works: &[Work]| works.iter().map(|work| cost::best_part(work, precision).1).sum::<u64>();
    let whole = time(std::slice::from_ref(&work));
    if whole < 4 * HANDOVER {
        return vec![work];
    }
    let lengths = |&axis: &usize| {
        let across = terms / work.extent[axis];
        cost::lengths_below(work.extent[axis])
            .filter(move |length| length * across >= SHORTEST)
            .map(move |length| (axis, length))
    };
    match summed.iter().flat_map(lengths).map(in_chunks_of).min_by_key(|works| time(works)) {
        Some(works) if time(&works) < whole => {
            buffers.push(shape::count(works[1].accesses[0].view.shape));
            works
        }
        _ => vec![work],
    }
}
