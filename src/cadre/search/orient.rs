//! Decides which same-step edges of a structure have a direction that the data support.
//!
//! An edge has one when reversing it fits clearly worse, when it is part of a collider, or when Meek's rules derive it
//! from such edges.

use super::family::Family;
use super::{Evidence, Structure};
use crate::data::Edge;
use std::collections::BTreeSet;

/// The edges of a structure, with weights on standardised variables.
pub(in crate::cadre) fn edges(structure: &Structure, evidence: &Evidence) -> Vec<Edge> {
    let (variables, directed) = (structure.order.len(), directed(structure, evidence));
    let mut edges = Vec::new();
    for (effect, equation) in structure.equations.iter().enumerate() {
        for (&parent, &weight) in equation.parents.iter().zip(&equation.weights) {
            let oriented = directed.contains(&(parent, effect));
            edges.push(Edge {
                cause: parent % variables,
                effect,
                lag: parent / variables,
                weight,
                standardised_weight: weight,
                oriented,
            });
        }
    }
    edges
}

fn directed(structure: &Structure, evidence: &Evidence) -> BTreeSet<(usize, usize)> {
    let parents = |column: usize| structure.equations.get(column).map_or(&[][..], |equation| &equation.parents);
    let adjacent = |a: usize, b: usize| parents(a).contains(&b) || parents(b).contains(&a);
    let all: Vec<(usize, usize)> =
        structure.order.iter().flat_map(|&effect| parents(effect).iter().map(move |&cause| (cause, effect))).collect();
    let is_evident = |&(cause, effect): &(usize, usize)| {
        let in_collider = parents(effect).iter().any(|&other| other != cause && !adjacent(other, cause));
        cause >= structure.order.len()
            || in_collider
            || cost_of_reversing(evidence, cause, effect, [parents(cause), parents(effect)].concat()) > evidence.penalty
    };
    let mut directed: BTreeSet<_> = all.iter().copied().filter(is_evident).collect();
    loop {
        let follows = |&(cause, effect): &(usize, usize)| {
            let known = |from: usize, to: usize| directed.contains(&(from, to));
            let would_collide =
                parents(cause).iter().any(|&earlier| known(earlier, cause) && !adjacent(earlier, effect));
            let would_cycle = parents(effect).iter().any(|&between| known(cause, between) && known(between, effect));
            let colliding: Vec<usize> = parents(effect)
                .iter()
                .copied()
                .filter(|&other| known(other, effect) && adjacent(other, cause))
                .collect();
            let either = colliding.iter().any(|&a| colliding.iter().any(|&b| a != b && !adjacent(a, b)));
            !known(cause, effect) && (would_collide || would_cycle || either)
        };
        let derived: Vec<_> = all.iter().copied().filter(follows).collect();
        if derived.is_empty() {
            return directed;
        }
        directed.extend(derived);
    }
}

/// How much log likelihood the pair loses if the edge is reversed, when both have all the parents of either.
/// With noise of constant variance, that is exactly none.
fn cost_of_reversing(evidence: &Evidence, cause: usize, effect: usize, mut shared: Vec<usize>) -> f64 {
    shared.retain(|&parent| parent != cause);
    shared.sort_unstable();
    shared.dedup();
    let cost_of_link = |from: usize, to: usize| {
        let (family, positions) =
            (Family::new(evidence, to, [&shared[..], &[from]].concat()), Vec::from_iter(0..=shared.len()));
        family.fit(&positions).0 - family.fit(&positions[..shared.len()]).0
    };
    cost_of_link(effect, cause) - cost_of_link(cause, effect)
}
