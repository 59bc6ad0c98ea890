//! Questions to a fitted model, and comparisons.

use super::{Claim, Output, Saved, Task};
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_io::input::{Input, Origin};
use hindcause_io::table::Source;
use hindcause_models::cadre::effects::{Attribution, Effect, Sides, WhatIf};
use hindcause_models::cadre::{Cadre, Model};
use hindcause_report::Page;
use hindcause_report::answers::Answer;
use hindcause_series::{Series, Warning};
use serde_json::{Value, json};
use std::path::Path;

/// What a fitted model can be asked about some data.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// `hindcause effect`.
    Effect(Effect),
    /// `hindcause what-if`.
    WhatIf(WhatIf),
    /// `hindcause attribute`.
    Attribution(Attribution),
}

impl Task<()> {
    /// Checks that a folder can take the answer. `settings` are those, besides the question, that change it.
    pub fn claim_answer(
        &self,
        path: &Path,
        saved: &Saved,
        question: &Question,
        mut settings: Value,
        output: Output,
    ) -> Result<Claim> {
        let command = match question {
            Question::Effect(_) => "effect",
            Question::WhatIf(_) => "what-if",
            Question::Attribution(_) => "attribute",
        };
        settings["question"] = json!(question);
        Claim::new(path, saved.run(self, command, settings), output, Answer::files)
    }

    /// Asks a model about the data.
    pub fn ask(&self, model: &Model, question: Question, progress: Progress) -> Result<Answer> {
        let series = &self.loaded.data;
        Ok(match question {
            Question::Effect(own) => Answer::Effect(own.clone(), own.estimate(model, series, progress)?.into()),
            Question::WhatIf(own) => Answer::WhatIf(own.clone(), own.replay(model, series, progress)?.into()),
            Question::Attribution(own) => Answer::Attribution(own.clone(), own.split(model, series)?),
        })
    }
}

impl Task<Cadre> {
    /// Reads two data sets that have the same variables, and prepares each by itself. They become two series of one
    /// task, and the sides of a comparison.
    pub fn cadre_of_two(
        settings: Cadre,
        input: &Input,
        [first, second]: [Vec<Origin>; 2],
    ) -> Result<(Task<Cadre>, Sides)> {
        let (mut task, other) = (Task::cadre(settings.clone(), input, first)?, Task::cadre(settings, input, second)?);
        let labels = match [task.title.clone(), other.title] {
            [first, second] if first == second => ["first", "second"].map(|place| format!("{first} ({place})")),
            labels => labels,
        };
        let own = &mut task.loaded;
        let parts = [std::mem::replace(&mut own.data, Series::without_variables(0)), other.loaded.data];
        own.data = Series::stack(labels.clone().into_iter().zip(parts).collect())?;
        own.sha256 = Source::Bytes((own.sha256.clone() + &other.loaded.sha256).as_bytes()).sha256()?;
        own.record.steps.extend(other.loaded.record.steps);
        own.record.warnings.extend(other.loaded.record.warnings);
        task.files.extend(other.files);
        task.title = labels.join(" and ");
        Ok((task, Sides::Members(labels)))
    }

    /// Checks that a folder can take a comparison.
    pub fn claim_comparison(&self, path: &Path, sides: &Sides, output: Output) -> Result<Claim> {
        let mut run = self.own_run();
        (run.command, run.settings["sides"]) = ("compare", json!(sides));
        Claim::new(path, run, output, Answer::files)
    }

    /// Fits one model to all the data, and compares its edges between the sides.
    pub fn compare(&self, sides: &Sides, progress: Progress) -> Result<Answer> {
        let series = &self.loaded.data;
        // Sides that do not exist are refused before the fit.
        sides.of_steps(series)?;
        Error::require(self.settings.bootstrap == 0, || {
            "a comparison resamples by itself, and takes no bootstrap".into()
        })?;
        let fit = self.fit(progress.part(0.0, 0.9))?;
        let mut comparison = sides.compare(&fit.model, series, self.settings.seed, progress.part(0.9, 1.0))?;
        comparison.warnings.splice(..0, fit.warnings);
        Ok(Answer::Comparison(comparison))
    }
}

impl<S> Task<S> {
    /// Those from reading the data, and then those of the answer. A cycle in the data is the model's concern.
    pub fn answer_warnings(&self, answer: &Answer) -> Vec<Warning> {
        let of_reading = self.loaded.record.warnings.iter().filter(|warning| !warning.code.ends_with("-cycle"));
        of_reading.chain(answer.warnings()).cloned().collect()
    }

    /// The report, with its figures.
    pub fn answer_page(&self, answer: &Answer) -> Page {
        answer.page(&self.loaded.data, &self.about(None), &self.answer_warnings(answer))
    }

    /// Fills the folder.
    pub fn write_answer(&self, claim: Claim, answer: &Answer) -> Result<()> {
        let warnings = self.answer_warnings(answer);
        claim.fill(&self.about(None), |folder, about| answer.stage(folder, &self.loaded.data, &warnings, about))
    }
}
