//! Long tables, which have a row for each date and station, as tables with a column for each station.

use super::TableOptions;
use super::clock::{Clock, has_word};
use super::column::Column;
use super::columns::labelling;
use super::frame::Cell;
use super::labels::{MAX_KEYS, has_label_name};
use super::profile::Profile;
use super::sheet::Sheet;
use super::text::require_decoded;
use super::vocabulary::Vocabulary;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Warning, list_names, require_size};
use std::collections::HashMap;
use std::hash::Hash;

/// A column with one of these tells rows of one date apart as a part of their time.
const TIME_WORDS: [&str; 14] = [
    "season", "period", "quarter", "month", "week", "day", "doy", "hour", "hr", "hh", "minute", "second", "time",
    "step",
];

/// Rows sorted into groups, which are numbered in the order of their first rows.
struct Groups {
    of_row: Vec<usize>,
    first_rows: Vec<usize>,
}

impl Groups {
    fn by<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Groups {
        let (mut numbers, mut first_rows) = (HashMap::new(), Vec::new());
        let number = |(row, key)| {
            *numbers.entry(key).or_insert_with(|| {
                first_rows.push(row);
                first_rows.len() - 1
            })
        };
        Groups { of_row: keys.enumerate().map(number).collect(), first_rows }
    }

    /// The groups of rows that are together in both.
    fn and(&self, other: &Groups) -> Groups {
        Groups::by(self.of_row.iter().zip(&other.of_row))
    }

    fn len(&self) -> usize {
        self.first_rows.len()
    }

    /// The first row that differs from the first of its group.
    fn first_to_differ<T: PartialEq>(&self, value: impl Fn(usize) -> T) -> Option<usize> {
        (0..self.of_row.len()).find(|&row| value(row) != value(self.first_rows[self.of_row[row]]))
    }
}

/// A table that has been given a column for each station.
pub(super) struct Widened {
    pub sheet: Sheet,
    /// Its variables, if `--columns` chose them by the long table's names.
    pub chosen: Vec<String>,
}

impl Column<'_> {
    /// Whether it might say which station a row is of, and whether its name or its words suggest so.
    fn as_key(&self) -> Option<bool> {
        let is_likely = self.is_text() || has_label_name(self.name);
        let is_possible = (is_likely || self.profile.is_whole && self.profile.changes > 0)
            && !self.profile.counts_rows()
            && !has_word(self.name, &TIME_WORDS)
            && (has_label_name(self.name) || self.profile.first_empty.is_none() && !self.is_bookkeeping());
        is_possible.then_some(is_likely)
    }
}

/// The clock of a table whose times may repeat, and its other columns.
fn clock_and_others<'a>(mut columns: Vec<Column<'a>>) -> (Clock, Vec<Column<'a>>) {
    let clock = Clock::repeating(&Vec::from_iter(columns.iter().filter(|column| !column.profile.counts_rows())));
    columns.retain(|column| !clock.uses(column.position));
    (clock, columns)
}

/// Whether a table that has only been scanned is worth holding, to see if it is long.
pub(super) fn may_be_long(names: &[String], profiles: &[Profile], options: &TableOptions) -> bool {
    let (clock, others) = clock_and_others(Column::all(names, profiles, options, None));
    let has_key = others.iter().any(|column| column.as_key() == Some(true));
    has_key && !clock.parts.is_empty() && others.len() <= MAX_KEYS
}

/// A table with its rows sorted into times and stations.
struct Long<'a> {
    sheet: &'a Sheet,
    stamps: Vec<String>,
    times: Groups,
    keys: Vec<&'a Column<'a>>,
    stations: Groups,
}

