//! The page of an SLCD solve, and the words that the summary shares with it.

use super::{Page, edges};
use crate::words::{count, significant, some_names};
use crate::{About, Run, figures, name_of};
use hindcause_models::slcd::{Identity, Solution};
use hindcause_series::{Geography, Moments, Warning};

pub const TOTAL_EFFECTS: &str =
    "An edge is a root's total effect: in a noiseless chain, the middle layer cannot be seen.";
const LISTED: usize = 100;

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

/// The report on a solve.
pub fn of_solution(run: &Run, solution: &Solution, moments: &Moments, (about, warnings): (&About, &[Warning])) -> Page {
    let Solution { graph, identities, classes, roots, .. } = solution;
    let listed = |columns: &[usize]| some_names(&Vec::from_iter(columns.iter().map(|&column| &graph.names[column])));
    let mut findings = vec![
        format!("Verdict: {}. {}", name_of(solution.verdict), solution.reason),
        format!("The data have {} and {}.", count(graph.names.len(), "column"), count(moments.rows(), "complete row")),
    ];
    if !identities.is_empty() {
        findings.push(format!("They obey {}, whatever the verdict.", count(identities.len(), "linear equation")));
    }
    if !graph.edges.is_empty() {
        findings.push(format!("The model has {}: {}.", count(roots.len(), "root"), listed(roots)));
        findings.extend(edges::findings(graph).into_iter().chain([TOTAL_EFFECTS.to_owned()]));
    }

    let mut page = Page::new("Sparse linear structure with SLCD", about, findings, warnings);
    page.figures("Edges", figures::of_graph(graph, Geography::from_names(&graph.names).as_ref(), None));
    let cut = |all: usize| {
        if all > LISTED { format!(" These are the first {LISTED}; all are in summary.json.") } else { String::new() }
    };
    page.table(
        "Linear identities",
        &format!("These have no direction: each could be solved for any of its columns.{}", cut(identities.len())),
        &["Identity", "Share of variance left"],
        identities
            .iter()
            .take(LISTED)
            .map(|identity| vec![equation(identity, &graph.names), significant(identity.residual_share, 1)]),
    );
    page.table(
        "Interchangeable columns",
        &format!("Any column of a class could be its root.{}", cut(classes.len())),
        &["Root", "Or else"],
        classes.iter().take(LISTED).map(|class| vec![listed(&class[..1]), listed(&class[1..])]),
    );
    page.about(about, warnings);
    page.settings(run, &[]);
    page.strongest_edges(graph, None, None);
    page
}
