//! Putting several series together.

use super::select::gather;
use super::{Series, align, require_distinct};
use crate::require_size;
use crate::{Calendar, Geography};
use hindcause_engine::base::Result;
use std::collections::HashMap;
use std::ops::Range;

impl Series {
    /// With the variables of `first`, in their order there. It must have them all.
    #[doc(hidden)]
    pub fn ordered_like(self, first: &Series) -> Series {
        let places = HashMap::<_, usize>::from_iter(self.names.iter().zip(0..));
        let variables = Vec::from_iter(first.names.iter().map(|name| places[name]));
        self.select(&variables)
    }

    /// Names the variables that only one of the two has, given their labels.
    #[doc(hidden)]
    pub fn require_same_variables(&self, [own, theirs]: [&String; 2], other: &Series) -> Result<()> {
        align([(own, &self.names), (theirs, &other.names)]).map(drop)
    }

    /// Lets the variables be renamed.
    #[doc(hidden)]
    pub fn names_mut(&mut self) -> &mut [String] {
        &mut self.names
    }

    /// Variables that each come from one of its own, and keep that one's place. `value` is given the position of the
    /// new variable and a value of its source.
    #[doc(hidden)]
    pub fn derived(&self, sources: &[usize], names: Vec<String>, value: impl Fn(usize, f64) -> f64) -> Result<Series> {
        require_distinct(&names)?;
        require_size(self.steps, names.len())?;
        let geography = gather(&[self.geography()], sources.iter().map(|&source| (0, source)));
        Ok(Series { geography, ..self.alongside(names, |step, at| value(at, self.row(step)[sources[at]])) })
    }

    /// Gives variables, columns of categories and fields the names that `new_name` has for them.
    #[doc(hidden)]
    pub fn rename(&mut self, mut new_name: impl FnMut(&str) -> Option<String>) -> Result<()> {
        let mut names = Vec::new();
        for (variable, name) in self.names.iter().enumerate() {
            let field = self.geography().and_then(|own| Some(own.fields[own.sites[variable]?.field].name.as_str()));
            let field = field.filter(|field| name.strip_prefix(field).is_some_and(|rest| rest.starts_with('_')));
            // The start of its name that it shares with others.
            let shared = self.category(variable).map(|(column, _)| column).or(field);
            let new = new_name(name).or_else(|| Some(new_name(shared?)? + &name[shared?.len()..]));
            names.push(new.unwrap_or_else(|| name.clone()));
        }
        require_distinct(&names)?;
        self.names = names;
        let fields = self.geography.iter_mut().flat_map(|own| &mut own.fields).map(|field| &mut field.name);
        for name in self.categories.iter_mut().chain(fields) {
            *name = new_name(name).unwrap_or_else(|| name.clone());
        }
        Ok(())
    }

    /// Places the variables that have a site in `placed`, and leaves the others where they were.
    #[doc(hidden)]
    pub fn placed(self, placed: &Geography) -> Series {
        let variables = placed.sites.iter().enumerate().map(|(at, site)| (usize::from(site.is_none()), at));
        Series { geography: gather(&[Some(placed), self.geography()], variables), ..self }
    }

    /// Takes its dates, which it must have, to be in another calendar.
    #[doc(hidden)]
    pub fn in_calendar(mut self, calendar: Calendar) -> Series {
        self.dates.iter_mut().for_each(|dates| dates.calendar = calendar);
        self
    }

    /// Each [member](Series::member) as a series of its own, with its label.
    #[doc(hidden)]
    pub fn into_members(self) -> Vec<(Option<String>, Series)> {
        if self.members.is_empty() {
            return vec![(None, self)];
        }
        let member = |steps: Range<usize>| {
            let label = self.member(steps.start).map(str::to_owned);
            (label, Series { members: Vec::new(), ..self.at(&Vec::from_iter(steps)) })
        };
        self.member_ranges().into_iter().map(member).collect()
    }

    /// Goes on with the steps of `later` from `start` on. Both are dated, have no members, and have the same
    /// variables. There is a seam between the two.
    #[doc(hidden)]
    pub fn extend(&mut self, later: Series, start: usize) {
        let later = later.ordered_like(self);
        let seams = later.seams.iter().filter(|&&seam| seam > start).map(|seam| seam - start);
        self.seams.extend([0].into_iter().chain(seams).map(|seam| self.steps + seam));
        self.values.extend(&later.values[start * later.names.len()..]);
        self.time.extend((start..).map_while(|step| later.time.get(step)));
        if let Some((dates, later)) = self.dates.as_mut().zip(later.dates) {
            dates.steps.extend(&later.steps[start..]);
        }
        self.steps += later.steps - start;
    }

    /// The variables of all the parts, which have equally many steps. The times and members are those of part `timed`,
    /// and the seams are those of all.
    #[doc(hidden)]
    pub fn beside(parts: &[&Series], timed: usize) -> Series {
        let origins = parts.iter().enumerate().flat_map(|(part, own)| (0..own.names.len()).map(move |at| (part, at)));
        let origins = Vec::from_iter(origins);
        let names = origins.iter().map(|&(part, at)| parts[part].names[at].clone()).collect();
        let mut all = parts[timed].alongside(names, |step, at| parts[origins[at].0].row(step)[origins[at].1]);
        all.seams = parts.iter().flat_map(|part| part.seams.iter().copied()).collect();
        all.seams.sort_unstable();
        all.seams.dedup();
        all.geography = gather(&Vec::from_iter(parts.iter().map(|part| part.geography())), origins.into_iter());
        all.with_categories(parts.iter().flat_map(|part| part.categories.clone()).collect())
    }
}
