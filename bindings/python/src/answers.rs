//! The answer to a question to a fitted model, or to a comparison.

use crate::call::Call;
use crate::error::refusal;
use crate::options::Options;
use crate::outputs::{self, Figures, Object, Table, plain};
use hindcause::Result;
use hindcause::cadre::effects::{Attribution, Effect, Sides, WhatIf};
use hindcause::cadre::{Cadre, Model};
use hindcause::report::answers::{self, Cells};
use hindcause::task::{Claim, Output, Question, Saved, Task};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// `kind` is the name of the method that asks it.
pub fn question(kind: &str, fields: &Options) -> PyResult<Question> {
    Ok(match kind {
        "effect" => Question::Effect(fields.over(Effect::default())?),
        "what_if" => Question::WhatIf(fields.over(WhatIf::default())?),
        _ => Question::Attribution(fields.over(Attribution::default())?),
    })
}

pub fn sides(periods: Option<[String; 2]>, seasons: Option<[String; 2]>) -> PyResult<Option<Sides>> {
    let season = |text: &String| text.parse().map_err(|cause| refusal(format!("seasons: {cause}, not {text:?}")));
    let seasons = seasons.map(|[first, second]| Ok::<_, PyErr>([season(&first)?, season(&second)?])).transpose()?;
    Ok(periods.map(Sides::Periods).or(seasons.map(Sides::Seasons)))
}

/// What an answer came from.
pub enum Asked {
    /// With the settings that say how the data were taken.
    Model(Box<Model>, Question, Value),
    Comparison(Box<Task<Cadre>>, Sides),
}

pub struct Answered {
    pub asked: Asked,
    pub task: Task<()>,
    pub answer: answers::Answer,
}

impl Answered {
    fn claim(&self, folder: &Path, output: Output) -> Result<Claim> {
        match &self.asked {
            Asked::Model(model, question, settings) => {
                self.task.claim_answer(folder, &Saved::of(&model.to_bytes()?)?, question, settings.clone(), output)
            }
            Asked::Comparison(task, sides) => task.claim_comparison(folder, sides, output),
        }
    }
}

#[pyclass(frozen, module = "hindcause._native")]
pub struct Answer(pub Arc<Answered>);

#[pymethods]
impl Answer {
    fn findings(&self) -> Vec<String> {
        self.0.answer.findings()
    }

    fn warnings<'py>(&self, py: Python<'py>) -> Object<'py> {
        plain(py, &self.0.task.answer_warnings(&self.0.answer))
    }

    /// Each table's columns by name, and the names of those that hold variables.
    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Bound<'py, PyDict>, Vec<&'static str>)>> {
        let convert = |table: answers::Table| {
            let (columns, mut named) = (PyDict::new(py), Vec::new());
            for (name, cells) in table.columns {
                match cells {
                    Cells::Names(names) => columns.set_item(named.push_mut(name).to_owned(), names),
                    Cells::Texts(texts) => columns.set_item(name, texts),
                    Cells::Counts(counts) => columns
                        .set_item(name, Vec::from_iter(counts.into_iter().map(usize::cast_signed)).into_pyarray(py)),
                    Cells::Numbers(numbers) => columns.set_item(name, numbers.into_pyarray(py)),
                    Cells::Flags(flags) => columns.set_item(name, flags.into_pyarray(py)),
                }?;
            }
            Ok((columns, named))
        };
        self.0.answer.tables().into_iter().map(convert).collect()
    }

    /// The columns of the data among the responses and their bounds, or among the series of a replay.
    fn series(&self) -> Vec<Table> {
        let all = match &self.0.answer {
            answers::Answer::Effect(_, own) => vec![&own.response, &own.interval[0], &own.interval[1]],
            answers::Answer::WhatIf(_, own) => vec![&own.observed, &own.replayed, &own.difference],
            _ => Vec::new(),
        };
        // These rows are not those of the input.
        let mut trace = self.0.task.loaded.trace.clone();
        trace.rows = None;
        trace.arrays.iter_mut().for_each(|array| array.members = None);
        let Asked::Model(model, ..) = &self.0.asked else { return Vec::new() };
        let columns = Vec::from_iter(0..model.columns().count());
        all.into_iter().map(|series| Table::new(series.clone().select(&columns), &trace)).collect()
    }

    /// The value and the usual one of an attribution, or the overall p-value of a comparison.
    fn numbers(&self) -> Vec<f64> {
        match &self.0.answer {
            answers::Answer::Attribution(_, own) => vec![own.value, own.usual],
            answers::Answer::Comparison(own) => vec![own.p_value],
            _ => Vec::new(),
        }
    }

    fn report(&self, call: Call) -> PyResult<(String, Figures)> {
        call.install(|| outputs::report(self.0.task.answer_page(&self.0.answer)))
    }

    fn write(&self, call: Call, folder: PathBuf, overwrite: bool, report: bool) -> PyResult<()> {
        let this = self.0.clone();
        call.run(move |_| {
            this.task.write_answer(this.claim(&folder, Output { overwrite, no_report: !report })?, &this.answer)
        })
    }
}
