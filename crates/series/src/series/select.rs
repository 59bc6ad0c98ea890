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
