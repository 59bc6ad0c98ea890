//! The order search and the orientation rules, on linear Gaussian models whose graphs are known.

use super::{Evidence, Rules, directions};
use crate::cadre::covariance::Covariance;
use crate::cadre::discrete::Discrete;
use crate::cadre::structure::{Equation, Structure};
use faer::Mat;
use hindcause_engine::base::Progress;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::standardised;
use hindcause_series::Constraints;
use std::borrow::Cow;
use std::collections::BTreeSet;

const ROWS: usize = 4000;

/// A cause and its effect. Causes have the lower numbers.
type Link = (usize, usize);

/// Gives `test` the evidence of a sample from the model that has these edges, and the model's own structure.
fn with_sample<T>(edges: &[Link], test: impl FnOnce(&Evidence, Structure) -> T) -> T {
    let (variables, mut rng) = (edges.iter().map(|edge| edge.1 + 1).max().unwrap(), Rng::new(0));
    let parents = |effect: usize| Vec::from_iter(edges.iter().filter(|edge| edge.1 == effect).map(|edge| edge.0));
    let mut values = Mat::from_fn(ROWS, variables, |_, _| rng.normal());
    for (effect, cause) in (0..variables).flat_map(|effect| parents(effect).into_iter().map(move |own| (effect, own))) {
        (0..ROWS).for_each(|row| values[(row, effect)] += 0.6 * values[(row, cause)]);
    }
    let (values, constraints, discrete) =
        (standardised(values.as_ref()), Constraints::none(variables), Discrete::default());
    let rules = Rules {
        variables,
        constraints: &constraints,
        discrete: &discrete,
        deterministic: values.subcols(0, 0),
        most_neighbours: variables,
        lags: 0,
        screened_lags: 0,
        nonlinear: false,
        varying: false,
        in_time: false,
    };
    let equation = |effect| Equation::linear(parents(effect), vec![0.0; parents(effect).len()], 1.0);
    let truth = Structure { order: (0..variables).collect(), equations: (0..variables).map(equation).collect() };
    let covariance = Covariance::new([Cow::Borrowed(&values)].into_iter(), [ROWS, variables], 0.0);
    let evidence = Evidence::pooled(rules, covariance, ROWS, &truth);
    test(&evidence, truth.refit(&evidence))
}

fn links(structure: &Structure) -> BTreeSet<Link> {
    structure.links().collect()
}

/// The edges of the true graph that get a direction.
fn oriented(edges: &[Link]) -> Vec<Link> {
    with_sample(edges, |evidence, truth| directions(&truth, evidence).known.into_iter().collect())
}

#[test]
fn the_search_recovers_an_identifiable_graph_from_the_reverse_order() {
    let edges = [(0, 2), (1, 2), (2, 4), (3, 4), (4, 5)];
    with_sample(&edges, |evidence, _| {
        let (mut start, mut rng) = (Structure::required(6, evidence.rules.constraints), Rng::new(1));
        start.order.reverse();
        // In this order every collider costs a further edge, so the search has to move variables.
        let fixed = start.search_in_order(evidence, &start.order, &mut rng).unwrap();
        assert!(fixed.order == start.order && links(&fixed).len() > edges.len());

        let found = start.search(evidence, evidence.rules.perturbations(), &mut rng, Progress::SILENT).unwrap();
        assert_eq!(links(&found), BTreeSet::from(edges));
        let position = |variable| found.order.iter().position(|&own| own == variable);
        assert!(edges.iter().all(|&(cause, effect)| position(cause) < position(effect)));
    });
}

#[test]
fn a_fixed_order_gives_only_edges_that_run_forward_in_it() {
    with_sample(&[(0, 1), (1, 2)], |evidence, truth| {
        let found = truth.search_in_order(evidence, &[2, 1, 0], &mut Rng::new(1)).unwrap();
        assert_eq!(links(&found), BTreeSet::from([(2, 1), (1, 0)]));
    });
}

#[test]
fn a_gaussian_chain_or_fork_has_no_direction() {
    assert_eq!(oriented(&[(0, 1), (1, 2)]), []);
    assert_eq!(oriented(&[(0, 1), (0, 2)]), []);
}

#[test]
fn a_collider_is_oriented_unless_its_parents_are_adjacent() {
    assert_eq!(oriented(&[(0, 2), (1, 2)]), [(0, 2), (1, 2)]);
    assert_eq!(oriented(&[(0, 1), (0, 2), (1, 2)]), []);
}

#[test]
fn meeks_first_rule_makes_no_new_collider() {
    assert_eq!(oriented(&[(0, 2), (1, 2), (2, 3), (3, 4)]), [(0, 2), (1, 2), (2, 3), (3, 4)]);
}

#[test]
fn meeks_second_rule_makes_no_cycle() {
    // The collider at 2 and the first rule give 0 -> 2 -> 3, and only the second rule gives 0 -> 3.
    assert_eq!(oriented(&[(0, 2), (1, 2), (2, 3), (0, 3)]), [(0, 2), (0, 3), (1, 2), (2, 3)]);
}

#[test]
fn a_collider_does_not_orient_the_edges_from_its_common_ancestor() {
    let found = oriented(&[(0, 1), (0, 2), (0, 3), (1, 3), (2, 3)]);
    assert!(found.contains(&(1, 3)) && found.contains(&(2, 3)), "{found:?}");
    assert!(!found.contains(&(0, 1)) && !found.contains(&(0, 2)), "{found:?}");
}
