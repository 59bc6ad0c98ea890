//! How an input in memory was arranged, so that results can be given its shape.

use super::plan::Plan;
use crate::region::{Blocks, Window};
use hindcause_series::Grid;

/// Where the steps and variables of a series lie in the one input in memory that it came from.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Trace {
    /// Unless steps were averaged: each one's row in a frame, or its place along the time dimension of a dataset.
    pub rows: Option<Vec<usize>>,
    /// For a dataset: one for each array that was read.
    pub arrays: Vec<Arrangement>,
}

/// Where the variables that were read from one array lie in it.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Arrangement {
    /// The array's name.
    pub array: String,
    /// Its dimension of time, if it has one.
    pub time: Option<String>,
    /// Its dimension of ensemble members, and those that were read, in the order of the series.
    pub members: Option<(String, Vec<usize>)>,
    /// Its other dimensions, each with the entries that were read. Those along a coarsened grid count its blocks.
    pub axes: Vec<(String, Vec<usize>)>,
    /// If it was coarsened: the names of its latitude and longitude, and the grid of blocks. The last of `axes` are
    /// the rows and the columns of that, as far as the array has dimensions for them.
    pub coarse: Option<([String; 2], Grid)>,
    /// Each variable's name, and its cell among all those of `axes`, the last running fastest.
    pub cells: Vec<(String, usize)>,
}

impl Arrangement {
    /// Takes the names of the array's variables from the front of `names`.
    pub(super) fn new(plan: &Plan, window: &Window, blocks: &Blocks, names: impl Iterator<Item = String>) -> Self {
        let name = |axis: usize| plan.variable.dimensions()[axis].name.clone();
        let location = plan.axes.location.as_ref();
        let coarse = location.zip(blocks.grid.as_ref()).filter(|_| window.blocks() < window.cells());
        let sides = match coarse {
            Some((_, grid)) => grid.shape().map(|length| Vec::from_iter(0..length)),
            None => [window.rows.clone(), window.columns.clone()],
        };
        let layers = plan.axes.others.iter().zip(&plan.picks).map(|(&axis, pick)| (name(axis), pick.indices.clone()));
        let places = location.into_iter().flat_map(|location| location.axes).zip(sides);
        let cells = (0..plan.layers()).flat_map(|layer| blocks.kept.iter().map(move |at| layer * window.blocks() + at));
        Arrangement {
            array: plan.variable.path.clone(),
            time: plan.time().map(|(name, _)| name.to_owned()),
            members: plan.axes.member.zip(plan.members.as_ref()).map(|(axis, pick)| (name(axis), pick.indices.clone())),
            axes: layers.chain(places.filter_map(|(axis, entries)| Some((name(axis?), entries)))).collect(),
            coarse: coarse.map(|(location, grid)| (location.key().map(str::to_owned), grid.clone())),
            cells: cells.zip(names).map(|(cell, name)| (name, cell)).collect(),
        }
    }
}
