//! The files of an SLCD solve, and of the paper's experiments.

use crate::figures::{self, sweep};
use crate::page::slcd::TOTAL_EFFECTS;
pub use crate::page::slcd::{equation, of_solution as page};
use crate::tables::{self, Digits};
use crate::{About, DATA, Folder, PAGE, TABLES, TRUE, name_of};
use hindcause_engine::base::Result;
use hindcause_eval::TwoLayers;
use hindcause_eval::slcd_study::{LAMBDAS, Recovery, SIGMAS, SweepPoint};
use hindcause_models::slcd::{Identity, Solution};
use hindcause_series::{Moments, Warning};
use serde_json::{Value, json};

/// The structural matrix. A simulated table's truth has the same name after [`TRUE`].
pub const STRUCTURE: &str = "structure.csv";
const DESCENT: &str = "descent.csv";
const STUDY_TABLES: [&str; 2] = ["table3.csv", "sweep.csv"];
const STUDY_FIGURES: [(&str, &str); 3] =
    [("figure1.svg", "Structure error"), ("figure2.svg", "Reconstruction error"), ("figure3.svg", "Covariance error")];

/// The names of the files that [`stage_solution`] may write.
pub fn solution_files(with_report: bool) -> Vec<String> {
    let report = figures::graph_files().into_iter().chain([PAGE.to_owned()]).filter(|_| with_report);
    [TABLES[0], STRUCTURE, DESCENT].map(str::to_owned).into_iter().chain(report).collect()
}

/// Writes a solution's files, and returns its part of the summary.
pub fn stage_solution(
    folder: &mut Folder,
    solution: &Solution,
    moments: &Moments,
    warnings: &[Warning],
    about: Option<&About>,
) -> Result<Value> {
    folder.stage(TABLES[0], |file| tables::write_edges(file, &solution.graph, &[]))?;
    for (name, matrix) in
        [(STRUCTURE, solution.matrix.as_ref()), (DESCENT, solution.descent.as_ref().map(|descent| &descent.matrix))]
    {
        matrix.map(|matrix| folder.stage(name, |file| tables::write_matrix(file, matrix))).transpose()?;
    }
    if let Some(about) = about {
        page(folder.run(), solution, moments, (about, warnings)).stage(folder)?;
    }
    Ok(describe(solution, moments, warnings))
}

/// A solution's part of the summary.
pub fn describe(solution: &Solution, moments: &Moments, warnings: &[Warning]) -> Value {
    let names = &solution.graph.names;
    let named = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&column| &names[column]));
    let identity = |identity: &Identity| {
        let weights: serde_json::Map<_, _> =
            identity.terms.iter().map(|&(other, weight)| (names[other].clone(), json!(weight))).collect();
        json!({ "equation": equation(identity, names), "column": names[identity.column], "weights": weights, "residual_share": identity.residual_share })
    };
    json!({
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
    })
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
        let svg = sweep::heat_maps((file, title), &panels, ("σ", &SIGMAS), ("λ", &LAMBDAS));
        folder.stage(file, |file| file.write_all(svg.as_bytes()))
    })
}
