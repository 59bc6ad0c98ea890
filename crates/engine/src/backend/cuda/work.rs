//! A kernel as the GPU sees it: a box of indices that can be cut into a part for each block.

use crate::plan::{Kernel, View};

/// Lengths along the three axes of a kernel's result, and along the inner dimension of a product.
pub(super) type Extent = [usize; 4];
pub(super) const DEPTH: usize = 3;

/// How a kernel uses one of its views.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub view: View,
    pub writes: bool,
    /// For each axis of the view, the axis of the kernel that it is cut with.
    pub axes: [Option<usize>; 3],
    /// The numbers from its first element to just past its last.
    span: usize,
}

/// A long sum in chunks of `length` terms along `axis`. Each chunk's results lie `stride` beyond those before.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    pub axis: usize,
    pub length: usize,
    pub stride: usize,
}

pub(super) struct Work {
    pub kernel: Kernel,
    pub chunks: Option<Chunks>,
    pub extent: Extent,
    pub accesses: Vec<Access>,
}

impl Work {
    pub fn new(kernel: Kernel, chunks: Option<Chunks>) -> Work {
        let (result, _) = kernel.accesses().find(|(_, writes)| *writes).expect("every kernel has a result");
        let [groups, rows, columns] = result.shape;
        let extent =
            [groups, rows, columns, if let Kernel::Product(product) = &kernel { product.a.shape[2] } else { 1 }];
        let beyond = chunks.map_or(0, |chunks| (extent[chunks.axis] - 1) / chunks.length * chunks.stride);
        let access = |(position, (view, how)): (usize, (&mut View, crate::plan::Use))| {
            let axes = match (&kernel, position) {
                (Kernel::Product(_), _) => [0, 1, 2].map(|axis| Some(if how.follows[axis] { axis } else { DEPTH })),
                // A block needs all the columns of the table, and only its own entries of the index.
                (Kernel::Gather { .. }, 0) => [Some(0), Some(1), None],
                (Kernel::Gather { .. }, 1) => [None, None, Some(2)],
                _ => [0, 1, 2].map(|axis| how.follows[axis].then_some(axis)),
            };
            let last: usize = (0..3).map(|axis| (view.shape[axis] - 1) * view.strides[axis]).sum();
            Access { view: *view, writes: how.writes, axes, span: last + 1 + if how.writes { beyond } else { 0 } }
        };
        let accesses = kernel.clone().views_mut().into_iter().enumerate().map(access).collect();
        Work { kernel, chunks, extent, accesses }
    }

    /// Whether parts along this axis have results of their own.
    pub fn is_divisible(&self, axis: usize) -> bool {
        axis != DEPTH
            && self.extent[axis] > 1
            && match &self.kernel {
                Kernel::Map(map) => map.out.strides[axis] > 0,
                Kernel::Invert(_) => axis == 0,
                Kernel::ScatterAdd { .. } => axis < 2,
                _ => true,
            }
    }

    pub fn part_count(&self, part: Extent) -> usize {
        (0..4).map(|axis| self.extent[axis].div_ceil(part[axis])).product()
    }

    /// The kernel for the part of this size that starts at `corner`.
    pub fn part(&self, corner: Extent, size: Extent) -> Kernel {
        let mut kernel = self.kernel.clone();
        let chunk = self.chunks.map_or(0, |chunks| corner[chunks.axis] / chunks.length);
        for ((view, _), access) in kernel.views_mut().into_iter().zip(&self.accesses) {
            for (own, axis) in (0..3).filter_map(|own| Some((own, access.axes[own]?))) {
                if size[axis] < self.extent[axis] {
                    view.offset += corner[axis] * view.strides[own];
                    view.shape[own] = size[axis].min(self.extent[axis] - corner[axis]);
                }
            }
            view.offset += self.chunks.filter(|_| access.writes).map_or(0, |chunks| chunk * chunks.stride);
        }
        if let (Kernel::Product(product), 1..) = (&mut kernel, chunk) {
            (product.scale, product.term) = (None, None);
        }
        kernel
    }

    /// The pairs of accesses for which `later` must wait for this. Only variables are ever overwritten.
    pub fn conflicts<'w>(
        &'w self,
        later: &'w Work,
        variables: usize,
    ) -> impl Iterator<Item = (&'w Access, &'w Access)> {
        let pairs = self.accesses.iter().flat_map(|first| later.accesses.iter().map(move |second| (first, second)));
        pairs.filter(move |(first, second)| {
            let (a, b) = (first.view, second.view);
            a.buffer == b.buffer
                && if a.buffer < variables { first.writes || second.writes } else { first.writes && !second.writes }
                && a.offset < b.offset + second.span
                && b.offset < a.offset + first.span
        })
    }
}

impl Access {
    /// Whether any element that both touch has the same index along `axis` of this kernel as along `other_axis` of the
    /// other. If so, and both are cut alike there, a part of one meets only the same part of the other.
    pub fn runs_with(&self, axis: usize, other: &Access, other_axis: usize) -> bool {
        let own_axis = |access: &Access, axis| access.axes.iter().position(|&with| with == Some(axis));
        let (Some(i), Some(j)) = (own_axis(self, axis), own_axis(other, other_axis)) else { return false };
        let (a, b, stride) = (self.view, other.view, self.view.strides[i]);
        // The axes with longer strides only move by multiples of this.
        let period = a.strides.into_iter().chain(b.strides).filter(|&other| other > stride).fold(0, gcd);
        // The axes with shorter strides must not carry over into this one.
        let reach = |view: View, own: usize| -> usize {
            let shorter = (0..3).filter(|&axis| axis != own && view.strides[axis] <= stride);
            shorter.map(|axis| (view.shape[axis] - 1) * view.strides[axis]).sum()
        };
        let starts_within = |(later, i): (View, usize), (earlier, j): (View, usize)| {
            let distance = later.offset as isize - earlier.offset as isize;
            let distance = distance.checked_rem_euclid(period as isize).unwrap_or(distance);
            distance >= 0 && distance as usize + reach(later, i) < stride && reach(earlier, j) < stride
        };
        (stride, a.shape[i]) == (b.strides[j], b.shape[j])
            && (period == 0 || period >= stride * a.shape[i])
            && (starts_within((a, i), (b, j)) || starts_within((b, j), (a, i)))
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