impl Sheet {
    /// The wide table, if this one is long and has one column of values, or if `--wide` names its keys.
    pub(super) fn widened(&self, options: &TableOptions, warnings: &mut Vec<Warning>) -> Result<Option<Widened>> {
        let (clock, others) = clock_and_others(Column::all(&self.names, &self.profiles, options, None));
        let asked = Vec::from_iter(options.wide.iter().filter_map(|key| others.iter().find(|own| own.name == key)));
        let is_split = labelling(&self.names, &self.profiles, options)?.is_some();
        Error::require(asked.is_empty() || !is_split, || {
            "a table cannot be both split into series and widened".into()
        })?;
        Error::require(asked.is_empty() || !clock.parts.is_empty(), || "--wide needs a column of times".into())?;
        if is_split || asked.is_empty() && others.iter().all(|column| column.as_key().is_none()) {
            return Ok(None);
        }
        let mut texts =
            self.texts.iter().filter(|own| clock.uses(*own.0)).map(|(&at, own)| (at, own.clone())).collect();
        let Some(stamps) = clock.stamps(self.cells.chunks(self.names.len()), &mut texts) else { return Ok(None) };
        let (times, is_asked) = (Groups::by(stamps.iter()), !asked.is_empty());
        let keys = if is_asked { Some(asked) } else { self.find_keys(&others, &times) };
        let Some(keys) = keys else { return Ok(None) };
        let long = Long { sheet: self, stamps, times, stations: self.groups(&keys), keys };

        let (mut values, rest): (Vec<_>, Vec<_>) = others.iter().partition(|column| long.is_measured(column));
        let is_chosen = |column: &&Column| options.columns.iter().any(|name| name == column.name);
        let (key_names, is_choosing) =
            (Vec::from_iter(long.keys.iter().map(|key| key.name)), values.iter().any(is_chosen));
        if !is_asked && (values.len() != 1 || others.iter().any(|column| is_chosen(&column))) {
            let message = format!(
                "Each time has a row for each of {}. Name that with --wide for variables of their own, or with --series for separate series of the same variables.",
                list_names(&key_names)
            );
            warnings.push(Warning::new("long-table", message));
            return Ok(None);
        }
        values.retain(|column| !is_choosing || is_chosen(column));
        let clock_name = if let [only] = clock.parts[..] { &self.names[only] } else { "time" };
        let sheet = long.widen(clock_name, &values)?;
        let rest = Vec::from_iter(
            rest.iter().map(|column| column.name).filter(|name| !name.is_empty() && !key_names.contains(name)),
        );
        if !is_asked {
            let message = format!(
                "The table was read as a long one, with a variable for each of {}. --series takes them as separate series instead.",
                list_names(&key_names)
            );
            warnings.push(Warning::new("read-as-long", message));
        }
        warnings.extend(Warning::set_aside("index-columns", "no measurement of a long table", &rest));
        Ok(Some(Widened { chosen: if is_choosing { sheet.names[1..].to_vec() } else { Vec::new() }, sheet }))
    }

    /// The one or two columns that tell the rows of each time apart.
    fn find_keys<'a>(&self, columns: &'a [Column<'a>], times: &Groups) -> Option<Vec<&'a Column<'a>>> {
        let rows = times.of_row.len();
        let mut singles = Vec::from_iter(columns.iter().filter(|column| column.as_key().is_some()));
        singles.sort_by_key(|column| (column.as_key() != Some(true), !has_label_name(column.name)));
        // A few repeated stamps are faults, or the hour that comes twice in autumn.
        singles.retain(|column| rows > times.len() + if has_label_name(column.name) { 0 } else { times.len() / 5 });
        singles.truncate(MAX_KEYS);
        let pairs = (1..singles.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let pairs = pairs.map(|pair| pair.map(|at| singles[at]).to_vec());
        singles.iter().map(|&column| vec![column]).chain(pairs).find(|keys| {
            let stations = self.groups(keys);
            let filled = stations.and(times).len();
            // Counts that were measured would also tell rows apart, but leave most of the wide table empty.
            let least_share = if keys.iter().all(|key| key.as_key() == Some(true)) { 0.05 } else { 0.7 };
            filled > times.len()
                && rows >= 2 * stations.len()
                && filled as f64 >= 0.95 * rows as f64
                && filled as f64 >= least_share * stations.len() as f64 * times.len() as f64
        })
    }

    /// There must be a key.
    fn groups(&self, keys: &[&Column]) -> Groups {
        let groups = keys.iter().map(|key| match self.texts.get(&key.position) {
            Some(texts) => Groups::by(texts.iter()),
            None => Groups::by(self.cells.chunks(self.names.len()).map(|row| row[key.position].to_bits())),
        });
        groups.reduce(|all, own| all.and(&own)).expect("there is a key")
    }

    /// The text of a column's cell in each row.
    fn labels(&self, column: &Column) -> impl Fn(usize) -> String + use<'_> {
        let (position, words) = (column.position, column.profile.vocabulary.words());
        move |row| match (self.texts.get(&position), self.cell(row, position)) {
            (Some(texts), _) => texts[row].clone(),
            (_, number) if !number.is_nan() => number.to_string(),
            (_, word) => Vocabulary::position(word).and_then(|at| words.get(at)).map_or("", |own| &own.0).to_owned(),
        }
    }

