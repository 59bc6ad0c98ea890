//! Knowledge in terms of numbered variables, and free of contradictions.

use super::places::locate;
use super::{Knowledge, NamedEdge};
use crate::base::{Error, Result};
use crate::data::{Ancestry, list_names};
use std::collections::{BTreeSet, HashMap};

/// Which edges a fit may have, and which it must.
#[derive(Clone, Debug)]
pub(crate) struct Constraints {
    /// By effect and then cause: whether the edge is ruled out at every lag.
    barred: Vec<Vec<bool>>,
    /// The cause, effect and lag of those that are ruled out at one lag.
    barred_at: BTreeSet<(usize, usize, usize)>,
    required: Vec<Vec<(usize, usize)>>,
}

impl Constraints {
    pub fn none(variables: usize) -> Constraints {
        Constraints {
            barred: vec![vec![false; variables]; variables],
            barred_at: BTreeSet::new(),
            required: vec![Vec::new(); variables],
        }
    }

    /// Variables are numbered as in `names`.
    pub fn new(knowledge: &Knowledge, names: &[&str]) -> Result<Constraints> {
        let mut resolver = Resolver::new(knowledge, names)?;
        resolver.forbid_by_name()?;
        resolver.forbid_by_tier()?;
        resolver.forbid_by_distance()?;
        resolver.require()?;
        Ok(resolver.constraints)
    }

    pub fn allows(&self, cause: usize, effect: usize, lag: usize) -> bool {
        (cause != effect || lag > 0) && !self.barred[effect][cause] && !self.barred_at.contains(&(cause, effect, lag))
    }

    /// The cause and lag of each edge that `effect` must have.
    pub fn required(&self, effect: usize) -> &[(usize, usize)] {
        &self.required[effect]
    }

    /// The variables that `effect` may depend on at some lag, and itself.
    pub fn neighbours(&self, effect: usize) -> impl Iterator<Item = usize> {
        (0..self.barred.len()).filter(move |&cause| cause == effect || !self.barred[effect][cause])
    }

    /// The most variables, itself included, that any one may depend on.
    pub fn most_neighbours(&self) -> usize {
        (0..self.barred.len()).map(|effect| self.neighbours(effect).count()).max().unwrap_or(0)
    }

    /// The longest lag of a required edge, or 0.
    pub fn longest_required_lag(&self) -> usize {
        self.required.iter().flatten().map(|&(_, lag)| lag).max().unwrap_or(0)
    }

    /// Whether nothing is constrained. This looks at every pair.
    pub fn is_free(&self) -> bool {
        self.barred_at.is_empty()
            && self.required.iter().all(Vec::is_empty)
            && !self.barred.iter().any(|causes| causes.contains(&true))
    }
}

/// Adds one kind of knowledge at a time, so that a contradiction is blamed on the kind that brought it.
struct Resolver<'a> {
    knowledge: &'a Knowledge,
    names: &'a [&'a str],
    numbers: HashMap<&'a str, usize>,
    /// The cause, effect and lag of each required edge.
    required: Vec<(&'a NamedEdge, [usize; 3])>,
    constraints: Constraints,
}

