//! Which variables of a large graph to show, and in which order.

use super::by_strength;
use hindcause_series::{CausalGraph, Edge};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Visits the variables that these edges join. It starts from the strongest edge, and again whenever it is stuck.
/// Of the edges that lead on it takes the one of most `priority`, which is given the edge's rank by strength and the
/// number of variables visited when the edge was reached.
fn walk(variables: usize, edges: &[&Edge], priority: fn(usize, usize) -> (usize, Reverse<usize>)) -> Vec<usize> {
    let mut neighbours = vec![Vec::new(); variables];
    for (rank, edge) in edges.iter().enumerate() {
        neighbours[edge.cause].push((rank, edge.effect));
        neighbours[edge.effect].push((rank, edge.cause));
    }
    let (mut order, mut is_visited) = (Vec::new(), vec![false; variables]);
    for start in edges {
        let mut open = BinaryHeap::from([(priority(0, 0), start.cause)]);
        while let Some((_, variable)) = open.pop() {
            if !std::mem::replace(&mut is_visited[variable], true) {
                order.push(variable);
                open.extend(neighbours[variable].iter().map(|&(rank, next)| (priority(rank, order.len()), next)));
            }
        }
    }
    order
}

/// The variables of these edges, depth first, so that linked ones lie side by side.
pub(super) fn linked_together<'a>(graph: &CausalGraph, edges: impl IntoIterator<Item = &'a Edge>) -> Vec<usize> {
    walk(graph.names.len(), &by_strength(edges), |rank, visited| (visited, Reverse(rank)))
}

/// Up to `most` variables, grown from the strongest edge along the strongest edges, and all the edges among them.
pub(super) fn strongest_part(graph: &CausalGraph, most: usize) -> Vec<&Edge> {
    let mut is_chosen = vec![false; graph.names.len()];
    let reached = walk(graph.names.len(), &by_strength(graph.cross_edges()), |rank, _| (0, Reverse(rank)));
    reached.into_iter().take(most).for_each(|variable| is_chosen[variable] = true);
    by_strength(graph.edges.iter().filter(|edge| is_chosen[edge.cause] && is_chosen[edge.effect]))
}
