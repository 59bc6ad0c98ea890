//! SLCD.

use super::data::{hc_data, origins};
use super::graph::hc_graph;
use super::matrix::{Source, hc_input};
use super::notes::{hc_note_kind, hc_notes};
use super::pointers::{column_names, create, fill, need};
use super::pool::hc_pool;
use super::settings::hc_settings;
use super::status::{Outcome, bad_input, guard, hc_status};
use hindcause::data::Moments;
use hindcause::data::input::Input;
use hindcause::data::prepare::Record;
use hindcause::slcd::{Solution, Verdict};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// What SLCD found in a table: uncorrelated roots, and the columns that are combinations of a few of them.
pub struct hc_slcd {
    verdict: hc_verdict,
    roots: Vec<usize>,
    graph: hc_graph,
    notes: hc_notes,
}

/// How well a table fits SLCD's model.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum hc_verdict {
    /// The model does not hold, so there are no roots and no edges.
    HC_VERDICT_MISFIT = 0,
    /// Every dependent column is an exact combination of roots.
    HC_VERDICT_EXACT = 1,
    /// The same, plus noise of its own.
    HC_VERDICT_NOISY = 2,
    /// The same, with noise on the roots too.
    HC_VERDICT_MEASUREMENT_NOISE = 3,
    /// No column depends on any other.
    HC_VERDICT_EMPTY = 4,
}

fn solve(
    settings: &hc_settings,
    pool: Option<&hc_pool>,
    moments: impl FnOnce() -> hindcause::Result<(Moments, Record)> + Send,
) -> Outcome<hc_slcd> {
    let slcd = settings.slcd()?;
    settings.run(pool, |progress| {
        let (moments, record) = moments()?;
        let Solution { verdict, reason, graph, roots, warnings, .. } = slcd.solve(&moments, progress)?;
        let (verdict, code) = match verdict {
            Verdict::Misfit => (hc_verdict::HC_VERDICT_MISFIT, "misfit"),
            Verdict::Exact => (hc_verdict::HC_VERDICT_EXACT, "exact"),
            Verdict::Noisy => (hc_verdict::HC_VERDICT_NOISY, "noisy"),
            Verdict::MeasurementNoise => (hc_verdict::HC_VERDICT_MEASUREMENT_NOISE, "measurement-noise"),
            Verdict::Empty => (hc_verdict::HC_VERDICT_EMPTY, "empty"),
        };
        let mut notes = hc_notes::new(&record.steps, &[], &[record.warnings, warnings].concat());
        notes.add(hc_note_kind::HC_VERDICT, code, &reason, 0);
        Ok(hc_slcd { verdict, roots, graph: hc_graph::plain(&graph), notes })
    })
}

/// Solves for the complete rows of a table. A plain text file is never held in memory, so it may have any length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_slcd_fit(
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_slcd>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let (settings, origins) = (need(settings, "settings")?, unsafe { origins(data) }?);
        let input = &settings.input;
        solve(settings, pool, || input.load_moments(origins).map(|loaded| (loaded.data, loaded.record)))
    })
}

/// Solves for a covariance or correlation matrix that came from `rows` rows. `names` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_slcd_fit_covariance(
    settings: Option<&hc_settings>,
    covariance: Option<&hc_input>,
    names: *const *const c_char,
    rows: usize,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_slcd>>>>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    create(out, || unsafe {
        let (settings, source) = (need(settings, "settings")?, Source::new(covariance, 1, "covariance")?);
        if settings.input != Input::default() {
            return Err(bad_input("input options apply to rows, and a covariance has none; leave them out".into()));
        }
        let n = source.side()?;
        let (values, names) = (source.to_vec()?, column_names(names, n)?);
        solve(settings, pool, || Ok((Moments::from_covariance(names, &values, rows)?, Record::default())))
    })
}

/// Whether the model fits. The reason is among the notes.
#[unsafe(no_mangle)]
pub extern "C" fn hc_slcd_verdict(solution: Option<&hc_slcd>) -> hc_verdict {
    solution.map_or(hc_verdict::HC_VERDICT_MISFIT, |solution| solution.verdict)
}

/// Each root's total effect on each dependent column.
#[unsafe(no_mangle)]
pub extern "C" fn hc_slcd_graph(solution: Option<&hc_slcd>) -> Option<&hc_graph> {
    solution.map(|solution| &solution.graph)
}

/// Copies the roots, as numbers of variables of the graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_slcd_roots(
    solution: Option<&hc_slcd>,
    roots: *mut usize,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> hc_status {
    // SAFETY: the header's rules for pointers.
    guard(|| unsafe { fill(&need(solution, "solution")?.roots, roots, capacity, count) })
}

/// The steps of preparation, the warnings, and the verdict with its reason.
#[unsafe(no_mangle)]
pub extern "C" fn hc_slcd_notes(solution: Option<&hc_slcd>) -> Option<&hc_notes> {
    solution.map(|solution| &solution.notes)
}

/// Frees the solution.
#[unsafe(no_mangle)]
pub extern "C" fn hc_slcd_free(solution: Option<Box<hc_slcd>>) {
    drop(solution);
}
