//! Inverses and log-determinants of a stack of matrices, and the one test for singularity.
//!
//! Changing each entry of A by a relative ε changes its determinant by up to a relative ε Σ |Aᵢⱼ (A⁻¹)ⱼᵢ|.
//! A matrix is singular when rounding alone could do that much: unlike a bound on the pivots, this does not
//! depend on the units of its rows or columns.

use super::{Strided, lanes};
use crate::simd::{Aligned, Float, Vector, enabled};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::{factor, inverse};
use faer::{MatMut, Par};

/// The largest size at which one matrix a lane beats faer, with 16 lanes. `cargo bench --bench batched` shows the crossover.
const MAX_LANE_SIZE: usize = 56;
/// The relative change of the determinant, under rounding, from which a matrix is singular.
const MAX_UNCERTAINTY: f64 = 0.125;

/// The scratch for inverting matrices of one size.
pub(crate) struct Inverter<T> {
    n: usize,
    numbers: Aligned<T>,
    permutations: Vec<usize>,
    faer: Option<MemBuffer>,
}

impl<T: Float> Inverter<T> {
    pub fn new<V: Vector<Scalar = T>>(n: usize) -> Self {
        let on_faer = n > MAX_LANE_SIZE * V::LANES / 16;
        let faer = on_faer.then(|| {
            let factoring = factor::lu_in_place_scratch::<usize, T>(n, n, Par::Seq, Default::default());
            MemBuffer::new(factoring.or(inverse::inverse_scratch::<usize, T>(n, Par::Seq)))
        });
        let length = if on_faer { 2 * n * n } else { 2 * (n * n + n) * V::LANES };
        Inverter { n, numbers: Aligned::new(length), permutations: vec![0; 2 * n], faer }
    }

    /// How many matrices it inverts for the cost of one.
    pub fn together<V: Vector<Scalar = T>>(&self) -> usize {
        if self.faer.is_some() { 1 } else { V::LANES }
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
        out: Strided<T>,
        log_det: Option<Strided<T>>,
    ) {
        let together = self.together::<V>();
        for first in (0..groups).step_by(together) {
            let (a, out, log_det) = (a.skip(first), out.skip(first), log_det.map(|values| values.skip(first)));
            // SAFETY: only matrices that exist are touched.
            unsafe {
                match self.faer {
                    Some(_) => self.on_faer::<V>(a, out, log_det),
                    None => self.in_lanes::<V>(together.min(groups - first), a, out, log_det),
                }
            }
        }
    }

    unsafe fn in_lanes<V: Vector<Scalar = T>>(
        &mut self,
        count: usize,
        a: Strided<T>,
        out: Strided<T>,
        log_det: Option<Strided<T>>,
    ) {
        let (n, scratch) = (self.n, self.numbers.as_mut_ptr());
        let in_lanes = |start: *mut T| Strided::new(start, [1, n * V::LANES, V::LANES]);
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
            in_lanes(inverse.as_mut_ptr().cast()).copy_stack_to::<V>(out, count, n);
            if let Some(values) = log_det {
                let pivots = pivots.as_ptr().cast::<T>();
                for (lane, poison) in poison.lanes().into_iter().enumerate().take(count) {
                    *values.skip(lane).start = ln_product((0..n).map(|k| *pivots.add(k * V::LANES + lane))) + poison;
                }
            }
        })
    }

    unsafe fn on_faer<V: Vector<Scalar = T>>(&mut self, a: Strided<T>, out: Strided<T>, log_det: Option<Strided<T>>) {
        let Inverter { n, numbers, permutations, faer: Some(buffer) } = self else { unreachable!("`run` checks") };
        let (n, stack) = (*n, MemStack::new(buffer));
        let (factors, rest) = numbers.split_at_mut(n * n);
        let result = &mut rest[..n * n];
        let by_columns = |matrix: &mut [T]| Strided::new(matrix.as_mut_ptr(), [0, 1, n]);
        // SAFETY: both are n by n.
        unsafe { a.copy_to::<V>(by_columns(factors), n, n) };
        let mut lu = MatMut::from_column_major_slice_mut(factors, n, n);
        let (forward, backward) = permutations.split_at_mut(n);
        let (_, permutation) = factor::lu_in_place(lu.as_mut(), forward, backward, Par::Seq, stack, Default::default());
        inverse::inverse(
            MatMut::from_column_major_slice_mut(result, n, n),
            lu.as_ref(),
            lu.as_ref(),
            permutation,
            Par::Seq,
            stack,
        );
        let mut ln_det = log_det.map(|_| ln_product((0..n).map(|k| lu[(k, k)])));

        // SAFETY: both are n by n, and the sum stays inside them.
        let sensitivity = unsafe {
            a.copy_to::<V>(by_columns(factors).transposed(), n, n);
            let (transposed, inverse) = (factors.as_ptr(), result.as_ptr());
            enabled!(V, {
                let mut sum = V::of(0.0);
                for at in (0..n * n).step_by(V::LANES) {
                    sum = sum
                        + (V::load_up_to(transposed.add(at), n * n - at) * V::load_up_to(inverse.add(at), n * n - at))
                            .abs();
                }
                sum.sum()
            })
        };
        if sensitivity.is_nan() || sensitivity >= max_sensitivity() {
            result.fill(T::nan());
            ln_det = ln_det.map(|_| T::nan());
        }
        // SAFETY: `out` is n by n, and `log_det` has one value for it.
        unsafe {
            by_columns(result).copy_to::<V>(out, n, n);
            if let Some((values, value)) = log_det.zip(ln_det) {
                *values.start = value;
            }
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