    fn cell(&self, row: usize, position: usize) -> f64 {
        self.cells[row * self.names.len() + position]
    }
}

impl Long<'_> {
    /// Whether a column holds measurements, and not flags, the parts of a date, or a station's name or place.
    fn is_measured(&self, column: &Column) -> bool {
        let is_fixed = |groups: &Groups| groups.first_to_differ(|row| self.bits(row, column)).is_none();
        let is_numeric = !column.is_text() || column.holds_booleans();
        let is_of_the_time = has_word(column.name, &TIME_WORDS) && is_fixed(&self.times);
        let is_index = column.position < self.sheet.index || column.is_bookkeeping();
        is_numeric && !is_index && !is_fixed(&self.stations) && !is_of_the_time
    }

    /// Equal for equal numbers, and for equal words.
    fn bits(&self, row: usize, column: &Column) -> u64 {
        self.sheet.cell(row, column.position).to_bits()
    }

    /// The label and the number of each station, in an order that does not depend on that of the rows.
    fn sorted_stations(&self) -> Result<Vec<(String, usize)>> {
        let labels = Vec::from_iter(self.keys.iter().map(|key| self.sheet.labels(key)));
        let mut stations = Vec::new();
        for (station, &row) in self.stations.first_rows.iter().enumerate() {
            let parts = Vec::from_iter(labels.iter().map(|label| label(row)));
            Error::require(parts.iter().all(|part| !part.is_empty()), || {
                format!("a row for {:?} does not say which variable it is of", self.stamps[row])
            })?;
            stations.push((parts.join("_"), station));
        }
        require_decoded(stations.iter().map(|(label, _)| label))?;
        stations.sort_by_cached_key(|(label, _)| (label.parse::<u64>().unwrap_or(u64::MAX), label.clone()));
        Ok(stations)
    }

    fn widen(&self, clock_name: &str, values: &[&Column]) -> Result<Sheet> {
        let (stations, pairs, steps) = (self.sorted_stations()?, self.stations.and(&self.times), self.times.len());
        Error::require(!values.is_empty(), || "no column holds measurements".into())?;
        require_size(steps, stations.len() * values.len())?;
        for column in values {
            if !column.is_text() {
                column.require_numbers()?;
            }
            if let Some(row) = pairs.first_to_differ(|row| self.bits(row, column)) {
                let label = stations.iter().find(|own| own.1 == self.stations.of_row[row]).map_or("", |own| &own.0);
                return Err(Error::Input(format!(
                    "the table is long, and has different values of {:?} for {label:?} at {:?}; keep one of those rows",
                    column.name, self.stamps[row]
                )));
            }
        }
        let mut rows = vec![Vec::new(); stations.len()];
        pairs.first_rows.iter().for_each(|&row| rows[self.stations.of_row[row]].push(row));

        let variables = || values.iter().flat_map(|column| stations.iter().map(move |station| (column, station)));
        let names = variables().map(|(column, (label, _))| match values.len() {
            1 => label.clone(),
            _ => format!("{}_{label}", column.name),
        });
        let cells = variables().map(|(column, &(_, station))| {
            let (mut cells, word) = (vec![Cell::Number(f64::NAN); steps], self.sheet.labels(column));
            for &row in &rows[station] {
                let number = self.sheet.cell(row, column.position);
                cells[self.times.of_row[row]] =
                    if column.is_text() { Cell::Text(word(row)) } else { Cell::Number(number) };
            }
            Ok(cells)
        });
        let stamps = self.times.first_rows.iter().map(|&row| Cell::Text(self.stamps[row].clone())).collect();
        let names = [clock_name.to_owned()].into_iter().chain(names).collect();
        let wide = Sheet::from_columns(names, steps, [Ok(stamps)].into_iter().chain(cells), &TableOptions::default())?;
        Ok(Sheet { index: 1, decimal: self.sheet.decimal, ..wide })
    }
}
