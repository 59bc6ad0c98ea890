//! Runs one kernel on one tile.

use super::{adam, map::PreparedMap};
use crate::base::shape;
use crate::linalg::kernels::{self, Epilogue, Gate, Inverter, PANEL_LENGTH, Strided, lane_product};
use crate::plan::{Invert, Kernel, Memory, Product, View};
use crate::simd::{Aligned, Isa, Vector, VectorF32, dispatch, enabled};
use std::collections::BTreeSet;

/// The start of shared memory.
#[derive(Clone, Copy)]
pub(super) struct Shared(*mut f32);

// SAFETY: the schedule keeps threads from touching the same numbers unless all of them only read.
unsafe impl Sync for Shared {}

impl Shared {
    pub fn new(memory: &mut [f32]) -> Shared {
        Shared(memory.as_mut_ptr())
    }
}

/// The memory that one thread has to itself.
pub(super) struct Worker {
    local: Aligned<f32>,
    /// A product's panel, or a map's registers.
    scratch: Aligned<f32>,
    inverters: Vec<Inverter<f32>>,
    /// For the rounded operands, if large products run in bf16.
    rounded: Option<Aligned<f32>>,
}

impl Worker {
    pub fn new(isa: Isa, local_length: usize, kernels: &[&Prepared]) -> Worker {
        fn inverter<V: Vector>(n: usize) -> Inverter<V::Scalar> {
            Inverter::new::<V>(n)
        }
        let (mut scratch_length, mut sizes) = (PANEL_LENGTH, BTreeSet::new());
        for kernel in kernels {
            match kernel {
                Prepared::Map(map) => scratch_length = scratch_length.max(map.scratch_length()),
                Prepared::Other(Kernel::Invert(invert)) => _ = sizes.insert(invert.a.shape[1]),
                Prepared::Other(_) => {}
            }
        }
        let inverters = sizes.into_iter().map(|n| dispatch!(isa, f32, inverter(n))).collect();
        Worker { local: Aligned::new(local_length), scratch: Aligned::new(scratch_length), inverters, rounded: None }
    }

    /// # Safety
    /// The processor has products of bf16.
    #[cfg(target_arch = "x86_64")]
    pub unsafe fn round_products<'a>(&mut self, kernels: impl Iterator<Item = &'a Prepared>) {
        let length = |kernel: &Prepared| match kernel {
            Prepared::Other(Kernel::Product(product)) => {
                let Product { a, out, .. } = &**product;
                kernels::pairs::scratch_length(out.shape[1], out.shape[2], a.shape[2])
            }
            _ => 0,
        };
        self.rounded = kernels.map(length).max().map(Aligned::new);
    }
}

/// Turns views into addresses, for one tile.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    shared: *mut f32,
    local: *mut f32,
    number: usize,
}

impl Tile {
    #[inline(always)]
    pub fn start(self, view: &View) -> *mut f32 {
        let memory = if view.memory == Memory::Shared { self.shared } else { self.local };
        memory.wrapping_add(view.offset + self.number * view.advance)
    }

    /// A row or column of length 1 counts as contiguous, which opens the faster paths.
    #[inline(always)]
    fn strided(self, view: &View) -> Strided<f32> {
        let stride = |axis: usize| if view.shape[axis] == 1 { 1 } else { view.strides[axis] };
        Strided::new(self.start(view), [view.strides[0], stride(1), stride(2)])
    }
}

pub(super) enum Prepared {
    Map(PreparedMap),
    Other(Kernel),
}

impl Prepared {
    pub fn new(kernel: &Kernel) -> Prepared {
        match kernel {
            Kernel::Map(map) => Prepared::Map(PreparedMap::new(map)),
            _ => Prepared::Other(kernel.clone()),
        }
    }

