//! What a fit says of its own reliability, and how it keeps to what it was told.

use crate::knowledge::rules;
use crate::shell::Shell;
use crate::support::{codes, fit, links, noise, series, warning};
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator};
use hindcause::data::{Edge, Knowledge, Series};
use hindcause::eval::{Violation, World, score_graph};

#[test]
fn the_bootstrap_backs_true_edges_and_changes_nothing_else() {
    let truth = World { observed: 16, steps: 3000, ..World::default() }.simulate(31).unwrap();
    let boot = Cadre { bootstrap: 20, ..Cadre::default() }.fit(&truth.data, Progress::SILENT).unwrap();
    assert_eq!(boot.model, fit(&truth.data).model);
    let confidence = boot.confidence.unwrap();
    assert!(
        confidence.iter().map(|found| &found.edge).take(boot.model.graph().edges.len()).eq(&boot.model.graph().edges)
    );
    let real = |edge: &Edge| {
        truth.graph.edges.iter().find(|real| (real.cause, real.effect, real.lag) == (edge.cause, edge.effect, edge.lag))
    };
    let sure = Vec::from_iter(confidence.iter().filter(|found| found.frequency >= 0.9 && found.edge.oriented));
    assert!(sure.len() >= 12 && sure.iter().all(|found| real(&found.edge).is_some()));
    let covering =
        sure.iter().filter(|found| (found.interval[0]..found.interval[1]).contains(&real(&found.edge).unwrap().weight));
    assert!(3 * covering.count() >= 2 * sure.len());
}

#[test]
fn an_interval_has_the_width_that_theory_gives() {
    let rng = &mut Rng::new(6);
    let (a, mut b) = (noise(2500, 0.0, rng), noise(2500, 0.0, rng));
    (1..2500).for_each(|step| b[step] += 3.0 * a[step - 1]);
    let settings = Cadre { bootstrap: 200, ..Cadre::default() };
    let found = settings.fit(&series(&[("a", a), ("b", b)]), Progress::SILENT).unwrap().confidence.unwrap()[0];
    assert_eq!((found.edge.lag, found.frequency), (1, 1.0));
    // Two times 1.96 standard errors of 1 / √2500.
    approx::assert_relative_eq!(found.interval[1] - found.interval[0], 0.0784, max_relative = 0.25);
}

#[test]
fn a_bootstrap_that_finds_no_edge_still_writes_its_table() {
    let shell = Shell::new();
    shell.succeeds("simulate --out world --observed 2 --latents 0 --edges-per-node 0 --steps 3000");
    shell.succeeds("cadre world/data.csv --out fit --bootstrap 3 --lags 0");
    let header = "cause,effect,lag,weight,oriented,standardised_weight,frequency,weight_low,weight_high\n";
    assert_eq!(shell.read("fit/bootstrap.csv"), header);
}

#[test]
fn the_paper_estimator_is_bootstrapped_too() {
    let data = World { observed: 4, steps: 600, ..World::default() }.simulate(8).unwrap().data;
    let paper = PaperSettings { prior_width: 8, steps: 300, threshold: 0.0, ..Default::default() };
    let settings = Cadre { estimator: Estimator::Paper, latents: Some(1), bootstrap: 4, paper, ..Cadre::default() };
    let confidence = settings.fit(&data, Progress::SILENT).unwrap().confidence.unwrap();
    assert!(confidence.len() == 6 && confidence.iter().all(|found| found.frequency == 1.0));
    assert!(confidence.iter().any(|found| found.interval[0] < found.interval[1]));
}

#[test]
fn knowledge_is_honoured_even_against_the_data() {
    let truth = World { observed: 14, steps: 3000, ..World::default() }.simulate(32).unwrap();
    let (names, edges) = (truth.data.names(), &truth.graph.edges);
    let [banned, turned] = [0, 5].map(|at| [&names[edges[at].cause], &names[edges[at].effect]]);
    let text =
        format!("forbid-link,{},{},\nrequire,{},{},0\nrequire,x0,x1,5\n", banned[0], banned[1], turned[1], turned[0]);
    let found =
        links(&Cadre { knowledge: rules(&text), ..Cadre::default() }.fit(&truth.data, Progress::SILENT).unwrap());
    assert!(found.contains(&format!("{} -> {} 0", turned[1], turned[0])) && found.contains(&"x0 -> x1 5".into()));
    assert!(!found.iter().any(|link| banned.iter().all(|name| link.split(' ').any(|word| word == *name))));

    let knowledge = Knowledge { tiers: vec![names[..7].to_vec(), names[7..].to_vec()], ..Knowledge::default() };
    let tiered = Cadre { knowledge, ..Cadre::default() }.fit(&truth.data, Progress::SILENT).unwrap();
    let crossing =
        Vec::from_iter(tiered.model.graph().edges.iter().filter(|edge| (edge.cause < 7) != (edge.effect < 7)));
    assert!(!crossing.is_empty() && crossing.iter().all(|edge| edge.cause < 7 && edge.oriented));
}

