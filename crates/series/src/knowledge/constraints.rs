//! Knowledge in terms of numbered variables, and free of contradictions.

use super::{Knowledge, NamedEdge, Reach};
use crate::{Ancestry, Geography, list_names};
use hindcause_engine::base::{Error, Result};
use std::collections::{BTreeSet, HashMap};

/// Which edges a fit may have, and which it must.
#[derive(Clone, Debug)]
pub struct Constraints {
    /// For each effect, the causes that are ruled out by name: at one lag, or at all.
    barred: Vec<BTreeSet<(usize, Option<usize>)>>,
    tiers: Vec<Option<usize>>,
    required: Vec<Vec<(usize, usize)>>,
    reach: Option<Reach>,
    /// Under a reach, the variables that are searched for each effect, in rising order; and those that have no place.
    near: Vec<Vec<usize>>,
    unplaced: Vec<usize>,
}

impl Constraints {
    /// Requires and forbids nothing.
    pub fn none(variables: usize) -> Constraints {
        Constraints {
            barred: vec![BTreeSet::new(); variables],
            tiers: vec![None; variables],
            required: vec![Vec::new(); variables],
            reach: None,
            near: Vec::new(),
            unplaced: Vec::new(),
        }
    }

    /// Variables are numbered as in `names`, and so are the sites of `geography`.
    pub fn new(knowledge: &Knowledge, names: &[String], geography: Option<&Geography>) -> Result<Constraints> {
        let mut resolver = Resolver::new(knowledge, names)?;
        resolver.forbid_by_name()?;
        resolver.forbid_by_tier()?;
        resolver.forbid_by_distance(geography)?;
        resolver.require()?;
        Ok(resolver.constraints)
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.tiers.len()
    }

    /// Whether a fit may have this edge.
    pub fn allows(&self, cause: usize, effect: usize, lag: usize) -> bool {
        let is_near =
            self.near.get(effect).is_none_or(|near| near.binary_search(&cause).is_ok() || self.is_unplaced(effect));
        (cause != effect || lag > 0)
            && is_near
            && !self.always_bars(cause, effect)
            && !self.barred[effect].contains(&(cause, Some(lag)))
    }

    fn always_bars(&self, cause: usize, effect: usize) -> bool {
        self.tiers[effect].is_some() && self.tiers[cause] > self.tiers[effect]
            || self.barred[effect].contains(&(cause, None))
    }

    /// The cause and lag of each edge that `effect` must have.
    pub fn required(&self, effect: usize) -> &[(usize, usize)] {
        &self.required[effect]
    }

    /// The variables among which the parents of `effect` are searched for, and itself, in rising order.
    pub fn neighbours(&self, effect: usize) -> impl Iterator<Item = usize> + Clone {
        let near = self.near.get(effect);
        let listed = (0..near.map_or(self.variables(), Vec::len)).map(move |at| near.map_or(at, |near| near[at]));
        listed.filter(move |&cause| cause == effect || !self.always_bars(cause, effect))
    }

    /// The most variables, itself included, that any one may depend on.
    pub fn most_neighbours(&self) -> usize {
        (0..self.variables()).map(|effect| self.neighbours(effect).count()).max().unwrap_or(0)
    }

    /// How long edges may be, if not any length.
    pub fn reach(&self) -> Option<Reach> {
        self.reach
    }

    /// The variables, in rising order, that the reach does not bind since they have no place.
    pub fn unplaced(&self) -> &[usize] {
        &self.unplaced
    }

    fn is_unplaced(&self, variable: usize) -> bool {
        self.unplaced.binary_search(&variable).is_ok()
    }

    /// Makes these, and any required parents, the neighbours of a variable that has no place. Others stay allowed.
    pub fn shortlist(&mut self, effect: usize, mut causes: Vec<usize>) {
        causes.extend(self.required[effect].iter().map(|&(cause, _)| cause));
        causes.sort_unstable();
        causes.dedup();
        self.near[effect] = causes;
    }

    /// The longest lag of a required edge, or 0.
    pub fn longest_required_lag(&self) -> usize {
        self.required.iter().flatten().map(|&(_, lag)| lag).max().unwrap_or(0)
    }

    /// Whether nothing is constrained.
    pub fn is_free(&self) -> bool {
        let is_free = |effect: usize| self.barred[effect].is_empty() && self.required[effect].is_empty();
        (0..self.variables()).all(|effect| is_free(effect) && self.neighbours(effect).count() == self.variables())
    }
}

/// Adds one kind of knowledge at a time, so that a contradiction is blamed on the kind that brought it.
struct Resolver<'a> {
    knowledge: &'a Knowledge,
    names: &'a [String],
    numbers: HashMap<&'a str, usize>,
    /// The cause, effect and lag of each required edge.
    required: Vec<(&'a NamedEdge, [usize; 3])>,
    constraints: Constraints,
}

