//! Iterated local search over causal orders. Each variable in turn moves to its best position, until none gains. The
//! order is then perturbed around a few linked variables and improved again, and the result is kept unless it is worse.
//! The cost of a move does not depend on the number of variables.

use super::family::{Family, Set};
use crate::cadre::constants::{MIN_PATIENCE, WORTHWHILE};
use crate::cadre::structure::Structure;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use rayon::prelude::*;
use std::collections::VecDeque;

/// Differences of cost below this are rounding.
const TOLERANCE: f64 = 1e-4;
/// Ranks are real numbers, and a variable moves into the gap between two. A gap this small is not used until the next
/// perturbation has renumbered the ranks.
const CROWDED: f64 = 1e-8;

/// Another variable that is a same-step candidate parent of this one, or has this one as a candidate.
#[derive(Clone, Copy)]
struct Neighbour {
    other: usize,
    /// `as_parent` has this variable's candidates that need the other to come earlier, and `as_child` the other's
    /// candidates that need this one to come earlier. Either may be empty.
    as_parent: Set,
    as_child: Set,
}

#[derive(Clone, Copy)]
struct State {
    /// Causes have lower ranks.
    rank: f64,
    /// The candidates that are lagged or come earlier, and the terms chosen among them with their cost.
    allowed: Set,
    chosen: Set,
    cost: f64,
}

struct Search<'a, 'b> {
    families: &'b mut [Family<'a>],
    neighbours: &'b [Vec<Neighbour>],
    states: Vec<State>,
    /// The states that the moves since the latest perturbation have replaced.
    undo: Vec<(usize, State)>,
    is_crowded: bool,
    /// The variables whose best position may have changed.
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
}