#[test]
fn required_edges_survive_the_reversal_of_others() {
    let data = World { observed: 6, steps: 1500, edges_per_node: 2.0, ..World::default() }.simulate(37).unwrap().data;
    let knowledge = rules("require,x0,x1,0\nrequire,x1,x2,0\nrequire,x4,x3,0\nrequire,x5,x0,0\n");
    let fit = Cadre { knowledge, latents: Some(3), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap();
    let found = links(&fit);
    assert!(
        ["x0 -> x1 0", "x1 -> x2 0", "x4 -> x3 0", "x5 -> x0 0"].iter().all(|link| found.contains(&link.to_string())),
        "{found:?}"
    );
    assert!(fit.model.graph().is_acyclic());
}

#[test]
fn a_distance_mask_keeps_edges_between_neighbours() {
    let truth = World { observed: 24, grid_width: Some(6), steps: 4000, ..World::default() }.simulate(33).unwrap();
    let within =
        |km| Cadre { knowledge: Knowledge { max_distance: Some(km), ..Knowledge::default() }, ..Cadre::default() };
    assert!(
        score_graph(within(1300.0).fit(&truth.data, Progress::SILENT).unwrap().model.graph(), &truth.graph).f1 >= 0.95
    );
    // Only the next cells to the north and south are this near.
    let narrow = within(600.0).fit(&truth.data, Progress::SILENT).unwrap();
    let spans = Vec::from_iter(narrow.model.graph().cross_edges().map(|edge| edge.cause.abs_diff(edge.effect)));
    assert!(!spans.is_empty() && spans.iter().all(|&span| span == 6));
}

#[test]
fn ensemble_members_give_one_graph_and_no_member_sees_another() {
    let truth = World { observed: 16, steps: 6000, ..World::default() }.simulate(34).unwrap();
    let part = |member: usize| {
        let rows = (member * 200..(member + 1) * 200).flat_map(|step| truth.data.row(step)).copied();
        (member.to_string(), Series::new(truth.data.names().to_vec(), rows.collect()).unwrap())
    };
    let fit = fit(&Series::stack((0..30).rev().map(part).collect()).unwrap());
    assert!(score_graph(fit.model.graph(), &truth.graph).f1 >= 0.93);
    let alone = fit.model.apply(&part(28).1).unwrap().drivers;
    (0..200).for_each(|step| {
        approx::assert_abs_diff_eq!(alone.row(step), fit.hidden.drivers.row(200 + step), epsilon = 1e-5)
    });
}

#[test]
fn broken_assumptions_are_named() {
    let three = World { observed: 3, steps: 2000, ..World::default() }.simulate(35).unwrap();
    warning(&fit(&three.data), "drivers-not-separable");
    let walks =
        World { observed: 16, steps: 2000, violation: Some(Violation::A2), ..World::default() }.simulate(36).unwrap();
    let with_trends = Cadre { keep_trends: true, ..Cadre::default() };
    warning(&with_trends.fit(&walks.data, Progress::SILENT).unwrap(), "drivers-wander");

    let rng = &mut Rng::new(7);
    let [a, mut seasonal, b, c] = [(); 4].map(|()| noise(1200, 0.0, rng));
    (20..1200).for_each(|step| seasonal[step] += 0.7 * seasonal[step - 20]);
    let switch = Vec::from_iter((0..1200).map(|_| rng.below(3) as f64));
    let data = series(&[("a", a), ("seasonal", seasonal), ("b", b), ("c", c), ("switch", switch)]);
    let fit = Cadre { lags: Some(3), ..Cadre::default() }.fit(&data, Progress::SILENT).unwrap();
    assert_eq!(codes(&fit), ["no-edges", "noise-has-memory", "few-values"]);
    assert!(
        warning(&fit, "noise-has-memory").contains("for \"seasonal\".")
            && warning(&fit, "few-values").contains("in \"switch\".")
    );
}
