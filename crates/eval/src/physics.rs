//! Scores of a fit to real data, which has no truth: against a wind, and against known indices.

use crate::flow::{MeanFlow, WindFiles};
use crate::metrics::{match_indices, require_matchable, score_transport, score_wind};
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Result};
use hindcause_io::input::Input;
use hindcause_models::cadre::Transport;
use hindcause_series::prepare::Season;
use hindcause_series::{CausalGraph, Series, Warning};
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::slice;

/// The files to score a fit against. The fit never sees them.
#[derive(Clone, Debug, Default, PartialEq, Settings)]
pub struct Physics {
    /// A wind or a current.
    #[setting(flatten)]
    pub wind: WindFiles,
    /// Match the drivers with known series, such as climate indices, in files of any format
    #[setting(following)]
    pub known: Vec<PathBuf>,
}

/// What the files hold for some data.
#[derive(Clone, Debug)]
pub struct References<'a> {
    /// If there is a wind.
    pub flow: Option<MeanFlow>,
    /// From reading the files.
    pub warnings: Vec<Warning>,
    data: &'a Series,
    season: Option<&'a Season>,
    known: Vec<Series>,
}

/// Scores, for programs and for people.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// `wind` is a [`WindScore`](super::WindScore), `transport` a [`TransportScore`](super::TransportScore), and
    /// `known` a [`KnownMatch`](super::KnownMatch).
    pub json: Map<String, Value>,
    /// The same in plain words.
    pub sentences: Vec<String>,
}

impl Physics {
    /// Every file that is read.
    pub fn files(&self) -> Vec<PathBuf> {
        [&self.wind.paths[..], &self.known].concat()
    }

    /// Refuses files that cannot score a fit to `data`, so that no fit is wasted. `season` has the months that the data
    /// were cut to.
    pub fn read<'a>(&self, data: &'a Series, season: Option<&'a Season>) -> Result<References<'a>> {
        let flow = (!self.wind.paths.is_empty()).then(|| self.wind.read(data, season)).transpose()?;
        let mut warnings = Vec::new();
        if let Some(flow) = &flow {
            score_wind(&CausalGraph::default(), data, data.names().iter().map(String::as_str), &flow.wind)?;
            warnings.extend(flow.warning.clone());
        }
        let mut known = Vec::new();
        for path in &self.known {
            let (loaded, shown) =
                (Input::default().read(slice::from_ref(path))?, path.file_name().unwrap_or_default().display());
            require_matchable(data, slice::from_ref(&loaded.data), season)
                .map_err(|cause| Error::Input(format!("{shown}: {cause}")))?;
            let about_file = |Warning { code, message }| Warning::new(code, format!("{shown}: {message}"));
            warnings.extend(loaded.record.warnings.into_iter().map(about_file));
            known.push(loaded.data);
        }
        Ok(References { flow, warnings, data, season, known })
    }
}

impl References<'_> {
    /// Scores a graph among the `fitted` variables of the data, any transport of those, and drivers over its steps.
    pub fn score<'n>(
        &self,
        graph: &CausalGraph,
        fitted: impl IntoIterator<Item = &'n str>,
        transport: &[Transport],
        drivers: &Series,
    ) -> Result<Scores> {
        let mut scores = Scores::default();
        if let Some(flow) = &self.flow {
            if let Some(score) = score_transport(transport, &flow.wind) {
                scores.sentences.push(score.sentence("flow"));
                scores.json.insert("transport".into(), json!(score));
            }
            let score = score_wind(graph, self.data, fitted, &flow.wind)?;
            scores.sentences.extend(score.sentences("flow").into_iter().chain([flow.sentence.clone()]));
            scores.json.insert("wind".into(), json!(score));
        }
        if !self.known.is_empty() {
            let matched = match_indices(drivers, &self.known, self.season)?;
            scores.sentences.extend(matched.sentences());
            scores.json.insert("known".into(), json!(matched));
        }
        Ok(scores)
    }
}
