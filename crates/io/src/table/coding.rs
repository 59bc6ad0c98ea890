//! Turns booleans and categories into variables.
//!
//! A table first gives such a column as one variable, which holds the position of each cell's word. The coding is chosen
//! afterwards, so that several files, and new data for a fitted model, all get the same one.

use super::text::require_decoded;
use super::{Table, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning, indicator_name, list_names};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Text with more categories than this is set aside.
pub(super) const MAX_CATEGORIES: usize = 12;
/// Among more than two categories, each needs this many rows, unless the column is asked for by name.
const MIN_ROWS: usize = 5;
/// The words for 0 and for 1.
const BOOLEANS: [[&str; 2]; 3] = [["false", "true"], ["no", "yes"], ["off", "on"]];

/// Whether it is the one word for a missing value that is also a common category, as in none, mild and severe.
pub(super) fn is_none(word: &str) -> bool {
    word.eq_ignore_ascii_case("none")
}

pub(super) fn boolean(word: &str) -> Option<f64> {
    let value = BOOLEANS.iter().find_map(|pair| pair.iter().position(|own| own.eq_ignore_ascii_case(word)));
    value.map(|value| value as f64).or(is_none(word).then_some(f64::NAN))
}

/// A column of text.
pub(crate) struct TextColumn {
    pub name: String,
    /// Its words and how often each occurs, if they are few. Otherwise it has none, and is no variable.
    pub words: Vec<(String, usize)>,
}

/// Which columns of text become variables, besides booleans.
#[derive(Clone, Copy)]
pub(crate) enum Categories<'a> {
    /// All that have a few categories.
    All,
    /// Those that `--columns` names.
    Named,
    /// Those of a fit, coded as they were there.
    Fitted(&'a Codings),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Coding {
    Boolean,
    /// The reference, and then each category that has an indicator.
    Categories(Vec<String>),
}

/// How each column of text becomes variables, by its name.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Codings(BTreeMap<String, Coding>);

/// The names of a table's variables before they are coded, and its columns of text.
pub(crate) type Outline<'a> = (&'a [String], &'a [TextColumn]);

impl Codings {
    /// One coding for each column that these tables have.
    pub fn choose(tables: &[Outline], options: &TableOptions, categories: Categories) -> Codings {
        let mut codings = if let Categories::Fitted(fitted) = categories { fitted.clone() } else { Codings::default() };
        let texts = || tables.iter().flat_map(|table| table.1);
        for name in BTreeSet::from_iter(texts().map(|column| &column.name)) {
            let (columns, mut counts) = (Vec::from_iter(texts().filter(|own| own.name == *name)), BTreeMap::new());
            if codings.0.contains_key(name) || columns.iter().any(|column| column.words.is_empty()) {
                continue;
            }
            columns.iter().flat_map(|own| &own.words).for_each(|(word, rows)| *counts.entry(word).or_insert(0) += rows);
            let is_wanted = match categories {
                Categories::Fitted(_) => false,
                _ if options.chooses_text(name) => true,
                Categories::Named => false,
                // Text that is constant in each file only labels the files.
                Categories::All => {
                    columns.iter().any(|column| column.words.len() > 1)
                        && (counts.len() == 2 || counts.values().all(|&rows| rows >= MIN_ROWS))
                        && goes_with_the_numbers(name, tables)
                }
            };
            if counts.keys().all(|word| boolean(word).is_some()) {
                codings.0.insert(name.clone(), Coding::Boolean);
            } else if is_wanted && (2..=MAX_CATEGORIES).contains(&counts.len()) {
                codings.0.insert(name.clone(), Coding::Categories(counts.into_keys().cloned().collect()));
            }
        }
        codings
    }

    /// Says what the variables of each column of categories mean.
    pub fn warning(&self) -> Option<Warning> {
        let sentences = self.0.iter().filter_map(|(name, coding)| match coding {
            Coding::Boolean => None,
            Coding::Categories(levels) => Some(match &levels[..] {
                [zero, one] => format!("{name:?} is 1 for {one:?} and 0 for {zero:?}."),
                _ => format!("{name:?} has an indicator for each category but {:?}, the reference.", levels.first()?),
            }),
        });
        let message = Vec::from_iter(sentences).join(" ");
        (!message.is_empty()).then(|| Warning::new("categories", message))
    }

    /// The table with its text coded, or else set aside.
    pub fn apply(&self, Raw { mut table, texts, .. }: Raw, options: &TableOptions) -> Result<Table<Series>> {
        let (variables, set_aside) = self.variables((table.data.names(), &texts), options, &mut table.warnings)?;
        for Coded { source, .. } in variables.iter().filter(|own| own.values.as_ref().is_some_and(Vec::is_empty)) {
            Error::require(table.data.column(*source).all(f64::is_nan), || {
                format!("the column {:?} has numbers here, and categories elsewhere", table.data.names()[*source])
            })?;
        }
        table.unused.retain(|name| !set_aside.contains(name));
        table.unused.extend(set_aside);
        if variables.iter().any(|variable| variable.values.is_some()) || variables.len() < table.data.names().len() {
            let sources = Vec::from_iter(variables.iter().map(|variable| variable.source));
            let names = variables.iter().map(|variable| variable.name.clone()).collect();
            table.data = table.data.derived(&sources, names, |at, value| variables[at].value(value))?;
        }
        let has_indicators = |(_, coding): &(_, &Coding)| matches!(coding, Coding::Categories(own) if own.len() > 2);
        let columns = self.0.iter().filter(has_indicators).map(|(name, _)| name.clone());
        table.data = table.data.with_categories(columns.collect());
        Ok(table)
    }

