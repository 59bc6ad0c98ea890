//! Inverses and log-determinants of a stack of matrices, and the one test for singularity.
//!
//! Changing each entry of A by a relative ε changes its determinant by up to a relative ε Σ |Aᵢⱼ (A⁻¹)ⱼᵢ|.
//! A matrix is singular when rounding alone could do that much: unlike a bound on the pivots, this does not
//! depend on the units of its rows or columns.

use super::blocked::Eliminator;
use super::{Strided, StridedMut, lanes};
use crate::simd::{Aligned, Float, Vector, enabled};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::{factor, inverse};
use faer::{MatMut, Par};

/// The largest sizes at which one matrix a lane is fastest, with 16 lanes, and at which our elimination beats faer's LU.
/// `cargo bench --bench batched` shows the crossovers.
const MAX_LANE_SIZE: usize = 28;
const MAX_BLOCKED_SIZE: usize = 256;
/// The relative change of the determinant, under rounding, from which a matrix is singular.
const MAX_UNCERTAINTY: f64 = 0.125;

/// The scratch for inverting matrices of one size.
pub(crate) struct Inverter<T> {
    n: usize,
    numbers: Aligned<T>,
    method: Method<T>,
}

enum Method<T> {
    InLanes,
    Blocked(Eliminator<T>),
    Faer { permutations: Vec<usize>, buffer: MemBuffer },
}

impl<T: Float> Inverter<T> {
    pub fn new<V: Vector<Scalar = T>>(n: usize) -> Self {
        let stride = n.next_multiple_of(V::LANES);
        let (method, length) = if n <= MAX_LANE_SIZE * (V::LANES + 16) / 32 {
            (Method::InLanes, 2 * (n * n + n) * V::LANES)
        } else if n <= MAX_BLOCKED_SIZE {
            (Method::Blocked(Eliminator::new(n, stride)), 3 * n * stride)
        } else {
            let factoring = factor::lu_in_place_scratch::<usize, T>(n, n, Par::Seq, Default::default());
            let buffer = MemBuffer::new(factoring.or(inverse::inverse_scratch::<usize, T>(n, Par::Seq)));
            (Method::Faer { permutations: vec![0; 2 * n], buffer }, 3 * n * stride)
        };
        Inverter { n, numbers: Aligned::new(length), method }
    }

    /// How many matrices it inverts for the cost of one.
    pub fn together<V: Vector<Scalar = T>>(&self) -> usize {
        if matches!(self.method, Method::InLanes) { V::LANES } else { 1 }
    }

    pub fn size(&self) -> usize {
        self.n
    }

    /// Writes the inverses and, if asked, each `ln |det|`. Both are NaN for a singular or non-finite matrix.
    /// # Safety
    /// See the module above; `V` is the vector that `new` was given.
    pub unsafe fn run<V: Vector<Scalar = T>>(
        &mut self,
        groups: usize,
        a: Strided<T>,
        out: StridedMut<T>,
        log_det: Option<StridedMut<T>>,
    ) {
        let together = self.together::<V>();
        for first in (0..groups).step_by(together) {
            let (a, out, log_det) = (a.skip(first), out.skip(first), log_det.map(|values| values.skip(first)));
            // SAFETY: only matrices that exist are touched.
            unsafe {
                match self.method {
                    Method::InLanes => self.in_lanes::<V>(together.min(groups - first), a, out, log_det),
                    _ => self.alone::<V>(a, out, log_det),
                }
            }
        }
    }

    unsafe fn in_lanes<V: Vector<Scalar = T>>(
        &mut self,
        count: usize,
        a: Strided<T>,
        out: StridedMut<T>,
        log_det: Option<StridedMut<T>>,
    ) {
        let (n, scratch) = (self.n, self.numbers.as_mut_ptr());
        let in_lanes = |start: *mut T| StridedMut::new(start, [1, n * V::LANES, V::LANES]);
        // SAFETY: the scratch is aligned for vectors, and holds two matrices and two rows of them.
        enabled!(V, unsafe {
            a.copy_stack_to::<V>(in_lanes(scratch), count, n);
            let vectors = std::slice::from_raw_parts_mut(scratch.cast::<V>(), 2 * (n * n + n));
            let (original, rest) = vectors.split_at_mut(n * n);
            let (inverse, rest) = rest.split_at_mut(n * n);
            let (chosen, pivots) = rest.split_at_mut(n);
            inverse.copy_from_slice(original);
            lanes::invert(n, inverse, chosen, pivots);

            let mut sensitivity = V::of(0.0);
            for i in 0..n {
                let mut row = V::of(0.0);
                for j in 0..n {
                    row = row + (original[i * n + j] * inverse[j * n + i]).abs();
                }
                sensitivity = sensitivity + row;
            }
            let poison = V::select(V::splat(max_sensitivity()).above(sensitivity), V::of(0.0), V::of(f64::NAN));
            for entry in inverse.iter_mut() {
                *entry = *entry + poison;
            }
            in_lanes(inverse.as_mut_ptr().cast()).read_only().copy_stack_to::<V>(out, count, n);
            if let Some(values) = log_det {
                let pivots = pivots.as_ptr().cast::<T>();
                for (lane, poison) in poison.lanes().into_iter().enumerate().take(count) {
                    *values.skip(lane).start = ln_product((0..n).map(|k| *pivots.add(k * V::LANES + lane))) + poison;
                }
            }
        })
    }

