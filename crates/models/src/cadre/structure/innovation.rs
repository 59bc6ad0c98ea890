//! Innovations: the part of a variable that the past does not predict.
//!
//! Write a variable as a = p + u, where p is its prediction from the past and u its innovation. An equation may have a
//! term in u in place of one in a, or as well. Each has one weight, so the likelihood can choose.
//!
//! - Within a step, b = w·a + … is an effect of a on b, and b = w·u + … says that the two have correlated innovations.
//!   The two models differ by w·p.
//! - At a lag, a term in u is a moving-average term. An effect may respond only to its cause's shocks. Measurement noise
//!   or a time average also gives one, since part of each innovation then does not persist.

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
