//! The published estimator with lags, higher orders and background knowledge.

use crate::knowledge::rules;
use approx::assert_abs_diff_eq;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator, Fit, Model};
use hindcause::data::{Edge, Knowledge, Series};

const NAMES: [&str; 4] = ["lat0_lon0", "lat0_lon1", "lat0_lon2", "lat0_lon9"];

/// The first column drives the second at once, and the third two steps later. The fourth follows its own past.
fn data() -> Series {
    let (mut rng, mut rows) = (Rng::new(3), vec![[0.0; 4]; 2]);
    for step in 2..2000 {
        let [a, b, c, d] = [(); 4].map(|()| rng.normal());
        rows.push([a, a + b, 2.0 * rows[step - 2][0] + c, 0.7 * rows[step - 1][3] + d]);
    }
    Series::new(NAMES.map(String::from).into(), rows.concat()).unwrap().with_seams(vec![900]).unwrap()
}

fn settings(steps: usize) -> Cadre {
    let paper = PaperSettings { prior_width: 8, prior_depth: 1, batch: 64, steps, ..Default::default() };
    Cadre { estimator: Estimator::Paper, latents: Some(1), paper, ..Cadre::default() }
}

fn fit(settings: Cadre) -> Fit {
    settings.fit(&data(), Progress::SILENT).unwrap()
}

fn edge(fit: &Fit, wanted: (usize, usize, usize)) -> Option<Edge> {
    fit.model.graph().edges.iter().copied().find(|edge| (edge.cause, edge.effect, edge.lag) == wanted)
}

#[test]
fn lagged_edges_and_higher_orders_are_fitted_and_stored() {
    let mut settings = Cadre { lags: Some(2), latent_lags: Some(3), ..settings(1500) };
    let fit = self::fit(settings.clone());
    assert_abs_diff_eq!(edge(&fit, (0, 2, 2)).unwrap().weight, 2.0, epsilon = 0.3);
    assert_abs_diff_eq!(edge(&fit, (3, 3, 1)).unwrap().weight, 0.7, epsilon = 0.15);
    assert_eq!(fit.model.graph().edges.iter().filter(|edge| edge.lag > 0).count(), 2);
    assert_eq!(Vec::from_iter((0..2000).filter(|&step| fit.hidden.sources.row(step)[2].is_nan())), [0, 1, 900, 901]);

    let applied = Model::from_bytes(&fit.model.to_bytes().unwrap()).unwrap().apply(&data()).unwrap();
    assert!(applied.drivers == fit.hidden.drivers && applied.sources.row(77) == fit.hidden.sources.row(77));

    (settings.latents, settings.paper.steps, settings.paper.threshold) = (Some(3), 1, 0.0);
    let everything = self::fit(settings).model;
    let at_lag = |lag| everything.latent_graph().edges.iter().filter(|edge| edge.lag == lag).count();
    assert_eq!([0, 1, 2, 3, 4].map(at_lag), [3, 9, 9, 9, 0]);
}

#[test]
fn knowledge_is_honoured() {
    let knowledge = rules(
        "require,lat0_lon1,lat0_lon0\nrequire,lat0_lon9,lat0_lon1,2\nforbid,lat0_lon0,lat0_lon2\nforbid,lat0_lon9,lat0_lon9,1",
    );
    let fit = fit(Cadre { knowledge, ..settings(600) });
    assert!(edge(&fit, (1, 0, 0)).unwrap().oriented && edge(&fit, (3, 1, 2)).unwrap().weight.abs() < 0.15);
    assert_eq!([(0, 1, 0), (0, 2, 2), (3, 3, 1)].map(|forbidden| edge(&fit, forbidden)), [None; 3]);
    // With the step before ruled out, the one before that stands in for it.
    assert!(edge(&fit, (3, 3, 2)).unwrap().weight > 0.3);
}

#[test]
fn a_distance_mask_starts_from_the_spatial_autoregression() {
    assert_eq!(fit(settings(1)).model.graph().edges, []);
    let near = fit(Cadre { knowledge: Knowledge { max_distance: Some(120.0), ..Default::default() }, ..settings(1) });
    let [link] = near.model.graph().edges[..] else { panic!("{:?}", near.model.graph()) };
    assert_eq!((link.cause + link.effect, link.oriented), (1, false));
    // Half their correlation w, which Corollary 2.2 reads as w / (1 - w²) in a cycle of two.
    assert_abs_diff_eq!(link.standardised_weight, 0.40, epsilon = 0.08);
}

#[test]
fn a_model_stored_without_lags_has_the_published_orders() {
    let model = fit(settings(1)).model;
    let mut bytes = model.to_bytes().unwrap();
    let orders = br#",\"lags\":0,\"latent_lags\":1"#;
    let at = bytes.windows(orders.len()).position(|window| window == orders).unwrap();
    bytes[at + 10] = b'2';
    assert!(Model::from_bytes(&bytes).unwrap_err().to_string().contains("do not fit together"));
    bytes[at..][..orders.len()].fill(b' ');
    assert_eq!(Model::from_bytes(&bytes).unwrap(), model);
}
