//! New names for variables.

use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::{Labelled, Record};
use hindcause_series::{indicator_name, level_in};
use std::str::FromStr;

/// A new name for a variable, for a column of categories, or for a field.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Rename {
    /// The name as it is read. `file/name` stands for that of one input.
    pub old: String,
    /// What results call it.
    pub new: String,
}

impl FromStr for Rename {
    type Err = Error;

    fn from_str(text: &str) -> Result<Rename> {
        match text.rsplit_once('=') {
            Some((old, new)) if !old.is_empty() && !new.is_empty() => Ok(Rename { old: old.into(), new: new.into() }),
            _ => Err(Error::Input("expected OLD=NEW".into())),
        }
    }
}

impl Rename {
    /// The old name in the input that has this label.
    fn old_in(&self, label: &str) -> &str {
        self.old.strip_prefix(label).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&self.old)
    }
}

/// What the input with this label calls those of these variables that it renames.
pub(super) fn names_before(renames: &[Rename], label: &str, names: &[String]) -> Vec<String> {
    let before = |rename: &Rename, name: &String| {
        let old = rename.old_in(label);
        if *name == rename.new { Some(old.to_owned()) } else { Some(indicator_name(old, level_in(name, &rename.new)?)) }
    };
    renames.iter().flat_map(|rename| names.iter().filter_map(move |name| before(rename, name))).collect()
}

/// Each of those that are `asked` for must apply to some input.
pub(super) fn apply(renames: &[Rename], asked: &[Rename], parts: &mut [Labelled], record: &mut Record) -> Result<()> {
    let mut used = vec![false; renames.len()];
    for (label, series) in parts.iter_mut().filter(|_| !renames.is_empty()) {
        series.rename(|name| {
            let at = renames.iter().position(|rename| rename.old_in(label) == name)?;
            used[at] = true;
            Some(renames[at].new.clone())
        })?;
    }
    for (rename @ Rename { old, new }, is_used) in renames.iter().zip(used) {
        Error::require(is_used || !asked.contains(rename), || format!("there is no variable {old:?} to rename"))?;
        record.steps.extend(is_used.then(|| format!("Renamed {old:?} to {new:?}.")));
    }
    Ok(())
}
