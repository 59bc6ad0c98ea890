//! The readings of same-step links whose direction is in doubt.
//!
//! Models that differ only in such directions predict alike from one step to the next. They differ in what else moves,
//! within the step, when the cause is pushed. So a reading needs no equations of its own: it is a shift of the other
//! variables' inputs that goes with each push.

use super::posterior::Draw;
use super::regression::Doubts;
use crate::cadre::system::System;
use hindcause_engine::base::random::Rng;
use hindcause_series::Edge;

/// How the links that the model lists without a direction are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Each leads towards the cause, or stands for a common cause, so that none carries the push.
    Closed,
    /// Each leads away from the cause.
    Open,
    /// Each is one or the other, at random.
    Mixed,
}

/// A term of an equation within the step.
struct Link {
    from: usize,
    /// Its mean slope.
    weight: f64,
    /// Whether it is a term of the system's equations, which shared noise is not.
    is_term: bool,
    /// Whether it carries a push from `from` to the equation's variable, and the other way.
    forward: bool,
    backward: bool,
    /// The edge, if the model lists it without a direction.
    undirected: Option<Edge>,
}

/// What goes with a push of one unit to the cause.
#[derive(Default)]
pub(super) struct Impact {
    /// Variables, each with what is added to its input.
    pub shifts: Vec<(usize, f64)>,
    /// The links without a direction that carry some of the push, the one that carries most first.
    pub crossed: Vec<Edge>,
}

impl Reading {
    /// With an `rng`, each arrow is also doubted as its probability says.
    pub fn impact(
        self,
        system: &System,
        doubts: &Doubts,
        draw: &Draw,
        cause: usize,
        mut rng: Option<&mut Rng>,
    ) -> Impact {
        let (order, variables) = (&draw.structure.order, system.variables());
        let mut uniform = || rng.as_mut().map_or(0.0, |rng| rng.uniform(0.0, 1.0));
        let links = Vec::from_iter((0..variables).map(|own| self.links(system, doubts, draw, own, &mut uniform)));

        // The variables that the cause is read to precede move as their regression on it says. Their noise terms are
        // independent, so each takes a share of the push by its variance and by its total weight in the cause.
        let (mut in_cause, mut crossed) = (vec![0.0; variables], Vec::new());
        in_cause[cause] = 1.0;
        for &variable in order.iter().rev() {
            for link in links[variable].iter().filter(|link| link.backward) {
                in_cause[link.from] += link.weight * in_cause[variable];
            }
        }
        let variance = |variable: usize| draw.structure.equations[variable].variance;
        let total: f64 = (0..variables).map(|variable| variance(variable) * in_cause[variable].powi(2)).sum();

        let (mut moved, mut shifts) = (vec![0.0; variables], Vec::new());
        for &variable in order {
            let (mut by_reading, mut by_equation) = (variance(variable) * in_cause[variable] / total, 0.0);
            for link in &links[variable] {
                let (part, is_upstream) = (link.weight * moved[link.from], link.backward && in_cause[variable] != 0.0);
                by_equation += if link.is_term { part } else { 0.0 };
                if link.forward || is_upstream {
                    by_reading += part;
                    crossed.extend(link.undirected.filter(|_| part != 0.0).map(|edge| (part.abs(), edge)));
                }
            }
            moved[variable] = if variable == cause { 1.0 } else { by_reading };
            shifts.extend(
                (variable != cause && by_reading != by_equation).then_some((variable, by_reading - by_equation)),
            );
        }
        crossed.sort_by(|a, b| b.0.total_cmp(&a.0));
        Impact { shifts, crossed: crossed.into_iter().map(|(_, edge)| edge).collect() }
    }

    fn links(
        self,
        system: &System,
        doubts: &Doubts,
        draw: &Draw,
        variable: usize,
        uniform: &mut impl FnMut() -> f64,
    ) -> Vec<Link> {
        let (fitted, drawn) = (&system.structure.equations[variable], &draw.structure.equations[variable]);
        let values = drawn.parents.iter().zip(&drawn.weights).map(|(&from, &weight)| (from, weight, true));
        let shared = system.shared_noise[variable].iter().zip(&draw.shared_noise[variable]);
        let shared = shared.map(|(term, &weight)| (term.innovation.column, weight, false));
        // Noise that is shared beside an edge has been told apart from it.
        let terms = values.chain(shared.filter(|term| !fitted.parents.contains(&term.0)));
        let link = |(from, mut weight, is_term): (usize, f64, bool)| {
            let (was_absent, mut undirected) = (is_term && !fitted.parents.contains(&from), None);
            let (forward, backward) = match doubts.listed.get(&(from, variable)).filter(|_| !was_absent) {
                None if was_absent && uniform() < 0.5 => (false, true),
                // An edge that only this draw has runs either way. The drivers' terms are not listed, and are sure.
                None => (is_term, false),
                Some(listed) => {
                    weight += if is_term { listed.edge.standardised_weight - fitted.weight(from) } else { 0.0 };
                    if listed.edge.oriented {
                        // An arrow that is wrong is as likely to be reversed as to stand for a common cause.
                        let chance = uniform();
                        (chance <= listed.probability, chance > 0.5 * (1.0 + listed.probability))
                    } else {
                        undirected = Some(listed.edge);
                        let carries = self == Reading::Open || self == Reading::Mixed && uniform() < 0.5;
                        (carries, carries)
                    }
                }
            };
            Link { from, weight, is_term, forward, backward, undirected }
        };
        terms.filter(|term| term.0 < system.variables()).map(link).collect()
    }
}
