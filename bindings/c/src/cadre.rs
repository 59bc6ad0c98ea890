//! CaDRe.

use super::data::{hc_data, origins};
use super::graph::hc_graph;
use super::matrix::{Target, hc_output};
use super::notes::hc_notes;
use super::pointers::{array, cleared, create, fill, give, need};
use super::pool::{self, hc_pool};
use super::series::hc_series;
use super::settings::hc_settings;
use super::status::{guard, hc_status};
use hindcause::cadre::{Confidence, Fit, Hidden, Model};
use hindcause::task::Task;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// A fitted CaDRe model: hidden drivers, and causal graphs over them and over the observed variables.
pub struct hc_cadre {
    pub(crate) model: Model,
    graph: hc_graph,
    latent_graph: hc_graph,
    notes: hc_notes,
    /// The drivers and noise terms of its fit.
    hidden: Option<[hc_series; 2]>,
}

impl hc_cadre {
    fn new(model: Model, confidence: &[Confidence], notes: hc_notes, hidden: Option<Hidden>) -> hc_cadre {
        let graph = hc_graph::new(model.graph(), confidence, |edge| model.variation(edge));
        let hidden = hidden.map(|own| [own.drivers, own.sources].map(|own| hc_series::new(own, hc_notes::default())));
        hc_cadre { hidden, graph, latent_graph: hc_graph::plain(model.latent_graph()), model, notes }
    }
}

/// Fits a model: `hindcause cadre`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_fit(
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_cadre>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let (settings, origins) = (need(settings, "settings")?, unsafe { origins(data) }?);
        let (cadre, input) = (settings.cadre()?.clone(), &settings.input);
        settings.run(pool, |progress| {
            let task = Task::cadre(cadre, input, origins)?;
            let fit = task.fit(progress)?;
            let notes = hc_notes::new(&task.loaded.record.steps, &fit.choices, &task.warnings(&fit));
            let Fit { model, confidence, hidden, .. } = fit;
            Ok(hc_cadre::new(model, &confidence.unwrap_or_default(), notes, Some(hidden)))
        })
    })
}

/// The edges among the columns of the fitted data.
#[unsafe(no_mangle)]
pub extern "C" fn hc_cadre_graph(model: Option<&hc_cadre>) -> Option<&hc_graph> {
    model.map(|model| &model.graph)
}

/// Copies, for each edge of `hc_cadre_graph`, the probability that it is real and, if it is oriented, runs this way.
/// The paper estimator gives none, and nor do models that were stored without them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_probabilities(
    model: Option<&hc_cadre>,
    probabilities: *mut f64,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe {
        fill(need(model, "model")?.model.probabilities().unwrap_or_default(), probabilities, capacity, count)
    })
}

/// The edges among the drivers, which are its variables.
#[unsafe(no_mangle)]
pub extern "C" fn hc_cadre_latent_graph(model: Option<&hc_cadre>) -> Option<&hc_graph> {
    model.map(|model| &model.latent_graph)
}

/// The drivers z0, z1, ... of the fitted data, with a row for each of theirs. NULL for a loaded model.
#[unsafe(no_mangle)]
pub extern "C" fn hc_cadre_drivers(model: Option<&hc_cadre>) -> Option<&hc_series> {
    model?.hidden.as_ref().map(|[drivers, _]| drivers)
}

/// The noise term of each column, in its units, likewise. It is NaN where the column or one of its parents is missing.
#[unsafe(no_mangle)]
pub extern "C" fn hc_cadre_sources(model: Option<&hc_cadre>) -> Option<&hc_series> {
    model?.hidden.as_ref().map(|[_, sources]| sources)
}

/// The steps of preparation, choices and warnings of the fit. A loaded model has none.
#[unsafe(no_mangle)]
pub extern "C" fn hc_cadre_notes(model: Option<&hc_cadre>) -> Option<&hc_notes> {
    model.map(|model| &model.notes)
}

/// The drivers and noise terms of new data: `hindcause apply`. Either may be NULL, if you do not want it.
///
/// The data have the fitted columns, by name and in any order, and are prepared as the fit's were. `settings` may be
/// NULL, or have further input options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_apply(
    model: Option<&hc_cadre>,
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    drivers: Option<&mut MaybeUninit<Option<Box<hc_series>>>>,
    sources: Option<&mut MaybeUninit<Option<Box<hc_series>>>>,
) -> hc_status {
    guard(|| {
        let outs = [drivers, sources].map(cleared);
        // SAFETY: the header's rules for pointers.
        let (model, origins) = (&need(model, "model")?.model, unsafe { origins(data) }?);
        let changes = hc_settings::input_of(settings);
        let (hidden, warnings, steps) = pool::run(pool, || {
            let task = Task::reusing(model.recipe(), model.columns(), &changes, origins)?;
            Ok((model.apply(&task.loaded.data)?, task.applied_warnings(model)?, task.loaded.record.steps))
        })?;
        give(outs, [hidden.drivers, hidden.sources], |series| {
            hc_series::new(series, hc_notes::new(&steps, &[], &warnings))
        });
        Ok(())
    })
}

/// The weights at one row of such data, as one row with a column for each edge of `hc_cadre_graph`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_weights_at(
    model: Option<&hc_cadre>,
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    row: usize,
    pool: Option<&hc_pool>,
    weights: Option<&hc_output>,
) -> hc_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (model, origins) = (&need(model, "model")?.model, unsafe { origins(data) }?);
        let changes = hc_settings::input_of(settings);
        // SAFETY: the header's rules for pointers.
        let target = unsafe { Target::new(need(weights, "weights")?, [1, 1, model.graph().edges.len()], "weights") }?;
        let graph = pool::run(pool, || {
            model.graph_at(&Task::reusing(model.recipe(), model.columns(), &changes, origins)?.loaded.data, row)
        })?;
        target.write(graph.edges.iter().map(|edge| &edge.weight));
        Ok(())
    })
}

/// Copies the contents of a `model.safetensors` file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_save(
    model: Option<&hc_cadre>,
    bytes: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { fill(&need(model, "model")?.model.to_bytes()?, bytes.cast(), capacity, count) })
}

/// Takes what `hc_cadre_save` or `hindcause cadre` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_cadre_load(
    bytes: *const c_void,
    count: usize,
    out: Option<&mut MaybeUninit<Option<Box<hc_cadre>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let model = Model::from_bytes(unsafe { array(bytes.cast(), count, "bytes") }?)?;
        Ok(hc_cadre::new(model, &[], hc_notes::default(), None))
    })
}

/// Its streams do not need it.
#[unsafe(no_mangle)]
pub extern "C" fn hc_cadre_free(model: Option<Box<hc_cadre>>) {
    drop(model);
}
