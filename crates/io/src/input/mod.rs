//! The input layer of every command: from files in any format, or data in memory, to one prepared series.

mod across;
mod along_time;
mod coordinates;
mod describe;
mod files;
mod foreign;
mod origin;
mod recipe;
mod rename;
mod settings;
mod taken;
mod variables;

pub use crate::netcdf::Trace;
pub use origin::{InMemory, Origin};
pub use recipe::Recipe;
pub use rename::Rename;
pub use settings::Input;

use crate::table::{self, Categories, TableOptions};
use hindcause_engine::base::{Error, Result};
use hindcause_series::prepare::{Baseline, Preparation, Record, cycles_left};
use hindcause_series::{Moments, Series, set_aside_unfilled};
use std::path::PathBuf;

/// Data as a model gets them, and how they came about.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Loaded<T> {
    /// The variables.
    pub data: T,
    /// The names of the other columns.
    pub unused: Vec<String>,
    /// What was read and done.
    pub record: Record,
    /// Of one file's bytes, or of the values in NetCDF or in memory, in hexadecimal. That of several, with any mask and coordinates, is the hash of their hashes.
    pub sha256: String,
    /// For reading other data in the same way.
    pub recipe: Recipe,
    /// For giving results the shape of an input in memory.
    pub trace: Trace,
}

impl Loaded<Series> {
    /// Adds warnings about a seasonal or daily cycle that is left in the data, for a model of steps in time.
    pub fn noting_cycles(mut self) -> Self {
        if !self.recipe.takes_anomalies() {
            self.record.warnings.extend(cycles_left(&self.data));
        }
        self
    }
}

impl Input {
    /// Reads files of any format as one series. Those with the same variables follow each other in time, or else are
    /// separate members; those with different variables are joined on time. An option that applies to none is an error.
    pub fn read(&self, paths: &[PathBuf]) -> Result<Loaded<Series>> {
        self.load(Origin::files(paths))
    }

    /// [`Input::read`] for inputs that may be in memory.
    pub fn load(&self, origins: Vec<Origin>) -> Result<Loaded<Series>> {
        self.read_checking(origins, self, None, Categories::All)
    }

    /// [`Input::load`] for models of quantities, which take categories only from the columns that are named.
    #[doc(hidden)]
    pub fn load_quantities(&self, origins: Vec<Origin>) -> Result<Loaded<Series>> {
        self.read_checking(origins, self, None, Categories::Named)
    }

    /// Reads those of these columns that the inputs have, even one that would otherwise be taken for a row number.
    #[doc(hidden)]
    pub fn load_any_of(columns: Vec<String>, origins: Vec<Origin>) -> Result<Loaded<Series>> {
        let input = Input { table: TableOptions { columns, ..TableOptions::default() }, ..Input::default() };
        input.read_checking(origins, &Input::default(), None, Categories::Named)
    }

    /// The moments of the complete rows. A plain text table that needs no preparation may have any number of rows.
    pub fn read_moments(&self, paths: &[PathBuf]) -> Result<Loaded<Moments>> {
        self.load_moments(Origin::files(paths))
    }

    /// [`Input::read_moments`] for inputs that may be in memory.
    pub fn load_moments(&self, origins: Vec<Origin>) -> Result<Loaded<Moments>> {
        let table = TableOptions { wide: Vec::new(), sheet: None, ..self.table.clone() };
        let is_bare = *self == Input { table, ..Input::default() };
        if let [Origin::File(path)] = &origins[..]
            && is_bare
            && files::is_plain_text(path, &self.table)?
            && let Some((table, codings)) = table::read_moments_unless_long(path, &self.table)?
        {
            let table::Table { data, unused, warnings, sha256 } = table;
            let rows = data.rows() + data.incomplete_rows();
            let steps = vec![format!("Read {}: {}.", describe::name(path), describe::size(rows, data.names().len()))];
            return Ok(Loaded {
                data,
                unused,
                record: Record { steps, warnings },
                sha256,
                recipe: Recipe::new(self, None, codings),
                trace: Trace::default(),
            });
        }
        let Loaded { data, unused, mut record, sha256, recipe, trace } = self.load_quantities(origins)?;
        let count = |at| data.column(at).filter(|value| !value.is_nan()).count();
        let mut filled =
            Vec::from_iter(data.names().iter().enumerate().map(|(at, name)| (at, name.clone(), count(at))));
        set_aside_unfilled(&mut filled, |(_, name, count)| (name, *count), &mut record.warnings)?;
        let data = Moments::of(&data.select(&Vec::from_iter(filled.into_iter().map(|variable| variable.0))))?;
        Ok(Loaded { data, unused, record, sha256, recipe, trace })
    }

