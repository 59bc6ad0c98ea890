//! Reads the covariance of a table, in memory that does not grow with its rows.
//!
//! What a column is for, and which of its numbers are codes, is only known once all of it has been seen. So a small
//! table is kept from that first pass, and a large one is read again.

use super::columns::Roles;
use super::layout::Layout;
use super::long::may_be_long;
use super::profile::Profile;
use super::scan::{Entry, scan};
use super::sheet::Sheet;
use super::{Categories, Codings, Source, Table, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Moments, MomentsBuilder, Warning, set_aside_unfilled};
use std::collections::HashSet;
use std::io::Read;

const MAX_KEPT_CELLS: usize = 1 << 18;
/// Whether a table is long is only looked into up to this many cells, since that needs all of them in memory.
const MAX_HELD_CELLS: usize = 1 << 26;

/// A table after the first pass.
pub(super) struct Scanned<'a> {
    source: Source<'a>,
    options: &'a TableOptions,
    layout: Layout,
    profiles: Vec<Profile>,
    kept: Option<Vec<f64>>,
    sha256: String,
    warnings: Vec<Warning>,
}

impl<'a> Scanned<'a> {
    pub fn new(source: Source<'a>, options: &'a TableOptions) -> Result<Self> {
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
        Ok(Scanned { source, options, layout, profiles, kept, sha256, warnings })
    }

    /// It may read the source again.
    pub fn is_long(&self) -> Result<bool> {
        let Scanned { source, options, layout, profiles, .. } = self;
        let cells: usize = profiles.iter().map(|profile| profile.numbers + profile.words).sum();
        if cells > MAX_HELD_CELLS || !may_be_long(&layout.names, profiles, options) {
            return Ok(false);
        }
        let widen = |start: &str, text: &mut dyn Read| {
            Sheet::from_text(*source, &source.stem(), start, text, options, &mut Vec::new())?
                .widened(options, &mut Vec::new())
        };
        Ok(source.with_text(widen)?.0.is_some())
    }

    pub fn moments(self) -> Result<(Table<Moments>, Codings)> {
        let Scanned { source, options, layout, profiles, kept, sha256, mut warnings } = self;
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
}
