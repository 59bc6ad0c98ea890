use crate::base::{Shape, shape};

/// Which memory a view lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Variables, and whatever passes between stages.
    Shared,
    /// What passes between the kernels of one tile.
    Local,
}

/// A tensor in memory. For tile `t`, element `i` is at `offset + t * advance + i · strides`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// Which memory.
    pub memory: Memory,
    /// The position of the first element.
    pub offset: usize,
    /// How far each tile starts beyond the one before.
    pub advance: usize,
    /// The lengths of the axes.
    pub shape: Shape,
    /// The distance between neighbours along each axis; zero where it repeats.
    pub strides: [usize; 3],
    /// Until buffers are placed, `offset` counts from the start of this one.
    pub(crate) buffer: usize,
    /// Whether group `g` of the view lies within group `g` of its buffer.
    pub(crate) keeps_groups: bool,
}

/// The order of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    RowMajor,
    /// Groups innermost, so that a vector holds the same entry of several small matrices.
    Lanes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub shape: Shape,
    pub layout: Layout,
}

impl View {
    pub(super) fn whole(buffer: usize, Buffer { shape, layout }: Buffer) -> View {
        let [groups, rows, columns] = shape;
        let strides = match layout {
            Layout::RowMajor => [rows * columns, columns, 1],
            Layout::Lanes => [1, columns * groups, groups],
        };
        View { memory: Memory::Shared, offset: 0, advance: 0, shape, strides, buffer, keeps_groups: true }.tidied()
    }

    pub(crate) fn row_major(buffer: usize, offset: usize, shape: Shape) -> View {
        View { offset, ..View::whole(buffer, Buffer { shape, layout: Layout::RowMajor }) }
    }

    fn tidied(self) -> View {
        View { strides: std::array::from_fn(|axis| if self.shape[axis] == 1 { 0 } else { self.strides[axis] }), ..self }
    }

    /// How many different elements it shows.
    pub fn distinct(&self) -> usize {
        (0..3).filter(|&axis| self.strides[axis] > 0).map(|axis| self.shape[axis]).product()
    }

    /// The layout that it suggests for results, if it varies both between and within groups.
    pub(super) fn layout(&self) -> Option<Layout> {
        let telling = self.strides[0] > 0 && self.strides[1] + self.strides[2] > 0;
        telling.then_some(if self.strides[0] == 1 { Layout::Lanes } else { Layout::RowMajor })
    }

    /// Whether its groups are innermost.
    pub fn is_in_lanes(&self) -> bool {
        self.layout() == Some(Layout::Lanes)
    }

    pub(super) fn has_contiguous_rows(&self) -> bool {
        self.strides[2] == 1 || self.shape[2] == 1
    }

    pub(super) fn is_row_major(&self) -> bool {
        self.strides == View::row_major(0, 0, self.shape).strides
    }

    pub(super) fn broadcast(self, shape: Shape) -> View {
        View { shape, keeps_groups: self.keeps_groups && shape[0] == self.shape[0], ..self }
    }

    pub(crate) fn permute(self, axes: [usize; 3]) -> View {
        let (shape, strides) = (axes.map(|axis| self.shape[axis]), axes.map(|axis| self.strides[axis]));
        View { shape, strides, keeps_groups: self.keeps_groups && axes[0] == 0, ..self }
    }

    pub(super) fn slice(self, axis: usize, start: usize, length: usize) -> View {
        let (offset, shape) = (self.offset + start * self.strides[axis], shape::with(self.shape, axis, length));
        View { offset, shape, keeps_groups: self.keeps_groups && axis > 0, ..self }.tidied()
    }

    /// The same memory under another shape, where strides can express that.
    pub(super) fn reshape(self, shape: Shape) -> Option<View> {
        // Evenly spaced runs of elements as (length, stride), the innermost last.
        let mut runs: Vec<(usize, usize)> = Vec::new();
        for (length, stride) in self.shape.into_iter().zip(self.strides).filter(|&(length, _)| length > 1) {
            match runs.last_mut() {
                Some(outer) if outer.1 == length * stride => *outer = (outer.0 * length, stride),
                _ => runs.push((length, stride)),
            }
        }
        let mut strides = [0; 3];
        for axis in (0..3).rev().filter(|&axis| shape[axis] > 1) {
            let (length, stride) = runs.pop().filter(|run| run.0.is_multiple_of(shape[axis]))?;
            strides[axis] = stride;
            if length > shape[axis] {
                runs.push((length / shape[axis], stride * shape[axis]));
            }
        }
        Some(View { shape, strides, keeps_groups: self.keeps_groups && shape[0] == self.shape[0], ..self })
    }
}
