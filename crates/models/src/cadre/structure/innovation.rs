//! Innovations: the part of a variable that the past does not predict.
//!
//! An equation may read a variable's innovation instead of its value, or beside it. Each costs one weight, so the
//! likelihood can choose.
//!
//! - Within a step, that is shared noise. If a causes b, then b also inherits what the past predicts of a. If the two
//!   only share noise, b follows the innovation of a alone.
//! - At a lag, it is a moving-average term. An effect may answer only its cause's shocks. And measurement noise or a
//!   time average makes part of each innovation short-lived, so that it counts for less than the rest of the value.

/// A column of the design less its prediction from earlier steps.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Innovation {
    pub column: usize,
    /// The columns at longer lags that predict it, with their weights.
    pub past: Vec<(usize, f64)>,
}

impl Innovation {
    /// Its coefficient on each column of the design.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        [(self.column, 1.0)].into_iter().chain(self.past.iter().map(|&(column, weight)| (column, -weight)))
    }
}

/// The part of an equation that follows an innovation.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct InnovationTerm {
    pub innovation: Innovation,
    pub weight: f64,
}

impl InnovationTerm {
    /// Its weight on each column of the design.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.innovation.terms().map(|(column, weight)| (column, weight * self.weight))
    }
}
