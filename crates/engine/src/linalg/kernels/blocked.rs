//! Gauss-Jordan elimination of one matrix, with partial pivoting, whose work is nearly all in products.
//!
//! Read `y = M x` as a table. Each row in turn is solved for the unknown with its largest entry, which is then
//! substituted into the others. That is done within a panel of rows, and then for all other rows at once. No column is
//! moved, so the table ends as the inverse with its rows and columns in the order of the pivots.

use super::{Epilogue, PANEL_LENGTH, Product, Strided, StridedMut};
use crate::simd::{Aligned, Float, Vector, enabled};

/// The rows of a panel: more make the products faster, and the elimination within it slower.
const PANEL: usize = 8;

pub(super) struct Eliminator<T> {
    n: usize,
    /// The column of each row's pivot, and the pivot.
    pub columns: Vec<usize>,
    pub pivots: Vec<T>,
    /// Each column's number, while it has had no pivot; otherwise, and in the padding, -1.
    free: Aligned<T>,
    /// Each row's entries in the columns of a panel's pivots.
    factors: Vec<T>,
    packed: Aligned<T>,
}

impl<T: Float> Eliminator<T> {
    pub fn new(n: usize, stride: usize) -> Self {
        let (pivots, factors) = (vec![T::of(0.0); n], vec![T::of(0.0); n * PANEL]);
        Eliminator {
            n,
            columns: vec![0; n],
            pivots,
            free: Aligned::new(stride),
            factors,
            packed: Aligned::new(PANEL_LENGTH),
        }
    }

    /// Leaves `M⁻¹[columns[i], j]` at `[i, columns[j]]`. Returns false, halfway, if some row has no pivot.
    /// # Safety
    /// `table` has `n` contiguous rows of the stride that `new` was given, which is a multiple of the lanes.
    pub unsafe fn run<V: Vector<Scalar = T>>(&mut self, table: StridedMut<T>) -> bool {
        let n = self.n;
        for (column, free) in self.free.iter_mut().enumerate() {
            *free = T::of(if column < n { column as f64 } else { -1.0 });
        }
        for first in (0..n).step_by(PANEL) {
            let end = n.min(first + PANEL);
            // SAFETY: all these rows exist, and the others are apart from the panel.
            unsafe {
                if !self.within_panel::<V>(table, first, end) {
                    return false;
                }
                self.substitute::<V>(table, [first, end], [0, first]);
                self.substitute::<V>(table, [first, end], [end, n]);
            }
        }
        true
    }

    unsafe fn within_panel<V: Vector<Scalar = T>>(&mut self, table: StridedMut<T>, first: usize, end: usize) -> bool {
        let (free, columns, pivots) = (self.free.as_mut_ptr(), &mut self.columns, &mut self.pivots);
        // SAFETY: rows and `free` are whole vectors, and a pivot's column is one of the numbers in `free`.
        enabled!(V, unsafe {
            for row in first..end {
                let Some(column) = largest::<V>(table.at(row, 0), free, table.row) else { return false };
                let pivot = *table.at(row, column);
                (columns[row], pivots[row]) = (column, pivot);
                // A short panel repeats this row, which is written last.
                let rows: [*mut T; PANEL] =
                    std::array::from_fn(|at| table.at(if first + at < end { first + at } else { row }, 0));
                let mut factors = [V::of(0.0); PANEL];
                for (factor, other) in factors.iter_mut().zip(rows) {
                    *factor = V::splat(*other.add(column));
                }
                let (scale, chosen) = (V::splat(-pivot.recip()), V::of(column as f64));
                for at in (0..table.row).step_by(V::LANES) {
                    let numbers = V::load(free.add(at));
                    let is_pivot = numbers.equals(chosen);
                    V::select(is_pivot, V::of(-1.0), numbers).store(free.add(at));
                    let solved = V::select(is_pivot, V::of(-1.0), V::load(table.at(row, 0).add(at))) * scale;
                    for (factor, other) in factors.into_iter().zip(rows) {
                        factor
                            .mul_add(solved, V::select(is_pivot, V::of(0.0), V::load(other.add(at))))
                            .store(other.add(at));
                    }
                    solved.store(table.at(row, 0).add(at));
                }
            }
            true
        })
    }

    unsafe fn substitute<V: Vector<Scalar = T>>(
        &mut self,
        table: StridedMut<T>,
        [first, end]: [usize; 2],
        [from, to]: [usize; 2],
    ) {
        let (columns, out) = (&self.columns[first..end], table.corner(from, 0));
        for (row, factors) in self.factors.as_chunks_mut::<PANEL>().0.iter_mut().take(to - from).enumerate() {
            for (factor, &column) in factors.iter_mut().zip(columns) {
                // SAFETY: the row and the column exist.
                *factor = unsafe { out.at(row, 0).add(column).replace(T::of(0.0)) };
            }
        }
        let product = Product {
            rows: to - from,
            columns: table.row,
            depth: end - first,
            a: Strided::new(self.factors.as_ptr(), [0, PANEL, 1]),
            b: table.corner(first, 0).read_only(),
            out,
            epilogue: Epilogue { scale: None, term: Some(out.read_only()), gate: None },
        };
        // SAFETY: the caller keeps these rows apart from the panel.
        unsafe { product.run::<V>(self.packed.as_mut_ptr()) }
    }
}

/// The free column with the largest entry of a row, unless all are zero or NaN.
#[inline(always)]
unsafe fn largest<V: Vector>(row: *const V::Scalar, free: *const V::Scalar, length: usize) -> Option<usize> {
    let (mut size, mut column) = (V::of(0.0), V::of(-1.0));
    for at in (0..length).step_by(V::LANES) {
        // SAFETY: both have this length, in whole vectors.
        let (entries, numbers) = unsafe { (V::load(row.add(at)), V::load(free.add(at))) };
        let sizes = V::select(numbers.above(V::of(-1.0)), entries.abs(), V::of(0.0));
        let is_larger = sizes.above(size);
        (size, column) = (V::select(is_larger, sizes, size), V::select(is_larger, numbers, column));
    }
    for _ in 0..V::LANES.ilog2() {
        let (sizes, columns) = (size.zip(size), column.zip(column));
        let is_larger = sizes.1.above(sizes.0);
        (size, column) = (V::select(is_larger, sizes.1, sizes.0), V::select(is_larger, columns.1, columns.0));
    }
    let column: f64 = column.lanes()[0].into();
    (column >= 0.0).then_some(column as usize)
}