    unsafe fn alone<V: Vector<Scalar = T>>(
        &mut self,
        a: Strided<T>,
        out: StridedMut<T>,
        log_det: Option<StridedMut<T>>,
    ) {
        let (n, stride) = (self.n, self.n.next_multiple_of(V::LANES));
        let (transposed, rest) = self.numbers[..3 * n * stride].split_at_mut(n * stride);
        let (table, result) = rest.split_at_mut(n * stride);
        let by_rows = |matrix: &mut [T]| StridedMut::new(matrix.as_mut_ptr(), [0, stride, 1]);
        // SAFETY: all three have n rows of whole vectors, and `a` is n by n.
        let is_inverted = unsafe {
            // Pivots are then sought along rows, and the padding stays zero.
            a.copy_to::<V>(by_rows(transposed).transposed(), n, n);
            table.copy_from_slice(transposed);
            match &mut self.method {
                Method::Blocked(eliminator) => {
                    let is_inverted = eliminator.run::<V>(by_rows(table));
                    let rows = || eliminator.columns.iter().map(|column| column * stride).enumerate();
                    rows().for_each(|(from, to)| {
                        result[to..][..stride].copy_from_slice(&table[from * stride..][..stride])
                    });
                    by_rows(result).read_only().transposed().copy_to::<V>(by_rows(table), n, n);
                    rows().for_each(|(to, from)| {
                        result[to * stride..][..stride].copy_from_slice(&table[from..][..stride])
                    });
                    log_det.into_iter().for_each(|value| *value.start = ln_product(eliminator.pivots.iter().copied()));
                    is_inverted
                }
                Method::Faer { permutations, buffer } => {
                    let [mut lu, inverse] = [&mut *table, &mut *result]
                        .map(|matrix| MatMut::from_column_major_slice_with_stride_mut(matrix, n, n, stride));
                    let ((forward, backward), stack) = (permutations.split_at_mut(n), MemStack::new(buffer));
                    let (_, order) =
                        factor::lu_in_place(lu.as_mut(), forward, backward, Par::Seq, stack, Default::default());
                    inverse::inverse(inverse, lu.as_ref(), lu.as_ref(), order, Par::Seq, stack);
                    log_det.into_iter().for_each(|value| *value.start = ln_product((0..n).map(|k| lu[(k, k)])));
                    by_rows(result).read_only().transposed().copy_to::<V>(by_rows(table), n, n);
                    result.copy_from_slice(table);
                    true
                }
                Method::InLanes => unreachable!("`run` checks"),
            }
        };

        let (transposed, inverse) = (transposed.as_ptr(), result.as_ptr());
        // SAFETY: both are whole vectors.
        let sensitivity = enabled!(V, unsafe {
            let mut sum = V::of(0.0);
            for at in (0..n * stride).step_by(V::LANES) {
                sum = sum + (V::load(transposed.add(at)) * V::load(inverse.add(at))).abs();
            }
            sum.sum()
        });
        // SAFETY: `out` is n by n, and `log_det` has one value for it.
        unsafe {
            if !is_inverted || sensitivity.is_nan() || sensitivity >= max_sensitivity() {
                result.fill(T::nan());
                log_det.into_iter().for_each(|value| *value.start = T::nan());
            }
            by_rows(result).read_only().copy_to::<V>(out, n, n);
        }
    }
}

#[inline(always)]
pub(crate) fn max_sensitivity<T: Float>() -> T {
    T::of(MAX_UNCERTAINTY) / <T as num_traits::Float>::epsilon()
}

/// `ln |product|`, taking a logarithm only when the running product nears the end of its range.
fn ln_product<T: Float>(factors: impl Iterator<Item = T>) -> T {
    let (mut sum, mut product) = (0.0, 1.0f64);
    for factor in factors {
        let size = factor.into().abs();
        if (1e-300..1e300).contains(&(product * size)) {
            product *= size;
        } else {
            (sum, product) = (sum + product.ln(), size);
        }
    }
    T::of(sum + product.ln())
}
