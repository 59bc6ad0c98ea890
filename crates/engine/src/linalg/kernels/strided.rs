use crate::simd::{MAX_LANES, Vector, enabled};

/// A stack of matrices that a kernel reads.
pub(crate) type Strided<T> = Stack<*const T>;
/// A stack of matrices that a kernel writes.
pub(crate) type StridedMut<T> = Stack<*mut T>;

/// A stack of matrices in memory, by the distance between neighbours along each axis.
#[derive(Clone, Copy)]
pub(crate) struct Stack<P> {
    pub start: P,
    pub group: usize,
    pub row: usize,
    pub column: usize,
}

/// Either kind of raw pointer.
pub(crate) trait Pointer: Copy {
    fn advanced(self, count: usize) -> Self;
}

impl<T> Pointer for *const T {
    #[inline(always)]
    fn advanced(self, count: usize) -> Self {
        self.wrapping_add(count)
    }
}

impl<T> Pointer for *mut T {
    #[inline(always)]
    fn advanced(self, count: usize) -> Self {
        self.wrapping_add(count)
    }
}

impl<P: Pointer> Stack<P> {
    #[inline(always)]
    pub fn new(start: P, [group, row, column]: [usize; 3]) -> Self {
        Stack { start, group, row, column }
    }

    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> P {
        self.start.advanced(row * self.row + column * self.column)
    }

    /// The part from this entry on.
    #[inline(always)]
    pub fn corner(self, row: usize, column: usize) -> Self {
        Stack { start: self.at(row, column), ..self }
    }

    /// The stack from this matrix on.
    #[inline(always)]
    pub fn skip(self, groups: usize) -> Self {
        Stack { start: self.start.advanced(groups * self.group), ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Stack { row: self.column, column: self.row, ..self }
    }

    /// A table with a row for each entry from the start of `row` on, and a column for each matrix.
    #[inline(always)]
    fn entries_by_matrix(self, row: usize) -> Self {
        Stack::new(self.at(row, 0), [0, self.column, self.group])
    }
}

impl<T> StridedMut<T> {
    /// The same matrices, as an input.
    #[inline(always)]
    pub fn read_only(self) -> Strided<T> {
        Strided::new(self.start.cast_const(), [self.group, self.row, self.column])
    }
}

impl<T: Copy> Strided<T> {
    /// Copies `count` square matrices of size `n`.
    /// # Safety
    /// See the module.
    pub unsafe fn copy_stack_to<V: Vector<Scalar = T>>(self, to: StridedMut<T>, count: usize, n: usize) {
        if self.group != 1 && to.group != 1 {
            // SAFETY: each of the matrices exists.
            return (0..count).for_each(|matrix| unsafe { self.skip(matrix).copy_to::<V>(to.skip(matrix), n, n) });
        }
        let seamless = self.row == n * self.column && to.row == n * to.column;
        let (runs, length) = if seamless { (1, n * n) } else { (n, n) };
        for run in 0..runs {
            // SAFETY: the runs cover exactly the entries of each matrix.
            unsafe { self.entries_by_matrix(run).copy_to::<V>(to.entries_by_matrix(run), length, count) };
        }
    }

    /// Copies the first matrix.
    /// # Safety
    /// See the module.
    pub unsafe fn copy_to<V: Vector<Scalar = T>>(self, to: StridedMut<T>, rows: usize, columns: usize) {
        let flip = to.column != 1 && to.row == 1;
        let (from, to, rows, columns) =
            if flip { (self.transposed(), to.transposed(), columns, rows) } else { (self, to, rows, columns) };
        // SAFETY: every access is to an entry below `rows` and `columns`.
        enabled!(V, unsafe {
            if to.column == 1 && from.column == 1 {
                for row in 0..rows {
                    for column in (0..columns).step_by(V::LANES) {
                        V::load_up_to(from.at(row, column), columns - column)
                            .store_up_to(to.at(row, column), columns - column);
                    }
                }
            } else if to.column == 1 && from.row == 1 {
                for column in (0..columns).step_by(V::LANES) {
                    for row in (0..rows).step_by(V::LANES) {
                        let (from, to) = (from.corner(row, column), to.corner(row, column));
                        // Constant sizes let the common case compile without a branch.
                        if rows - row >= V::LANES && columns - column >= V::LANES {
                            transpose_square::<V>(from, to, V::LANES, V::LANES);
                        } else {
                            transpose_square::<V>(from, to, rows - row, columns - column);
                        }
                    }
                }
            } else {
                for row in 0..rows {
                    for column in 0..columns {
                        *to.at(row, column) = *from.at(row, column);
                    }
                }
            }
        })
    }
}

/// Copies up to `LANES` rows and columns from column-major to row-major order.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant bounds keep the square in registers")]
unsafe fn transpose_square<V: Vector>(
    from: Strided<V::Scalar>,
    to: StridedMut<V::Scalar>,
    rows: usize,
    columns: usize,
) {
    let mut square = [V::of(0.0); MAX_LANES];
    for column in 0..V::LANES {
        if column < columns {
            // SAFETY: the column and its first `rows` entries exist.
            square[column] = unsafe { V::load_up_to(from.at(0, column), rows) };
        }
    }
    let square = V::transpose(square);
    for row in 0..V::LANES {
        if row < rows {
            // SAFETY: the row and its first `columns` entries exist.
            unsafe { square[row].store_up_to(to.at(row, 0), columns) };
        }
    }
}
