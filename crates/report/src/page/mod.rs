//! A report: one HTML page that needs nothing else. Everything passed in is plain text.

pub mod answers;
pub mod backtest;
pub mod cadre;
mod edges;
pub mod forecast;
mod settings;
pub mod slcd;

use crate::figures::Figure;
use crate::words::{count, escape};
use crate::{About, Folder, PAGE};
use hindcause_engine::base::Result;
use hindcause_series::Warning;

const STYLE: &str = include_str!("style.css");
/// The empty icon keeps a browser from asking for one, and the policy from asking for anything else.
const HEAD: &str = "<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
    <link rel=\"icon\" href=\"data:,\">";
/// A cell of up to so many characters is kept on one line.
const SHORT_CELL: usize = 18;

/// Sections in order. One that would be empty is left out.
pub struct Page {
    kind: &'static str,
    title: String,
    headings: Vec<&'static str>,
    body: String,
    figures: Vec<Figure>,
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-")
}

impl Page {
    /// `kind` says in a few words what was done to the data.
    fn new(kind: &'static str, about: &About, mut findings: Vec<String>, warnings: &[Warning]) -> Page {
        let mut page =
            Page { kind, title: escape(&about.title), headings: Vec::new(), body: String::new(), figures: Vec::new() };
        if !warnings.is_empty() {
            findings.push(format!("Read the {} below before relying on this.", count(warnings.len(), "warning")));
        }
        page.list("Findings", &findings);
        page
    }

    fn section(&mut self, heading: &'static str, content: &str) {
        self.body += &format!("<section id=\"{}\">\n<h2>{heading}</h2>\n{content}</section>\n", anchor(heading));
        self.headings.push(heading);
    }

    fn list(&mut self, heading: &'static str, sentences: &[String]) {
        if !sentences.is_empty() {
            let items: String = sentences.iter().map(|sentence| format!("<li>{}</li>\n", escape(sentence))).collect();
            self.section(heading, &format!("<ul>\n{items}</ul>\n"));
        }
    }

    fn figures(&mut self, heading: &'static str, figures: impl IntoIterator<Item = Figure>) {
        let mut content = String::new();
        for figure in figures {
            let (file, caption, svg, number) =
                (&figure.file, escape(&figure.caption), &figure.svg, self.figures.len() + 1);
            content += &format!(
                "<figure>\n<p class=\"hint\">Scroll sideways for the whole figure.</p>\n\
                 <div class=\"frame\" tabindex=\"0\">{svg}</div>\n\
                 <figcaption><b>Figure {number}.</b> {caption} <a href=\"{file}\">{file}</a></figcaption>\n</figure>\n"
            );
            self.figures.push(figure);
        }
        if !content.is_empty() {
            self.section(heading, &content);
        }
    }

    fn table(
        &mut self,
        heading: &'static str,
        lead: &str,
        columns: &[&'static str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let cell = |cell: &String| {
            format!(
                "<td{}>{}</td>",
                if cell.chars().count() <= SHORT_CELL { " class=\"short\"" } else { "" },
                escape(cell)
            )
        };
        let rows: String =
            rows.into_iter().map(|row| format!("<tr>{}</tr>\n", String::from_iter(row.iter().map(cell)))).collect();
        if !rows.is_empty() {
            let columns: String = columns.iter().map(|column| format!("<th>{column}</th>")).collect();
            let table =
                format!("<div class=\"frame\" tabindex=\"0\"><table>\n<tr>{columns}</tr>\n{rows}</table></div>");
            self.section(heading, &format!("<p>{}</p>\n{table}\n", escape(lead)));
        }
    }

    /// The scores, the warnings and how the data were prepared.
    fn about(&mut self, about: &About, warnings: &[Warning]) {
        self.list("Scores", &about.scores);
        self.list(
            "Warnings",
            &Vec::from_iter(warnings.iter().map(|warning| format!("{} [{}]", warning.message, warning.code))),
        );
        self.list("Preparation", &about.preparation);
    }

    /// Its figures, in order.
    pub fn all_figures(&self) -> &[Figure] {
        &self.figures
    }

    /// The whole document.
    pub fn html(&self) -> String {
        let Page { kind, title, headings, body, .. } = self;
        let links: String =
            headings.iter().map(|heading| format!("<a href=\"#{}\">{heading}</a>\n", anchor(heading))).collect();
        let version = env!("CARGO_PKG_VERSION");
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n{HEAD}\n<title>{title}: {kind}</title>\n<style>\n{STYLE}</style>\n\
             </head>\n<body>\n<header>\n<p>{kind}</p>\n<h1>{title}</h1>\n<nav>\n{links}</nav>\n</header>\n<main>\n{body}</main>\n\
             <footer>Made by hindcause {version}. Every setting, and the hash of the input, is in summary.json.</footer>\n\
             </body>\n</html>\n"
        )
    }

    /// Writes the page, and each of its figures as a file.
    pub fn stage(self, folder: &mut Folder) -> Result<()> {
        for figure in &self.figures {
            folder.stage(&figure.file, |file| file.write_all(figure.svg.as_bytes()))?;
        }
        folder.stage(PAGE, |file| file.write_all(self.html().as_bytes()))
    }
}
