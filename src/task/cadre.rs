//! Fitting CaDRe, and applying a fitted model.

use super::{Claim, Output, Saved, Task};
use hindcause_engine::base::{Progress, Result};
use hindcause_eval::References;
use hindcause_io::input::{Input, Origin};
use hindcause_models::cadre::{Cadre, Fit, Hidden, Model};
use hindcause_report::export::{self, Findings};
use hindcause_report::{About, Page, Run, cadre as files};
use hindcause_series::{Series, Warning};
use serde_json::{Value, json};
use std::path::Path;

impl Task<Cadre> {
    /// Reads and prepares the data for a fit.
    pub fn cadre(mut settings: Cadre, input: &Input, origins: Vec<Origin>) -> Result<Task<Cadre>> {
        let has_steps = !settings.independent_rows;
        let knowledge = std::mem::take(&mut settings.knowledge);
        let mut input = input.clone();
        if has_steps && let Some(season) = input.preparation.take_season() {
            settings.season = Some(season);
        }
        let mut task = Task::new(settings, &input, origins, |origins| {
            input.load(origins).map(|loaded| if has_steps { loaded.noting_cycles() } else { loaded })
        })?;
        task.settings.knowledge = knowledge.for_indicators(&task.loaded.data).without(&task.loaded.unused)?;
        let fitted = |season| format!("Fitted the effects in the months {season}, whose causes may lie before them.");
        task.loaded.record.steps.extend(task.settings.season.as_ref().map(fitted));
        Ok(task)
    }

    /// The model keeps the recipe of the data.
    pub fn fit(&self, progress: Progress) -> Result<Fit> {
        let fit = self.settings.fit(&self.loaded.data, progress)?;
        Ok(Fit { model: fit.model.with_recipe(self.loaded.recipe.clone()), ..fit })
    }

    /// Those from reading the data, and then those of the fit.
    pub fn warnings(&self, fit: &Fit) -> Vec<Warning> {
        [&self.reading_warnings(fit)[..], &fit.warnings].concat()
    }

    /// A cycle in the data is nothing to be wary of once the model has its own.
    fn reading_warnings(&self, fit: &Fit) -> Vec<Warning> {
        let is_met = |warning: &Warning| {
            fit.model.has_cycles() && matches!(warning.code, "seasonal-cycle" | "weekly-cycle" | "daily-cycle")
        };
        self.loaded.record.warnings.iter().filter(|warning| !is_met(warning)).cloned().collect()
    }

    /// The report, with its figures.
    pub fn page(&self, fit: &Fit) -> Result<Page> {
        let series = &self.loaded.data;
        let weights = files::weights_over_time(&fit.model, series)?;
        files::page(&self.own_run(), series, fit, weights.as_ref(), (&self.about(None), &self.warnings(fit)))
    }

    /// Checks that a folder can take the results.
    pub fn claim(&self, path: &Path, output: Output) -> Result<Claim> {
        let names = |with_report| [files::fit_files(with_report), export::cadre_files()].concat();
        Claim::new(path, self.own_run(), output, names)
    }

    /// Fills the folder. Returns all the warnings, and a sentence for each score against the `references`.
    pub fn write(&self, mut claim: Claim, fit: &Fit, references: References) -> Result<(Vec<Warning>, Vec<String>)> {
        let series = &self.loaded.data;
        let scores =
            references.score(fit.model.graph(), fit.model.columns(), fit.model.transport(), &fit.hidden.drivers)?;
        let exported = export::stage_cadre(&mut claim.folder, Findings::of(series, fit))?;
        let warnings = [&self.reading_warnings(fit)[..], &references.warnings, &fit.warnings, &exported].concat();
        let about = About { wind: references.flow.map(|flow| flow.wind), scores: scores.sentences, ..self.about(None) };
        claim.fill(&about, |folder, about| {
            let mut details = files::stage_fit(folder, series, fit, &warnings, about)?;
            scores.json.into_iter().for_each(|(name, score)| details["scores"][name] = score);
            Ok(details)
        })?;
        Ok((warnings, about.scores))
    }

    pub(super) fn own_run(&self) -> Run {
        let mut model = json!(self.settings);
        if self.settings.knowledge.max_distance == Some(f64::INFINITY) {
            // JSON would write it as null, which is the default.
            model["knowledge"]["max_distance"] = json!("none");
        }
        self.run("cadre", model)
    }
}

impl Task<()> {
    /// Those from reading the data, and then those of applying the model to them.
    pub fn applied_warnings(&self, model: &Model) -> Result<Vec<Warning>> {
        Ok([self.loaded.record.warnings.clone(), model.warnings_for(&self.loaded.data)?].concat())
    }

    /// What the model's equations give for each value from its parents and the drivers: the data less their noise terms.
    pub fn explained(&self, model: &Model, Hidden { sources, .. }: &Hidden) -> Result<Series> {
        model.explained(&self.loaded.data, sources)
    }

    /// Checks that a folder can take what a model finds in the data. `settings` are those that change it.
    pub fn claim_applied(&self, path: &Path, saved: &Saved, settings: Value, overwrite: bool) -> Result<Claim> {
        let names = |_| [files::applied_files(), export::cadre_files()].concat();
        Claim::new(path, saved.run(self, "apply", settings), Output { overwrite, no_report: true }, names)
    }

    /// Fills the folder, with the graph at one row or else the model's mean graph. Returns all the warnings.
    pub fn write_applied(&self, mut claim: Claim, model: &Model, graph_at: Option<usize>) -> Result<Vec<Warning>> {
        let series = &self.loaded.data;
        let graph = &graph_at.map_or(Ok(model.graph().clone()), |row| model.graph_at(series, row))?;
        let hidden = &model.apply(series)?;
        files::stage_applied(&mut claim.folder, model, series, hidden, (graph, &[]))?;
        let findings =
            Findings { series, hidden, graph, latent_graph: model.latent_graph(), confidence: None, transport: &[] };
        let warnings = [self.applied_warnings(model)?, export::stage_cadre(&mut claim.folder, findings)?].concat();
        claim.fill(&self.about(None), |_, _| {
            Ok(json!({ "warnings": warnings, "counts": { "rows": series.steps() } }))
        })?;
        Ok(warnings)
    }
}
