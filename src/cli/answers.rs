//! `effect`, `what-if`, `attribute` and `compare`.

use super::apply::Reuse;
use super::cadre::FitOptions;
use super::console::Console;
use super::input::Data;
use super::options::Options;
use crate::task::{Output, Question, Task};
use clap::{ArgGroup, Args};
use hindcause_engine::base::Result;
use hindcause_engine::base::settings::Settings;
use hindcause_io::input::Origin;
use hindcause_models::cadre::Cadre;
use hindcause_models::cadre::effects::Sides;
use hindcause_report::answers::Answer;
use hindcause_series::prepare::Season;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub(super) struct Ask<Q: Settings + Default> {
    #[command(flatten)]
    pub question: Options<Q>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    output: Options<Output>,
    #[command(flatten)]
    reuse: Reuse,
}

pub(super) fn ask<Q: Settings + Default>(
    Ask { out, output, reuse, .. }: &Ask<Q>,
    question: Question,
    console: &Console,
) -> Result<()> {
    let (model, saved, task) = reuse.open()?;
    let claim = task.claim_answer(out, &saved, &question, reuse.settings(), **output)?;
    let answer = console.with_bar(|progress| task.ask(&model, question, progress))?;
    task.write_answer(claim, &answer)?;
    tell(&task, &answer, out, console)
}

#[derive(Args)]
#[command(group(ArgGroup::new("sides").required(true)))]
pub(super) struct Compare {
    /// Compare the data with these, which have the same variables
    #[arg(long, value_name = "DATA", num_args = 1.., group = "sides")]
    with: Vec<PathBuf>,
    /// Compare two periods, such as 1950:1985 1986:2020
    #[arg(long, value_names = ["A:B", "C:D"], action = clap::ArgAction::Set, group = "sides")]
    periods: Vec<String>,
    /// Compare the effects in two seasons, such as DJF JJA
    #[arg(long, value_names = ["MONTHS", "MONTHS"], action = clap::ArgAction::Set, group = "sides")]
    seasons: Vec<Season>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    output: Options<Output>,
    #[command(flatten)]
    settings: FitOptions,
    #[command(flatten)]
    data: Data,
}

pub(super) fn compare(arguments: &Compare, common: Cadre, console: &Console) -> Result<()> {
    let Compare { with, periods, seasons, out, output, settings, data } = arguments;
    let (settings, periods) = (settings.over(common)?, periods.clone().try_into().map(Sides::Periods).ok());
    let (task, sides) = match periods.or(seasons.clone().try_into().map(Sides::Seasons).ok()) {
        Some(sides) => (Task::cadre(settings, &data.input, data.origins())?, sides),
        None => Task::cadre_of_two(settings, &data.input, [data.origins(), Origin::files(with)])?,
    };
    let claim = task.claim_comparison(out, &sides, **output)?;
    let answer = console.with_bar(|progress| task.compare(&sides, progress))?;
    task.write_answer(claim, &answer)?;
    tell(&task, &answer, out, console)
}

fn tell<S>(task: &Task<S>, answer: &Answer, folder: &Path, console: &Console) -> Result<()> {
    console.tell(&task.answer_warnings(answer), &[task.loaded.record.steps.clone(), answer.findings()].concat())?;
    console.say(&format!("The results are in {}.", folder.display()))
}
