//! Matrix products. Large plain ones go to faer. The others stay here, where a tile of the result is held in
//! registers from its bias to its activation.
#![allow(clippy::needless_range_loop, reason = "constant bounds keep a tile in registers")]

use super::operands::{Epilogue, Gate, Product};
use super::{Strided, StridedMut, dots};
use crate::simd::{Float, MAX_LANES, Vector, enabled};

/// How much of the inner dimension one pass covers: a panel of the right operand then fits in the L1 cache.
const DEPTH: usize = 128;
/// How many rows share a pass, so that their part of the left operand stays in the L2 cache.
const HEIGHT: usize = 528;
const MAX_WIDTH: usize = 4;
/// The length of the scratch that [`Product::run`] needs.
pub(crate) const PANEL_LENGTH: usize = DEPTH * MAX_WIDTH * MAX_LANES;
/// faer takes over when all three sizes reach this.
const FAER_FROM: usize = 256;

impl<T: Float> Product<T> {
    /// # Safety
    /// See the module above; `panel` has [`PANEL_LENGTH`] numbers.
    pub unsafe fn run<V: Vector<Scalar = T>>(&self, panel: *mut T) {
        let Epilogue { scale, term, gate } = self.epilogue;
        let plain = scale.is_none() && term.is_none() && gate.is_none();
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if plain && self.rows.min(self.columns).min(self.depth) >= FAER_FROM {
                self.on_faer();
            } else if dots::suits::<V>(self) {
                dots::run::<V>(self);
            } else {
                self.in_panels::<V>(panel);
            }
        }
    }

    unsafe fn on_faer(&self) {
        let Product { rows, columns, depth, a, b, out, .. } = *self;
        // SAFETY: the three are valid for these sizes, and `out` overlaps neither.
        let (a, b, out) = unsafe {
            (
                faer::MatRef::from_raw_parts(a.start, rows, depth, a.row as isize, a.column as isize),
                faer::MatRef::from_raw_parts(b.start, depth, columns, b.row as isize, b.column as isize),
                faer::MatMut::from_raw_parts_mut(out.start, rows, columns, out.row as isize, 1),
            )
        };
        faer::linalg::matmul::matmul(out, faer::Accum::Replace, a, b, T::of(1.0), faer::Par::Seq);
    }

    /// The product that gives `out` from this entry on.
    #[inline(always)]
    fn corner(&self, row: usize, column: usize) -> Self {
        let Epilogue { scale, term, gate } = self.epilogue;
        let epilogue = Epilogue {
            scale: scale.map(|scale| scale.corner(row, 0)),
            term: term.map(|term| term.corner(row, column)),
            gate: gate.map(|gate| Gate { sign: gate.sign.map(|sign| sign.corner(row, column)), ..gate }),
        };
        Product {
            a: self.a.corner(row, 0),
            b: self.b.corner(0, column),
            out: self.out.corner(row, column),
            epilogue,
            ..*self
        }
    }

    pub(super) unsafe fn in_panels<V: Vector<Scalar = T>>(&self, panel: *mut T) {
        let vectors = self.columns.div_ceil(V::LANES);
        // Even shares: 6 vectors are two panels of 3, not 4 and 2.
        let width = vectors.div_ceil(vectors.div_ceil(V::REGISTERS / 8)) * V::LANES;
        let depth = self.depth.div_ceil(self.depth.div_ceil(DEPTH));
        for row in (0..self.rows).step_by(HEIGHT) {
            for inner in (0..self.depth).step_by(depth) {
                for column in (0..self.columns).step_by(width) {
                    let mut pass = self.corner(row, column);
                    (pass.rows, pass.columns) = (HEIGHT.min(self.rows - row), width.min(self.columns - column));
                    (pass.a, pass.b) = (pass.a.corner(0, inner), pass.b.corner(inner, 0));
                    pass.depth = depth.min(self.depth - inner);
                    if inner > 0 {
                        (pass.epilogue.scale, pass.epilogue.term) = (None, Some(pass.out.read_only()));
                    }
                    if inner + depth < self.depth {
                        pass.epilogue.gate = None;
                    }
                    // SAFETY: the pass lies inside the product, and its part of `b` fits the panel.
                    unsafe { pass.one_panel::<V>(panel) };
                }
            }
        }
    }

    unsafe fn one_panel<V: Vector<Scalar = T>>(&mut self, panel: *mut T) {
        let vectors = self.columns.div_ceil(V::LANES);
        let width = vectors * V::LANES;
        // Distant rows fall into few cache sets and evict each other, which matters once they are reread.
        let scattered = self.b.row > width && self.depth > 32 && self.rows > 16;
        // SAFETY: tiles read whole vectors of `b`, so it is read in place only when it ends on one.
        unsafe {
            if self.b.column != 1 || self.columns != width || scattered {
                let packed = StridedMut::new(panel, [0, width, 1]);
                self.b.copy_to::<V>(packed, self.depth, self.columns);
                self.b = packed.read_only();
            }
            match vectors {
                1 => self.in_tiles::<V, 8, 1>(),
                2 if V::REGISTERS < 32 => self.in_tiles::<V, 6, 2>(),
                2 => self.in_tiles::<V, 8, 2>(),
                3 if V::REGISTERS >= 32 => self.in_tiles::<V, 8, 3>(),
                4 if V::REGISTERS >= 32 => self.in_tiles::<V, 6, MAX_WIDTH>(),
                _ => unreachable!("a panel is at most REGISTERS / 8 vectors wide"),
            }
        }
    }

    unsafe fn in_tiles<V: Vector<Scalar = T>, const ROWS: usize, const WIDTH: usize>(&self) {
        let mut row = 0;
        while row < self.rows {
            // SAFETY: no tile is taller than the rows that are left.
            row += unsafe {
                match self.rows - row {
                    1 => self.tile::<V, 1, WIDTH>(row),
                    2 | 3 => self.tile::<V, 2, WIDTH>(row),
                    left if left < ROWS || left == ROWS + 2 && ROWS == 6 => self.tile::<V, 4, WIDTH>(row),
                    _ => self.tile::<V, ROWS, WIDTH>(row),
                }
            };
        }
    }

    /// Computes `ROWS` rows from `first` on, and returns their number.
    #[inline(always)]
    unsafe fn tile<V: Vector<Scalar = T>, const ROWS: usize, const WIDTH: usize>(&self, first: usize) -> usize {
        // SAFETY: the rows exist, and outside `b` the last vector of a row is cut to the columns that do.
        enabled!(V, unsafe {
            let last = self.columns - (WIDTH - 1) * V::LANES;
            let count = |vector: usize| if vector + 1 < WIDTH { V::LANES } else { last };
            let place = |matrix: Strided<T>, row: usize, vector: usize| {
                matrix.start.add((first + row) * matrix.row + vector * V::LANES)
            };
            let mut sums = [[V::of(0.0); WIDTH]; ROWS];
            macro_rules! each {
                ($row:ident, $vector:ident => $body:expr) => {
                    for $row in 0..ROWS {
                        for $vector in 0..WIDTH {
                            $body;
                        }
                    }
                };
            }

            match (self.epilogue.scale, self.epilogue.term) {
                (None, None) => {}
                (Some(scale), None) => each!(r, v => sums[r][v] = V::splat(*place(scale, r, 0))),
                (None, Some(term)) => each!(r, v => sums[r][v] = V::load_up_to(place(term, r, v), count(v))),
                (Some(scale), Some(term)) => {
                    each!(r, v => sums[r][v] = V::splat(*place(scale, r, 0)) * V::load_up_to(place(term, r, v), count(v)))
                }
            }

            let (mut a, mut b) = (self.a.at(first, 0), self.b.start);
            let (a_row, a_column, b_row) = (self.a.row, self.a.column, self.b.row);
            for _ in 0..self.depth {
                let mut right = [V::of(0.0); WIDTH];
                for v in 0..WIDTH {
                    right[v] = V::load(b.add(v * V::LANES));
                }
                each!(r, v => sums[r][v] = V::splat(*a.add(r * a_row)).mul_add(right[v], sums[r][v]));
                (a, b) = (a.wrapping_add(a_column), b.wrapping_add(b_row));
            }

            match self.epilogue.gate {
                None => {}
                Some(Gate { slope, sign: None }) => {
                    each!(r, v => sums[r][v] = sums[r][v].gate(sums[r][v], V::splat(slope)))
                }
                Some(Gate { slope, sign: Some(sign) }) => {
                    each!(r, v => sums[r][v] = sums[r][v].gate(V::load_up_to(place(sign, r, v), count(v)), V::splat(slope)))
                }
            }
            let out = self.out;
            each!(r, v => sums[r][v].store_up_to(out.start.add((first + r) * out.row + v * V::LANES), count(v)));
        });
        ROWS
    }
}
