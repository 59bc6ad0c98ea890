//! Runs one kernel on one tile.

use super::tile::{Shared, Tile};
use super::{adam, map::PreparedMap};
use crate::base::{Shape, shape};
use crate::linalg::kernels::{self, Epilogue, Gate, Inverter, PANEL_LENGTH, Pointer, Stack, Strided, lane_product};
use crate::plan::{Invert, Kernel, Product, View};
use crate::simd::{Aligned, Isa, Vector, VectorF32, dispatch, enabled};
use std::collections::BTreeSet;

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
                        tile.input(a),
                        tile.output(out),
                        log_det.as_ref().map(|view| tile.output(view)),
                    );
                }
                Prepared::Other(Kernel::Gather { table, index, out }) => {
                    let (from, to) = (tile.input(table), tile.output(out));
                    pair_columns((from, table.shape[2]), tile.input(index), (to, out.shape), |from, to| *to = *from);
                }
                Prepared::Other(Kernel::ScatterAdd { values, index, out }) => {
                    let (from, to) = (tile.input(values), tile.output(out));
                    shape::indices(out.shape).for_each(|[group, row, column]| *to.skip(group).at(row, column) = 0.0);
                    pair_columns((to, out.shape[2]), tile.input(index), (from, values.shape), |to, from| *to += *from);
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
        let matrix = |view: &View| tile.input(view).skip(group);
        let gate = product.slope.map(|slope| Gate { slope, sign: product.sign.as_ref().map(matrix) });
        let epilogue =
            Epilogue { scale: product.scale.as_ref().map(matrix), term: product.term.as_ref().map(matrix), gate };
        let (a, b, out) = (matrix(&product.a), matrix(&product.b), tile.output(&product.out).skip(group));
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
/// `listed` comes with its number of columns, and `own` with its shape.
unsafe fn pair_columns<L: Pointer, O: Pointer>(
    (listed, width): (Stack<L>, usize),
    index: Strided<f32>,
    (own, [groups, rows, columns]): (Stack<O>, Shape),
    visit: impl Fn(L, O),
) {
    const RUN: usize = 64;
    for first in (0..columns).step_by(RUN) {
        let mut distances = [0; RUN];
        let distances = &mut distances[..RUN.min(columns - first)];
        for (column, distance) in (first..).zip(distances.iter_mut()) {
            // SAFETY: the index has an entry for each column. Whatever it holds is clamped to the table.
            *distance = (unsafe { *index.at(0, column) } as usize).min(width - 1) * listed.column;
        }
        for [group, row, _] in shape::indices([groups, rows, 1]) {
            let (listed, own) = (listed.skip(group).at(row, 0), own.skip(group).corner(row, first));
            distances
                .iter()
                .enumerate()
                .for_each(|(column, &distance)| visit(listed.advanced(distance), own.at(0, column)));
        }
    }
}
