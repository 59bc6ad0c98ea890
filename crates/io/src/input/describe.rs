//! What was read, in words.

use super::taken::Taken;
use super::{Input, Origin};
use crate::region::Region;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Series;
use hindcause_series::require_distinct;
use std::path::{Path, PathBuf};

const NAMED_FIELDS: usize = 6;

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The inputs' names. Those of files have as few of their folders as tell them apart.
pub(super) fn labels(origins: &[Origin]) -> Result<Vec<String>> {
    let ends = |length: usize| {
        let end = |path: &PathBuf| PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(length)));
        Vec::from_iter(origins.iter().map(|origin| match origin {
            Origin::File(path) => end(path).display().to_string(),
            Origin::Memory(name, _) => name.clone(),
        }))
    };
    let (mut seen, paths) = (std::collections::HashSet::new(), || origins.iter().filter_map(Origin::path));
    if let Some(path) = paths().find(|path| !seen.insert(path.canonicalize().unwrap_or(path.to_path_buf()))) {
        return Err(Error::Input(format!("{:?} is given twice", name(path))));
    }
    let longest = paths().map(|path| path.iter().count()).max().unwrap_or(1);
    Ok((1..=longest).map(ends).find(|labels| require_distinct(labels).is_ok()).unwrap_or_else(|| ends(longest)))
}

pub(super) fn size(rows: usize, variables: usize) -> String {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    format!("{} of {}", counted(rows, "row"), counted(variables, "variable"))
}

/// What one file holds.
pub(super) fn file(label: &str, series: &Series) -> String {
    let fields = series.geography().into_iter().flat_map(|own| &own.fields).filter(|field| !field.name.is_empty());
    let named = fields.map(|field| match field.units.as_str() {
        "" => field.name.clone(),
        units => format!("{} in {units}", field.name),
    });
    let what = match Vec::from_iter(named) {
        none if none.is_empty() => String::new(),
        few if few.len() <= NAMED_FIELDS => format!("{} from ", few.join(", ")),
        many => format!("{} fields from ", many.len()),
    };
    let members = series.member(0).map(|_| format!("in {} series", series.member_ranges().len()));
    let details = [size(series.steps(), series.names().len()), series.extent()].into_iter().chain(members);
    format!("Read {what}{label}: {}.", Vec::from_iter(details.filter(|detail| !detail.is_empty())).join(", "))
}

/// What was done to the places of the variables.
pub(super) fn places(input: &Input, taken: &Taken) -> impl Iterator<Item = String> {
    let Region { lat, lon, coarsen, only, mask, .. } = input.region.narrowed(taken.has_places, taken.has_grid);
    let placed = input.coordinates.as_ref().map(|path| format!("Placed {} variables by {}.", taken.placed, name(path)));
    let sentences = [
        placed,
        lat.map(|[first, last]| format!("Kept the latitudes from {first} to {last}.")),
        lon.map(|[first, last]| format!("Kept the longitudes from {first} east to {last}.")),
        match (only, mask.as_deref().map(name)) {
            (Some(surface), mask) => Some(format!(
                "Kept only the {}, by {}.",
                format!("{surface:?}").to_lowercase(),
                mask.unwrap_or("the built-in coastlines".into())
            )),
            (None, mask) => mask.map(|mask| format!("Kept the cells that {mask} marks.")),
        },
        coarsen
            .filter(|&side| side > 1)
            .map(|side| format!("Averaged blocks of {side} by {side} cells, weighted by area.")),
    ];
    sentences.into_iter().flatten()
}
