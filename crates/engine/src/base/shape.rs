//! Every tensor has three axes; unused ones have length 1.

/// `[groups, rows, columns]`: a stack of matrices.
pub type Shape = [usize; 3];

/// The shape of a single number.
pub const SCALAR: Shape = [1, 1, 1];

/// The number of elements.
pub fn count(shape: Shape) -> usize {
    shape.iter().product()
}

/// `shape` with one axis changed.
pub fn with(mut shape: Shape, axis: usize, length: usize) -> Shape {
    shape[axis] = length;
    shape
}

/// The shape that both broadcast to, if there is one.
pub fn joint(a: Shape, b: Shape) -> Option<Shape> {
    let joint = std::array::from_fn(|axis| a[axis].max(b[axis]));
    (spreads_to(a, joint) && spreads_to(b, joint)).then_some(joint)
}

/// Whether repeating the length-1 axes of `small` can give `large`.
pub fn spreads_to(small: Shape, large: Shape) -> bool {
    small.iter().zip(large).all(|(&length, target)| length == target || length == 1)
}

/// Every index, in row-major order.
pub fn indices([groups, rows, columns]: Shape) -> impl Iterator<Item = [usize; 3]> {
    // Nested `flat_map`s are slower, and compile to branches that valgrind takes for reads of undefined memory.
    let mut next = [0; 3];
    (0..groups * rows * columns).map(move |_| {
        let index @ [group, row, column] = next;
        next = match (row + 1 < rows, column + 1 < columns) {
            (_, true) => [group, row, column + 1],
            (true, false) => [group, row + 1, 0],
            (false, false) => [group + 1, 0, 0],
        };
        index
    })
}
