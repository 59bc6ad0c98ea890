//! The caller's numbers, in any layout.

use super::pointers::need;
use super::status::{Outcome, bad_input, bad_size};
use std::ops::Range;

/// A matrix of yours that a call reads: the entry at `row` and `column` is
/// `f64[row * row_stride + column * column_stride]`. Fields that you leave out of an initialiser are 0, which is their
/// default.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hc_input {
    /// The entry at row 0 and column 0. Set either this or `f32`.
    pub f64: *const f64,
    /// The same for single precision.
    pub f32: *const f32,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// From one row to the next, in entries, not bytes. It may be negative.
    pub row_stride: isize,
    /// From one column to the next. If both strides are 0, whole rows follow each other.
    pub column_stride: isize,
    /// In a batch, from one matrix to the next; 0 stands for `rows * columns`.
    pub matrix_stride: isize,
}

/// A matrix of yours that a call writes, described as an `hc_input` is. It must have the result's shape. Memory between
/// its entries is left alone.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hc_output {
    /// The entry at row 0 and column 0. Set either this or `f32`.
    pub f64: *mut f64,
    /// The same for single precision, to which results are rounded.
    pub f32: *mut f32,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// From one row to the next, in entries, not bytes. It may be negative.
    pub row_stride: isize,
    /// From one column to the next. If both strides are 0, whole rows follow each other.
    pub column_stride: isize,
    /// In a batch, from one matrix to the next; 0 stands for `rows * columns`.
    pub matrix_stride: isize,
}

/// `f32` or `f64`.
pub(crate) trait Number: Copy + Default + Into<f64> + Send + Sync {
    fn rounded(value: f64) -> Self;
}

impl Number for f32 {
    fn rounded(value: f64) -> f32 {
        value as f32
    }
}

impl Number for f64 {
    fn rounded(value: f64) -> f64 {
        value
    }
}

/// Entries that the caller vouches for, whose offsets are known not to overflow.
pub(crate) struct Strided {
    start: *mut u8,
    /// The bytes of an entry, which tell its type.
    width: usize,
    /// Matrices, rows and columns.
    shape: [usize; 3],
    strides: [isize; 3],
    addresses: Range<usize>,
}

/// What a call reads.
pub(crate) struct Source(Strided);

/// What a call writes.
pub(crate) struct Target(Strided);

impl Strided {
    fn new(matrix: hc_input, count: usize, what: &str) -> Outcome<Strided> {
        let hc_input { f64, f32, rows, columns, row_stride, column_stride, matrix_stride } = matrix;
        let (start, width) = if f32.is_null() { (f64 as *mut u8, 8) } else { (f32 as *mut u8, 4) };
        let shape = [count, rows, columns];
        if shape.contains(&0) {
            return Ok(Strided { start, width, shape, strides: [0; 3], addresses: 0..0 });
        }
        if start.is_null() {
            need(None, &format!("the data of {what}"))?
        }
        if !f64.is_null() && !f32.is_null() {
            return Err(bad_input(format!("{what} has both f64 and f32; set one of them")));
        }
        if !start.addr().is_multiple_of(width) {
            return Err(bad_input(format!("the data of {what} are not aligned")));
        }
        let too_large = || bad_size(format!("the shape and strides of {what} reach beyond any memory"));
        let bytes = shape.iter().try_fold(8usize, |bytes, &length| bytes.checked_mul(length));
        bytes.filter(|&bytes| isize::try_from(bytes).is_ok()).ok_or_else(too_large)?;

        let [row_stride, column_stride] =
            if [row_stride, column_stride] == [0, 0] { [columns as isize, 1] } else { [row_stride, column_stride] };
        let strides =
            [if matrix_stride == 0 { (rows * columns) as isize } else { matrix_stride }, row_stride, column_stride];
        if (0..3).any(|axis| strides[axis] == 0 && shape[axis] > 1) {
            return Err(bad_size(format!("one stride of {what} is 0; give both, or neither")));
        }
        let stretch = |Range { start, end }: Range<usize>, axis: usize| {
            let reach = strides[axis].unsigned_abs().checked_mul(shape[axis] - 1)?.checked_mul(width)?;
            Some(if strides[axis] < 0 { start.checked_sub(reach)?..end } else { start..end.checked_add(reach)? })
        };
        let addresses = (0..3).try_fold(start.addr()..start.addr().saturating_add(width), stretch);
        let addresses = addresses.filter(|all| isize::try_from(all.len()).is_ok()).ok_or_else(too_large)?;
        Ok(Strided { start, width, shape, strides, addresses })
    }

    fn len(&self) -> usize {
        if self.addresses.is_empty() { 0 } else { self.shape.iter().product() }
    }

    /// The entries, if they are `T`s that follow each other in row-major order.
    fn packed<T: Number>(&self) -> Option<*mut [T]> {
        let packed = || [self.shape[1] * self.shape[2], self.shape[2], 1];
        let follows = |axis: usize| self.shape[axis] == 1 || self.strides[axis] == packed()[axis] as isize;
        (self.width == size_of::<T>() && self.len() > 0 && (0..3).all(follows))
            .then(|| std::ptr::slice_from_raw_parts_mut(self.start.cast(), self.len()))
    }