impl<'a> Resolver<'a> {
    fn new(knowledge: &'a Knowledge, names: &'a [String]) -> Result<Self> {
        let (numbers, constraints) =
            (names.iter().map(String::as_str).zip(0..).collect(), Constraints::none(names.len()));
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
        self.constraints.barred[effect].insert((cause, lag));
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
        for (tier, names) in self.knowledge.tiers.iter().enumerate() {
            for name in names {
                let variable = self.number(name)?;
                let earlier = self.constraints.tiers[variable].replace(tier);
                Error::require(earlier.is_none_or(|earlier| earlier == tier), || format!("{name:?} is in two tiers"))?;
            }
        }
        self.check(|_, _| "its cause is in a later tier than its effect".into())
    }

    fn forbid_by_distance(&mut self, geography: Option<&Geography>) -> Result<()> {
        let Some((reach, Geography { sites, .. })) = Reach::new(self.knowledge.max_distance, geography)?.zip(geography)
        else {
            return Ok(());
        };
        let Constraints { near, unplaced, .. } = &mut self.constraints;
        (*near, *unplaced) = (reach.neighbours(sites)?, (0..sites.len()).filter(|&at| sites[at].is_none()).collect());
        // A required edge is no contradiction of a reach that the user never gave.
        for &(_, [cause, effect, _]) in self.required.iter().filter(|_| !reach.is_given) {
            if let Err(at) = near[effect].binary_search(&cause) {
                near[effect].insert(at, cause);
            }
        }
        self.constraints.reach = Some(reach);
        self.check(|cause, effect| {
            let km = sites[cause].zip(sites[effect]).map_or(0.0, |(from, to)| from.position.distance(to.position));
            format!("it spans {km:.1} km, and the maximum distance is {} km", reach.km)
        })
    }

    fn require(&mut self) -> Result<()> {
        // Ancestry is quadratic, so it is kept only for the variables that need it.
        let ends = self
            .required
            .iter()
            .filter(|(_, [.., lag])| *lag == 0)
            .flat_map(|&(_, [cause, effect, _])| [cause, effect]);
        let ends = Vec::from_iter(BTreeSet::from_iter(ends));
        let mut ancestry = Ancestry::new(ends.len());
        for (edge, [cause, effect, lag]) in std::mem::take(&mut self.required) {
            if lag == 0 {
                let [from, to] = [cause, effect].map(|variable| ends.partition_point(|&end| end < variable));
                edge.require(ancestry.try_add(from, to), || {
                    let mut cycle = Vec::from_iter(ancestry.between(to, from).map(|on| &self.names[ends[on]]));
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

    fn constraints(knowledge: &Knowledge, names: &[&str]) -> Constraints {
        let names = Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        Constraints::new(knowledge, &names, Geography::from_names(&names).as_ref()).unwrap()
    }

    /// For each effect, its allowed causes.
    fn allowed(constraints: &Constraints, lag: usize) -> Vec<Vec<usize>> {
        let all = 0..constraints.variables();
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
        let (free, constraints) =
            (constraints(&Knowledge::default(), &["a", "b"]), constraints(&knowledge, &["a", "b", "c"]));
        assert_eq!(allowed(&constraints, 0), [vec![], vec![0, 2], vec![0, 1]]);
        assert_eq!(allowed(&constraints, 1), [vec![0, 1], vec![0, 1], vec![0]]);
        assert_eq!(allowed(&constraints, 2), [vec![0, 1], vec![0, 1, 2], vec![0, 1]]);
        assert_eq!((constraints.required(0), constraints.required(1)), (&[][..], &[(0, 0), (0, 2)][..]));
        assert!(!constraints.is_free() && free.is_free());
    }

    #[test]
    fn tiers_leave_other_variables_and_own_pasts_free() {
        let knowledge = Knowledge { tiers: vec![vec!["c".into()], vec!["a".into(), "b".into()]], ..Default::default() };
        let constraints = constraints(&knowledge, &["a", "b", "c", "free"]);
        assert_eq!(allowed(&constraints, 3), [vec![0, 1, 2, 3], vec![0, 1, 2, 3], vec![2, 3], vec![0, 1, 2, 3]]);
    }

    #[test]
    fn distances_cross_the_date_line_and_shrink_towards_the_poles() {
        let names = ["lat0_lon177.5", "sst_lat0_lon-177.5", "lat0_lon187.5", "lat-60_lon0", "lat-60_lon10"];
        let within = |km| constraints(&Knowledge { max_distance: Some(km), ..Default::default() }, &names);
        // Five degrees of the equator are 555.98 km, and ten at 60° are 555.45 km.
        assert_eq!(allowed(&within(556.0), 0), [vec![1], vec![0, 2], vec![1], vec![4], vec![3]]);
        assert_eq!([555.0, 555.7, 556.0].map(|km| within(km).most_neighbours()), [1, 2, 3]);
    }
}
