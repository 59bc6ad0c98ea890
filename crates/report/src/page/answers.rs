//! The page of an answer to a question.

use super::Page;
use crate::About;
use crate::answers::Answer;
use crate::figures::answers as figures;
use hindcause_series::{Series, Warning};

pub fn of(answer: &Answer, series: &Series, about: &About, warnings: &[Warning]) -> Page {
    let new = |kind| Page::new(kind, about, answer.findings(), warnings);
    let mut page;
    match answer {
        Answer::Effect(question, found) => {
            page = new("Effects of a change");
            page.figures("Maps", figures::of_response_maps(question, found));
            page.figures("Responses", figures::of_responses(question, found));
            page.figures("Paths", figures::of_paths(found));
        }
        Answer::WhatIf(question, found) => {
            page = new("What would have happened");
            page.figures("Map", figures::of_replay_map(question, found));
            page.figures("Replay", [figures::of_replay(question, found)]);
        }
        Answer::Attribution(question, found) => {
            page = new("Where a departure came from");
            page.figures("Parts", [figures::of_parts(question, found, series)]);
        }
        Answer::Comparison(found) => {
            page = new("Comparison of two networks");
            page.figures("Edges", figures::of_differences(found));
        }
    }
    page.about(about, warnings);
    page
}
