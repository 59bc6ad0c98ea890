//! The files and the printed tables of the CaDRe paper's experiments.

use crate::figures::shares::{self, Line, Panel};
use crate::{Folder, name_of};
use hindcause_engine::base::Result;
use hindcause_eval::experiments::{Cell, ESTIMATORS, Experiment, Metric, Published, Spread, Study};
use hindcause_models::cadre::Estimator;
use hindcause_models::cadre::paper::PaperSettings;
use std::io::{self, Write};

const FILES: [&str; 3] = ["runs.csv", "means.csv", "figure4.svg"];
/// The columns that say which cell a row of either CSV file is about.
const KEYS: [&str; 7] = ["experiment", "setting", "estimator", "observed", "latents", "steps", "paper_steps"];

/// The names of the files that [`stage`] may write.
pub fn files() -> Vec<String> {
    FILES.map(str::to_owned).into()
}

/// Writes every run, the means, and Figure 4 if any of it was run.
pub fn stage(folder: &mut Folder, study: &Study, cells: &[Cell]) -> Result<()> {
    folder.stage(FILES[0], |file| write_runs(file, study, cells))?;
    folder.stage(FILES[1], |file| write_means(file, study, cells))?;
    figure4(cells).map_or(Ok(()), |svg| folder.stage(FILES[2], |file| file.write_all(svg.as_bytes())))
}

fn keys(study: &Study, Cell { setting, estimator, .. }: &Cell) -> Vec<String> {
    let counts = [setting.world.observed, setting.world.latent, setting.world.steps].map(|count| count.to_string());
    let training = if *estimator == Estimator::Paper { study.paper_steps.to_string() } else { String::new() };
    let names = [name_of(setting.experiment), setting.label.clone(), name_of(estimator)];
    names.into_iter().chain(counts).chain([training]).collect()
}

fn header(more: &[&str]) -> Vec<String> {
    KEYS.iter().chain(more).map(|&name| name.to_owned()).collect()
}

fn number(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.4}")).unwrap_or_default()
}

fn write_runs(file: impl Write, study: &Study, cells: &[Cell]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record(header(&["seed", "breakdown"]).into_iter().chain(Metric::ALL.map(name_of)))?;
    for (cell, trial) in cells.iter().flat_map(|cell| cell.trials.iter().map(move |trial| (cell, trial))) {
        let outcome = [trial.seed.to_string(), trial.outcome.as_ref().err().cloned().unwrap_or_default()];
        let values =
            Metric::ALL.map(|metric| number(trial.outcome.as_ref().ok().and_then(|scores| scores.get(metric))));
        writer.write_record(keys(study, cell).into_iter().chain(outcome).chain(values))?;
    }
    writer.flush()
}

fn write_means(file: impl Write, study: &Study, cells: &[Cell]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    let names = |prefix: &str, metric| ["", "_sd"].map(|suffix| format!("{prefix}{}{suffix}", name_of(metric)));
    let mut columns = header(&["runs", "breakdowns", "note"]);
    columns.extend(Metric::ALL.into_iter().flat_map(|metric| names("", metric)));
    columns.extend(Published::METRICS.into_iter().flat_map(|metric| names("published_", metric)));
    writer.write_record(columns.into_iter().chain(["published_note".into()]))?;

    let numbers = |spread: Option<Spread>| [spread.map(|spread| spread.mean), spread.and_then(|spread| spread.sd)];
    for cell in cells {
        let (mut row, published) = (keys(study, cell), &cell.setting.published);
        row.extend([cell.trials.len().to_string(), breakdowns(cell).to_string(), note(cell)]);
        let spreads = Metric::ALL.map(|metric| cell.spread(metric)).into_iter();
        row.extend(spreads.chain(Published::METRICS.map(|metric| published.get(metric))).flat_map(numbers).map(number));
        writer.write_record(row.into_iter().chain([published.note.into()]))?;
    }
    writer.flush()
}

fn breakdowns(cell: &Cell) -> usize {
    cell.trials.len() - cell.scores().count()
}

/// Why a cell's means are absent, or rest on fewer fits than were asked for.
fn note(cell: &Cell) -> String {
    if cell.trials.is_empty() {
        return "skipped: too many variables".into();
    }
    let empty = cell.scores().filter(|scores| scores.get(Metric::Precision).is_none()).count();
    let counts = [(breakdowns(cell), "broke down"), (empty, "found no edge")].into_iter().filter(|count| count.0 > 0);
    Vec::from_iter(counts.map(|(count, what)| format!("{count} of {} {what}", cell.trials.len()))).join("; ")
}