    /// Each entry's address, in row-major order.
    #[inline]
    fn for_each<T>(&self, mut visit: impl FnMut(*mut T)) {
        let ([count, rows, columns], [across, down, along]) = (self.shape.map(|length| length as isize), self.strides);
        for matrix in 0..if self.len() == 0 { 0 } else { count } {
            for row in 0..rows {
                let first = self.start.cast::<T>().wrapping_offset(matrix * across + row * down);
                (0..columns).for_each(|column| visit(first.wrapping_offset(column * along)));
            }
        }
    }
}

impl Source {
    /// `count` matrices, whose entries must be readable for as long as this lives.
    pub unsafe fn new(matrix: Option<&hc_input>, count: usize, what: &str) -> Outcome<Source> {
        let matrix = *need(matrix, what)?;
        if matrix.rows == 0 || matrix.columns == 0 {
            return Err(bad_size(format!("{what} is {} by {}, and so is empty", matrix.rows, matrix.columns)));
        }
        Strided::new(matrix, count, what).map(Source)
    }

    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.0.shape[1], self.0.shape[2]]
    }

    /// Of square matrices.
    pub fn side(&self) -> Outcome<usize> {
        let [rows, columns] = self.shape();
        if rows == columns {
            Ok(rows)
        } else {
            Err(bad_size(format!("the matrix must be square, not {rows} by {columns}")))
        }
    }

    pub fn is_single(&self) -> bool {
        self.0.width == size_of::<f32>()
    }

    /// In row-major order: in place, unless that is another layout or `target` may overwrite it, and else in `spare`.
    /// That allocates only if it lacks the room.
    pub fn read<'a, T: Number>(&'a self, spare: &'a mut Vec<T>, target: Option<&Target>) -> Outcome<&'a [T]> {
        let own = &self.0.addresses;
        let overlaps = |Target(other): &Target| own.start < other.addresses.end && other.addresses.start < own.end;
        if let Some(packed) = self.0.packed().filter(|_| !target.is_some_and(overlaps)) {
            // SAFETY: the entries are readable, and nothing writes them.
            return Ok(unsafe { &*packed });
        }
        self.copy(spare).map(|()| &spare[..])
    }

    fn copy<T: Number>(&self, values: &mut Vec<T>) -> Outcome {
        let count = self.0.len();
        values.clear();
        values.try_reserve_exact(count).map_err(|_| bad_size(format!("there is no memory for {count} numbers")))?;
        // SAFETY: the entries are readable and aligned, and of the type that their width tells.
        unsafe {
            match self.0.packed() {
                Some(packed) => values.extend_from_slice(&*packed),
                None if self.is_single() => self.0.for_each::<f32>(|entry| values.push(T::rounded((*entry).into()))),
                None => self.0.for_each::<f64>(|entry| values.push(T::rounded(*entry))),
            }
        }
        Ok(())
    }

    /// A copy in row-major order.
    pub fn to_vec(&self) -> Outcome<Vec<f64>> {
        let mut values = Vec::new();
        self.copy(&mut values).map(|()| values)
    }
}

impl Target {
    /// The entries must be writable for as long as this lives. `shape` is that of the result.
    pub unsafe fn new(matrix: &hc_output, shape: [usize; 3], what: &str) -> Outcome<Target> {
        let hc_output { f64, f32, rows, columns, row_stride, column_stride, matrix_stride } = *matrix;
        if [rows, columns] != shape[1..] {
            return Err(bad_size(format!("{what} must be {} by {}, not {rows} by {columns}", shape[1], shape[2])));
        }
        let matrix = hc_input { f64, f32, rows, columns, row_stride, column_stride, matrix_stride };
        Strided::new(matrix, shape[0], what).map(Target)
    }

    /// As `new`, for a result that the caller may not want.
    pub unsafe fn optional(matrix: Option<&hc_output>, shape: [usize; 3], what: &str) -> Outcome<Option<Target>> {
        // SAFETY: the same contract.
        matrix.map(|matrix| unsafe { Target::new(matrix, shape, what) }).transpose()
    }

    /// Takes values in row-major order.
    pub fn write<'a, T: Number + 'a>(&self, values: impl IntoIterator<Item = &'a T>) {
        let mut values = values.into_iter().map(|&value| value.into());
        let mut next = || values.next().expect("the result has the shape that was checked");
        // SAFETY: the entries are writable and aligned, and of the type that their width tells.
        unsafe {
            match self.0.width {
                4 => self.0.for_each::<f32>(|entry| entry.write(f32::rounded(next()))),
                _ => self.0.for_each::<f64>(|entry| entry.write(next())),
            }
        }
    }

    /// Lets `compute` write in row-major order, in place if that is the layout.
    pub fn write_with<T: Number, R>(&mut self, compute: impl FnOnce(&mut [T]) -> R, has_written: fn(&R) -> bool) -> R {
        if let Some(packed) = self.0.packed() {
            // SAFETY: the entries are writable, and `Source::read` has copied whatever overlaps them.
            return compute(unsafe { &mut *packed });
        }
        let mut values = vec![T::default(); self.0.len()];
        let outcome = compute(&mut values);
        if has_written(&outcome) {
            self.write(&values);
        }
        outcome
    }
}
