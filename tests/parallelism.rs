//! Alone in its binary, since faer's parallelism is set for the whole process.

use hindcause::base::Progress;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator};
use hindcause::data::Moments;
use hindcause::eval::{TwoLayers, World};
use hindcause::forecast::Forecaster;
use hindcause::slcd::{Slcd, Solver};

/// Another crate can turn that setting to threads, which would change the bits of whatever reads it.
#[test]
fn no_fit_reads_the_global_parallelism_of_faer() {
    // From here on, reading it panics.
    faer::disable_global_parallelism();

    let world = World { observed: 8, latent: 2, steps: 600, nonlinear: true, missing: 0.02, ..World::default() };
    let (data, structured) = (world.simulate(0).unwrap().data, Cadre { latents: Some(2), ..Cadre::default() });
    let paper = PaperSettings { steps: 20, prior_width: 8, ..Default::default() };
    for settings in [Cadre { estimator: Estimator::Paper, paper, ..structured.clone() }, structured] {
        let model = settings.fit(&data, Progress::SILENT).unwrap().model;
        assert_eq!(model.apply(&data).unwrap().drivers.names().len(), 2);
    }
    Forecaster::new(3).fit(&data, Progress::SILENT).unwrap();

    let moments = Moments::of(&TwoLayers::random(20, 200, 0.1, 0).unwrap().data).unwrap();
    for solver in [Solver::Exchange, Solver::SmoothedRank] {
        Slcd { solver, ..Slcd::default() }.solve(&moments, Progress::SILENT).unwrap();
    }
}
