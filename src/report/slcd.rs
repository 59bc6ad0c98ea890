//! The files of an SLCD solve, and of the paper's experiments.

use super::figures::{self, Figure};
use super::page::{self, Page};
use super::tables::{self, Digits};
use super::{About, DATA, Folder, PAGE, TABLES, TRUE, name_of};
use crate::base::Result;
use crate::data::{Moments, Warning};
use crate::eval::TwoLayers;
use crate::slcd::study::{LAMBDAS, Recovery, SIGMAS, SweepPoint};
use crate::slcd::{Identity, Solution};
use serde_json::{Value, json};

/// The structural matrix. A simulated table's truth has the same name after [`TRUE`].
pub const STRUCTURE: &str = "structure.csv";
const DESCENT: &str = "descent.csv";
const STUDY_TABLES: [&str; 2] = ["table3.csv", "sweep.csv"];
const STUDY_FIGURES: [(&str, &str); 3] =
    [("figure1.svg", "Structure error"), ("figure2.svg", "Reconstruction error"), ("figure3.svg", "Covariance error")];

/// The names of the files that [`stage_solution`] may write.
pub fn solution_files(with_report: bool) -> Vec<String> {
    [TABLES[0], STRUCTURE, DESCENT]
        .into_iter()
        .chain([PAGE, figures::NAMES[0]].into_iter().filter(|_| with_report))
        .map(str::to_owned)
        .collect()
}

/// As in `total = 2 a - b + constant`.
pub fn equation(identity: &Identity, names: &[String]) -> String {
    let mut text = format!("{} =", names[identity.column]);
    for (position, &(other, weight)) in identity.terms.iter().enumerate() {
        let rounded: f64 = format!("{:.3e}", weight.abs()).parse().unwrap_or(weight);
        let sign = if weight < 0.0 {
            " -"
        } else if position > 0 {
            " +"
        } else {
            ""
        };
        text += &if rounded == 1.0 {
            format!("{sign} {}", names[other])
        } else {
            format!("{sign} {rounded:?} {}", names[other])
        };
    }
    text + " + constant"
}

/// Writes a solution's files, and returns its part of the summary.
pub fn stage_solution(
    folder: &mut Folder,
    solution: &Solution,
    moments: &Moments,
    warnings: &[Warning],
    about: Option<&About>,
) -> Result<Value> {
    let names = &solution.graph.names;
    folder.stage(TABLES[0], |file| tables::write_edges(file, &solution.graph, &[]))?;
    for (name, matrix) in
        [(STRUCTURE, solution.matrix.as_ref()), (DESCENT, solution.descent.as_ref().map(|descent| &descent.matrix))]
    {
        matrix.map(|matrix| folder.stage(name, |file| tables::write_matrix(file, matrix))).transpose()?;
    }
    if let Some(About { title, .. }) = about {
        let figure = figures::of_graph(&solution.graph);
        figure.iter().try_for_each(|figure| folder.stage(figure.file, |file| file.write_all(figure.svg.as_bytes())))?;
        folder.stage(PAGE, |file| file.write_all(render(title, solution, warnings, figure).as_bytes()))?;
    }
    let named = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&column| &names[column]));
    let identity = |identity: &Identity| {
        let weights: serde_json::Map<_, _> =
            identity.terms.iter().map(|&(other, weight)| (names[other].clone(), json!(weight))).collect();
        json!({ "equation": equation(identity, names), "column": names[identity.column], "weights": weights, "residual_share": identity.residual_share })
    };
    Ok(json!({
        "verdict": solution.verdict,
        "reason": solution.reason,
        "note": TOTAL_EFFECTS,
        "warnings": warnings,
        "at_fault": named(&solution.at_fault),
        "roots": named(&solution.roots),
        "classes": Vec::from_iter(solution.classes.iter().map(|class| named(class))),
        "identities": Vec::from_iter(solution.identities.iter().map(identity)),
        "scores": solution.matrix.as_ref().and_then(|matrix| matrix.errors(moments)),
        "descent": solution.descent.as_ref().map(|descent| descent.evaluation),
        "counts": { "rows": moments.rows(), "incomplete_rows": moments.incomplete_rows(), "columns": names.len(), "edges": solution.graph.edges.len() },
    }))
}

const TOTAL_EFFECTS: &str = "An edge is a root's total effect: in a noiseless chain, the middle layer cannot be seen.";

