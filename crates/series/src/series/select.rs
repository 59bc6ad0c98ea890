//! Choosing among the variables of a series.

use super::Series;
use crate::{Geography, Site};
use std::collections::HashMap;

impl Series {
    /// Some of the variables, in this order.
    #[doc(hidden)]
    pub fn select(self, variables: &[usize]) -> Series {
        if variables.iter().copied().eq(0..self.names.len()) {
            return self;
        }
        let names = variables.iter().map(|&variable| self.names[variable].clone()).collect();
        let geography = gather(&[self.geography()], variables.iter().map(|&variable| (0, variable)));
        Series { geography, ..self.alongside(names, |step, at| self.row(step)[variables[at]]) }
    }

    /// With the places that the variables of the same names have in another series.
    pub fn placed_by_name(self, other: &Series) -> Series {
        let positions = HashMap::<_, usize>::from_iter(other.names.iter().zip(0..));
        let source = |name| positions.get(name).map_or((1, 0), |&position| (0, position));
        Series { geography: gather(&[other.geography(), None], self.names.iter().map(source)), ..self }
    }
}

/// The geography of variables that are each given by one of the `sources` and a position in it.
pub(super) fn gather(
    sources: &[Option<&Geography>],
    variables: impl Iterator<Item = (usize, usize)>,
) -> Option<Geography> {
    let (mut fields, mut numbers) = (Vec::new(), HashMap::new());
    let site = |(source, variable): (usize, usize)| {
        let geography = sources[source]?;
        let site = geography.sites[variable]?;
        let field = *numbers.entry((source, site.field)).or_insert_with(|| {
            fields.push(geography.fields[site.field].clone());
            fields.len() - 1
        });
        Some(Site { field, ..site })
    };
    let sites = variables.map(site).collect();
    (!fields.is_empty()).then_some(Geography { fields, sites })
}