    /// The variables that a table gives, and the names of its columns of text that give none.
    pub(super) fn variables(
        &self,
        (names, texts): Outline,
        options: &TableOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Vec<Coded>, Vec<String>)> {
        let mut variables = Vec::new();
        for (source, name) in names.iter().enumerate() {
            let words = texts.iter().find(|column| column.name == *name).map(|column| &column.words[..]);
            let coded = |name: String, values| Coded { name, source, values };
            match (self.0.get(name), words) {
                // A column that is empty in this file has its indicators all the same.
                (Some(Coding::Categories(levels)), _) if words.is_some() || levels.len() > 2 => {
                    let words = Vec::from_iter(words.into_iter().flatten().map(|(word, _)| word));
                    require_decoded(&words)?;
                    if let Some(word) = words.iter().find(|word| !levels.contains(word)) {
                        return Err(unknown(name, word, &list_names(levels)));
                    }
                    for level in levels.iter().skip(1) {
                        let name = if levels.len() == 2 { name.clone() } else { indicator_name(name, level) };
                        variables.push(coded(name, Some(words.iter().map(|&word| f64::from(word == level)).collect())));
                    }
                }
                (Some(_), Some(words)) => {
                    let value = |(word, _): &(String, _)| boolean(word).ok_or_else(|| unknown(name, word, "booleans"));
                    variables.push(coded(name.clone(), Some(words.iter().map(value).collect::<Result<_>>()?)));
                }
                (None, Some(words)) => Error::require(!options.chooses_text(name), || {
                    let words = list_names(&Vec::from_iter(words.iter().map(|(word, _)| word)));
                    format!("the column {name:?} must hold numbers, booleans or a few categories, and has only {words}")
                })?,
                (_, None) => variables.push(coded(name.clone(), None)),
            }
        }
        Error::require(!variables.is_empty(), || "no column holds measurements".into())?;
        let is_unused = |column: &&TextColumn| column.words.is_empty() || !self.0.contains_key(&column.name);
        let set_aside = Vec::from_iter(texts.iter().filter(is_unused).map(|column| column.name.clone()));
        warnings.splice(..0, Warning::set_aside("text-columns", "text", &set_aside));
        Ok((variables, set_aside))
    }
}

fn unknown(column: &str, word: &str, known: &str) -> Error {
    Error::Input(format!(
        "the column {column:?} has the category {word:?}, and the model was fitted to {known}; empty those cells, or fit again"
    ))
}

/// Whether the tables that have this column of text are just those that have the same numeric variables. Otherwise it
/// would keep them from being put together.
fn goes_with_the_numbers(name: &str, tables: &[Outline]) -> bool {
    fn numeric<'a>((names, texts): &Outline<'a>) -> impl Iterator<Item = &'a String> {
        names.iter().filter(|name| texts.iter().all(|column| column.name != **name))
    }
    let has_it = |table: &Outline| table.0.iter().any(|own| own == name);
    let Some(first) = tables.iter().position(has_it) else { return false };
    let numbers = HashSet::<_>::from_iter(numeric(&tables[first]));
    let is_alike = |table: &Outline| {
        numeric(table).any(|own| numbers.contains(own)) || numbers.is_empty() && table.0 == tables[first].0
    };
    tables.iter().enumerate().all(|(at, table)| at == first || has_it(table) == is_alike(table))
}

/// A variable, and the one that it comes from.
pub(super) struct Coded {
    pub name: String,
    pub source: usize,
    /// Its value for each word, if the source is text.
    values: Option<Vec<f64>>,
}

impl Coded {
    pub fn value(&self, source: f64) -> f64 {
        match &self.values {
            Some(values) if !source.is_nan() => values.get(source as usize).copied().unwrap_or(f64::NAN),
            _ => source,
        }
    }
}

/// A table whose booleans and categories are not yet [coded](Codings).
pub(crate) struct Raw {
    pub table: Table<Series>,
    pub(super) texts: Vec<TextColumn>,
    /// The row of each step, if it comes from one.
    pub rows: Option<Vec<usize>>,
    /// The variables that `--columns` chose by naming a long table's column of values.
    pub chosen: Vec<String>,
}

impl From<Table<Series>> for Raw {
    fn from(table: Table<Series>) -> Raw {
        Raw { table, texts: Vec::new(), rows: None, chosen: Vec::new() }
    }
}
