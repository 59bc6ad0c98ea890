//! Warnings, choices and other sentences about a result.

use super::status::c_text;
use hindcause::cadre::Choice;
use hindcause::data::Warning;
use std::ffi::{CString, c_char};

/// What there is to say about a series or a fit.
#[derive(Default)]
pub struct hc_notes {
    notes: Vec<hc_note>,
    /// What the notes point into.
    texts: Vec<CString>,
}

// SAFETY: the pointers lead only to `texts`, which nothing changes.
unsafe impl Send for hc_notes {}
// SAFETY: as for `Send`.
unsafe impl Sync for hc_notes {}

/// What a note is. Later versions may add kinds.
#[repr(C)]
pub enum hc_note_kind {
    /// Something to be wary of.
    HC_WARNING = 0,
    /// A setting as it was given or chosen, and why.
    HC_CHOICE = 1,
    /// A step of reading and preparing data.
    HC_PREPARATION = 2,
    /// Whether SLCD's model fits, and why.
    HC_VERDICT = 3,
}

/// One thing to say.
#[repr(C)]
pub struct hc_note {
    /// What it is.
    pub kind: hc_note_kind,
    /// The name of a warning, setting or verdict, as in `summary.json`; "" for a step of preparation.
    pub code: *const c_char,
    /// A sentence for people.
    pub message: *const c_char,
    /// For a choice, what was used.
    pub value: usize,
}

impl hc_notes {
    pub(crate) fn new(steps: &[String], choices: &[Choice], warnings: &[Warning]) -> hc_notes {
        let mut notes = hc_notes::default();
        steps.iter().for_each(|step| notes.add(hc_note_kind::HC_PREPARATION, "", step, 0));
        choices
            .iter()
            .for_each(|choice| notes.add(hc_note_kind::HC_CHOICE, choice.setting, &choice.reason, choice.value));
        warnings.iter().for_each(|warning| notes.add(hc_note_kind::HC_WARNING, warning.code, &warning.message, 0));
        notes
    }

    pub(crate) fn add(&mut self, kind: hc_note_kind, code: &str, message: &str, value: usize) {
        let [code, message] = [code, message].map(|text| self.texts.push_mut(c_text(text)).as_ptr());
        self.notes.push(hc_note { kind, code, message, value });
    }
}

/// The note at an index from 0, or NULL after the last.
#[unsafe(no_mangle)]
pub extern "C" fn hc_notes_get(notes: Option<&hc_notes>, index: usize) -> Option<&hc_note> {
    notes?.notes.get(index)
}
