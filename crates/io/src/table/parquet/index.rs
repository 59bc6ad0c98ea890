//! The index of a pandas frame, as the columns that the Python package makes of it.

use crate::table::frame::Cell;

const DATE_PARTS: [&str; 6] = ["year", "quarter", "month", "day", "hour", "minute"];

/// One level of an index.
pub(super) struct Level {
    pub name: Option<String>,
    /// Whether its type is one of dates, periods or lengths of time.
    pub is_time: bool,
    pub cells: Vec<Cell>,
}

impl Level {
    fn is_named(&self, names: &[&str]) -> bool {
        self.name.as_ref().is_some_and(|own| names.iter().any(|name| name.eq_ignore_ascii_case(own)))
    }
}

/// The index as columns whose names are not `taken`. Levels that do not tell the time say which series a row belongs
/// to, unless an option `names_series`. They then become one column, whose name is also given.
pub(super) fn columns(
    mut levels: Vec<Level>,
    taken: &[String],
    names_series: bool,
) -> (Vec<(String, Vec<Cell>)>, Option<String>) {
    let free = |mut name: String| {
        while taken.contains(&name) {
            name.push('_');
        }
        name
    };
    let dated = levels.iter().rposition(|level| level.is_time || level.is_named(&["time", "date"]));
    let last = dated.or(levels.iter().rposition(|level| level.is_named(&DATE_PARTS)));
    let Some(mut steps) = last.or(levels.len().checked_sub(1)).map(|at| levels.remove(at)) else {
        return (Vec::new(), None);
    };
    // Lengths of time are plain numbers, so only their name can say that they are the clock.
    let is_length = steps.is_time && steps.cells.iter().all(|cell| matches!(cell, Cell::Number(_)));
    let name = steps.name.take().filter(|_| !is_length);
    steps.name = name.or(Some(if steps.is_time { "time" } else { "index" }.into()));

    let (parts, mut members): (Vec<_>, Vec<_>) = levels.into_iter().partition(|level| level.is_named(&DATE_PARTS));
    let mut labelling = None;
    if !members.is_empty() && !names_series {
        let names = Vec::from_iter(members.iter().filter_map(|level| level.name.as_deref())).join("/");
        labelling = Some(free(if names.is_empty() { "series".into() } else { names }));
        let label =
            |row| Vec::from_iter(members.iter().filter_map(|level| level.cells.get(row).map(Cell::text))).join("/");
        let cells = (0..steps.cells.len()).map(|row| Cell::Text(label(row))).collect();
        members = vec![Level { name: labelling.clone(), is_time: false, cells }];
    }
    let all = members.into_iter().chain(parts).chain([steps]);
    (all.map(|level| (free(level.name.unwrap_or_default()), level.cells)).collect(), labelling)
}
