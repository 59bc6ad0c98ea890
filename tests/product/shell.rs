//! Runs the program in a folder of its own.

use clap::Parser;
use hindcause::data::input::{Input, Loaded};
use hindcause::data::{Date, Series};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

pub struct Shell(pub TempDir);

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Data {
    paths: Vec<PathBuf>,
    #[command(flatten)]
    input: Input,
}

impl Shell {
    pub fn new() -> Shell {
        Shell(tempfile::tempdir().unwrap())
    }

    pub fn run(&self, words: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_hindcause")).args(words.split(' ')).current_dir(&self.0).output().unwrap()
    }

    pub fn succeeds(&self, words: &str) -> String {
        let output = self.run(words);
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn refuses(&self, words: &str, cause: &str) {
        let output = self.run(words);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && message.lines().count() == 1 && message.contains(cause),
            "{words}: {message}"
        );
    }

    fn try_load(&self, words: &str) -> hindcause::Result<Loaded<Series>> {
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
        crate::nc::assert_says(crate::nc::refusal(self.try_load(words)), cause);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        self.write_bytes(name, text.as_bytes());
    }

    pub fn write_bytes(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    /// A table with a row for each date, whose cells after it come from the row's number and that date.
    pub fn write_dated(&self, name: &str, header: &str, dates: &[Date], mut cells: impl FnMut(usize, Date) -> String) {
        let rows = dates.iter().enumerate().map(|(row, &date)| format!("{date},{}\n", cells(row, date)));
        self.write(name, &format!("date,{header}\n{}", String::from_iter(rows)));
    }

    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.0.path().join(folder)).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
    }
}

pub fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}
