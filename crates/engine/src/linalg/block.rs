//! The few matrices of a batch that one thread works on together, with a safe interface to the kernels.
#![allow(unsafe_code, reason = "calls the SIMD kernels, after checking every length")]

use super::kernels::{Epilogue, Inverter, PANEL_LENGTH, Product, Strided, StridedMut, lane_product};
use super::prefers_lanes;
use crate::simd::{Aligned, Float, Vector, enabled};

/// Names one of a block's working stacks, or its transpose.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    index: usize,
    transposed: bool,
}

impl Slot {
    pub const fn new(index: usize) -> Slot {
        Slot { index, transposed: false }
    }

    pub fn t(self) -> Slot {
        Slot { transposed: !self.transposed, ..self }
    }
}

pub(super) struct Block<V: Vector> {
    n: usize,
    /// How many matrices a slot has room for, and how many are loaded.
    width: usize,
    count: usize,
    in_lanes: bool,
    slots: Vec<Aligned<V::Scalar>>,
    panel: Aligned<V::Scalar>,
    inverter: Inverter<V::Scalar>,
}

impl<T: Float, V: Vector<Scalar = T>> Block<V> {
    pub fn new(n: usize) -> Self {
        let inverter = Inverter::new::<V>(n);
        let width = inverter.together::<V>();
        let in_lanes = width > 1 && prefers_lanes(n);
        let panel = Aligned::new(if in_lanes { 0 } else { PANEL_LENGTH });
        Block { n, width, count: 0, in_lanes, slots: Vec::new(), panel, inverter }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    fn input(&mut self, slot: Slot) -> Strided<T> {
        self.output(slot).read_only()
    }

    fn output(&mut self, slot: Slot) -> StridedMut<T> {
        let Block { n, width, .. } = *self;
        while self.slots.len() <= slot.index {
            self.slots.push(Aligned::new((n * n * width).next_multiple_of(V::LANES)));
        }
        let strides = if self.in_lanes { [1, n * width, width] } else { [n * n, n, 1] };
        let stack = StridedMut::new(self.slots[slot.index].as_mut_ptr(), strides);
        if slot.transposed { stack.transposed() } else { stack }
    }

    /// A slot as a table with one matrix a row, for copying to or from a batch of `length` numbers.
    fn table(&mut self, slot: Slot, length: usize) -> StridedMut<T> {
        assert!(!slot.transposed && length == self.count * self.n * self.n && self.count <= self.width);
        let stack = self.output(slot);
        StridedMut::new(stack.start, [0, stack.group, stack.column])
    }

    /// Takes up to `width` row-major matrices.
    pub fn load(&mut self, to: Slot, matrices: &[T]) {
        self.count = matrices.len() / (self.n * self.n);
        let (slot, batch) = (self.table(to, matrices.len()), Strided::new(matrices.as_ptr(), [0, self.n * self.n, 1]));
        // SAFETY: both hold `count` matrices.
        unsafe { batch.copy_to::<V>(slot, self.count, self.n * self.n) }
    }

    pub fn store(&mut self, from: Slot, matrices: &mut [T]) {
        let slot = self.table(from, matrices.len()).read_only();
        let batch = StridedMut::new(matrices.as_mut_ptr(), [0, self.n * self.n, 1]);
        // SAFETY: both hold `count` matrices.
        unsafe { slot.copy_to::<V>(batch, self.count, self.n * self.n) }
    }

    pub fn product(&mut self, out: Slot, a: Slot, b: Slot) {
        assert!(!out.transposed && out.index != a.index && out.index != b.index);
        let (n, a, b, out) = (self.n, self.input(a), self.input(b), self.output(out));
        let epilogue = Epilogue { scale: None, term: None, gate: None };
        let from = |first| Product {
            rows: n,
            columns: n,
            depth: n,
            a: a.skip(first),
            b: b.skip(first),
            out: out.skip(first),
            epilogue,
        };
        // SAFETY: slots hold `width` matrices, and the output is apart from the inputs.
        unsafe {
            if self.in_lanes {
                lane_product::<V>(&from(0), self.width);
            } else {
                (0..self.count).for_each(|matrix| from(matrix).run::<V>(self.panel.as_mut_ptr()));
            }
        }
    }

    /// Singular matrices give NaN.
    pub fn invert(&mut self, out: Slot, a: Slot, log_dets: Option<&mut [T]>) {
        assert!(out.index != a.index && log_dets.as_ref().is_none_or(|values| values.len() == self.count));
        let (a, out) = (self.input(a), self.output(out));
        let log_dets = log_dets.map(|values| StridedMut::new(values.as_mut_ptr(), [1, 0, 0]));
        // SAFETY: all three hold `count` items, and the output is apart from the input.
        unsafe { self.inverter.run::<V>(self.count, a, out, log_dets) }
    }

    /// Sets each entry of `out`, which may be an input too, from the same entry of the inputs.
    pub fn map<const N: usize>(&mut self, out: Slot, inputs: [Slot; N], entry: impl Fn([V; N]) -> V) {
        assert!(inputs.iter().chain([&out]).all(|slot| !slot.transposed));
        let length = self.n * self.n * if self.in_lanes { self.width } else { self.count };
        let (out, inputs) = (self.output(out).start, inputs.map(|slot| self.input(slot).start));
        // SAFETY: slots are padded to whole vectors.
        enabled!(V, unsafe {
            for at in (0..length).step_by(V::LANES) {
                let mut values = [V::of(0.0); N];
                for (value, input) in values.iter_mut().zip(inputs) {
                    *value = V::load(input.add(at));
                }
                entry(values).store(out.add(at));
            }
        })
    }

    /// One entry of one matrix.
    #[inline]
    pub fn entry(&mut self, slot: Slot, matrix: usize, row: usize, column: usize) -> &mut T {
        let at = row * self.n + column;
        &mut self.slots[slot.index]
            [if self.in_lanes { at * self.width + matrix } else { matrix * self.n * self.n + at }]
    }

    /// Calls `visit(self, matrix, i)` for each diagonal position `i` of each loaded matrix.
    #[inline]
    pub fn along_diagonals(&mut self, mut visit: impl FnMut(&mut Self, usize, usize)) {
        for i in 0..self.n {
            for matrix in 0..self.count {
                visit(self, matrix, i);
            }
        }
    }

    pub fn add_to_diagonal(&mut self, slot: Slot, value: T) {
        self.along_diagonals(|block, matrix, i| *block.entry(slot, matrix, i, i) += value);
    }

    /// Multiplies each row of `slot` by the diagonal entry of that row in `by`.
    pub fn scale_rows(&mut self, slot: Slot, by: Slot) {
        assert!(!slot.transposed && slot.index != by.index);
        let (n, rows, by) = (self.n, self.output(slot), self.input(by));
        let (in_lanes, count) = (self.in_lanes, self.count);
        // SAFETY: every entry exists, and in lanes each is a whole vector.
        enabled!(V, unsafe {
            for i in 0..n {
                if in_lanes {
                    let factor = V::load(by.at(i, i));
                    for j in 0..n {
                        (V::load(rows.at(i, j)) * factor).store(rows.at(i, j));
                    }
                } else {
                    for matrix in 0..count {
                        let factor = *by.skip(matrix).at(i, i);
                        for entry in std::slice::from_raw_parts_mut(rows.skip(matrix).at(i, 0), n) {
                            *entry *= factor;
                        }
                    }
                }
            }
        })
    }

    /// The sum of the entries of each matrix.
    pub fn totals(&mut self, slot: Slot, values: &mut [T]) {
        let (entries, stack, in_lanes) = (self.n * self.n, self.input(slot), self.in_lanes);
        assert_eq!(values.len(), self.count);
        // SAFETY: every entry exists, and in lanes each is a whole vector.
        enabled!(V, unsafe {
            if in_lanes {
                let mut sums = V::of(0.0);
                for entry in 0..entries {
                    sums = sums + V::load(stack.start.add(entry * V::LANES));
                }
                sums.store_up_to(values.as_mut_ptr(), values.len());
            } else {
                for (matrix, value) in values.iter_mut().enumerate() {
                    let mut sums = V::of(0.0);
                    for at in (0..entries).step_by(V::LANES) {
                        sums = sums + V::load_up_to(stack.skip(matrix).start.add(at), entries - at);
                    }
                    *value = sums.sum();
                }
            }
        })
    }

    /// Writes the transpose of `from`.
    pub fn transpose(&mut self, out: Slot, from: Slot) {
        assert!(!out.transposed && out.index != from.index);
        let (from, out) = (self.input(from.t()), self.output(out));
        // SAFETY: both hold `count` matrices, and they are apart.
        unsafe { from.copy_stack_to::<V>(out, self.count, self.n) }
    }
}