impl<'a> Resolver<'a> {
    fn new(knowledge: &'a Knowledge, names: &'a [&'a str]) -> Result<Self> {
        let (numbers, constraints) = (names.iter().copied().zip(0..).collect(), Constraints::none(names.len()));
        let mut resolver = Resolver { knowledge, names, numbers, required: Vec::new(), constraints };
        for edge in &knowledge.required {
            let numbered = [resolver.number(&edge.cause)?, resolver.number(&edge.effect)?, edge.lag.unwrap_or(0)];
            resolver.required.push((edge, numbered));
        }
        resolver.check(|_, _| "a variable cannot cause itself in the same step; give a lag".into())?;
        Ok(resolver)
    }

    fn number(&self, name: &str) -> Result<usize> {
        self.numbers.get(name).copied().ok_or_else(|| {
            let mut names = self.names.to_vec();
            names.sort_unstable();
            Error::Input(format!(
                "the background knowledge names {name:?}, which is not a column; the variables are {}",
                list_names(&names)
            ))
        })
    }

    /// Refuses a required edge that is no longer allowed. `why` is given its cause and effect.
    fn check(&self, why: impl Fn(usize, usize) -> String) -> Result<()> {
        self.required.iter().try_for_each(|&(edge, [cause, effect, lag])| {
            edge.require(self.constraints.allows(cause, effect, lag), || why(cause, effect))
        })
    }

    fn bar(&mut self, cause: usize, effect: usize, lag: Option<usize>) {
        match lag {
            Some(lag) => _ = self.constraints.barred_at.insert((cause, effect, lag)),
            None => self.constraints.barred[effect][cause] = true,
        }
    }

    /// Rules out the pairs that `is_barred` picks by cause and effect, at every lag.
    fn bar_all(&mut self, is_barred: impl Fn(usize, usize) -> bool) {
        for (effect, causes) in self.constraints.barred.iter_mut().enumerate() {
            causes.iter_mut().enumerate().for_each(|(cause, barred)| *barred |= is_barred(cause, effect));
        }
    }

    fn forbid_by_name(&mut self) -> Result<()> {
        for (edges, both_ways) in [(&self.knowledge.forbidden, false), (&self.knowledge.forbidden_links, true)] {
            for edge in edges {
                let (cause, effect) = (self.number(&edge.cause)?, self.number(&edge.effect)?);
                self.bar(cause, effect, edge.lag);
                if both_ways {
                    self.bar(effect, cause, edge.lag);
                }
            }
        }
        self.check(|_, _| "it is also forbidden".into())
    }

    fn forbid_by_tier(&mut self) -> Result<()> {
        let mut tiers = vec![None; self.names.len()];
        for (tier, names) in self.knowledge.tiers.iter().enumerate() {
            for name in names {
                let earlier = tiers[self.number(name)?].replace(tier);
                Error::require(earlier.is_none_or(|earlier| earlier == tier), || format!("{name:?} is in two tiers"))?;
            }
        }
        self.bar_all(|cause, effect| tiers[effect].is_some() && tiers[cause] > tiers[effect]);
        self.check(|_, _| "its cause is in a later tier than its effect".into())
    }

    fn forbid_by_distance(&mut self) -> Result<()> {
        let Some(limit) = self.knowledge.max_distance else {
            return Error::require(self.knowledge.coordinates.is_empty(), || {
                "coordinates are of no use without a maximum distance".into()
            });
        };
        Error::require(limit.is_finite() && limit >= 0.0, || {
            format!("the maximum distance must be finite and not negative, not {limit}")
        })?;
        let places = locate(self.names, &self.knowledge.coordinates)?;
        let distance = |cause: usize, effect: usize| places[cause].distance(&places[effect]);
        // A millimetre's grace, since rounding separates longitudes 180 and -180.
        self.bar_all(|cause, effect| distance(cause, effect) > limit + 1e-6);
        self.check(|cause, effect| {
            format!("it spans {:.1} km, and the maximum distance is {limit} km", distance(cause, effect))
        })
    }

    fn require(&mut self) -> Result<()> {
        let mut ancestry = Ancestry::new(self.names.len());
        for (edge, [cause, effect, lag]) in std::mem::take(&mut self.required) {
            if lag == 0 {
                edge.require(ancestry.try_add(cause, effect), || {
                    let mut cycle = Vec::from_iter(ancestry.between(effect, cause).map(|on| self.names[on]));
                    cycle.sort_unstable();
                    format!("it closes a cycle of required edges among {}", list_names(&cycle))
                })?;
                self.bar(effect, cause, Some(0));
            }
            self.constraints.required[effect].push((cause, lag));
        }
        // So that the order of the rules, and repeats among them, change nothing.
        for parents in &mut self.constraints.required {
            parents.sort_unstable();
            parents.dedup();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each effect, its allowed causes.
    fn allowed(constraints: &Constraints, lag: usize) -> Vec<Vec<usize>> {
        let all = 0..constraints.barred.len();
        all.clone()
            .map(|effect| all.clone().filter(|&cause| constraints.allows(cause, effect, lag)).collect())
            .collect()
    }

    #[test]
    fn rules_hold_at_their_lags() {
        let edge = NamedEdge::new;
        let knowledge = Knowledge {
            required: vec![edge("a", "b", Some(2)), edge("a", "b", None), edge("a", "b", Some(0))],
            forbidden: vec![edge("c", "a", None), edge("c", "c", None)],
            forbidden_links: vec![edge("b", "c", Some(1))],
            ..Knowledge::default()
        };
        let constraints = Constraints::new(&knowledge, &["a", "b", "c"]).unwrap();
        assert_eq!(allowed(&constraints, 0), [vec![], vec![0, 2], vec![0, 1]]);
        assert_eq!(allowed(&constraints, 1), [vec![0, 1], vec![0, 1], vec![0]]);
        assert_eq!(allowed(&constraints, 2), [vec![0, 1], vec![0, 1, 2], vec![0, 1]]);
        assert_eq!((constraints.required(0), constraints.required(1)), (&[][..], &[(0, 0), (0, 2)][..]));
        assert!(!constraints.is_free() && Constraints::new(&Knowledge::default(), &["a", "b"]).unwrap().is_free());
    }

    #[test]
    fn tiers_leave_other_variables_and_own_pasts_free() {
        let knowledge = Knowledge { tiers: vec![vec!["c".into()], vec!["a".into(), "b".into()]], ..Default::default() };
        let constraints = Constraints::new(&knowledge, &["a", "b", "c", "free"]).unwrap();
        assert_eq!(allowed(&constraints, 3), [vec![0, 1, 2, 3], vec![0, 1, 2, 3], vec![2, 3], vec![0, 1, 2, 3]]);
    }

    #[test]
    fn distances_cross_the_date_line_and_shrink_towards_the_poles() {
        let names = ["lat0_lon177.5", "sst_lat0_lon-177.5", "lat0_lon187.5", "lat-60_lon0", "lat-60_lon10"];
        let within =
            |km| Constraints::new(&Knowledge { max_distance: Some(km), ..Default::default() }, &names).unwrap();
        // Five degrees of the equator are 555.98 km, and ten at 60° are 555.45 km.
        assert_eq!(allowed(&within(556.0), 0), [vec![1], vec![0, 2], vec![1], vec![4], vec![3]]);
        assert_eq!([555.0, 555.7, 556.0].map(|km| within(km).most_neighbours()), [1, 2, 3]);
    }
}