    /// Every file that reading `paths` opens.
    pub fn files(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().chain(&self.coordinates).chain(&self.region.mask).cloned().collect()
    }

    /// These options for a summary, which names files without their folders.
    pub fn without_folders(&self) -> Input {
        let mut input = self.clone();
        for path in [&mut input.coordinates, &mut input.region.mask].into_iter().flatten() {
            *path = describe::name(path).into();
        }
        input
    }

    /// Only the options in `asked` must apply to some file. A `fitted` baseline is subtracted as it is.
    fn read_checking(
        &self,
        origins: Vec<Origin>,
        asked: &Input,
        fitted: Option<Baseline>,
        categories: Categories,
    ) -> Result<Loaded<Series>> {
        self.preparation.check()?;
        let mut record = Record::default();
        let span = if fitted.is_some() { self.preparation.time } else { self.preparation.span_needed() };
        let files::Read { mut parts, mut unused, sha256, mut trace, codings, chosen } =
            files::read(origins, self, asked, span, categories, &mut record)?;
        let Preparation { time, season, average, .. } = &self.preparation;
        trace.rows.take_if(|_| average.is_some());
        let is_cut = trace.rows.is_some() && (time.is_some() || season.is_some());
        let uncut = is_cut.then(|| origin::keys(&parts[0].1).collect());
        rename::apply(&self.rename, &asked.rename, &mut parts, &mut record)?;
        variables::qualify(&mut parts);
        let names = Vec::from_iter(parts.iter().flat_map(|part| part.1.known_names()).chain(&unused));
        TableOptions { series: None, ..asked.table.clone() }.require_known(&names)?;
        let mut options = self.table.clone();
        // A model has chosen its variables one by one.
        options.columns.extend(chosen.into_iter().filter(|_| !matches!(categories, Categories::Fitted(_))));
        let parts = variables::choose(parts, &options, &mut unused, &mut record)?;

        let groups = variables::group(parts)?.into_iter().map(|group| along_time::combine(group, &mut record));
        let parts = across::join_undated(groups.collect::<Result<_>>()?, &mut record)?;
        let join = |parts, record: &mut Record| {
            variables::without_land(across::join_dated(parts, record)?, &self.table.columns, &mut unused, record)
        };
        let (data, baseline) = self.preparation.apply_joining(parts, join, fitted, &mut record)?;
        uncut.into_iter().for_each(|all| trace.cut(all, &data));

        let used = std::collections::HashSet::<_>::from_iter(data.known_names());
        unused.retain(|name| !used.contains(name));
        unused.sort_unstable();
        unused.dedup();
        Ok(Loaded { data, unused, record, sha256, recipe: Recipe::new(self, baseline, codings), trace })
    }
}

impl Recipe {
    /// Reads `columns` from new files as the recipe says, and subtracts its baseline. The options in `changes` that
    /// are not at their defaults come first, but may not change the preparation that the recipe has. They must give any
    /// mask or coordinates that the fit coarsened under.
    pub fn read(&self, paths: &[PathBuf], columns: Vec<String>, changes: &Input) -> Result<Loaded<Series>> {
        self.load(Origin::files(paths), columns, changes)
    }

    /// [`Recipe::read`] for inputs that may be in memory.
    pub fn load(&self, origins: Vec<Origin>, columns: Vec<String>, changes: &Input) -> Result<Loaded<Series>> {
        let mut input = self.changed(changes)?;
        let before = &self.input.preparation;
        Error::require(
            *before == Preparation::default() || *before == Preparation { time: None, ..input.preparation.clone() },
            || "new data are prepared as the fit's were, so leave out the options for that".into(),
        )?;
        let asked = Input { table: TableOptions { columns, ..changes.table.clone() }, ..changes.clone() };
        input.table.columns.extend(asked.table.columns.iter().cloned());
        let mut loaded =
            input.read_checking(origins, &asked, self.baseline.clone(), Categories::Fitted(&self.codings))?;
        changes.table.require_known(&Vec::from_iter(loaded.data.known_names().chain(&loaded.unused)))?;

        loaded.record.warnings.extend(self.baseline.as_ref().and_then(|own| own.doubt_numbering(&loaded.data)));
        Ok(loaded)
    }
}