fn render(title: &str, solution: &Solution, warnings: &[Warning], figure: Option<Figure>) -> String {
    let (names, verdict) = (&solution.graph.names, name_of(solution.verdict));
    let listed = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&column| names[column].as_str())).join(", ");
    let mut page = Page::new(
        &format!("SLCD: {title}"),
        &format!("Verdict: {verdict}. {} {TOTAL_EFFECTS}", solution.reason),
        warnings,
    );
    let identities = solution
        .identities
        .iter()
        .map(|identity| [equation(identity, names), format!("{:.0e}", identity.residual_share)]);
    page.table(
        "Linear identities",
        ["These have no direction, and hold whatever the verdict", "Share of variance left"],
        identities,
    );
    page.table("Roots", ["Columns"], (!solution.roots.is_empty()).then(|| [listed(&solution.roots)]));
    page.table(
        "Interchangeable columns",
        ["Any of a class could be its root"],
        solution.classes.iter().map(|class| [listed(class)]),
    );
    figure.iter().for_each(|figure| page.figure(figure));
    page::strongest_edges(&mut page, &solution.graph);
    page.finish()
}

/// The names of the files that [`stage_truth`] writes.
pub fn truth_files() -> Vec<String> {
    vec![DATA.to_owned(), format!("{TRUE}{}", TABLES[0]), format!("{TRUE}{STRUCTURE}")]
}

/// Writes a simulated table and its truth.
pub fn stage_truth(folder: &mut Folder, truth: &TwoLayers) -> Result<()> {
    let names = truth_files();
    folder.stage(&names[0], |file| tables::write_series(file, &truth.data, Digits::All))?;
    folder.stage(&names[1], |file| tables::write_edges(file, &truth.graph, &[]))?;
    folder.stage(&names[2], |file| tables::write_matrix(file, &truth.matrix))
}

/// The names of the files that [`stage_study`] writes.
pub fn study_files() -> Vec<String> {
    STUDY_TABLES.into_iter().chain(STUDY_FIGURES.map(|(file, _)| file)).map(str::to_owned).collect()
}

/// A header, and then one row of cells for each recovery. Where no edge was claimed there is no precision.
pub fn table3(recoveries: &[Recovery]) -> Vec<[String; 8]> {
    let header =
        ["dataset", "solver", "verdict", "precision", "recall", "correct_links", "class_precision", "class_recall"]
            .map(str::to_owned);
    let row = |Recovery { dataset, solver, verdict, strict, by_class }: &Recovery| {
        let [precision, class_precision] = [strict, by_class]
            .map(|score| if score.found == 0 { String::new() } else { format!("{:.2}", score.precision) });
        let [recall, class_recall] = [strict, by_class].map(|score| format!("{:.2}", score.recall));
        let correct = format!("{:.0}", strict.recall * strict.true_edges as f64);
        [
            dataset.to_string(),
            name_of(solver),
            name_of(verdict),
            precision,
            recall,
            correct,
            class_precision,
            class_recall,
        ]
    };
    [header].into_iter().chain(recoveries.iter().map(row)).collect()
}

/// Writes Table 3, the sweep, and its three figures.
pub fn stage_study(folder: &mut Folder, recoveries: &[Recovery], sweep: &[SweepPoint]) -> Result<()> {
    folder.stage(STUDY_TABLES[0], |file| {
        table3(recoveries).iter().try_for_each(|row| writeln!(file, "{}", row.join(",")))
    })?;
    folder.stage(STUDY_TABLES[1], |file| {
        writeln!(file, "dataset,solver,sigma,lambda,structure_error,reconstruction_error,covariance_error")?;
        sweep.iter().try_for_each(|SweepPoint { dataset, solver, sigma, lambda, errors: [a, b, c] }| {
            writeln!(file, "{dataset},{},{sigma},{lambda},{a:e},{b:e},{c:e}", name_of(*solver))
        })
    })?;
    STUDY_FIGURES.into_iter().enumerate().try_for_each(|(which, (file, title))| {
        let panel = |points: &[SweepPoint]| {
            (
                format!("{}, data set {}", name_of(points[0].solver), points[0].dataset),
                points.iter().map(|point| point.errors[which]).collect(),
            )
        };
        let panels: Vec<_> = sweep.chunks(SIGMAS.len() * LAMBDAS.len()).map(panel).collect();
        folder.stage(file, |file| {
            file.write_all(figures::heat_maps(title, &panels, ("σ", &SIGMAS), ("λ", &LAMBDAS)).as_bytes())
        })
    })
}
