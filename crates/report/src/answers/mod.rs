//! The files that answer a question to a fitted model.

mod findings;
mod tables;

pub use tables::{Cells, Table};

use crate::{About, Folder, PAGE, Page, export, figures};
use hindcause_engine::base::Result;
use hindcause_models::cadre::effects::{Attribution, Comparison, Contributions, Effect, Replay, Responses, WhatIf};
use hindcause_series::{Series, Warning};
use serde_json::{Value, json};

const RESPONSE: &str = "response.nc";
const DIFFERENCE: &str = "difference.nc";

/// A question with what was found.
#[derive(Clone, Debug)]
pub enum Answer {
    /// Of `hindcause effect`.
    Effect(Effect, Box<Responses>),
    /// Of `hindcause what-if`.
    WhatIf(WhatIf, Box<Replay>),
    /// Of `hindcause attribute`.
    Attribution(Attribution, Contributions),
    /// Of `hindcause compare`.
    Comparison(Comparison),
}

impl Answer {
    /// The names of the files that [`Answer::stage`] may write.
    pub fn files(with_report: bool) -> Vec<String> {
        let report = figures::answers::FILES.into_iter().chain([PAGE]).filter(|_| with_report);
        tables::FILES.into_iter().chain([RESPONSE, DIFFERENCE]).chain(report).map(str::to_owned).collect()
    }

    /// What to be wary of.
    pub fn warnings(&self) -> &[Warning] {
        match self {
            Answer::Effect(_, found) => &found.warnings,
            Answer::WhatIf(_, found) => &found.warnings,
            Answer::Attribution(_, found) => &found.warnings,
            Answer::Comparison(found) => &found.warnings,
        }
    }

    /// The report. `series` has the data that the question was about, and `warnings` are all that the user should see.
    pub fn page(&self, series: &Series, about: &About, warnings: &[Warning]) -> Page {
        crate::page::answers::of(self, series, about, warnings)
    }

    /// Writes the files, with a report if there is an `about`, and returns their part of the summary.
    pub fn stage(
        &self,
        folder: &mut Folder,
        series: &Series,
        warnings: &[Warning],
        about: Option<&About>,
    ) -> Result<Value> {
        self.tables().iter().try_for_each(|table| folder.stage(table.file, |file| table.write(file)))?;
        let field = match self {
            Answer::Effect(_, found) => Some((RESPONSE, &found.response)),
            Answer::WhatIf(_, found) => Some((DIFFERENCE, &found.difference)),
            _ => None,
        };
        if let Some((name, field)) = field.filter(|(_, field)| field.geography().is_some()) {
            folder.stage(name, |file| export::write_series(file, field))?;
        }
        if let Some(about) = about {
            self.page(series, about, warnings).stage(folder)?;
        }
        let mut summary = json!({ "findings": self.findings(), "warnings": warnings });
        match self {
            Answer::Attribution(_, Contributions { value, usual, .. }) => {
                summary["departure"] = json!({ "value": value, "usual": usual });
            }
            Answer::Comparison(Comparison { sides, rows, p_value, edges, tested, .. }) => {
                let changed = edges.iter().filter(|edge| edge.has_changed()).count();
                summary["comparison"] =
                    json!({ "sides": sides, "rows": rows, "p_value": p_value, "tested": tested, "changed": changed });
            }
            _ => (),
        }
        Ok(summary)
    }
}

/// The columns of a series of changes that change at all, the largest in standard deviations first.
pub(crate) fn by_size(changes: &Series, sd: &[f64]) -> Vec<usize> {
    let size = |at: usize| changes.column(at).map(|change| (change / sd[at]).powi(2)).sum::<f64>();
    let mut sizes = Vec::from_iter((0..sd.len()).map(|at| (at, size(at))).filter(|own| own.1 > 0.0));
    sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
    sizes.into_iter().map(|own| own.0).collect()
}