    /// # Safety
    /// The kernel's views lie inside `shared` and the worker's memory, no other thread writes what it touches,
    /// and the worker was made for this kernel and for `V`.
    pub unsafe fn run<V: VectorF32>(&self, worker: &mut Worker, shared: Shared, number: usize) {
        let (tile, scratch) =
            (Tile { shared: shared.0, local: worker.local.as_mut_ptr(), number }, worker.scratch.as_mut_ptr());
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match self {
                Prepared::Map(map) => map.run::<V>(tile, scratch),
                Prepared::Other(Kernel::Map(_)) => unreachable!("maps are prepared"),
                Prepared::Other(Kernel::Product(product)) => {
                    multiply::<V>(product, tile, scratch, worker.rounded.as_mut().map(|own| own.as_mut_ptr()))
                }
                Prepared::Other(Kernel::Adam(update)) => adam::run::<V>(update, tile),
                Prepared::Other(Kernel::Invert(Invert { a, out, log_det })) => {
                    let inverter = worker
                        .inverters
                        .iter_mut()
                        .find(|inverter| inverter.size() == a.shape[1])
                        .expect("one for each size");
                    inverter.run::<V>(
                        a.shape[0],
                        tile.strided(a),
                        tile.strided(out),
                        log_det.as_ref().map(|view| tile.strided(view)),
                    );
                }
                Prepared::Other(Kernel::Gather { table, index, out }) => {
                    pair_columns(tile, table, index, out, |listed, own| *own = *listed);
                }
                Prepared::Other(Kernel::ScatterAdd { values, index, out }) => {
                    let zeros = tile.strided(out);
                    shape::indices(out.shape).for_each(|[group, row, column]| *zeros.skip(group).at(row, column) = 0.0);
                    pair_columns(tile, out, index, values, |listed, own| *listed += *own);
                }
                Prepared::Other(Kernel::Random { key, distribution, step, out }) => {
                    let (key, distribution, step) = (*key, *distribution, *tile.start(step) as u32);
                    let out = std::slice::from_raw_parts_mut(tile.start(out), shape::count(out.shape));
                    enabled!(
                        V,
                        for (index, value) in out.iter_mut().enumerate() {
                            *value = distribution.draw(key, step, index as u32);
                        }
                    );
                }
            }
        }
    }
}

unsafe fn multiply<V: VectorF32>(product: &Product, tile: Tile, panel: *mut f32, rounded: Option<*mut f32>) {
    let [groups, rows, columns] = product.out.shape;
    let from = |group: usize| {
        let matrix = |view: &View| tile.strided(view).skip(group);
        let gate = product.slope.map(|slope| Gate { slope, sign: product.sign.as_ref().map(matrix) });
        let epilogue =
            Epilogue { scale: product.scale.as_ref().map(matrix), term: product.term.as_ref().map(matrix), gate };
        let (a, b, out) = (matrix(&product.a), matrix(&product.b), matrix(&product.out));
        kernels::Product { rows, columns, depth: product.a.shape[2], a, b, out, epilogue }
    };
    // SAFETY: the plan gives a product's views the layouts that these kernels need.
    unsafe {
        match rounded {
            _ if product.in_lanes => lane_product::<V>(&from(0), groups),
            #[cfg(target_arch = "x86_64")]
            Some(scratch) if kernels::pairs::suits(&from(0)) => {
                (0..groups).for_each(|group| kernels::pairs::run(&from(group), scratch, panel))
            }
            _ => (0..groups).for_each(|group| from(group).run::<V>(panel)),
        }
    }
}

/// Visits each element of `own` together with the element of `listed` in the column that `index` names.
unsafe fn pair_columns(tile: Tile, listed: &View, index: &View, own: &View, visit: impl Fn(*mut f32, *mut f32)) {
    const RUN: usize = 64;
    let ([groups, rows, columns], last) = (own.shape, listed.shape[2] - 1);
    let (listed, index, own) = (tile.strided(listed), tile.strided(index), tile.strided(own));
    for first in (0..columns).step_by(RUN) {
        let mut distances = [0; RUN];
        let distances = &mut distances[..RUN.min(columns - first)];
        for (column, distance) in (first..).zip(distances.iter_mut()) {
            // SAFETY: the index has an entry for each column. Whatever it holds is clamped to the table.
            *distance = (unsafe { *index.at(0, column) } as usize).min(last) * listed.column;
        }
        for [group, row, _] in shape::indices([groups, rows, 1]) {
            let (listed, own) = (listed.skip(group).at(row, 0), own.skip(group).corner(row, first));
            distances
                .iter()
                .enumerate()
                .for_each(|(column, &distance)| visit(listed.wrapping_add(distance), own.at(0, column)));
        }
    }
}
