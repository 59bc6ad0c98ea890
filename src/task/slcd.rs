//! Solving SLCD.

use super::{Claim, Output, Task};
use hindcause_engine::base::Result;
use hindcause_io::input::{Input, Origin};
use hindcause_models::slcd::{Slcd, Solution};
use hindcause_report::{Page, Run, export, slcd as files};
use hindcause_series::{Moments, Warning};
use serde_json::json;
use std::path::Path;

impl Task<Slcd, Moments> {
    /// Reads and prepares the data for a solve.
    pub fn slcd(settings: Slcd, input: &Input, origins: Vec<Origin>) -> Result<Task<Slcd, Moments>> {
        Task::new(settings, input, origins, |origins| input.load_moments(origins))
    }

    /// Those from reading the data, and then those of the solve.
    pub fn warnings(&self, solution: &Solution) -> Vec<Warning> {
        [&self.loaded.record.warnings[..], &solution.warnings].concat()
    }

    /// The report, with its figures.
    pub fn page(&self, solution: &Solution) -> Page {
        files::page(&self.own_run(), solution, &self.loaded.data, (&self.about(None), &self.warnings(solution)))
    }

    /// Checks that a folder can take the results.
    pub fn claim(&self, path: &Path, output: Output) -> Result<Claim> {
        let names = |with_report| [files::solution_files(with_report), export::slcd_files()].concat();
        Claim::new(path, self.own_run(), output, names)
    }

    /// Fills the folder, and returns all the warnings.
    pub fn write(&self, mut claim: Claim, solution: &Solution) -> Result<Vec<Warning>> {
        let warnings = [self.warnings(solution), export::stage_slcd(&mut claim.folder, &solution.graph)?].concat();
        claim.fill(&self.about(None), |folder, about| {
            files::stage_solution(folder, solution, &self.loaded.data, &warnings, about)
        })?;
        Ok(warnings)
    }

    fn own_run(&self) -> Run {
        self.run("slcd", json!(self.settings))
    }
}
