//! Reads the covariance of a table, in memory that does not grow with its rows.
//!
//! What a column is for, and which of its numbers are codes, is only known once all of it has been seen. So a small
//! table is kept from that first pass, and a large one is read again.

use super::columns::Roles;
use super::layout::Layout;
use super::scan::{Entry, scan};
use super::{Categories, Codings, Source, Table, TableOptions};
use crate::base::{Error, Result};
use crate::data::{Moments, MomentsBuilder, set_aside_unfilled};
use std::collections::HashSet;

const MAX_KEPT_CELLS: usize = 1 << 18;

pub(super) fn read(source: Source, options: &TableOptions) -> Result<(Table<Moments>, Codings)> {
    let (mut warnings, mut kept) = (Vec::new(), Some(Vec::new()));
    let ((layout, profiles), sha256) = source.with_text(|start, text| {
        let layout = Layout::detect(start, &source.stem(), options.decimal, &mut warnings)?;
        options.require_known(&layout.names)?;
        let profiles = scan(text, &layout, &mut warnings, |entry| {
            if let Entry::Cells(_, values) = entry {
                kept.take_if(|kept| kept.len() + values.len() > MAX_KEPT_CELLS);
                kept.iter_mut().for_each(|kept| kept.extend_from_slice(values));
            }
            Ok(())
        })?;
        Ok((layout, profiles))
    })?;

    let mut roles = Roles::new(&layout.names, &profiles, 0, options, &mut warnings)?;
    let names = roles.names();
    let codings = Codings::choose(&[(&names, &roles.texts)], options, Categories::Named);
    let (mut variables, _) = codings.variables((&names, &roles.texts), options, &mut warnings)?;
    warnings.extend(codings.warning());
    // One nearly empty column would otherwise cost nearly every row.
    set_aside_unfilled(&mut variables, |own| (&own.name, roles.variables[own.source].filled), &mut warnings)?;
    let mut builder = MomentsBuilder::new(variables.iter().map(|variable| variable.name.clone()).collect())?;
    let (mut picked, mut row) = (Vec::new(), Vec::new());
    let mut add = |cells: &[f64]| {
        picked.clear();
        picked.extend(roles.pick(cells));
        row.clear();
        row.extend(variables.iter().map(|variable| variable.value(picked[variable.source])));
        builder.push(&row)
    };
    if let Some(kept) = kept {
        kept.chunks(layout.names.len()).try_for_each(add)?;
    } else {
        let visit = |entry: Entry| if let Entry::Cells(_, values) = entry { add(values) } else { Ok(()) };
        let (_, again) = source.with_text(|_, text| scan(text, &layout, &mut Vec::new(), visit))?;
        Error::require(again == sha256, || {
            "a table of this size is read twice, and was different the second time; it must be a file, not a pipe"
                .into()
        })?;
    }
    warnings.extend(roles.codes_warning());
    let used = HashSet::<_>::from_iter(variables.iter().map(|variable| &names[variable.source]));
    roles.variables.retain(|variable| used.contains(&variable.name));
    Ok((Table { data: builder.finish()?, unused: roles.unused(&layout.names), warnings, sha256 }, codings))
}
