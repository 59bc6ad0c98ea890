//! Writes inputs into a shell's folder, and reads them as the commands do.

use crate::nc::{assert_says, refusal};
use crate::shell::Shell;
use clap::Parser;
use hindcause::cli::Options;
use hindcause::data::input::{Input, Loaded};
use hindcause::data::{Date, Series};
use std::fs;
use std::path::PathBuf;

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Data {
    paths: Vec<PathBuf>,
    #[command(flatten)]
    input: Options<Input>,
}

impl Shell {
    pub fn try_load(&self, words: &str) -> hindcause::Result<Loaded<Series>> {
        let word = |word: &str| Some(self.0.path().join(word)).filter(|path| path.exists()).unwrap_or(word.into());
        let Data { paths, input } = Data::try_parse_from(words.split_whitespace().map(word)).unwrap();
        input.read(&paths).map(Loaded::noting_cycles)
    }

    /// What a model would get from these files and options.
    #[track_caller]
    pub fn load(&self, words: &str) -> Loaded<Series> {
        self.try_load(words).unwrap()
    }

    #[track_caller]
    pub fn cannot_load(&self, words: &str, cause: &str) {
        assert_says(refusal(self.try_load(words)), cause);
    }

    pub fn write_bytes(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    /// A table with a row for each date, whose cells after it come from the row's number and that date.
    pub fn write_dated(&self, name: &str, header: &str, dates: &[Date], mut cells: impl FnMut(usize, Date) -> String) {
        let rows = dates.iter().enumerate().map(|(row, &date)| format!("{date},{}\n", cells(row, date)));
        self.write(name, &format!("date,{header}\n{}", String::from_iter(rows)));
    }
}
