//! Correlated innovations: variables that move together within a step, although neither causes the other.
//!
//! A variable's innovation is the part of it that the past does not predict. If a causes b, then b also inherits what
//! the past predicts of a. If the two only share noise, b follows the innovation of a alone. Each account costs one
//! weight, so the likelihood can choose between them.

/// A variable less its prediction from earlier steps.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Innovation {
    pub variable: usize,
    /// The lagged columns of the design that predict it, with their weights.
    pub past: Vec<(usize, f64)>,
}

impl Innovation {
    /// Its coefficient on each column of the design.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        [(self.variable, 1.0)].into_iter().chain(self.past.iter().map(|&(column, weight)| (column, -weight)))
    }
}

/// The part of an equation's noise that follows the innovation of a variable earlier in the causal order.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct SharedNoise {
    pub innovation: Innovation,
    pub weight: f64,
}
