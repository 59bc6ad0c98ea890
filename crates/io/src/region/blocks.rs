//! Which column of the result each cell of a window goes to, and with what weight.

use super::area::{areas, block_grid};
use super::{Mask, Places, Region, Window};
use hindcause_engine::base::Result;
use hindcause_series::{Grid, Site};
use std::collections::{HashMap, HashSet};

/// The part that a cell has in a column of the result.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub column: usize,
    /// The cell's area; 0 if it is not used.
    pub weight: f64,
}

/// A field after the box, the mask and coarsening.
pub(crate) struct Blocks {
    pub grid: Option<Grid>,
    /// For each column of the result, row by row: its block, which is its cell in the grid or its place in the window.
    pub kept: Vec<usize>,
    /// For each cell of the window, row by row.
    pub(super) shares: Vec<Share>,
    /// Whether any block has several cells.
    pub(super) is_averaged: bool,
}

impl Blocks {
    /// A block is kept if any of its cells is in the box, passes the mask and is `present`, by row and column.
    pub fn new(
        places: &Places,
        window: &Window,
        region: &Region,
        mask: &Mask,
        present: impl Fn(usize, usize) -> bool,
    ) -> Result<Blocks> {
        let is_averaged = window.blocks() < window.cells();
        let area = match places {
            Places::Grid(grid) if is_averaged => areas(grid),
            _ => Box::new(|_, _| 1.0),
        };
        let (mut kept, mut shares) = (Vec::new(), vec![Share { column: 0, weight: 0.0 }; window.cells()]);
        let [down, across] = &window.blocks;
        let blocks = down.iter().flat_map(|rows| across.iter().map(move |columns| (rows, columns)));
        for (block, (rows, columns)) in blocks.enumerate() {
            let mut is_used = false;
            for (y, x) in rows.clone().flat_map(|y| columns.clone().map(move |x| (y, x))) {
                let (row, column) = (window.rows[y], window.columns[x]);
                let position = places.position(row, column);
                if present(row, column) && region.has(position) && mask.keeps(position)? {
                    shares[y * window.columns.len() + x] = Share { column: kept.len(), weight: area(row, column) };
                    is_used = true;
                }
            }
            kept.extend(is_used.then_some(block));
        }
        Ok(Blocks { grid: block_grid(places, window), kept, shares, is_averaged })
    }

    /// The number of columns in the result.
    pub fn width(&self) -> usize {
        self.kept.len()
    }

    /// For each column of the result: its site, and the place that it comes from unless it is an average.
    pub fn sites(&self, field: usize, places: &Places, window: &Window) -> impl Iterator<Item = (Site, Option<usize>)> {
        self.kept.iter().map(move |&block| {
            let position = match &self.grid {
                Some(grid) => grid.centre(block),
                None => places.position(0, window.columns[block]),
            };
            let width = window.columns.len();
            let source = || window.rows[block / width] * places.shape()[1] + window.columns[block % width];
            (Site { field, cell: self.grid.as_ref().map(|_| block), position }, (!self.is_averaged).then(source))
        })
    }
}

/// Adds `_2`, `_3` and so on to the names that came before.
pub(crate) fn distinct(mut names: Vec<String>) -> Vec<String> {
    let mut given = HashSet::with_capacity(names.len());
    let repeats = Vec::from_iter(names.iter().enumerate().filter(|(_, name)| !given.insert(name.as_str())));
    let mut counts = HashMap::new();
    let renamed = Vec::from_iter(repeats.into_iter().filter_map(|(at, name)| {
        let count = counts.entry(name).or_insert(2u64..);
        Some((at, count.map(|count| format!("{name}_{count}")).find(|new| !given.contains(new.as_str()))?))
    }));
    renamed.into_iter().for_each(|(at, name)| names[at] = name);
    names
}
