//! The cached tree of an equation's forward selections.

use std::ops::Range;

#[derive(Default)]
pub(super) struct Growth {
    /// For each set that growth has started from, its node.
    pub(super) roots: Vec<(Set, usize)>,
    pub(super) nodes: Vec<Node>,
    pub(super) branches: Vec<Branch>,
}

/// A set of terms that growth has reached.
pub(super) struct Node {
    /// The additions that would pay, best first.
    pub(super) branches: Range<usize>,
    /// The terms that backward elimination keeps of it, with their Gaussian cost.
    pub(super) shrunk: Option<(f64, Set)>,
}

pub(super) struct Branch {
    pub(super) added: Set,
    pub(super) merit: f64,
    pub(super) node: Option<usize>,
}

/// A set of a family's terms: first its candidates, which are parents or innovations, then its basis terms.
pub(in crate::cadre::search) type Set = u128;