/// What a reader must know to interpret the results: how they were made, and what was shortened or skipped.
pub fn notes(study: &Study, cells: &[Cell]) -> Vec<String> {
    let mut notes = vec![
        format!(
            "Seeds: {}, starting at {}. Means and deviations are over every fit that did not break down; none is selected.",
            study.seeds, study.seed
        ),
        "Each fit is given the number of drivers and their order, and nothing else of the truth.".into(),
        "Published figures come from the authors' generator, which is not ours. They are context only.".into(),
    ];
    notes.extend(study.estimator.map(|estimator| format!("Only the {} estimator was run.", name_of(estimator))));
    if cells.iter().any(|cell| cell.estimator == Estimator::Paper) {
        let default = PaperSettings::default().steps;
        notes.push(format!("Training steps of the paper estimator: {} (the default is {default}).", study.paper_steps));
    }
    for estimator in ESTIMATORS {
        let skipped = cells.iter().filter(|cell| cell.estimator == estimator && cell.trials.is_empty());
        notes.extend(skipped.map(|cell| cell.setting.world.observed).min().map(|fewest| {
            format!("Skipped for the {} estimator: worlds of {fewest} or more variables.", name_of(estimator))
        }));
    }
    notes
}

/// One table for each experiment, as lines of text.
pub fn tables(cells: &[Cell]) -> Vec<String> {
    let mut lines = Vec::new();
    for cells in cells.chunk_by(|a, b| a.setting.experiment == b.setting.experiment) {
        let experiment = cells[0].setting.experiment;
        let metrics = shown_metrics(experiment);
        let row = |label: &str, by: &str, get: &dyn Fn(Metric) -> Option<Spread>, note: &str| {
            let values = metrics.iter().map(|&metric| match get(metric) {
                Some(Spread { mean, sd: Some(sd) }) => format!("{mean:.2} ± {sd:.2}"),
                Some(Spread { mean, sd: None }) => format!("{mean:.2}"),
                None => "-".into(),
            });
            Vec::from_iter([label.into(), by.into()].into_iter().chain(values).chain([note.into()]))
        };
        let headings = metrics.iter().map(|&metric| heading(metric));
        let mut rows = vec![Vec::from_iter(["", ""].into_iter().chain(headings).chain([""]).map(str::to_owned))];
        for cells in cells.chunk_by(|a, b| a.setting.label == b.setting.label) {
            let (label, published) = (&cells[0].setting.label, &cells[0].setting.published);
            let ours = |cell: &Cell| row(label, &name_of(cell.estimator), &|metric| cell.spread(metric), &note(cell));
            rows.extend(cells.iter().map(ours));
            if *published != Published::default() {
                rows.push(row("", "(published)", &|metric| published.get(metric), published.note));
            }
        }
        lines.extend([experiment.title().to_owned()].into_iter().chain(aligned(&rows)).chain([String::new()]));
    }
    lines
}

fn aligned(rows: &[Vec<String>]) -> impl Iterator<Item = String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let padded = move |(column, cell): (usize, &String)| format!("{cell:<0$}  ", width(column));
    rows.iter().map(move |row| row.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned())
}

/// The columns that the paper has for this experiment.
fn shown_metrics(experiment: Experiment) -> &'static [Metric] {
    match experiment {
        Experiment::Samples | Experiment::Dimensions | Experiment::A13 => {
            &[Metric::NormalisedShd, Metric::Tpr, Metric::Precision, Metric::F1]
        }
        Experiment::Table2 => &[Metric::DriverMcc, Metric::KernelR2],
        Experiment::A8 | Experiment::A10 | Experiment::A11 | Experiment::A12 => &Published::METRICS,
    }
}

fn heading(metric: Metric) -> &'static str {
    match metric {
        Metric::Shd => "SHD (count)",
        Metric::NormalisedShd => "SHD",
        Metric::Tpr => "TPR",
        Metric::Precision => "Precision",
        Metric::F1 => "F1",
        Metric::SourceMcc => "MCC(s)",
        Metric::DriverMcc => "MCC(z)",
        Metric::LatentSameStepShd => "SHD(z)",
        Metric::LatentLaggedShd => "SHD(z lag)",
        Metric::KernelR2 => "R²",
        Metric::Smcc => "SMCC",
    }
}

fn figure4(cells: &[Cell]) -> Option<String> {
    let mut rows = Vec::new();
    for (experiment, axis) in [(Experiment::Samples, "rows"), (Experiment::Dimensions, "variables")] {
        let ran = Vec::from_iter(
            cells.iter().filter(|cell| cell.setting.experiment == experiment && !cell.trials.is_empty()),
        );
        let size = |cell: &Cell| match experiment {
            Experiment::Samples => cell.setting.world.steps,
            _ => cell.setting.world.observed,
        };
        let line = |estimator, metric| {
            let own = ran.iter().filter(|cell| cell.estimator == estimator);
            let points = own.filter_map(|cell| Some((size(cell), cell.spread(metric)?)));
            Line { name: name_of(estimator), points: points.collect() }
        };
        let panel = |&metric| Panel { title: heading(metric), axis, lines: ESTIMATORS.map(|by| line(by, metric)) };
        rows.extend((!ran.is_empty()).then(|| shown_metrics(experiment).iter().map(panel).collect()));
    }
    (!rows.is_empty()).then(|| shares::grid(FILES[2], "Means over seeds, with one deviation on either side", &rows))
}
