//! What is read of one variable, and what its columns are called.

use super::axes::Axes;
use super::catalogue::Catalogue;
use super::file::Variable;
use super::places::identifiers;
use super::selection::{Pick, Selection};
use super::tiles::Along;
use crate::region::Window;
use hindcause_engine::base::{Error, Result};
use hindcause_series::list_names;
use netcdf_reader::NcDimension;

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
    /// The level of a variable that has no axis for it.
    pub scalar_level: Option<Pick>,
    /// The axis of ERA5's `expver`, and the entries along it that fill the gaps of the one that is picked.
    pub fallbacks: Option<(usize, Vec<usize>)>,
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
        let could_be_level = axes.others.len() == 1 && axes.scalar_level.is_none() && !selection.levels.is_empty();
        let level = axes.level.or(axes.others.first().copied().filter(|_| could_be_level));
        let mut fallbacks = None;
        let mut pick = |axis: usize| {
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
            // ERA5 has its final values under the version 1, and the latest, preliminary ones under 5.
            let versions = labels.iter().map(|label| label.parse::<u32>().ok()).collect::<Option<Vec<_>>>();
            let all = Pick::all(name, coordinate.map(|own| own.text("units")), labels);
            if let Some(versions) = versions.filter(|_| name == "expver" && wanted.is_empty()) {
                let mut order = all.indices.clone();
                order.sort_by_key(|&at| versions[at]);
                fallbacks = Some((axis, order[1..].to_vec()));
                return Ok(Pick { labels: vec![all.labels[order[0]].clone()], indices: vec![order[0]], ..all });
            }
            let is_clear = size == 1 || !wanted.is_empty() || axes.location.is_none() || Some(axis) == axes.member;
            Error::require(is_clear, || {
                let option = if Some(axis) == axes.level { "--level ".into() } else { format!("--select {name}=") };
                format!(
                    "{path:?} has {size} entries along {name:?}: {}. Choose with {option}{}, or take each as a field with {option}all",
                    list_names(&all.labels),
                    all.labels[0]
                )
            })?;
            all.narrowed(&wanted)
        };
        let members = axes.member.map(&mut pick).transpose()?;
        let picks = axes.others.iter().copied().map(pick).collect::<Result<_>>()?;
        let scalar = |own: &Variable| Result::Ok(Pick::all(own.name(), Some(own.text("units")), own.labels()?));
        let scalar_level = axes.scalar_level.map(scalar).transpose()?;
        Ok(Plan { variable, axes, members, picks, level, scalar_level, fallbacks })
    }

    /// The levels that are read, if it has any.
    pub fn levels(&self) -> Option<&Pick> {
        self.level.and_then(|axis| self.pick(axis)).or(self.scalar_level.as_ref())
    }

    /// Whether any variable is read at a level that `--level` names.
    pub fn any_has_level(plans: &[Plan], entry: &str) -> Result<bool> {
        let mut picks = plans.iter().filter_map(Plan::levels);
        picks.try_fold(false, |any, pick| Ok(any || entry == "all" || pick.find(entry)?.is_some()))
    }

    fn pick(&self, axis: usize) -> Option<&Pick> {
        let other = self.axes.others.iter().position(|&other| other == axis).map(|at| &self.picks[at]);
        other.or(self.members.as_ref().filter(|_| self.axes.member == Some(axis)))
    }

    /// Which entry along a dimension is read at a step, if just one is.
    fn entry(&self, dimension: &NcDimension, step: usize) -> Option<usize> {
        let axis = self.variable.dimensions().iter().position(|own| own == dimension)?;
        match self.pick(axis).map(|pick| &pick.indices[..]) {
            Some(&[only]) => Some(only),
            _ => self.axes.time.filter(|&(time, _)| time == axis).map(|_| step),
        }
    }

    /// Whether a coordinate has one value for each step that is read.
    pub fn is_pinned(&self, coordinate: &Variable) -> bool {
        coordinate.dimensions().iter().all(|dimension| self.entry(dimension, 0).is_some())
    }

    /// Whether a coordinate can tell the steps apart.
    pub fn runs_with_time(&self, coordinate: &Variable) -> bool {
        self.time().is_none_or(|(name, steps)| steps == 1 || coordinate.dimensions().iter().any(|own| own.name == name))
    }

    /// Of all the `values` of a coordinate that [is pinned](Plan::is_pinned), the one for each step.
    pub fn at_steps(&self, coordinate: &Variable, values: &[f64]) -> Vec<f64> {
        let value = |step: usize| {
            let inner = |at: usize, own: &NcDimension| Some(at * own.size as usize + self.entry(own, step)?);
            coordinate.dimensions().iter().try_fold(0, inner).map_or(f64::NAN, |at| values[at])
        };
        (0..self.time().map_or(1, |(_, steps)| steps)).map(value).collect()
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
