use super::axes::{self, Map};
use super::candidate::Candidate;
use super::descent::optimiser;
use super::{modulation, relaxed, training};
use crate::cadre::constants::RATE;
use crate::cadre::excerpt::Excerpt;
use crate::cadre::problem::Problem;
use crate::cadre::settings::Cadre;
use crate::cadre::structure::{BasisTerm, Kind};
use hindcause_engine::backend::Device;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::graph::Program;
use hindcause_engine::linalg::dense::{lagged_rows, standardised};
use hindcause_engine::nn::Array;
use hindcause_series::Series;

/// Each kind of training step that a fit takes, for checking a back end. A little training comes first, since most
/// gradients are zero at the start.
pub fn example_steps(series: &Series) -> Result<[(&'static str, Program); 4]> {
    const WARM_UP: usize = 40;
    let settings =
        Cadre { latents: Some(3), lags: Some(1), latent_lags: Some(2), driver_delay: Some(1), ..Cadre::default() };
    let (rng, adam) = (&mut Rng::new(0), optimiser(RATE, WARM_UP));
    let (problem, _) = Problem::new(&Excerpt::new(series, &settings), &settings, rng)?;
    let start = problem.linear_fits(rng, Progress::SILENT)?.swap_remove(0);
    let mut candidate = Candidate::new(&problem, &start, rng)?;
    for equation in &mut candidate.structure.equations {
        let basis_term = |&parent: &usize| BasisTerm { parent, kind: Kind::Modulation, weights: vec![0.0; 3] };
        equation.basis_terms.extend(equation.parents.first().map(basis_term));
    }

    candidate.relax(1.0)?;
    candidate.train(WARM_UP, RATE, rng.split(), Progress::SILENT)?;
    candidate
        .weights
        .extend(modulation::weights(&candidate.structure).map(|weights| (modulation::WEIGHTS.into(), weights)));
    let with_free_edges = training::program(&candidate, adam, None, rng.split())?;
    relaxed::remove(&mut candidate.weights);
    let sweeping = training::program(&candidate, adam, Some(WARM_UP), rng.split())?;

    let design = lagged_rows(standardised(start.drivers.as_ref()).as_ref(), &problem.data.usable_steps(2), 2);
    candidate.weights.extend(axes::fit(design.as_ref(), 3, WARM_UP, Device::Cpu, rng, Progress::SILENT)?);
    let for_axes =
        axes::program(&Array::from_matrix(design.as_ref()), &candidate.weights, WARM_UP, Map::Bent, rng.split())?;
    Ok([
        ("structured step, free edges", with_free_edges),
        ("structured step, scoring", sweeping),
        ("structured step, axes", for_axes),
        ("structured step, joint", training::program(&candidate, adam, None, rng.split())?),
    ])
}
