//! The joint path: systems that forecast all variables together, blended with the linear path as far as they help.

mod drivers;
mod fit;
mod sample;
mod shares;
mod system;

pub(super) use fit::{Fitted, Fitter};
pub(super) use sample::Cycles;
pub(super) use system::{Past, Run};

use super::block::Block;
use faer::Mat;
use hindcause_engine::linalg::dense::by_columns;
use system::System;

/// Where a system's equations come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    /// It has none, so its drivers are the leading patterns of the data. That is a linear inverse model.
    Patterns,
    /// A sparse vector autoregression.
    Autoregression,
    /// A fit of CaDRe.
    Causal,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Member {
    pub kind: Kind,
    pub system: System,
    /// Its share of each forecast, as variables by bins of steps.
    #[serde(with = "by_columns")]
    shares: Mat<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct JointPath(pub Vec<Member>);

impl Member {
    /// Its mean share over all variables and steps.
    pub fn share(&self, horizon: usize) -> f64 {
        let bins = shares::bins(horizon).0.into_iter().zip(self.shares.col_iter());
        bins.map(|(steps, own)| steps.len() as f64 * own.sum()).sum::<f64>() / (horizon * self.shares.nrows()) as f64
    }
}

impl JointPath {
    /// The forecasts of each member, for each variable.
    pub fn run(&self, past: Past, block: Block) -> Vec<Vec<Run>> {
        self.0.iter().map(|member| member.system.run(past, block, &[])).collect()
    }

    /// The blend of a variable's `linear` forecasts with those of the members.
    pub fn blended(&self, runs: &[Vec<Run>], variable: usize, linear: &Mat<f64>) -> Mat<f64> {
        let mut blend = linear.clone();
        for (member, Run { values, trust }) in self.0.iter().zip(runs.iter().map(|runs| &runs[variable])) {
            for (steps, &share) in shares::bins(linear.nrows()).0.into_iter().zip(member.shares.row(variable).iter()) {
                for (at, trust) in trust.iter().enumerate() {
                    for place in steps.clone().map(|step| (step, at)) {
                        blend[place] += share * trust * (values[place] - linear[place]);
                    }
                }
            }
        }
        blend
    }

    /// The equations of CaDRe as they answer an intervention, if it has them.
    pub fn causal(&self) -> Option<System> {
        let mut system = self.0.iter().find(|member| member.kind == Kind::Causal)?.system.clone();
        system.equations = system.equations.without_shared_noise();
        Some(system)
    }

    /// Whether it belongs to these sizes, which one from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn fits(&self, variables: usize, horizon: usize) -> bool {
        let shape = (variables, shares::bins(horizon).0.len());
        self.0.iter().all(|member| member.shares.shape() == shape && member.system.is_consistent(variables))
    }
}
