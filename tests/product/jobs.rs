//! Restarts and bootstrap replicates as jobs that run elsewhere.

use crate::support::choice;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Estimator, Fit};
use hindcause::eval::{TwoLayers, World};
use hindcause::slcd::{Solver, smoothed::Smoothing};
use hindcause::{Cadre, Error, Moments, Progress, Result, Slcd, jobs};
use std::sync::Mutex;

type Results = Result<Vec<Vec<u8>>>;

/// Has nothing but the bytes, and runs the jobs backward.
fn elsewhere(work: &[u8], count: usize) -> Results {
    let results = (0..count).rev().map(|number| jobs::run(work, number, Progress::SILENT));
    Ok(results.collect::<Result<Vec<_>>>()?.into_iter().rev().collect())
}

fn contents(fit: &Fit) -> (Vec<u8>, String) {
    (fit.model.to_bytes().unwrap(), format!("{:?}", (&fit.confidence, &fit.choices, &fit.warnings, &fit.hidden)))
}

#[test]
fn cadre_has_the_same_bits_with_an_executor() {
    let data =
        World { observed: 5, latent: 1, steps: 300, missing: 0.02, ..World::default() }.simulate(0).unwrap().data;
    let structured = Cadre { latents: Some(1), restarts: Some(3), bootstrap: 4, ..Cadre::default() };
    let paper = PaperSettings { steps: 100, prior_width: 8, threshold: 0.01, ..PaperSettings::default() };
    for settings in [Cadre { estimator: Estimator::Paper, paper, ..structured.clone() }, structured] {
        let counts = Mutex::new(Vec::new());
        let executor = |work: &[u8], count: usize, _: Progress| {
            counts.lock().unwrap().push(count);
            elsewhere(work, count)
        };
        let shared = settings.fit(&data, Progress::SILENT.sharing(&executor)).unwrap();
        assert_eq!(contents(&shared), contents(&settings.fit(&data, Progress::SILENT).unwrap()));
        assert_eq!(counts.into_inner().unwrap(), [3, 4]);

        let reason = &shared.choices.last().unwrap().reason;
        let scores =
            reason.trim_end_matches('.').split(", ").map(|part| part.rsplit(' ').next().unwrap().parse().unwrap());
        let scores: Vec<f64> = scores.collect();
        assert!(scores.iter().all(|&score| score <= scores[choice(&shared, "start")]), "{reason}");
        assert!(scores.iter().any(|&score| score != scores[0]), "{reason}");
    }
}

#[test]
fn so_has_slcd_with_several_starts_to_a_job() {
    let moments = Moments::of(&TwoLayers::random(8, 500, 0.1, 0).unwrap().data).unwrap();
    for (solver, restarts) in [(Solver::SmoothedRank, 150), (Solver::Published, 3)] {
        let smoothing = Smoothing { restarts: Some(restarts), ..Smoothing::default() };
        let settings = Slcd { solver, smoothing, ..Slcd::default() };
        let executor = |work: &[u8], count: usize, _: Progress| {
            assert_eq!(count, restarts.min(128));
            elsewhere(work, count)
        };
        let [here, there] = [Progress::SILENT, Progress::SILENT.sharing(&executor)]
            .map(|progress| format!("{:?}", settings.solve(&moments, progress).unwrap()));
        assert_eq!(here, there);
    }
}

#[test]
fn lost_swapped_and_foreign_jobs_are_refused() {
    let moments = Moments::of(&TwoLayers::random(8, 500, 0.1, 0).unwrap().data).unwrap();
    let refusal = |executor: fn(&[u8], usize) -> Results| {
        let settings = Slcd { solver: Solver::SmoothedRank, ..Slcd::default() };
        match settings.solve(&moments, Progress::SILENT.sharing(&|work, count, _| executor(work, count))) {
            Err(Error::Input(message)) => message,
            other => panic!("{other:?}"),
        }
    };
    assert!(refusal(|work, count| elsewhere(work, count - 1)).contains("3 results for 4 jobs"));
    assert!(refusal(|work, count| elsewhere(work, count + 1)).contains("no job 4"));
    assert!(refusal(|work, count| Ok(elsewhere(work, count)?.into_iter().rev().collect())).contains("job 3 for job 0"));
    assert!(refusal(|work, count| elsewhere(&work[..work.len() / 2], count)).contains("damaged"));
    assert!(refusal(|work, count| elsewhere(&[&[work[0], b'X'], &work[2..]].concat(), count)).contains("hindcause X"));
}
