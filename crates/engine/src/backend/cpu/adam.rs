use super::tile::Tile;
use crate::base::shape;
use crate::graph::AdamUpdate;
use crate::plan::View;
use crate::simd::{VectorF32, enabled};

/// Moments that decay below this become zero, since arithmetic on subnormal numbers is very slow on some processors.
const NEGLIGIBLE: f64 = 1e-30;

/// # Safety
/// The views are valid for the tile, and each is contiguous.
pub(super) unsafe fn run<V: VectorF32>(update: &AdamUpdate<View>, tile: Tile) {
    let length = shape::count(update.parameter.shape);
    let AdamUpdate { parameter, mean, square, gradient, controls, decay } = update.map(|view| tile.start(&view));
    let (gradient, controls) = (gradient.cast_const(), controls.cast_const());
    // SAFETY: there are three controls, and every other access is below `length`.
    enabled!(V, unsafe {
        if *controls > 0.0 {
            let (scale, rate, epsilon) = (V::splat(*controls), V::splat(-*controls.add(1)), V::splat(*controls.add(2)));
            for at in (0..length).step_by(V::LANES) {
                let left = length - at;
                let g = V::load_up_to(gradient.add(at), left) * scale;
                let (m, v) = (V::load_up_to(mean.add(at), left), V::load_up_to(square.add(at), left));
                let m = flush((g - m).mul_add(V::of(1.0 - decay[0]), m));
                let v = flush((g * g - v).mul_add(V::of(1.0 - decay[1]), v));
                m.store_up_to(mean.add(at), left);
                v.store_up_to(square.add(at), left);
                (m / (v.sqrt() + epsilon))
                    .mul_add(rate, V::load_up_to(parameter.add(at), left))
                    .store_up_to(parameter.add(at), left);
            }
        }
    })
}

#[inline(always)]
fn flush<V: VectorF32>(x: V) -> V {
    V::select(V::of(NEGLIGIBLE).above(x.abs()), V::of(0.0), x)
}