/// Without `perturbations`, the order stays as it is.
pub(super) fn search(
    mut families: Vec<Family>,
    order: &[usize],
    perturbations: Option<usize>,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Structure> {
    let (variables, neighbours) = (order.len(), neighbours(&families));
    let mut ranks = vec![0.0; variables];
    order.iter().enumerate().for_each(|(position, &variable)| ranks[variable] = position as f64);
    let state = |(variable, family): (usize, &mut Family)| {
        let later = neighbours[variable].iter().filter(|near| ranks[near.other] > ranks[variable]);
        let allowed = later.fold(family.all_parents(), |set, near| set & !near.as_parent);
        let (cost, chosen) = family.best(allowed);
        State { rank: ranks[variable], allowed, chosen, cost }
    };
    let mut search = Search {
        states: families.par_iter_mut().enumerate().map(state).collect(),
        families: &mut families,
        neighbours: &neighbours,
        undo: Vec::new(),
        is_crowded: false,
        queue: VecDeque::new(),
        is_queued: vec![false; variables],
    };
    if let Some(perturbations) = perturbations {
        rng.permutation(variables).into_iter().for_each(|variable| search.enqueue(variable));
        search.settle();
        let mut in_vain = 0;
        for _ in 0..perturbations {
            progress.report(0.0)?;
            in_vain = if search.perturb(rng) > WORTHWHILE { 0 } else { in_vain + 1 };
            if in_vain >= MIN_PATIENCE.max(2 * variables) {
                break;
            }
        }
    }
    let (order, states) = (search.order(), search.states);
    let equations = families.par_iter_mut().zip(&states).with_min_len(8).map(|(family, state)| {
        let chosen = family.improved(state.allowed);
        family.equation(chosen)
    });
    Ok(Structure { equations: equations.collect(), order })
}

fn neighbours(families: &[Family]) -> Vec<Vec<Neighbour>> {
    let mut all = vec![Vec::new(); families.len()];
    for (variable, family) in families.iter().enumerate() {
        for other in family.same_step() {
            let (as_parent, as_child) = (family.after(other), families[other].after(variable));
            all[variable].push(Neighbour { other, as_parent, as_child });
            all[other].extend((as_child == 0).then_some(Neighbour {
                other: variable,
                as_parent: 0,
                as_child: as_parent,
            }));
        }
    }
    all
}

impl Search<'_, '_> {
    fn order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.states.len());
        order.sort_by(|&a, &b| self.states[a].rank.total_cmp(&self.states[b].rank));
        order
    }

    fn enqueue(&mut self, variable: usize) {
        if !std::mem::replace(&mut self.is_queued[variable], true) {
            self.queue.push_back(variable);
        }
    }

    /// The neighbours that are now its parents or children.
    fn linked(&self, variable: usize) -> Vec<usize> {
        let is_linked = |near: &&Neighbour| {
            (self.states[variable].chosen & near.as_parent) | (self.states[near.other].chosen & near.as_child) != 0
        };
        self.neighbours[variable].iter().filter(is_linked).map(|near| near.other).collect()
    }

    /// Moves `variable` to just after this rank. Returns those whose parents changed, and the fall in cost.
    fn place(&mut self, variable: usize, after: f64) -> (Vec<usize>, f64) {
        let ranks = self.neighbours[variable].iter().map(|near| self.states[near.other].rank);
        let next = ranks.filter(|&rank| rank > after).fold(after + 1.0, f64::min);
        if next - after < CROWDED {
            self.is_crowded = true;
            return (Vec::new(), 0.0);
        }
        // The position within the gap depends on the variable's number, so that ranks hardly ever tie.
        let share = 0.25 + 0.5 * variable as f64 / self.states.len() as f64;
        let (rank, mut own) = (after + share * (next - after), self.states[variable].allowed);
        let (mut changed, mut gain) = (Vec::new(), 0.0);
        let mut update = |search: &mut Self, variable: usize, rank: f64, allowed: Set| {
            let (old, (cost, chosen)) = (search.states[variable], search.families[variable].best(allowed));
            search.undo.push((variable, old));
            search.states[variable] = State { rank, allowed, chosen, cost };
            changed.extend((chosen != old.chosen).then_some(variable));
            gain += old.cost - cost;
        };
        for &Neighbour { other, as_parent, as_child } in &self.neighbours[variable] {
            let state = self.states[other];
            let allowed = if state.rank > after { state.allowed | as_child } else { state.allowed & !as_child };
            own = if state.rank > after { own & !as_parent } else { own | as_parent };
            if allowed != state.allowed {
                update(self, other, state.rank, allowed);
            }
        }
        update(self, variable, rank, own);
        (changed, gain)
    }

    /// Slides `variable` from the front past each of its neighbours. Returns the rank after which it is best placed,
    /// if it is not there now.
    fn better_place(&mut self, variable: usize) -> Option<f64> {
        let (mut neighbours, now) = (self.neighbours[variable].clone(), self.states[variable]);
        neighbours.sort_by(|a, b| self.states[a.other].rank.total_cmp(&self.states[b.other].rank));
        let mut own = neighbours.iter().fold(now.allowed, |set, near| set & !near.as_parent);
        let mut wanted = vec![(variable, own)];
        for &Neighbour { other, as_parent, as_child } in &neighbours {
            own |= as_parent;
            wanted.extend((as_child != 0).then_some((other, self.states[other].allowed ^ as_child)));
            wanted.extend((as_parent != 0).then_some((variable, own)));
        }
        let mut costs = Family::best_costs(self.families, &wanted).into_iter();
        let (mut others, mut own_cost) = (0.0, costs.next()?);
        let (mut present, mut best) = (own_cost, (own_cost, self.states[neighbours.first()?.other].rank - 1.0));
        for (at, &Neighbour { other, as_parent, as_child }) in neighbours.iter().enumerate() {
            let state = self.states[other];
            if as_child != 0 {
                let change = costs.next()? - state.cost;
                others += if state.rank > now.rank { change } else { -change };
            }
            if as_parent != 0 {
                own_cost = costs.next()?;
            }
            if state.rank < now.rank {
                present = others + own_cost;
            }
            // Two that are not each other's neighbours may have the same rank, and nothing fits between them.
            let is_gap = neighbours.get(at + 1).is_none_or(|next| self.states[next.other].rank > state.rank);
            if is_gap && others + own_cost < best.0 {
                best = (others + own_cost, state.rank);
            }
        }
        (best.0 < present - TOLERANCE).then_some(best.1)
    }

    /// Returns the fall in cost.
    fn settle(&mut self) -> f64 {
        let mut total = 0.0;
        while let Some(variable) = self.queue.pop_front() {
            self.is_queued[variable] = false;
            let Some(after) = self.better_place(variable) else { continue };
            let (changed, gain) = self.place(variable, after);
            total += gain;
            for changed in changed {
                self.linked(changed).into_iter().chain([changed]).for_each(|other| self.enqueue(other));
            }
        }
        total
    }

    /// Moves a few linked variables to random positions and runs the local search. If the result is worse, all those
    /// moves are undone. Returns the fall in cost.
    fn perturb(&mut self, rng: &mut Rng) -> f64 {
        if std::mem::take(&mut self.is_crowded) {
            self.order()
                .into_iter()
                .enumerate()
                .for_each(|(position, variable)| self.states[variable].rank = position as f64);
        }
        self.undo.clear();
        let (variables, mut total) = (self.states.len(), 0.0);
        let mut variable = rng.below(variables);
        for _ in 0..2 + rng.below(4) {
            let linked = self.linked(variable);
            let (changed, gain) = self.place(variable, self.states[rng.below(variables)].rank);
            total += gain;
            changed.into_iter().for_each(|changed| self.enqueue(changed));
            let Some(&next) = linked.get(rng.below(linked.len())) else { break };
            variable = next;
        }
        total += self.settle();
        if total < -TOLERANCE {
            self.undo.drain(..).rev().for_each(|(variable, state)| self.states[variable] = state);
        }
        total
    }
}
