use super::axes::{self, Map};
use super::descent::optimiser;
use super::drivers::Drivers;
use super::network::Sizes;
use super::relaxed;
use crate::backend::Device;
use crate::base::random::Rng;
use crate::base::{Progress, Result};
use crate::cadre::{Cadre, Problem};
use crate::data::Series;
use crate::graph::Program;
use crate::linalg::dense::{lagged_rows, standardised};
use crate::nn::Array;

/// Each kind of training step that a fit takes, for checking a back end. A little training comes first, since most
/// gradients are zero at the start.
pub(crate) fn example_steps(series: &Series) -> Result<[(&'static str, Program); 4]> {
    const WARM_UP: usize = 40;
    let (problem, _) = Problem::new(series, &Cadre { latents: Some(3), lags: Some(1), ..Cadre::default() })?;
    let (rng, adam) = (&mut Rng::new(0), optimiser(0.007, WARM_UP));
    let start = problem.linear_fits(rng, Progress::SILENT)?.swap_remove(0);
    let (steps, z) = (problem.data.usable_steps(2), standardised(start.drivers.as_ref()));
    let sizes = Sizes { observed: problem.data.variables(), latents: 3, lags: 1, latent_lags: 2 };
    let mut drivers = Drivers::new(&problem, steps.clone(), sizes, &start.structure, z.as_ref(), rng)?;

    drivers.relax(&start.structure, z.as_ref())?;
    drivers.train(WARM_UP, adam.rate, rng.split(), Progress::SILENT)?;
    let with_free_edges = drivers.program(adam, None, rng.split())?;
    relaxed::remove(&mut drivers.weights);
    let sweeping = drivers.program(adam, Some(WARM_UP), rng.split())?;

    let design = lagged_rows(z.as_ref(), &steps, sizes.latent_lags);
    drivers.weights.extend(axes::fit(design.as_ref(), sizes.latents, WARM_UP, Device::Cpu, rng, Progress::SILENT)?);
    let for_axes =
        axes::program(&Array::from_matrix(design.as_ref()), &drivers.weights, WARM_UP, Map::Bent, rng.split())?;
    Ok([
        ("structured step, free edges", with_free_edges),
        ("structured step, scoring", sweeping),
        ("structured step, axes", for_axes),
        ("structured step, joint", drivers.program(adam, None, rng.split())?),
    ])
}
