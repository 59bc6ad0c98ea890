//! What is read of one variable, and what its columns are called.

use super::axes::Axes;
use super::catalogue::Catalogue;
use super::file::Variable;
use super::places::identifiers;
use super::selection::{Pick, Selection};
use super::tiles::Along;
use crate::base::{Error, Result};
use crate::data::list_names;
use crate::data::region::Window;

/// The most columns in a result, and the most entries along a dimension that has them.
pub(super) const MAX_COLUMNS: usize = 10_000_000;

pub(super) struct Plan<'c> {
    pub variable: &'c Variable<'c>,
    pub axes: Axes<'c>,
    pub members: Option<Pick>,
    /// Along each of the other axes. Every combination of their entries is a layer.
    pub picks: Vec<Pick>,
    /// Which of those axes is taken as the level.
    pub level: Option<usize>,
}

impl<'c> Plan<'c> {
    pub fn new(catalogue: &'c Catalogue, variable: &'c Variable, selection: &Selection) -> Result<Plan<'c>> {
        let (axes, dimensions, path) = (Axes::new(catalogue, variable), variable.dimensions(), &variable.path);
        for dimension in dimensions {
            let name = &dimension.name;
            Error::require(dimension.size > 0, || format!("{path:?} has no values: its dimension {name:?} is empty"))?;
            let is_ragged = catalogue.around(variable).any(|other| {
                other.text("sample_dimension") == name
                    || other.is_along(dimension) && !other.text("instance_dimension").is_empty()
            });
            Error::require(!is_ragged, || {
                format!("{path:?} is a ragged array; save it with one dimension for time and one for the stations")
            })?;
        }
        let entries = selection.by_dimension()?;
        let level = axes.level.or(axes.others.first().copied().filter(|_| axes.others.len() == 1));
        let pick = |axis: usize| {
            let (name, size) = (&dimensions[axis].name, dimensions[axis].size as usize);
            Error::require(size <= MAX_COLUMNS, || {
                format!("the dimension {name:?} has {size} entries, and the limit is {MAX_COLUMNS}")
            })?;
            variable.require_held(size)?;
            let mut wanted =
                Vec::from_iter(entries.iter().filter(|entry| entry.0 == name).flat_map(|entry| entry.1.split(',')));
            wanted.extend(selection.levels.iter().filter(|_| Some(axis) == level).map(String::as_str));
            wanted.extend(selection.members.iter().filter(|_| Some(axis) == axes.member).map(String::as_str));
            let coordinate = catalogue.coordinate(variable, &dimensions[axis]);
            let labels = match coordinate {
                Some(coordinate) if axes.location.is_some() || super::places::is_horizontal(coordinate) => {
                    coordinate.labels()?
                }
                _ => identifiers(catalogue, variable, axis)?
                    .unwrap_or_else(|| (0..size).map(|at| at.to_string()).collect()),
            };
            let is_clear = size == 1 || !wanted.is_empty() || axes.location.is_none() || Some(axis) == axes.member;
            Error::require(is_clear, || {
                let option = if Some(axis) == axes.level { "--level ".into() } else { format!("--select {name}=") };
                format!(
                    "{path:?} has {size} entries along {name:?}: {}. Choose with {option}{}, or take each as a field with {option}all",
                    list_names(&labels),
                    labels[0]
                )
            })?;
            Pick::new(name, labels, coordinate, &wanted)
        };
        let members = axes.member.map(pick).transpose()?;
        let picks = axes.others.iter().copied().map(pick).collect::<Result<_>>()?;
        Ok(Plan { variable, axes, members, picks, level })
    }

    /// Whether `--select` can pick along a dimension of this name.
    pub fn can_pick(&self, name: &str) -> bool {
        self.axes.others.iter().chain(&self.axes.member).any(|&axis| self.variable.dimensions()[axis].name == name)
    }

    /// The name and the length of its time dimension.
    pub fn time(&self) -> Option<(&'c str, usize)> {
        let dimension = self.axes.time.map(|(axis, _)| &self.variable.dimensions()[axis]);
        dimension.map(|dimension| (dimension.name.as_str(), dimension.size as usize))
    }

    /// How many there are, or `usize::MAX`.
    pub fn layers(&self) -> usize {
        self.picks.iter().fold(1, |count, pick| count.saturating_mul(pick.indices.len()))
    }

    /// Such as `sst`, `ta_plev500` or `flow_Danube`. Entries with names need no prefix if this variable `is_alone`.
    pub fn layer_names(&self, is_alone: bool) -> Vec<String> {
        let is_number = |label: &String| label.parse::<f64>().is_ok();
        let several =
            Vec::from_iter(self.axes.others.iter().zip(&self.picks).filter(|(_, pick)| pick.labels.len() > 1));
        if let [(_, pick)] = several[..]
            && is_alone
            && !pick.labels.iter().any(|label| label.is_empty() || is_number(label))
        {
            return pick.labels.clone();
        }
        several.into_iter().fold(vec![self.variable.path.clone()], |names, (&axis, pick)| {
            let dimension = self.variable.dimensions()[axis].name.as_str();
            let entry =
                |name: &String, label| format!("{name}_{}{label}", if is_number(label) { dimension } else { "" });
            names.iter().flat_map(|name| pick.labels.iter().map(move |label| entry(name, label))).collect()
        })
    }

    /// What is read along each dimension. Members follow each other in time, and layers in the numbers of the cells.
    pub fn along<'a>(&'a self, steps: &'a [usize], window: &'a Window) -> Vec<Along<'a>> {
        let mut along = vec![Along { indices: &[0], stride: 0, is_step: false }; self.variable.dimensions().len()];
        let mut set = |axis: Option<usize>, indices: &'a [usize], stride: usize, is_step: bool| {
            axis.into_iter().for_each(|axis| along[axis] = Along { indices, stride, is_step })
        };
        set(self.axes.time.map(|(axis, _)| axis), steps, 1, true);
        set(self.axes.member, self.members.as_ref().map_or(&[], |pick| &pick.indices), steps.len(), true);
        let [down, across] = self.axes.location.as_ref().map_or([None; 2], |location| location.axes);
        set(down, &window.rows, window.columns.len(), false);
        set(across, &window.columns, 1, false);
        let mut stride = window.cells();
        for (&axis, pick) in self.axes.others.iter().zip(&self.picks).rev() {
            set(Some(axis), &pick.indices, stride, false);
            stride *= pick.indices.len();
        }
        along
    }
}
